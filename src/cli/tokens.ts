import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { bindingsFrom, describeToken } from '../access/tokens.ts'
import { messageOf, SurfaceError } from '../base/errors.ts'
import { adviseOn } from '../catalog/advice.ts'
import type { Gateway } from '../gateway/gateway.ts'
import { claimStore, marksOfAll } from '../gateway/store-owner.ts'
import { tokenIdOf, tokensOf } from '../identity/tokens.ts'
import { counted, lines, print, printJson, table } from './output.ts'
import { absentStore, configSource, type Flags, requireStore, withGateway, withStore } from './settings.ts'

interface CreateFlags extends Flags {
  readonly subject: string
  readonly bind?: readonly string[]
  readonly expires?: string
  readonly name?: string
}

export async function createToken(document: string | undefined, given: CreateFlags): Promise<void> {
  const { scope: scopes = [], bind = [], ...flags } = given
  const source = configSource(document, flags, 'store')
  const config = await source.read()
  // A second scope without its flag lands here, and must not give a token that lacks it.
  if (document !== undefined && !document.includes('://') && !existsSync(document))
    throw new SurfaceError('BAD_REQUEST', `There is no document at ${document}. Each scope needs a --scope of its own.`)
  const { subject, expires, name } = flags
  const request = { subject, scopes, bind: bindingsFrom(bind), expires, name }
  const inspect = async (gateway: Gateway) => ({
    catalog: await gateway.runtime.catalog(),
    apis: marksOfAll(gateway, source.file),
  })
  const known =
    (config.document ?? config.apis) !== undefined &&
    (await withGateway({ ...config, store: undefined }, inspect).catch((error) =>
      console.error(lines(`The token cannot be checked against the document: ${messageOf(error)}`)),
    ))
  const created = absentStore(config)
  const issued = await withStore(config, async (runtime) => {
    if (created) runtime.warn(`There was no store, so ${resolve(created)} is new. The gateway must use the same.`)
    if (known) {
      const refusals = await claimStore(runtime.store, { apis: known.apis, config, purpose: 'issue' })
      for (const { message } of refusals.values()) runtime.warn(message)
      for (const advice of adviseOn(known.catalog, scopes, Object.keys(request.bind))) runtime.warn(advice)
    }
    return tokensOf(runtime).issue(request)
  })
  if (flags.json) printJson(issued)
  else print(issued.token)
  const expiry = issued.expiresAt ? `expires ${issued.expiresAt.slice(0, 10)}` : 'never expires'
  console.error(lines(`Issued ${issued.id} to ${subject}. It ${expiry}.`))
}

export async function listTokens(flags: Flags & { readonly subject?: string }): Promise<void> {
  const config = await configSource(undefined, flags, 'store').read()
  requireStore(config)
  const tokens = await withStore(config, (runtime) => tokensOf(runtime).list({ subject: flags.subject }))
  if (flags.json) return printJson(tokens)
  const rows = tokens.map(({ id, subject, name, scopes, bind, status, expiresAt, lastUsedAt }) => [
    id,
    subject,
    name ?? '',
    [...scopes, ...Object.entries(bind).map((binding) => binding.join('='))].join(' '),
    status,
    expiresAt?.slice(0, 10) ?? 'never',
    lastUsedAt?.slice(0, 16) ?? 'never',
  ])
  print(
    rows.length > 0 ? table(['ID', 'SUBJECT', 'NAME', 'ACCESS', 'STATUS', 'EXPIRES', 'LAST USED'], rows) : 'No tokens.',
  )
}

interface RevokeFlags extends Flags {
  readonly subject?: string
  readonly keepIssued?: boolean
}

export async function revokeToken(given: string | undefined, flags: RevokeFlags): Promise<void> {
  const { subject, keepIssued } = flags
  if ((given === undefined) === (subject === undefined))
    throw new SurfaceError('BAD_REQUEST', "Give either a token's id or --subject NAME.")
  const config = await configSource(undefined, flags, 'store').read()
  requireStore(config)
  const revoked = await withStore(config, async (runtime) => {
    const tokens = tokensOf(runtime)
    const id = given && (await tokenIdOf(runtime, given))
    const ids =
      id === undefined
        ? await tokens.revokeAll(subject as string)
        : [id, ...(await tokens.revoke(id, { keepIssued })).alsoRevoked]
    // A mistyped name must not pass for a subject who has been shut out.
    if (ids.length === 0 && (await tokens.list({ subject, limit: 1 })).length === 0)
      throw new SurfaceError('NOT_FOUND', `No token was ever issued to ${JSON.stringify(subject)}.`)
    const stored = await Promise.all(ids.map((each) => runtime.store.tokens.byId(each)))
    return stored.flatMap((token) => (token ? describeToken(token) : []))
  })
  if (flags.json) return printJson(revoked)
  const id = given && revoked[0]?.id
  const listed = id === undefined ? revoked : revoked.slice(1)
  const issued = listed.length > 0 ? `, and ${counted(listed.length, 'token')} that it issued` : ''
  print(`Revoked ${id === undefined ? counted(listed.length, 'token') : id + issued}.`)
  const rows = listed.map((token) => [token.id, token.subject, token.name ?? ''])
  if (rows.length > 0) print(table(['ID', 'SUBJECT', 'NAME'], rows))
}
