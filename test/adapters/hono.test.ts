import { text } from 'node:stream/consumers'
import { getRequestListener } from '@hono/node-server'
import { serveStatic } from '@hono/node-server/serve-static'
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response'
import { createRoute as bareRoute, OpenAPIHono, z } from '@hono/zod-openapi'
import { Hono } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import { mount } from 'hono/mount'
import { TrieRouter } from 'hono/router/trie-router'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { createRoute, declares, hono } from '../../src/adapters/hono/index.ts'
import { callTool } from '../support/gateway.ts'
import { serve } from '../support/servers.ts'
import { admin, agentFor, send, statusesAt, testSurface } from './in-process.ts'

const ok = (c) => c.text('ok')
const answers = (c, _next) => c.text('ok')
const passes = (_c, next) => next()
const get = (path, more = {}) => createRoute({ method: 'get', path, responses: {}, ...more })

function guarded(options = {}, init = {}) {
  const surface = testSurface(options)
  const app = new OpenAPIHono(init)
  app.use(hono(surface, app, { env: { name: 'default' } }))
  return { surface, app }
}

async function overMcp(handle, headers, name, path = '/mcp') {
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name } })
  const response = await send(
    handle,
    path,
    { ...headers, 'content-type': 'application/json', 'content-length': String(body.length) },
    { method: 'POST', body },
  )
  return (await response.json()).result.content[0].text
}

test('the first route that matches is judged, with its own parameters', async () => {
  const { surface, app } = guarded()
  app.use('/users/:other', passes).get('/users/*', passes)
  app.openapi(get('/users/me', { 'x-access': 'public' }), ok).openapi(get('/users/{id}', admin), ok)
  expect(await statusesAt(app.fetch, '/users/me')).toEqual([200, 200, 200])
  expect(await statusesAt(app.fetch, '/users/7')).toEqual([401, 403, 200])
  await send(app.fetch, '/users/a%2Fb', (await agentFor(surface, 'root')).headers)
  expect((await surface.audit()).records).toMatchObject([{ parameters: { id: 'a/b' }, status: 200 }])
})

test('a rule holds where the document lacks its route, or a handler passes the request on', async () => {
  const { app } = guarded({ access: [{ path: '/trpc/*', access: admin['x-access'] }] })
  app.openapi(get('/hidden', { ...admin, hide: true }), ok)
  const inner = new OpenAPIHono().openapi(get('/inner', admin), ok).onError(ok)
  app.route('/plain', new Hono().route('/', inner))
  app.openapi(get('/chain/first', { 'x-access': 'public' }), passes).openapi(get('/chain/{id}', admin), ok)
  app.use('/wrapped/*', (...args) => passes(...args)).openapi(get('/wrapped/route', admin), ok)
  app.use('/trpc/*', answers)
  for (const path of ['/hidden', '/plain/inner', '/chain/first', '/wrapped/route', '/trpc/a'])
    expect(await statusesAt(app.fetch, path), path).toEqual([401, 403, 200])
})

test('catch-alls, mounts and middleware that answers on one path are for signed-in people', async () => {
  const { surface, app } = guarded()
  app
    .all('/any', ok)
    .get('/files/*', ok)
    .get('/optional/:id{[0-9]+}?', ok)
    .get('/two', answers)
    .use('/graphql', answers)
  app.all(
    '/mounted/*',
    mount(() => new Response('ok')),
  )
  const { headers } = await agentFor(surface)
  for (const path of ['/any', '/files/a.css', '/optional', '/optional/1', '/two', '/graphql', '/mounted/a']) {
    expect(await statusesAt(app.fetch, path), path).toEqual([401, 200, 200])
    expect((await send(app.fetch, path, headers)).status, path).toBe(403)
  }
})

test('middleware that answers is for signed-in people, even where a public route matches too', async () => {
  const { surface, app } = guarded({ access: [{ path: '/open/*', access: 'public' }] })
  app.use('/trpc/*', answers).use('/open/*', answers).use('/graphql', answers)
  app.openapi(get('/{page}', { 'x-access': 'public' }), ok).use(answers)
  const { headers } = await agentFor(surface)
  for (const path of ['/trpc/a', '/graphql', '/any/where']) {
    expect(await statusesAt(app.fetch, path), path).toEqual([401, 200, 200])
    expect((await send(app.fetch, path, headers)).status, path).toBe(403)
  }
  for (const path of ['/open/a', '/about']) expect((await send(app.fetch, path, headers)).status).toBe(200)
})

