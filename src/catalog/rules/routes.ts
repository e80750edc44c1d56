import { memoize } from '../../base/memoize.ts'
import { schemaFaults } from '../../exchange/validation/check.ts'
import type { Operation } from '../../openapi/api.ts'
import { hasMark, resembles, spells } from '../../openapi/marks.ts'
import type { Schema } from '../../openapi/schema.ts'
import {
  type Access,
  accessShape,
  type RouteExtensions,
  type RouteRule,
  type ToolCuration,
  toolShape,
} from '../declarations.ts'
import type { EntrySources } from '../entries.ts'
import { preferredName } from '../names.ts'

/** What an operation, its path item and its adapter declare, before the options have a say. */
export interface Route {
  readonly operation: Operation
  readonly name: string
  readonly access: readonly Access[]
  readonly enforcedByApp: readonly Access[]
  readonly curation: ToolCuration
  /** How it is marked as no tool. */
  readonly marked: string | undefined
  readonly broken: boolean
}

const EXTENSIONS = ['x-access', 'x-tool', 'x-internal']

export function readRoutes(sources: EntrySources, faults: string[]): Route[] {
  // Thousands of operations share a few extensions, most of them meant for other programs.
  const mayBeOurs = memoize((key: string) => EXTENSIONS.some((name) => resembles(key, name)))
  const unclaimed = new Map<string, RouteRule[]>()
  for (const rule of sources.rules ?? []) {
    const key = `${rule.method.toUpperCase()} ${rule.path}`
    unclaimed.set(key, [...(unclaimed.get(key) ?? []), rule])
  }
  const routes = sources.operations.map((operation) => {
    const rules = unclaimed.get(operation.key) ?? []
    unclaimed.delete(operation.key)
    const layers = operation.extensionLayers.filter((layer) => Object.keys(layer).some(mayBeOurs))
    return readRoute(operation, layers, rules, sources, faults)
  })
  for (const key of unclaimed.keys()) faults.push(`${key}: a rule is declared for it, but no such route is known.`)
  return routes
}

function readRoute(
  operation: Operation,
  written: Operation['extensionLayers'],
  rules: RouteRule[],
  sources: EntrySources,
  faults: string[],
): Route {
  const wrong: string[] = []
  const layers = written.map((layer) => readExtensions(layer, sources, wrong))
  if (wrong.length === 0) for (const { access } of rules) wrong.push(...schemaFaults(accessShape, access, 'its rule'))
  for (const fault of wrong) faults.push(`${operation.key}: ${fault}`)
  const broken = wrong.length > 0

  const access: Access[] = []
  const enforcedByApp: Access[] = []
  let curation: ToolCuration = {}
  let marked: string | undefined
  for (const rule of broken ? [] : rules) (rule.enforcedByApp ? enforcedByApp : access).push(rule.access)
  for (const { 'x-access': declared, 'x-tool': tool, 'x-internal': isInternal } of broken ? [] : layers) {
    if (typeof tool === 'object') curation = layered(curation, tool)
    if (typeof tool === 'object' && tool.scope) access.push({ scope: tool.scope })
    if (declared && !(sources.untrusted && declared === 'public')) access.push(declared)
    if (tool === false) marked = 'marked x-tool: false'
    if (isInternal) marked ??= 'marked x-internal'
  }
  // It would lift the `confirm` option.
  if (sources.untrusted && !curation.confirm) curation = { ...curation, confirm: undefined }
  return { operation, name: preferredName(operation, curation.name), access, enforcedByApp, curation, marked, broken }
}

function readExtensions(layer: Operation['extensions'], { options }: EntrySources, wrong: string[]): RouteExtensions {
  const { 'x-access': access, 'x-tool': tool, ...others } = layer
  const isIgnored = (name: keyof RouteExtensions) => options.ignoreExtensions?.includes(name)
  function checked<Name extends keyof RouteExtensions>(name: Name, shape: Schema, value: unknown) {
    if (isIgnored(name)) return undefined
    const faults = value === undefined ? [] : schemaFaults(shape, value, name)
    for (const key in others)
      if (resembles(key, name) && (spells(key, name) || schemaFaults(shape, others[key], key).length === 0))
        faults.push(`${key} is not read. Did you mean "${name}"?`)
    for (const fault of faults)
      wrong.push(`${fault} If the document means something else by it, set ignoreExtensions: [${name}].`)
    return value as RouteExtensions[Name]
  }
  return {
    'x-access': checked('x-access', accessShape, access),
    'x-tool': checked('x-tool', toolShape, tool),
    'x-internal': !isIgnored('x-internal') && hasMark(others, 'x-internal'),
  }
}

/** One curation over another. */
export function layered(base: ToolCuration, over: ToolCuration): ToolCuration {
  const both = { ...base, ...over, annotations: { ...base.annotations, ...over.annotations } }
  if (!base.arguments || !over.arguments) return both
  const merged = { ...base.arguments }
  for (const [name, given] of Object.entries(over.arguments)) {
    // A new description must not lift a value that the route has fixed.
    const [below, above] = [merged[name], given].map((one) => (typeof one === 'string' ? { description: one } : one))
    merged[name] = { ...below, ...above }
  }
  return { ...both, arguments: merged }
}
