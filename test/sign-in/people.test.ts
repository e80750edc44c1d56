import { expect, onTestFinished, test, vi } from 'vitest'
import { tokensOf } from '../../src/identity/tokens.ts'
import { settlePeople } from '../../src/sign-in/settings.ts'
import { flowAt, textOf } from '../oauth-server/support.ts'
import { notes, operation } from '../support/gateway.ts'
import { SECRET_KEY, signedIn, startPeopleGateway } from './support.ts'

const document = {
  ...notes,
  paths: { ...notes.paths, '/audit': { get: operation('getAudit', 'Admin', { 'x-access': { role: 'admin' } }) } },
}
const SHARED = { headers: { authorization: 'Bearer shared-secret' } }
const LINKED = { credential: { link: 'key' }, secretKey: SECRET_KEY }

const open = (more, signIn = {}) =>
  startPeopleGateway((provider) => ({
    document,
    signIn: { ...provider.signIn, claims: { roles: 'groups' }, ...signIn },
    ...more,
  }))

const issue = async ({ runtime }, subject, scopes = ['*']) => ({
  authorization: `Bearer ${(await tokensOf(runtime).issue({ subject, scopes })).token}`,
})

test.each([
  ['a shared credential', SHARED, {}, false],
  ['no credential at all', {}, {}, false],
  ['a shared credential beside the linked one', { ...LINKED, headers: { 'X-Api-Key': 'shared-secret' } }, {}, false],
  ['only linked accounts', { ...LINKED, headers: { 'X-Api-Version': '2' } }, {}, true],
  ['their subject listed', { ...SHARED, subjects: { 'user-1': [] } }, {}, true],
  ['their role listed', { ...SHARED, roles: { staff: [] } }, {}, true],
  ['other roles and subjects listed', { ...SHARED, roles: { admin: [] }, subjects: { 'user-2': [] } }, {}, false],
  ['everyone allowed', SHARED, { allow: 'everyone' }, true],
  ['their role allowed', SHARED, { allow: { role: { any: ['admin', 'staff'] } } }, true],
  ['another role allowed', { ...LINKED, subjects: { 'user-1': [] } }, { allow: { role: 'admin' } }, false],
])('an account at the provider, with %s', async (_case, config, signIn, getsIn) => {
  const gateway = await open(config, signIn)
  const browser = await signedIn(gateway, { sub: 'user-1', groups: ['staff', '*'] })
  expect(await browser.subject()).toBe(getsIn ? 'user-1' : undefined)
  expect(await gateway.store.records.count({ kind: 'person' })).toBe(getsIn ? 1 : 0)
  if (!getsIn) expect(gateway.logged.at(-1)).toMatch(/"user-1" was refused.*\["staff"\].*signIn\.allow/)
})

test('a client certificate, or one shared API among linked ones, is enough to keep strangers out', () => {
  const config = { signIn: { issuer: 'https://id.example' }, secretKey: SECRET_KEY }
  const allowed = (apis) => settlePeople(config, apis, false).signIn.allow
  expect(allowed({ a: LINKED, b: { ...LINKED, tls: { ca: 'ca.pem' } } })).toBe('everyone')
  expect(allowed({ a: LINKED, b: { ...LINKED, tls: { cert: 'gateway.pem' } } })).toBeUndefined()
  expect(allowed({ a: LINKED, b: SHARED })).toBeUndefined()
})

test("tokens and connections have the roles of their owner's last sign-in, for as long as that is recent", async () => {
  const gateway = await open({ ...SHARED, oauthServer: true, roles: { admin: [], staff: [] } })
  const browser = await signedIn(gateway, { sub: 'user-1', groups: ['admin'] })
  const flow = flowAt((path, init) => fetch(gateway.url + path, init))
  const connection = await flow.connect({ person: { cookie: browser.cookie() } })
  const agents = [await browser.agent(), connection.headers]
  const service = await issue(gateway, 'service')
  const statuses = (path, at = gateway) => Promise.all(agents.map(async (agent) => (await at.http(agent, path)).status))
  expect(await statuses('/audit')).toEqual([200, 200])

  await browser.signIn({ sub: 'user-1', groups: ['staff'] })
  expect(await statuses('/audit')).toEqual([403, 403])
  expect(await statuses('/notes')).toEqual([200, 200])
  expect(await statuses('/notes', await gateway.replica({ roles: { admin: [] } }))).toEqual([401, 401])
  const signIn = { ...gateway.provider.signIn, issuer: `${gateway.provider.url}/other`, allow: 'everyone' }
  expect(await statuses('/notes', await gateway.replica({ signIn }))).toEqual([401, 401])

  expect((await gateway.browser().signIn({ sub: 'user-1', groups: [] })).status).toBe(403)
  expect(await statuses('/notes')).toEqual([401, 401])
  expect(await browser.subject()).toBeUndefined()

  await browser.signIn({ sub: 'user-1', groups: ['staff'] })
  vi.setSystemTime(Date.now() + 30 * 86_400_000)
  onTestFinished(() => void vi.useRealTimers())
  expect((await gateway.http(agents[0])).body).toContain('must sign in')
  expect((await connection.refresh()).error).toBe('invalid_grant')
  expect((await gateway.http(service)).status).toBe(200)
  await browser.signIn({ sub: 'user-1', groups: ['staff'] })
  expect((await gateway.http(agents[0])).status).toBe(200)
})

