import { BoundedMap } from '../base/bounded-map.ts'
import { type Connection, given, repeated, type Value, type WriteOptions, where } from './database.ts'
import type { StoredToken, TokenTable } from './store.ts'
import { isStorable } from './text.ts'
import { issuerRevoked, storableToken } from './token-rules.ts'

type Row = Omit<StoredToken, 'scopes' | 'bind'> & { readonly scopes: string; readonly bind: string }

const CACHED_TOKENS = 10_000

const SELECT = `SELECT id, hash, name, subject, scopes, bind, created_at AS "createdAt", expires_at AS "expiresAt",
  revoked_at AS "revokedAt", last_used_at AS "lastUsedAt", issued_by AS "issuedBy", client
  FROM onesurface_tokens`
const INSERT = `INSERT INTO onesurface_tokens
  (id, hash, name, subject, scopes, bind, created_at, expires_at, revoked_at, last_used_at, issued_by, client)
  SELECT ${repeated('?', 12)}
  WHERE NOT EXISTS (SELECT 1 FROM onesurface_tokens WHERE id = ? AND revoked_at IS NOT NULL) RETURNING id`
const TOUCH = 'UPDATE onesurface_tokens SET last_used_at = ? WHERE id = ? RETURNING id, hash'
const OLDER = '(created_at, seq) < (SELECT created_at, seq FROM onesurface_tokens WHERE id = ?)'

const revocation = (ids: string): string =>
  `UPDATE onesurface_tokens SET revoked_at = ? WHERE revoked_at IS NULL AND id IN (${ids}) RETURNING id, hash`
const withIssued = (column: string): string => `WITH RECURSIVE family (id) AS (
  SELECT id FROM onesurface_tokens WHERE ${column} = ?
  UNION SELECT issued.id FROM family JOIN onesurface_tokens AS issued ON issued.issued_by = family.id
) SELECT id FROM family`

// Exclusive, as is the insertion of an issued token: either the revocation finds it, or it finds its issuer revoked.
const REVOKING: WriteOptions = { durable: true, exclusive: true }

const tokenOf = (row: Row): StoredToken => ({
  id: row.id,
  hash: row.hash,
  name: row.name,
  subject: row.subject,
  scopes: JSON.parse(row.scopes),
  bind: JSON.parse(row.bind),
  createdAt: row.createdAt,
  expiresAt: row.expiresAt,
  revokedAt: row.revokedAt,
  lastUsedAt: row.lastUsedAt,
  issuedBy: row.issuedBy,
  client: row.client,
})

export function sqlTokens(connection: Connection): TokenTable {
  const cache = new BoundedMap<string, StoredToken>(CACHED_TOKENS)
  let cachedAt: string | undefined
  let writes = 0

  const select = async (clauses: string, values: Value[]) =>
    (await connection.read<Row>(`${SELECT} ${clauses}`, values)).map(tokenOf)

  // One look at the database serves all the requests that arrived before it.
  const lookups = connection.batched<string, StoredToken | undefined>(async (hashes) => {
    const mark = await connection.use((database) => database.changeMark())
    if (mark === undefined || mark !== cachedAt) cache.clear()
    cachedAt = mark
    const known = hashes.map((hash) => cache.get(hash))
    if (!known.includes(undefined)) return known
    const wanted = [...new Set(hashes.filter((_hash, at) => !known[at]))]
    const writesBefore = writes
    const tokens = await select(`WHERE hash IN (${repeated('?', wanted.length)})`, wanted)
    if (mark !== undefined && writes === writesBefore) for (const token of tokens) cache.set(token.hash, token)
    return hashes.map((hash, at) => known[at] ?? tokens.find((token) => token.hash === hash))
  })

  // The change mark ignores this connection's own writes.
  async function update(sql: string, at: number, key: string, options?: WriteOptions): Promise<string[]> {
    if (!isStorable(key)) return []
    const rows = await connection.write<{ id: string; hash: string }>(sql, [at, key], options)
    for (const { hash } of rows) cache.delete(hash)
    writes++
    return rows.map(({ id }) => id)
  }

  return {
    async insert(token) {
      const { id, hash, name, subject, scopes, bind, issuedBy, client, ...times } = storableToken(token)
      const values: Value[] = [id, hash, name, subject, JSON.stringify(scopes), JSON.stringify(bind)]
      values.push(times.createdAt, times.expiresAt, times.revokedAt, times.lastUsedAt, issuedBy, client, issuedBy)
      const inserted = await connection.write(INSERT, values, { exclusive: issuedBy !== null })
      if (inserted.length === 0) throw issuerRevoked()
    },

    byHash: (hash) => lookups.add(hash),

    byId: async (id) => (isStorable(id) ? (await select('WHERE id = ?', [id]))[0] : undefined),

    async list({ subject, after, limit = Number.MAX_SAFE_INTEGER }) {
      if (![subject, after].every((text) => isStorable(text ?? ''))) return []
      const { sql, values } = where(given({ 'subject = ?': subject, [OLDER]: after }))
      return select(`${sql} ORDER BY created_at DESC, seq DESC LIMIT ?`, [...values, limit])
    },

    revoke: (id, at, options) => update(revocation(options?.keepIssued ? '?' : withIssued('id')), at, id, REVOKING),
    revokeSubject: (subject, at) => update(revocation(withIssued('subject')), at, subject, REVOKING),
    touch: async (id, at) => void (await update(TOUCH, at, id)),
  }
}
