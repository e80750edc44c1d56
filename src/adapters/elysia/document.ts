import { toOpenAPISchema } from '@elysiajs/openapi'
import type { AnyElysia, InternalRoute } from 'elysia'
import { messageOf } from '../../base/errors.ts'
import { isObject, type JsonObject, objectOf } from '../../base/json.ts'
import { isStandardSchema, jsonSchemaOf } from '../../openapi/standard-schema.ts'
import { asElysiaReads } from './encodings.ts'
import { withEnums } from './literals.ts'

export type MapJsonSchema = Parameters<typeof toOpenAPISchema>[3]

export interface Described {
  readonly document: object
  /** Why each route that is not in the document was left out. */
  readonly undescribed: ReadonlyMap<InternalRoute, string>
}

const INPUTS = ['body', 'query', 'params', 'headers', 'cookie']
const PARAMETER = /:([^/?]+)\??/g

export const spelled = (pattern: string): string => pattern.replace(PARAMETER, '{$1}') || '/'

/** The document of `routes`, which have no optional parameters. The generator drops a schema that it cannot convert. */
export function describe(app: AnyElysia, routes: readonly InternalRoute[], mapJsonSchema: MapJsonSchema): Described {
  const recursive: Record<string, unknown> = {}
  const undescribed = new Map<InternalRoute, string>()
  const models: JsonObject = Reflect.get(app, 'definitions').type

  function converted(given: unknown, side: 'input' | 'output' = 'input'): unknown {
    const schema = typeof given === 'string' && isStandardSchema(models[given]) ? models[given] : given
    if (!isStandardSchema(schema)) return withEnums(schema)
    return mapJsonSchema?.[schema['~standard'].vendor]?.(schema) ?? jsonSchemaOf(schema, side, recursive)
  }

  /** A tool works without the schema of its answer. */
  function answers(response: unknown): unknown {
    const isByStatus = isObject(response) && Object.keys(response).every((key) => /^\d+$/.test(key))
    try {
      const byStatus = Object.entries(isByStatus ? response : { 200: response })
      return response && Object.fromEntries(byStatus.map(([status, each]) => [status, converted(each, 'output')]))
    } catch {
      return undefined
    }
  }

  const schemasOf = (hooks: JsonObject) => ({
    ...Object.fromEntries(INPUTS.map((name) => [name, converted(hooks[name])])),
    response: answers(hooks.response),
  })

  function prepared(route: InternalRoute): InternalRoute[] {
    const { hooks } = route
    // The generator documents no body at all for a route whose parsers are all functions.
    const named = hooks.parse?.filter(({ fn }: { fn: unknown }) => typeof fn === 'string')
    const parse = named?.length > 0 ? named : undefined
    try {
      const standaloneValidator = hooks.standaloneValidator?.map(schemasOf)
      return [{ ...route, hooks: { ...hooks, ...schemasOf(hooks), standaloneValidator, parse } }]
    } catch (error) {
      undescribed.set(route, `its schema cannot be converted (${messageOf(error)}). Pass mapJsonSchema`)
      return []
    }
  }

  const ready = new Map(routes.flatMap((route) => prepared(route).map((copy) => [route, copy] as const)))
  const typeBox = Object.entries(models).filter(([, model]) => !isStandardSchema(model))
  // The generator would let a later route for every method overwrite an operation, so it is shown only these.
  const chosen = Object.assign(Object.create(app), {
    getGlobalRoutes: () => [...ready.values()],
    getGlobalDefinitions: () => ({ type: withEnums(Object.fromEntries(typeBox)) }),
  })
  const generated = toOpenAPISchema(chosen, { staticFile: false })
  const schemas = { ...generated.components.schemas, ...recursive }
  const paths = generated.paths as Record<string, Record<string, JsonObject> | undefined>
  for (const [route, copy] of ready) {
    const item = paths[spelled(route.path)] ?? {}
    const method = route.method.toLowerCase()
    const lost = lostInput(copy, item[method] ?? {})
    if (item[method] && !lost) item[method] = asElysiaReads(item[method], copy, schemas)
    else {
      delete item[method]
      undescribed.set(
        route,
        `the generator leaves out its ${lost ?? 'operation'}. Describe that with one object schema`,
      )
    }
  }
  return { document: { openapi: '3.1.2', paths, components: { schemas } }, undescribed }
}

function lostInput({ method, hooks }: InternalRoute, { requestBody, parameters = [] }: JsonObject): string | undefined {
  const schemas = (name: string) => [hooks, ...(hooks.standaloneValidator ?? [])].flatMap((each) => each[name] ?? [])
  if (schemas('body').length > 0 && !requestBody && !['GET', 'HEAD'].includes(method)) return 'body'
  const isCombined = (schema: unknown) => ['anyOf', 'oneOf', 'allOf'].some((keyword) => keyword in objectOf(schema))
  const hasQuery = (parameters as JsonObject[]).some((parameter) => parameter.in === 'query')
  return !hasQuery && schemas('query').some(isCombined) ? 'query' : undefined
}
