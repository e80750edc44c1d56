import { join } from 'node:path'
import Libsql from 'libsql'
import { afterAll, describe, expect, test, vi } from 'vitest'
import { postgresStore } from '../../../src/stores/postgres.ts'
import { flowAt } from '../../oauth-server/support.ts'
import { browserAt, SECRET_KEY, startProvider } from '../../sign-in/support.ts'
import { token } from '../../stores/samples.ts'
import { closing, version1 } from '../../stores/sql-contract.ts'
import { runCli, save, startGateway } from '../../support/cli.ts'
import { json, notes, SOON, send } from '../../support/gateway.ts'
import { runSql, startPostgres } from '../../support/postgres.ts'
import { recordingApi, scratchFolder } from '../../support/servers.ts'
import { bearer, issueAt } from '../../surface/support.ts'

// Real processes are killed here, and real databases fail. breaks.test.ts tries every moment at which that can happen.

const postgres = await startPostgres()
afterAll(() => postgres.destroy())

/** Each gives the function that ends the outage. */
async function crashPostgres() {
  await postgres.stop('immediate')
  return postgres.start
}
function lockSqlite(path) {
  const other = new Libsql(path, { timeout: 5000 })
  other.exec('BEGIN IMMEDIATE')
  return () => other.exec('ROLLBACK')
}

const outcome = ({ status, body }) => [status, JSON.parse(body).code]

describe.each([
  ['SQLite', () => join(scratchFolder(), 'store.db'), lockSqlite],
  ['PostgreSQL', postgres.createDatabase, crashPostgres],
])('on %s', (_name, newPlace, beginOutage) => {
  /** A gateway with a connected client, whose person has linked an account and approves its deletions. */
  async function start() {
    const [cwd, place, provider] = [scratchFolder(), await newPlace(), await startProvider()]
    const upstream = { answer: (response) => json(response, {}) }
    const api = await recordingApi((response) => upstream.answer(response))
    save(cwd, 'onesurface.config.json', {
      ...{ document: save(cwd, 'notes.json', notes), upstream: api.url, store: place, oauthServer: true },
      ...{ approve: { method: 'DELETE' }, credential: { link: provider.link }, secretKey: SECRET_KEY },
    })
    const gateway = await startGateway([], { cwd })
    const operator = bearer(gateway.managementToken)
    const own = (await issueAt(gateway, gateway.managementToken, { subject: 'user-1', scopes: ['*'] })).token
    const browser = browserAt(gateway, provider)
    const connection = await flowAt((path, init) => fetch(gateway.url + path, init)).connect({ pasted: own })
    const read = (headers = connection.headers) => send(gateway.url, '/notes', { headers })
    const remove = () => send(gateway.url, '/notes/1', { method: 'DELETE', headers: connection.headers })
    const approve = (held) =>
      browser.manage(`POST /approvals/${JSON.parse(held.body).approval.id}`, { decision: 'approve' }, operator)

    /** Gives the function that finishes the link. */
    async function beginLink() {
      const { url } = await browser.manage('POST /accounts/authorization', {}, bearer(own))
      const answer = Object.fromEntries(new URL((await browser.get(url)).location).searchParams)
      return () => browser.manage('POST /accounts/code', answer, bearer(own))
    }
    async function killAndRestart() {
      gateway.child.kill('SIGKILL')
      await gateway.exited
      Object.assign(gateway, await startGateway([], { cwd }))
    }
    await (await beginLink())()
    return { place, provider, upstream, api, connection, read, remove, approve, beginLink, killAndRestart }
  }

  test('a kill repeats no approved call, and loses no connection, link or decision', async () => {
    const { upstream, api, connection, read, remove, approve, beginLink, killAndRestart } = await start()
    await approve(await remove())
    const finishLink = await beginLink()
    const { answer } = upstream
    await new Promise((arrived) => {
      upstream.answer = arrived
      remove().catch(() => {})
    })
    upstream.answer = answer
    const unheard = await connection.refresh()
    await killAndRestart()

    const held = await remove()
    expect(JSON.parse(held.body).detail).toContain('was approved before and may have been sent')
    expect(api.seen).toHaveLength(1)
    expect((await finishLink()).code).toBeUndefined()
    await approve(held)
    await killAndRestart()

    expect([(await remove()).status, (await remove()).status, api.seen.length]).toEqual([200, 403, 2])
    const { access_token } = await connection.refresh(unheard.refresh_token)
    expect((await read(bearer(access_token))).status).toBe(200)
  })

  test('an outage is answered with 503, sends nothing unapproved, and all goes on after it', async () => {
    const { place, provider, upstream, api, connection, read, remove, approve, beginLink } = await start()
    const [held, finishLink, { answer }] = [await remove(), await beginLink(), upstream]
    upstream.answer = (response) => json(response, {}, 401)
    await read()
    upstream.answer = answer

    // It begins once the provider has spent the account's refresh token.
    const outage = Promise.withResolvers()
    provider.afterRefresh = async () => outage.resolve(await beginOutage(place))
    const refreshing = read()
    const endOutage = await outage.promise
    provider.afterRefresh = async () => {}
    const during = await Promise.all([connection.refresh(), approve(held), finishLink()])
    expect(during.map(({ status, code, error }) => [status, code ?? error])).toEqual([
      [503, 'temporarily_unavailable'],
      [503, 'UNAVAILABLE'],
      [503, 'UNAVAILABLE'],
    ])
    expect(outcome(await refreshing)).toEqual([200, undefined])
    await endOutage()

    await expect.poll(async () => (await read()).status, SOON).toBe(200)
    expect(provider.refreshes).toHaveLength(1)
    expect(outcome(await remove())).toEqual([403, 'APPROVAL_REQUIRED'])
    await approve(held)
    expect((await remove()).status).toBe(200)
    expect(api.seen.filter(({ method }) => method === 'DELETE')).toHaveLength(1)
    expect([(await connection.refresh()).status, (await finishLink()).code]).toEqual([200, undefined])
  })
})

test('a migration that PostgreSQL crashes under stops the start, is undone, and runs again', async () => {
  const url = await postgres.createDatabase()
  const stall = `CREATE FUNCTION stall() RETURNS trigger AS $$ BEGIN PERFORM pg_sleep(60); END $$ LANGUAGE plpgsql;
    CREATE TRIGGER stall BEFORE INSERT ON onesurface_schema EXECUTE FUNCTION stall()`
  await runSql(url, version1('postgres') + stall)
  const starting = runCli([
    'serve',
    save(scratchFolder(), 'notes.json', notes),
    '--upstream',
    (await recordingApi()).url,
    '--store',
    url,
    '--port',
    '0',
  ])
  const isStalled = async () => (await runSql(url, "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'")).length
  await vi.waitUntil(isStalled, SOON)
  await (await crashPostgres())()
  expect(await starting).toMatchObject({ code: 1, stderr: expect.stringContaining('[UNAVAILABLE]') })
  expect(await runSql(url, 'SELECT version FROM onesurface_schema')).toEqual([{ version: 1 }])
  await runSql(url, 'DROP TRIGGER stall ON onesurface_schema')
  expect(await closing(postgresStore(url)).tokens.list({})).toEqual([token('one')])
})
