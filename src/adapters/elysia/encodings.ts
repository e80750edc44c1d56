import type { InternalRoute } from 'elysia'
import { isObject, type JsonObject, objectOf } from '../../base/json.ts'
import { listOf } from '../../openapi/node.ts'
import { resolvedIn } from '../models.ts'

// The generator leaves every encoding at OpenAPI's default. These say how Elysia really reads a request.

/** Elysia splits each item of a list in the query at its commas, and takes one that starts with `[` for a list. */
const WHOLE_ITEM = '^(?:[^,\\[][^,]*)?$'
const OPTIONAL = Symbol.for('TypeBox.Optional')
const JSON_TYPE = 'application/json'
const MULTIPART = 'multipart/form-data'

/** A generated operation as its route takes it. `models` are the document's named schemas. */
export function asElysiaReads(operation: JsonObject, { hooks }: InternalRoute, models: JsonObject): JsonObject {
  const resolved = (schema: unknown) => resolvedIn(models, schema)
  const isStructured = (schema: unknown) =>
    [resolved(schema).type, resolved(resolved(schema).items).type].flat().includes('object')

  function inQuery(parameter: JsonObject): JsonObject {
    const { schema, ...rest } = parameter
    const whole = resolved(schema)
    const item = resolved(whole.items)
    const inJson = (schema: unknown) => ({ ...rest, content: { [JSON_TYPE]: { schema } } })
    // Elysia reads no null in a query, so one counts as not given.
    const types = listOf(whole.type).filter((type) => type !== 'null')
    if (isStructured(whole)) return inJson(types.length > 0 ? { ...whole, type: types, nullable: undefined } : schema)
    const branches = listOf(whole.anyOf).filter(
      (branch) => objectOf(branch).format !== 'ObjectString' && resolved(branch).type !== 'null',
    )
    const scalars = branches.filter((branch) => !isStructured(branch))
    // JSON would put a string in quotes, so a parameter takes either objects or scalars.
    if (branches.some(isStructured))
      return scalars.length > 0
        ? { ...rest, schema: { ...whole, anyOf: scalars } }
        : inJson({ ...whole, anyOf: branches })
    if (item.type !== 'string' || item.enum || item.const) return parameter
    const items = item.pattern ? { allOf: [item, { pattern: WHOLE_ITEM }] } : { ...item, pattern: WHOLE_ITEM }
    return { ...rest, schema: { ...whole, items } }
  }

  /** Elysia fills in a default before it validates, so what has one need not be sent. A file's is only a label. */
  function hasDefault(schema: unknown): boolean {
    const { default: value, format, items } = resolved(schema)
    return value !== undefined && format !== 'binary' && resolved(items).format !== 'binary'
  }
  const unlessDefault = (parameter: JsonObject) =>
    parameter.in !== 'path' && hasDefault(parameter.schema) ? { ...parameter, required: false } : parameter

  function withDefaults(media: unknown): JsonObject {
    const schema = resolved(objectOf(media).schema)
    const { required, properties } = schema
    const needed = Array.isArray(required) && required.filter((name) => !hasDefault(objectOf(properties)[name]))
    if (!needed || needed.length === required.length) return objectOf(media)
    return { ...objectOf(media), schema: { ...schema, required: needed } }
  }

  function contentOf(generated: JsonObject): JsonObject {
    const content = Object.fromEntries(Object.entries(generated).map(([type, media]) => [type, withDefaults(media)]))
    const { type } = resolved(objectOf(content['text/plain']).schema)
    // Text would reach the handler as a string.
    if (type !== undefined && type !== 'string' && !hooks.parse) return { [JSON_TYPE]: content['text/plain'] }
    const form = content[MULTIPART]
    if (!isObject(form)) return content
    // A list of one, sent as one part, is not read as a list.
    const encoding = Object.entries(objectOf(resolved(form.schema).properties))
      .filter(([, field]) => resolved(field).type === 'array' && resolved(resolved(field).items).format !== 'binary')
      .map(([name]) => [name, { contentType: JSON_TYPE }])
    return { ...content, [MULTIPART]: { encoding: Object.fromEntries(encoding), ...form } }
  }

  const { parameters, requestBody } = operation
  return {
    ...operation,
    ...(Array.isArray(parameters) && {
      parameters: parameters.map((one) => (one.in === 'query' ? inQuery(unlessDefault(one)) : unlessDefault(one))),
    }),
    ...(isObject(requestBody) &&
      hooks.body && {
        requestBody: {
          ...requestBody,
          required: !hooks.body[OPTIONAL],
          content: contentOf(objectOf(requestBody.content)),
        },
      }),
  }
}
