import type { RouterRoute } from 'hono/types'
import type { Mount } from '../../host/mount.ts'
import { around, type Method } from '../around.ts'
import { refuseUnguarded } from '../unguarded.ts'
import { carrying } from './declare.ts'
import { type Described, type HonoApp, isOpenAPIHono } from './document.ts'
import { covers } from './patterns.ts'
import { keyOf, type Part } from './routes.ts'

/** How an app's routes came to it. */
export interface Origins {
  /** Registered on the app itself, so that whatever they declared was seen. */
  readonly own: WeakSet<RouterRoute>
  readonly mounted: WeakSet<RouterRoute>
  /** It is an `OpenAPIHono`, or has been given the routes of one. */
  mayHide: boolean
}

const VERBS = ['get', 'post', 'put', 'patch', 'delete', 'options', 'query', 'all', 'on', 'use']

/** `@hono/zod-openapi` keeps nothing of a hidden route's config, so it is read as the route is registered. */
export function watchOrigins(app: HonoApp): Origins {
  const origins: Origins = { own: new WeakSet(), mounted: new WeakSet(), mayHide: isOpenAPIHono(app) }
  // Plain Hono has no `openapi`, and its other methods differ by version.
  function aroundIfThere(name: string, wrapper: (original: Method) => Method) {
    if (Reflect.get(app, name)) around(app, name, wrapper)
  }
  const noting =
    (entries: WeakSet<RouterRoute>) =>
    (register: Method) =>
    (...args: unknown[]) => {
      const { length } = app.routes
      const result = register(...args)
      for (const entry of app.routes.slice(length)) entries.add(entry)
      return result
    }
  for (const verb of VERBS) aroundIfThere(verb, noting(origins.own))
  aroundIfThere('mount', noting(origins.mounted))
  aroundIfThere('openapi', (register) => (config, ...rest) => {
    const route = config as Parameters<typeof carrying>[0]
    return register(route.hide ? carrying(route) : route, ...rest)
  })
  aroundIfThere('route', (register) => (path, other) => {
    origins.mayHide ||= isOpenAPIHono(other as object)
    return register(path, other)
  })
  return origins
}

const named = ({ method, paths: [path] }: Part) => ({ method, path })

/** Throws if there is a route among parts that the guard does not precede. */
export function refuseRoutes(earlier: Iterable<Part>): void {
  refuseUnguarded(
    [...earlier].filter(({ role, method }) => role !== 'middleware' && method !== 'OPTIONS').map(named),
    'Call app.use(hono(surface, app)) before every route, with no path.',
  )
}

/** Throws unless every route meets `guard`, which must be on every path from `base` on. */
export function checkOrder(parts: readonly Part[], guard: unknown, base: string, { guardsPeople }: Mount): void {
  const position = parts.findIndex(({ entry }) => entry.handler === guard && entry.path === `${base}/*`)
  const earlier = position === -1 ? parts : parts.slice(0, position)
  refuseRoutes(earlier)
  const later = parts.slice(position + 1)
  const standsAlone = ({ role, paths, segments }: Part) =>
    role === 'middleware' && paths[0] !== `${base}/*` && !later.some((part) => covers(segments, part.segments))
  if (guardsPeople)
    refuseUnguarded(
      earlier.filter(standsAlone).map(named),
      'No route is behind this middleware, so it answers by itself. Move it below app.use(hono(surface, app)), and open it with an access rule.',
    )
}

/** Throws where a route may have lost its rule, or have another's. */
export function checkRules(parts: readonly Part[], { document }: Described, origins: Origins, mount: Mount): void {
  const carried = new Set(
    parts
      .filter(({ marks }) => marks.some((mark) => !mark.enforcedByApp))
      .map(named)
      .map(keyOf),
  )
  const isBare = (part: Part) => !carried.has(keyOf(named(part)))
  const declares = ({ paths, method }: Part) => document.paths[paths[0]]?.[method.toLowerCase()]?.['x-access']
  // An app that declares no rule has lost none, and must start as it is.
  if (!mount.guardsPeople && !parts.some(declares)) return

  const isUnruled = (part: Part) => !mount.isRuled(named(part))
  const mayBeHidden = ({ entry, method, role, isDocumented }: Part) =>
    !isDocumented &&
    !origins.own.has(entry) &&
    !['ALL', 'OPTIONS'].includes(method) &&
    !(role === 'middleware' && entry.path.includes('*'))
  // Where some rules are written with the original `createRoute`, an access rule may not be all that a route has.
  const usesBareRules = parts.some((part) => isBare(part) && declares(part))
  if (origins.mayHide)
    refuseUnguarded(
      parts.filter((part) => mayBeHidden(part) && isBare(part) && (usesBareRules || isUnruled(part))).map(named),
      "It comes from another app and is not in the document, so its x-access may be lost. Take createRoute from 'onesurface/hono' wherever x-access is declared, and give a plain route an access rule with exactly its path.",
    )
  refuseUnguarded(
    parts.filter((part) => origins.mounted.has(part.entry) && isUnruled(part)).map(named),
    'It is a mounted handler, whose own routes and rules are hidden. Say who may use it with an access rule for its path, or add a Hono app with .route.',
  )
  const seen = new Set<string>()
  const isRepeated = (part: Part) => seen.size === seen.add(keyOf(named(part))).size
  refuseUnguarded(
    parts.filter((part) => part.role === 'endpoint' && part.isDocumented && isRepeated(part)).map(named),
    'It is registered twice: Hono runs the first, and the document may describe the second. Remove one.',
  )
}
