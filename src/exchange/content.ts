import { changed, isOnlyAnnotations } from '../openapi/annotations.ts'
import type { Content } from '../openapi/api.ts'
import { type Schema, typesOf } from '../openapi/schema.ts'
import { fileSchema, holdsBytes, withFiles } from './file.ts'
import { partsOf, shapeOf } from './object-shape.ts'
import { xmlOutline } from './xml-outline.ts'

/** How a body is written. A `raw` one is the text or the file that the model gave. */
type BodyFormat = 'json' | 'form' | 'multipart' | 'raw'

/** The body type that is sent. Its schema is of what the model gives. */
export interface SentContent extends Content {
  readonly format: BodyFormat
  /** JSON that the operation also takes, where multipart is sent only for the sake of a file. */
  readonly withoutFile?: Content | undefined
}

const TEXTUAL = /^text\/|[/+-](?:xml|yaml|ndjson|jsonl|jsonlines|json-seq|graphql|sql|javascript|toml|jwt)$/

/** Types whose body is a series of JSON values, one on each line. */
export const isSequence = (mediaType: string): boolean =>
  /[/+-](?:ndjson|jsonl|jsonlines|json-seq)$/.test(essenceOf(mediaType))

/** A media type without its parameters, in lower case. */
export const essenceOf = (mediaType: string): string => (mediaType.split(';', 1)[0] ?? '').trim().toLowerCase()

export const isJsonType = (mediaType: string): boolean => /[/+]json$|\/x-amz-json-[\d.]+$/.test(essenceOf(mediaType))

export const isMergePatch = ({ mediaType }: Content): boolean => /[/-]merge-patch\+json$/.test(essenceOf(mediaType))

function formatOf({ mediaType, schema }: Content): BodyFormat {
  const type = essenceOf(mediaType)
  if (isJsonType(type)) return 'json'
  if (type === '*/*' || type === 'application/*') return holdsBytes(schema) ? 'raw' : 'json'
  if (type === 'application/x-www-form-urlencoded') return shapeOf(schema).kind === 'other' ? 'raw' : 'form'
  return type.startsWith('multipart/') && shapeOf(schema).kind !== 'other' ? 'multipart' : 'raw'
}

/** The best of a body's types. */
export function chooseContent(contents: readonly Content[]): SentContent | undefined {
  const ranked = contents.length > 1 ? contents.toSorted((a, b) => rank(a) - rank(b)) : contents
  const [first] = ranked
  if (!first) return undefined
  const multipart = ranked.find((content) => formatOf(content) === 'multipart')
  const best = (multipart && forFiles(first, multipart)) ?? first
  const format = formatOf(best)
  const schema = format === 'raw' ? rawSchema(best) : format === 'multipart' ? withFiles(best.schema) : best.schema
  const withoutFile = best !== first && formatOf(first) === 'json' ? first : undefined
  return { mediaType: best.mediaType, encoding: best.encoding, format, schema, withoutFile }
}

function rank(content: Content): number {
  const type = essenceOf(content.mediaType)
  const format = formatOf(content)
  if (type === 'application/json') return holdsBytes(content.schema) ? 7 : 0
  // Documents often list JSON Patch beside other types under one schema, which then is not the patch's.
  if (format === 'json') return type.includes('*') ? 5 : type === 'application/json-patch+json' ? 2 : 1
  return format === 'form' ? 3 : format === 'multipart' ? 4 : 6
}

/** The multipart type, if it takes a file that the `preferred` type cannot carry. */
function forFiles(preferred: Content, multipart: Content): Content | undefined {
  const { fields } = shapeOf(preferred.schema)
  const { mediaType, encoding, schema } = multipart
  const files = [...shapeOf(schema).fields].filter(([, part]) => holdsBytes(part))
  // Generators have no schema for a `File`, but none for a date either, so such a field of a form may be either.
  const eitherWay = files.flatMap(([name, part]) => {
    const field = fields.get(name)
    const isOpen = formatOf(preferred) === 'form' && field && isOnlyAnnotations(field.items ?? field)
    return isOpen && schema.properties?.[name] ? [[name, { anyOf: [part, field] }]] : []
  })
  if (eitherWay.length > 0) {
    const properties = { ...schema.properties, ...Object.fromEntries(eitherWay) }
    return { mediaType, encoding, schema: changed(schema, { properties }) }
  }
  const isLost = ([name, part]: [string, Schema]) => {
    const twin = fields.get(name) ?? part
    return holdsBytes(twin) || (isUnencoded(twin) && isUnencoded(part))
  }
  return files.some(isLost) ? multipart : undefined
}

/** Generators repeat a file's schema under JSON, where it names a media type and no encoding. */
const isUnencoded = (field: Schema): boolean =>
  partsOf(field, true)
    .flatMap((part) => (part.items ? partsOf(part.items, true) : part))
    .some(({ contentMediaType, contentEncoding }) => contentMediaType !== undefined && contentEncoding === undefined)

function rawSchema({ mediaType, schema }: Content): Schema {
  const type = essenceOf(mediaType)
  const textual = TEXTUAL.test(type) || type === 'application/x-www-form-urlencoded'
  const types = partsOf(schema, true).flatMap(typesOf)
  const scalar = types.length > 0 && !types.includes('object') && !types.includes('array')
  const file = fileSchema(schema)
  if (holdsBytes(schema)) return textual ? { anyOf: [{ type: 'string' }, file] } : file
  if (scalar) return textual ? schema : { anyOf: [schema, file] }
  if (!textual) return file
  if (isSequence(type) && types.includes('array')) return { anyOf: [schema, { type: 'string' }] }
  const fields = [...shapeOf(schema).fields.keys()]
  const named = fields.length > 0 ? ` ${schema.name ?? 'It'} has the fields ${fields.join(', ')}.` : ''
  const isXml = type.endsWith('xml') && (fields.length > 0 || types.includes('array'))
  const outline = isXml ? ` ${xmlOutline(schema)}` : named
  return { type: 'string', description: `${schema.description ?? ''} Text in the format ${type}.${outline}`.trim() }
}
