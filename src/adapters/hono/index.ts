import type { Context, ExecutionContext, MiddlewareHandler } from 'hono'
import type { RouterRoute } from 'hono/types'
import type { Principal } from '../../access/principal.ts'
import { type Awaitable, andThen } from '../../base/awaitable.ts'
import { misconfigured } from '../../base/errors.ts'
import { mountSurface, type Verdict } from '../../host/mount.ts'
import type { Surface } from '../../host/surface.ts'
import { FetchIncoming } from '../../http/fetch.ts'
import { givesContent, isOpenEnded } from '../answers.ts'
import { requireVersion } from '../version.ts'
import { entrancesOf } from '../web/dispatch.ts'
import { guardEach } from '../web/guard.ts'
import { peerAddress } from '../web/peer.ts'
import { screened, screenedRequest } from '../web/screen.ts'
import { answer, GUARDED, guardAnswersAbove, type Marked, replace, watchDepth } from './answers.ts'
import { routesToJudge } from './chain.ts'
import { checkOrder, checkRules, refuseRoutes, watchOrigins } from './coverage.ts'
import { handling } from './declare.ts'
import { describe, type HonoApp, UNDESCRIBED } from './document.ts'
import { hasNodeBindings, withOwnBindings } from './node-bindings.ts'
import { createPasses } from './passes.ts'
import { type RouteTable, readRoutes } from './routes.ts'

export { createRoute, declares } from './declare.ts'

declare module 'hono' {
  interface ContextVariableMap {
    principal: Principal | undefined
  }
}

export interface HonoOptions {
  /** The `c.env` of a first-party agent's calls. Any other call gets that of the request that brought it. */
  readonly env?: object
}

/**
 * Guards every request from here on, and serves `/mcp` and `/_surface`.
 *
 * @example
 * const app = new OpenAPIHono()
 * app.use(hono(surface, app))
 */
export function hono(surface: Surface, app: HonoApp, { env = {} }: HonoOptions = {}): MiddlewareHandler {
  if (!Array.isArray(app?.routes))
    throw misconfigured('hono(surface, app) takes the Hono or OpenAPIHono that it guards.')
  requireVersion('hono', '4.6.0', 5)
  refuseRoutes(readRoutes(app.routes, UNDESCRIBED).parts.values())
  const base: string = Reflect.get(app, '_basePath').replace(/\/$/, '')
  const origins = watchOrigins(app)
  const passes = createPasses()
  let known: { length: number; table: Awaitable<RouteTable> } | undefined
  const isFirst = (): boolean => app.routes[0]?.handler === guard
  const mount = mountSurface(surface, {
    snapshot: () => andThen(routes(), ({ snapshot }) => snapshot),
    ...entrancesOf((request, call) => {
      const outer = call.caller.incoming?.native as Context | undefined
      const sendWith = (bindings: unknown) => app.fetch(request, bindings as never, executionOf(outer))
      const given = outer ? outer.env : env
      const send = () => (hasNodeBindings(given) ? withOwnBindings(given, request, sendWith) : sendWith(given))
      return isFirst() ? send() : passes.sending(request, call, send)
    }),
    callOf: passes.callOf,
    get guardIsFirst() {
      return isFirst()
    },
  })

  function routes(): Awaitable<RouteTable> {
    if (known?.length === app.routes.length) return known.table
    const entries = [...app.routes]
    const table = andThen(describe(app, mount.warn), (described) => {
      const read = readRoutes(entries, described)
      const parts = [...read.parts.values()]
      checkOrder(parts, guard, base, mount)
      checkRules(parts, described, origins, mount)
      if (known?.length === entries.length) known.table = read
      return read
    })
    known = { length: entries.length, table }
    return table
  }

  const guard: MiddlewareHandler = async (context: Marked, next) => {
    context[GUARDED] = true
    let verdict: Verdict
    let isAtRoute: (() => boolean) | undefined
    try {
      const pending = routes()
      const table = pending instanceof Promise ? await pending : pending
      const matched = matchedRoutes(context) ?? (await loadMatchedRoutes())(context)
      let incoming = incomingOf(context, context.req.raw)
      if (context.req.raw.bodyUsed && mount.takes(incoming)) incoming = incomingOf(context, await unread(context))
      const judged = routesToJudge(table, matched, context.req)
      if (judged.some(isOpenEnded)) {
        const depth = watchDepth(context)
        isAtRoute = () => (table.parts.get(matched[depth()] as RouterRoute)?.role ?? 'middleware') !== 'middleware'
      }
      const decided = guardEach(mount, incoming, judged)
      verdict = decided instanceof Promise ? await decided : decided
    } catch (error) {
      verdict = { reply: mount.refusal(error) }
    }
    if (verdict.reply) return answer(context, verdict.reply)
    // An app that is left its own requests may have a use of its own for the name.
    if (mount.guardsPeople || context.get('principal') === undefined) context.set('principal', verdict.principal)
    if (verdict.screen) context.req.raw = screenedRequest(context.req.raw, verdict.screen)
    handling.requests++
    try {
      await next()
    } finally {
      handling.requests--
    }
    if (verdict.screen)
      replace(context, await screened(context.res, verdict.screen, incomingOf(context, context.req.raw)))
    if (!isAtRoute || isAtRoute() || !givesContent(context.res.status)) return
    const { reply } = await mount.guard(incomingOf(context, context.req.raw), undefined)
    if (reply) answer(context, reply)
  }

  if (app.routes.length > 0) guardAnswersAbove(app, guard)
  if (base) guardOutsideBase(app, guard)
  return guard
}

