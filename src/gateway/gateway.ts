import { setImmediate } from 'node:timers/promises'
import { LOCAL_USER } from '../access/grants.ts'
import { messageOf, SurfaceError } from '../base/errors.ts'
import { jsonLog, type Log, textLog } from '../base/log.ts'
import type { Catalog, Snapshot } from '../catalog/catalog.ts'
import { absence, absentAmong, joinCatalogs, unavailableApi } from '../catalog/join.ts'
import { belowMount } from '../catalog/namespace.ts'
import { Runtime } from '../host/runtime.ts'
import { withoutQuery } from '../http/message.ts'
import type { Operation } from '../openapi/api.ts'
import type { ApiState } from '../pipeline/source.ts'
import type { SurfaceOptions } from '../settings/options.ts'
import { settlePeople } from '../sign-in/settings.ts'
import { memoryStore } from '../stores/memory.ts'
import { storeAt } from '../stores/place.ts'
import { configOfApi } from './apis/config.ts'
import { type Place, trespasses } from './apis/neighbours.ts'
import { type Config, withFullLimits } from './config.ts'
import { fetchDocument, type SourcedDocument } from './document.ts'
import { relayTo } from './relay.ts'
import { type ApiHost, noUpstream, placesOf, prepareApi, type ServedApi, SOLE } from './served-api.ts'
import type { Upstream } from './upstream.ts'

export const logOf = ({ log, logFormat }: Config): Log => log ?? (logFormat === 'json' ? jsonLog : textLog)

/** A surface in front of one API in another process, or of several. */
export class Gateway implements ApiHost {
  /** Why the configuration as it is saved is not in force. */
  configProblem: string | undefined
  readonly runtime: Runtime
  readonly #isLocal: boolean
  readonly #problems = new Map<string, string>()
  #config: Config
  #apis: ReadonlyMap<string, ServedApi> = new Map()
  #snapshot!: Snapshot
  #neighbours: ReadonlyMap<string, readonly Place[]> | undefined

