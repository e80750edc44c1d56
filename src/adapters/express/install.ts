import type { Server } from 'node:net'
import { finished } from 'node:stream'
import type { Application, IRoute, NextFunction, Request, RequestHandler, Response } from 'express'
import { isDeepStrictEqual } from '../../base/node-util.ts'
import { type MatchedRoute, type Mount, mountSurface, type Verdict } from '../../host/mount.ts'
import { hostOf, type Surface } from '../../host/surface.ts'
import type { Reply } from '../../http/message.ts'
import { NodeIncoming, sendReply } from '../../http/node.ts'
import { callOf, InMemoryClient } from '../node/dispatch.ts'
import { ambiguousOrder, placeOf, readsSession } from '../node/place.ts'
import { isPreflight } from '../node/preflight.ts'
import { screenAnswer } from '../node/screen.ts'
import { settleUnserved } from '../node/unserved.ts'
import { guardAnswer, withholdAheadOfGuard } from '../node/withhold.ts'
import type { Layer } from './dialect.ts'
import { express4, isExpress4 } from './dialect-4.ts'
import { express5 } from './dialect-5.ts'
import { refuseAheadOf } from './order.ts'
import { ExpressRoutes, handlerOf, type Platform } from './routes.ts'

// A request is decided at the boundary, on the route that it is about to take. Middleware may then rewrite it, and a
// handler may pass it on, so it is decided again wherever it meets another route. Express has no hook for that, so this
// second check is the first handler of each route, and the first callback of each parameter.

/** One request's way through the app. */
interface Visit {
  /** Where the app itself is mounted. */
  readonly root: string
  /** A request to the surface's own endpoints, on its way through the app's sign-in. */
  own: NodeIncoming | undefined
  /** What was last decided. */
  last: Decided | undefined
  hasMetGuard: boolean
  /** `request.params` at the last route. */
  params: object | undefined
}

interface Decided {
  readonly method: string
  readonly path: string
  readonly route?: IRoute | undefined
  readonly matched?: MatchedRoute | undefined
}

const CLOSING_CHECK_MS = 250

const ROUTE = Symbol('route')
/** The route whose rule a request was admitted under, in any app. */
export const ADMITTED_TO = Symbol('admitted')
export type Watched = Request & { [ROUTE]?: IRoute | undefined; [ADMITTED_TO]?: IRoute | undefined }

