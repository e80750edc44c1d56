import { nameOf, type Requirement, type Rule } from '../../access/authorize.ts'
import { SurfaceError } from '../../base/errors.ts'
import { stringifyExact } from '../../base/exact-json.ts'
import { inKeyOrder, isObject, type JsonObject, objectOf } from '../../base/json.ts'
import { parseText } from '../../base/parse-text.ts'
import { schemaFaults } from '../../exchange/validation/check.ts'
import { isRead } from '../../openapi/api.ts'
import type { AnyTool, Catalog } from '../catalog.ts'
import { requirementShape } from '../declarations.ts'
import { inputOptions } from '../listing.ts'
import type { Prompt } from '../prompts.ts'
import { wholeInput } from '../schema/input.ts'
import { closedObject, flag, listOf, mapOf, text } from '../settings-schema.ts'

const LOCK_VERSION = 1

/** Lock files written by 0.1 list our own `_fields` among the arguments, with this description. */
const OWN_FIELDS = 'Return only these dotted paths, e.g. items.id'

/** What agents can do with an API, as a file to review and commit. Empty and false members are left out. */
export interface Lock {
  readonly lockVersion: number
  readonly tools: Readonly<Record<string, LockedTool>>
  /** By method and path. People can still call these, and anyone can if they are public. */
  readonly skipped: Readonly<Record<string, LockedAccess>>
  readonly prompts?: Readonly<Record<string, LockedPrompt>>
}

export interface LockedPrompt {
  /** The tools that a caller must be allowed, to see it. */
  readonly uses: readonly string[]
  readonly required?: readonly string[]
  readonly optional?: readonly string[]
  readonly text: string
}

export interface LockedTool {
  /** Method and path. A composed tool has `steps` instead, and the access of those. */
  readonly route?: string
  readonly steps?: readonly string[]
  readonly access?: LockedAccess
  /** It counts as a read although its method says otherwise. */
  readonly reads?: boolean
  readonly confirm?: boolean
  /** Who approves its calls: those who meet a rule, or the token's owner. */
  readonly approval?: LockedAccess | 'owner'
  readonly redact?: readonly string[]
  readonly fixed?: JsonObject
  readonly unlisted?: boolean
  readonly input: JsonObject
}

export type LockedAccess = Partial<Pick<Rule, 'public' | 'scopes' | 'permissions' | 'roles' | 'unbound'>>

const accessShape = closedObject<LockedAccess>({
  public: flag,
  scopes: listOf(listOf(text)),
  permissions: listOf(requirementShape),
  roles: listOf(requirementShape),
  unbound: flag,
})

const toolShape = closedObject<LockedTool>(
  {
    route: text,
    steps: listOf(text),
    access: accessShape,
    reads: flag,
    confirm: flag,
    approval: { anyOf: [{ type: 'string', enum: ['owner'] }, accessShape] },
    redact: listOf(text),
    fixed: mapOf({}),
    unlisted: flag,
    input: mapOf({}),
  },
  ['input'],
)

const promptShape = closedObject<LockedPrompt>(
  { uses: listOf(text), required: listOf(text), optional: listOf(text), text },
  ['uses', 'text'],
)

const lockShape = closedObject<Lock>(
  {
    lockVersion: { const: LOCK_VERSION },
    tools: mapOf(toolShape),
    skipped: mapOf(accessShape),
    prompts: mapOf(promptShape),
  },
  ['lockVersion', 'tools', 'skipped'],
)

/** The lock file's text. It does not depend on the order of anything in the document, except enums. */
export function writeLock(catalog: Catalog): string {
  const prompts = [...catalog.prompts].map(([name, prompt]) => [name, lockedPrompt(prompt)])
  const lock = {
    ...lockOf(catalog, lockedInput),
    prompts: prompts.length > 0 ? inKeyOrder(Object.fromEntries(prompts)) : undefined,
  }
  return `${stringifyExact(lock, 2)}\n`
}