  /**
   * `loaded` is the document of a sole API. With `isLocal`, every caller is the local user, and there is no store unless
   * the configuration names one.
   */
  constructor({ config, loaded }: { config: Config; loaded?: SourcedDocument }, isLocal: boolean) {
    this.#isLocal = isLocal
    this.#config = config
    const store = isLocal && config.store === undefined ? memoryStore() : storeAt(config.store)
    this.runtime = new Runtime({ log: logOf(config) }, store, isLocal ? LOCAL_USER : undefined)
    if (loaded) this.serve(prepareApi(this, SOLE, { config, loaded }))
    else this.configure(config)
    this.runtime.mount({
      snapshot: () => this.#snapshot,
      dispatch: (request, call) => this.#upstreamFor(call.operation, request.target).dispatch(request, call),
      relay: (request, call) => {
        const operation = call.operation as Operation
        const target = belowMount(operation.api, request.target)
        return relayTo(this.#upstreamFor(operation, target), { ...request, target }, call)
      },
      states: () => this.#states(),
    })
  }

  /** Of several APIs, one is left out if it is faulty, or its document is not there within `seconds`. */
  static async open(config: Config, isLocal: boolean, seconds?: number): Promise<Gateway> {
    const warn = (message: string) => logOf(config)({ level: 'warn', message })
    if (!config.apis) return new Gateway({ config, loaded: await fetchDocument(config, warn) }, isLocal)
    const gateway = new Gateway({ config }, isLocal)
    const opening = Object.keys(config.apis).map(async (name) => {
      try {
        const own = configOfApi(config, name)
        return [prepareApi(gateway, name, { config: own, loaded: await gateway.load(name, own, seconds) })]
      } catch (error) {
        gateway.withdraw(name, error)
        return []
      }
    })
    gateway.serve(...(await Promise.all(opening)).flat())
    return gateway
  }

  /** In force now. */
  get config(): Config {
    return this.#config
  }

  /** Those that are being served, by name. */
  get apis(): ReadonlyMap<string, ServedApi> {
    return this.#apis
  }

  /** Reads an API's document as it is now. */
  load(name: string, config: Config, seconds = Number.POSITIVE_INFINITY): Promise<SourcedDocument> {
    const { limits } = this.runtime.settings
    const bounded = name === SOLE ? config : { ...config, limits, timeout: Math.min(seconds, limits.timeoutSeconds) }
    return fetchDocument(bounded, (message) => this.runtime.warn(name ? `${name}: ${message}` : message))
  }

  /** Serves these from the next request on, in place of their earlier versions. */
  serve(...apis: readonly ServedApi[]): void {
    const next = new Map([...this.#apis, ...apis.map((api) => [api.name, api] as const)])
    this.#adopt(next.get(SOLE)?.config ?? this.#config, next)
  }

  /** Changes what several APIs share. One that `config` lacks is no longer served. Throws, and changes nothing, if it is faulty. */
  configure(config: Config): void {
    const isNamed = (name: string) => Object.hasOwn(config.apis ?? {}, name)
    this.#adopt(config, new Map([...this.#apis].filter(([name]) => isNamed(name))))
    for (const name of this.#problems.keys()) if (!isNamed(name)) this.#problems.delete(name)
  }

  /** Leaves one of several APIs out, and says why. */
  withdraw(name: string, error: unknown): void {
    if (this.#apis.has(name)) this.#adopt(this.#config, new Map([...this.#apis].filter(([each]) => each !== name)))
    this.report(name, messageOf(error))
    this.runtime.log({ level: 'error', message: `${absence(name)} ${messageOf(error)}` })
  }

  /** Notes why an API's newest version is not served, or that it is. */
  report(name: string, problem: string | undefined): void {
    if (problem === undefined) this.#problems.delete(name)
    else this.#problems.set(name, problem)
  }

  problemOf(name: string): string | undefined {
    return this.#problems.get(name)
  }

  /** What several APIs would come to under this configuration. */
  joined(config: Config, apis = this.#apis): Catalog {
    const parts = Object.keys(config.apis ?? {}).map((name) => [name, apis.get(name)?.catalog] as const)
    return joinCatalogs(new Map(parts), config, this.runtime.warn)
  }

  /** Where an operation's requests go, or those of a sole API. */
  upstreamOf({ api = SOLE, otherHost }: Pick<Operation, 'api' | 'otherHost'> = {}): Upstream {
    const served = this.#apis.get(api)
    const upstream = served?.upstreams.get(otherHost)
    if (upstream) return upstream
    if (served && otherHost) {
      const message = `Nothing was sent: the operation is on ${otherHost}, which the gateway's "hosts" does not map.`
      throw new SurfaceError('UPSTREAM_FAILED', message, { details: { sent: false } })
    }
    throw served ? noUpstream(api) : unavailableApi(api)
  }

  neighboursOf(name: string): readonly Place[] {
    this.#neighbours ??= this.#findNeighbours()
    return this.#neighbours.get(name) ?? []
  }

  async close(): Promise<void> {
    const upstreams = [...this.#apis.values()].flatMap((api) => [...api.upstreams.values()])
    await Promise.all([...new Set(upstreams.map(({ connection }) => connection))].map((each) => each.close()))
    // A call whose client has left ends only now, and still has its record to write.
    await setImmediate()
    await this.runtime.close()
  }

  #adopt(config: Config, apis: ReadonlyMap<string, ServedApi>): void {
    const catalog = apis.get(SOLE)?.catalog ?? this.joined(config, apis)
    const snapshot = { document: undefined, catalog }
    this.runtime.reconfigure(this.#optionsOf(config, apis), snapshot)
    this.#config = config
    this.#apis = apis
    this.#snapshot = snapshot
    this.#neighbours = undefined
    // A composed tool that one API's change has broken is left out, and must not hold back that API or the others.
    const absences = absentAmong(catalog.apis).map(absence)
    for (const fault of catalog.faults) if (!absences.includes(fault)) this.runtime.logOnce('error', fault)
  }

  #upstreamFor(operation: Operation, target: string): Upstream {
    const upstream = this.upstreamOf(operation)
    if (!operation.api || operation.pathParameters.length === 0) return upstream
    const own = { origin: upstream.connection.origin, basePath: upstream.basePathOf(operation) }
    if (!trespasses(this.neighboursOf(operation.api), own, operation, withoutQuery(target))) return upstream
    throw new SurfaceError('BAD_REQUEST', 'These path values lead to another API, so nothing was sent.')
  }

  #findNeighbours(): Map<string, Place[]> {
    const all = Object.entries(this.#config.apis ?? {}).map(([name, config]) => {
      const served = this.#apis.get(name)
      return { name, places: served ? placesOf(served.config, served.catalog.api.operations) : placesOf(config) }
    })
    const besides = ({ name, places }: (typeof all)[number]) =>
      all
        .flatMap((other) => (other.name === name ? [] : other.places))
        .filter(({ origin }) => places.some((own) => own.origin === origin))
    return new Map(all.map((api) => [api.name, besides(api)]))
  }

  #states(): ApiState[] {
    return (this.#config.apis ? Object.keys(this.#config.apis) : [SOLE]).map((name) => {
      const [served, problem] = [this.#apis.get(name), this.#problems.get(name) ?? this.configProblem]
      const state = !served ? 'absent' : problem ? 'stale' : 'serving'
      return { name: name || null, state, tools: served?.catalog.tools.size ?? 0, problem }
    })
  }

  #optionsOf(config: Config, apis: ReadonlyMap<string, ServedApi>): SurfaceOptions {
    // An API that is stale still calls with the credential of its last good version.
    const inForce = { ...config.apis, ...Object.fromEntries([...apis].map(([name, api]) => [name, api.config])) }
    const { store, limits, ...options } = withFullLimits(config)
    const unlimited = this.#isLocal ? Number.POSITIVE_INFINITY : undefined
    return {
      ...options,
      ...settlePeople(config, inForce, this.#isLocal),
      ...(this.#isLocal && store === undefined && { audit: false }),
      limits: { ...limits, callsPerMinute: limits?.callsPerMinute ?? unlimited },
    }
  }
}
