import type { Requirement } from '../access/authorize.ts'
import type { Schema } from '../openapi/schema.ts'
import { LONGEST_NAME } from './names.ts'
import { closedObject, flag, listOf, mapOf, oneOrMany, scope, text } from './settings-schema.ts'

/** An operation's `x-access`. All that it names must hold. */
export type Access = 'public' | AccessDemands

/** A rule that an adapter found above or beside a route. */
export interface RouteRule {
  readonly method: string
  /** As the document spells it. */
  readonly path: string
  readonly access: Access
  /** The app's own check holds people to it, so the guard leaves their HTTP requests to that check. */
  readonly enforcedByApp?: boolean
}

export interface AccessDemands {
  /** Replaces the inferred `resource:read` or `resource:write`. Where several rules name scopes, all are needed. */
  readonly scope?: string | readonly string[]
  /** A list demands all of its members. Of `{ any: [...] }`, one will do. */
  readonly permission?: Requirement | readonly Requirement[]
  readonly role?: Requirement | readonly Requirement[]
  /** Lets bound tokens call it although its path lacks their parameter, unless another rule says false. */
  readonly unbound?: boolean
}

/** An operation's `x-tool`: prose and presentation, never a schema. */
export interface ToolCuration {
  readonly name?: string
  readonly title?: string
  readonly description?: string
  /** By argument name. A string is its description. */
  readonly arguments?: Readonly<Record<string, string | ArgumentCuration>>
  readonly annotations?: Partial<Annotations>
  /** Replaces the inferred scope, at both doors. It adds to those that rules name. */
  readonly scope?: string | readonly string[]
  /** False keeps the tool out of lists and search. Composed tools can still use it. */
  readonly listed?: boolean
  /** Stays in the list in search mode. */
  readonly pinned?: boolean
  /** Asks the user before each call. A string is the question. */
  readonly confirm?: boolean | string
  /** The default of `_fields`. */
  readonly fields?: readonly string[]
  /** Lists an `outputSchema` and returns structured content. */
  readonly outputSchema?: boolean
}

export interface ArgumentCuration {
  readonly description?: string
  /** Hides the argument, and holds agents to this value at both doors. */
  readonly value?: unknown
}

/** MCP's hints on what a tool does. The defaults follow from its method. */
export interface Annotations {
  readonly readOnlyHint: boolean
  readonly destructiveHint: boolean
  readonly idempotentHint: boolean
  readonly openWorldHint: boolean
}

/** What a route may declare. */
export interface RouteExtensions {
  readonly 'x-access'?: Access
  readonly 'x-tool'?: ToolCuration | boolean
  readonly 'x-internal'?: boolean
}

/** Picks operations. Each key given must match, and a list matches by any of its members. */
export interface Selector {
  /** In any letter case. */
  readonly tag?: string | readonly string[]
  readonly method?: string | readonly string[]
  /** As the document spells it. `*` stands for any text. */
  readonly path?: string | readonly string[]
  /** A tool name or operation id. `*` stands for any text. */
  readonly name?: string | readonly string[]
}

/** One of `confirm` that a gateway gives all its APIs. No tool's own `confirm: false` lifts it. */
export interface SharedSelector extends Selector {
  readonly isShared?: true
}

export type Selection = Selector | readonly Selector[]

/** One entry of the `access` option: what the operations that it selects demand. */
export interface AccessRule extends Selector {
  readonly access: Access
}

/** One entry of the `approve` option: an agent's call to what it selects waits for a person. */
export interface ApprovalRule extends Selector {
  /** What the approver must hold. Without it, the token's owner decides. */
  readonly by?: Approver
}

export type Approver = Pick<AccessDemands, 'role' | 'permission'>

/** One entry of the `redact` option. Without a selector, it holds for every operation. */
export interface RedactionRule extends Selector {
  /** Names of fields, which are withheld at any depth. */
  readonly fields: string | readonly string[]
}

