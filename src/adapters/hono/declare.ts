import type { RouteConfig, createRoute as zodCreateRoute } from '@hono/zod-openapi'
import type { MiddlewareHandler } from 'hono'
import { SurfaceError } from '../../base/errors.ts'
import { type Access, listFrom, type RouteExtensions } from '../../catalog/declarations.ts'
import { GUARDED, type Marked } from './answers.ts'

/** What a middleware says of the routes behind it. */
export interface Mark {
  readonly access?: Access | undefined
  readonly enforcedByApp?: boolean
  /** Its tags and other extensions, among which a misspelt `x-access` must be noticed. */
  readonly declared?: object
}

function markOf({ 'x-access': access, ...config }: RouteExtensions): Mark {
  return { access, declared: Object.fromEntries(Object.entries(config).filter(([name]) => /^(?:tags$|x)/i.test(name))) }
}

/** A route can lose its document, but not its middleware. */
const marks = new WeakMap<object, Mark[]>()

/** Where `hono-openapi` keeps what its middleware describes. */
export const descriptionKey = (handler: object) =>
  Object.getOwnPropertySymbols(handler).find(({ description }) => description?.endsWith('openapi'))

export const isDescription = (handler: object): boolean => descriptionKey(handler) !== undefined

export function marksOf(handler: object): readonly Mark[] {
  const key = descriptionKey(handler)
  const spec = key && Reflect.get(handler, key).spec
  return [...(marks.get(handler) ?? []), ...(spec ? [markOf(spec)] : [])]
}

/**
 * Marks the app's own check with the rule that it enforces. Every route behind it then has that rule for agents.
 *
 * @example
 * const requireRole = (role) => declares({ role }, createMiddleware(async (c, next) => { ... }))
 */
// biome-ignore lint/suspicious/noExplicitAny: any of the app's own middleware keeps its type
export function declares<Handler extends MiddlewareHandler<any, any, any, any>>(
  access: Access,
  middleware: Handler,
): Handler {
  // One function may be declared with several rules, each in its own place.
  const marked: MiddlewareHandler = (context, next) => middleware(context, next)
  marks.set(marked, [...(marks.get(middleware) ?? []), { access, enforcedByApp: true }])
  return Object.assign(marked, middleware)
}

type Route<Path> = Omit<RouteConfig, 'path'> & { path: Path }

/** How many requests are past a guard. While none is, an app without one runs by itself, as in its own tests. */
export const handling = { requests: 0 }

/** A route's config, with a middleware that carries its rule. */
export function carrying<Config extends Route<string> & RouteExtensions>(config: Config): Config {
  const demands = typeof config['x-access'] === 'object'
  const carrier: MiddlewareHandler = (context: Marked, next) => {
    if (!demands || context[GUARDED] || handling.requests === 0) return next()
    throw new SurfaceError(
      'UNGUARDED_ROUTE',
      `The guard cannot see the x-access of ${context.req.method} ${config.path}, whose app is mounted as a function. Add that app with .route.`,
    )
  }
  marks.set(carrier, [markOf(config)])
  return { ...config, middleware: [carrier, ...listFrom(config.middleware)] }
}

/** `createRoute` of `@hono/zod-openapi`, with `x-access` and `x-tool` typed, and a rule that cannot be lost. */
export function createRoute<Path extends string, Config extends Route<Path> & RouteExtensions>(
  config: Config & RouteExtensions & NoUnknownKeys<Config>,
): ReturnType<typeof zodCreateRoute<Path, Config>> {
  // The original only adds this method, and an app on a plain `Hono` does not have its package.
  const getRoutingPath = () => config.path.replaceAll(/\/\{(.+?)\}/g, '/:$1')
  return Object.defineProperty(carrying(config), 'getRoutingPath', { value: getRoutingPath }) as never
}

/** An inferred argument is not checked for misspelt keys, so they are made impossible. */
type NoUnknownKeys<Config> = {
  [Name in keyof RouteExtensions]?: Config extends Record<Name, infer Given extends object>
    ? Record<Exclude<keyof Given, keyof Extract<RouteExtensions[Name], object>>, never>
    : unknown
}
