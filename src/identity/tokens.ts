import {
  describeToken,
  hashToken,
  mintToken,
  TOKEN_PREFIX,
  type TokenInfo,
  type TokenRequest,
  withoutTokens,
} from '../access/tokens.ts'
import { SurfaceError } from '../base/errors.ts'
import { adviseOn } from '../catalog/advice.ts'
import type { Catalog } from '../catalog/catalog.ts'
import { closedObject, listOf, mapOf, scope, text } from '../catalog/settings-schema.ts'
import { schemaFaults } from '../exchange/validation/check.ts'
import type { Schema } from '../openapi/schema.ts'
import type { Environment } from '../settings/settings.ts'
import type { StoredToken } from '../stores/store.ts'

/** A new token, with its secret. */
export interface IssuedToken extends TokenInfo {
  /** The secret. Only its hash is stored, so it is shown this once. */
  readonly token: string
  /** Scopes and bindings that match no operation, with the nearest real ones. */
  readonly warnings: readonly string[]
}

/** Picks a page of tokens. */
export interface TokenQuery {
  readonly subject?: string
  /** The id of the last token on the page before. */
  readonly after?: string
  readonly limit?: number
}

/** A revoked token, with the ids of those that went with it because it had issued them. */
export interface RevokedToken extends TokenInfo {
  readonly alsoRevoked: readonly string[]
}

/** What managing tokens needs of a surface. */
interface TokenHost extends Environment {
  readonly lastCatalog: Catalog | undefined
  changed(): void
}

/** Issues, lists and revokes agents' tokens. */
export interface Tokens {
  issue(request: TokenRequest): Promise<IssuedToken>
  /** Newest first. */
  list(query?: TokenQuery): Promise<TokenInfo[]>
  /**
   * Holds on the next call, in every process. Unless `keepIssued`, the tokens that this one issued go with it.
   * Rejects with NOT_FOUND for an unknown id.
   */
  revoke(id: string, options?: { readonly keepIssued?: boolean }): Promise<RevokedToken>
  /** Revokes all of a subject's tokens, and those that they issued. Gives their ids. */
  revokeAll(subject: string): Promise<string[]>
}

const label: Schema = { ...text, maxLength: 256, pattern: '^[^\\x00-\\x1f\\x7f]*$' }

const boundValue: Schema = { anyOf: [label, { type: 'integer' }] }

export const tokenRequestKeys: Record<keyof TokenRequest, Schema> = {
  subject: { ...label, description: 'Whose token it is.' },
  scopes: { ...listOf({ ...scope, maxLength: 256 }), minItems: 1, maxItems: 512 },
  bind: {
    ...mapOf({ anyOf: [boundValue, { ...listOf(boundValue), minItems: 1, maxItems: 256 }] }),
    propertyNames: label,
    maxProperties: 16,
    description:
      'Path, query or header parameters that the token may use only with the given value, or one of several.',
  },
  name: { ...label, description: 'A label, such as the client that will hold it.' },
  expires: { ...text, description: 'A lifetime such as 12h or 90d, an ISO date, or never.' },
}

const tokenRequestShape = closedObject<TokenRequest>({ ...tokenRequestKeys, expires: {} }, ['subject', 'scopes'])

export const noSuchToken = (id: string): SurfaceError =>
  new SurfaceError(
    'NOT_FOUND',
    `There is no token with the id ${JSON.stringify(withoutTokens(id).slice(0, 20))}. Ids begin with tok_.`,
  )

/** The id of a token that a person names by its id, or by the secret that they have at hand. */
export async function tokenIdOf({ store }: Pick<Environment, 'store'>, given: string): Promise<string> {
  // A shell makes an empty word of a variable that is not set.
  if (given === '') throw noSuchToken(given)
  if (!given.startsWith(TOKEN_PREFIX)) return given
  const stored = await store.tokens.byHash(hashToken(given))
  if (stored) return stored.id
  throw new SurfaceError('NOT_FOUND', 'The store has no such token. Is it the right store?')
}

/** Stores a new token once `approve` has passed it. */
export async function issueToken(
  host: TokenHost,
  request: TokenRequest,
  approve: (token: StoredToken) => Promise<StoredToken> = async (token) => token,
): Promise<IssuedToken> {
  const faults = schemaFaults(tokenRequestShape, request, '')
  // The validator takes undefined for absent, but a binding that is lost would widen the token.
  for (const [name, value] of Object.entries(request?.bind ?? {}))
    if (value === undefined) faults.push(`bind.${name} is undefined. Give it a value, or leave it out.`)
  if (faults.length > 0) throw new SurfaceError('BAD_REQUEST', `The token cannot be issued. ${faults.join(' ')}`)
  const minted = mintToken(request, Date.now())
  const stored = await approve(minted.stored)
  await host.store.tokens.insert(stored)
  const catalog = host.lastCatalog
  const warnings = catalog ? adviseOn(catalog, stored.scopes, Object.keys(stored.bind)) : []
  return { token: minted.token, ...describeToken(stored), warnings }
}

/** Token management with no caller to answer to: for the app's own code and the command line. */
export const tokensOf = (host: TokenHost): Tokens => ({
  async issue(request) {
    const issued = await issueToken(host, request)
    for (const message of issued.warnings) host.log({ level: 'warn', message })
    return issued
  },
  list: async (query = {}) => (await host.store.tokens.list(query)).map(describeToken),
  async revoke(id, options) {
    const ids = await host.store.tokens.revoke(id, Date.now(), options)
    const revoked = await host.store.tokens.byId(id)
    if (!revoked) throw noSuchToken(id)
    host.changed()
    return { ...describeToken(revoked), alsoRevoked: ids.filter((each) => each !== id) }
  },
  async revokeAll(subject) {
    const ids = await host.store.tokens.revokeSubject(subject, Date.now())
    host.changed()
    return ids
  },
})
