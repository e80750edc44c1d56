import { type AuditLog, type AuditQuery, momentFrom } from '../audit/log.ts'
import { SurfaceError } from '../base/errors.ts'
import { tokenIdOf } from '../identity/tokens.ts'
import { type ExportFormat, exportAudit } from '../management/audit-export.ts'
import { print, printJson, table, write, written } from './output.ts'
import { configSource, type Flags, requireStore, withStore } from './settings.ts'

interface AuditFlags extends Flags, Omit<AuditQuery, 'since' | 'until' | 'tokenId'> {
  readonly token?: string
  readonly since?: string
  readonly until?: string
  readonly format?: ExportFormat
}

export async function audit(flags: AuditFlags): Promise<void> {
  const config = await configSource(undefined, flags, 'store').read()
  requireStore(config)
  const { subject, token, tool, operation, door, decision, failed, search, api, before, limit, format } = flags
  if (![before, limit].every((count) => count === undefined || (Number.isSafeInteger(count) && count > 0)))
    throw new SurfaceError('BAD_REQUEST', '--limit and --before take whole numbers from 1.')
  const period = { since: momentFrom(flags.since, '--since'), until: momentFrom(flags.until, '--until') }
  const filter = { subject, tool, operation, door, decision, failed, search, api, before, limit, ...period }
  await withStore(config, async (runtime) => {
    const query = { ...filter, tokenId: token === undefined ? token : await tokenIdOf(runtime, token) }
    await (format ? printAll(runtime.audit, query, format) : printPage(runtime.audit, query, flags))
  })
}

async function printAll(log: AuditLog, query: AuditQuery, format: ExportFormat): Promise<void> {
  for await (const chunk of await exportAudit(log, query, format)) {
    write(chunk)
    // A slow reader holds back the next page, and one that has left ends the export.
    await written()
    if (process.stdout.errored) return
  }
}

async function printPage(log: AuditLog, query: AuditQuery, flags: Flags): Promise<void> {
  const { records, next } = await log.query(query)
  const rows = records.map((record) => [
    record.time,
    record.subject ?? '-',
    record.tokenId ?? '-',
    record.door,
    record.decision,
    record.status,
    Math.round(record.durationMs),
    [record.operation, ...Object.entries(record.parameters).map((parameter) => parameter.join('='))].join(' '),
    record.reason ?? '',
  ])
  const heading = ['TIME', 'SUBJECT', 'TOKEN', 'DOOR', 'DECISION', 'STATUS', 'MS', 'OPERATION', 'REASON']
  if (flags.json) printJson(records)
  else print(rows.length > 0 ? table(heading, rows) : 'No records.')
  if (next !== null) console.error(`There are older records: add --before ${next}.`)
}
