import { METHODS } from 'node:http'
import type { Application, IRoute } from 'express'
import { SurfaceError } from '../../base/errors.ts'
import { append } from '../../base/multimap.ts'
import { type Access, type AccessRule, listFrom } from '../../catalog/declarations.ts'
import type { MatchedRoute } from '../../host/mount.ts'
import type { Environment } from '../../settings/settings.ts'
import { type AppRoute, matched, type Placement, RouteTable } from '../node/route-table.ts'
import { installedVersion } from '../version.ts'
import { type Dialect, type Handler, type Layer, type Router, UNREADABLE } from './dialect.ts'
import { follow, type Spelling, templateOf } from './paths.ts'
import { covers, startOf, type Way, WayIndex } from './ways.ts'

export type Description = Omit<AppRoute, 'method' | 'path'>

/** What differs between Express by itself and a framework on top of it. */
export interface Platform {
  document(): unknown
  readonly subApps?: readonly Application[] | undefined
  /** What the handlers of one method of a route declare. */
  describe(handlers: readonly Handler[], at: { route: IRoute; method: string; path: string }): Description
  /** The rules that a function given to `use` enforces. */
  rulesOf?(middleware: Handler, path: string): readonly Access[]
  /** True for a handler whose declaration must not go unread. */
  declares?(handler: Handler): boolean
  /** Runs once the routes have their places. */
  placed?(table: RouteTable, routes: readonly { route: IRoute; placement: Placement }[]): void
}

interface Scan {
  readonly dialect: Dialect
  /** Our own layers and handlers. */
  readonly ours: ReadonlySet<unknown>
  readonly rules: readonly AccessRule[]
  readonly environment: Environment
}

const ALL_METHODS: ReadonlySet<string> = new Set(METHODS)
/** The operations that a declaration on a route for every method stands for. */
const USUAL_METHODS = new Set(['GET', 'POST', 'PUT', 'PATCH', 'DELETE'])

const isRouter = (handler: object): handler is Router => 'stack' in handler && Array.isArray(handler.stack)
const isApp = (handler: object): handler is Application => 'handle' in handler && 'set' in handler

/** Tracing libraries wrap handlers, and leave the original under this name. */
export const handlerOf = ({ handle }: Layer): Handler => (handle as { __original?: Handler }).__original ?? handle

/** An Express app's routes and middleware at one moment, beside the document. */
export class ExpressRoutes {
  readonly table: RouteTable
  /** In the order in which Express tries them. */
  readonly ways: Way[] = []
  readonly routers = new Map<Router, readonly Layer[]>()
  readonly #byRoute = new Map<IRoute, Way[]>()
  readonly #index: WayIndex
  readonly #platform: Platform
  readonly #scan: Scan
  readonly #found: { way: Way; route: AppRoute; methods: readonly string[] }[] = []
  readonly #checks: { way: Way; method?: string; access: Access }[] = []
  readonly #sizes: { route: IRoute; size: number }[] = []
  #top: Layer | undefined

