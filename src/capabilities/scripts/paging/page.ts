import { SurfaceError } from '../../../base/errors.ts'
import { isObject } from '../../../base/json.ts'
import type { ApiResponse } from '../../../exchange/message.ts'
import { shapeOf } from '../../../exchange/object-shape.ts'
import { offersNull } from '../../../exchange/value-types.ts'
import { type Operation, successContentsOf } from '../../../openapi/api.ts'
import { numberIn, valueAt, wordOf } from './controls.ts'

// What one answer holds: its items, and what it says about the rest of the list.

type Path = readonly string[]

const DEEPEST = 3
const OF_ITEMS = /^(?:items|data|results?|records|entries|values?|content|elements|edges|nodes|hits|rows|list|objects)$/
const BESIDE_ITEMS =
  /^(?:errors|warnings|links|included|includes|facets|aggregations|order|sort|meta|metadata|responsemetadata|schemas|pagination|paging)$/
const TOTAL = /^(?:total(?:count|items|elements|results|records|entries|hits)?|resultcount|odatacount)$/
const PAGE_COUNT = /^(?:(?:total|num|nb)?pages|pagecount|lastpage)$/
const HAS_MORE = /^(?:(?:has)?more(?:results|items|pages)?|hasnext(?:page)?|(?:is)?truncated)$/
const IS_LAST = /^(?:islast(?:page)?|last|lastpage)$/
const NEXT =
  /^(?:odata)?next(?:page)?(?:cursor|token|marker|offset|key|id|link|url|uri|href|start|number|continuationtoken|recordsurl|streamposition)?$|^(?:endcursor|cursornext|continue|continuation(?:token)?|lastevaluatedkey)$/
const CURSOR = /^(?:after|(?:page|pagination|after)?cursor|(?:page|pagination)token|marker|bookmark|scrollid|offset)$/
// A quoted value, such as a title, may hold anything.
const LINK = /<([^<>]*)>((?:"(?:[^"\\]|\\.)*"?|[^<"])*)/g
const PARAMETER = /;\s*([\w*-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"?|([^\s;,]*))/g

export const cannotPage = (why: string): SurfaceError => new SurfaceError('STEP_FAILED', `pages() cannot go on: ${why}`)

function* membersOf(value: unknown, path: Path = []): Generator<[Path, unknown]> {
  if (!isObject(value) || path.length >= DEEPEST) return
  for (const [name, member] of Object.entries(value)) {
    yield [[...path, name], member]
    yield* membersOf(member, [...path, name])
  }
}

/** Where the items are in an answer. Nothing, if it has no list. Throws if it has several that could be meant. */
export function findItems(data: unknown): Path | undefined {
  if (Array.isArray(data)) return []
  const lists = [...membersOf(data)].filter(
    ([path, value]) => Array.isArray(value) && !path.some((name) => BESIDE_ITEMS.test(wordOf(name))),
  )
  const depth = Math.min(...lists.map(([path]) => path.length))
  const outermost = lists.filter(([path]) => path.length === depth)
  const named = lists.filter(([path]) => OF_ITEMS.test(wordOf(path.at(-1) ?? '')))
  const filled = lists.filter(([, value]) => (value as unknown[]).length > 0)
  const only = [named.filter((list) => outermost.includes(list)), outermost, named, filled].find(
    (some) => some.length === 1,
  )
  if (only || filled.length === 0) return only?.[0]?.[0]
  const names = filled.map(([path]) => path.join('.'))
  throw cannotPage(
    `the answer has the lists ${names.join(', ')}. Choose one: pages(name, args, { items: '${names[0]}' }).`,
  )
}

export interface Signs {
  /** The address of the next page. */
  readonly link?: string | undefined
  /** A value that the answer names as the next, under this word. It is empty at the end. */
  readonly next?: { readonly word: string; readonly value: unknown } | undefined
  /** A cursor that may as well be the one that was sent. */
  readonly cursor?: { readonly word: string; readonly value: unknown } | undefined
  /** It has a `Link` header for paging, with or without a next page. */
  readonly hasLinks: boolean
  readonly hasMore: boolean | undefined
  readonly total: number | undefined
  readonly page: number | undefined
  readonly pageCount: number | undefined
}

/** Where the document says that the next cursor may be null, 0 may be one: the last, of a list that counts down. */
export function endsWithNull(operation: Operation | undefined): boolean {
  return successContentsOf(operation)
    .flatMap(({ schema }) => [...shapeOf(schema).fields])
    .filter(([name]) => /^next(?:cursor|id)?$/.test(wordOf(name)))
    .some(([, field]) => offersNull(field) || /\bnull\b/.test(field.description ?? ''))
}

const isAddress = (value: unknown): value is string =>
  typeof value === 'string' && /^(?:https?:\/\/|(?:\/[^?]*)?\?.*=)/.test(value)

export function signsOf(data: unknown, { headers }: ApiResponse, zeroIsPage: boolean): Signs {
  const isEmpty = (value: unknown) =>
    value === null || value === '' || value === false || value === '0' || (value === 0 && !zeroIsPage)
  const inBody = [...membersOf(data)].map(([path, value]) => ({ word: wordOf(path.at(-1) ?? ''), value }))
  const inHeaders = Object.entries(headers).map(([name, value]) => ({
    word: wordOf(name.replace(/^x-(?:pagination-|wp-|ms-)?/, '')),
    value: value === 'true' || value === 'false' ? value === 'true' : value,
  }))
  const facts = [...inBody, ...inHeaders]
  const all = (name: RegExp) => facts.filter(({ word }) => name.test(word))
  const numbers = (name: RegExp) => all(name).flatMap(({ value }) => numberIn(value) ?? [])
  const flag = (name: RegExp) => all(name).find(({ value }) => typeof value === 'boolean')?.value as boolean | undefined

  const links = [...String(headers.link ?? '').matchAll(LINK)].map(([, address, parameters = '']) => {
    const [, , quoted, bare] = [...parameters.matchAll(PARAMETER)].find(([, name = '']) => /^rel$/i.test(name)) ?? []
    return { address, relations: (quoted ?? bare ?? '').toLowerCase().split(/\s+/) }
  })
  const nexts = all(NEXT)
    .map(({ word, value }) => ({ word, value: valueAt(value, ['href']) ?? valueAt(value, ['uri']) ?? value }))
    .filter(({ word, value }) => value !== true && (!isObject(value) || word.endsWith('key')))
  const values = nexts.filter(({ value }) => !isAddress(value))
  // Beside a total, "count" is the length or the size of this page.
  const totals = numbers(numbers(TOTAL).length > 0 ? TOTAL : /^count$/)
  const isLast = flag(IS_LAST)
  return {
    link:
      links.find(({ relations }) => relations.includes('next'))?.address ??
      nexts.map(({ value }) => value).find(isAddress),
    next: values.find(({ value }) => !isEmpty(value)) ?? (values[0] && { word: values[0].word, value: undefined }),
    cursor: all(CURSOR).find(({ value }) => typeof value === 'string' && value !== ''),
    hasLinks: links.some(({ relations }) => relations.some((name) => /^(?:next|prev|previous|first|last)$/.test(name))),
    hasMore: flag(HAS_MORE) ?? (isLast === undefined ? undefined : !isLast),
    total: totals.length > 0 ? Math.max(...totals) : undefined,
    page: numbers(/^(?:current)?page(?:number)?$/)[0],
    pageCount: numbers(PAGE_COUNT)[0],
  }
}
