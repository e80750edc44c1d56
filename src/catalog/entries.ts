import type { Rule } from '../access/authorize.ts'
import { append } from '../base/multimap.ts'
import { didYouMean } from '../base/nearest.ts'
import type { Operation } from '../openapi/api.ts'
import {
  type CurationOptions,
  listFrom,
  type RouteRule,
  type SharedSelector,
  type ToolCuration,
} from './declarations.ts'
import { preferredName, settleNames } from './names.ts'
import { ownKeyOf, toolPrefixOf, within } from './namespace.ts'
import { danglingSelectors } from './rules/dangling.ts'
import { type Approval, approvalOf, overwriteQuestion, redactedBy } from './rules/oversight.ts'
import { onlyReads } from './rules/reads.ts'
import { UNDOCUMENTED } from './rules/request-path.ts'
import { layered, type Route, readRoutes } from './rules/routes.ts'
import { inferredScopes, type RuleParts, type Rules, resourceOf, rulesOf, securityScopes } from './rules.ts'
import { DEFAULT_SKIP_TAGS, hasWord, loosely, type Named, selects } from './selectors.ts'

/** An operation with all that the route and the options say about it. */
export interface Entry extends Rules {
  readonly name: string
  readonly operation: Operation
  readonly resource: string
  /** It changes nothing, by its method or by the `reads` option. */
  readonly reads: boolean
  readonly ruleParts: RuleParts
  readonly approval?: Approval | undefined
  /** The fields of its answers that agents never get, in order. Worked out on first use. */
  readonly redacted: () => readonly string[]
  readonly curation: ToolCuration
  /** Why it is no tool. */
  readonly skipped: string | undefined
}

interface Draft extends Named {
  readonly route: Route
  /** The route's own, with the options' over it. */
  readonly curation: ToolCuration
  /** `names` without one that the options gave it. */
  readonly aliases: readonly string[]
  readonly skipped: string | undefined
  /** Its host is not known, so not even a person's request can be sent. */
  readonly isUnreachable: boolean
}

export interface EntrySources {
  readonly operations: readonly Operation[]
  /** Routes that the app serves and its document leaves out. */
  readonly hidden: ReadonlySet<Operation>
  /** Names that other tools have taken. */
  readonly reserved: readonly string[]
  readonly options: CurationOptions
  readonly rules?: readonly RouteRule[] | undefined
  readonly untrusted?: boolean | undefined
  readonly hosts?: readonly string[] | undefined
  /** Given in an app, where an `access` rule may name a path that no route has. */
  readonly warnInApp?: ((message: string) => void) | undefined
}

/** One entry for each operation. Whatever is wrong with a declaration or an option is added to `faults`. */
export function readEntries(sources: EntrySources, faults: string[]): Entry[] {
  const { reserved, options } = sources
  const routes = readRoutes(sources, faults)
  // Options call a tool by the name that it would have without them.
  const plain = routes.map(({ name, operation }) => ({ name, key: ownKeyOf(operation), rank: 1 }))
  const derived = settleNames(plain, reserved)
  const shortened = options.maxNameLength ? settleNames(plain, reserved, options.maxNameLength) : derived
  const taken = new Set(derived)
  const drafts = routes.map((route, at) => draftOf(route, [derived[at], shortened[at]] as string[], taken, sources))
  const claims = drafts.map(({ route, operation, curation, skipped }) => ({
    name: toolPrefixOf(operation.api) + (curation.name ? preferredName(operation, curation.name) : route.name),
    key: operation.key,
    rank: skipped ? 0 : curation.name ? 2 : 1,
  }))
  const names = settleNames(claims, reserved, options.maxNameLength)
  faults.push(...danglingSelectors(options, drafts, sources.warnInApp), ...danglingTools(options, drafts))

  const getsAt = new Map<string, Draft[]>()
  for (const draft of drafts) if (draft.operation.method === 'GET') append(getsAt, loosely(draft.operation.path), draft)
  return drafts.map((draft, at) => {
    const gets = draft.operation.method === 'PUT' ? getsAt.get(loosely(draft.operation.path)) : undefined
    return entryOf(draft, names[at] as string, curationOf(draft, gets, options), options)
  })
}

