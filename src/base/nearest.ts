import { distance } from 'fastest-levenshtein'

const LONGEST_NAME = 200

/** The candidates that `word` is most likely a slip for, best first. */
function nearest(word: string, candidates: Iterable<string>, count = 3): string[] {
  const typed = word.slice(0, LONGEST_NAME).toLowerCase()
  const tolerance = Math.max(2, Math.floor(typed.length / 3))
  return [...new Set(candidates)]
    .map((candidate) => ({ candidate, lower: candidate.toLowerCase() }))
    .map(({ candidate, lower }) => ({
      candidate,
      edits: distance(typed, lower),
      overlaps: Math.min(typed.length, lower.length) > 2 && (lower.includes(typed) || typed.includes(lower)),
    }))
    .filter(({ edits, overlaps }) => edits <= tolerance || overlaps)
    .sort((a, b) => a.edits - b.edits)
    .slice(0, count)
    .map(({ candidate }) => candidate)
}

const singular = (word: string) => word.toLowerCase().replace(/s$/, '')

/** Near enough to act on, where `didYouMean` only suggests: a plural, or one edit in every five letters. */
export const isSlipFor = (word: string, meant: string): boolean =>
  distance(singular(word), singular(meant)) <= singular(word).length / 5

/** A sentence to append to a message, with its leading space. Empty when nothing is near. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const near = nearest(word, candidates)
  return near.length === 0 ? '' : ` Did you mean ${near.map((name) => JSON.stringify(name)).join(' or ')}?`
}
