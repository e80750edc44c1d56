import type { Actor, Missing, Rule } from '../../access/authorize.ts'
import { singleSpaced } from '../../base/wording.ts'
import { estimateTokens, listingOf } from '../../catalog/listing.ts'
import { mountOf } from '../../catalog/namespace.ts'
import { bindingsOf } from '../../identity/actors.ts'
import type { CatalogTool } from './tool.ts'

const LONGEST_SUMMARY = 200

export interface ToolReport {
  readonly name: string
  readonly summary: string
  /** Null for a composed tool, which has `steps` instead. */
  readonly method: string | null
  /** As the HTTP door takes it. */
  readonly path: string | null
  /** Where a gateway has several: the API of its route, or those of its steps. */
  readonly apis?: readonly string[]
  readonly steps?: readonly string[]
  readonly resource: string
  readonly reads: boolean
  readonly access: Pick<Rule, 'public' | 'scopes' | 'permissions' | 'roles' | 'unbound' | 'pathParameters'>
  readonly listed: boolean
  readonly confirm: boolean
  /** An agent's call waits until a person approves it. */
  readonly approval: boolean
  /** The fields of its answers that agents do not get. */
  readonly redact: readonly string[]
  /** The size of its entry in the list, and a rough count of the model tokens in it. */
  readonly bytes: number
  readonly tokens: number
  readonly allowed: boolean
  readonly reason: string
  readonly missing: Missing
}

export const sizeOf = (json: string) => ({ bytes: Buffer.byteLength(json), tokens: estimateTokens(json) })

export function summaryOf(description: string): string {
  const line = singleSpaced(description.slice(0, 2 * LONGEST_SUMMARY).replace(/\.?\n\n/, '. '))
  return line.length > LONGEST_SUMMARY ? `${line.slice(0, LONGEST_SUMMARY).replace(/ \S*$/, '')}…` : line
}

export function reportOnTool(tool: CatalogTool, actor: Actor): ToolReport {
  const { name, resource, operation, routes, definition } = tool
  const { allowed, reason, missing } = tool.decide(actor)
  const apis = [...new Set(routes.flatMap((route) => route.operation.api ?? []))]
  return {
    name,
    summary: summaryOf(definition.description),
    method: operation?.method ?? null,
    path: operation ? mountOf(operation.api) + operation.path : null,
    ...(apis.length > 0 && { apis }),
    ...(!operation && { steps: routes.map((route) => route.name) }),
    resource,
    reads: definition.annotations.readOnlyHint,
    access: accessOf(routes.map(({ rule }) => rule)),
    listed: definition.curation.listed !== false,
    confirm: Boolean(definition.curation.confirm),
    approval: routes.some((route) => route.approval),
    redact: [...new Set(routes.flatMap((route) => route.redacted()))],
    ...sizeOf(listingOf(definition, bindingsOf(actor)).json),
    allowed,
    reason,
    missing,
  }
}

/** What one rule demands, or what the steps of a composed tool demand together. */
function accessOf(rules: readonly Rule[]): ToolReport['access'] {
  const all = <T>(pick: (rule: Rule) => readonly T[]) => [...new Set(rules.flatMap(pick))]
  const [only] = rules
  return {
    public: rules.every((rule) => rule.public),
    scopes: only && rules.length === 1 ? only.scopes : [all((rule) => (rule.public ? [] : (rule.scopes[0] ?? [])))],
    permissions: all((rule) => rule.permissions),
    roles: all((rule) => rule.roles),
    unbound: rules.every((rule) => rule.unbound),
    pathParameters: all((rule) => rule.pathParameters),
  }
}
