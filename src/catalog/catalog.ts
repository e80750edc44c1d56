import { SurfaceError } from '../base/errors.ts'
import { createRouter, type Router } from '../exchange/router.ts'
import type { Api, Operation } from '../openapi/api.ts'
import { readApi } from '../openapi/read.ts'
import type { Upstream } from '../openapi/reading.ts'
import { composeTool, type Workflow } from './composed.ts'
import type { Composition } from './composition.ts'
import { curationFaults } from './curation-faults.ts'
import { type CurationOptions, listFrom, type RouteExtensions, type RouteRule } from './declarations.ts'
import { type Entry, readEntries } from './entries.ts'
import { BUILT_IN_NAMES } from './names.ts'
import { assignTo, mountOf } from './namespace.ts'
import { type Prompt, type PromptDeclaration, readPrompts } from './prompts.ts'
import { redactionFaults } from './rules/redacted-names.ts'
import { Tool } from './tool.ts'

export { likelyReads } from './rules/reads.ts'
export { ruleForPath, rulesUnder } from './rules/request-path.ts'

/** What an app or an upstream offers at one moment. */
export interface Snapshot {
  /** An OpenAPI document of any version. */
  readonly document: unknown
  /** The document comes from a URL, so its `public` counts for nothing. Only the options can open a route. */
  readonly untrusted?: boolean
  /**
   * Routes that are served but left out of the document. They are closed to agents, and access options apply. An app
   * always gives it, even empty: only then may an `access` rule name a path that no route has.
   */
  readonly hidden?: readonly HiddenRoute[]
  /** Rules from a route's groups, middleware and decorators. They add to its `x-access`, and to one another. */
  readonly rules?: readonly RouteRule[]
  /** An app has none. */
  readonly upstream?: Upstream
  /** Its name among a gateway's several APIs, which its tools, scopes and keys then carry. */
  readonly apiName?: string | undefined
  /** The other hosts that a gateway can reach. An operation on any further one is closed. An app gives none. */
  readonly hosts?: readonly string[]
  /** Derived already, by a gateway, which answers for its faults. Nothing else here is then read. */
  readonly catalog?: Catalog
  /** Narrows each entry, while a reload waits for its files to be still. */
  readonly restrict?: (entry: Entry) => Entry
}

export interface HiddenRoute {
  readonly method: string
  /** As a document would spell it. */
  readonly path: string
  /** Whatever the route declares all the same: `tags` and `x-access`. */
  readonly declared?: object
}

export type AnyTool = Tool | Workflow

/** A pure function of a snapshot and the curation. */
export interface Catalog {
  readonly api: Api
  /** The server's name: the option, else the document's title. */
  readonly name: string
  /** Where it joins several APIs: the catalogue of each by name, or nothing for one that is not being served. */
  readonly apis?: ReadonlyMap<string, Catalog | undefined>
  /** Every route by its method and path, tool or not. */
  readonly entries: ReadonlyMap<string, Entry>
  /** The same by method and then by path, which spares the guard from building a key. */
  readonly entriesAt: ReadonlyMap<string, ReadonlyMap<string, Entry>>
  /** By name, in the document's order, and then the composed ones. */
  readonly tools: ReadonlyMap<string, AnyTool>
  readonly prompts: ReadonlyMap<string, Prompt>
  readonly router: Router
  /** What is wrong with the declarations and the curation. Whatever a fault touches is closed or left out. */
  readonly faults: readonly string[]
}

export interface CatalogOptions extends CurationOptions {
  readonly name?: string
  readonly compose?: readonly Composition[]
  readonly prompts?: readonly PromptDeclaration[]
}

export function buildCatalog(snapshot: Snapshot, options: CatalogOptions, warn: (message: string) => void): Catalog {
  const api = readApi(snapshot.document, warn, snapshot.upstream)
  const undocumented = operationsOf(snapshot.hidden ?? [])
  if (snapshot.apiName) assignTo(snapshot.apiName, [...api.operations, ...undocumented])
  const undeclared = new Map(undocumented.map((operation) => [operation.key, operation]))
  for (const { key } of api.operations) undeclared.delete(key)
  const hidden = new Set(undeclared.values())
  const operations = [...api.operations, ...hidden]
  const { compose = [] } = options
  const reserved = [...BUILT_IN_NAMES, ...compose.map(({ name }) => name)]

  const ignoresAccess = options.ignoreExtensions?.includes('x-access')
  const faults = (ignoresAccess ? [] : api.misplacedAccess).map(
    (place) =>
      `The x-access in ${place} has no effect there. Move it to an operation, a path item or the access option.`,
  )
  const rules = [...(snapshot.rules ?? []), ...(ignoresAccess ? [] : demandsOf(snapshot.hidden ?? []))]
  const { untrusted, hosts } = snapshot
  const sources = { operations, hidden, reserved, options, rules, untrusted, hosts, warnInApp: snapshot.hidden && warn }
  const entries = readEntries(sources, faults).map((entry) => asTool(snapshot.restrict?.(entry) ?? entry, faults))
  faults.push(...redactionFaults(options, operations, warn))
  const routed = new Map(entries.filter((entry) => entry instanceof Tool).map((tool) => [tool.name, tool]))
  const { tools, prompts } = withWorkflows(routed, options, faults, warn)
  const name = options.name ?? api.title
  return { api, name, ...indexOf(entries), tools, prompts, router: createRouter(operations), faults }
}

