import type { OpenAPIHono, RouteConfig } from '@hono/zod-openapi'
import type { ExecutionContext, Hono } from 'hono'
import type { RouterRoute } from 'hono/types'
import { findTargetHandler, isMiddleware } from 'hono/utils/handler'
import type { Awaitable } from '../../base/awaitable.ts'
import { messageOf, misconfigured } from '../../base/errors.ts'
import { isObject, type JsonObject, objectOf } from '../../base/json.ts'
import type { HiddenRoute } from '../../catalog/catalog.ts'
import { listOf } from '../../openapi/node.ts'
import { ZOD_OPTIONS } from '../../openapi/standard-schema.ts'
import { bodySchemasOf, resolvedIn } from '../models.ts'
import { requireVersion } from '../version.ts'
import { descriptionKey, isDescription, marksOf } from './declare.ts'
import { spelled } from './patterns.ts'

/** A `Hono` or an `OpenAPIHono`. */
export interface HonoApp extends Pick<Hono, 'routes' | 'router'> {
  fetch(request: Request, env?: never, execution?: ExecutionContext): Awaitable<Response>
}

export interface Described {
  readonly document: JsonObject & { readonly paths: Record<string, Record<string, JsonObject>> }
  /** Routes whose schemas the generator cannot convert. */
  readonly undescribed: readonly HiddenRoute[]
}

type Warn = (message: string) => void
type Definition = OpenAPIHono['openAPIRegistry']['definitions'][number]

interface ZodLike {
  readonly shape?: Record<string, ZodLike>
  safeParse?(value: unknown): { success: boolean }
}

const HEAD = { openapi: '3.1.0', info: { title: '', version: '' } }
/** Ties an operation to its route's config, since the generator copies extensions. */
const CONFIG = 'x-onesurface-config'
const PLACES = { query: 'query', header: 'headers', cookie: 'cookies' } as const

export const UNDESCRIBED: Described = { document: { openapi: '3.1.0', paths: {} }, undescribed: [] }

export const isOpenAPIHono = (app: object): app is OpenAPIHono => 'getOpenAPI31Document' in app

export function describe(app: HonoApp, warn: Warn): Awaitable<Described> {
  if (isOpenAPIHono(app)) return fromRegistry(app, warn)
  if (app.routes.some(({ handler }) => isDescription(findTargetHandler(handler)))) return fromMiddleware(app, warn)
  warn('No route is described, so there are no tools. Describe routes with hono-openapi or @hono/zod-openapi.')
  return UNDESCRIBED
}

async function fromMiddleware(app: HonoApp, warn: Warn): Promise<Described> {
  requireVersion('hono-openapi', '1.0.0', 1)
  let generateSpecs: (app: Pick<HonoApp, 'routes'>, options: object) => Promise<JsonObject>
  try {
    // @ts-expect-error It cannot be installed beside Hono 5. Bundlers let an import in a `try` be missing.
    generateSpecs = (await import('hono-openapi')).generateSpecs
  } catch (error) {
    throw misconfigured(`Routes are described with hono-openapi, which cannot be loaded: ${messageOf(error)}`)
  }
  const document = tidied(await generateSpecs({ routes: app.routes.map(withZodOptions) }, { excludeStaticFile: false }))
  // It merges the rules of several descriptions by replacing. Each is read from its own middleware instead.
  for (const operation of operationsOf(document)) delete operation['x-access']
  const unseen = withUnseenBody(app, document)
  if (unseen.length > 0)
    warn(
      `No body is described for ${unseen.join(', ')}, so their tools take none. If one has a body, check it with the validator of hono-openapi.`,
    )
  return { document, undescribed: [] }
}

/** A Zod validator with no options of its own is converted as on the other frameworks. */
function withZodOptions(route: RouterRoute): RouterRoute {
  const own = findTargetHandler(route.handler)
  const key = descriptionKey(own)
  const validator = key && Reflect.get(own, key)
  if (!key || validator.vendor !== 'zod' || validator.options) return route
  const toOpenAPISchema = () => validator.toOpenAPISchema({ options: ZOD_OPTIONS })
  return { ...route, handler: Object.assign(own.bind(undefined), { [key]: { ...validator, toOpenAPISchema } }) }
}