test('middleware that passes requests on closes nothing, however it is written', async () => {
  const { surface, app } = guarded()
  app.use((...args) => passes(...args)).use('/users/*', (...args) => passes(...args))
  app.get('/users/:other', passes).use('/:section{[a-z]+}/*', passes)
  app.openapi(get('/users/{id}', { 'x-access': 'public' }), ok)
  expect(await statusesAt(app.fetch, '/users/7')).toEqual([200, 200, 200])
  expect(await (await agentFor(surface)).text('get_users_by_id', { id: '7' })).toBe('ok')
})

test('static files need a rule', async () => {
  const { app } = guarded({ access: [{ path: '/assets/*', access: 'public' }] })
  const files = serveStatic({ path: new URL('fixtures/assets/app.css', import.meta.url).pathname })
  app.get('/app.css', files).use('/assets/*', files).use('/uploads/*', files)
  expect(await statusesAt(app.fetch, '/assets/a')).toEqual([200, 200, 200])
  for (const path of ['/app.css', '/uploads/a']) expect(await statusesAt(app.fetch, path)).toEqual([401, 200, 200])
})

describe('a route that the document loses', () => {
  const hidden = bareRoute({ method: 'get', path: '/a', responses: {}, hide: true, ...admin })
  const inner = (route) => new OpenAPIHono().openapi(route, ok)

  test("keeps its rule on the app itself, with anyone's createRoute", async () => {
    expect(await statusesAt(guarded().app.openapi(hidden, ok).fetch, '/a')).toEqual([401, 403, 200])
  })

  test.each([
    ['a sub-app', (app) => app.route('/', inner(hidden))],
    ['a plain Hono', (app) => app.route('/', new Hono().route('/', inner({ ...hidden, hide: false })))],
    ['a copy with a base path', (app) => app.basePath('/').openapi({ ...hidden, hide: false }, ok)],
  ])('stops the start in %s, unless an access rule names it', async (_place, add) => {
    const [bare, ruled] = [
      guarded({ access: [{ path: '/*', access: 'public' }] }),
      guarded({ access: [{ path: '/a', access: admin['x-access'] }] }),
    ]
    for (const { app } of [bare, ruled]) add(app)
    await expect(bare.surface.ready()).rejects.toThrow(/GET \/a.*createRoute from 'onesurface\/hono'/)
    expect(await statusesAt(ruled.app.fetch, '/a')).toEqual([401, 403, 200])
  })

  test('stops the start if its rule is misspelt', async () => {
    const { surface, app } = guarded()
    app.route('/', inner(get('/a', { hide: true, 'x-acess': { role: 'admin' } })))
    await expect(surface.ready()).rejects.toThrow(/GET \/a.*x-acess/)
  })

  test('stops no existing app that declares no rule', async () => {
    const { app } = guarded({ guard: 'agents' })
    app.route('/', new Hono().get('/a', ok))
    expect(await statusesAt(app.fetch, '/a')).toEqual([200, 200, 200])
  })
})

test('a declared check gives its rule to the routes behind it, and to no others', async () => {
  const { surface, app } = guarded()
  const adminsOnly = declares({ role: 'admin' }, passes)
  app.openapi(get('/orgs/{org}/before'), ok).use('/orgs/:id/*', adminsOnly).post('/notes/*', adminsOnly)
  app.openapi(get('/orgs/{org}'), ok).openapi(get('/orgs/{org}/after'), ok).openapi(get('/organs'), ok)
  app.openapi(get('/notes'), ok).openapi(get('/own', { middleware: adminsOnly }), ok)
  app.route('/sub', new OpenAPIHono().onError(ok).use(adminsOnly).openapi(get('/a'), ok))
  expect(await (await agentFor(surface)).names()).toEqual(['get_orgs_by_org_before', 'get_organs', 'get_notes'])
  expect(await (await agentFor(surface, 'root')).names()).toHaveLength(7)
})

test.each([
  [undefined, '/mcp'],
  ['/api', '/api/mcp'],
])('an app with a base path is guarded, and with the prefix %s serves %s', async (prefix, path) => {
  const surface = testSurface({ prefix })
  const app = new OpenAPIHono().basePath('/api')
  app.use(hono(surface, app))
  app.openapi(get('/report', admin), ok)
  expect(await statusesAt(app.fetch, '/api/report')).toEqual([401, 403, 200])
  expect(await overMcp(app.fetch, (await agentFor(surface, 'root')).headers, 'get_api_report', path)).toBe('ok')
})

