import { randomBytes } from 'node:crypto'
import { parseDate, parseDuration } from '../base/duration.ts'
import { SurfaceError } from '../base/errors.ts'
import { digest, newSecret } from '../base/platform.ts'
import type { StoredToken } from '../stores/store.ts'
import type { AgentPrincipal, Bindings } from './principal.ts'

/** Marks a token as ours, for people, secret scanners and apps that have bearer tokens of their own. */
export const TOKEN_PREFIX = 'osf_'
const DEFAULT_LIFETIME = '90d'

/** What `surface.tokens.issue` takes. */
export interface TokenRequest {
  /** Whose token it is. It can never do more than this subject may. */
  readonly subject: string
  readonly scopes: readonly string[]
  /** Path, query or header parameters that the token may use only with the given value, or one of several. */
  readonly bind?: Readonly<Record<string, string | number | readonly (string | number)[]>>
  /** A label, such as the client that will hold it. */
  readonly name?: string
  /** A lifetime such as `12h` or `90d` (the default), a date, or `never`. */
  readonly expires?: string | Date
}

/** A token as it is listed, without its secret. Times are ISO 8601. */
export interface TokenInfo extends Pick<StoredToken, 'id' | 'name' | 'subject' | 'scopes' | 'bind'> {
  readonly status: 'active' | 'expired' | 'revoked'
  readonly createdAt: string
  readonly expiresAt: string | null
  readonly revokedAt: string | null
  readonly lastUsedAt: string | null
  /** The id of the token that issued it. */
  readonly issuedBy: string | null
  /** The OAuth client whose connection it is. */
  readonly client: string | null
}

const ANY_TOKEN = new RegExp(`${TOKEN_PREFIX}[\\w-]{43}`, 'g')

/** For text that is stored or echoed, since people paste a token where its id belongs. */
export const withoutTokens = (text: string): string =>
  text.includes(TOKEN_PREFIX) ? text.replace(ANY_TOKEN, `${TOKEN_PREFIX}…`) : text

export const hashToken = (token: string): string => digest(token)

export function mintToken(request: TokenRequest, now: number): { token: string; stored: StoredToken } {
  const token = TOKEN_PREFIX + newSecret()
  const stored = {
    id: `tok_${randomBytes(8).toString('hex')}`,
    hash: hashToken(token),
    name: request.name ?? null,
    subject: request.subject,
    scopes: [...new Set(request.scopes)],
    bind: Object.fromEntries(
      Object.entries(request.bind ?? {}).map(([name, value]) => [name, oneOrSeveral([value].flat())]),
    ),
    createdAt: now,
    expiresAt: expiryOf(request.expires ?? DEFAULT_LIFETIME, now),
    revokedAt: null,
    lastUsedAt: null,
  }
  return { token, stored }
}

function oneOrSeveral(values: readonly (string | number)[]): Bindings[string] {
  const distinct = [...new Set(values.map(String))]
  return distinct.length === 1 ? (distinct[0] as string) : distinct
}

function expiryOf(expires: string | Date, now: number): number | null {
  if (expires === 'never') return null
  const lifetime = typeof expires === 'string' ? parseDuration(expires) : undefined
  if (lifetime) return now + lifetime
  const time = expires instanceof Date ? expires.getTime() : parseDate(expires)
  if (time > now) return time
  throw new SurfaceError(
    'BAD_REQUEST',
    `"expires" must be a lifetime such as 12h or 90d, a future ISO date, or never, not ${JSON.stringify(expires)}.`,
  )
}

export function statusOf({ revokedAt, expiresAt }: StoredToken, now: number): TokenInfo['status'] {
  if (revokedAt !== null) return 'revoked'
  return expiresAt !== null && expiresAt <= now ? 'expired' : 'active'
}

export function describeToken(stored: StoredToken): TokenInfo {
  const { id, name, subject, scopes, bind } = stored
  const date = (time: number | null) => (time === null ? null : new Date(time).toISOString())
  return {
    id,
    name,
    subject,
    scopes,
    bind,
    status: statusOf(stored, Date.now()),
    createdAt: new Date(stored.createdAt).toISOString(),
    expiresAt: date(stored.expiresAt),
    revokedAt: date(stored.revokedAt),
    lastUsedAt: date(stored.lastUsedAt),
    issuedBy: stored.issuedBy ?? null,
    client: stored.client ?? null,
  }
}

export function holderOf({ id, subject, scopes, bind, expiresAt }: StoredToken): AgentPrincipal {
  return { kind: 'agent', source: 'token', subject, tokenId: id, scopes, bind, expiresAt }
}

/** Reads `name=value` pairs, as a query or the command line gives bindings. A name may come several times. */
export function bindingsFrom(pairs: readonly string[]): Bindings {
  const bindings = new Map<string, string[]>()
  for (const pair of pairs) {
    const [, name = '', value = ''] = (/^([^=]+)=(.+)$/s.exec(pair) ?? []).map((part) => part.trim())
    if (!name || !value)
      throw new SurfaceError('BAD_REQUEST', `A binding is written name=value, not ${JSON.stringify(pair)}.`)
    bindings.set(name, [...(bindings.get(name) ?? []), value])
  }
  return Object.fromEntries([...bindings].map(([name, values]) => [name, oneOrSeveral(values)]))
}
