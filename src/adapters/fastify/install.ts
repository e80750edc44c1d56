import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify'
import type { Principal } from '../../access/principal.ts'
import { SurfaceError } from '../../base/errors.ts'
import { type MatchedRoute, type Mount, mountSurface, type Verdict } from '../../host/mount.ts'
import { hostOf, type Surface } from '../../host/surface.ts'
import type { Reply } from '../../http/message.ts'
import { NodeIncoming, sendReply } from '../../http/node.ts'
import { callOf, InMemoryClient } from '../node/dispatch.ts'
import { ambiguousOrder, placeOf, readsSession } from '../node/place.ts'
import { isPreflight } from '../node/preflight.ts'
import { screenAnswer } from '../node/screen.ts'
import { guardAnswer, withholdAheadOfGuard } from '../node/withhold.ts'
import { requireVersion } from '../version.ts'
import { addFirstHook, onRequestHooks, runsMiddleware } from './hooks.ts'
import { FastifyRoutes, type Platform } from './routes.ts'

// Fastify matches the route before any hook runs and never matches another, so one decision is enough.

const STAGE = Symbol('stage')
const LACKS_SESSION = Symbol('lacks session')
/** A preflight is `asked` about at the boundary, and `decided` on its route only if no hook has answered it. */
type Stage = 'asked' | 'decided' | 'at route' | undefined
type Guarded = FastifyRequest & { [STAGE]?: Stage; [LACKS_SESSION]?: true; principal?: Principal | undefined }

export function install(surface: Surface, app: FastifyInstance, platform: Platform): Mount {
  requireVersion('fastify', '4.18', 5, app.version)
  // A plugin's instance inherits from the root, and its hooks miss the routes outside it.
  if (!Object.hasOwn(app, 'server'))
    throw new SurfaceError(
      'UNGUARDED_ROUTE',
      'Routes outside this plugin would escape the guard. Register fastify(surface) on the root instance.',
    )
  const { runtime } = hostOf(surface)
  const routes = new FastifyRoutes(app, platform, runtime)
  const place = placeOf(surface)
  /** Where people are known: first, at the place that the app gave, or after a route's `onRequest` hooks. */
  let position: 'first' | 'given' | 'late' | undefined

  const client = new InMemoryClient((request, response) => app.routing(request, response))
  const mount = mountSurface(surface, {
    snapshot() {
      if (position) return routes.snapshot()
      throw new SurfaceError('NOT_MOUNTED', 'Fastify has no document until it is ready. Await app.ready() first.')
    },
    dispatch: (request, call) => client.dispatch(routes.routable(request, call.operation), call),
    relay: (request, call) => client.relay(request, call),
    callOf,
    get guardIsFirst() {
      return position !== 'given'
    },
  })

  function enter(request: Guarded, reply: FastifyReply, done: () => void) {
    if (position === 'first') return atBoundary(request, reply, done)
    if (position === 'given' && mount.guardsPeople)
      withholdAheadOfGuard(mount, runtime.settings, request.raw, reply.raw, () => request[STAGE] !== undefined)
    const incoming = new NodeIncoming(request.raw, reply.raw, request)
    const isOurs = mount.takes(incoming)
    const waits = isOurs
      ? !mount.isFromAgent(incoming) && mount.needsSession(incoming)
      : position === 'given' || !request.is404
    if (isOurs && !waits) request[LACKS_SESSION] = true
    if (waits) done()
    else atBoundary(request, reply, done)
  }

  function atBoundary(request: Guarded, reply: FastifyReply, done: () => void): void {
    request[STAGE] = isPreflight(request.raw) ? 'asked' : 'decided'
    decide(request, reply, done, request[STAGE] === 'decided')
  }

  function atRoute(request: Guarded, reply: FastifyReply, done: () => void): void {
    const isDecided = request[STAGE] === 'decided'
    request[STAGE] = 'at route'
    if (isDecided) done()
    else decide(request, reply, done, true)
  }

  function decide(request: Guarded, reply: FastifyReply, done: () => void, onRoute: boolean) {
    let route: MatchedRoute | undefined
    try {
      route = onRoute ? routes.matchOf(request) : undefined
    } catch (error) {
      return send(reply, mount.refusal(error))
    }
    const settle = (verdict: Verdict) => {
      if (verdict.reply) return send(reply, verdict.reply)
      if (verdict.screen) screenAnswer(reply.raw, verdict.screen)
      if (verdict.principal) request.principal = verdict.principal
      done()
    }
    let incoming = new NodeIncoming(request.raw, reply.raw, request)
    // What is relayed passes `rewriteUrl` again.
    if (request.originalUrl !== request.url && route && mount.takes(incoming))
      incoming = new NodeIncoming(request.raw, reply.raw, request, request.originalUrl)
    incoming.lacksSession = LACKS_SESSION in request
    const verdict = guardAnswer(mount, incoming, route, reply.raw, () => request[STAGE] === 'at route')
    if (verdict instanceof Promise) verdict.then(settle)
    else settle(verdict)
  }

  place.check = (request, reply, done) =>
    position === 'given' ? atBoundary(request as Guarded, reply as FastifyReply, done) : done()

  // An app that is left its own requests may have a use of its own for the name.
  if (mount.guardsPeople) app.decorateRequest('principal', undefined)
  app.decorateRequest(STAGE, undefined)
  addFirstHook(app, enter)
  app.addHook('preParsing', (request, reply, _payload, done) => atRoute(request, reply, done))
  app.addHook('onRoute', (route) => routes.add(route))
  app.addHook('onReady', async () => {
    const hooks = onRequestHooks(app)
    position = hooks.includes(place.guard) ? 'given' : readsSession(surface) ? 'late' : 'first'
    if (position === 'late' && hooks.length > 1 && mount.guardsPeople)
      throw ambiguousOrder("app.addHook('onRequest', guard(surface))")
    if (position === 'given' && mount.guardsPeople && hooks.slice(0, hooks.indexOf(place.guard)).some(runsMiddleware))
      throw new SurfaceError(
        'UNGUARDED_ROUTE',
        'Ahead of guard(surface), nothing would guard the middleware that app.use adds. Add the guard before the plugin that runs it, or in Nest before nest() is called.',
      )
    await mount.start()
  })
  app.addHook('preClose', async () => mount.close())
  return mount
}

/** Past Fastify's hooks, which a relayed answer has been through already. Headers that were set so far are kept. */
function send(reply: FastifyReply, answer: Reply): void {
  const { raw, request } = reply.hijack()
  for (const [name, value] of Object.entries(reply.getHeaders())) if (value !== undefined) raw.setHeader(name, value)
  // The server would wait for a connection that turns idle after it began to close.
  if (answer.headers['content-type']?.includes('text/event-stream') && request.raw.httpVersionMajor < 2)
    raw.setHeader('connection', 'close')
  // The server has handed such a connection to a plugin, whose hooks would have closed it.
  if ((request.raw as { upgrade?: boolean }).upgrade) raw.once('finish', () => request.raw.socket.destroySoon())
  sendReply(raw, answer)
}
