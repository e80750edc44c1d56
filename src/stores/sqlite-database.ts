import { chmodSync, existsSync, mkdirSync, realpathSync, statSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type Libsql from 'libsql'
import { messageOf, SurfaceError } from '../base/errors.ts'
import type { Database, Value, WriteOptions } from './database.ts'
import { MIGRATION_MS, migrationFrom, READ_VERSION } from './schema.ts'
import { IS_INSTALLED, sqliteDialect } from './sqlite-dialect.ts'

const BUSY_MS = 3000
const FILE_CHECK_MS = 1000
const SQLITE_BUSY = 5

/** Waits out another connection's lock between turns. SQLite's own waiting would stall every call in the process. */
async function patiently<T>(work: () => T, patienceMs = BUSY_MS): Promise<T> {
  for (let deadline: number | undefined; ; await sleep(1 + Math.random() * 4)) {
    try {
      return work()
    } catch (error) {
      deadline ??= performance.now() + patienceMs
      const busy = ((error as { rawCode?: number }).rawCode ?? 0) % 256 === SQLITE_BUSY
      if (!busy || performance.now() > deadline) throw error
    }
  }
}

const inodeOf = (file: string) => statSync(file, { bigint: true, throwIfNoEntry: false })?.ino

let opened = 0

class SqliteDatabase implements Database {
  readonly dialect = sqliteDialect
  readonly #id = ++opened
  readonly #file: string
  readonly #sqlite: Libsql.Database
  readonly #statements = new Map<string, Libsql.Statement>()
  readonly #inode: bigint | undefined
  #checkedAt = 0
  #closed = false

  constructor(Driver: typeof Libsql, file: string) {
    this.#file = file
    this.#sqlite = new Driver(file, { timeout: 0 })
    this.#inode = inodeOf(file)
  }

  /** SQLite would go on in the old file, where no revocation arrives and every record is lost. */
  #requireSameFile(): void {
    const now = performance.now()
    if (now - this.#checkedAt < FILE_CHECK_MS) return
    if (inodeOf(this.#file) !== this.#inode)
      throw new Error(`${this.#file} was replaced or removed while it was open. Restart to open it anew`)
    this.#checkedAt = now
  }

  changeMark(): Promise<string> {
    // SQLite counts for each connection anew.
    return patiently(() => `${this.#id}.${this.#prepared('PRAGMA data_version', true).get([])}`)
  }

  #first<Row>(sql: string): Row | undefined {
    return this.#all<Row>(sql, [])[0]
  }

  read<Row>(sql: string, values: readonly Value[]): Promise<Row[]> {
    return patiently(() => this.#all<Row>(sql, values))
  }

  write<Row>(sql: string, values: readonly Value[], { durable = false }: WriteOptions = {}): Promise<Row[]> {
    // Without a transaction of its own, a statement that meets a lock would stay in progress and block later commits.
    return patiently(() => this.#transaction(() => this.#all<Row>(sql, values), durable))
  }

  async close(): Promise<void> {
    // libsql lets go of the file only when its statements are collected, so the log is folded into the file here.
    await patiently(() => this.#open.exec('PRAGMA wal_checkpoint(TRUNCATE)')).finally(() => this.release())
  }

  release(): void {
    this.#closed = true
    this.#statements.clear()
    this.#sqlite.close()
  }

  /** Nothing about the file changes until it has proved to be ours. */
  migrate(): void {
    const behind = this.#migration() !== ''
    for (const suffix of ['', '-wal', '-shm']) restrictToOwner(this.#file + suffix)
    // A commit writes each page that it touches whole, so a new file gets small pages.
    this.#open.exec('PRAGMA page_size = 1024; PRAGMA wal_autocheckpoint = 8000')
    // In WAL mode a commit survives the death of the process without waiting for the disk.
    this.#open.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY')
    if (behind) this.#transaction(() => this.#open.exec(this.#migration()), false)
  }

  #migration(): string {
    if (this.#first<{ application_id: number }>('PRAGMA application_id')?.application_id) {
      throw new Error('another program has marked the file as its own')
    }
    const installed = this.#first(IS_INSTALLED)
    const version = installed ? this.#first<{ version: number | null }>(READ_VERSION)?.version : 0
    return migrationFrom(version ?? 0, sqliteDialect, this.#file)
  }

  // libsql ends the process if a closed connection is used.
  get #open(): Libsql.Database {
    if (this.#closed) throw new SurfaceError('UNAVAILABLE', 'The store was closed before it could answer. Try again.')
    return this.#sqlite
  }

  #all<Row>(sql: string, values: readonly Value[]): Row[] {
    const statement = this.#prepared(sql)
    if (statement.reader) return statement.all(values) as Row[]
    statement.run(values)
    return []
  }

  #prepared(sql: string, raw = false): Libsql.Statement {
    this.#requireSameFile()
    let statement = this.#statements.get(sql)
    if (!statement) {
      statement = this.#open.prepare(sql)
      if (raw) statement.raw()
      this.#statements.set(sql, statement)
    }
    return statement
  }

  #transaction<T>(work: () => T, durable: boolean): T {
    const sqlite = this.#open
    if (durable) sqlite.exec('PRAGMA synchronous = FULL')
    try {
      sqlite.exec('BEGIN IMMEDIATE')
      const result = work()
      sqlite.exec('COMMIT')
      return result
    } catch (error) {
      if (sqlite.inTransaction) sqlite.exec('ROLLBACK')
      throw error
    } finally {
      if (durable) sqlite.exec('PRAGMA synchronous = NORMAL')
    }
  }
}

/** SQLite gives the files that it makes later the mode of the main file. */
function restrictToOwner(file: string): void {
  const stats = statSync(file, { throwIfNoEntry: false })
  if (stats && stats.mode & 0o077 && stats.uid === process.getuid?.()) chmodSync(file, stats.mode & 0o700)
}

export async function openSqlite(Driver: typeof Libsql, file: string): Promise<Database> {
  let database: SqliteDatabase | undefined
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
    // Opening and closing a file that exists would drop the locks that this process holds on it.
    if (!existsSync(file)) writeFileSync(file, '', { flag: 'a', mode: 0o600 })
    const stats = statSync(file)
    if (!stats.isFile()) throw new Error('it is not a file')
    // SQLite takes a file of one byte for an empty database, and would overwrite it.
    if (stats.size === 1) throw new Error('file is not a database')
    const sqlite = new SqliteDatabase(Driver, realpathSync(file))
    database = sqlite
    await patiently(() => sqlite.migrate(), MIGRATION_MS)
    return sqlite
  } catch (cause) {
    database?.release()
    if (cause instanceof SurfaceError) throw cause
    throw new SurfaceError(
      'INVALID_CONFIGURATION',
      `Cannot use ${file} as a SQLite store: ${messageOf(cause)}. Give the store a writable path of its own.`,
      { cause },
    )
  }
}
