import { gzipSync } from 'node:zlib'
import { describe, expect, test, vi } from 'vitest'
import { modern, request } from '../mcp/wire.ts'
import { bearer, bodyOf, byCookie, names, openApp, stopClock, string, TRACKER } from './support.ts'

const SECRET = 'session-of-user-1-0123456789'
const RENEWED = 'renewed-for-user-1-9876543210'
const actAs = () => ({ Cookie: `sid=${SECRET}` })

describe("guard: 'agents'", () => {
  test('leaves people and their own tokens alone, unless a rule of ours demands a grant', async () => {
    const authenticate = vi.fn(byCookie)
    const app = openApp(TRACKER, { guard: 'agents', authenticate })
    for (const route of ['DELETE /w/a/issues/1', 'POST /login'])
      expect((await app.http(bearer('the-apps-own'), route)).status).toBe(200)
    expect(app.seen.map(({ headers }) => headers.authorization)).toEqual(['Bearer the-apps-own', 'Bearer the-apps-own'])
    expect(authenticate).not.toHaveBeenCalled()
    expect((await app.http({}, 'GET /users')).status).toBe(401)
    expect((await app.http({ cookie: 'user=user-1' }, 'GET /users')).status).toBe(403)
    expect(await app.records()).toEqual([])
  })

  test('still holds agents, and lists a stranger only what is public', async () => {
    const app = openApp(TRACKER, { guard: 'agents' })
    const headers = await app.holder(['issues:read'])
    for (const route of ['DELETE /w/a/issues/1', 'POST /login'])
      expect((await app.http(headers, route)).status).toBe(403)
    expect((await app.http(bearer('osf_forged'), 'GET /w/a/issues')).status).toBe(401)
    expect(names(await app.list({}))).toEqual(['get_status'])
    expect((await app.mcp({}, 'list_issues', { ws: 'a' })).status).toBe(401)
    expect(app.seen).toEqual([])
  })
})

