import { type AnyElysia, type Context, type Elysia, status } from 'elysia'
import type { PathValues } from '../../access/authorize.ts'
import type { Principal } from '../../access/principal.ts'
import { type Awaitable, andThen } from '../../base/awaitable.ts'
import { SurfaceError } from '../../base/errors.ts'
import type { Snapshot } from '../../catalog/catalog.ts'
import type { RouteExtensions } from '../../catalog/declarations.ts'
import type { ApiRequest } from '../../exchange/message.ts'
import { type Dispatched, mountSurface, type Verdict } from '../../host/mount.ts'
import type { Surface } from '../../host/surface.ts'
import { FetchIncoming, toResponse } from '../../http/fetch.ts'
import { type Incoming, withoutQuery } from '../../http/message.ts'
import { isOpenEnded } from '../answers.ts'
import { refuseUnguarded } from '../unguarded.ts'
import { requireVersion } from '../version.ts'
import { entrancesOf } from '../web/dispatch.ts'
import { guardEach } from '../web/guard.ts'
import { isPreflight } from '../web/methods.ts'
import { peerAddress } from '../web/peer.ts'
import { screened, screenedRequest } from '../web/screen.ts'
import { guardAnswersOfHooks } from './answers.ts'
import { checkCoverage, checkRules } from './coverage.ts'
import { spelled } from './document.ts'
import { keepingHookOrder } from './hook-order.ts'
import { markJsonAnswers } from './json-answers.ts'
import { publish } from './layers.ts'
import type { Found } from './router.ts'
import {
  answersPreflights,
  candidates,
  type ElysiaOptions,
  matchedRoute,
  methodOf,
  type RouteTable,
  readRoutes,
} from './routes.ts'
import { refuseReplacement, watch } from './watch.ts'

export type { ElysiaOptions, ElysiaRoute } from './routes.ts'

declare module 'elysia' {
  interface DocumentDecoration extends RouteExtensions {}
}

type Nothing = Record<never, never>
type Guarded = Elysia<
  '',
  { decorator: Nothing; store: Nothing; derive: { readonly principal: Principal | undefined }; resolve: Nothing }
>

/** A request that has passed the boundary. */
interface Passed {
  readonly incoming: Incoming
  /** The route for which it passed. */
  readonly found: Found | undefined
  readonly principal: Principal | undefined
}

// A WeakMap would cost a tenth of the guard's time.
const PASSED = Symbol('passed')
type Marked = Request & { [PASSED]?: Passed }
type Arrival = { readonly request: Marked; readonly set?: Context['set'] }

/**
 * Begins a plugin whose routes declare `x-access`, or whose macros `accessFrom` reads. It also types `principal`.
 * Whatever uses that plugin has it too.
 */
export function withPrincipal(app: Elysia): Guarded {
  watch(app)
  return app as AnyElysia
}

/**
 * Guards every request from here on, and serves `/mcp` and `/_surface`.
 *
 * @example
 * new Elysia().use(elysia(surface)).get('/me', ({ principal }) => principal?.subject)
 */
export const elysia =
  (surface: Surface, options: ElysiaOptions = {}) =>
  (app: Elysia): Guarded =>
    install(app, surface, options)

