import { matchOf, type RecordMatch, storableRecord } from './record-rules.ts'
import type {
  AuditTable,
  EntryFilter,
  RecordTable,
  SharedTable,
  Store,
  StoredEntry,
  StoredRecord,
  StoredToken,
  TokenTable,
} from './store.ts'
import { checkBuckets, summaryOf } from './summary.ts'
import { storable, storableEntry } from './text.ts'
import { issuerRevoked, storableToken } from './token-rules.ts'

const SWEEP_EVERY_MS = 60_000
const AUDIT_RECORDS = 100_000
const TEXT_FILTERS = ['subject', 'tokenId', 'tool', 'operation', 'door', 'decision', 'api', 'parentId'] as const

/**
 * A store that lives and dies with the process, for tests. Its audit log keeps the newest 100,000 records.
 *
 * @example
 * createSurface({ name: 'acme', store: memoryStore() })
 */
export function memoryStore(): Store {
  return {
    tokens: memoryTokens(),
    audit: memoryAudit(),
    shared: memoryShared(),
    records: memoryRecords(),
    async ready() {},
    async close() {},
  }
}

function memoryTokens(): TokenTable {
  const byHash = new Map<string, StoredToken>()
  const byId = new Map<string, StoredToken>()
  const issued = new Map<string, Set<string>>()

  function keep(token: StoredToken): void {
    byHash.set(token.hash, token)
    byId.set(token.id, token)
    if (token.issuedBy) issued.set(token.issuedBy, (issued.get(token.issuedBy) ?? new Set<string>()).add(token.id))
  }

  function revoke(picks: (token: StoredToken) => boolean, at: number, keepIssued = false): string[] {
    const family = new Set([...byId.values()].filter(picks))
    if (!keepIssued) {
      for (const { id } of family) for (const child of issued.get(id) ?? []) family.add(byId.get(child) as StoredToken)
    }
    const live = [...family].filter(({ revokedAt }) => revokedAt === null)
    for (const token of live) keep({ ...token, revokedAt: at })
    return live.map(({ id }) => id)
  }

  return {
    async insert(token) {
      const stored = structuredClone(storableToken(token))
      if (stored.issuedBy !== null && byId.get(stored.issuedBy)?.revokedAt != null) throw issuerRevoked()
      if (byId.has(token.id) || byHash.has(token.hash))
        throw new Error('A token with this id or hash is stored already.')
      keep(stored)
    },
    byHash: (hash) => byHash.get(hash),
    byId: async (id) => byId.get(id),
    async list({ subject, after, limit }) {
      const newestFirst = [...byId.values()].reverse().sort((a, b) => b.createdAt - a.createdAt)
      const start = newestFirst.findIndex(({ id }) => id === after) + 1
      if (after !== undefined && start === 0) return []
      return newestFirst
        .slice(start)
        .filter((token) => subject === undefined || token.subject === subject)
        .slice(0, limit)
    },
    revoke: async (id, at, options) => revoke((token) => token.id === id, at, options?.keepIssued),
    revokeSubject: async (subject, at) => revoke((token) => token.subject === subject, at),
    async touch(id, at) {
      const token = byId.get(id)
      if (token) keep({ ...token, lastUsedAt: at })
    },
  }
}

const hasFailed = ({ decision, status }: StoredEntry): boolean => decision === 'allowed' && status >= 400

const isManagementRead = ({ door, tool, status, operation }: StoredEntry): boolean =>
  door === 'console' && tool === null && status < 400 && /^GET |\/preview$/.test(operation)

function matcherOf(filter: Omit<EntryFilter, 'limit'>): (record: StoredEntry) => boolean {
  const { since = -Infinity, until = Infinity, before = Infinity, failed } = filter
  const wanted = TEXT_FILTERS.flatMap((field) =>
    filter[field] === undefined ? [] : [{ field, text: storable(filter[field]) }],
  )
  const search = storable(filter.search ?? '').toLowerCase()
  return (record) =>
    record.id < before &&
    record.time >= since &&
    record.time < until &&
    wanted.every(({ field, text }) => record[field] === text) &&
    (filter.steps !== false || record.parentId === null) &&
    (filter.managementReads !== false || !isManagementRead(record)) &&
    (failed === undefined || hasFailed(record) === failed) &&
    [record.operation, record.tool].some((text) => text?.toLowerCase().includes(search))
}

