import type { Awaitable } from '../base/awaitable.ts'

/** Where tokens, the audit log, shared counters and records live. Times are milliseconds since 1970. */
export interface Store {
  readonly tokens: TokenTable
  readonly audit: AuditTable
  readonly shared: SharedTable
  readonly records: RecordTable
  /** Opens and migrates the database, and proves that it answers. The other methods open it too. */
  ready(): Promise<void>
  /** Writes what is pending, then closes. */
  close(): Promise<void>
}

export interface StoredToken {
  readonly id: string
  /** SHA-256 of the token, in base64url. */
  readonly hash: string
  readonly name: string | null
  readonly subject: string
  readonly scopes: readonly string[]
  readonly bind: Readonly<Record<string, string | readonly string[]>>
  readonly createdAt: number
  readonly expiresAt: number | null
  readonly revokedAt: number | null
  readonly lastUsedAt: number | null
  /** The id of the token that issued it. Read back as null where it was left out, as is `client`. */
  readonly issuedBy?: string | null
  /** The OAuth client whose connection it is. */
  readonly client?: string | null
}

export interface TokenFilter {
  readonly subject?: string
  /** The id of the last token on the page before. */
  readonly after?: string
  readonly limit?: number
}

export interface TokenTable {
  /** Committed when it resolves. Rejects with UNAUTHENTICATED if the token that issues it has been revoked. */
  insert(token: StoredToken): Promise<void>
  /** Sees every revocation that any process has committed. */
  byHash(hash: string): Awaitable<StoredToken | undefined>
  byId(id: string): Promise<StoredToken | undefined>
  /** Newest first. */
  list(filter: TokenFilter): Promise<StoredToken[]>
  /**
   * Revokes a token and, unless `keepIssued`, all that it issued at any depth, in one durable step.
   * Gives the ids of those that were not revoked before; the others keep their first time.
   */
  revoke(id: string, at: number, options?: { readonly keepIssued?: boolean }): Promise<string[]>
  /** Likewise for all of a subject's tokens, and all that they issued. */
  revokeSubject(subject: string, at: number): Promise<string[]>
  touch(id: string, at: number): Promise<void>
}

export type Door = 'http' | 'mcp' | 'agent' | 'console'

export interface AuditEntry {
  readonly time: number
  /** Null when the caller had no valid credential. */
  readonly subject: string | null
  readonly tokenId: string | null
  readonly door: Door
  /** Method and path template, or the name of a tool that has no route. */
  readonly operation: string
  readonly tool: string | null
  /** The path parameters. */
  readonly parameters: Readonly<Record<string, string>>
  readonly decision: 'allowed' | 'refused'
  /** The error code, when the call was refused or failed before the API answered. */
  readonly code: string | null
  readonly status: number
  readonly durationMs: number
  /** The sentence of a refusal or failure. This and the members below are read back as null where left out. */
  readonly reason?: string | null
  readonly tokenName?: string | null
  /** Which of a gateway's APIs was called. */
  readonly api?: string | null
  /** The subject who approved the call. */
  readonly approver?: string | null
  /** Set on a script or a composed call. Its steps have it as their `parentId`. */
  readonly callId?: string | null
  readonly parentId?: string | null
}

export interface StoredEntry extends Required<AuditEntry> {
  /** Rises with each record. */
  readonly id: number
}

export interface EntryFilter extends Partial<Pick<AuditEntry, 'door' | 'operation' | 'decision'>> {
  readonly subject?: string
  readonly tokenId?: string
  readonly tool?: string
  readonly api?: string
  readonly parentId?: string
  /** True picks the calls that were allowed and ended with status 400 or more, and false the rest. */
  readonly failed?: boolean
  /** False leaves out the steps of scripts and composed calls. */
  readonly steps?: boolean
  /** False leaves out the management API's answered reads and previews, such as the console makes. */
  readonly managementReads?: boolean
  /** Text within the operation or the tool. A to Z match in either case. */
  readonly search?: string
  /** From this time on, and up to but without `until`. */
  readonly since?: number
  readonly until?: number
  /** Only records with a lower id. */
  readonly before?: number
  readonly limit: number
}

export interface SummaryFilter extends Omit<EntryFilter, 'before' | 'limit'> {
  readonly since: number
  readonly until: number
}

export interface AuditSummary {
  /** Equal spans of the period, oldest first, empty ones too. `time` is where one begins, and `calls` counts all. */
  readonly buckets: readonly { time: number; calls: number; refused: number; failed: number }[]
  /** The ten tools that failed most, worst first. */
  readonly failingTools: readonly { tool: string; failed: number }[]
}

export interface AuditTable {
  /** Resolves once the entry is committed. Unless it is `urgent`, it may wait up to 100 ms for company. */
  append(entry: AuditEntry, urgent: boolean): Promise<void>
  /** Newest first, with all that this process has appended. */
  query(filter: EntryFilter): Promise<StoredEntry[]>
  /** Counts the period's records in `buckets` spans of time, from 1 to 1,000. */
  summary(filter: SummaryFilter, buckets: number): Promise<AuditSummary>
  /** Deletes the records from before `time`, without stalling calls. */
  prune(time: number): Promise<void>
}

/** Small facts on which all replicas must agree. An expired one is absent, and is swept away in time. */
export interface SharedTable {
  /**
   * Takes one of the `limit` places under `key`. False when none is left. All replicas together never get more, but
   * with a limit above 100, one that falls idle may leave up to 1/32 of the places unused.
   */
  take(key: string, limit: number, expiresAt: number): Awaitable<boolean>
  /** Stores `value` unless the key has one, and returns the value that stands. Null never expires. */
  claim(key: string, value: string, expiresAt: number | null): Promise<string>
  read(key: string): Promise<string | undefined>
}

export interface NewRecord<Value = unknown> {
  /** With `id`, names the record. They and `owner` hold up to 512 characters. */
  readonly kind: string
  readonly id: string
  readonly owner: string | null
  /** Stored as JSON. */
  readonly value: Value
  /** From then on the record is absent. Null never expires. */
  readonly expiresAt: number | null
}

export interface StoredRecord<Value = unknown> extends NewRecord<Value> {
  /** New with each write, and never used again, even by a later record with the same id. */
  readonly version: string
  /** Rises with each record inserted. */
  readonly position: number
}

export interface RecordFilter {
  readonly kind: string
  readonly owner?: string
}

/** Picks one record, perhaps only at one version, or all of an owner's, perhaps only of one kind. */
export type RecordSelector =
  | { readonly kind: string; readonly id: string; readonly version?: string }
  | { readonly kind?: string; readonly owner: string }

/**
 * Small JSON documents, such as sessions and approvals.
 * Each write is atomic across replicas, and durable when it resolves.
 */
export interface RecordTable {
  /** Undefined, with nothing changed, if there is a record of that kind and id. */
  insert<Value>(record: NewRecord<Value>): Promise<StoredRecord<Value> | undefined>
  get<Value>(kind: string, id: string): Promise<StoredRecord<Value> | undefined>
  /** Newest first. `before` is the `position` of the last record on the page before. */
  list<Value>(
    filter: RecordFilter & { readonly before?: number; readonly limit: number },
  ): Promise<StoredRecord<Value>[]>
  count(filter: RecordFilter): Promise<number>
  /** Compare and swap: writes the owner, value and expiry if the record is still at `version`. Else undefined. */
  replace<Value>(record: NewRecord<Value> & { readonly version: string }): Promise<StoredRecord<Value> | undefined>
  /** Gives how many it deleted. Given a record as it was read, it deletes that version only. */
  delete(selector: RecordSelector): Promise<number>
}
