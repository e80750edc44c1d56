import { append } from '../../base/multimap.ts'
import { ruleForPath } from '../../catalog/catalog.ts'
import { type AccessRule, listFrom } from '../../catalog/declarations.ts'
import { type Placement, shapeOf } from '../node/route-table.ts'
import type { Layer } from './dialect.ts'
import { follow, type Spelling } from './paths.ts'

/** One way to reach a route or a piece of middleware. */
export interface Way {
  readonly layer: Layer
  /** The layer of the app itself that leads to it. */
  readonly top: Layer
  /** Express tries the lowest first. */
  readonly order: number
  /** Its mounts, and then its own path. */
  readonly spellings: readonly Spelling[]
  readonly path: string
  /** The whole segments that every path it takes begins with, in lower case. */
  readonly start: string
  /** By the methods for which it is a route. */
  readonly placements: Map<string, Placement>
  /** The methods for which it is middleware. */
  passes: ReadonlySet<string>
}

const literalStart = (path: string) => path.toLowerCase().replace(/\/(?:[^/]*[{%*].*)?$/, '')

export const startOf = (spellings: readonly Spelling[], path: string): string =>
  spellings.some(({ isPattern }) => isPattern) ? '' : literalStart(path)

/** Whether all that reaches `route` has passed `middleware`'s path. */
export function covers(middleware: Way, route: Way): boolean {
  if (follow(middleware.spellings, route.path)) return true
  // A parameter with a constraint does not match the name of another.
  const [outer, inner] = [shapeOf(middleware.path), shapeOf(route.path)]
  return outer === inner || (!middleware.layer.route && inner.startsWith(`${outer}/`))
}

/** What is meant for paths of its own, which a route may take too through a parameter. */
interface Rivals {
  readonly middleware: readonly Way[]
  /** Middleware for every path, such as static files, may serve theirs. */
  readonly access: readonly AccessRule[]
}

/** Finds the route that Express will take, without trying every one as Express does. */
export class WayIndex {
  /** By method, and then by start. */
  readonly #routes = new Map<string, Map<string, Way[]>>()
  readonly #startLengths: readonly number[]
  readonly #rivals = new Map<Way, Rivals>()
  readonly #middleware: readonly Way[]
  readonly #demands: readonly AccessRule[]

  constructor(ways: readonly Way[], rules: readonly AccessRule[]) {
    this.#demands = rules.filter(({ access }) => access !== 'public')
    this.#middleware = ways.filter(({ passes }) => passes.size > 0)
    for (const way of ways)
      for (const method of way.placements.keys()) {
        const byStart = this.#routes.get(method) ?? new Map()
        this.#routes.set(method, byStart)
        append(byStart, way.start, way)
      }
    this.#startLengths = [
      ...new Set(ways.flatMap(({ placements, start }) => (placements.size > 0 ? start.length : []))),
    ]
  }

  /** Nothing, if the path has middleware or a rule of its own, which the route's rule must not stand in for. */
  first(method: string, path: string): { way: Way; values: readonly string[] } | undefined {
    const byStart = this.#routes.get(method)
    let found: { way: Way; values: readonly string[] } | undefined
    for (const end of this.#startLengths) {
      if (end > 0 && end !== path.length && path[end] !== '/') continue
      for (const way of byStart?.get(path.slice(0, end).toLowerCase()) ?? []) {
        if (found && way.order > found.way.order) break
        const taken = follow(way.spellings, path)
        if (taken) found = { way, values: taken.values }
      }
    }
    if (!found) return undefined
    const rivals = this.#rivalsOf(found.way)
    if (rivals.middleware.some(({ passes, spellings }) => passes.has(method) && follow(spellings, path)))
      return undefined
    if (rivals.access.length === 0) return found
    const { roles, permissions } = ruleForPath(method, path, rivals)
    return roles.length + permissions.length === 0 ? found : undefined
  }

  #rivalsOf(route: Way): Rivals {
    const known = this.#rivals.get(route)
    if (known) return known
    const overlaps = ({ start }: Way) => start.startsWith(route.start) || route.start.startsWith(start)
    const isBelow = (path: string) => literalStart(path).startsWith(`${route.start}/`)
    const below = (rule: AccessRule) => listFrom(rule.path).flatMap((path) => (isBelow(path) ? { ...rule, path } : []))
    // The guard itself adds a path's rules to those of a wildcard route.
    const hasParameter = route.path.includes('{') && !route.path.includes('*')
    const rivals = {
      middleware: this.#middleware.filter((other) => overlaps(other) && !covers(other, route)),
      access: hasParameter ? this.#demands.flatMap(below) : [],
    }
    this.#rivals.set(route, rivals)
    return rivals
  }
}