function memoryAudit(): AuditTable {
  let records: StoredEntry[] = []
  let lastId = 0

  return {
    async append(entry) {
      records.push({ id: ++lastId, ...storableEntry(entry) })
      // Trimming in steps keeps an append cheap.
      if (records.length >= AUDIT_RECORDS + AUDIT_RECORDS / 10) records = records.slice(-AUDIT_RECORDS)
    },
    async query(filter) {
      const matches = matcherOf(filter)
      const page: StoredEntry[] = []
      for (let at = records.length - 1; at >= 0 && page.length < filter.limit; at--) {
        if (matches(records[at] as StoredEntry)) page.push(records[at] as StoredEntry)
      }
      return page
    },
    async summary(filter, buckets) {
      checkBuckets(filter, buckets)
      const counts = records.filter(matcherOf(filter)).map((record) => ({
        bucket: Math.floor(((record.time - filter.since) * buckets) / (filter.until - filter.since)),
        tool: record.tool,
        calls: 1,
        refused: Number(record.decision === 'refused'),
        failed: Number(hasFailed(record)),
      }))
      return summaryOf(filter, buckets, counts)
    },
    async prune(time) {
      records = records.filter((record) => record.time >= time)
    },
  }
}

function memoryShared(): SharedTable {
  const counters = new Map<string, { taken: number; readonly expiresAt: number }>()
  const facts = new Map<string, { readonly value: string; readonly expiresAt: number }>()
  let sweepAt = 0

  function live<Entry extends { readonly expiresAt: number }>(table: Map<string, Entry>, key: string) {
    const now = Date.now()
    if (now >= sweepAt) {
      sweepAt = now + SWEEP_EVERY_MS
      for (const swept of [counters, facts])
        for (const [old, { expiresAt }] of swept) if (expiresAt <= now) swept.delete(old)
    }
    const entry = table.get(key)
    return entry && entry.expiresAt > now ? entry : undefined
  }

  return {
    take(key, limit, expiresAt) {
      const counter = live(counters, key) ?? { taken: 0, expiresAt }
      if (counter.taken + 1 > limit) return false
      if (counter.taken++ === 0) counters.set(key, counter)
      return true
    },
    async claim(key, value, expiresAt) {
      const fact = live(facts, key) ?? { value, expiresAt: expiresAt ?? Infinity }
      facts.set(key, fact)
      return fact.value
    },
    read: async (key) => live(facts, key)?.value,
  }
}

function memoryRecords(): RecordTable {
  type Row = StoredRecord<string>
  const rows = new Map<string, Row>()
  const keyOf = ({ kind, id }: RecordMatch | Row) => JSON.stringify([kind, id])
  const recordOf = <Value>(row: Row): StoredRecord<Value> => ({ ...row, value: JSON.parse(row.value) })
  let lastPosition = 0
  let sweepAt = 0

  /** Oldest first. Drops the expired rows that it meets. */
  function live(match: RecordMatch): Row[] {
    const now = Date.now()
    const wanted = Object.entries(match).filter(([, text]) => text !== undefined) as [keyof Row, string][]
    const candidates = match.id === undefined ? [...rows.values()] : [rows.get(keyOf(match)) ?? []].flat()
    return candidates.filter((row) => {
      if ((row.expiresAt ?? Infinity) > now) return wanted.every(([field, text]) => row[field] === text)
      rows.delete(keyOf(row))
      return false
    })
  }

  function keep<Value>(row: Row): StoredRecord<Value> {
    rows.set(keyOf(row), row)
    if (Date.now() >= sweepAt) {
      sweepAt = Date.now() + SWEEP_EVERY_MS
      live({})
    }
    return recordOf(row)
  }

  return {
    async insert(record) {
      const row = storableRecord(record)
      return live({ kind: row.kind, id: row.id }).length > 0 ? undefined : keep({ ...row, position: ++lastPosition })
    },
    async get(kind, id) {
      const [row] = live(matchOf({ kind, id }))
      return row && recordOf(row)
    },
    list: async ({ kind, owner, before = Infinity, limit }) =>
      live({ kind, owner })
        .filter(({ position }) => position < before)
        .reverse()
        .slice(0, limit)
        .map((row) => recordOf(row)),
    count: async ({ kind, owner }) => live({ kind, owner }).length,
    async replace(record) {
      const row = storableRecord(record)
      const [old] = live({ kind: row.kind, id: row.id })
      return old && old.version === record.version ? keep({ ...row, position: old.position }) : undefined
    },
    delete: async (selector) => live(matchOf(selector)).filter((row) => rows.delete(keyOf(row))).length,
  }
}
