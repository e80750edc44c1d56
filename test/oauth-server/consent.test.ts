import { describe, expect, test } from 'vitest'
import { signInAddress } from '../../src/settings/addresses.ts'
import { names, stopClock, TRACKER } from '../surface/support.ts'
import { fieldsOf, openServer, textOf } from './support.ts'

const DAY = 86_400_000
const rowOf = async ({ surface }) => (await surface.tokens.list())[0]

describe('the page', () => {
  test("names the client, the host and the person, and shows what that person's grants allow", async () => {
    const server = openServer({ grants: (subject) => ({ permissions: subject === 'user-2' ? ['users.read'] : [] }) })
    const { text, markup } = await server.open()
    for (const words of [
      'Connect Chat to Tracker',
      'act as user-1',
      'Access goes to chat.example',
      'Read, change, delete',
      'Delete issue',
    ])
      expect(text).toContain(words)
    expect(fieldsOf(markup)).toMatchObject({ resource: ['issues', 'pulls'], life: '30d' })
    expect(fieldsOf((await server.open({ person: { cookie: 'user=user-2' } })).markup).resource).toContain('users')
  })

  test("is shown to a person who follows a link from the client's site", async () => {
    const { text } = await openServer().open({ person: { cookie: 'user=user-1', 'sec-fetch-site': 'cross-site' } })
    expect(text).toContain('act as user-1')
  })

  test("treats the client's name as text, without invisible characters", async () => {
    const server = openServer()
    const { client_id } = await server.register({ client_name: '"><img src=x>\u202e\n\0 & co' })
    const { markup, text } = await server.open({ client_id })
    expect(markup).not.toContain('<img')
    expect(text).toContain('Connect "><img src=x> & co to Tracker')
  })

  test('warns of a program on this device, and spells out a look-alike host', async () => {
    const server = openServer()
    const redirect_uris = ['http://localhost/cb', 'https://xn--cht-7cd.example/cb']
    const { client_id } = await server.register({ redirect_uris })
    const texts = await Promise.all(
      redirect_uris.map(async (redirect_uri) => (await server.open({ client_id, redirect_uri })).text),
    )
    expect(texts).toEqual([
      expect.stringContaining('Any program can use this name'),
      expect.stringContaining('xn--cht-7cd.example'),
    ])
  })

  test('never offers a management scope, nor what the ceiling rules out', async () => {
    const server = openServer({ scopes: ['issues:*'], grants: () => ({ permissions: ['tokens:write', 'audit:read'] }) })
    expect((await server.connect({ scope: '* tokens:write audit:read' })).scope).toBe('issues:read issues:write')
    const { text, markup } = await server.open({ scope: 'tokens:write' })
    expect(text).toContain('none of the access')
    expect(markup).not.toContain('value="allow"')
  })

  test('offers everything to a client that asks only for the scopes of OpenID Connect', async () => {
    expect((await openServer().connect({ scope: 'openid offline_access' })).scope).toBe(
      'issues:read issues:write pulls:write',
    )
  })

  test('keeps the URL short for a large API', async () => {
    const routes = Object.fromEntries(Array.from({ length: 300 }, (_, at) => [`GET /things${at}`, {}]))
    const server = openServer({}, routes)
    const { scopes_supported } = await server.json('/.well-known/oauth-protected-resource/mcp')
    expect(scopes_supported).toEqual(['*:read', '*'])
    expect((await server.connect({ scope: scopes_supported.join(' ') })).scope.split(' ')).toHaveLength(300)
  })
})