test('middleware above the guard may read or replace the request', async () => {
  const surface = testSurface()
  const app = new OpenAPIHono()
  app.use(bodyLimit({ maxSize: 1000 }), async (c, next) => {
    await c.req.text()
    return next()
  })
  app.use(hono(surface, app))
  app.openapi(get('/echo', { method: 'post' }), async (c) => c.text(`${c.get('principal').kind} ${await c.req.text()}`))
  const { headers } = await agentFor(surface)
  expect(await (await send(app.fetch, '/echo', headers, { method: 'POST', body: 'hi' })).text()).toBe('agent hi')
  expect(await overMcp(app.fetch, headers, 'post_echo')).toBe('agent ')
  expect((await surface.audit()).records).toHaveLength(2)
})

test("what the generator gets wrong is taken from the route's own schema, or reported", async () => {
  const said = []
  const { surface, app } = guarded({ log: ({ message }) => said.push(message) })
  const body = (schema) => ({ body: { content: { 'application/json': { schema } } } })
  const query = z.object({ page: z.coerce.number().default(1), since: z.coerce.date() })
  const opaque = z.object({ value: z.custom(() => true) })
  app.openapi(get('/a', { method: 'post', request: { query, ...body(z.object({ due: z.coerce.date() })) } }), ok)
  app.openapi(bareRoute(get('/b', { method: 'post', request: body(opaque), ...admin })), ok)
  app.openapi(get('/c', { responses: { 200: { description: '', ...body(opaque).body } } }), ok)
  const tools = await (await agentFor(surface, 'root')).agent.list()
  expect(tools.map(({ name, inputSchema }) => [name, inputSchema.required?.toSorted()])).toEqual([
    ['post_a', ['due', 'since']],
    ['get_c', undefined],
  ])
  expect(tools[0].inputSchema.properties.since).toEqual({ type: 'string', format: 'date-time' })
  expect(said).toEqual([expect.stringMatching(/^POST \/b is no tool, because its schema/)])
  expect(await statusesAt(app.fetch, '/b', { method: 'POST' })).toEqual([401, 403, 200])
})

test('a late route is a tool at once, where the router takes one', async () => {
  const { surface, app } = guarded({}, { router: new TrieRouter() })
  const { names, text } = await agentFor(surface)
  expect(await names()).toEqual([])
  app.openapi(get('/late'), ok)
  expect(await text('get_late')).toBe('ok')
})

test('a call gets the env and the execution context of the request that brought it', async () => {
  const { surface, app } = guarded()
  app.openapi(get('/env'), (c) => c.text(c.env.name)).openapi(get('/run'), (c) => c.text(c.executionCtx.name))
  const { headers, text } = await agentFor(surface)
  const handle = (request) => app.fetch(request, { name: 'env' }, { name: 'run', waitUntil() {} })
  expect([await overMcp(handle, headers, 'get_env'), await overMcp(handle, headers, 'get_run')]).toEqual(['env', 'run'])
  expect(await text('get_env')).toBe('default')
})

test('a guard that cannot see every route refuses service', async () => {
  const detailAt = async (app) => (await (await send(app.fetch, '/api/a')).json()).detail
  const twice = guarded()
    .app.get('/api/a', ok)
    .openapi(get('/api/a', { 'x-access': 'public' }), ok)
  expect(await detailAt(twice)).toContain('GET /api/a. It is registered twice')
  expect(await detailAt(new Hono().route('/api', guarded().app.get('/a', ok)))).toContain('outer app')
  const narrow = new OpenAPIHono()
  expect(await detailAt(narrow.use('/api/*', hono(testSurface(), narrow)).get('/b', ok))).toContain('GET /b')
  const early = new OpenAPIHono().use('/trpc/*', answers)
  expect(await detailAt(early.use(hono(testSurface(), early)))).toContain('ALL /trpc/*. No route is behind')
  expect(() => hono(testSurface(), new Hono().get('/early', ok))).toThrow('GET /early')
  expect(() => hono(testSurface())).toThrow('takes the Hono')
})

test('a rule inside an app that is mounted as a function keeps its route from running', async () => {
  const inner = new OpenAPIHono().openapi(get('/users', admin), ok).openapi(get('/plain'), ok)
  inner.onError((error, c) => c.text(error.message, 500))
  const { app } = guarded()
  app.all('/mounted/*', mount(inner.fetch)).all('/users', (c) => inner.fetch(c.req.raw))
  for (const path of ['/mounted/users', '/users']) expect(await statusesAt(app.fetch, path)).toEqual([401, 500, 500])
  expect(await statusesAt(app.fetch, '/mounted/plain')).toEqual([401, 200, 200])
  expect((await inner.request('/users')).status).toBe(200)
})

