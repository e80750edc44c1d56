import type { Principal } from '../../access/principal.ts'
import { andThen } from '../../base/awaitable.ts'
import { misconfigured, SurfaceError } from '../../base/errors.ts'
import type { Background } from '../../base/platform.ts'
import type { Catalog, Snapshot } from '../../catalog/catalog.ts'
import type { Access } from '../../catalog/declarations.ts'
import { type MatchedRoute, mountSurface, type Verdict } from '../../host/mount.ts'
import type { Surface } from '../../host/surface.ts'
import { FetchIncoming, toResponse } from '../../http/fetch.ts'
import { type Incoming, withoutQuery } from '../../http/message.ts'
import type { Operation } from '../../openapi/api.ts'
import { readApi } from '../../openapi/read.ts'
import { callOf, entrancesOf } from '../web/dispatch.ts'
import { guardEach } from '../web/guard.ts'
import { EVERY_METHOD, isPreflight } from '../web/methods.ts'
import { peerAddress } from '../web/peer.ts'
import { screened, screenedRequest } from '../web/screen.ts'
import { isListed, isListedApart, type Locator, locatorOf } from './locate.ts'

/** What the guard has found out, for the handler. */
export interface FetchContext {
  readonly principal: Principal | undefined
}

export type FetchOperation = Pick<Operation, 'method' | 'path' | 'operationId' | 'tags' | 'security' | 'extensions'>

/** A fetch handler, with the document that describes it. */
export interface FetchApp {
  /** An OpenAPI document, or a function that gives it at the start and on each `reload`. */
  readonly document: object | (() => object | PromiseLike<object>)
  fetch(request: Request, context: FetchContext): Response | Promise<Response>
  /** Other paths that the handler serves, such as `/login` or `/assets/*`. The guard knows no path in neither place. */
  readonly undocumented?: readonly string[]
  /** Reads the rule that the handler's own check enforces for an operation. It then holds for agents' lists too. */
  accessFrom?(operation: FetchOperation): Access | false | undefined
  /** The address of a request's peer, on a server other than Bun, Deno, Workers, srvx and `@hono/node-server`. */
  address?(request: Request): string | undefined
}

/** The handler to serve in place of the bare one. */
export interface GuardedFetch {
  /** Takes what the server passes beside the request, for the peer's address and for `waitUntil`. */
  (request: Request, server?: unknown, execution?: Background): Promise<Response>
  /** Reads the document again. If it is faulty this rejects, and the last good one stays. */
  reload(): Promise<void>
}

/**
 * Puts the guard, `/mcp` and `/_surface` in front of any fetch handler. A faulty document rejects.
 *
 * @example
 * export default { fetch: await guardFetch(surface, { document, fetch: handler }) }
 */
export async function guardFetch(surface: Surface, app: FetchApp): Promise<GuardedFetch> {
  const { undocumented = [] } = app
  const wrong = undocumented.find((path) => !/^\/[^*{}?#]*\*?$/.test(path))
  if (wrong !== undefined) throw misconfigured(`undocumented: write ${JSON.stringify(wrong)} as /path or /prefix/*.`)
  const hidden = undocumented.flatMap((path) => EVERY_METHOD.map((method) => ({ method, path })))
  async function read(): Promise<Snapshot> {
    const document = await (typeof app.document === 'function' ? app.document() : app.document)
    const rules = (app.accessFrom ? readApi(document, () => {}).operations : []).flatMap((operation) => {
      // Some of these are getters, which a callback that spreads its argument would lose.
      const { method, path, operationId, tags, security, extensions } = operation
      const access = app.accessFrom?.({ method, path, operationId, tags, security, extensions })
      return access ? [{ method, path, access, enforcedByApp: true }] : []
    })
    return { document, hidden, rules }
  }
  let snapshot = await read()
  let located: { catalog: Catalog; locate: Locator } | undefined
  const mount = mountSurface(surface, {
    snapshot: () => snapshot,
    guardIsFirst: true,
    ...entrancesOf((request) => handle(request)),
  })
  await mount.start()

  /** All that may answer a request. Throws if the guard cannot tell. */
  function routesOf(catalog: Catalog, incoming: Incoming): (MatchedRoute | undefined)[] {
    if (located?.catalog !== catalog) located = { catalog, locate: locatorOf(catalog) }
    const { method, target } = incoming
    const path = withoutQuery(target)
    if (mount.owns(path) && !callOf(incoming)) return [undefined]
    const { route, template = '', hazard, lookalike } = located.locate(method, path)
    if (route && !hazard)
      return template.includes('{') && isListedApart(undocumented, path, template) ? [undefined, route] : [route]
    // People's requests are left as they are, so each reading of the path must admit them.
    if (!mount.guardsPeople && !mount.takes(incoming) && !callOf(incoming)) return [route, lookalike]
    if (hazard) throw new SurfaceError('BAD_REQUEST', `The path is refused, because ${hazard}.`)
    if (!lookalike && (isPreflight(incoming.request()) || isListed(undocumented, path))) return [undefined]
    throw new SurfaceError('NOT_FOUND', `${method} ${path} is neither in the document nor listed as undocumented.`)
  }

  async function handle(request: Request, server?: unknown, execution?: Background): Promise<Response> {
    const incoming = new FetchIncoming(request, request, {
      address: () => app.address?.(request) ?? peerAddress(request, server),
      waitUntil: (work) => execution?.waitUntil?.(work),
    })
    let verdict: Verdict
    try {
      const pending = andThen(mount.start(), (catalog) => guardEach(mount, incoming, routesOf(catalog, incoming)))
      verdict = pending instanceof Promise ? await pending : pending
    } catch (error) {
      verdict = { reply: mount.refusal(error) }
    }
    if (verdict.reply) return toResponse(verdict.reply)
    const { principal, screen } = verdict
    if (!screen) return app.fetch(request, { principal })
    return screened(await app.fetch(screenedRequest(request, screen), { principal }), screen, incoming)
  }

  return Object.assign(handle, {
    async reload() {
      const next = await read()
      mount.adopt(next)
      snapshot = next
    },
  })
}
