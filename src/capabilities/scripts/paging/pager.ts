import { stringifyExact } from '../../../base/exact-json.ts'
import { isObject, type JsonObject } from '../../../base/json.ts'
import { digest } from '../../../base/platform.ts'
import type { Listable } from '../../../catalog/tool.ts'
import { shapeOf } from '../../../exchange/object-shape.ts'
import { valueFromTexts } from '../../../exchange/path-values.ts'
import { responseData } from '../../../exchange/result/tool-result.ts'
import type { Signature } from '../../../exchange/signature.ts'
import { allowedTypes } from '../../../exchange/value-types.ts'
import { splitTarget } from '../../../http/message.ts'
import { successContentsOf } from '../../../openapi/api.ts'
import { dataOf } from '../../tools/steps.ts'
import type { ToolAnswer } from '../../tools/tool.ts'
import {
  type Control,
  type Controls,
  controlsOf,
  countsFromOne,
  declared,
  numberIn,
  takesNumbers,
  valueAt,
  withValue,
} from './controls.ts'
import { cannotPage, endsWithNull, findItems, type Signs, signsOf } from './page.ts'
import { idOf, Received } from './received.ts'

interface Options {
  /** The dotted path of the items, where the script names it. */
  readonly items: string | undefined
  /** Tells the model of a doubt that is no reason to fail. */
  note(text: string): void
}

export interface Page {
  readonly items: readonly unknown[]
  readonly hasMore: boolean
}

const AFTER_AN_ITEM = /after|sinceid/
const MISSING = [404, 416]
const REFUSED = [...MISSING, 400, 422]
const BY_HAND = 'Call the tool in a loop of your own.'

/**
 * Works out the arguments for each page of a list. It goes on until the API shows that the list has ended: a short page
 * does not, since servers cap the size that was asked for. It never follows an address, but takes its arguments.
 */
export class Pager {
  /** Those of the page to ask for now. */
  arguments: JsonObject
  readonly #signature: Signature | undefined
  readonly #controls: Controls
  readonly #note: (text: string) => void
  readonly #startsAtFirst: boolean
  readonly #zeroIsPage: boolean
  readonly #asked = new Set<string>()
  readonly #received = new Received()
  #path: readonly string[] | undefined
  /** The API names each next page, so where it names none, there is none. */
  #isLed = false
  /** Set while only a guess says that this page exists: the statuses that would mean that it does not. */
  #endStatuses: readonly number[] | undefined
  /** What this page is asked for as. Page 1 may or may not be the page that came without a number. */
  #guess: 'first page' | 'after an id' | 'cursor 0' | undefined