/** Writes with no described body, and with middleware of their own that may be another package's validator. */
function withUnseenBody({ routes }: HonoApp, { paths }: Described['document']): string[] {
  const names = routes.flatMap(({ method, path, handler }) => {
    const operation = /^(?:POST|PUT|PATCH)$/.test(method) && paths[spelled(path)]?.[method.toLowerCase()]
    const own = findTargetHandler(handler)
    const mayValidate = isMiddleware(own) && marksOf(own).length === 0 && !isDescription(own)
    return operation && !operation.requestBody && mayValidate ? `${method} ${spelled(path)}` : []
  })
  return [...new Set(names)]
}

function fromRegistry(app: OpenAPIHono, warn: Warn): Described {
  const { definitions } = app.openAPIRegistry
  const configs = definitions.flatMap((each) => (each.type === 'route' ? [each.route as RouteConfig] : []))
  const shared = definitions.filter(({ type }) => type !== 'route' && type !== 'webhook')

  function generate(routes: readonly RouteConfig[], others: readonly Definition[] = shared) {
    // An app with the same base path, and nothing registered.
    const blank = app.basePath('/') as OpenAPIHono
    const numbered = routes.map((route, at) => ({ type: 'route' as const, route: { ...route, [CONFIG]: at } }))
    const document = tidied(
      Object.assign(blank, { openAPIRegistry: { definitions: [...others, ...numbered] } }).getOpenAPI31Document(HEAD),
    )
    for (const operation of operationsOf(document)) {
      correctParameters(operation, routes[operation[CONFIG] as number] as RouteConfig)
      delete operation[CONFIG]
    }
    return document
  }

  function faultOf(route: RouteConfig): string | undefined {
    try {
      generate([route], [])
      return undefined
    } catch (error) {
      return (error as { message: string }).message
    }
  }

  try {
    return { document: generate(configs), undescribed: [] }
  } catch {
    // One schema that the generator does not know makes it give up on all.
    const undescribed: HiddenRoute[] = []
    const sound = configs.flatMap((config) => {
      if (!faultOf(config)) return [config]
      // A tool works without the schema of its answer.
      const route = { ...config, responses: {} }
      const fault = faultOf(route)
      if (!fault) return [route]
      const [path = ''] = Object.keys(generate([{ ...route, request: {} }], []).paths)
      const method = route.method.toUpperCase()
      undescribed.push({ method, path, declared: { ...route, request: undefined } })
      warn(`${method} ${path} is no tool, because its schema cannot be converted: ${fault}`)
      return []
    })
    return { document: generate(sound), undescribed }
  }
}

/** The generator takes a coerced parameter for optional, and for one that can be null. */
function correctParameters(operation: JsonObject, { request = {} }: RouteConfig): void {
  for (const parameter of (operation.parameters ?? []) as JsonObject[]) {
    const place = PLACES[parameter.in as keyof typeof PLACES]
    const field = (request[place] as ZodLike | undefined)?.shape?.[parameter.name as string]
    parameter.required = isRequired(field) ?? parameter.required
    const { type, ...schema } = objectOf(parameter.schema)
    if (Array.isArray(type)) parameter.schema = { ...schema, type: type.filter((name) => name !== 'null') }
  }
}

function isRequired(field: ZodLike | undefined): boolean | undefined {
  try {
    return field?.safeParse && !field.safeParse(undefined).success
  } catch {
    // It has an asynchronous check, or a transform that throws.
    return undefined
  }
}

/** Generators leave a body optional unless its route says otherwise, although it has fields that must be given. */
function withRequiredBody(operation: JsonObject, models: JsonObject): JsonObject {
  const { requestBody } = operation
  const isNeeded = bodySchemasOf(operation).some((schema) => listOf(resolvedIn(models, schema).required).length > 0)
  return { ...operation, ...(isNeeded && { requestBody: { required: true, ...objectOf(requestBody) } }) }
}

function tidied(generated: object): Described['document'] {
  const paths: Described['document']['paths'] = Object.create(null)
  const models = objectOf(objectOf(objectOf(generated).components).schemas)
  for (const [path, item] of Object.entries(objectOf(objectOf(generated).paths)))
    for (const [method, operation] of Object.entries(objectOf(item)))
      if (isObject(operation))
        paths[spelled(path)] = { ...paths[spelled(path)], [method]: withRequiredBody(operation, models) }
  return { ...generated, info: undefined, paths }
}

const operationsOf = ({ paths }: Described['document']) => Object.values(paths).flatMap((item) => Object.values(item))
