import { accountSource } from '../accounts/source.ts'
import { misconfigured, type SurfaceError } from '../base/errors.ts'
import { didYouMean } from '../base/nearest.ts'
import { buildCatalog, type Catalog, refuseFaults, type Snapshot } from '../catalog/catalog.ts'
import type { Runtime } from '../host/runtime.ts'
import type { Operation } from '../openapi/api.ts'
import { serverUrl } from '../settings/addresses.ts'
import type { Place } from './apis/neighbours.ts'
import type { Config } from './config.ts'
import { connectionTo } from './connection.ts'
import { credentialsOf } from './credential.ts'
import type { SourcedDocument } from './document.ts'
import { redirectCheck } from './redirects.ts'
import { type Address, addressOf, Upstream } from './upstream.ts'

/** The name of an API that has a gateway to itself. */
export const SOLE = ''

/** One version of an API. The configuration of a sole API is the gateway's whole. */
export interface Version {
  readonly config: Config
  readonly loaded: SourcedDocument
}

/** Holds a catalogue back from what a reload would widen. */
export type Restriction = Pick<Snapshot, 'hidden' | 'restrict'>

/** An API, ready to be served. */
export interface ServedApi extends Version {
  readonly name: string
  readonly catalog: Catalog
  /** By `Operation.otherHost`. Empty where a command needs no address and was given none. */
  readonly upstreams: ReadonlyMap<string | undefined, Upstream>
}

/** What an API needs of its gateway. */
export interface ApiHost {
  readonly runtime: Runtime
  readonly apis: ReadonlyMap<string, ServedApi>
  /** Where the other APIs answer, on the origins that this one uses. */
  neighboursOf(name: string): readonly Place[]
}

export const noUpstream = (name = SOLE): SurfaceError =>
  misconfigured(
    `Say where the API is: ${name ? `"upstream" under apis.${name}` : '--upstream URL, or "upstream" in the configuration'}.`,
  )

/** Changes nothing that is served. Throws if the version is faulty. */
export function prepareApi(host: ApiHost, name: string, version: Version, restriction?: Restriction): ServedApi {
  const { config, loaded } = version
  const warn = (message: string) => host.runtime.warn(name ? `${name}: ${message}` : message)
  const snapshot: Snapshot = {
    apiName: name || undefined,
    document: loaded.document,
    untrusted: loaded.isFetched,
    upstream: { suppliedHeaders: Object.keys(config.headers ?? {}).map((header) => header.toLowerCase()) },
    // Whoever asks for every tool gets these too, and their calls are refused.
    hosts: config.mode === 'all' ? undefined : Object.keys(config.hosts ?? {}),
    ...restriction,
  }
  const catalog = buildCatalog(snapshot, config, warn)
  refuseFaults(catalog)
  const named = new Set(catalog.api.operations.flatMap(({ otherHost }) => otherHost ?? []))
  for (const mapped of Object.keys(config.hosts ?? {}))
    if (!named.has(mapped)) warn(`hosts: no operation is on ${JSON.stringify(mapped)}.${didYouMean(mapped, named)}`)
  return { name, config, loaded, catalog, upstreams: upstreamsOf(host, name, config, catalog) }
}

function upstreamsOf(host: ApiHost, name: string, config: Config, catalog: Catalog): ServedApi['upstreams'] {
  // Connections only: the closures below would keep each earlier version alive.
  const old = Array.from(host.apis.get(name)?.upstreams.values() ?? [], ({ connection }) => connection)
  if (config.upstream === undefined) {
    if (old.length > 0) throw noUpstream(name)
    return new Map()
  }
  const accounts = accountSource(host.runtime, name)
  const credentials = credentialsOf(config, () => catalog.api.securitySchemes, host.runtime.log, accounts)
  const upstreamAt = (address: Address) =>
    new Upstream(
      connectionTo(address.origin, config, old, host.runtime.log),
      address,
      credentials,
      redirectCheck(host.runtime, address, () => host.neighboursOf(name)),
      () => serverUrl(host.runtime.settings),
    )
  return new Map([...addressesOf(config)].map(([otherHost, address]) => [otherHost, upstreamAt(address)]))
}

/** By `Operation.otherHost`. */
export function addressesOf(config: Config): Map<string | undefined, Address> {
  const main = addressOf(config)
  const mapped = Object.entries(config.hosts ?? {}).map(([host, upstream]) => [host, addressOf({ upstream })])
  return new Map([...(main ? [[undefined, main]] : []), ...mapped] as [string | undefined, Address][])
}

/** Where an API answers, as far as its configuration and its operations tell. */
export function placesOf(config: Config, operations: readonly Operation[] = []): Place[] {
  return [...addressesOf(config)].flatMap(([host, { origin, basePath }]) => {
    if (basePath !== undefined || operations.length === 0) return { origin, basePath: basePath ?? '' }
    const bases = new Set(operations.filter(({ otherHost }) => otherHost === host).map((each) => each.basePath))
    return [...bases].map((base) => ({ origin, basePath: base }))
  })
}