  constructor(tool: Listable | undefined, args: JsonObject, { items, note }: Options) {
    if (tool?.annotations.readOnlyHint === false)
      throw cannotPage(`${tool.name} changes data, and it takes only reads.`)
    this.arguments = args
    this.#signature = tool?.signature
    this.#controls = tool ? controlsOf(tool.signature) : {}
    this.#zeroIsPage = endsWithNull(tool?.signature.operation)
    this.#path = items?.split('.')
    this.#note = note
    const { cursor, page, offset } = this.#controls
    this.#startsAtFirst = !this.#given(cursor) && !Number(this.#given(offset)) && !(Number(this.#given(page)) > 1)
    // Some APIs give everything while no page is named, and page 2 would then repeat a part of it.
    if (page?.path.length === 1 && !cursor && !offset && this.#given(page) === undefined && countsFromOne(page))
      this.arguments = withValue(args, page, 1)
  }

  isPastEnd(status: number): boolean {
    return this.#endStatuses?.includes(status) ?? false
  }

  /** Takes the answer to `arguments`, and moves them on. Throws where it cannot tell that it has every item. */
  turn(answer: ToolAnswer): Page {
    const data = responseData(answer.response)
    const signs = signsOf(data, answer.response, this.#zeroIsPage)
    const items = this.#itemsIn(data, signs)
    const { isRepeat, overlaps, isNew } = this.#received.add(items, this.#guess === 'first page')
    if (this.#guess === 'cursor 0' && items.length > 0 && !isNew.includes(true)) return { items: [], hasMore: false }
    if (isRepeat && this.#guess !== 'first page') return this.#endAtRepeat(items.length, signs)
    if (overlaps && this.#guess === 'after an id')
      throw cannotPage(`the API gave items twice, so its order is not that of its cursor. ${BY_HAND}`)
    // Some APIs say on every page that there is more.
    const hasAll = this.#startsAtFirst && this.#count > 0 && this.#count === signs.total
    if (items.length === 0 && hasAll) return { items, hasMore: false }

    this.#asked.add(digest(stringifyExact(this.arguments)))
    this.#guess = this.#endStatuses = undefined
    const next =
      this.#named(signs, answer, items) ?? this.#afterLast(signs, items) ?? this.#counted(signs, items.length)
    if (next && this.#asked.has(digest(stringifyExact(next)))) {
      if (items.length > 0) throw cannotPage(`the API leads back to a page that it has given. ${BY_HAND}`)
      return { items, hasMore: false }
    }
    if (next) this.arguments = next
    else this.#checkEnd(signs, items.length)

    const picked = answer.shaping?.fieldsAreDefault === false ? valueAt(dataOf(answer), this.#path ?? []) : undefined
    return { items: (Array.isArray(picked) ? picked : items).filter((_, at) => isNew[at]), hasMore: next !== undefined }
  }

  #given(control: Control | undefined): unknown {
    return control && (valueAt(this.arguments, control.path) ?? undefined)
  }

  get #count(): number {
    return this.#received.items
  }

  get #size(): number | undefined {
    const { size } = this.#controls
    return size && (numberIn(this.#given(size)) ?? declared(size, 'default'))
  }

  #lacksItems({ total = 0 }: Signs): boolean {
    return this.#startsAtFirst && this.#count < total
  }

  #itemsIn(data: unknown, signs: Signs): readonly unknown[] {
    const path = this.#path ?? findItems(data)
    const items = path && valueAt(data, path)
    if (Array.isArray(items)) {
      this.#path = path
      return items
    }
    // Many APIs leave an empty list out.
    const hasNone = isObject(data) && (items === null || items === undefined) && this.#mayLackList(data, signs)
    if (hasNone || data === undefined || data === null) return []
    throw cannotPage(`the answer has no list${path?.length ? ` at "${path.join('.')}"` : ''}. Use tools.NAME(args).`)
  }

  #mayLackList(data: JsonObject, { next, link, hasMore }: Signs): boolean {
    // Some APIs report a failure with status 200.
    if (data.error || data.ok === false || data.success === false || Object(data.errors).length > 0) return false
    const isBare = Object.values(data).every((value) => !value || (Array.isArray(value) && value.length === 0))
    if (isBare || this.#count > 0) return true
    // A path that the script misspelt must not pass for an empty list.
    if (this.#path && findItems(data)) return false
    if (next || link || hasMore !== undefined) return true
    const contents = successContentsOf(this.#signature?.operation)
    const fields = contents.flatMap(({ schema }) => [...shapeOf(schema).fields.values()])
    return Object.values(this.#controls).some(Boolean) && fields.some((field) => allowedTypes(field).has('array'))
  }

  /** The next page, where the answer names it. */
  #named(signs: Signs, answer: ToolAnswer, items: readonly unknown[]): JsonObject | undefined {
    if (signs.hasMore === false) return undefined
    const linked = signs.link === undefined ? undefined : this.#linked(signs.link, answer.shaping?.target ?? '')
    const next = linked ?? this.#atCursor(signs, items)
    this.#isLed ||= next !== undefined
    return next
  }

  #linked(link: string, target: string): JsonObject | undefined {
    const sent = new URLSearchParams(splitTarget(target)[1])
    const wanted = new URLSearchParams(splitTarget(link.replace(/#.*/, ''))[1])
    const { size, ...moving } = this.#controls
    let next: JsonObject | undefined
    let hasMoved = false
    for (const [key, text] of wanted) {
      if (String(wanted.getAll(key)) === String(sent.getAll(key))) continue
      const argument = this.#signature?.arguments.find((each) => each.in === 'query' && each.wireName === key)
      const member = [size, ...Object.values(moving)].find((each) => each && `${each.path[0]}[${each.path[1]}]` === key)
      const args = next ?? this.arguments
      if (argument) next = { ...args, [argument.name]: valueFromTexts(argument, wanted.getAll(key)) }
      else if (member) next = withValue(args, member, text)
      hasMoved ||= argument ? argument.name !== size?.path[0] : member !== undefined && member !== size
    }
    if (hasMoved) return next
    return String(wanted) === String(sent) && sent.size > 0 ? this.arguments : undefined
  }

  #atCursor({ next, cursor: echo, hasMore }: Signs, items: readonly unknown[]): JsonObject | undefined {
    const { cursor, page, offset } = this.#controls
    if (next) {
      const isPage = /page(?:number)?$/.test(next.word) && numberIn(next.value) !== undefined
      const control = (isPage && page) || (/offset|start/.test(next.word) && offset) || cursor || page || offset
      if (next.value === 0) {
        this.#guess = 'cursor 0'
        this.#endStatuses = REFUSED
      }
      return next.value === undefined || !control ? undefined : withValue(this.arguments, control, next.value)
    }
    const opaque = numberIn(echo?.value) === undefined && [offset, page].find((each) => each?.word === echo?.word)
    const control = echo?.word === 'offset' ? opaque : cursor
    // An unchanged cursor is an echo of the request, or one that the server moves by itself.
    const moves = echo && control && items.length > 0 && (echo.value !== this.#given(control) || hasMore)
    return moves ? withValue(this.arguments, control, echo.value) : undefined
  }

  /** The page after the last item, where the API takes an id and names no next page. */
  #afterLast({ hasMore, next, cursor: echo, hasLinks }: Signs, items: readonly unknown[]): JsonObject | undefined {
    const { cursor, page, offset } = this.#controls
    const last = idOf(items.at(-1))
    if (!cursor || !AFTER_AN_ITEM.test(cursor.word) || page || offset || last === undefined) return undefined
    if (!(hasMore ?? !(this.#isLed || next || echo || hasLinks))) return undefined
    // An API that refuses an id at once wants a cursor of its own, and has given none.
    if (!hasMore) this.#endStatuses = this.#received.pages === 1 ? REFUSED : MISSING
    this.#guess = 'after an id'
    return withValue(this.arguments, cursor, last)
  }

  /** The next page by its number or offset, unless the answer shows that there is none. */
  #counted(signs: Signs, length: number): JsonObject | undefined {
    const { page, offset, cursor } = this.#controls
    const { hasMore, total, pageCount = 0 } = signs
    const control = this.#given(page) === undefined && this.#given(offset) !== undefined ? offset : (page ?? offset)
    const position = this.#given(control)
    const isOpaque = this.#given(cursor) !== undefined || (position !== undefined && numberIn(position) === undefined)
    if (!control || hasMore === false || isOpaque) return undefined

    const isPromised =
      hasMore ||
      signs.link !== undefined ||
      (this.#startsAtFirst && this.#received.pages < pageCount && control === page)
    const isOwed = this.#lacksItems(signs)
    if (!isPromised) {
      const saysSo = this.#isLed || signs.hasLinks || signs.next !== undefined
      // A total that equals the page's length may be no more than that.
      const isComplete = this.#startsAtFirst && total !== undefined && total > length && !isOwed
      if (length === 0 || isComplete || (saysSo && !isOwed)) return undefined
      const mayBeRefused = (total !== undefined && !isOwed) || (!takesNumbers(control) && this.#received.pages === 1)
      this.#endStatuses = isOwed ? undefined : mayBeRefused ? REFUSED : MISSING
    }

    if (control === offset) {
      const start = numberIn(position) ?? declared(control, 'default') ?? declared(control, 'minimum') ?? 0
      return withValue(this.arguments, control, start + (length || (this.#size ?? 0)))
    }
    // A default of 0 often stands for "not given", and so for page 1.
    const current =
      numberIn(position) ?? (signs.page || declared(control, 'default') || (countsFromOne(control) ? 1 : 0))
    if (current === 0) this.#guess = 'first page'
    return withValue(this.arguments, control, current + 1)
  }

  /** Some APIs answer a page past the end with the last one, and some give everything whatever the page. */
  #endAtRepeat(length: number, signs: Signs): Page {
    if (!this.#endStatuses || this.#lacksItems(signs) || (length === this.#size && signs.total === undefined))
      throw cannotPage(`the API gave the same page twice. ${BY_HAND}`)
    if (signs.total === undefined)
      this.#note(`the API gave the same page twice, so its ${this.#count} items were taken to be all.`)
    return { items: [], hasMore: false }
  }

  #checkEnd(signs: Signs, length: number): void {
    const { page, offset, size } = this.#controls
    const { hasMore, link, next, total } = signs
    const isPromised = hasMore ?? (link !== undefined || next?.value !== undefined)
    const isSaid = this.#isLed || hasMore === false || next !== undefined || signs.hasLinks || length === 0
    if (isPromised || (!isSaid && this.#lacksItems(signs)))
      throw cannotPage(
        `the API has more than these ${this.#count} items, but no argument is known to reach them. ${BY_HAND}`,
      )
    if (this.#lacksItems(signs)) this.#note(`the API counted ${total} items, but gave ${this.#count}.`)
    const mayBeFull = size && length >= (this.#size ?? 0)
    if (mayBeFull && !isSaid && !page && !offset && total === undefined)
      this.#note(
        `the API named no next page after ${this.#count} items. If it has more, raise "${size.path.join('.')}".`,
      )
  }
}
