import { authorize, ruleOf } from '../access/authorize.ts'
import type { Catalog } from '../catalog/catalog.ts'
import type { Entry } from '../catalog/entries.ts'
import { Tool } from '../catalog/tool.ts'
import type { Runtime } from '../host/runtime.ts'
import { actorOf } from '../identity/actors.ts'
import { type Place, trespasses } from './apis/neighbours.ts'
import type { Address, RedirectCheck } from './upstream.ts'

/** A path that the document does not have, such as that of a stored file. It lacks any bound parameter. */
const UNDOCUMENTED = ruleOf({})

/** The operation that a lenient server would take `path` for, under whichever base path is its own. */
function routeAt({ router, entries }: Catalog, { basePath }: Address, method: string, path: string) {
  const tidy = path.replace(/;[^/]*/g, '').replace(/(?:\/|%2f)+/gi, '/')
  const trimmed = tidy.replace(/(?<=.)\/$/, '')
  const bases = basePath === undefined ? new Set([...entries.values()].map((e) => e.operation.basePath)) : [basePath]
  for (const spelling of [path, trimmed, trimmed.toLowerCase()])
    for (const base of bases) {
      const raw = spelling.slice(base.length)
      const match = spelling.startsWith(`${base}/`) && router.match(method, raw)
      if (match && base === (basePath ?? match.operation.basePath))
        return { ...match, raw, isExact: path === spelling || path === `${spelling}/` }
    }
  return undefined
}

/** On a shared origin, only its own operations are surely an API's. */
function mayBeAnothers(neighbours: readonly Place[], { origin, basePath }: Address, route: ReturnType<typeof routeAt>) {
  if (!route) return neighbours.some((place) => place.origin === origin)
  return trespasses(neighbours, { origin, basePath: basePath ?? route.operation.basePath }, route.operation, route.raw)
}

/** A redirect would get round a fixed value, a confirmation, an approval or a redaction. */
function needsOwnCall(entry: Entry, from: Entry | undefined): boolean {
  if (entry.approval || entry.redacted().some((field) => !from?.redacted().includes(field))) return true
  return entry instanceof Tool && (entry.fixed.length > 0 || (Boolean(entry.curation.confirm) && entry !== from))
}

/** The gateway reaches more than the caller may see, so a redirect to another operation needs its own decision. */
export const redirectCheck =
  (runtime: Runtime, address: Address, neighbours: () => readonly Place[]): RedirectCheck =>
  async ({ principal, operation: origin }, method, path) => {
    const whole = await runtime.catalog()
    const catalog = origin.api ? whole.apis?.get(origin.api) : whole
    if (!catalog) return 'the API is no longer served.'
    const route = routeAt(catalog, address, method, path)
    if (mayBeAnothers(neighbours(), address, route)) return 'it may lead to another API.'
    if (!route && !principal) return undefined
    if (route && !route.isExact) return "it could be read as an operation's path, which it does not spell exactly."
    const entry = route && catalog.entries.get(route.operation.key)
    const parameters = route?.parameters ?? {}
    const decision = authorize(await actorOf(runtime, principal, parameters), entry?.rule ?? UNDOCUMENTED, parameters)
    // The credential goes along, so for a principal it is not enough that the operation is public.
    if (!decision.allowed || (principal && !decision.principal))
      return `it leads where this caller may not go. ${decision.allowed ? '' : decision.reason}`.trim()
    if (entry && needsOwnCall(entry, catalog.entries.get(origin.key)))
      return `it leads to ${entry.name}, which must be called directly.`
    return route && catalog.router.hazard(route.operation, route.raw)
  }