test('nobody gains a claimed role by issuing a token for someone who has it', async () => {
  const gateway = await open({ roles: { admin: [], issuer: ['tokens:write'] } })
  await signedIn(gateway, { sub: 'user-1', groups: ['admin'] })
  const issuer = await signedIn(gateway, { sub: 'user-2', groups: ['issuer'] })
  expect((await issuer.manage('POST /tokens', { subject: 'user-1', scopes: ['*'] })).detail).toContain('role admin')
})

test("a credential function gets the caller's claims", async () => {
  const credential = ({ claims }) => ({ 'x-user': claims.email, 'x-names': Object.keys(claims).join() })
  const gateway = await open({ credential }, { allow: 'everyone' })
  await gateway.call(await (await signedIn(gateway, { sub: '17', email: 'one@example.invalid' })).agent())
  expect(gateway.api.seen[0].headers).toMatchObject({ 'x-user': 'one@example.invalid', 'x-names': 'sub,iss,email' })
})

test('a subject that cannot be trusted signs nobody in', async () => {
  const gateway = await open({}, { allow: 'everyone', claims: { subject: 'email' } })
  const refusal = async (claims) => textOf((await gateway.browser().signIn({ sub: '1', ...claims })).body)
  expect(await refusal({})).toContain('no usable "email"')
  expect(await refusal({ email: 'onesurface:operator', email_verified: true })).toContain('no usable')
  expect(await refusal({ email: 'one@example.invalid', email_verified: false })).toContain('not verified')
  gateway.provider.userInfo.claims = { email: 'two@example.invalid', email_verified: true }
  expect(await refusal({ email: 'one@example.invalid' })).toContain('not verified')
})

test('removing a person by their name removes nobody, and says whose name it is', async () => {
  const gateway = await open(LINKED)
  const person = await signedIn(gateway, { sub: 'user-1', preferred_username: 'dana' })
  const operator = await issue(gateway, 'onesurface:operator', ['*', 'tokens:write'])
  expect(await gateway.browser().manage('DELETE /people/dana', undefined, operator)).toMatchObject({
    status: 404,
    detail: 'Nobody here has the subject "dana". That is the name of the subject "user-1".',
  })
  expect(await person.subject()).toBe('user-1')
})

test('a name that passes to another account inherits nothing, and is free once its person is removed', async () => {
  const gateway = await open(LINKED, { claims: { subject: 'preferred_username' } })
  const first = await signedIn(gateway, { sub: '1', preferred_username: 'user-1' })
  await first.manage('POST /accounts/key', { key: 'first-key' })
  const agent = await first.agent()
  const second = gateway.browser()
  const heir = { sub: '2', preferred_username: 'user-1' }
  expect(textOf((await second.signIn(heir)).body)).toContain('belongs to another account')

  expect((await first.manage('DELETE /people/user-1')).status).toBe(403)
  const operator = await issue(gateway, 'onesurface:operator', ['*', 'tokens:write'])
  expect((await second.manage('DELETE /people/user-1', undefined, operator)).revoked).toHaveLength(1)
  await second.signIn(heir)
  expect((await second.manage('GET /accounts')).accounts).toMatchObject([{ status: 'none' }])
  expect((await gateway.http(agent)).status).toBe(401)
  expect(await first.subject()).toBeUndefined()
})

test('past maxAge, a search is refused and the consent page leads to the sign-in', async () => {
  const gateway = await open({ ...LINKED, oauthServer: true, mode: 'search' }, { maxAge: '10m' })
  const browser = await signedIn(gateway)
  const flow = flowAt((path, init) => fetch(gateway.url + path, init))
  const person = { cookie: browser.cookie() }
  const { headers } = await flow.connect({ person })
  vi.setSystemTime(Date.now() + 600_000)
  onTestFinished(() => void vi.useRealTimers())
  const search = await gateway.call({ ...headers, 'mcp-method': 'tools/call' }, 'search_tools', { query: 'notes' })
  expect([search.status, search.text]).toEqual([401, expect.stringContaining('must sign in')])
  expect((await flow.open({ person })).response.headers.get('location')).toContain('/_surface/sign-in')
  await browser.signIn()
  expect((await flow.open({ person: { cookie: browser.cookie() } })).text).toContain('What it can do')
})
