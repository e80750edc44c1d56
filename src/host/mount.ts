import { type Awaitable, andThen } from '../base/awaitable.ts'
import { type Catalog, type HiddenRoute, isRuled, type Snapshot } from '../catalog/catalog.ts'
import { type Incoming, type Reply, replyToFailure, withoutQuery } from '../http/message.ts'
import { agentTokenOf, type Caller, identifyPerson } from '../identity/callers.ts'
import type { Relayed, Source } from '../pipeline/source.ts'
import { passesUntouched } from '../pipeline/untouched.ts'
import { appSource } from './app-source.ts'
import { answerPreflight, isPreflight, withCorsHeaders } from './cors.ts'
import type { Endpoints } from './endpoints.ts'
import { ANONYMOUS, admitPerson, admitRelayed, type Passage } from './guard.ts'
import { relay } from './http-door.ts'
import { destinationOf, type MatchedRoute } from './routes.ts'
import { hostOf, type Surface } from './surface.ts'

export type { Screen } from '../oversight/redaction/strangers.ts'
export type { Dispatched, Relayed, RelayedRequest, RelayedResponse, Source } from '../pipeline/source.ts'
export type { MatchedRoute }

/** What an adapter answers: the routes and their rules now, and how a request is sent through them. */
export interface App extends Source {
  /** The guard stands ahead of the app's CORS middleware, whose headers a refusal would otherwise lack. */
  readonly guardIsFirst?: boolean
  /** The call that a request serves. It is told by the request's identity, so no copy of its headers has one. */
  callOf(incoming: Incoming): Relayed | undefined
}

/** Either the request goes on, or the adapter sends `reply` and stops. */
export type Verdict = Passage | { readonly reply: Reply; readonly principal?: undefined; readonly screen?: undefined }

/** What an adapter gets in return. It holds no policy of its own. */
export interface Mount extends Endpoints {
  /** Derives the catalogue, so that a faulty declaration stops start-up. */
  start(): Awaitable<Catalog>
  /** Takes the snapshot that the app is about to give. Throws and changes nothing if it is faulty. */
  adopt(snapshot: Snapshot): void
  /**
   * Judges a request for the route that the framework will take, or for none. It never throws or rejects.
   * Our own endpoints, agents' requests and preflights without a route are answered here, so their body must be unread.
   */
  guard(incoming: Incoming, route: MatchedRoute | undefined): Awaitable<Verdict>
  /** `guard`, for a request that is judged for several routes at one moment. `authenticate` is asked only once. */
  guardOf(incoming: Incoming): (route: MatchedRoute | undefined) => Awaitable<Verdict>
  /** True for a request to our own endpoints or from an agent, which `guard` answers itself. */
  takes(incoming: Incoming): boolean
  /** False under `guard: 'agents'`. */
  readonly guardsPeople: boolean
  /** Whether an `access` rule is written for this very route, or for a path under a catch-all. */
  isRuled(route: HiddenRoute): boolean
  /** Logs each message once. */
  warn(message: string): void
  /** The reply for something that the adapter itself threw. */
  refusal(error: unknown): Reply
  /** True when the request presents an agent's token, valid or not. */
  isFromAgent(incoming: Incoming): boolean
}

export function mountSurface(surface: Surface, app: App): Mount {
  const { runtime, endpoints } = hostOf(surface)
  runtime.mount(appSource(runtime, app))

  runtime.watch(() => {
    for (const { operation, skipped } of runtime.lastCatalog?.entries.values() ?? [])
      if (!skipped && endpoints.owns(operation.basePath + operation.path))
        runtime.warn(`The surface answers ${operation.path} itself, so no HTTP request reaches ${operation.key}.`)
  })

  const isOurs = ({ target }: Incoming) => endpoints.owns(withoutQuery(target))
  const isFromAgent = (incoming: Incoming) => agentTokenOf(runtime.settings, incoming) !== undefined
  const answered = (reply: Reply): Verdict => ({ reply })
  const refusal = (error: unknown) => replyToFailure(error, runtime.log)

  function refused(error: unknown, incoming: Incoming): Awaitable<Verdict> {
    const reply = refusal(error)
    if (!app.guardIsFirst || app.callOf(incoming)) return answered(reply)
    return withCorsHeaders(reply, app, incoming, runtime.settings.limits).then(answered)
  }

  const senderOf = (incoming: Incoming) => identifyPerson(runtime, incoming, 'http')

  function judge(incoming: Incoming, route: MatchedRoute | undefined, sender: typeof senderOf): Awaitable<Verdict> {
    const destination = (catalog: Catalog) => destinationOf(catalog, runtime.settings, incoming, route)
    const call = app.callOf(incoming)
    if (call && !route && isPreflight(incoming)) return ANONYMOUS
    if (call) return andThen(runtime.catalog(), (catalog) => admitRelayed(runtime, call, destination(catalog)))
    if (isOurs(incoming)) return endpoints.handle(incoming).then(answered)
    if (isFromAgent(incoming)) return relay(runtime, incoming, destination).then(answered)
    return andThen(runtime.catalog(), (catalog): Awaitable<Verdict> => {
      const to = destination(catalog)
      if (passesUntouched(runtime.settings, to)) return ANONYMOUS
      if (route || !isPreflight(incoming)) return admitPerson(runtime, sender(incoming), to)
      return answerPreflight(app, incoming, runtime.settings.limits).then(answered)
    })
  }

  function guard(incoming: Incoming, route: MatchedRoute | undefined, sender = senderOf): Awaitable<Verdict> {
    try {
      const verdict = judge(incoming, route, sender)
      return verdict instanceof Promise ? verdict.catch((error) => refused(error, incoming)) : verdict
    } catch (error) {
      return refused(error, incoming)
    }
  }

  return {
    ...endpoints,
    start: () => runtime.catalog(),
    adopt: (snapshot) => runtime.reconfigure(runtime.settings, snapshot),
    guard,
    guardOf(incoming) {
      let caller: Awaitable<Caller> | undefined
      const sender = () => (caller ??= senderOf(incoming))
      return (route) => guard(incoming, route, sender)
    },
    takes: (incoming) => (isOurs(incoming) || isFromAgent(incoming)) && !app.callOf(incoming),
    get guardsPeople() {
      return runtime.settings.guard !== 'agents'
    },
    isRuled: (route) => isRuled(route, runtime.settings),
    warn: runtime.warn,
    refusal,
    isFromAgent,
  }
}
