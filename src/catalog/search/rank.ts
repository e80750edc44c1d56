import type { Postings } from './postings.ts'
import type { Profile } from './profile.ts'
import { readingsOf } from './readings.ts'
import type { Request } from './request.ts'

export type Traits = Omit<Profile, 'texts'>

/** Both by the tool's position. */
export interface Ranking {
  /** Zero for a tool that is hidden or shares no word with the request. */
  readonly scores: Float64Array
  /** From 0 to 1: how much of the request the tool accounts for. */
  readonly explained: Float64Array
}

/** Multipliers of a tool's score. */
const FACTOR = {
  subject: 0.9,
  lists: 1.15,
  deprecated: 0.6,
  otherWrite: 0.65,
  otherAction: 0.5,
  unlikelyAction: 0.7,
}

/**
 * BM25 over weighted fields, raised for a tool whose subject the request covers, and lowered for one that does
 * something else. Rarity and vocabulary are those of the visible tools, so a result tells nothing of hidden ones.
 */
export function rank(request: Request, postings: Postings, traits: readonly Traits[], visible: Uint8Array): Ranking {
  const { sums, covered, possible } = matchWords(request, postings, visible)
  const scores = sums.map((sum, tool) => {
    const own = traits[tool]
    if (sum === 0 || !own) return 0
    return (
      sum *
      (1 + FACTOR.subject * Math.min(1, covered[tool] ?? 0)) *
      agreement(request, own) *
      (own.lists && request.plural ? FACTOR.lists : 1) *
      (own.deprecated ? FACTOR.deprecated : 1)
    )
  })
  return { scores, explained: sums.map((sum) => possible && sum / possible) }
}

function matchWords(request: Request, postings: Postings, visible: Uint8Array) {
  const visibleCount = visible.reduce((sum, one) => sum + one, 0)
  const zeros = () => new Float64Array(visible.length)
  const [sums, covered, best, bestShare] = [zeros(), zeros(), zeros(), zeros()]
  let possible = 0

  function rarityOf(term: string): number {
    const { tools = [], strengths = [] } = postings.get(term) ?? {}
    const frequency = strengths.reduce((sum, strength, use) => sum + strength * (visible[tools[use] ?? 0] ?? 0), 0)
    return Math.log(1 + visibleCount / (1 + frequency))
  }

  for (const [at, word] of request.words.entries()) {
    const rarity = rarityOf(word.term)
    if (word.kind === 'plain') possible += rarity
    // A word counts once for each tool, by its best reading.
    for (const { term, weight, synonym } of readingsOf(request, at, postings, visible)) {
      const { tools = [], strengths = [], shares = [] } = postings.get(term) ?? {}
      // A rare synonym is no better evidence than the word itself.
      const worth = weight * (synonym ? Math.min(rarity, rarityOf(term)) : rarityOf(term))
      tools.forEach((tool, use) => {
        if (!visible[tool]) return
        best[tool] = Math.max(best[tool] ?? 0, worth * (strengths[use] ?? 0))
        bestShare[tool] = Math.max(bestShare[tool] ?? 0, weight * (shares[use] ?? 0))
      })
    }
    drain(best, sums)
    drain(bestShare, covered)
  }
  return { sums, covered, possible }
}

function drain(from: Float64Array, into: Float64Array): void {
  for (let at = 0; at < from.length; at++) into[at] = (into[at] ?? 0) + (from[at] ?? 0)
  from.fill(0)
}

function agreement({ actions: asked, imperative, plural }: Request, { actions: done }: Traits): number {
  if (done.length === 0 || asked.some((action) => done.includes(action))) return 1
  const reads = done.includes('read')
  const changes = !reads && !done.includes('delete')
  if (asked.length > 0) return changes && !asked.includes('read') ? FACTOR.otherWrite : FACTOR.otherAction
  // The common verbs for reading and deleting are known, so an order with another one most often changes something.
  if (imperative) return changes ? 1 : FACTOR.unlikelyAction
  // Without a verb, as in `invoices from May`, a plural asks to see things.
  return plural && !reads ? FACTOR.unlikelyAction : 1
}

/** The positions of the highest scores above zero. Among equals, the earlier comes first. */
export function highest(scores: Float64Array, count: number): number[] {
  const found: number[] = []
  const scoreOf = (tool = -1) => scores[tool] ?? 0
  scores.forEach((score, tool) => {
    if (!(score > (found.length < count ? 0 : scoreOf(found.at(-1))))) return
    found.splice(found.findLastIndex((other) => scoreOf(other) >= score) + 1, 0, tool)
    if (found.length > count) found.pop()
  })
  return found
}

const FUSED_DEPTH = 100
/** The larger, the less a first place outweighs a tenth. */
const FUSION_OFFSET = 10

/** Reciprocal rank fusion, which needs no common scale for the scores of words and those of a model. */
export function fuse(scores: Float64Array, similarities: Float64Array, visible: Uint8Array): Float64Array {
  const fused = new Float64Array(scores.length)
  for (const ranking of [scores, similarities.map((similarity, tool) => (visible[tool] ? similarity : 0))]) {
    highest(ranking, FUSED_DEPTH).forEach((tool, place) => {
      fused[tool] = (fused[tool] ?? 0) + 1 / (FUSION_OFFSET + place)
    })
  }
  return fused
}
