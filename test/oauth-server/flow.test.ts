import * as oauth from 'oauth4webapi'
import { describe, expect, test, vi } from 'vitest'
import { createSurface, memoryStore } from '../../src/index.ts'
import { call, modern, request } from '../mcp/wire.ts'
import { bearer, names, openApp, stopClock, TRACKER } from '../surface/support.ts'
import { answerIn, CALLBACK, OAUTH, openServer } from './support.ts'

const HOUR = 3_600_000
const ALL = 'issues:read issues:write pulls:write'

test('a strict client discovers the server, connects, refreshes and revokes', async () => {
  const server = openServer({ publicUrl: 'https://tracker.example' })
  const via = { [oauth.customFetch]: (url, init) => server.send(new URL(url).pathname, init) }
  const challenge = (await server.mcp({}, 'get_status')).headers.get('www-authenticate')
  expect(challenge).toBe('Bearer resource_metadata="https://tracker.example/.well-known/oauth-protected-resource/mcp"')
  const resource = new URL('https://tracker.example/mcp')
  const described = await oauth.processResourceDiscoveryResponse(
    resource,
    await oauth.resourceDiscoveryRequest(resource, via),
  )
  const issuer = new URL(described.authorization_servers[0])
  const as = await oauth.processDiscoveryResponse(
    issuer,
    await oauth.discoveryRequest(issuer, { ...via, algorithm: 'oauth2' }),
  )
  const metadata = { client_name: 'Chat', redirect_uris: [CALLBACK], token_endpoint_auth_method: 'client_secret_basic' }
  const client = await oauth.processDynamicClientRegistrationResponse(
    await oauth.dynamicClientRegistrationRequest(as, metadata, via),
  )
  const secret = oauth.ClientSecretBasic(client.client_secret)

  const { submit, exchange } = await server.open({ client_id: client.client_id, resource: resource.href })
  const allowed = await submit()
  expect(allowed.status).toBe(303)
  const answer = oauth.validateAuthResponse(as, client, new URL(allowed.headers.get('location')), 's t&te')
  const redeemed = await oauth.authorizationCodeGrantRequest(
    as,
    client,
    secret,
    answer,
    CALLBACK,
    exchange.code_verifier,
    via,
  )
  expect(redeemed.headers.get('cache-control')).toBe('no-store')
  const first = await oauth.processAuthorizationCodeResponse(as, client, redeemed)
  expect(first).toMatchObject({ token_type: 'bearer', scope: ALL })
  const second = await oauth.processRefreshTokenResponse(
    as,
    client,
    await oauth.refreshTokenGrantRequest(as, client, secret, first.refresh_token, via),
  )
  expect(await server.reads(second)).toBe(200)
  expect(await server.surface.tokens.list()).toMatchObject([
    { name: 'Chat', subject: 'user-1', client: client.client_id },
  ])

  await oauth.processRevocationResponse(await oauth.revocationRequest(as, client, secret, second.refresh_token, via))
  expect([await server.reads(first), await server.reads(second)]).toEqual([401, 401])
})

