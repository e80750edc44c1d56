import { type Schema, typesOf } from '../openapi/schema.ts'
import { partsOf } from './object-shape.ts'

export const FILE_PROPERTIES: Readonly<Record<string, Schema>> = {
  filename: { type: 'string' },
  mimeType: { type: 'string' },
  base64: { type: 'string', description: "The file's bytes, in base64." },
}

export const fileSchema = ({ description, readOnly }: Schema): Schema => ({
  type: 'object',
  ...(description !== undefined && { description }),
  ...(readOnly && { readOnly }),
  properties: FILE_PROPERTIES,
  required: ['base64'],
  additionalProperties: false,
})

const holds = (schema: Schema, test: (part: Schema) => boolean): boolean =>
  partsOf(schema, true).some((part) => test(part) || (part.items !== undefined && partsOf(part.items, true).some(test)))

/** True when the document says that this value, or each of its items, may be raw bytes. */
export const holdsBytes = (schema: Schema): boolean => holds(schema, ({ format }) => format === 'binary')

/** The same, once `withFiles` has been over it. */
export const holdsFile = (schema: Schema): boolean => holds(schema, ({ properties }) => properties === FILE_PROPERTIES)

/** A copy of a multipart body's schema in which each field of raw bytes is a file. */
export function withFiles(body: Schema): Schema {
  const field = copier((schema, inner) => {
    if (!holdsBytes(schema)) return schema
    // No default can be a file. Elysia writes the word "Files" there.
    if (schema.items) return { ...schema, default: undefined, items: inner(schema.items) }
    if (!partsOf(schema).some(({ format }) => format === 'binary')) return branched(schema, inner)
    return { ...fileSchema(schema), ...(typesOf(schema).includes('null') && { type: ['object', 'null'] }) }
  })
  return copier((schema, inner) => {
    const { properties, additionalProperties: rest } = schema
    const fields = Object.entries(properties ?? {}).map(([name, value]) => [name, field(value)])
    return {
      ...branched(schema, inner),
      ...(properties && { properties: Object.fromEntries(fields) }),
      ...(typeof rest === 'object' && { additionalProperties: field(rest) }),
    }
  })(body)
}

type Copy = (schema: Schema) => Schema

/** Visits each node once. A cycle leads back to the original. */
function copier(change: (schema: Schema, inner: Copy) => Schema): Copy {
  const copies = new Map<Schema, Schema>()
  return function copy(schema) {
    if (!copies.has(schema)) copies.set(schema, schema).set(schema, change(schema, copy))
    return copies.get(schema) ?? schema
  }
}

function branched({ name: _component, ...schema }: Schema, inner: Copy): Schema {
  for (const keyword of ['allOf', 'anyOf', 'oneOf'] as const)
    if (schema[keyword]) schema[keyword] = schema[keyword].map(inner)
  return schema
}