describe('narrowing', () => {
  test.each([
    [{ readOnly: 'on' }, ['list_issues', 'get_status']],
    [{ resource: 'pulls' }, ['create_pull', 'get_status']],
  ])('to %j', async (choices, tools) => {
    const server = openServer()
    expect(names(await server.list((await server.connect({}, choices)).headers))).toEqual(tools)
  })

  test('to read-only leaves out a scope that opens a write, whatever its name', async () => {
    const flush = { operationId: 'flush', 'x-access': { scope: 'issues:read', role: 'admin' } }
    const server = openServer({}, { ...TRACKER, 'POST /flush': flush, 'GET /docs': {} })
    expect((await server.connect({}, { readOnly: 'on' })).scope).toBe('docs:read')
  })

  test('to one tenant, in which the person must be able to do something', async () => {
    const grants = (_subject, { parameters: { ws = 'acme' } }) => ({ roles: ws === 'acme' ? ['member'] : [] })
    const server = openServer({ grants, access: [{ path: '/w/{ws}*', access: { role: 'member' } }] })
    const again = await (await server.open()).submit({ 'bind.ws': 'acne', resource: 'issues' })
    const markup = await again.text()
    expect([again.status, textOf(markup)]).toEqual([400, expect.stringContaining('none of this in "acne"')])
    expect(fieldsOf(markup)).toMatchObject({ 'bind.ws': 'acne', resource: ['issues'] })
    await server.connect({}, { 'bind.ws': ' acme ' })
    expect((await rowOf(server)).bind).toEqual({ ws: 'acme' })
  })

  test.each([
    [
      ['/repos/{owner}/{repo}/issues', '/repos/{owner}/{repo}/pulls/{id}', '/user'],
      ['owner', 'repo'],
    ],
    [['/companies/{id}/people', '/companies/{id}/sites'], ['company']],
    [['/notes', '/notes/{id}', '/tags/{id}'], []],
  ])('to a tenant is offered for %j as %j', async (paths, nouns) => {
    const { markup } = await openServer({}, Object.fromEntries(paths.map((path) => [`GET ${path}`, {}]))).open()
    expect([...markup.matchAll(/Only in one (\w+)/g)].map(([, noun]) => noun)).toEqual(nouns)
  })

  test('to nothing asks again, and a button clears or ticks all', async () => {
    const { submit } = await openServer().open()
    expect(textOf(await (await submit({ resource: [] })).text())).toContain('That would allow nothing')
    expect(fieldsOf(await (await submit({ decision: 'clear' })).text()).resource).toEqual([])
    expect(fieldsOf(await (await submit({ decision: 'fill', resource: [] })).text()).resource).toEqual([
      'issues',
      'pulls',
    ])
  })

  test('keeps to the policy on tokens', async () => {
    stopClock()
    const server = openServer({
      tokens: { longestLife: '3d', issuedBy: { role: 'staff' } },
      subjects: { 'user-1': ['staff'] },
    })
    expect((await server.open()).text).toContain('1 hour1 dayUntil 4 Jan 2030')
    await server.connect({}, { life: '1y' })
    expect(Date.parse((await rowOf(server)).expiresAt)).toBe(Date.now() + 3 * DAY)
    const refused = await (await server.open({ person: { cookie: 'user=user-2' } })).submit()
    expect(textOf(await refused.text())).toContain('Not everyone may issue tokens here')
  })
})

describe('signing in', () => {
  test.each([
    ['/login', 'https://app.example/login?next=%2Fback%3Fa%3D1'],
    ['/login?lang=en&to=/_surface/', 'https://app.example/login?lang=en&to=%2Fback%3Fa%3D1'],
    ['/login?returnTo=', 'https://app.example/login?returnTo=%2Fback%3Fa%3D1'],
    ['https://id.example/in', 'https://id.example/in?next=https%3A%2F%2Fapp.example%2Fback%3Fa%3D1'],
  ])('at %s leads back', (signInUrl, address) => {
    expect(signInAddress(signInUrl, new URL('https://app.example/back?a=1'))).toBe(address)
  })

  test('is asked for where there is no signInUrl, and refused to a disabled account', async () => {
    expect((await openServer().open({ person: {} })).text).toContain('Sign in to Tracker in another tab')
    expect((await openServer({ grants: () => false }).open()).text).toContain('This account is disabled')
  })
})

describe('a pasted token', () => {
  const openGateway = () => openServer({ authenticate: undefined })

  test('never yields more than it has, and takes the connection with it', async () => {
    const server = openGateway()
    const { token, id, expiresAt } = await server.issue(['issues:read', 'tokens:write'], {
      bind: { ws: 'acme' },
      expires: '2h',
    })
    const connection = await server.connect(
      { pasted: ` "Bearer ${token}"\n` },
      { resource: ['issues', 'pulls'], 'bind.ws': 'other', life: '1y' },
    )
    expect(await rowOf(server)).toMatchObject({
      scopes: ['issues:read'],
      bind: { ws: 'acme' },
      expiresAt,
      issuedBy: id,
    })
    expect(await server.reads(connection)).toBe(200)
    await server.surface.tokens.revoke(id)
    expect([await server.reads(connection), (await connection.refresh()).error]).toEqual([401, 'invalid_grant'])
  })

  test('shares its rate limit with its connections', async () => {
    stopClock()
    const server = openServer({ authenticate: undefined, limits: { callsPerMinute: 3 } })
    const { token: pasted } = await server.issue()
    const [one, other] = [await server.connect({ pasted }), await server.connect({ pasted })]
    expect([await server.reads(one), await server.reads(other)]).toEqual([200, 429])
  })

  test('yields nothing once it is revoked, at any step', async () => {
    const server = openGateway()
    const { token: pasted, id } = await server.issue()
    const [{ submit }, exchange] = [await server.open({ pasted }), await server.authorize({ pasted })]
    await server.surface.tokens.revoke(id)
    expect((await server.open({ pasted })).text).toContain('This token is not valid')
    expect([(await submit()).status, (await server.token(exchange)).error]).toEqual([403, 'invalid_grant'])
  })

  test("cannot be a connection's own", async () => {
    const server = openGateway()
    const { access_token, refresh_token } = await server.connect({ pasted: (await server.issue()).token })
    for (const pasted of [access_token, refresh_token, ''])
      expect((await server.open({ pasted })).text).toContain('This token is not valid')
  })
})
