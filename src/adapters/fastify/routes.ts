import type { FastifyInstance, FastifyRequest, RouteOptions } from 'fastify'
import type { Snapshot } from '../../catalog/catalog.ts'
import type { ApiRequest } from '../../exchange/message.ts'
import type { MatchedRoute } from '../../host/mount.ts'
import type { Operation } from '../../openapi/api.ts'
import type { Environment } from '../../settings/settings.ts'
import { isPreflight } from '../node/preflight.ts'
import { type AppRoute, matched, namesIn, type Placement, RouteTable, rulesOf } from '../node/route-table.ts'

/** One method of a route, with the options that it was registered with. */
export type FastifyRoute = Partial<Omit<RouteOptions, 'method' | 'url'>> & { method: string; url: string }

/** What differs between Fastify by itself and a framework on top of it. */
export interface Platform {
  /** Asked once the app is ready. */
  document(): unknown
  /** `path` is the route's URL as a document spells it. */
  describe(route: FastifyRoute, path: string): Omit<AppRoute, 'method' | 'path' | 'tentative'>
  /** Runs once the routes have their places. */
  placed?(table: RouteTable, routes: readonly { route: FastifyRoute; placement: Placement }[]): void
}

interface Registered {
  readonly method: string
  readonly url: string
  /** Other plugins' `onRoute` hooks may still change it. */
  readonly options: Partial<RouteOptions>
  /** The GET route for which Fastify made this HEAD route. */
  readonly madeFor?: Registered | undefined
}

interface Known {
  readonly placement: Placement
  /** It is for OPTIONS alone and declares nothing, so it is how the app answers preflights. */
  readonly isForPreflights: boolean
  /** The route's own name for each parameter of `placement`. */
  readonly names: readonly string[]
}

/** Fastify's routes beside the document. One that was added before the plugin loaded is learnt on its first request. */
export class FastifyRoutes {
  readonly #app: FastifyInstance
  readonly #platform: Platform
  readonly #registered = new Map<string, Registered[]>()
  /** By each route's own `config`, and then by method. */
  readonly #known = new WeakMap<object, Map<string, Known>>()
  readonly #environment: Environment
  #made: RouteTable | undefined
  /** The last route, if Fastify now adds a HEAD route for it. */
  #awaitsHead: Registered | undefined

  constructor(app: FastifyInstance, platform: Platform, environment: Environment) {
    this.#environment = environment
    this.#app = app
    this.#platform = platform
  }

  add(options: RouteOptions): void {
    const { url, exposeHeadRoute = Reflect.get(this.#app.initialConfig, 'exposeHeadRoutes') } = options
    const methods = [options.method].flat()
    // Plugins wrap handlers, so the two routes may have nothing in common but their order.
    const isMade = options.method === 'HEAD' && spellingsOf(url).some((each) => each === this.#awaitsHead?.url)
    const madeFor = isMade ? this.#awaitsHead : undefined
    if (!isMade)
      this.#awaitsHead = exposeHeadRoute && methods.includes('GET') ? { method: 'GET', url, options } : undefined
    for (const method of methods) {
      const key = `${method} ${url}`
      this.#registered.set(key, [...(this.#registered.get(key) ?? []), { method, url, options, madeFor }])
    }
  }

  snapshot(): Snapshot {
    return this.#table.snapshot
  }

  matchOf(request: FastifyRequest): MatchedRoute | undefined {
    if (request.is404) return undefined
    const options = optionsOf(request)
    const { placement, names, isForPreflights } =
      this.#known.get(options.config)?.get(request.method) ?? this.#learn(request.method, options)
    if (isForPreflights && isPreflight(request.raw)) return undefined
    const params = request.params as Record<string, string | undefined>
    const values = names.map((name) => params[name])
    return matched(placement, values)
  }

  routable(request: ApiRequest, operation: Operation): ApiRequest {
    const { method, basePath, path } = operation
    const underBase = () => this.#app.hasRoute({ method, url: (basePath + path).replace(/\{(\w+)\}/g, ':$1') })
    return this.#table.routable(request, operation, underBase)
  }

  get #table(): RouteTable {
    if (this.#made) return this.#made
    const table = new RouteTable(this.#platform.document(), this.#environment)
    const routes = [...this.#registered.values()].flat().map((route) => this.#standingFor(route, table))
    const placements = table.place(routes.map((route) => this.#appRouteOf(route)))
    this.#platform.placed?.(
      table,
      placements.flatMap((placement, at) => (placement ? { route: routes[at] as FastifyRoute, placement } : [])),
    )
    this.#made = table
    return table
  }

  #learn(method: string, { url = '', schema, config, method: methods }: FastifyRequest['routeOptions']): Known {
    const [registered] = this.#registered.get(`${method} ${url}`) ?? []
    const options = { ...registered?.options, schema, config }
    const route = this.#appRouteOf(this.#standingFor({ ...registered, method, url, options }, this.#table))
    const [placement] = this.#table.place([route]) as [Placement]
    const isForPreflights = methods === 'OPTIONS' && rulesOf(route).length === 0
    const known = { placement, isForPreflights, names: namesIn(route.path) }
    this.#known.set(config, (this.#known.get(config) ?? new Map()).set(method, known))
    return known
  }

  #appRouteOf(route: FastifyRoute): AppRoute {
    const path = templateOf(route.url)
    return { method: route.method, path, ...this.#platform.describe(route, path) }
  }

  /** A HEAD route that runs a GET route's handler is that route. */
  #standingFor({ method, url, options, madeFor }: Registered, table: RouteTable): FastifyRoute {
    if (method !== 'HEAD' || table.documents('HEAD', templateOf(url))) return { ...options, method, url }
    if (madeFor) return this.#standingFor(madeFor, table)
    const urls = spellingsOf(url)
    const found = options.handler
      ? urls.find((each) => this.#registered.get(`GET ${each}`)?.some((get) => get.options.handler === options.handler))
      : urls.findLast((each) => this.#app.hasRoute({ method: 'GET', url: each }))
    return found === undefined ? { ...options, method, url } : { ...options, method: 'GET', url: found }
  }
}

/** A prefix's root has a second HEAD route, with a slash. */
const spellingsOf = (url: string) => [url, url.replace(/(?<=.)\/$/, '')]

function optionsOf(request: FastifyRequest): FastifyRequest['routeOptions'] {
  const options = request.routeOptions
  if (options.config) return options
  // Before Fastify 4.23.
  const { routeConfig, routeSchema } = request as { routeConfig?: never; routeSchema?: never }
  return { ...options, config: routeConfig as never, schema: routeSchema }
}

const INNERMOST_PATTERN = /\((?:\\.|[^\\()])*\)/

/** As `@fastify/swagger` spells a route's URL. */
function templateOf(url: string): string {
  let bare = url
  // The NUL keeps a parameter's name apart from what follows its pattern.
  while (INNERMOST_PATTERN.test(bare)) bare = bare.replace(INNERMOST_PATTERN, '\0')
  return bare.replace(/::|:(\w+)|\*/g, (token, name = '*') => (token === '::' ? ':' : `{${name}}`)).replaceAll('\0', '')
}