describe('a connection', () => {
  test('is an ordinary token: listed once, limited and recorded as one across refreshes', async () => {
    stopClock()
    const server = openServer({ limits: { callsPerMinute: 2 } })
    const first = await server.connect()
    const second = await first.refresh()
    expect([await server.reads(first), await server.reads(second), await server.reads(second)]).toEqual([200, 200, 429])
    const [{ id }, ...others] = await server.surface.tokens.list()
    expect(others).toEqual([])
    expect(await server.records()).toMatchObject([
      { operation: `POST ${OAUTH}/authorize`, subject: 'user-1', parameters: { id, client: first.client_id } },
      ...Array(3).fill({ tokenId: id, tokenName: 'Chat' }),
    ])
  })

  test('has access tokens for an hour, and ends when the person said', async () => {
    const wait = stopClock()
    const server = openServer()
    const first = await server.connect({}, { life: '1d' })
    expect([first.expires_in, await server.reads(first)]).toEqual([3600, 200])
    wait(23.5 * HOUR)
    expect(await server.reads(first)).toBe(401)
    const last = await first.refresh()
    expect([last.expires_in, await server.reads(last)]).toEqual([1800, 200])
    wait(0.5 * HOUR)
    expect([await server.reads(last), (await first.refresh(last.refresh_token)).error]).toEqual([401, 'invalid_grant'])
  })

  test.each([
    ['its row is revoked', async ({ surface }) => surface.tokens.revoke((await surface.tokens.list())[0].id)],
    ["its subject's tokens are", ({ surface }) => surface.tokens.revokeAll('user-1')],
    ['its subject is disabled', (_server, _connection, grants) => grants.mockReturnValue(false)],
    [
      'its access token is revoked',
      ({ post }, { client_id, access_token }) => post('revoke', { client_id, token: access_token }),
    ],
  ])('ends at once when %s', async (_name, end) => {
    const grants = vi.fn(() => ({}))
    const server = openServer({ grants })
    const connection = await server.connect()
    expect(await server.reads(connection)).toBe(200)
    await end(server, connection, grants)
    expect([await server.reads(connection), (await connection.refresh()).error]).toEqual([401, 'invalid_grant'])
    for (const message of [call('list_issues', { ws: 'acme' }), request('tools/list')])
      expect((await server.rpc(connection.headers, modern(message))).status).toBe(401)
  })

  test('goes from one replica to another at every step', async () => {
    const store = memoryStore()
    const [a, b] = [openServer({ store }), openServer({ store })]
    const { client_id } = await a.register()
    const tokens = await a.token(await b.authorize({ client_id }))
    const refresh = { grant_type: 'refresh_token', client_id, refresh_token: tokens.refresh_token }
    const [one, other] = await Promise.all([a.token(refresh), b.token(refresh)])
    expect(other.refresh_token).toBe(one.refresh_token)
    expect([await b.reads(one), await a.reads(other)]).toEqual([200, 200])
    expect((await b.token({ ...refresh, refresh_token: one.refresh_token })).status).toBe(200)
  })

  test('can be narrowed by a refresh, and never widened', async () => {
    const server = openServer()
    const { refresh } = await server.connect({ scope: 'issues:write' })
    expect((await refresh(undefined, { scope: 'pulls:write' })).error).toBe('invalid_scope')
    const narrow = await refresh(undefined, { scope: 'issues:read pulls:write' })
    expect(names(await server.list(bearer(narrow.access_token)))).toEqual(['list_issues', 'get_status'])
    expect((await refresh(narrow.refresh_token, { scope: '*' })).scope).toBe('issues:read issues:write')
  })

  test('leaves no secret in the store or the log', async () => {
    const store = memoryStore()
    const writes = [
      vi.spyOn(store.records, 'insert'),
      vi.spyOn(store.records, 'replace'),
      vi.spyOn(store.tokens, 'insert'),
    ]
    const server = openServer({ store, authenticate: undefined })
    const { token: pasted } = await server.issue()
    const { client_id, client_secret } = await server.register({ token_endpoint_auth_method: 'client_secret_post' })
    const { submit, exchange, markup } = await server.open({ client_id, pasted })
    const { code } = answerIn(await submit())
    const first = await server.token({ ...exchange, code, client_secret })
    const second = await server.token({ ...first, grant_type: 'refresh_token', client_id, client_secret })
    await server.token({ ...exchange, code, client_secret })
    const kept = JSON.stringify([writes.map(({ mock }) => mock.calls), await server.records(), server.logs, markup])
    const tokens = [first, second].flatMap(({ access_token, refresh_token }) => [access_token, refresh_token])
    for (const secret of [pasted, client_secret, code, exchange.code_verifier, ...tokens])
      for (const part of [secret.slice(7, 23), secret.slice(-16)]) expect(kept).not.toContain(part)
  })
})

