import { setImmediate } from 'node:timers/promises'
import type { Application, IRoute, NextFunction, RequestHandler } from 'express'
import type { Principal } from '../../access/principal.ts'
import { misconfigured, SurfaceError } from '../../base/errors.ts'
import type { JsonObject } from '../../base/json.ts'
import type { Access, RouteExtensions } from '../../catalog/declarations.ts'
import type { Surface } from '../../host/surface.ts'
import { withoutQuery } from '../../http/message.ts'
import { installedVersion, requireVersion } from '../version.ts'
import type { Handler } from './dialect.ts'
import { isExpress4 } from './dialect-4.ts'
import { ADMITTED_TO, install, type Watched } from './install.ts'

export { type Guard, guard } from '../node/place.ts'

declare global {
  namespace Express {
    interface Locals {
      /** On whose behalf the request runs. Nobody's, when it passes only because the route is public. */
      principal?: Principal | undefined
    }
  }
}

export interface ExpressOptions {
  /** The app's OpenAPI document. Operations that routes declare are added to it. */
  readonly document?: object
  /** Apps mounted with `app.use`, at any depth. Express does not reveal their routes. */
  readonly subApps?: readonly Application[]
  /** Paths of routes that only pass requests on, such as `app.get('/api/*rest', log)`. They have no rule of their own. */
  readonly middleware?: readonly string[]
}

/** An OpenAPI Operation Object. */
export interface RouteOperation extends RouteExtensions {
  readonly operationId?: string
  readonly summary?: string
  readonly description?: string
  readonly tags?: readonly string[]
  readonly parameters?: readonly object[]
  readonly requestBody?: object
  readonly responses?: object
  readonly security?: readonly object[]
  readonly deprecated?: boolean
  readonly externalDocs?: object
  readonly [extension: `x-${string}`]: unknown
}

const EMPTY_DOCUMENT = { openapi: '3.1.0', info: { title: 'API', version: '1.0.0' }, paths: {} }

/** Each with the routes on which the guard has read it. */
const operations = new WeakMap<object, { declared: JsonObject; readOn: WeakSet<IRoute> }>()
const checks = new WeakMap<object, readonly Access[]>()

/**
 * Declares a route's operation, which makes the route a tool.
 *
 * @example
 * app.get('/issues', operation({ summary: 'List issues', 'x-access': 'public' }), listIssues)
 */
export function operation(declared: RouteOperation): (request: unknown, response: unknown, next: NextFunction) => void {
  const readOn = new WeakSet<IRoute>()
  function declaration(request: unknown, _response: unknown, next: NextFunction) {
    const { route, method, originalUrl, [ADMITTED_TO]: admittedTo } = request as Watched
    if (route === admittedTo && readOn.has(route)) return next()
    const remedy =
      'Put operation() on a route of the app that express(surface, app) was given, of a router that it mounts with use(), or of an app listed in subApps.'
    next(new SurfaceError('UNGUARDED_ROUTE', `${method} ${withoutQuery(originalUrl)} has no guard. ${remedy}`))
  }
  operations.set(declaration, { declared: { ...declared }, readOn })
  return declaration
}

/**
 * Marks the app's own check with the rule that it enforces. Every route behind it then has that rule for agents, in
 * lists and calls. The check itself runs as before.
 *
 * @example
 * export const requireAdmin = declares({ role: 'admin' }, (req, res, next) => (req.user?.admin ? next() : res.sendStatus(403)))
 */
export function declares(access: Access, middleware: RequestHandler): RequestHandler
export function declares<Middleware extends (...all: never[]) => unknown>(
  access: Access,
  middleware: Middleware,
): Middleware
export function declares<Middleware extends (...all: never[]) => unknown>(
  access: Access,
  middleware: Middleware,
): Middleware {
  if (typeof middleware !== 'function' || 'handle' in middleware)
    throw misconfigured('declares() takes a rule and one middleware function. Mount a router or an app after it.')
  // One function may stand in several places under different rules, so each gets an identity of its own.
  const marked = new Proxy(middleware, {})
  checks.set(marked, [...(checks.get(middleware) ?? []), access])
  return marked
}

/**
 * Guards all of `app`, and serves `/mcp` and `/_surface`. Call it once the routes are there. It rejects if a route, a
 * declaration or the order of the middleware is at fault.
 *
 * @example
 * await express(surface, app, { document })
 */
export async function express(surface: Surface, app: Application, options: ExpressOptions = {}): Promise<void> {
  requireExpress(app)
  const { document = EMPTY_DOCUMENT, subApps, middleware = [] } = options
  const { endpoints, start } = install(surface, app, {
    document: () => document,
    subApps,
    declares: (handler) => operations.has(handler),
    rulesOf,
    describe(handlers, { route }) {
      const enforced = handlers.flatMap((handler) => checks.get(handler) ?? [])
      const found = handlers.flatMap((handler) => operations.get(handler) ?? [])
      if (found.length === 0) return { enforced, tentative: middleware.includes(route.path) }
      for (const { readOn } of found) readOn.add(route)
      const all = found.map(({ declared }) => declared)
      const access = all.flatMap((one) => (one['x-access'] as Access | undefined) ?? []).slice(0, -1)
      return { declared: Object.assign({}, ...all), defines: true, access, enforced }
    },
  })
  app.use(endpoints)
  // Routes that follow a call that is not awaited are there by then.
  await setImmediate()
  await start()
}

function rulesOf(middleware: Handler, path: string): readonly Access[] {
  if (!operations.has(middleware)) return checks.get(middleware) ?? []
  throw new SurfaceError(
    'UNGUARDED_ROUTE',
    `operation() belongs on a route, and was given to use() at ${path}. Give that path a rule in the access option.`,
  )
}

function requireExpress(app: Application): void {
  const version = installedVersion('express')
  // The app may run on another copy than the one that is found from here.
  const isAnother = isExpress4(app) ? !version?.startsWith('4.') : version?.startsWith('4.')
  if (!isAnother) requireVersion('express', '4.18', 5, version)
}
