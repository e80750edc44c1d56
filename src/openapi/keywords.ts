import { ExactNumber, numberFrom } from '../base/exact-json.ts'
import { annotationsOf, constraintsOf } from './annotations.ts'
import { fitChoices } from './choices.ts'
import { entriesOf, isNode, type Node, textOf, textsOf } from './node.ts'
import { portablePattern } from './pattern.ts'
import { type Draft, type Schema, typesOf } from './schema.ts'

/** Gives a keyword's value in its well-formed shape, or `undefined` for a flawed one. */
type Reader = (value: unknown) => unknown

const TYPES = new Set(['string', 'number', 'integer', 'boolean', 'object', 'array', 'null'])
const MOST_VALUE_PARTS = 100_000
const DEEPEST_VALUE = 64

/** A copy of `value` as JSON, unless it is cyclic, vast or no data at all. */
function data(value: unknown, room = { parts: MOST_VALUE_PARTS }, depth = 0): unknown {
  if (--room.parts < 0 || depth > DEEPEST_VALUE) {
    room.parts = -1
    return undefined
  }
  if (typeof value === 'bigint') return numberFrom(String(value))
  if (typeof value === 'number') return Number.isFinite(value) ? value : undefined
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return value
  if (value instanceof ExactNumber) return value
  if (value instanceof Date) return value.toJSON()
  if (typeof value !== 'object') return undefined
  const members = Object.entries(value)
    .map(([key, member]) => [key, data(member, room, depth + 1)] as const)
    .filter(([, member]) => member !== undefined)
  if (room.parts < 0) return undefined
  return Array.isArray(value) ? members.map(([, member]) => member) : Object.fromEntries(members)
}

function number(value: unknown): number | undefined {
  const text = typeof value === 'bigint' ? String(value) : textOf(value)
  return text?.trim() && Number.isFinite(Number(text)) ? Number(text) : undefined
}

function count(value: unknown): number | undefined {
  const amount = number(value)
  return amount !== undefined && Number.isInteger(amount) && amount >= 0 ? amount : undefined
}

const flag: Reader = (value) => (typeof value === 'boolean' ? value : undefined)

function type(value: unknown): unknown {
  const names = (Array.isArray(value) ? value : [value])
    // YAML reads an unquoted `null` as the value.
    .map((name) => (name === null ? 'null' : textOf(name)?.toLowerCase()))
    .map((name) => (name === 'file' ? 'string' : name))
  const distinct = [...new Set(names)]
  if (!distinct.every((name) => name && TYPES.has(name))) return undefined
  return distinct.length > 1 ? distinct : distinct[0]
}

const xml: Reader = (value) =>
  isNode(value)
    ? {
        name: textOf(value.name),
        namespace: textOf(value.namespace),
        prefix: textOf(value.prefix),
        attribute: value.attribute === true,
        wrapped: value.wrapped === true,
        nodeType: textOf(value.nodeType),
      }
    : undefined

const READERS = new Map<string, Reader>([
  ['type', type],
  ['xml', xml],
  ['enum', (value) => (Array.isArray(value) && value.length > 0 ? data(value) : undefined)],
  ['const', (value) => data(value)],
  ['pattern', (value) => (typeof value === 'string' ? portablePattern(value) : undefined)],
  ['multipleOf', (value) => ((number(value) ?? 0) > 0 ? number(value) : undefined)],
  ['required', (value) => (Array.isArray(value) ? [...new Set(textsOf(value))] : undefined)],
  ['dependentRequired', (value) => (isNode(value) ? requiredByName(value) : undefined)],
  ...each(textOf, 'title', 'description', 'format', 'contentMediaType', 'contentEncoding'),
  ...each(flag, 'deprecated', 'readOnly', 'writeOnly', 'uniqueItems'),
  ...each(number, 'minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'),
  ...each(count, 'minLength', 'maxLength', 'minItems', 'maxItems', 'minContains', 'maxContains'),
  ...each(count, 'minProperties', 'maxProperties'),
])

function each(reader: Reader, ...keywords: (keyof Schema)[]): [string, Reader][] {
  return keywords.map((keyword) => [keyword, reader])
}

const requiredByName = (value: unknown): Record<string, string[]> =>
  Object.fromEntries(
    entriesOf(value).flatMap(([name, names]) => (Array.isArray(names) ? [[name, textsOf(names)]] : [])),
  )

// Older dialects write these as booleans, which are read together with the keyword that they qualify.
const ONCE_BOOLEAN = new Set(['required', 'exclusiveMinimum', 'exclusiveMaximum'])

/** The keywords of `node` that hold no schema, in the 2020-12 dialect. */
export function readKeywords(node: Node, flaw: (keyword: string) => void): Draft {
  const keywords: Record<string, unknown> = {}
  for (const keyword in node) {
    const reader = READERS.get(keyword)
    const written = node[keyword]
    if (!reader || written === undefined || (written === null && keyword !== 'const')) continue
    if (typeof written === 'boolean' && ONCE_BOOLEAN.has(keyword)) continue
    const value = reader(written)
    if (value === undefined) flaw(keyword)
    else keywords[keyword] = value
  }
  const draft: Draft = keywords
  if (node.type === 'file') draft.format = 'binary'
  // Text with a schema of its own is no file, which a media type alone would make it in a form.
  if (node.contentSchema && draft.contentMediaType) {
    draft.description ??= `Text of the type ${draft.contentMediaType}.`
    delete draft.contentMediaType
  }
  if (node.exclusiveMinimum === true && draft.minimum !== undefined) {
    draft.exclusiveMinimum = draft.minimum
    delete draft.minimum
  }
  if (node.exclusiveMaximum === true && draft.maximum !== undefined) {
    draft.exclusiveMaximum = draft.maximum
    delete draft.maximum
  }
  if (node.dependencies) draft.dependentRequired = { ...requiredByName(node.dependencies), ...draft.dependentRequired }
  const fallback = data(node.default)
  if (fallback !== undefined) draft.default = fallback
  fitChoices(node, draft, flaw)
  const examples = Array.isArray(node.examples) ? node.examples : node.example === undefined ? [] : [node.example]
  const shown = examples.length > 0 ? data(examples) : undefined
  if (Array.isArray(shown) && shown.length > 0) draft.examples = shown
  return draft
}

const NULL: Schema = { type: 'null' }

/** What `nullable` means, in the 2020-12 dialect. */
export function orNull(draft: Draft): Draft {
  if (draft.allOf || draft.oneOf || draft.not || draft.if) {
    return { ...annotationsOf(draft), anyOf: [constraintsOf(draft), NULL] }
  }
  const { const: only, ...widened } = draft
  const values = only === undefined ? draft.enum : [only]
  if (values) widened.enum = values.includes(null) ? values : [...values, null]
  if (draft.type && !typesOf(draft).includes('null')) widened.type = [...typesOf(draft), 'null']
  if (draft.anyOf && !draft.anyOf.includes(NULL)) widened.anyOf = [...draft.anyOf, NULL]
  return widened
}