test("a cache above the guard serves a route's answer only under that route's rule", async () => {
  const app = new OpenAPIHono().use('/reports/*', answers)
  app.use(hono(testSurface(), app)).openapi(get('/reports/{id}', admin), ok)
  expect(await statusesAt(app.fetch, '/reports/1')).toEqual([401, 403, 200])
})

test("with guard: 'agents', the app's own variable called principal is left alone", async () => {
  const app = new OpenAPIHono().use((c, next) => c.set('principal', 'own') ?? next())
  const surface = testSurface({ guard: 'agents' })
  app.use(hono(surface, app)).openapi(get('/me'), (c) => c.text(c.get('principal')))
  for (const headers of [{}, (await agentFor(surface)).headers])
    expect(await (await send(app.fetch, '/me', headers)).text()).toBe('own')
})

test('a text that @hono/node-server holds is read whole, and cut at the limit', async () => {
  // This puts the server's own Response in place of the global one.
  getRequestListener(() => {})
  const { surface, app } = guarded({ limits: { responseBytes: 1000 } })
  app.openapi(get('/short', { operationId: 'short' }), (c) => c.text('naïve'))
  app.openapi(get('/long', { operationId: 'long' }), (c) => c.text('é'.repeat(501)))
  const { agent, text } = await agentFor(surface)
  expect(await text('short')).toBe('naïve')
  expect((await agent.call('long', {})).content.map((block) => block.text)).toEqual([
    'é'.repeat(500),
    expect.stringContaining('limits.responseBytes'),
  ])
})

test('MCP answers while the tests of an app have stopped the clock', async () => {
  const { surface, app } = guarded()
  app.openapi(get('/short', { operationId: 'short' }), ok)
  const { headers } = await agentFor(surface)
  vi.useFakeTimers({ toFake: ['setImmediate'] })
  onTestFinished(() => void vi.useRealTimers())
  expect(await overMcp(app.fetch, headers, 'short')).toBe('ok')
})

describe("Node's own request and response in c.env", () => {
  async function start(addRoutes) {
    const { surface, app } = guarded({ redact: { fields: 'email' }, actAs: () => ({ 'x-api-key': 'of-the-user' }) })
    addRoutes(app)
    const { url } = await serve(getRequestListener(app.fetch))
    return { url, headers: (await agentFor(surface)).headers }
  }

  test("are those of the call, and not the agent's", async () => {
    const finished = []
    const request = { body: { content: { 'text/plain': { schema: z.string() } } } }
    const { url, headers } = await start((app) =>
      app.openapi(get('/store', { method: 'post', operationId: 'store', request }), async (c) => {
        const { incoming, outgoing } = { ...c.env }
        for (const message of [incoming, outgoing]) message.setTimeout(60_000)
        outgoing.socket.setNoDelay(true)
        outgoing.setHeader('set-cookie', 'sid=renewed').on('finish', () => finished.push(outgoing.statusCode))
        return c.json([incoming.url, incoming.headers.authorization, await text(incoming)], 201)
      }),
    )
    const response = await fetch(`${url}/store`, { method: 'POST', headers, body: 'hello' })
    expect([await response.text(), response.headers.get('set-cookie')]).toEqual(['["/store",null,"hello"]', null])
    expect((await callTool(url, 'store', { body: 'hello' }, headers)).text).toBe('["/store",null,"hello"]')
    await expect.poll(() => finished).toEqual([201, 201])
  })

  test('let no answer past redaction', async () => {
    const { url, headers } = await start((app) =>
      app.openapi(get('/users', { operationId: 'users' }), (c) => {
        c.env.outgoing.writeHead(200, { 'content-type': 'application/json' }).end('{"email":"leak"}')
        return RESPONSE_ALREADY_SENT
      }),
    )
    const response = await fetch(`${url}/users`, { headers })
    const lost = expect.stringContaining('it wrote to c.env.outgoing')
    expect([response.status, await response.text()]).toEqual([502, lost])
    expect(await callTool(url, 'users', {}, headers)).toMatchObject({ isError: true, text: lost })
    expect(await (await fetch(`${url}/users`, { headers: { user: 'user-1' } })).text()).toBe('{"email":"leak"}')
  })
})
