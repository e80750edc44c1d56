import type { Requirement } from '../access/authorize.ts'
import type { RoleOptions } from '../access/grants.ts'
import type { IntrospectionOptions, OAuthOptions } from '../access/oauth-options.ts'
import type { AgentPrincipal, Grants } from '../access/principal.ts'
import { DURATION_PATTERN } from '../base/duration.ts'
import { misconfigured } from '../base/errors.ts'
import type { Limits } from '../base/limits.ts'
import type { Log } from '../base/log.ts'
import type { CatalogOptions } from '../catalog/catalog.ts'
import { compositionShape } from '../catalog/composition.ts'
import { curationKeys, requirementShape } from '../catalog/declarations.ts'
import { type PromptDeclaration, promptShape } from '../catalog/prompts.ts'
import type { Embed } from '../catalog/search/embeddings.ts'
import { closedObject, flag, listOf, mapOf, oneOrMany, scope, text } from '../catalog/settings-schema.ts'
import { schemaFaults } from '../exchange/validation/check.ts'
import type { OriginOptions } from '../http/origin.ts'
import { type OAuthServerOptions, oauthServerShape } from '../oauth-server/options.ts'
import type { Schema } from '../openapi/schema.ts'
import { type ApprovalOptions, webhookShape } from '../oversight/approval/options.ts'
import type { Store } from '../stores/store.ts'

/** The subject who is signed in, or nothing for a stranger. */
export type SignedIn = string | { readonly subject: string } | null | undefined | false

/** What `grants` is told about the request that it is asked for. */
export interface GrantsContext {
  /** The path parameters of the call. When tools are listed, those that the token is bound to. */
  readonly parameters: Readonly<Record<string, string>>
  /**
   * True when the question is what the subject might do, with any value for a parameter that is not given: nothing runs
   * on that answer. When false, a parameter that is not given is one that the route lacks.
   */
  readonly listing: boolean
}

/** What `grants` gives. False disables the subject, and so its tokens. */
export type Granted = Grants | false | null | undefined

/** The headers by which the app knows a user. Nothing means that the call is refused. */
export type UserHeaders = Readonly<Record<string, string>> | null | undefined | false

/** Bounds the tokens that callers issue through the console and the management API. */
export interface TokenPolicy {
  /** What an issuer must hold. Without this, everyone who is signed in may issue their own. */
  readonly issuedBy?: { readonly role?: Requirement; readonly permission?: Requirement }
  /** Such as `30d`, or `never`. The default is a year for a person, and the life of its own token for an agent. */
  readonly longestLife?: string
}

/** What `createSurface` takes. docs/reference/configuration.md lists each option with its default. */
export interface SurfaceOptions extends CatalogOptions, RoleOptions, OriginOptions, ApprovalOptions {
  /** The server's name, as clients show it. The default is the document's title. */
  readonly name?: string
  readonly version?: string
  /** Advice for the model on the API as a whole. */
  readonly instructions?: string
  /** Where tokens and the audit log live. The default is SQLite, in `onesurface.db`. */
  readonly store?: Store
  /** The app's own sign-in. `native` is the framework's own request or context. */
  authenticate?(request: Request, native: unknown): SignedIn | PromiseLike<SignedIn>
  /** The app's own roles and permissions, read on every request. */
  grants?(subject: string, context: GrantsContext): Granted | PromiseLike<Granted>
  /** With `agents`, a request without an agent's token passes untouched, unless a rule of ours demands a role. */
  readonly guard?: 'everyone' | 'agents'
  /** The app's own credential for an agent's subject, which its requests then carry. It never reaches the agent. */
  actAs?(principal: AgentPrincipal): UserHeaders | PromiseLike<UserHeaders>
  readonly tokens?: TokenPolicy
  /** Moves `/mcp` and `/_surface` under a path, such as `/agents`. */
  readonly prefix?: string
  /** The addresses or ranges of the proxies whose X-Forwarded-For is believed. */
  readonly trustedProxies?: readonly string[]
  /** Where the console sends a person who is not signed in. */
  readonly signInUrl?: string
  /** Accepts the access tokens of an OAuth provider. */
  readonly oauth?: OAuthOptions
  /** Makes the surface its own OAuth authorization server. It needs `publicUrl`, except on loopback. */
  readonly oauthServer?: boolean | OAuthServerOptions
  /** A ceiling on the scopes of every caller. */
  readonly scopes?: readonly string[]
  /** `search` lists four tools that find and call the rest. `auto` does so past `limits.listedTools`. */
  readonly mode?: 'auto' | 'all' | 'search'
  /** False offers no GET operation as a resource. */
  readonly resources?: boolean
  readonly prompts?: readonly PromptDeclaration[]
  /** Lists the two script tools outside search mode too; false removes them. */
  readonly scripts?: boolean
  /** Your own embedding model, which search then uses beside words. */
  readonly embed?: Embed
  readonly limits?: Partial<Limits>
  /** How long audit records are kept, such as `90d`; without this, for ever. False records nothing. */
  readonly audit?: false | { readonly retention?: string }
  /** Receives warnings and errors. The default writes lines to stderr. */
  readonly log?: Log
}

