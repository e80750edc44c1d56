import { clip, listWithin, startOf } from '../../base/wording.ts'
import { type Cut, cutJson, type Gap, pointerTo } from './cut.ts'
import type { Part } from './fields.ts'
import { type Child, type JsonText, nameOf } from './json-text.ts'

// Shows the part of an answer that the caller asked for: some of its lines, items or members.

const EXCERPT = 600
const ESCAPE = /\\(?:u[\da-f]{4}|.)/gi

export interface Shown extends Cut {
  /** What `text` is of the whole, as a sentence. */
  readonly caption: string
}

/** A line, an item or a member, with its place among its like, from 0. */
type Entry<T> = T & { readonly index: number }

/** The entries that a part asks for, of which no more are kept than could be shown. */
class Selection<T> {
  total = 0
  /** Of the entries past the offset, how many match. */
  found = 0
  #kept: Entry<T>[] = []
  readonly #part: Part
  readonly #most: number
  readonly #wanted: string | undefined

  constructor(part: Part, room: number) {
    this.#part = part
    this.#most = Math.min(room, part.last ?? room)
    this.#wanted = part.match?.toLowerCase()
  }

  add(entry: T, text: () => string): void {
    const index = this.total++
    if (index < this.#part.offset) return
    if (this.#wanted !== undefined && !text().toLowerCase().includes(this.#wanted)) return
    this.found++
    if (this.#kept.length < this.#most || this.#part.last) this.#kept.push({ ...entry, index })
    if (this.#kept.length > 2 * this.#most) this.#kept = this.#kept.slice(-this.#most)
  }

  /** As many whole entries as fit, from the end where that was asked for. `next` is the first that did not. */
  fit(room: number, write: (entry: Entry<T>, room: number) => string | undefined) {
    const { last } = this.#part
    const entries = last ? this.#kept.slice(-this.#most).reverse() : this.#kept
    const texts: string[] = []
    let left = room
    for (const entry of entries) {
      const text = write(entry, left)
      if (text === undefined || text.length > left) break
      texts.push(text)
      left -= text.length
    }
    const indexes = entries.slice(0, texts.length).map(({ index }) => index)
    const next = entries[texts.length]
    return last ? { texts: texts.reverse(), indexes: indexes.reverse(), next } : { texts, indexes, next }
  }

  /** Such as `lines 5 to 9 of 20`. */
  caption(unit: string, indexes: readonly number[], first: number): string {
    const { match, offset } = this.#part
    const numbers = indexes.map((index) => index + first)
    if (match !== undefined) {
      const which =
        first === 0 && numbers.length > 0 ? `, numbered from 0: ${listWithin(numbers.map(String), 200)}` : ''
      const where = `${this.total} ${unit}${offset > 0 ? `, past the first ${offset}` : ''}`
      return `${JSON.stringify(match)} is in ${this.found} of ${where}. It shows ${numbers.length}${which}.`
    }
    if (numbers.length === 0) return `Nothing is there: it has ${this.total} ${unit}.`
    return `It shows ${unit} ${numbers[0]} to ${numbers.at(-1)} of ${this.total}${first === 0 ? ', numbered from 0' : ''}.`
  }

  /** Where to go on after the entry at `index`, if anything is left. */
  rest(index: number | undefined, shown: number, at: string | undefined): Gap[] {
    const { match, last } = this.#part
    if (index === undefined || last || shown === this.found) return []
    return [{ phrase: `${this.found - shown} more follow`, next: { at, match, offset: index + 1, column: 0 } }]
  }
}

export function partOfText(text: string, part: Part, room: number, at?: string): Shown {
  const { match, last, offset, column } = part
  const lines = new Selection<{ start: number; end: number; skipped: number }>(part, room)
  for (let from = 0; from < text.length; ) {
    const end = text.indexOf('\n', from) + 1 || text.length
    const start = lines.total === offset ? Math.min(from + column, end) : from
    lines.add({ start, end, skipped: start - from }, () => text.slice(start, end))
    from = end
  }
  const { texts, indexes, next } = lines.fit(room, ({ start, end, skipped, index }) => {
    const line = text.slice(start, end)
    if (match === undefined) return line
    const length = Math.min(EXCERPT, Math.floor(room / 2))
    if (line.length <= length) return `${index + 1}: ${line}`
    const from = wholeFrom(line, Math.max(0, line.toLowerCase().indexOf(match.toLowerCase()) - Math.floor(length / 3)))
    return `${index + 1} (offset=${index}:${skipped + from}): …${startOf(line.slice(from), length).trimEnd()}…\n`
  })
  if (!next || texts.length > 0) {
    const gaps = lines.rest(indexes.at(-1), texts.length, at)
    return { text: texts.join(''), caption: lines.caption('lines', indexes, 1), gaps }
  }

  // One line is too long by itself.
  const { start, end, skipped, index } = next
  const line = text.slice(start, end)
  const kept = last ? line.slice(wholeFrom(line, line.length - room)) : startOf(line, room)
  const before = skipped + (last ? line.length - kept.length : 0)
  const caption = `It shows characters ${before + 1} to ${before + kept.length} of line ${index + 1} of ${lines.total}.`
  const rest: Gap = { phrase: 'more follows', next: { at, offset: index, column: before + kept.length } }
  return { text: kept, caption, gaps: last ? [] : [rest] }
}

/** `index`, or the next one where that would split a surrogate pair. */
const wholeFrom = (text: string, index: number): number =>
  (text.codePointAt(index - 1) ?? 0) > 0xffff ? index + 1 : index

/** Where `json` has only some fields of an `untrimmed` answer, a match is looked for in all of them. */
export function partOfJson(json: JsonText, part: Part, room: number, untrimmed?: JsonText): Shown {
  const place = part.at === undefined ? bulkOf(json) : follow(json, part.at)
  if (typeof place === 'string') return { text: '', caption: place, gaps: [] }
  const { start, pointer } = place
  const kind = json.kindAt(start)
  const located = (shown: Shown): Shown =>
    pointer ? { ...shown, caption: `At ${clip(pointer, 200)}: ${shown.caption}` } : shown
  const asText = (text: string) => located(partOfText(text, part, room, pointer))
  if (kind === 'string') return asText(JSON.parse(json.valueAt(start)))
  if (kind === 'other') return asText(json.valueAt(start))

  const children = new Selection<Child>(part, room)
  const write = ({ key, start }: Child, left: number) => {
    const value = json.compact(start, left)
    return value && `${key && `${key}:`}${value},`
  }
  const [searched, originals] =
    untrimmed && part.match !== undefined ? [untrimmed, childrenAt(untrimmed, pointer)] : [json]
  json.each(start, (child) => {
    const original = originals?.get(child.key || children.total) ?? child.start
    children.add(child, () => unescaped(`${child.key && `${child.key}:`}${searched.compact(original, Infinity)},`))
  })
  const { texts, indexes, next } = children.fit(room - 1, write)
  const inner: Gap[] = []
  if (next && texts.length === 0) {
    const at = pointerTo(pointer, next.key ? nameOf(next.key) : next.index)
    const label = next.key && `${next.key}:`
    const cut = cutJson(json, room - label.length - 2, { start: next.start, pointer: at })
    texts.push(cut ? `${label}${cut.text},` : '')
    indexes.push(next.index)
    inner.push(...(cut?.gaps ?? [{ phrase: `${clip(at)} is left out`, next: { at, offset: 0, column: 0 } }]))
  }
  const list = texts.join('').slice(0, -1)
  return located({
    text: kind === 'array' ? `[${list}]` : `{${list}}`,
    caption: children.caption(kind === 'array' ? 'items' : 'members', indexes, 0),
    gaps: [...children.rest(indexes.at(-1), indexes.length, pointer), ...inner],
  })
}

const unescaped = (json: string): string => json.replace(ESCAPE, (code) => JSON.parse(`"${code}"`))

interface Place {
  readonly start: number
  readonly pointer: string
}

/** Where each item or member starts, by its index or its key. */
function childrenAt(json: JsonText, pointer: string): Map<string | number, number> {
  const starts = new Map<string | number, number>()
  json.each((follow(json, pointer) as Place).start, ({ key, start }) => void starts.set(key || starts.size, start))
  return starts
}

/** The member that makes up most of an object, which is what a caller means who names none. */
function bulkOf(json: JsonText, place: Place = { start: json.root, pointer: '' }, levels = 8): Place {
  if (json.kindAt(place.start) !== 'object' || levels === 0) return place
  const half = (json.endOf(place.start) - place.start) / 2
  let bulk: Place | undefined
  json.each(place.start, ({ key, start }) => {
    if (json.endOf(start) - start > half) bulk = { start, pointer: pointerTo(place.pointer, nameOf(key)) }
    return !bulk
  })
  return bulk ? bulkOf(json, bulk, levels - 1) : place
}

/** The value at a JSON Pointer, or a sentence that says why there is none. */
function follow(json: JsonText, wanted: string): Place | string {
  let place: Place = { start: json.root, pointer: '' }
  for (const step of wanted.split('/').slice(1)) {
    const pointer = `${place.pointer}/${step}`
    let found: Place | undefined
    let index = 0
    if (json.kindAt(place.start) === 'array' || json.kindAt(place.start) === 'object')
      json.each(place.start, ({ key, start }) => {
        if (pointerTo('', key ? nameOf(key) : index++) === `/${step}`) found = { start, pointer }
        return !found
      })
    if (!found) return `The answer has nothing at ${clip(pointer, 200)}.`
    place = found
  }
  return place
}
