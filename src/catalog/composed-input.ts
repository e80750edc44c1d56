import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec'
import { messageOf, SurfaceError } from '../base/errors.ts'
import { parseExact, stringifyExact } from '../base/exact-json.ts'
import { isObject, type JsonObject } from '../base/json.ts'
import { memberOf } from '../exchange/members.ts'
import { partsOf, shapeOf } from '../exchange/object-shape.ts'
import { type Argument, type Signature, signatureOf } from '../exchange/signature.ts'
import type { Operation } from '../openapi/api.ts'
import { readApi } from '../openapi/read.ts'
import type { Schema } from '../openapi/schema.ts'
import { ZOD_OPTIONS } from '../openapi/standard-schema.ts'
import type { Composition } from './composition.ts'

/** A library may offer either standard without the other. */
type Standard = Pick<StandardSchemaV1.Props, 'vendor'> & Partial<StandardSchemaV1.Props & StandardJSONSchemaV1.Props>
type Picked = ReadonlyMap<string, Argument>
type Warn = (message: string) => void

const LIBRARY_OPTIONS: Record<string, Record<string, unknown>> = {
  // It would give up at an action such as `trim`, which `validate` still runs.
  valibot: { errorMode: 'ignore' },
  zod: { override: ZOD_OPTIONS.override },
}

/** A composed tool's input as the body of an operation, so that it is listed and validated as any route's is. */
export function composedInput({ name, input }: Composition, picked: Picked, faults: string[], warn: Warn) {
  const standard = (input as { '~standard'?: Standard } | undefined)?.['~standard']
  const own = standard ? jsonSchemaOf(name, standard, faults, warn) : input
  const content = { 'application/json': { schema: { $id: `urn:onesurface:${name}`, ...own } } }
  const document = { openapi: '3.1.0', paths: { [`/${name}`]: { post: { requestBody: { content } } } } }
  const operation = readApi(document, warn).operations[0] as Operation
  const declared = operation.body?.contents[0]?.schema ?? {}

  const { kind, fields } = shapeOf(declared)
  if (kind !== 'object' && kind !== 'any') faults.push('its input must describe an object.')
  for (const key of fields.keys())
    if (picked.has(key)) faults.push(`${JSON.stringify(key)} is both picked and in its input. Keep one of them.`)
  const signature = withPicked(operation, own ? declared : { additionalProperties: false }, picked)
  return {
    signature,
    parse: async (args: JsonObject) =>
      standard?.validate
        ? parse(standard as StandardSchemaV1.Props, picked, args)
        : (withDefaults(declared, args) as JsonObject),
  }
}

function jsonSchemaOf(name: string, standard: Standard, faults: string[], warn: Warn): object {
  try {
    const libraryOptions = LIBRARY_OPTIONS[standard.vendor]
    if (standard.jsonSchema) return standard.jsonSchema.input({ target: 'draft-2020-12', libraryOptions })
    const required = requiredKeys(standard)
    warn(
      `${name}: its ${standard.vendor} schema has no Standard JSON Schema, so the tool lists only the names of its required arguments. Add one with the library's converter, such as Valibot's toStandardJsonSchema().`,
    )
    return { type: 'object', required, additionalProperties: true }
  } catch (error) {
    faults.push(`its input has no JSON Schema: ${messageOf(error)}`)
    return {}
  }
}

const keysOf = ({ path = [] }: StandardSchemaV1.Issue): string[] =>
  Array.from(path, (part) => String(typeof part === 'object' ? part.key : part))

/** All that a validator tells about itself is what it misses in an empty object. */
function requiredKeys(standard: Standard): string[] {
  const result = standard.validate?.({})
  if (result instanceof Promise) result.catch(() => {})
  const issues = result instanceof Promise ? [] : (result?.issues ?? [])
  return [...new Set(Array.from(issues, keysOf).flatMap((keys) => keys.slice(0, 1)))]
}

function withPicked(operation: Operation, own: Schema, picked: Picked): Signature {
  const fields = [...picked.values()]
  const properties = fields.map(({ name, schema, description = schema.description }) => [
    name,
    { ...schema, description },
  ])
  const schema: Schema = {
    ...own,
    type: 'object',
    properties: { ...Object.fromEntries(properties), ...own.properties },
    required: [...fields.filter(({ required }) => required).map(({ name }) => name), ...(own.required ?? [])],
  }
  const body = { required: true, contents: [{ mediaType: 'application/json', schema, encoding: new Map() }] }
  return signatureOf({ ...operation, parameters: [], responses: [], body })
}

/** The workflow gets what the schema puts out, with its defaults and transforms, and nothing that it dropped. */
async function parse(standard: StandardSchemaV1.Props, picked: Picked, args: JsonObject): Promise<JsonObject> {
  const part = (ofPicks: boolean) =>
    Object.fromEntries(Object.entries(args).filter(([key]) => picked.has(key) === ofPicks))
  const result = await standard.validate(part(false))
  if (!result.issues) return { ...(result.value as object), ...part(true) }
  const faults = Array.from(result.issues, (issue) =>
    [keysOf(issue).join('.'), issue.message].filter(Boolean).join(': '),
  )
  throw new SurfaceError('INVALID_ARGUMENTS', faults.join('; '))
}

/** A route's API applies its own defaults. None knows those of a composed tool. */
function withDefaults(schema: Schema, value: unknown): unknown {
  if (value === undefined) return schema.default === undefined ? undefined : parseExact(stringifyExact(schema.default))
  if (Array.isArray(value)) return value.map((item) => withDefaults(schema.items ?? {}, item))
  if (!isObject(value)) return value
  // A union's branches may differ in them.
  const fields = partsOf(schema).flatMap(({ properties = {} }) => Object.entries(properties))
  const filled = fields.map(([name, field]) => [name, withDefaults(field, memberOf(value, name))])
  return { ...value, ...Object.fromEntries(filled.filter(([, member]) => member !== undefined)) }
}