export function indexOf(all: readonly Entry[]): Pick<Catalog, 'entries' | 'entriesAt'> {
  const entries = new Map<string, Entry>()
  const entriesAt = new Map<string, Map<string, Entry>>()
  for (const entry of all) {
    const { key, method, api, path } = entry.operation
    entries.set(key, entry)
    entriesAt.set(method, (entriesAt.get(method) ?? new Map()).set(mountOf(api) + path, entry))
  }
  return { entries, entriesAt }
}

/** The routes' tools with the composed ones, and the prompts. What is at fault is left out, and added to `faults`. */
export function withWorkflows(
  routed: ReadonlyMap<string, Tool>,
  { compose = [], prompts = [] }: CatalogOptions,
  faults: string[],
  warn: (message: string) => void,
): Pick<Catalog, 'tools' | 'prompts'> {
  const names = [...BUILT_IN_NAMES, ...compose.map(({ name }) => name)]
  const tools = new Map<string, AnyTool>(routed)
  for (const composition of compose) {
    const { name } = composition
    const wrong = names.indexOf(name) === names.lastIndexOf(name) && !routed.has(name) ? [] : ['its name is taken.']
    const tool = composeTool(composition, routed, wrong, warn)
    if (wrong.length === 0) tools.set(name, tool)
    faults.push(...wrong.map((fault) => `The composed tool ${name}: ${fault}`))
  }
  return { tools, prompts: readPrompts(prompts, tools, faults) }
}

/** The entry of a route that no snapshot has named. */
export function entryOfStray(route: HiddenRoute, { access, scopesFrom }: CurationOptions): Entry | undefined {
  const operations = operationsOf([route])
  return readEntries({ operations, hidden: new Set(operations), reserved: [], options: { access, scopesFrom } }, [])[0]
}

/** Whether an `access` rule is written for this very route or, if it is a catch-all, for a path under it. */
export const isRuled = ({ path }: HiddenRoute, { access = [] }: CurationOptions): boolean =>
  access
    .flatMap((rule) => listFrom(rule.path))
    .some((named) => named === path || (path.endsWith('*') && `${named}/`.startsWith(path.slice(0, -1))))

export function refuseFaults({ faults }: Catalog): void {
  if (faults.length === 0) return
  const message = faults.length === 1 ? faults.join('') : `${faults.length} faults:\n- ${faults.join('\n- ')}`
  throw new SurfaceError('INVALID_CURATION', message, { details: { faults } })
}

/** A hidden route can share its method and path with another route, and what it demands must not be lost to that one. */
const demandsOf = (routes: readonly HiddenRoute[]): RouteRule[] =>
  routes.flatMap(({ method, path, declared }) => {
    const access = (declared as RouteExtensions | undefined)?.['x-access']
    return access === undefined || access === 'public' ? [] : [{ method, path, access }]
  })

function operationsOf(routes: readonly HiddenRoute[]): readonly Operation[] {
  if (routes.length === 0) return []
  const paths: Record<string, { additionalOperations: Record<string, object> }> = Object.create(null)
  for (const { method, path, declared = {} } of routes) {
    const item = paths[path] ?? { additionalOperations: {} }
    item.additionalOperations[method] ??= declared
    paths[path] = item
  }
  // Nobody wrote these as a document, so their flaws are nobody's to fix.
  return readApi({ openapi: '3.2.0', paths }, () => {}).operations
}

function asTool(entry: Entry, faults: string[]): Entry {
  if (entry.skipped) return entry
  const tool = new Tool(entry)
  const wrong = curationFaults(tool)
  if (wrong.length === 0) return tool
  faults.push(...wrong.map((fault) => `${entry.name} (${entry.operation.key}): ${fault}`))
  const because = 'its curation is invalid'
  return { ...entry, skipped: because, rule: { ...entry.rule, closed: { to: 'agents', because } } }
}