describe('actAs', () => {
  test("carries the user's credential through both doors, and none of the agent's choosing", async () => {
    const parameters = [{ name: 'sid', in: 'cookie', schema: string }]
    const app = openApp({ ...TRACKER, 'GET /me': { operationId: 'me', parameters } }, { actAs })
    const headers = { ...(await app.holder()), cookie: 'sid=stolen', 'x-api-key': 'stolen' }
    await app.mcp(headers, 'list_issues', { ws: 'a' })
    await app.http(headers, 'GET /w/a/issues')
    await app.http(headers, 'GET /me')
    expect(app.seen.map((seen) => seen.headers.cookie)).toEqual(Array(3).fill(`sid=${SECRET}`))
    expect(JSON.stringify(app.seen.splice(0))).not.toMatch(/stolen|osf_/)
    expect((await app.http(headers, 'GET /w/a/issues?access_token=stolen')).status).toBe(400)
    expect(await (await app.mcp(headers, 'me', { sid: 'stolen' })).text()).toContain('sets the cookie header itself')
    expect(app.seen).toEqual([])
  })

  test("keeps what proxies said of an agent's own request, so that it does not look local", async () => {
    const app = openApp(TRACKER, { actAs })
    const way = { 'x-forwarded-for': '203.0.113.9', 'x-forwarded-proto': 'https', origin: 'https://app.test' }
    await app.http({ ...(await app.holder()), ...way, 'x-forwarded-user': 'root' }, 'GET /w/a/issues')
    expect(app.seen[0].headers).toMatchObject(way)
    expect(app.seen[0].headers).not.toHaveProperty('x-forwarded-user')
  })

  test.each(['identity', 'gzip'])('what the app echoes or renews never reaches the agent (%s)', async (encoding) => {
    const answer = () => {
      const text = JSON.stringify({ was: SECRET, now: RENEWED, name: 'user-1' })
      const headers = {
        'set-cookie': `sid=${RENEWED}; Path=/`,
        'set-auth-token': RENEWED,
        'x-next-page-token': 'page-2',
      }
      return new Response(encoding === 'gzip' ? gzipSync(text) : text, {
        headers: { ...headers, 'content-encoding': encoding },
      })
    }
    const app = openApp(TRACKER, { actAs, answer })
    const headers = await app.holder()
    for (const response of [
      await app.http(headers, 'GET /w/a/issues'),
      await app.mcp(headers, 'list_issues', { ws: 'a' }),
    ]) {
      const all = JSON.stringify([...response.headers]) + (await response.text())
      expect(all).toContain('user-1')
      expect(all).not.toMatch(/0123456789|9876543210/)
    }
    expect((await app.http(headers, 'GET /w/a/issues')).headers.get('x-next-page-token')).toBe('page-2')
  })

  test.each([
    ['set-cookie', 'lastBoard=roadmap', 'roadmap', false],
    ['set-cookie', 'lastBoard=0b5f6c1e-7a52-4d0e-9c3b-1f2a3b4c5d6e', '0b5f6c1e-7a52-4d0e-9c3b-1f2a3b4c5d6e', false],
    ['x-ratelimit-limit-tokens', '100000', '100000', false],
    ['x-checkout-session-id', 'cs_0123456789abcdef', 'cs_0123456789abcdef', false],
    ['set-cookie', 'sid=short1', 'short1', true],
    ['set-cookie', `other=${RENEWED}; HttpOnly`, RENEWED, true],
    ['set-cookie', `refresh_token=${RENEWED}`, RENEWED, true],
    ['set-cookie', `app_access=${RENEWED}; Secure`, RENEWED, true],
    ['set-cookie', `last_refresh=${RENEWED}`, RENEWED, false],
    ['x-refresh-token', RENEWED, RENEWED, true],
    ['x-session-token', `${RENEWED}; expires=3600`, RENEWED, true],
    ['x-session-id', RENEWED, RENEWED, true],
  ])('with %s: %s, %s is masked: %s', async (name, value, repeated, isMasked) => {
    const app = openApp(TRACKER, { actAs, answer: () => Response.json([repeated], { headers: { [name]: value } }) })
    const response = await app.http(await app.holder(), 'GET /w/a/issues')
    expect(await response.json()).toEqual([isMasked ? '*'.repeat(repeated.length) : repeated])
  })

  test.each([
    [() => undefined, 403],
    [() => ({}), 403],
    [() => ({ authorization: undefined }), 503],
    [() => ({ authorization: `Bearer ${SECRET}\n` }), 503],
    [() => Promise.reject(new Error('no database')), 503],
  ])('%s refuses the call with %i', async (actAs, status) => {
    const app = openApp(TRACKER, { actAs })
    expect((await app.http(await app.holder(), 'GET /w/a/issues')).status).toBe(status)
    expect([app.seen, app.logs.filter((line) => line.includes(SECRET))]).toEqual([[], []])
  })

  test('is not asked for a refused call, nor for one that passes only as a stranger', async () => {
    const asked = vi.fn(actAs)
    const app = openApp(TRACKER, { actAs: asked })
    const headers = await app.holder(['issues:read'])
    await app.http(headers, 'DELETE /w/a/issues/1')
    await app.http({ ...headers, cookie: 'sid=stolen' }, 'GET /status')
    expect(asked).not.toHaveBeenCalled()
    expect(app.seen).toHaveLength(1)
    expect(JSON.stringify(app.seen)).not.toMatch(/stolen|osf_/)
  })

  test("the app's own 403 is recorded as its refusal", async () => {
    const app = openApp(TRACKER, { actAs, answer: () => new Response('admins only', { status: 403 }) })
    const headers = await app.holder()
    expect(await (await app.http(headers, 'DELETE /w/a/issues/1')).text()).toBe('admins only')
    await app.mcp(headers, 'delete_issue', { ws: 'a', id: 1 })
    expect(await app.records()).toMatchObject(
      Array(2).fill({ decision: 'refused', code: 'REFUSED_BY_APP', status: 403 }),
    )
  })
})

test('a disabled subject is nobody, by token and by sign-in', async () => {
  let isActive = true
  const app = openApp(TRACKER, { authenticate: byCookie, grants: () => isActive && {} })
  const headers = await app.holder(['*', 'tokens:write'])
  expect((await app.http(headers, 'GET /w/a/issues')).status).toBe(200)
  isActive = false
  for (const credential of [headers, { cookie: 'user=user-1' }]) {
    for (const route of ['GET /w/a/issues', 'GET /_surface/tokens'])
      expect(await (await app.http(credential, route)).json()).toMatchObject({
        status: 401,
        detail: 'This account is disabled.',
      })
    expect((await app.mcp(credential, 'list_issues', { ws: 'a' })).status).toBe(401)
    expect(names(await app.list(credential))).toEqual(['get_status'])
  }
  expect(app.seen).toHaveLength(1)
})

