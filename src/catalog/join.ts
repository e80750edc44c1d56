import { SurfaceError } from '../base/errors.ts'
import type { Router } from '../exchange/router.ts'
import { type Catalog, type CatalogOptions, indexOf, withWorkflows } from './catalog.ts'
import type { Composition } from './composition.ts'
import { apiAt, belowMount, toolPrefixOf } from './namespace.ts'
import type { Tool } from './tool.ts'

/** The catalogue of each API by its name, or nothing for one that cannot be served now. */
export type Parts = NonNullable<Catalog['apis']>

/** One catalogue of several APIs. It shares their entries, so an API that has not changed is not derived again. */
export function joinCatalogs(apis: Parts, options: CatalogOptions, warn: (message: string) => void): Catalog {
  const served = [...apis.values()].filter((part) => part !== undefined)
  const routed = new Map(served.flatMap(({ tools }) => [...tools]))
  const operations = served.flatMap(({ api }) => api.operations)
  const faults: string[] = []
  return {
    api: { title: '', version: '', operations, securitySchemes: new Map(), misplacedAccess: [] },
    name: options.name ?? 'onesurface',
    apis,
    ...indexOf(served.flatMap(({ entries }) => [...entries.values()])),
    ...withWorkflows(routed as Map<string, Tool>, withoutAbsent(options, apis), faults, warn),
    router: routerOver(apis),
    faults: [...faults, ...absentAmong(apis).map(absence)],
  }
}

export const absentAmong = (apis: Parts | undefined): string[] =>
  [...(apis ?? [])].flatMap(([name, part]) => (part ? [] : name))

export const absence = (api: string): string => `The API ${api} is not being served.`

/** For a caller, who is not told why. */
export const unavailableApi = (api: string): SurfaceError =>
  new SurfaceError('UNAVAILABLE', `${absence(api)} Try again shortly.`, { headers: { 'retry-after': '5' } })

/** The API that a tool's name points to, if it is not being served. */
export const absentApiOf = (apis: Parts | undefined, tool: string): string | undefined =>
  absentAmong(apis).find((api) => tool.startsWith(toolPrefixOf(api)))

const toolsUsedBy = (composition: Composition) =>
  'steps' in composition ? composition.steps.map(({ tool }) => tool) : (composition.uses ?? [])

/** What needs an absent API is not at fault. It comes back with that API. */
function withoutAbsent({ compose = [], prompts = [] }: CatalogOptions, apis: Parts): CatalogOptions {
  const waiting = compose.filter((each) => toolsUsedBy(each).some((tool) => absentApiOf(apis, tool)))
  const isAway = (tool: string) => absentApiOf(apis, tool) || waiting.some(({ name }) => name === tool)
  return {
    compose: compose.filter((each) => !waiting.includes(each)),
    prompts: prompts.filter(({ uses }) => !uses.some(isAway)),
  }
}

/** It matches paths that begin with an API's name, and judges the hazards of a path as the API will get it. */
function routerOver(apis: Parts): Router {
  const routerOf = (api = '') => apis.get(api)?.router
  return {
    match: (method, path) => routerOf(apiAt(path))?.match(method, belowMount(apiAt(path), path)),
    methodsAt: (path) => routerOf(apiAt(path))?.methodsAt(belowMount(apiAt(path), path)) ?? [],
    hazard: (operation, path) => (routerOf(operation.api) as Router).hazard(operation, path),
  }
}
