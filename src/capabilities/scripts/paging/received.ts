import { stringifyExact } from '../../../base/exact-json.ts'
import { isObject } from '../../../base/json.ts'
import { digest } from '../../../base/platform.ts'

export const idOf = (item: unknown): unknown => (isObject(item) ? (item.id ?? item.uuid ?? item._id) : undefined)

/** How a page compares with those before it. */
export interface Novelty {
  /** It is an earlier page again. */
  readonly isRepeat: boolean
  /** It has an id that the page before had. */
  readonly overlaps: boolean
  /** For each item, whether it comes for the first time. */
  readonly isNew: readonly boolean[]
}

const isStartOf = (part: readonly string[], whole: readonly string[] = []) =>
  part.length < whole.length && part.every((key, at) => key === whole[at])

/** Remembers enough of a list's pages to know a page or an item that comes twice. */
export class Received {
  pages = 0
  items = 0
  readonly #digests = new Set<string>()
  /** Items by id. An API may give everything while no page is named, and an insertion moves items on by one page. */
  #first: ReadonlyMap<string, string> | undefined
  #last: ReadonlyMap<string, string> = new Map()
  /** The answer that came without a page number, and how many of its items are still to come again. */
  #unnumbered: readonly string[] | undefined
  #ahead = 0

  /** With `mayBeSame`, the page may be the last one again, and its items may have changed since. */
  add(items: readonly unknown[], mayBeSame: boolean): Novelty {
    const keys = items.map((item) => stringifyExact(idOf(item) ?? item))
    const page = digest(keys.join())
    if (mayBeSame && isStartOf(keys, this.#unnumbered)) this.#ahead = this.items
    this.#unnumbered = this.pages === 0 ? keys : undefined
    const isRepeat = items.length > 0 && this.#digests.has(page)
    const texts = new Map<string, string>()
    let overlaps = false
    const isNew = items.map((item, at) => {
      if (idOf(item) === undefined) return !isRepeat && at >= this.#ahead
      const [id, text] = [stringifyExact(idOf(item)), stringifyExact(item)]
      texts.set(id, text)
      overlaps ||= this.#last.has(id)
      // An id alone may be shared, as by the versions of one thing.
      const isKnown = mayBeSame ? this.#last.has(id) : this.#last.get(id) === text || this.#first?.get(id) === text
      return !isRepeat && !isKnown
    })
    this.#ahead -= items.length
    this.#digests.add(page)
    this.#first ??= texts
    this.#last = texts
    if (!isRepeat) this.pages++
    this.items += isNew.filter(Boolean).length
    return { isRepeat, overlaps, isNew }
  }
}
