import { stringifyExact } from '../../base/exact-json.ts'
import { isObject, type JsonObject } from '../../base/json.ts'
import { HTTP_TOKEN } from '../../http/message.ts'
import { METHOD_OVERRIDE } from '../../http/method-override.ts'
import { isRead, type Operation, type Parameter } from '../../openapi/api.ts'
import { essenceOf, isJsonType } from '../content.ts'
import { quote, Unsendable } from '../fault.ts'
import { partsOf } from '../object-shape.ts'
import { keepsSlashes } from '../routing/spanning.ts'
import { isContainer } from '../validation/scalars.ts'
import { offersNull } from '../value-types.ts'
import { formPairs } from './form.ts'
import {
  checkCount,
  type Encode,
  encodeKeepingReserved,
  entriesOf,
  type Pair,
  percentEncode,
  queryText,
  scalarText,
  styledPairs,
  styledText,
} from './style.ts'

export const OVERRIDES_METHOD = 'many servers take as an order to run another operation'

const isForm = (mediaType: string): boolean => essenceOf(mediaType) === 'application/x-www-form-urlencoded'

function formOf(object: JsonObject): Pair[] {
  const pairs: Pair[] = []
  for (const [name, value] of entriesOf(object)) checkCount(name, pairs.push(...formPairs(name, value)))
  return pairs
}

/** A parameter with `content` is one text in that type. */
function contentOf({ mediaType }: Parameter, value: unknown): unknown {
  if (mediaType === undefined) return value
  if (isJsonType(mediaType)) return stringifyExact(value)
  if (isForm(mediaType) && isObject(value)) return queryText(formOf(value))
  return scalarText(value)
}

const isEmpty = (value: unknown): boolean => isContainer(value) && Object.keys(value as object).length === 0

/**
 * True for a value that the API sees in a parameter that was left out: null, or an empty array or object that is
 * written as nothing. The latter holds for reads only, since a write that loses its filter may touch everything.
 */
export function meansAbsent({ method }: Operation, parameter: Parameter, value: unknown): boolean {
  if (typeof value !== 'object') return false
  const { required, mediaType, schema, style, explode } = parameter
  if (parameter.in === 'path' || (mediaType && isJsonType(mediaType))) return false
  if (value === null) return !required || offersNull(schema)
  const defaults = partsOf(schema).flatMap((part) =>
    part.default === undefined || part.default === null ? [] : [part.default],
  )
  const leavesNoTrace = parameter.in !== 'header' && (explode || style === 'deepObject')
  if (required && !isObject(value)) return false
  return leavesNoTrace && isRead(method) && isEmpty(value) && defaults.every(isEmpty)
}

export function pathText(parameter: Parameter, value: unknown): string {
  const encoded = styledText(parameter.name, contentOf(parameter, value), parameter, percentEncode)
  const text = encoded.includes('%2F') && keepsSlashes(parameter) ? encoded.replaceAll('%2F', '/') : encoded
  if (text === '' || value === '') throw new Unsendable('must not be empty, because it is part of the path')
  return text
}

/** An object's keys become names, and must not pass for another parameter or a credential. */
function ownPairs(operation: Operation, parameter: Parameter, value: unknown, encode: Encode): Pair[] {
  const pairs = styledPairs(parameter.name, contentOf(parameter, value), parameter, encode)
  if (!isObject(value)) return pairs
  // Some servers ignore letter case, and many read `owner[]` as `owner`.
  const names = new Set(
    pairs.flatMap(([name]) => [name, name.split('[', 1)[0] ?? '']).map((name) => name.toLowerCase()),
  )
  const override = [...names].find((name) => METHOD_OVERRIDE.test(name))
  if (override) throw new Unsendable(`has the key "${override}", which ${OVERRIDES_METHOD}`)
  for (const other of operation.parameters)
    if (other !== parameter && other.in === parameter.in && names.has(other.name.toLowerCase()))
      throw new Unsendable(`has a key that would be read as the separate parameter ${quote(other.name)}`)
  return pairs
}

export const queryPairs = (operation: Operation, parameter: Parameter, value: unknown): Pair[] =>
  ownPairs(operation, parameter, value, parameter.allowReserved ? encodeKeepingReserved : percentEncode)

export function wholeQuery(parameter: Parameter, value: unknown): string {
  const { mediaType } = parameter
  if (mediaType === undefined) return queryText(styledPairs(parameter.name, value, parameter, percentEncode))
  const text = scalarText(contentOf(parameter, value))
  return isForm(mediaType) ? urlSafe(text) : percentEncode(text)
}

/** Encodes only what a URL cannot hold, in text that is otherwise ready for one. */
export const urlSafe = (text: string): string =>
  text.replace(/[^\w.~!$&'()*+,;=:@/?%-]+|%(?![\da-f]{2})/gi, percentEncode)

export function headerText(parameter: Parameter, value: unknown): string {
  if (!HTTP_TOKEN.test(parameter.name)) throw new Unsendable('has a name that HTTP does not allow for a header')
  let content = contentOf(parameter, value)
  // JSON has a way of its own to spell any character in ASCII.
  if (parameter.mediaType && isJsonType(parameter.mediaType))
    content = String(content).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
  const text = styledText(parameter.name, content, parameter, (item) => item)
  if (/[^\t -~\xa0-\xff]/.test(text))
    throw new Unsendable(
      'is sent as a header, which cannot carry line breaks, control characters or text beyond Latin-1',
    )
  if ([text, ...[content].flat()].some((item) => typeof item === 'string' && /^[ \t]|[ \t]$/.test(item)))
    throw new Unsendable('is sent as a header, which loses spaces at either end of a value')
  return text
}

const cookieOctets: Encode = (text) => {
  if (/[^!-~]|[";\\]/.test(text))
    throw new Unsendable('is sent as a cookie without encoding, so it takes only ASCII with no space, ", ; or \\')
  return text
}

/** Many servers never decode a cookie, so what needs no escape there gets none. */
const encodeForCookie: Encode = (text) => percentEncode(text).replace(/%(?:2F|3A|3D|40)/g, decodeURIComponent)

export function cookieText(operation: Operation, parameter: Parameter, value: unknown): string {
  const encode = parameter.style === 'cookie' ? cookieOctets : encodeForCookie
  return ownPairs(operation, parameter, value, encode)
    .map(([name, text]) => `${name === parameter.name && HTTP_TOKEN.test(name) ? name : percentEncode(name)}=${text}`)
    .join('; ')
}