/** `app.use` reaches no further than the base path, and the surface's own endpoints may lie outside it. */
function guardOutsideBase(app: HonoApp, guard: MiddlewareHandler): void {
  const handler: MiddlewareHandler = async (context, next) => {
    const matched = matchedRoutes(context) ?? (await loadMatchedRoutes())(context)
    return matched.some((entry) => entry.handler === guard) ? next() : guard(context, next)
  }
  app.router.add('ALL', '/*', [handler, { basePath: '/', method: 'ALL', path: '/*', handler }])
}

let helper: ((context: Context) => RouterRoute[]) | undefined

/** Hono 4 has it on the request, and Hono 5 only in a module that 4.6 lacks. */
const matchedRoutes = (context: Context): RouterRoute[] | undefined =>
  helper?.(context) ?? Reflect.get(context.req, 'matchedRoutes')

async function loadMatchedRoutes() {
  try {
    helper = (await import('hono/route')).matchedRoutes
    return helper
  } catch (cause) {
    // Bundlers let an import in a `try` be missing.
    throw new Error('hono/route cannot be loaded.', { cause })
  }
}

const incomingOf = (context: Context, request: Request) =>
  new FetchIncoming(request, context, {
    address: () => peerAddress(context.req.raw, context.env),
    waitUntil: (work) => executionOf(context)?.waitUntil(work),
  })

/** Earlier middleware has read the body, and Hono has kept it. */
async function unread({ req }: Context): Promise<Request> {
  const { url, method, signal } = req.raw
  const headers = new Headers(req.raw.headers)
  headers.delete('content-length')
  // A form is written anew, with another boundary.
  const isForm = Object.keys(req.bodyCache)[0] === 'formData'
  if (isForm) headers.delete('content-type')
  return new Request(url, { method, headers, signal, body: await (isForm ? req.formData() : req.arrayBuffer()) })
}

/** Hono throws where the runtime has none. */
function executionOf(context: Context | undefined): ExecutionContext | undefined {
  // That error would be the dearest step of a call, so the servers of Node and Bun are not asked.
  if (context?.env?.incoming || context?.env?.requestIP) return undefined
  try {
    return context?.executionCtx
  } catch {
    return undefined
  }
}