/** `gets` read the record that this operation replaces. */
function curationOf(draft: Draft, gets: readonly Draft[] | undefined, options: CurationOptions): ToolCuration {
  const { confirm: own, outputSchema = options.outputSchema } = draft.curation
  const confirm = own ?? selects(options.confirm, draft)
  const mustConfirm = listFrom<SharedSelector>(options.confirm).some((one) => one.isShared && selects(one, draft))
  const curation = { ...draft.curation, confirm: confirm || mustConfirm, outputSchema }
  if (!gets || own === false || typeof own === 'string') return curation
  let question: string | false | undefined
  return {
    ...curation,
    // It takes their schemas, which a start leaves unread.
    get confirm() {
      question ??= overwriteQuestion(draft, gets, options)
      return question || curation.confirm
    },
  }
}

function entryOf(draft: Draft, name: string, curation: ToolCuration, options: CurationOptions): Entry {
  const { operation, skipped } = draft
  const resource = resourceOf(operation)
  const reads = onlyReads(draft, options)
  const ruleParts = rulePartsOf(draft, inferredScopes(resource, reads), options)
  const { rule, ruleForPeople } = rulesOf(ruleParts)
  let redacted: readonly string[] | undefined
  return {
    name,
    operation,
    resource: within(operation.api, resource),
    reads,
    ruleParts,
    rule,
    ruleForPeople,
    approval: approvalOf(draft, options),
    redacted() {
      redacted ??= redactedBy(draft, options)
      return redacted
    },
    curation,
    skipped,
  }
}

function rulePartsOf(draft: Draft, scopes: Rule['scopes'], options: CurationOptions): RuleParts {
  const { operation, skipped, curation, isUnreachable } = draft
  const { access, enforcedByApp, broken } = draft.route
  return {
    own: curation.scope === undefined ? access : [...access, { scope: curation.scope }],
    enforcedByApp,
    selected: options.access?.filter((rule) => selects(rule, draft)) ?? [],
    scopes,
    security: options.scopesFrom === 'security' ? securityScopes(operation) : [],
    pathParameters: operation.pathParameters,
    api: operation.api,
    closed: skipped ? { to: broken || isUnreachable ? 'everyone' : 'agents', because: skipped } : undefined,
  }
}

function draftOf(
  route: Route,
  derivedNames: readonly string[],
  taken: ReadonlySet<string>,
  { hidden, hosts, options }: EntrySources,
): Draft {
  const { operation, broken } = route
  const key = ownKeyOf(operation)
  const own = [route.name].concat(derivedNames, operation.operationId ?? key, key)
  const inFull = (name: string) => [toolPrefixOf(operation.api) + name].filter((full) => !taken.has(full))
  const aliases = operation.api ? [...own, ...derivedNames.flatMap(inFull)] : own
  const { tools } = options
  const configured = tools
    ? [...new Set(aliases)].flatMap((alias) => (Object.hasOwn(tools, alias) ? [tools[alias]] : []))
    : []
  const curation = configured.reduce<ToolCuration>((base, over) => (over ? layered(base, over) : base), route.curation)
  const names = curation.name ? [...own, curation.name, preferredName(operation, curation.name)] : own
  const fullNames = operation.api
    ? [...derivedNames, preferredName(operation, curation.name)].flatMap(inFull)
    : undefined
  const named = { operation, names, fullNames }

  const skipTags = options.skipTags ?? DEFAULT_SKIP_TAGS
  const tag = operation.tags.find((each) => hasWord(skipTags, each))
  const { otherHost } = operation
  const isUnreachable = otherHost !== undefined && hosts?.includes(otherHost) === false
  const skipped =
    (broken && 'its declaration is invalid') ||
    (hidden.has(operation) && UNDOCUMENTED) ||
    route.marked ||
    (tag !== undefined && `tagged ${tag}`) ||
    ((configured.includes(false) || selects(options.exclude, named)) && 'excluded by the configuration') ||
    (options.include && !selects(options.include, named) && 'not included by the configuration') ||
    (isUnreachable && `its host is ${otherHost}, which "hosts" does not map`) ||
    undefined
  return { route, operation, names, fullNames, aliases, curation, skipped, isUnreachable }
}

function danglingTools({ tools }: CurationOptions, drafts: readonly Draft[]): string[] {
  if (!tools) return []
  const known = new Set(drafts.flatMap(({ aliases }) => aliases))
  return Object.keys(tools)
    .filter((key) => !known.has(key))
    .map((key) => `tools: no operation is called ${JSON.stringify(key)}.${didYouMean(key, known)}`)
}
