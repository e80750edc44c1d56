import type { StandardJSONSchemaV1 } from '@standard-schema/spec'
import { isObject, type JsonObject } from '../base/json.ts'

interface ZodNode {
  readonly zodSchema: ZodPart
  readonly jsonSchema: { pattern?: string; allOf?: unknown; readOnly?: boolean }
}

interface ZodPart {
  readonly _zod: { readonly def: { type?: string; checks?: readonly ZodPart[]; pattern?: RegExp } }
}

/** How JSON carries the values for which Zod has no JSON Schema. */
const IN_JSON: Record<string, object> = {
  date: { type: 'string', format: 'date-time' },
  // The app's JSON parser would round a larger number.
  bigint: {
    type: ['integer', 'string'],
    pattern: '^-?[0-9]+$',
    minimum: Number.MIN_SAFE_INTEGER,
    maximum: Number.MAX_SAFE_INTEGER,
  },
}

/** Without these options, one date makes Zod refuse the whole schema. */
export const ZOD_OPTIONS = {
  unrepresentable: 'any',
  override({ zodSchema, jsonSchema }: ZodNode) {
    const { type = '', checks = [] } = zodSchema._zod.def
    Object.assign(jsonSchema, IN_JSON[type])
    // `.readonly()` freezes what was sent. In OpenAPI the word means that it is not to be sent.
    if (type === 'readonly') delete jsonSchema.readOnly
    // A pattern has no flags in JSON Schema, and would refuse what the route takes. The route still checks it.
    if (checks.some(({ _zod }) => /[ims]/.test(_zod.def.pattern?.flags ?? '')))
      jsonSchema.pattern = jsonSchema.allOf = undefined
  },
}

/** Likewise one custom check in ArkType, which the route still makes. */
const LIBRARY_OPTIONS: Record<string, Record<string, unknown>> = {
  zod: ZOD_OPTIONS,
  arktype: { fallback: ({ base }: { base: object }) => base },
}

export const isStandardSchema = (value: unknown): value is StandardJSONSchemaV1 =>
  Object(value) === value && '~standard' in (value as object)

/**
 * What a Standard Schema takes or gives, as JSON Schema. A recursive one is put among the `components` of the document,
 * where its references can reach it. Throws if its library cannot say.
 */
export function jsonSchemaOf(
  schema: StandardJSONSchemaV1,
  side: 'input' | 'output',
  components: Record<string, unknown>,
): JsonObject {
  const { vendor, jsonSchema } = schema['~standard']
  if (!jsonSchema) throw new Error(`this version of ${vendor} gives no JSON Schema`)
  const libraryOptions = LIBRARY_OPTIONS[vendor]
  const { $schema: _dialect, ...converted } = jsonSchema[side]({ target: 'draft-2020-12', libraryOptions })
  const name = `Schema${Object.keys(components).length + 1}`
  let refers = false
  const moved = JSON.parse(JSON.stringify(converted), (_key, value) => {
    if (!isObject(value) || typeof value.$ref !== 'string' || !value.$ref.startsWith('#')) return value
    refers = true
    return { ...value, $ref: `#/components/schemas/${name}${value.$ref.slice(1)}` }
  })
  if (refers) components[name] = moved
  return moved as JsonObject
}