describe('step-up', () => {
  const create = (server, { access_token }) =>
    server.mcp(bearer(access_token), 'create_issue', { ws: 'acme', title: 't' })

  test('replaces the connection, and keeps what the person narrowed', async () => {
    const server = openServer({}, { ...TRACKER, 'GET /w/{ws}/pulls': { tags: ['Pulls'] } })
    const first = await server.connect({}, { readOnly: 'on', 'bind.ws': 'acme', life: '1h' })
    const refused = await create(server, first)
    expect([refused.status, refused.headers.get('www-authenticate')]).toEqual([
      403,
      expect.stringContaining('error="insufficient_scope", scope="issues:read pulls:read issues:write"'),
    ])
    const { client_id } = first
    expect((await server.open({ client_id, scope: ALL })).text).toContain('asks for more')
    const second = await server.connect({ client_id, scope: ALL })
    expect(Date.parse((await server.surface.tokens.list())[0].expiresAt)).toBeLessThanOrEqual(Date.now() + HOUR)
    expect([(await create(server, second)).status, await server.reads(first)]).toEqual([200, 401])
    expect(await server.surface.tokens.list()).toMatchObject([
      { status: 'active', scopes: ['issues:read', 'issues:write', 'pulls:read'], bind: { ws: 'acme' } },
      { status: 'revoked' },
    ])
  })

  test('sends a client that only refreshes to the person, once, and survives their no', async () => {
    const server = openServer()
    const first = await server.connect({ scope: 'issues:read' })
    await create(server, first)
    expect((await first.refresh()).error).toBe('consent_required')
    await (await server.open({ client_id: first.client_id })).submit({ decision: 'deny' })
    expect(await server.reads(await first.refresh())).toBe(200)
  })

  test('starts from the same limits once it is forgotten, and then replaces nothing', async () => {
    const skipAhead = stopClock()
    const server = openServer()
    const first = await server.connect({ scope: 'issues:read' }, { 'bind.ws': 'acme', life: '1d' })
    await create(server, first)
    skipAhead(HOUR / 2)
    await server.connect({ client_id: first.client_id })
    const limited = { status: 'active', bind: { ws: 'acme' } }
    const tokens = await server.surface.tokens.list()
    expect(tokens).toMatchObject([{ ...limited, expiresAt: new Date(Date.now() + 24 * HOUR).toISOString() }, limited])
  })

  test("that was denied does not cost a device its connection when another one's is made", async () => {
    const server = openServer()
    const first = await server.connect({ scope: 'issues:read' })
    const { client_id } = first
    await create(server, first)
    await (await server.open({ client_id })).submit({ decision: 'deny' })
    expect([await server.reads(await server.connect({ client_id })), await server.reads(first)]).toEqual([200, 200])
  })

  test('names the scope that a pasted token cannot give', async () => {
    const server = openServer({ authenticate: undefined })
    const [narrow, wide] = [(await server.issue(['*:read'])).token, (await server.issue()).token]
    const first = await server.connect({ pasted: narrow })
    await create(server, first)
    const pageWith = async (pasted) => (await server.open({ client_id: first.client_id, pasted })).text
    expect(await pageWith(narrow)).toContain('It needs issues:write, which you cannot give')
    expect(await pageWith(wide)).not.toContain('cannot give')
  })

  test('is not what a second device with the same client id does', async () => {
    const server = openServer()
    const first = await server.connect()
    const second = await server.connect({ client_id: first.client_id })
    expect([await server.reads(first), await server.reads(second)]).toEqual([200, 200])
  })
})

describe('addresses', () => {
  test('follow prefix and the path of publicUrl, for a proxy that strips that path', async () => {
    const server = openServer({ publicUrl: 'https://example.com/app/', prefix: '/agents', signInUrl: '/app/login' })
    const issuer = 'https://example.com/app/agents'
    const challenge = (await server.send('/agents/mcp', { method: 'POST' })).headers.get('www-authenticate')
    expect(challenge).toBe(`Bearer resource_metadata="${issuer}/.well-known/oauth-protected-resource/mcp"`)
    for (const path of [
      '/agents/.well-known/oauth-protected-resource/mcp',
      '/.well-known/oauth-protected-resource/app/agents/mcp',
    ])
      expect(await server.json(path)).toMatchObject({ resource: `${issuer}/mcp`, authorization_servers: [issuer] })
    for (const path of [
      '/.well-known/oauth-authorization-server/app/agents',
      '/agents/.well-known/openid-configuration',
    ])
      expect(await server.json(path)).toMatchObject({ issuer, token_endpoint: `${issuer}${OAUTH}/token` })
    expect(answerIn((await server.open({ person: {} })).response).next).toMatch(`/app/agents${OAUTH}/authorize?`)
    expect(await server.reads(await server.connect({ resource: `${issuer}/mcp` }))).toBe(200)
  })

  test('never come from a Host or X-Forwarded-Host that anyone can write', async () => {
    const headers = { host: 'other.example', 'x-forwarded-host': 'other.example' }
    const path = '/.well-known/oauth-authorization-server'
    expect((await openServer().json(path, { headers })).error_description).toContain('needs publicUrl')
    expect((await openServer({ publicUrl: 'https://a.example' }).json(path, { headers })).issuer).toBe(
      'https://a.example',
    )
  })

  test('name an outside provider after our own', async () => {
    const server = openServer({ oauth: { issuer: 'https://id.example', resource: 'http://localhost/mcp' } })
    const { authorization_servers } = await server.json('/.well-known/oauth-protected-resource/mcp')
    expect(authorization_servers).toEqual(['http://localhost', 'https://id.example'])
    expect(await server.reads(await server.connect())).toBe(200)
  })

  test('are not served while the option is off', async () => {
    const { send } = openApp(TRACKER, { oauthServer: false })
    for (const path of ['/.well-known/oauth-authorization-server', `${OAUTH}/authorize`])
      expect((await send(path)).headers.get('content-type')).toBe('application/problem+json')
  })

  test.each([
    [{ oauthServer: true, publicUrl: 'http://example.com' }, 'publicUrl must be an https URL'],
    [{ oauthServer: { clients: { a: { redirectUris: ['http://example.com/'] } } } }, 'oauthServer.clients.a'],
    [{ oauthServer: { client: {} } }, 'client'],
  ])('%j stops the start', (options, message) => {
    expect(() => createSurface({ ...options, store: memoryStore() })).toThrow(message)
  })
})
