import type { Requirement, Rule } from '../access/authorize.ts'
import { NO_GRANTS } from '../access/grants.ts'
import { isManagementScope } from '../access/scopes.ts'
import { BoundedMap } from '../base/bounded-map.ts'
import { isAscii, unaccented } from '../base/wording.ts'
import type { Operation } from '../openapi/api.ts'
import { type Access, type AccessRule, listFrom, type Selector } from './declarations.ts'
import { asciiWords } from './names.ts'
import { within } from './namespace.ts'
import { isWithin, namesOneByOne } from './selectors.ts'

const PREFIX_SEGMENT = /^(?:api|v\d+(?:[._p]\d+)*(?:(?:alpha|beta)\d*)?|\d+(?:[.-]\d+)*)$/i

/** A scope is ASCII, so a name in another script is kept apart from its neighbours by percent-encoding. */
function kebab(name: string): string {
  if (isAscii(name) || !/(?![a-z])\p{L}/iu.test(unaccented(name))) return asciiWords(name).join('-')
  return encodeURIComponent((name.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).join('-'))
}

// Thousands of operations share a few tags.
const resources = new BoundedMap<string, string>(1024)
const resourceOfTag = (tag: string) => resources.get(tag) ?? resources.set(tag, apartFromManagement(kebab(tag)))

/** The first tag, else the first literal path segment after `api` and a version. */
export const resourceOf = ({ tags, path }: Operation): string => resourceOfTag(tags[0] ?? '') || resourceOfPath(path)

export function resourceOfPath(path: string): string {
  for (const segment of (path.split(/[?#]/, 1)[0] ?? '').split('/')) {
    const resource = segment && !segment.includes('{') && !PREFIX_SEGMENT.test(segment) && kebab(segment)
    if (resource) return apartFromManagement(resource)
  }
  return 'root'
}

/** An API's own Tokens or Audit routes must not share a scope with the management of the surface. */
const apartFromManagement = (resource: string) =>
  isManagementScope(`${resource}:read`) || isManagementScope(`${resource}:write`) ? `api-${resource}` : resource

export const inferredScopes = (resource: string, reads: boolean): Rule['scopes'] => [
  [`${resource}:${reads ? 'read' : 'write'}`],
]

/** The alternatives that name scopes. One with none, such as an API key, would let any token through. */
export const securityScopes = ({ security }: Operation): Rule['scopes'] =>
  security
    .map((schemes) => Object.values(schemes).flat())
    .filter(({ length }) => length > 0)
    .map((all) => all.map((one) => (isManagementScope(one) ? `api-${one}` : one)))

/** What the matching rules of the `access` option come to, in their order. */
export function accessFrom(matching: readonly AccessRule[]): Access[] {
  const isExcepted = (rule: AccessRule, at: number) =>
    matching.some((later, index) => index > at && later.access === 'public' && isExceptionTo(rule, later))
  return matching.filter((rule, at) => !isExcepted(rule, at)).map(({ access }) => access)
}

/** A `public` rule that merely overlaps another must not lift it by accident. */
const isExceptionTo = (rule: Selector, later: Selector) => namesOneByOne(later) || isWithin(later, rule)

/** What holds before any rule is declared. */
interface Defaults extends Partial<Pick<Rule, 'pathParameters' | 'closed'>> {
  /** Stands in until a rule names a scope. */
  readonly scopes: Rule['scopes']
  /** The document's own alternatives, to which a named scope adds. */
  readonly security?: Rule['scopes']
  /** Every scope, inferred or named, is this API's own. */
  readonly api?: string | undefined
}

/** Rules only add up: all that any of them demands must hold, and `public` counts only where none demands anything. */
export function sumOf(
  rules: readonly Access[],
  { scopes, security = [], pathParameters = [], closed, api }: Defaults,
): Rule {
  const demands = rules.filter((access) => access !== 'public')
  const named = gathered(demands, 'scope')
  const alternatives = security.length > 0 ? security : named.length > 0 ? [[]] : scopes
  const needed = named.length > 0 ? alternatives.map((all) => [...new Set([...all, ...named])]) : alternatives
  const { permissions, roles } = grantsOf(demands)
  return {
    public: rules.length > 0 && demands.length === 0 && closed?.to !== 'everyone',
    scopes: api ? needed.map((all) => all.map((scope) => within(api, scope))) : needed,
    permissions,
    roles,
    unbound: demands.some(({ unbound }) => unbound) && !demands.some(({ unbound }) => unbound === false),
    pathParameters,
    ...(closed && { closed }),
  }
}

/** All that a route's rule is the sum of. */
export interface RuleParts extends Defaults {
  /** From the route, its path item, its groups and its curation. */
  readonly own: readonly Access[]
  readonly enforcedByApp: readonly Access[]
  /** The rules of the `access` option that select it, in their order. */
  readonly selected: readonly AccessRule[]
}

export interface Rules {
  readonly rule: Rule
  /** What the guard asks of a person's HTTP request: `rule`, without what the app enforces itself. */
  readonly ruleForPeople: Rule
}

export function rulesOf(parts: RuleParts, selected = parts.selected): Rules {
  const { own, enforcedByApp } = parts
  const ours = own.concat(accessFrom(selected))
  const rule = sumOf(ours.concat(enforcedByApp), parts)
  return { rule, ruleForPeople: enforcedByApp.length === 0 ? rule : { ...rule, ...grantsOf(ours) } }
}

/** The permissions and roles that some rules demand together. */
export function grantsOf(rules: readonly Access[]): Pick<Rule, 'permissions' | 'roles'> {
  if (rules.length === 0) return NO_GRANTS
  return { permissions: distinct(gathered(rules, 'permission')), roles: distinct(gathered(rules, 'role')) }
}

/** All that some rules name under one key. */
function gathered(rules: readonly Access[], key: 'scope'): string[]
function gathered(rules: readonly Access[], key: 'permission' | 'role'): Requirement[]
function gathered(rules: readonly Access[], key: 'scope' | 'permission' | 'role'): Requirement[] {
  const named: Requirement[] = []
  for (const access of rules) if (access !== 'public') named.push(...listFrom<Requirement>(access[key]))
  return named
}

export const choicesOf = (requirement: Requirement): readonly string[] =>
  typeof requirement === 'string' ? [requirement] : requirement.any

function distinct(requirements: readonly Requirement[]): readonly Requirement[] {
  if (requirements.length < 2 && typeof requirements[0] !== 'object') return requirements
  const byChoices = new Map<string, Requirement>()
  for (const requirement of requirements) {
    const any = [...new Set(choicesOf(requirement))]
    byChoices.set(JSON.stringify(any.toSorted()), any.length === 1 ? (any[0] as string) : { any })
  }
  return [...byChoices.values()]
}