export interface CurationOptions {
  /** Access for groups of operations. Rules add up, but a later, narrower `public` is an exception to earlier ones. */
  readonly access?: readonly AccessRule[]
  /** `security` takes each operation's scopes from the document, where it names any. */
  readonly scopesFrom?: 'inferred' | 'security'
  /** Operations with one of these tags are no tools. The default is Internal, Auth and Meta. */
  readonly skipTags?: readonly string[]
  /** Extensions that the document uses with a meaning of its own. */
  readonly ignoreExtensions?: readonly (keyof RouteExtensions)[]
  /** Only these operations are tools. */
  readonly include?: Selection
  readonly exclude?: Selection
  /** These tools ask the user before each call. */
  readonly confirm?: Selection
  /** These operations only read, whatever their method. A PUT, PATCH or DELETE must be picked by `method` too. */
  readonly reads?: Selection
  /** An agent's call to these runs only once a person has approved it. */
  readonly approve?: ApprovalRule | readonly ApprovalRule[]
  /** Fields of answers that never reach an agent. */
  readonly redact?: RedactionRule | readonly RedactionRule[]
  /** Longer tool names are shortened to this. The default is 64. */
  readonly maxNameLength?: number
  /** Curation by tool name, operation id or `METHOD /path`. It overrides the route's `x-tool`. */
  readonly tools?: Readonly<Record<string, ToolCuration | false>>
  /** The default of each tool's `outputSchema`. */
  readonly outputSchema?: boolean
}

export const requirementShape: Schema = {
  anyOf: [text, closedObject<Exclude<Requirement, string>>({ any: { ...listOf(text), minItems: 1 } }, ['any'])],
}

const grantKeys = { permission: oneOrMany(requirementShape), role: oneOrMany(requirementShape) }

export const accessShape: Schema = {
  anyOf: [
    { type: 'string', enum: ['public'] },
    closedObject<AccessDemands>({
      scope: oneOrMany(scope),
      ...grantKeys,
      unbound: flag,
    }),
  ],
}

export const annotationsShape = closedObject<Annotations>({
  readOnlyHint: flag,
  destructiveHint: flag,
  idempotentHint: flag,
  openWorldHint: flag,
})

/** Any other text is the question. YAML 1.1 read these as false. */
export const confirmShape: Schema = {
  type: ['boolean', 'string'],
  not: { enum: ['no', 'No', 'NO', 'off', 'Off', 'OFF', 'false'] },
}

export const toolShape: Schema = {
  anyOf: [
    flag,
    closedObject<ToolCuration>({
      name: text,
      title: text,
      description: text,
      arguments: mapOf({ anyOf: [text, closedObject<ArgumentCuration>({ description: text, value: {} })] }),
      annotations: annotationsShape,
      scope: oneOrMany(scope),
      listed: flag,
      pinned: flag,
      confirm: confirmShape,
      fields: listOf(text),
      outputSchema: flag,
    }),
  ],
}

const selectorKeys = { tag: oneOrMany(text), method: oneOrMany(text), path: oneOrMany(text), name: oneOrMany(text) }
const selection = oneOrMany({ ...closedObject<Selector>(selectorKeys), minProperties: 1 })

const approver: Schema = { ...closedObject<Approver>(grantKeys), minProperties: 1 }
const oneOrList = (item: Schema): Schema => ({ anyOf: [item, listOf(item)] })

export const curationKeys: Record<keyof CurationOptions, Schema> = {
  access: listOf(closedObject<AccessRule>({ ...selectorKeys, access: accessShape }, ['access'])),
  scopesFrom: { enum: ['inferred', 'security'] },
  skipTags: listOf(text),
  ignoreExtensions: listOf({ type: 'string', enum: ['x-access', 'x-tool', 'x-internal'] }),
  include: selection,
  exclude: selection,
  confirm: selection,
  reads: selection,
  approve: oneOrList({ ...closedObject<ApprovalRule>({ ...selectorKeys, by: approver }), minProperties: 1 }),
  redact: oneOrList(closedObject<RedactionRule>({ ...selectorKeys, fields: oneOrMany(text) }, ['fields'])),
  maxNameLength: { type: 'integer', minimum: 20, maximum: LONGEST_NAME },
  tools: mapOf(toolShape),
  outputSchema: flag,
}

export const descriptionOf = (curated: string | ArgumentCuration | undefined): string | undefined =>
  typeof curated === 'string' ? curated : curated?.description

export const listFrom = <T>(value: T | readonly T[] | undefined): readonly T[] =>
  value === undefined ? [] : Array.isArray(value) ? value : [value as T]
