import { DefaultValuePipe } from '@nestjs/common'
import { type JsonObject, objectOf } from '../../base/json.ts'
import { listOf } from '../../openapi/node.ts'
import { bodySchemasOf, resolvedIn } from '../models.ts'
import type { Placement, RouteTable } from '../node/route-table.ts'
import type { Endpoint } from './controllers.ts'

// Swagger describes only what a decorator tells it. A handler's own arguments show where that falls short.

const ARGUMENTS = '__routeArguments__'
const FIELDS = 'swagger/apiModelPropertiesArray'
/** Members of Nest's `RouteParamtypes`. */
const [BODY, QUERY] = ['3', '4']

const OBJECT = '#/components/schemas/Object'
const TEXT = { type: 'string' }

interface Argument {
  readonly index: number
  /** The one field that it takes. */
  readonly data?: unknown
  readonly pipes?: readonly unknown[]
}

/** Mends the operation of a documented endpoint. What cannot be mended is passed to `warn`. */
export function mendOperation(table: RouteTable, endpoint: Endpoint, at: Placement, warn: (text: string) => void) {
  const { controller, name } = endpoint
  const all = Object.entries<Argument>(Reflect.getMetadata(ARGUMENTS, controller, name) ?? {})
  const from = (source: string) => all.flatMap(([key, argument]) => (key.startsWith(`${source}:`) ? argument : []))
  const types = Reflect.getMetadata('design:paramtypes', controller.prototype, name) ?? []
  const queryNames: unknown[] = from(QUERY).flatMap(({ data, index }) => data ?? fieldsOf(types[index]))
  const report = (what: string, remedy: string) =>
    warn(`${controller.name}.${name} reads ${what} that the document does not describe, so its tool cannot. ${remedy}`)

  table.edit(at, (written) => {
    const parameters = listOf(written.parameters)
      .map(objectOf)
      .map((one) => (queryNames.includes(one.name) && isUnreflected(one) ? { ...one, schema: TEXT } : one))
    if (from(BODY).length > 0 && !describesBody(written, table.components))
      report('a body', 'Give the fields of its class @ApiProperty(), or use @ApiBody().')
    if (from(QUERY).length > 0 && !parameters.some((one) => one.in === 'query'))
      report('a query', 'Give the fields of its class @ApiProperty(), or use @ApiQuery().')
    // Its fields would be sent without its name, and the handler would run as if they had not been given.
    const lost = parameters.filter((one) => isSpreadObject(one, table.components) && queryNames.includes(one.name))
    for (const one of lost)
      report(
        `a nested query parameter, ${one.name},`,
        "Use @ApiQuery({ name, style: 'deepObject' }), and a query parser that nests.",
      )
    const optional = from(QUERY).flatMap(({ data, pipes = [] }) => (pipes.some(takesAbsence) ? [data] : []))
    const mend = (one: JsonObject) =>
      one.in === 'query' && optional.includes(one.name) ? { ...one, required: false } : one
    const kept = parameters.filter((one) => !lost.includes(one))
    return parameters.length > 0 ? { ...written, parameters: kept.map(mend) } : written
  })
}

/** Swagger lists a class's fields as `:name`. */
const fieldsOf = (type: { prototype: object } | undefined): string[] =>
  (Reflect.getMetadata(FIELDS, type?.prototype ?? {}) ?? []).map((field: string) => field.slice(1))

/** TypeScript reflects a union such as `string | null` as `Object`, so such a schema says nothing. */
function isBareObject(schema: unknown): boolean {
  const { type, properties, additionalProperties, allOf, anyOf, oneOf } = objectOf(schema)
  return type === 'object' && !(properties ?? additionalProperties ?? allOf ?? anyOf ?? oneOf)
}

/** In a query it is text. */
function isUnreflected({ in: place, style, schema }: JsonObject): boolean {
  const { $ref, allOf } = objectOf(schema)
  return place === 'query' && !style && (isBareObject(schema) || ($ref ?? objectOf(listOf(allOf)[0]).$ref) === OBJECT)
}

/** A bare object that is nullable was likely a union. It takes any value, which the app's own pipes then check. */
export function mendModels({ components }: RouteTable): void {
  for (const [name, model] of Object.entries(components)) {
    const { properties } = objectOf(model)
    const untyped = Object.entries(objectOf(properties))
      .filter(([, field]) => isBareObject(field) && objectOf(field).nullable)
      .map(([key, field]) => [key, { ...objectOf(field), type: undefined, nullable: undefined }])
    if (untyped.length > 0)
      components[name] = { ...objectOf(model), properties: { ...objectOf(properties), ...Object.fromEntries(untyped) } }
  }
}

const isSpreadObject = ({ in: place, style, explode, schema }: JsonObject, components: JsonObject) =>
  place === 'query' && style === undefined && explode !== false && resolvedIn(components, schema).type === 'object'

const takesAbsence = (pipe: unknown) =>
  pipe instanceof DefaultValuePipe || objectOf(objectOf(pipe).options).optional === true

/** A class with no decorated field is documented as an object with no properties. */
function describesBody(operation: JsonObject, components: JsonObject): boolean {
  return bodySchemasOf(operation).some((schema) => {
    const { properties } = resolvedIn(components, schema)
    return !objectOf(schema).$ref || properties === undefined || Object.keys(objectOf(properties)).length > 0
  })
}