/** The part of the lock that says who may call what. */
export function lockOf({ tools, entries }: Catalog, inputOf: (tool: AnyTool) => JsonObject): Lock {
  const locked = [...tools].map(([name, tool]) => [name, { ...lockedTool(tool), input: inputOf(tool) }])
  const skipped = [...entries].filter(([, entry]) => entry.skipped).map(([key, { rule }]) => [key, lockedAccess(rule)])
  return {
    lockVersion: LOCK_VERSION,
    tools: inKeyOrder(Object.fromEntries(locked)) as Lock['tools'],
    skipped: inKeyOrder(Object.fromEntries(skipped)) as Lock['skipped'],
  }
}

export async function readLock(content: string, file: string): Promise<Lock> {
  const lock = await parseText(content, file, 'INVALID_LOCK_FILE')
  const version = isObject(lock) ? lock.lockVersion : undefined
  if (typeof version === 'number' && version > LOCK_VERSION)
    throw new SurfaceError(
      'INVALID_LOCK_FILE',
      `${file} has lock version ${version}, and this Onesurface reads up to ${LOCK_VERSION}. Upgrade Onesurface.`,
    )
  const [fault] = schemaFaults(lockShape, lock, '')
  if (fault) throw new SurfaceError('INVALID_LOCK_FILE', `${file} is no lock file of Onesurface. ${fault}`)
  for (const { input } of Object.values((lock as Lock).tools)) {
    const properties = objectOf(input.properties)
    if (objectOf(properties._fields).description === OWN_FIELDS) delete properties._fields
  }
  return lock as Lock
}

const sorted = (names: readonly string[]) => (names.length > 0 ? names.toSorted() : undefined)

function inOrder(requirements: readonly Requirement[]): Requirement[] {
  const each = requirements.map((one) => (typeof one === 'string' ? one : { any: one.any.toSorted() }))
  return each.sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1))
}

function lockedAccess({ scopes, permissions, roles, unbound, ...rule }: Rule): LockedAccess {
  if (rule.public) return { public: true }
  return {
    ...(scopes.length > 0 && { scopes: scopes.map((together) => together.toSorted()).sort() }),
    ...(permissions.length > 0 && { permissions: inOrder(permissions) }),
    ...(roles.length > 0 && { roles: inOrder(roles) }),
    ...(unbound && { unbound }),
  }
}

function lockedTool(tool: AnyTool): Omit<LockedTool, 'input'> {
  const common = {
    confirm: Boolean(tool.curation.confirm) || undefined,
    unlisted: tool.curation.listed === false || undefined,
  }
  if ('steps' in tool) return { ...common, steps: sorted(tool.steps.map(({ name }) => name)) }
  const { operation, approval } = tool
  const fixed = tool.fixed.map(({ argument, value }) => [argument.name, value])
  return {
    ...common,
    route: operation.key,
    access: lockedAccess(tool.rule),
    reads: (tool.reads && !isRead(operation.method)) || undefined,
    approval: approval && (approval.by ? lockedAccess(approval.by) : 'owner'),
    redact: sorted(tool.redacted()),
    fixed: fixed.length > 0 ? Object.fromEntries(fixed) : undefined,
  }
}

function lockedPrompt({ uses, arguments: all, text }: Prompt): LockedPrompt {
  const named = (required: boolean) => sorted(all.filter((each) => each.required === required).map(({ name }) => name))
  return { uses: uses.map(({ name }) => name).sort(), required: named(true), optional: named(false), text }
}

/** Only the API's own arguments: those that Onesurface adds change with its version, and not with the API. */
const lockedInput = (tool: AnyTool) =>
  withSortedRequired(wholeInput(tool.signature, { ...inputOptions(tool, {}), extra: {} })) as JsonObject

function withSortedRequired(value: unknown, key?: string): unknown {
  if (Array.isArray(value)) return key === 'required' ? value.toSorted() : value.map((item) => withSortedRequired(item))
  if (!isObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, withSortedRequired(member, name)]))
}
