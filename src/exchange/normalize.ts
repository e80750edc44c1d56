import { parseExact } from '../base/exact-json.ts'
import { isObject, type JsonObject } from '../base/json.ts'
import type { Limits } from '../base/limits.ts'
import type { Schema, SchemaType } from '../openapi/schema.ts'
import { isJsonType } from './content.ts'
import { Failure } from './fault.ts'
import { setMember } from './members.ts'
import { partsOf, shapeOf } from './object-shape.ts'
import { FIELDS_SCHEMA } from './result/fields.ts'
import type { Argument, Signature } from './signature.ts'
import { checkOf, Run } from './validation/check.ts'
import { scalarFrom } from './validation/parameter.ts'
import { typeOf } from './validation/scalars.ts'
import { allowedTypes, offersNull } from './value-types.ts'

// Clients send JSON text for values of other types, and null or "" for what they leave unset. Where the schema leaves
// such a value one meaning, it is given that meaning here. Anything else stays as it is, for validation to refuse.

type Bounds = Pick<Limits, 'requestDepth' | 'requestValues'>

/** What is left of the request's limits, which JSON inside a string has so far escaped. */
interface Room {
  readonly depth: number
  values: number
}

interface Place {
  readonly room: Room
  /** Whether null in an optional member with this schema means that it is not set. */
  readonly unsets: (schema: Schema) => boolean
}

/** Formats that the empty string never has. */
const NEVER_EMPTY = /^(?:date|time|duration|uuid|email|hostname|ip|ur[il]$|u?int|float|double|decimal)/
const NEVER = () => false

const accepts = (schema: Schema, value: unknown): boolean => !(checkOf(schema)(value, new Run()) instanceof Failure)
const refusesNull = (schema: Schema): boolean => !accepts(schema, null)
const refusesEmpty = (schema: Schema): boolean =>
  !accepts(schema, '') || partsOf(schema, true).some(({ format = '' }) => NEVER_EMPTY.test(format))
const roomIn = (limits: Bounds): Room => ({ depth: limits.requestDepth, values: limits.requestValues })

/**
 * The arguments as the caller meant them. Call it once, before bound and fixed values are filled in and access is
 * decided, so that what is checked is what is sent. `reads` says that the tool changes nothing: a write that loses a
 * filter may touch everything. Throws LIMIT_EXCEEDED for JSON text past the request's limits.
 */
export function normalizeArguments(
  signature: Signature,
  given: JsonObject,
  reads: boolean,
  limits: Bounds,
): JsonObject {
  const room = roomIn(limits)
  return mapMembers(given, (name, value) => {
    if (typeof value === 'number' || typeof value === 'boolean') return value
    const argument = signature.arguments.find((each) => each.name === name)
    if (!argument && name === '_fields') return value ? fromText([FIELDS_SCHEMA], value, room, 1) : undefined
    if (!argument) return signature.others ? meant(signature.others, value, { room, unsets: NEVER }) : value
    const { schema, required, parameter } = argument
    if (typeof value === 'string' && value !== '' && allowedTypes(schema).has('string')) return value
    const asText = travelsAsText(signature, argument)
    const unsets = asText ? (inner: Schema) => reads || offersNull(inner) : reads ? refusesNull : NEVER
    // In a write, whoever writes the body knows whether it can carry a null, or do without it.
    if (!required && value === null && unsets(schema)) return reads || parameter ? undefined : value
    if (!required && value === '' && reads && (parameter || argument.in === 'field') && refusesEmpty(schema))
      return undefined
    const nested = asText && !parameter && !signature.content?.encoding.get(argument.wireName)?.serialization
    // An object in a form is written as JSON, which carries its nulls.
    return meant(schema, value, { room, unsets: nested ? NEVER : unsets })
  })
}

/** The same for a value that one schema describes, such as the arguments of a built-in tool, which only reads. */
export function normalizeInput(schema: Schema, given: JsonObject, limits: Bounds): JsonObject {
  const { fields, required } = shapeOf(schema)
  const set = mapMembers(given, (name, value) => {
    const field = fields.get(name)
    return value === '' && field && !required.has(name) && refusesEmpty(field) ? undefined : value
  })
  return converted([schema], set, { room: roomIn(limits), unsets: refusesNull }, 0) as JsonObject
}

function travelsAsText({ content }: Signature, { parameter }: Argument): boolean {
  if (parameter) return !(parameter.mediaType && isJsonType(parameter.mediaType))
  return content?.format === 'form' || content?.format === 'multipart'
}

function meant(schema: Schema, value: unknown, place: Place): unknown {
  const result = converted([schema], value, place, 1)
  if (result === value || typeof value === 'string' || place.unsets !== NEVER) return result
  // A union may take the text as it is, in a variant that does not list the member.
  return accepts(schema, value) ? value : result
}

/** `schemas` are alternatives. */
function converted(schemas: readonly Schema[], given: unknown, place: Place, depth: number): unknown {
  const value = fromText(schemas, given, place.room, depth)
  if (typeof value !== 'object' || value === null || schemas.length === 0) return value
  if (Array.isArray(value)) {
    const parts: Schema[] = []
    for (const schema of schemas) parts.push(...partsOf(schema, true))
    const itemsAt = (at: number) => distinct(parts, ({ prefixItems, items }) => prefixItems?.[at] ?? items)
    const prefixed = parts.reduce((most, { prefixItems }) => Math.max(most, prefixItems?.length ?? 0), 0)
    const rest = itemsAt(prefixed)
    const items = value.map((item, at) => converted(at < prefixed ? itemsAt(at) : rest, item, place, depth + 1))
    return items.every((item, at) => item === value[at]) ? value : items
  }
  if (!isObject(value)) return value
  const shapes = schemas.map(shapeOf)
  return mapMembers(value, (name, member) => {
    if (typeof member === 'number' || typeof member === 'boolean') return member
    const fields = distinct(shapes, ({ fields, others }) => fields.get(name) ?? others)
    if (member !== null) return converted(fields, member, place, depth + 1)
    const isUnset =
      fields.length > 0 && fields.every(place.unsets) && !shapes.some(({ required }) => required.has(name))
    return isUnset ? undefined : null
  })
}

/** The schemas that `pick` finds, each once. It runs for every member of a body, where `flatMap` is too slow. */
function distinct<Holder>(holders: readonly Holder[], pick: (holder: Holder) => Schema | undefined): Schema[] {
  const found = holders.map(pick).filter((schema) => schema !== undefined)
  return found.length > 1 ? [...new Set(found)] : found
}

function fromText(schemas: readonly Schema[], text: unknown, room: Room, depth: number): unknown {
  const allows = (type: SchemaType | undefined) => type && schemas.some((schema) => allowedTypes(schema).has(type))
  if (typeof text !== 'string' || schemas.length === 0 || allows('string')) return text
  // This keeps a number's own spelling, such as `1.10`.
  let value = scalarFrom(text)
  try {
    if (value === text) value = parseExact(text, room.depth - depth, room.values)
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error
  }
  if (!allows(typeOf(value))) return text
  room.values -= text.length - text.replace(/[,:[{]/g, '').length
  return value
}

/** Leaves out a member that becomes undefined. Copies only where something changes. */
function mapMembers(object: JsonObject, change: (name: string, value: unknown) => unknown): JsonObject {
  let result = object
  for (const name of Object.keys(object)) {
    const value = change(name, object[name])
    if (value === object[name]) continue
    if (result === object) result = { ...object }
    if (value === undefined) delete result[name]
    else setMember(result, name, value)
  }
  return result
}
