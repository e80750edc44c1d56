import { parseDate, parseDuration } from '../base/duration.ts'
import { messageOf, SurfaceError } from '../base/errors.ts'
import { inBackground } from '../base/platform.ts'
import type { Caller } from '../identity/callers.ts'
import type { Environment } from '../settings/settings.ts'
import type { AuditEntry, EntryFilter, StoredEntry } from '../stores/store.ts'
import { Backlog } from './backlog.ts'
import { Metrics } from './metrics.ts'

const PRUNE_EVERY_MS = 3_600_000

/** Picks the audit records that match every member given. */
export interface AuditQuery extends Omit<EntryFilter, 'limit'> {
  /** The default is 50. */
  readonly limit?: number
}

/** One page of the audit log. */
export interface AuditPage {
  /** Newest first, with `time` in ISO 8601. */
  readonly records: readonly (Omit<StoredEntry, 'time'> & { readonly time: string })[]
  /** Pass it as `before` for the next page. Null on the last. */
  readonly next: number | null
}

/** Writes and reads the audit log, and keeps it to its retention. */
export class AuditLog {
  /** They are kept even where the log is off. */
  readonly metrics = new Metrics()
  readonly #environment: Environment
  readonly #backlog: Backlog
  #lastAppend: Promise<void> | undefined
  #prunedAt = 0
  #strangers = { minute: 0, counts: new Map<string | null, number>() }

  constructor(environment: Environment) {
    this.#environment = environment
    this.#backlog = new Backlog(environment)
  }

  get enabled(): boolean {
    return this.#environment.settings.audit !== false
  }

  /** Never rejects: by now the call has run, and its caller must hear how it went. */
  append(entry: AuditEntry, caller: Caller, urgent: boolean): Promise<void> | undefined {
    if (!this.#accepts(entry, caller)) return
    const { audit } = this.#environment.store
    this.#lastAppend = audit.append(entry, urgent).catch((error) => this.#backlog.keep(entry, error))
    return this.#lastAppend
  }

  /** Rejects with UNAVAILABLE while the store refuses records, since a write would then leave no trace. */
  requireWritable(): Promise<void> | undefined {
    if (this.#backlog.isEmpty) return
    return this.#backlog.flush().then(() => {
      if (this.#backlog.isEmpty) return
      const message = 'The audit log cannot be written, so nothing may be changed. Try again shortly.'
      throw new SurfaceError('UNAVAILABLE', message, { headers: { 'retry-after': '1' } })
    })
  }

  /** Waits for the records that are on their way, so that none is lost unsaid. */
  async close(): Promise<void> {
    await this.#lastAppend
    await this.#backlog.close()
  }

  async query({ limit = 50, ...filter }: AuditQuery = {}): Promise<AuditPage> {
    await this.#pruneWhenDue(Date.now())
    const found = await this.#environment.store.audit.query({ ...filter, limit: limit + 1 })
    const records = found.slice(0, limit).map((record) => ({ ...record, time: new Date(record.time).toISOString() }))
    return { records, next: found.length > limit ? (records.at(-1)?.id ?? null) : null }
  }

  #accepts(entry: AuditEntry, { principal, incoming }: Caller): boolean {
    const pruning = this.#pruneWhenDue(entry.time)
    if (pruning) inBackground(pruning, incoming)
    return principal !== undefined || this.#hasRoomForStranger(entry)
  }

  /** Nobody without a valid credential can fill the disk. Each lapsed token has an allowance, and the rest share one. */
  #hasRoomForStranger({ tokenId }: AuditEntry): boolean {
    const minute = Math.floor(Date.now() / 60_000)
    if (this.#strangers.minute !== minute) this.#strangers = { minute, counts: new Map() }
    const { counts } = this.#strangers
    const count = counts.get(tokenId) ?? 0
    counts.set(tokenId, count + 1)
    const room = this.#environment.settings.limits.callsPerMinute - count
    if (room === 0) {
      const whose = tokenId ? `with the lapsed token ${tokenId}` : 'without a valid credential'
      const message = `Calls ${whose} passed limits.callsPerMinute. The rest of this minute’s go unrecorded.`
      this.#environment.log({ level: 'warn', message })
    }
    return room > 0
  }

  #pruneWhenDue(now: number): Promise<void> | undefined {
    const { settings, store, log } = this.#environment
    const { retention } = settings.audit || {}
    if (!retention || now - this.#prunedAt < PRUNE_EVERY_MS) return
    this.#prunedAt = now
    return store.audit
      .prune(now - (parseDuration(retention) as number))
      .catch((error) => log({ level: 'error', message: `Old audit records were not deleted: ${messageOf(error)}` }))
  }
}

/** An ISO date, or an age such as `15m`, in milliseconds since 1970. */
export function momentFrom(given: string | undefined, setting: string): number | undefined {
  if (given === undefined) return undefined
  const age = parseDuration(given)
  const time = age ? Date.now() - age : parseDate(given)
  if (!Number.isNaN(time)) return time
  throw new SurfaceError(
    'BAD_REQUEST',
    `${setting} must be an ISO date or an age such as 15m, not ${JSON.stringify(given)}.`,
  )
}