  constructor(app: Application, platform: Platform, scan: Scan, attach: (route: IRoute) => void) {
    this.#platform = platform
    this.#scan = scan
    this.table = new RouteTable(platform.document(), scan.environment)
    this.#walk(scan.dialect.routerOf(app), app, [], [])
    for (const route of this.#byRoute.keys()) {
      attach(route)
      this.#sizes.push({ route, size: route.stack.length })
    }
    const placements = this.table.place(this.#found.map(({ route }) => route))
    this.#found.forEach(({ way, methods }, at) => {
      const placement = placements[at]
      if (!placement) way.passes = new Set([...way.passes, ...methods])
      else for (const method of methods) way.placements.set(method, placement)
    })
    this.#index = new WayIndex(this.ways, scan.rules)
    const routeAt = (at: number) => this.#found[at]?.way.layer.route as IRoute
    platform.placed?.(
      this.table,
      placements.flatMap((placement, at) => (placement ? { route: routeAt(at), placement } : [])),
    )
  }

  get changed(): boolean {
    for (const [{ stack }, layers] of this.routers) {
      if (stack.length !== layers.length) return true
      for (let at = 0; at < layers.length; at++) if (stack[at] !== layers[at]) return true
    }
    for (const { route, size } of this.#sizes) if (route.stack.length !== size) return true
    return false
  }

  has(route: IRoute): boolean {
    return this.#byRoute.has(route)
  }

  isMiddleware(route: IRoute, method: string): boolean {
    return this.#byRoute.get(route)?.every(({ placements }) => !placements.has(method)) ?? false
  }

  /** The first route that takes a request. See `WayIndex.first`. */
  foresee(method: string, path: string): { route: IRoute; matched: MatchedRoute } | undefined {
    const found = this.#index.first(method, path)
    if (!found) return undefined
    const { layer, placements } = found.way
    return { route: layer.route as IRoute, matched: matched(placements.get(method) as Placement, found.values) }
  }

  /** Express names the route, but not which of its paths and mounts led there. `seen` is the path below the mounts. */
  matchOf(route: IRoute, method: string, path: string, seen: string): MatchedRoute | undefined {
    for (const { spellings, placements } of this.#byRoute.get(route) ?? []) {
      const taken = follow(spellings, path)
      if (taken?.seen !== seen) continue
      const placement = placements.get(method)
      return placement ? matched(placement, taken.values) : this.foresee(method, path)?.matched
    }
    return undefined
  }

  #walk(router: Router, app: Application, mounts: readonly Spelling[], above: readonly Router[]): void {
    if (above.includes(router)) return
    this.routers.set(router, [...router.stack])
    const { dialect, ours } = this.#scan
    const sensitive = router.caseSensitive === true
    const likely = () => this.#documentedBelow(mounts)
    const subApps = (this.#platform.subApps ?? []).filter((sub) => (sub as { parent?: unknown }).parent === app)
    // What Express calls the function around a mounted app, unless a minifier has taken the name.
    const wrapper = router.stack.some(({ name }) => name === 'mounted_app') ? 'mounted_app' : '<anonymous>'

    for (const layer of router.stack) {
      if (above.length === 0) this.#top = layer
      const { route } = layer
      const handler = handlerOf(layer)
      if (route) {
        for (const own of dialect.routePaths(layer, route.path, { end: true, sensitive, strict: !!router.strict }))
          this.#addRoute(this.#addWay(layer, [...mounts, own]), route)
        continue
      }
      if (handler.length === 4 || ours.has(handler)) continue
      const own = dialect.mountPaths(layer, { end: false, sensitive, strict: false }, likely)
      const sub = isApp(handler) ? handler : layer.name === wrapper ? takeMountedAt(own, subApps) : undefined
      const child = sub ? dialect.routerOf(sub) : isRouter(handler) ? handler : undefined
      for (const spellings of own.length > 0 ? own.map((one) => [...mounts, one]) : [mounts]) {
        const isUnreadable = spellings.at(-1)?.template === UNREADABLE
        if (child && !isUnreadable) this.#walk(child, sub ?? app, spellings, [...above, router])
        else if (isUnreadable && this.#hidesDeclarations(child ?? handler)) throw routerTooOld()
        else this.#addMiddleware(this.#addWay(layer, spellings), handler)
      }
    }
  }

  #documentedBelow(mounts: readonly Spelling[]): string[] {
    const paths = this.table.operations.flatMap(({ basePath, path }) => [basePath + path, path])
    return paths.flatMap((path) => follow(mounts, path)?.rest ?? [])
  }

  #hidesDeclarations(handler: object, above: readonly object[] = []): boolean {
    if (above.includes(handler)) return false
    if (!isRouter(handler)) return above.length > 0 && this.#platform.declares?.(handler as Handler) === true
    const inside = handler.stack.flatMap((layer) => layer.route?.stack ?? layer)
    return inside.some((layer) => this.#hidesDeclarations(handlerOf(layer), [...above, handler]))
  }

  #addWay(layer: Layer, spellings: readonly Spelling[]): Way {
    const path = templateOf(spellings)
    const place = { layer, top: this.#top as Layer, order: this.ways.length }
    const way = {
      ...place,
      spellings,
      path,
      start: startOf(spellings, path),
      placements: new Map(),
      passes: new Set<string>(),
    }
    this.ways.push(way)
    return way
  }

  #addMiddleware(way: Way, handler: Handler): void {
    way.passes = ALL_METHODS
    for (const access of this.#platform.rulesOf?.(handler, way.path) ?? []) this.#checks.push({ way, access })
  }

  #addRoute(way: Way, route: IRoute): void {
    append(this.#byRoute, route, way)
    const { path } = way
    const layers = route.stack.filter((layer) => !this.#scan.ours.has(layer))
    const named = new Set(layers.flatMap(({ method }) => method?.toUpperCase() ?? []))
    const takesAll = layers.some(({ method }) => !method) || named.size === METHODS.length
    const isPattern = way.spellings.some((one) => one.isPattern)
    const ownHead = !takesAll && named.has('HEAD')
    const headIsGet = !ownHead && !this.table.documents('HEAD', path)
    // A rule in a wildcard's own spelling holds only for a route.
    const isNamed = path.includes('{*') && this.#scan.rules.some((rule) => listFrom(rule.path).includes(path))
    const checks = this.#checks.filter((check) => covers(check.way, way))

    for (const method of takesAll ? METHODS : named.has('GET') ? new Set([...named, 'HEAD']) : named) {
      if (method === 'HEAD' && headIsGet) continue
      const runs = method === 'HEAD' && !ownHead ? 'get' : method.toLowerCase()
      const handlers = layers.filter((layer) => !layer.method || layer.method === runs).map(handlerOf)
      const described = this.#platform.describe(handlers, { route, method, path })
      const { declared, enforced = [] } = described
      // Such routes mostly prepare a request for another, or answer a preflight.
      const isGeneral = method === 'OPTIONS' || named.size === METHODS.length || !named.has(runs.toUpperCase())
      const tentative = (described.tentative || (isGeneral && !declared)) && !isNamed
      if (tentative) this.#checks.push(...enforced.map((access) => ({ way, method, access })))
      const behind = checks.filter((check) => (check.method ?? method) === method).map(({ access }) => access)
      this.#found.push({
        way,
        methods: method === 'GET' && headIsGet ? ['GET', 'HEAD'] : [method],
        route: {
          ...described,
          method,
          path,
          tentative,
          enforced: [...behind, ...enforced],
          defines: described.defines && !isPattern && (!takesAll || USUAL_METHODS.has(method)),
          hidden: described.hidden || isPattern,
        },
      })
    }
  }
}

/** Express hides a sub-app in a function, so the user names it, and its mount path tells which function that is. */
function takeMountedAt(own: readonly Spelling[], subApps: Application[]): Application | undefined {
  const at = subApps.findIndex(({ mountpath }) => {
    const [path = '/'] = [mountpath].flat()
    if (typeof path !== 'string' || /^\/?$/.test(path)) return own.length === 0 || own.some((one) => one.isPattern)
    return own.some((one) => follow([one], path)?.rest === '/')
  })
  return subApps.splice(at, at === -1 ? 0 : 1)[0]
}

const routerTooOld = () =>
  new SurfaceError(
    'UNSUPPORTED_VERSION',
    `router ${installedVersion('router') ?? 'before 2.3'}, which Express uses, does not tell where a router is mounted, and operation() in one needs that. Run \`npm update router\`.`,
  )