function install(app: AnyElysia, surface: Surface, options: ElysiaOptions): AnyElysia {
  requireVersion('elysia', '1.4.4', 1)
  requireVersion('@elysiajs/openapi', '1.4.13', 1)
  const earlier = new Set(app.routes)
  let table: RouteTable | undefined
  let hasStarted = false
  /** Requests whose answer is being screened. */
  const handedIn = new WeakSet<Request>()
  let OwnResponse: typeof Response | undefined
  const entrances = entrancesOf((request) => app.fetch(request))
  const mount = mountSurface(surface, {
    ...entrances,
    guardIsFirst: !app.event.request?.length,
    snapshot: (): Awaitable<Snapshot> => table?.snapshot ?? andThen(routes(), ({ snapshot }) => snapshot),
    dispatch: async (request, call) => entrances.dispatch(withoutSlashes(request, call), call),
  })
  refuseReplacement(app)
  markJsonAnswers(app)
  watch(app).onRoute = (route) => {
    publish(route)
    table = undefined
  }

  const routes = (): Awaitable<RouteTable> =>
    table ??
    (hasStarted || app.modules.size === 0
      ? read(hasStarted)
      : Promise.resolve(app.modules).then(() => table ?? read(true)))

  function read(isLate: boolean): RouteTable {
    checkCoverage(app, onRoute, earlier)
    checkRules(app, mount, options.accessFrom !== undefined)
    // Until then Elysia answers 404 for a late route without parameters.
    if (isLate) app.compile()
    table = readRoutes(app, options, mount.warn)
    hasStarted = true
    return table
  }

  function judge(current: RouteTable, incoming: Incoming, method: string, found: Found): Awaitable<Verdict> {
    const { pattern, parameters } = found
    const request = incoming.request()
    const known = candidates(current, pattern, method)
    if (known.length === 0)
      refuseUnguarded([{ method: request.method, path: pattern }], 'Use elysia(surface) before any mapDerive.')
    if (isPreflight(request) && known.every(answersPreflights)) return mount.guard(incoming, undefined)
    return guardEach(
      mount,
      incoming,
      known.map((each) => matchedRoute(each, request.method, parameters)),
    )
  }

  /** The first check, before Elysia reads a body or runs a later hook. */
  async function atBoundary({ request, set }: Arrival): Promise<Response | undefined> {
    if (request[PASSED] && handedIn.has(request)) return
    const incoming = incomingOf(request)
    try {
      const current = table ?? (await routes())
      const method = methodOf(request)
      const found = current.find(method, withoutQuery(incoming.target))
      const pending = found ? judge(current, incoming, method, found) : mount.guard(incoming, undefined)
      const verdict = pending instanceof Promise ? await pending : pending
      if (verdict.reply) return toResponse(verdict.reply, ownResponse())
      request[PASSED] = { incoming, found, principal: verdict.principal }
      if (!verdict.screen) return
      // No hook sees the final response, so the request is handed in again. Earlier hooks then set their headers anew.
      if (set) set.headers = {}
      const again = Object.assign(screenedRequest(request, verdict.screen), { [PASSED]: request[PASSED] })
      handedIn.add(again)
      const answer = await Promise.resolve(app.fetch(again)).finally(() => handedIn.delete(again))
      return await screened(answer, verdict.screen, incoming)
    } catch (error) {
      return toResponse(mount.refusal(error))
    }
  }

  /** A hook has answered, above the boundary or in place of a route. */
  async function afterHook(request: Marked): Promise<Response | undefined> {
    const refusal = request[PASSED] ? undefined : await atBoundary({ request })
    const { incoming, found } = request[PASSED] ?? {}
    if (!incoming || !isOpenEnded(found && { path: spelled(found.pattern) })) return refusal
    const { reply } = await mount.guard(incoming, undefined)
    return reply && toResponse(reply)
  }

  /** The second check, where Elysia or Bun's own router has taken another route than the first one saw. */
  async function atRoute(context: Context & { principal?: Principal | undefined }): Promise<unknown> {
    const { request, route: pattern } = context
    const parameters = { ...context.params }
    // Validation coerces these in place, and for a `t.Integer()` throws on the object that Bun's router gives.
    if (context.params) context.params = parameters
    const before = (request as Marked)[PASSED]
    let verdict: Verdict | undefined =
      before?.found?.pattern === pattern && isSame(before.found.parameters, parameters) ? before : undefined
    try {
      const incoming = before?.incoming ?? incomingOf(request)
      verdict ??= await judge(await routes(), incoming, methodOf(request), { pattern, parameters: { ...parameters } })
      if (verdict.screen) throw new SurfaceError('FORBIDDEN', 'This path leads to a redacted route only indirectly.')
    } catch (error) {
      verdict = { reply: mount.refusal(error) }
    }
    if (verdict.reply) return status(verdict.reply.status, toResponse(verdict.reply))
    // An app that is left its own requests may have a use of its own for the name.
    if (mount.guardsPeople || context.principal === undefined) context.principal = verdict.principal
  }

  /** On Node, Elysia's server has a `Response` of its own, which it sends for far less than a real one. */
  const ownResponse = () =>
    (OwnResponse ??= (app['~adapter'].handler.mapCompactResponse('') as Response).constructor as typeof Response)

  const incomingOf = (request: Request) =>
    new FetchIncoming(request, request, { address: () => peerAddress(request, app.server) })

  // Elysia reads a hook's source, and would parse every body and cookie for one that passes its context on. It cannot
  // read a bound function, so the first transform below asks for just what this one needs.
  const onRoute = atRoute.bind(undefined)
  const everywhere = { as: 'global' } as const
  keepingHookOrder(app, () =>
    app
      .onStart(() => void mount.start())
      .onRequest(atBoundary as never)
      .onTransform(everywhere, ({ route: _route }) => {})
      .onTransform(everywhere, onRoute as never),
  )
  guardAnswersOfHooks(app, atBoundary, afterHook)
  return app
}

function isSame(first: PathValues, second: PathValues): boolean {
  for (const name in first) if (first[name] !== second[name]) return false
  for (const name in second) if (first[name] !== second[name]) return false
  return true
}

/** Elysia hands `%2F` to a handler as it is, so that no path value can name a folder. */
function withoutSlashes(request: ApiRequest, { parameters }: Dispatched): ApiRequest {
  for (const name in parameters)
    if (parameters[name]?.includes('/'))
      throw new SurfaceError('INVALID_ARGUMENTS', `${name} cannot hold a "/": this API would read it as "%2F".`)
  return request
}
