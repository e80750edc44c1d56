import { numberFrom } from '../../../base/exact-json.ts'
import { isObject, type JsonObject } from '../../../base/json.ts'
import { partsOf, shapeOf } from '../../../exchange/object-shape.ts'
import type { Signature } from '../../../exchange/signature.ts'
import { allowedTypes } from '../../../exchange/value-types.ts'
import type { Schema } from '../../../openapi/schema.ts'

/** An argument that moves through a list, or a member of one. */
export interface Control {
  readonly path: readonly string[]
  /** Its name in lower case, without punctuation. */
  readonly word: string
  readonly schema: Schema
  readonly description: string
}

export type Controls = Partial<Record<keyof typeof NAMES, Control>>

/** The first of each kind is the best. */
const NAMES = {
  cursor: [
    /^(?!prev|before|end).*cursor$|^(?:next)?(?:page|pagination|continuation|next|scroll)(?:token|key|id)$/,
    /^(?:page)?(?:continue|continuation|(?:next)?marker|bookmark|next|exclusivestartkey|streamposition)$/,
    /^(?:page)?(?:(?:start|starting)?after|afterid|sinceid)$/,
  ],
  page: [/^(?:current)?page(?:number|num|no|index)?$/],
  offset: [/^(?:page)?(?:offset|skip|skipcount|startat|startindex|firstresult)$/, /^(?:start|from|first)$/],
  size: [
    /^(?:page)?(?:limit|size|len)$|perpage$|^max(?:results|items|keys|count|records)?$/,
    /^(?:top|take|count|rows)$/,
  ],
}
const HOLDER = /^(?:page|paging|pagination|pageable|options|params|query|request)$/

export const wordOf = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, '')

export const takesNumbers = ({ schema }: Control): boolean =>
  allowedTypes(schema).has('integer') || allowedTypes(schema).has('number')

/** What the schema, or a part of it, says under a keyword that holds a number. */
export function declared({ schema }: Control, keyword: 'default' | 'minimum'): number | undefined {
  const found = partsOf(schema, true).map((part) => numberIn(part[keyword]))
  return found.find((value) => value !== undefined)
}

export const countsFromOne = (page: Control): boolean =>
  declared(page, 'minimum') === 1 ||
  declared(page, 'default') === 1 ||
  /\b(?:1|one)-(?:based|indexed)/i.test(page.description)

export const numberIn = (value: unknown): number | undefined =>
  (typeof value === 'number' || typeof value === 'string') && /^\d+$/.test(String(value)) ? Number(value) : undefined

/** The paging arguments of an operation, known by their names, in the query, the headers or the body. */
export function controlsOf(signature: Signature): Controls {
  const all = signature.arguments.flatMap(({ name, wireName, in: place, schema, description = '' }): Control[] => {
    const word = wordOf(place === 'header' ? wireName.replace(/^x-(?:ms-)?/i, '') : wireName)
    const { kind, fields } = shapeOf(schema)
    if (place === 'path' && word !== 'page') return []
    if (kind !== 'object' || fields.size === 0) return [{ path: [name], word, schema, description }]
    if (!HOLDER.test(word)) return []
    return [...fields].map(([member, schema]) => ({
      path: [name, member],
      word: word === 'page' && member === 'number' ? 'page' : wordOf(member),
      schema,
      description: schema.description ?? '',
    }))
  })
  const find = (names: readonly RegExp[], suits: (control: Control, rank: number) => boolean = () => true) =>
    names.flatMap((name, rank) => all.filter((control) => name.test(control.word) && suits(control, rank)))[0]
  // "start" and "from" are as often times, and "after" too.
  const isTime = ({ schema, description }: Control) =>
    partsOf(schema, true).some(({ format = '' }) => /date|time/.test(format)) ||
    /\b(?:time|timestamp|date|epoch|unix|seconds)\b/i.test(description)
  // "first" may be the size of a page, too.
  const isOffset = (control: Control) =>
    /\b(?:offset|skip|index)\b|first result/i.test(control.description) ||
    (takesNumbers(control) && !isTime(control) && !all.some(({ word }) => word === 'after'))
  return {
    cursor: find(
      NAMES.cursor,
      (control, rank) => rank < 2 || /cursor|pagina/i.test(control.description) || !isTime(control),
    ),
    page: find(NAMES.page),
    offset: find(NAMES.offset, (control, rank) => rank === 0 || isOffset(control)),
    size: find(NAMES.size),
  }
}

export function valueAt(holder: unknown, path: readonly string[]): unknown {
  return path.reduce((value, name) => (isObject(value) && Object.hasOwn(value, name) ? value[name] : undefined), holder)
}

/** A position as the type that its argument takes. Headers have only text, and bodies often numbers. */
function fitted(control: Control, value: unknown): unknown {
  if (typeof value !== 'string') return takesNumbers(control) || isObject(value) ? value : String(value)
  return allowedTypes(control.schema).has('string') || !/^\d+$/.test(value) ? value : numberFrom(value)
}

export function withValue(args: JsonObject, control: Control, value: unknown): JsonObject {
  const [name = '', member] = control.path
  const sent = fitted(control, value)
  return { ...args, [name]: member ? { ...(args[name] as JsonObject), [member]: sent } : sent }
}