test('any one of several roles will do', async () => {
  const routes = { 'GET /reports': { operationId: 'report', 'x-access': { role: { any: ['admin', 'auditor'] } } } }
  const app = openApp(routes, { grants: (subject) => ({ roles: [subject] }) })
  expect((await (await app.agent(['*'], { subject: 'auditor' })).call('report')).isError).toBeUndefined()
  expect(bodyOf(await (await app.agent(['*'], { subject: 'guest' })).call('report')).detail).toContain(
    'admin or auditor',
  )
})

test('prefix moves our endpoints, and frees their old paths', async () => {
  const app = openApp(TRACKER, { prefix: '/agents', guard: 'agents' })
  expect(await (await app.http({}, 'GET /agents/_surface/health')).json()).toEqual({ status: 'ok' })
  expect(await (await app.http({}, 'GET /agents/_surface')).text()).toContain('src="./_surface/assets/')
  expect((await app.http({}, 'GET /agents/mcp')).status).toBe(405)
  for (const path of ['/mcp', '/_surface/health', '/agentsmcp']) await app.http({}, `GET ${path}`)
  expect(app.seen).toHaveLength(3)
})

test.each([
  ['127.0.0.1', 'rebound.example', {}, 403],
  ['::1', 'rebound.example', {}, 403],
  ['127.0.0.1', 'localhost:3000', {}, 200],
  ['127.0.0.1', 'app.example', { publicUrl: 'https://app.example/base' }, 200],
  ['127.0.0.1', 'app.example', { allowedHosts: ['app.example'] }, 200],
  ['192.0.2.7', 'app.example', {}, 200],
])('from %s, the host %s with %j gets %i', async (address, host, options, status) => {
  const app = openApp(TRACKER, { address, ...options })
  expect((await app.rpc({ host }, modern(request('tools/list')))).status).toBe(status)
})

test('a lapsed token is told why its list is short, and the attempt is recorded', async () => {
  const app = openApp(TRACKER, { instructions: 'Be brief.' })
  const { id, token } = await app.issue()
  await app.surface.tokens.revoke(id)
  const client = await app.connect({ kind: 'legacy', headers: bearer(token) })
  expect(client.getInstructions()).toMatch(/^The token was revoked.*Be brief\.$/s)
  expect(names((await client.listTools()).tools)).toEqual(['get_status'])
  expect(await app.records()).toMatchObject([
    { tokenId: id, decision: 'refused', reason: expect.stringContaining('revoked') },
  ])
})

describe('the rate limit', () => {
  const limits = { callsPerMinute: 2 }
  const statuses = async (times, send) => {
    const all = []
    while (all.length < times) all.push((await send(all.length)).status)
    return all
  }

  test('counts refused calls, and unknown names', async () => {
    stopClock()
    const app = openApp(TRACKER, { limits })
    const headers = await app.holder(['issues:read'])
    await app.mcp(headers, 'no_such_tool')
    expect(await statuses(2, () => app.http(headers, 'DELETE /w/a/issues/1'))).toEqual([403, 429])
  })

  test.each([
    ['each address by itself', {}, (at) => ({ 'x-peer': `192.0.2.${at}` }), 200],
    ['a header that no named proxy wrote for nothing', {}, (at) => ({ 'x-forwarded-for': `192.0.2.${at}` }), 429],
    [
      'each client of a named proxy',
      { trustedProxies: ['10.0.0.0/8'] },
      (at) => ({ 'x-forwarded-for': `192.0.2.${at}, 10.0.0.9` }),
      200,
    ],
    [
      'what a client itself wrote for nothing',
      { trustedProxies: ['10.0.0.1'] },
      (at) => ({ 'x-forwarded-for': `192.0.2.${at}, 198.51.100.1` }),
      429,
    ],
    ['one IPv6 network as one', {}, (at) => ({ 'x-peer': `2001:db8::${at}` }), 429],
  ])('counts strangers: %s', async (_name, options, headersOf, third) => {
    stopClock()
    const app = openApp(TRACKER, { limits, address: '10.0.0.1', ...options })
    expect(await statuses(3, (at) => app.mcp(headersOf(at), 'get_status'))).toEqual([200, 200, third])
  })

  test("leaves a load balancer's probes alone", async () => {
    const app = openApp(TRACKER, { limits })
    for (const path of ['health', 'ready', 'live'])
      expect(await statuses(3, () => app.http({}, `GET /_surface/${path}`))).toEqual([200, 200, 200])
  })

  test("leaves an app's own visitors alone", async () => {
    const app = openApp(TRACKER, { limits })
    expect(await statuses(3, () => app.http({}, 'GET /status'))).toEqual([200, 200, 200])
  })
})