/** `endpoints` belongs after all sign-in. It is reached only where that is needed and the guard was given no place. */
export function install(surface: Surface, app: Application, platform: Platform) {
  // A WeakMap of requests would cost more than the decision.
  const VISIT = Symbol('visit')
  type Visited = Watched & { [VISIT]?: Visit }
  const dialect = dialectOf(app)
  const router = dialect.routerOf(app)
  const place = placeOf(surface)
  const { runtime } = hostOf(surface)
  const [routeLayer] = router.route('/').all(atRoute).stack as [Layer]
  router.stack.pop()
  const ours = new Set<unknown>([routeLayer, enter, endpoints, place.guard])
  const { access: rules = [] } = runtime.settings

  let routes: ExpressRoutes | undefined
  /** Where people are known: first, at the place that the app gave, or only once a route is reached. */
  let position: 'first' | 'given' | 'late' = 'first'
  /** The routes were read as this request entered the app, so the guard does not read them again. */
  let deciding = false

  function current(): ExpressRoutes {
    if (routes && (deciding || !routes.changed)) return routes
    const given = router.stack.find((layer) => handlerOf(layer) === place.guard && isAtRoot(layer))
    if (given && !router.stack.some((layer) => handlerOf(layer) === (afterError as unknown)))
      insert(app, router.stack.indexOf(given), afterError)
    const scanned = new ExpressRoutes(app, platform, { dialect, ours, rules, environment: runtime }, attach)
    const builtIn = router.stack.slice(0, dialect.builtInLayers)
    const waits = readsSession(surface) && scanned.ways.some(({ passes, top }) => passes.size && !builtIn.includes(top))
    if (given && mount.guardsPeople) refuseAheadOf(given, router.stack, scanned)
    if (!given && waits && mount.guardsPeople) throw ambiguousOrder('app.use(guard(surface))')
    settleUnserved(scanned.table, mount, rules, routes === undefined)
    for (const { params = {} } of scanned.routers.keys())
      for (const callbacks of Object.values(params))
        if (!callbacks.includes(atParameter)) callbacks.unshift(atParameter)
    position = given ? 'given' : waits ? 'late' : 'first'
    routes = scanned
    return routes
  }

  const isAtRoot = (layer: Layer) =>
    dialect.mountPaths(layer, { end: false, sensitive: false, strict: false }, () => []).length === 0

  function attach(route: IRoute): void {
    if (!route.stack.includes(routeLayer)) route.stack.unshift(routeLayer)
  }

  /** Express sets `request.route` just before it runs a route, also in a router that no scan can reach. */
  const routeWatcher: PropertyDescriptor & ThisType<Watched> = {
    configurable: true,
    get() {
      return this[ROUTE]
    },
    set(route: IRoute | undefined) {
      this[ROUTE] = route
      if (route?.stack && !routes?.has(route)) attach(route)
    },
  }

  const client = new InMemoryClient(app)
  const mount: Mount = mountSurface(surface, {
    snapshot: () => current().table.snapshot,
    dispatch: (request, call) => client.dispatch((routes ?? current()).table.routable(request, call.operation), call),
    relay: (request, call) => client.relay(request, call),
    callOf,
    get guardIsFirst() {
      return position !== 'given'
    },
  })

  /** Runs before all else. What the surface answers or relays is handed over here, with its body unread. */
  function enter(request: Visited, response: Response, next: NextFunction) {
    try {
      current()
    } catch (error) {
      return sendReply(response, mount.refusal(error))
    }
    const visit: Visit = {
      root: request.baseUrl,
      own: undefined,
      last: undefined,
      hasMetGuard: false,
      params: undefined,
    }
    request[VISIT] = visit
    Object.defineProperty(request, 'route', routeWatcher)
    if (position === 'first') return atBoundary(request, response, next)
    if (position === 'given' && mount.guardsPeople)
      withholdAheadOfGuard(mount, runtime.settings, request, response, () => visit.hasMetGuard)

    const incoming = new NodeIncoming(request, response)
    if (!mount.takes(incoming)) {
      const waits = position === 'given' || (routes?.foresee(request.method, request.path) && !callOf(incoming))
      return waits ? next() : atBoundary(request, response, next)
    }
    if (mount.isFromAgent(incoming)) return atBoundary(request, response, next)
    visit.own = incoming
    incoming.lacksSession = !mount.needsSession(incoming)
    if (incoming.lacksSession) return atBoundary(request, response, next)
    // By this mark, the parsers of Express 4 know that a body has been read. They would have left an empty one.
    Object.assign(request, { _body: true, body: Reflect.get(request, 'body') ?? {} })
    const { requestBytes, timeoutSeconds } = runtime.settings.limits
    incoming.readAhead(requestBytes, timeoutSeconds).then(
      () => next(),
      () => atBoundary(request, response, next),
    )
  }

  function atBoundary(request: Visited, response: Response, next: () => void): void {
    const { method, path } = request
    const visit = request[VISIT] as Visit
    const ahead = isPreflight(request) ? undefined : routes?.foresee(method, path)
    decide(request, response, next, visit, { method, path, route: ahead?.route, matched: ahead?.matched })
  }

  place.check = (request, response, next) =>
    position === 'given' && (request as Visited)[VISIT]
      ? atBoundary(request as Visited, response as Response, next)
      : next()

  /** An error skips the guard's place, and an error handler may then let the request go on. */
  function afterError(error: unknown, request: Visited, response: Response, next: NextFunction): void {
    atBoundary(request, response, () => next(error))
  }

  function atParameter(request: Visited, response: Response, next: NextFunction): void {
    if (request.route) atRoute(request, response, next)
    else next()
  }

  function atRoute(request: Visited, response: Response, next: NextFunction): void {
    // There is none where the router is shared with another app, which this request came through.
    const visit = request[VISIT]
    if (visit) visit.params = request.params
    const open = visit && !visit.own && undecided(request, visit)
    if (open) decide(request, response, next, visit, open)
    else next(visit?.own && 'route')
  }

  /** Nothing, if the last decision holds for the route that a request has met. */
  function undecided(request: Visited, { root, last }: Visit): Decided | undefined {
    const { route, method, baseUrl, path: seen } = request
    const path = baseUrl.slice(root.length) + seen
    const isSame = last?.method === method && last.path === path
    if (isSame && last.route === route) return undefined
    if ((isSame || !last) && routes?.isMiddleware(route, method.toUpperCase())) return undefined
    const matched = routes?.matchOf(route, method.toUpperCase(), path, seen)
    if (!matched || !isDeepStrictEqual(matched, last?.matched))
      return { method, path, route: matched && route, matched }
    // It is a second route for the same operation.
    request[ADMITTED_TO] = route
    return undefined
  }

  function decide(request: Visited, response: Response, next: () => void, visit: Visit, now: Decided): void {
    const target = request.baseUrl.slice(visit.root.length) + request.url
    const settle = (verdict: Verdict) => {
      if (verdict.reply) return answer(mount, verdict.reply, request, response)
      if (verdict.screen) screenAnswer(response, verdict.screen)
      visit.last = now
      request[ADMITTED_TO] = now.route
      // An app that is left its own requests may have a use of its own for the name.
      if (verdict.principal || mount.guardsPeople) response.locals.principal = verdict.principal
      next()
    }
    const incoming = visit.own ?? new NodeIncoming(request, response, request, target)
    visit.hasMetGuard = true
    deciding = true
    const verdict = guardAnswer(
      mount,
      incoming,
      now.matched,
      response,
      () => visit.last !== now || isInRoute(request, visit),
    )
    deciding = false
    if (verdict instanceof Promise) verdict.then(settle)
    else settle(verdict)
  }

  function endpoints(request: Visited, response: Response, next: NextFunction): void {
    if (request[VISIT]?.own) atBoundary(request, response, next)
    else next()
  }

  insert(app, dialect.builtInLayers, enter)
  return { endpoints: endpoints as RequestHandler, start: () => mount.start() }
}

/** `request.route` outlasts its route, but its parameters do not. A validator may put a copy in their place. */
const isInRoute = ({ route, params, [ADMITTED_TO]: admittedTo }: Watched, visit: Visit) =>
  route === admittedTo && (params === visit.params || Object.keys(params ?? {}).length > 0)

const dialectOf = (app: Application) => (isExpress4(app) ? express4 : express5)

/** `app.use`, at a place other than the end. */
function insert(app: Application, at: number, middleware: (...all: never[]) => void): void {
  const { stack } = dialectOf(app).routerOf(app.use(middleware as RequestHandler))
  stack.splice(at, 0, stack.pop() as Layer)
}

function answer(mount: Mount, reply: Reply, request: Request, response: Response): void {
  if (reply.headers['content-type']?.includes('text/event-stream') && !response.headersSent) {
    // A server emits nothing when it begins to close, and would wait for an open stream for ever.
    const { server } = request.socket as { server?: Server }
    const watch = setInterval(() => server?.listening === false && mount.close(), CLOSING_CHECK_MS).unref()
    finished(response, () => clearInterval(watch))
    response.setHeader('connection', 'close')
  }
  sendReply(response, reply)
}
