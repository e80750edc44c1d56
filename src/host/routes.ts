import type { PathValues, Rule } from '../access/authorize.ts'
import { SurfaceError } from '../base/errors.ts'
import type { Destination } from '../capabilities/route/request.ts'
import { type Catalog, entryOfStray, type HiddenRoute, ruleForPath, rulesUnder } from '../catalog/catalog.ts'
import type { Incoming } from '../http/message.ts'
import type { Settings } from '../settings/settings.ts'

// From the route that a framework matched to what the catalogue says of it.

/** The route that the framework matched. */
export interface MatchedRoute extends HiddenRoute {
  /** The route's method: GET for a HEAD request that runs the GET handler. */
  readonly method: string
  /** As the document spells it. */
  readonly path: string
  /** Decoded, as the handler will get them. */
  readonly parameters: PathValues
}

export interface AppDestination extends Destination {
  readonly ruleForPeople: Rule
}

const NO_PARAMETERS: PathValues = {}

export function destinationOf(
  catalog: Catalog,
  settings: Settings,
  incoming: Incoming,
  route: MatchedRoute | undefined,
): AppDestination {
  if (!route) {
    const rule = ruleForPath(incoming.method, incoming.target, settings)
    return { rule, ruleForPeople: rule, parameters: NO_PARAMETERS }
  }
  const { method, path, parameters } = route
  const entry = catalog.entriesAt.get(method)?.get(path) ?? entryOfStray(route, settings)
  if (!entry) throw new SurfaceError('UNGUARDED_ROUTE', `No rule can be made for ${method} ${path}, so it is closed.`)
  if (!/[*(]/.test(path)) return { entry, rule: entry.rule, ruleForPeople: entry.ruleForPeople, parameters }
  return { entry, ...rulesUnder(entry, incoming.method, incoming.target, settings), parameters }
}
