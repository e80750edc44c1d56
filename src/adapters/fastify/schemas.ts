import { messageOf } from '../../base/errors.ts'
import { isObject, type JsonObject, objectOf } from '../../base/json.ts'
import { listOf } from '../../openapi/node.ts'
import { isStandardSchema, jsonSchemaOf } from '../../openapi/standard-schema.ts'
import type { Placement, RouteTable } from '../node/route-table.ts'
import type { FastifyRoute } from './routes.ts'

// A generator may describe a route's input otherwise than the route takes it. Its own schema knows better.

const PLACES = { params: 'path', querystring: 'query', headers: 'header' } as const

/** The insides of a schema object, which a generator that does not know it copies into the document. */
const UNCONVERTED = /"(?:_def|~standard)":|"def":\{"type"|"name":"_?def"/

/** Mends the operation of a documented route. What cannot be mended is passed to `warn`. */
export function mendOperation(table: RouteTable, route: FastifyRoute, at: Placement, warn: (text: string) => void) {
  const { query, ...schemas } = objectOf(route.schema)
  schemas.querystring ??= query

  table.edit(at, (written) => {
    function read(part: string): JsonObject | undefined {
      try {
        return convert(schemas[part], table)
      } catch (error) {
        // Where the generator has converted the schema, its word stands.
        if (UNCONVERTED.test(JSON.stringify(written)))
          warn(
            `${at.method} ${at.path}: the document does not describe its ${part}, and ${messageOf(error)}. Give @fastify/swagger your type provider's transform.`,
          )
        return undefined
      }
    }

    let parameters = listOf(written.parameters).map(objectOf)
    for (const [part, place] of Object.entries(PLACES)) {
      const real = read(part)
      if (isObject(real?.properties))
        parameters = [...parameters.filter((one) => one.in !== place), ...parametersOf(real, place, parameters)]
    }
    const body = read('body')
    const requestBody = objectOf(written.requestBody)
    const content = Object.entries(objectOf(requestBody.content ?? (body && { 'application/json': {} }))).map(
      ([type, media]) => [type, { ...objectOf(media), schema: body ?? withoutDefaulted(objectOf(media).schema) }],
    )
    return {
      ...written,
      ...(parameters.length > 0 && { parameters: parameters.map(withDefaultsOptional).map(withRepeats) }),
      ...(content.length > 0 && {
        requestBody: { ...requestBody, ...requiredIf(body ?? schemas.body), content: Object.fromEntries(content) },
      }),
    }
  })
}

/** Nothing for what is JSON Schema already. */
function convert(schema: unknown, { isOpenApi3, components }: RouteTable): JsonObject | undefined {
  if (!isStandardSchema(schema)) {
    if (isObject(schema) && '_def' in schema) throw new Error('this version of zod gives no JSON Schema')
    return undefined
  }
  if (!isOpenApi3) throw new Error('Swagger 2.0 cannot hold its JSON Schema')
  return jsonSchemaOf(schema, 'input', components)
}

function parametersOf(schema: JsonObject, place: string, written: readonly JsonObject[]): JsonObject[] {
  return Object.entries(objectOf(schema.properties)).map(([name, property]) => ({
    description: objectOf(property).description,
    ...written.find((one) => one.in === place && one.name === name),
    name,
    in: place,
    required: place === 'path' || listOf(schema.required).includes(name),
    schema: property,
  }))
}

/** Swagger 2.0 joins a list with commas unless told otherwise, and Fastify would take that for one item. */
const withRepeats = (parameter: JsonObject): JsonObject =>
  parameter.type === 'array' && (parameter.in === 'query' || parameter.in === 'formData')
    ? { collectionFormat: 'multi', ...parameter }
    : parameter

// Fastify fills in defaults before it looks for what is required.

const hasDefault = (schema: unknown) => objectOf(schema).default !== undefined

/** In Swagger 2.0 the body is a parameter, and any other parameter is its own schema. */
function withDefaultsOptional(parameter: JsonObject): JsonObject {
  if (parameter.in === 'body')
    return { ...parameter, ...requiredIf(parameter.schema), schema: withoutDefaulted(parameter.schema) }
  const isOptional = parameter.in !== 'path' && hasDefault(parameter.schema ?? parameter)
  return isOptional ? { ...parameter, required: false } : parameter
}

/** An object's schema refuses a missing body, though every field be optional. */
const requiredIf = (schema: unknown) => objectOf(schema).type === 'object' && { required: true }

function withoutDefaulted(schema: unknown): unknown {
  const { required, properties } = objectOf(schema)
  if (!Array.isArray(required)) return schema
  return { ...objectOf(schema), required: required.filter((name) => !hasDefault(objectOf(properties)[name])) }
}