const count: Schema = { type: 'integer', minimum: 1 }
const seconds: Schema = { type: 'number', exclusiveMinimum: 0, maximum: 86_400 }

/** A function or an object of ours, which JSON cannot describe. */
export const code: Schema = { description: 'Only in a JavaScript or TypeScript configuration.' }

export const limitKeys: Record<keyof Limits, Schema> = {
  requestBytes: count,
  requestDepth: { ...count, maximum: 1000 },
  requestValues: count,
  responseBytes: count,
  resultCharacters: count,
  resultBytes: count,
  timeoutSeconds: seconds,
  callsPerMinute: count,
  documentBytes: count,
  listedTools: count,
  listTokens: count,
  scriptSeconds: seconds,
  scriptCpuSeconds: seconds,
  scriptBytes: count,
  scriptCalls: count,
  describeTokens: count,
}

const oauthShape = closedObject<OAuthOptions>(
  {
    issuer: text,
    authorizationServer: text,
    resource: text,
    audience: oneOrMany(text),
    jwksUri: text,
    scopes: listOf(scope),
    scopePrefix: scope,
    introspection: closedObject<IntrospectionOptions>(
      { clientId: text, clientSecret: text, url: text, tokenPrefix: text },
      ['clientId', 'clientSecret'],
    ),
    claims: closedObject<NonNullable<OAuthOptions['claims']>>({
      subject: text,
      scopes: text,
      roles: text,
      permissions: text,
      bind: mapOf(text),
    }),
  },
  ['issuer', 'resource'],
)

export const optionKeys: Record<keyof SurfaceOptions, Schema> = {
  name: text,
  version: text,
  instructions: text,
  store: code,
  authenticate: code,
  grants: code,
  guard: { enum: ['everyone', 'agents'] },
  actAs: code,
  tokens: closedObject<TokenPolicy>({
    issuedBy: { ...closedObject({ role: requirementShape, permission: requirementShape }), minProperties: 1 },
    longestLife: { type: 'string', pattern: `^(?:${DURATION_PATTERN}|never)$` },
  }),
  prefix: { type: 'string', pattern: '^(?:/[\\w~-][\\w.~-]*)+$' },
  publicUrl: { type: 'string', pattern: '^https?://[^\\s/?#@"]+(?:/[^\\s?#"]*)?$' },
  trustedProxies: listOf(text),
  signInUrl: { type: 'string', pattern: '^(?:/|https?://)' },
  roles: mapOf(listOf(text)),
  subjects: mapOf(listOf(text)),
  oauth: oauthShape,
  oauthServer: oauthServerShape,
  scopes: listOf(scope),
  ...curationKeys,
  compose: listOf(compositionShape),
  mode: { enum: ['auto', 'all', 'search'] },
  resources: flag,
  prompts: listOf(promptShape),
  scripts: flag,
  embed: code,
  limits: closedObject<Limits>(limitKeys),
  audit: {
    anyOf: [
      { type: 'boolean', enum: [false] },
      closedObject<{ retention: string }>({ retention: { type: 'string', pattern: `^(?:${DURATION_PATTERN})$` } }),
    ],
  },
  allowedHosts: listOf(text),
  allowedOrigins: listOf(text),
  onApproval: webhookShape,
  log: code,
}

/** Throws INVALID_CONFIGURATION with every fault of `value`, which `source` names. */
export function checkSettings(shape: Schema, value: unknown, source: string): void {
  // A schema can describe only the webhook.
  const hasCallback = typeof (value as SurfaceOptions | undefined)?.onApproval === 'function'
  const faults = schemaFaults(shape, hasCallback ? { ...(value as object), onApproval: undefined } : value, '')
  const { retention = '' } = (value as SurfaceOptions | undefined)?.audit || {}
  if (/^\d+m$/i.test(retention))
    faults.push(
      '"audit.retention" has no unit for months, and none for minutes, which would be taken for them. Write days, such as 90d.',
    )
  if (faults.length > 0) throw misconfigured(`${source}: ${faults.join(' ')}`)
}
