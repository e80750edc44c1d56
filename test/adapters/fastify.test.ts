import { setTimeout } from 'node:timers/promises'
import files from '@fastify/static'
import swagger from '@fastify/swagger'
import websocket from '@fastify/websocket'
import Fastify from 'fastify'
import { jsonSchemaTransform, validatorCompiler } from 'fastify-type-provider-zod'
import { describe, expect, onTestFinished, test } from 'vitest'
import { z } from 'zod'
import { z as zod3 } from 'zod/v3'
import { fastify, guard } from '../../src/adapters/fastify/index.ts'
import { memoryStore } from '../../src/index.ts'
import { connect } from '../support/clients.ts'
import { rawSocket } from '../support/gateway.ts'
import { admin, agentFor, testSurface } from './in-process.ts'

const open = { 'x-access': 'public' }
const ok = async ({ params }) => params
const root = new URL('fixtures/assets', import.meta.url).pathname

/** With `late`, the plugin loads after the routes, as it does when nobody awaits it. */
async function start(build, { late = false, document = { openapi: {} }, settings = {}, options } = {}) {
  const surface = testSurface(settings)
  const app = Fastify()
  onTestFinished(() => app.close())
  await app.register(swagger, document)
  if (!late) await app.register(fastify(surface, options))
  build(app, surface)
  if (late) app.register(fastify(surface, options))
  await app.ready()
  /** For a stranger, a person and an admin. */
  const statuses = (url, method = 'GET') =>
    Promise.all(
      [{}, { user: 'user-1' }, { user: 'root' }].map(
        async (headers) => (await app.inject({ url, method, headers })).statusCode,
      ),
    )
  return { app, surface, statuses, ...(await agentFor(surface)) }
}

test.each([false, true])('every kind of route has its own rule (plugin loaded late: %s)', async (late) => {
  const { statuses, text } = await start(
    (app) => {
      app.get('/hidden', { schema: { hide: true, ...admin } }, ok)
      app.get('/n/:id(^(\\d+)$)', { schema: { ...open, operationId: 'number' } }, ok)
      app.get('/files/*', { schema: { operationId: 'file' } }, ok)
      app.all('/any', { schema: admin }, ok)
      app.register(async (sub) => sub.get('/', { schema: { ...open, operationId: 'list' } }, ok), { prefix: '/sub' })
    },
    { late },
  )
  for (const method of ['HEAD', 'GET']) {
    for (const url of ['/sub/', '/sub', '/n/1']) expect(await statuses(url, method), url).toEqual([200, 200, 200])
    for (const url of ['/hidden', '/any']) expect(await statuses(url, method), url).toEqual([401, 403, 200])
    expect(await statuses('/files/a/b', method)).toEqual([401, 200, 200])
  }
  expect(await statuses('/any', 'OPTIONS')).toEqual([401, 403, 200])
  expect([await text('list'), await text('number', { id: '7' })]).toEqual(['{}', '{"id":"7"}'])
})

test("a HEAD route of its own does not take the GET route's rule", async () => {
  const { statuses } = await start((app) => app.head('/x', async () => '').get('/x', { schema: open }, ok))
  expect(await statuses('/x', 'HEAD')).toEqual([401, 200, 200])
})

test.each([
  [{ openapi: { servers: [{ url: '/api' }] } }, false],
  [{ openapi: { servers: [{ url: '/api' }] } }, true],
  [{ swagger: { basePath: '/api' } }, false],
])('tools reach routes inside and outside the base path of %j (late: %s)', async (document, late) => {
  const { text } = await start((app) => app.get('/api/in/:id', ok).get('/out', ok), { document, late })
  expect([await text('get_in_by_id', { id: '1' }), await text('get_out')]).toEqual(['{"id":"1"}', '{}'])
})

test.each([false, true])(
  'static files and hooks that answer are closed until a rule opens them (late: %s)',
  async (late) => {
    const access = [
      { path: ['/listed/*', '/files/open/*', '/hook/open/*'], access: 'public' },
      { path: ['/files/staff/*', '/hook/staff/*'], access: { role: 'admin' } },
    ]
    const { statuses } = await start(
      (app) => {
        app.addHook('onRequest', async ({ url }, reply) => url.startsWith('/hook/') && reply.send('answered'))
        app.register(files, { root, prefix: '/listed/', wildcard: false })
        app.register(files, { root, prefix: '/files/', decorateReply: false })
      },
      { late, settings: { access } },
    )
    for (const url of ['/listed/app.css', '/hook/open/a']) expect(await statuses(url), url).toEqual([200, 200, 200])
    for (const url of ['/files/app.css', '/hook/a']) expect(await statuses(url), url).toEqual([401, 200, 200])
    expect(await statuses('/hook/staff/a')).toEqual([401, 403, 200])
    expect(await statuses('/files/open/none')).toEqual([404, 404, 404])
    expect(await statuses('/files/staff/none')).toEqual([401, 403, 404])
  },
)

test('a hook that was added before the plugin is behind the guard, in a child plugin too', async () => {
  const app = Fastify()
  const answer = async (_request, reply) => reply.send('answered')
  await app.register(swagger).register(async (child) => child.addHook('onRequest', answer).get('/child', ok))
  await app.addHook('onRequest', answer).register(fastify(testSurface()))
  for (const url of ['/child', '/other']) expect((await app.inject(url)).statusCode, url).toBe(401)
})

test("guarding agents alone, it leaves the app's own use of `principal`", async () => {
  const { app } = await start(
    (app) => app.decorateRequest('principal', 'own').get('/x', async ({ principal }) => principal),
    {
      settings: { guard: 'agents' },
    },
  )
  expect((await app.inject('/x')).body).toBe('own')
})

test("an agent's request is rewritten once, and tells the app what a proxy said of it", async () => {
  const surface = testSurface()
  const app = Fastify({ trustProxy: 'loopback', rewriteUrl: ({ url }) => url.replace('/edge', '') })
  await app.register(swagger).register(fastify(surface))
  await app.get('/edge/x', async ({ ip }) => ip).ready()
  const headers = { ...(await agentFor(surface)).headers, 'x-forwarded-for': '203.0.113.7' }
  expect((await app.inject({ url: '/edge/edge/x', headers })).body).toBe('203.0.113.7')
})

test('a rule in the wrong place is honoured', async () => {
  const { statuses } = await start((app) => app.get('/config', { config: admin }, ok).get('/top', admin, ok))
  for (const url of ['/config', '/top']) expect(await statuses(url), url).toEqual([401, 403, 200])
})

test.each([false, true])('a misspelt rule stops the start (hidden: %s)', async (hide) => {
  const started = start((app) => app.get('/x', { schema: { hide, 'X-Acess': { role: 'admin' } } }, ok))
  await expect(started).rejects.toMatchObject({ code: 'INVALID_CURATION' })
})

test('a preflight reaches CORS hooks and routes, and no closed route', async () => {
  const ran = []
  const { app } = await start((app) => {
    app.options('/own', (_request, reply) => reply.header('access-control-allow-origin', '*').send())
    app.all('/closed', { schema: admin }, async () => ran.push('closed'))
  })
  const headers = { origin: 'http://a.test', 'access-control-request-method': 'PUT' }
  const allowed = async (url) =>
    (await app.inject({ method: 'OPTIONS', url, headers })).headers['access-control-allow-origin']
  expect([await allowed('/own'), await allowed('/closed'), ran]).toEqual(['*', undefined, []])
})

test("an agent's answer passes the app's hooks once", async () => {
  const wrap = async (_request, _reply, payload) => `[${payload}]`
  const { app, headers } = await start((app) => app.addHook('onSend', wrap).get('/x', ok))
  expect((await app.inject({ url: '/x', headers })).body).toBe('[{}]')
})

test.each([
  ['its transform', { transform: jsonSchemaTransform }],
  ['no transform', {}],
])('a Zod route is described as it takes its input, with %s', async (_name, more) => {
  const schema = {
    operationId: 'plan',
    params: z.object({ id: z.coerce.number().int() }),
    querystring: z.object({ page: z.coerce.number().default(1) }),
    body: z.object({ title: z.string(), due: z.coerce.date() }),
  }
  const { agent, text } = await start(
    (app) =>
      app
        .setValidatorCompiler(validatorCompiler)
        .post('/plans/:id', { schema }, async ({ query, body }) => ({ ...query, ...body })),
    { document: { openapi: {}, ...more } },
  )
  const [{ inputSchema }] = await agent.list()
  expect(inputSchema.required.toSorted()).toEqual(['due', 'id', 'title'])
  expect(inputSchema.properties).toMatchObject({ page: { default: 1 }, due: { type: 'string', format: 'date-time' } })
  const due = '2027-03-01T00:00:00.000Z'
  expect(JSON.parse(await text('plan', { id: 7, title: 'Ship', due }))).toEqual({ page: 1, title: 'Ship', due })
})

test.each(['openapi', 'swagger'])(
  'a field with a default is optional, though its schema requires it (%s)',
  async (kind) => {
    const withDefault = (name) => ({
      type: 'object',
      required: [name],
      properties: { [name]: { type: 'integer', default: 1 } },
    })
    const schema = { querystring: withDefault('page'), body: withDefault('size') }
    const { text } = await start(
      (app) => app.post('/x', { schema }, async ({ query, body }) => ({ ...query, ...body })),
      { document: { [kind]: {} } },
    )
    expect(JSON.parse(await text('post_x'))).toEqual({ page: 1, size: 1 })
  },
)

test.each([
  ['openapi', zod3.object({ title: zod3.string() })],
  ['swagger', z.object({ title: z.string() })],
])('a schema that %s has not converted, and that cannot be, is reported', async (kind, body) => {
  const logged = []
  const settings = { log: ({ message }) => logged.push(message) }
  const options = { schema: { body }, validatorCompiler: () => () => true }
  await start((app) => app.post('/x', options, ok), { settings, document: { [kind]: {} } })
  expect(logged).toContainEqual(expect.stringMatching(/POST \/x.*body.*transform/))
})

const versioned = (version, schema) => ({ constraints: { version }, schema })

test.each([
  [/root instance/, (app, plugin) => app.register(async (child) => child.register(plugin))],
  [/@fastify\/swagger/, (app, plugin) => app.register(plugin)],
  [
    /GET \/x/,
    async (app, plugin) => {
      await app.register(swagger).register(plugin)
      app.get('/x', versioned('1.0.0', admin), ok).get('/x', versioned('2.0.0', open), ok)
    },
  ],
])('start-up stops with %s', async (message, build) => {
  const app = Fastify()
  const boot = async () => {
    await build(app, fastify(testSurface()))
    await app.ready()
  }
  await expect(boot()).rejects.toThrow(message)
})

describe("the guard's place", () => {
  const settings = { authenticate: (_request, native) => native.user }
  const signIn = async (request) => void Object.assign(request, { user: request.headers.user })

  test('must be given where authenticate reads what hooks leave', async () => {
    await expect(start((app) => app.addHook('onRequest', signIn), { settings })).rejects.toThrow('guard(surface)')
  })

  test.each([
    ['is after sign-in', {}, (app, surface) => app.addHook('onRequest', guard(surface))],
    ['is not needed to guard agents alone', { guard: 'agents' }, () => {}],
  ])('%s', async (_name, mode, place) => {
    const { statuses } = await start(
      (app, surface) => place(app.addHook('onRequest', signIn).get('/x', { schema: admin }, ok), surface),
      { settings: { ...settings, ...mode } },
    )
    expect(await statuses('/x')).toEqual([401, 403, 200])
    expect(await statuses('/_surface/tokens')).toEqual([401, 200, 200])
  })

  test("is not needed for a route's own sign-in", async () => {
    const { statuses } = await start((app) => app.get('/x', { onRequest: signIn }, ok), { settings })
    expect(await statuses('/x')).toEqual([401, 200, 200])
  })
})

test('the reply to a write waits for its record', async () => {
  const store = memoryStore()
  const { append } = store.audit
  store.audit.append = (...args) => setTimeout(30).then(() => append(...args))
  const { app, surface, headers } = await start((app) => app.post('/x', ok), { settings: { store } })
  await app.inject({ method: 'POST', url: '/x', headers })
  expect((await surface.audit()).records).toMatchObject([{ operation: 'POST /x', status: 200 }])
})

test('closing the app ends its open streams', async () => {
  const { app, headers } = await start((app) => app.get('/x', ok))
  await connect(`${await app.listen({ port: 0, host: '127.0.0.1' })}/mcp`, { headers, onListChanged() {} })
  await app.close()
  expect(app.server.listening).toBe(false)
})

test("HEAD keeps its GET route's rule where a plugin wraps handlers", async () => {
  const settings = { access: [{ name: 'report', access: { role: 'admin' } }] }
  const { app, statuses, headers } = await start(
    (app) => {
      app.addHook('onRoute', (route) => {
        const { handler } = route
        route.handler = (...all) => handler(...all)
      })
      app.get('/report', { schema: { operationId: 'report' } }, ok).get('/list', ok)
      app.get('/page', { schema: open, exposeHeadRoute: false }, ok).head('/page', ok)
    },
    { settings },
  )
  expect(await statuses('/report', 'HEAD')).toEqual([401, 403, 200])
  expect(await statuses('/page', 'HEAD')).toEqual([401, 200, 200])
  expect((await app.inject({ method: 'HEAD', url: '/list', headers })).statusCode).toBe(200)
})

test("with guard: 'agents', unlike versions of a path start, and are closed to agents", async () => {
  const versions = (app) => {
    app.get('/items', { schema: { tags: ['Old'] } }, ok).get('/other', { schema: { operationId: 'other' } }, ok)
    app.get('/items', { schema: { tags: ['New'] }, constraints: { version: '2.0.0' } }, ok)
  }
  const { app, statuses, names, headers } = await start(versions, { settings: { guard: 'agents' } })
  expect(await statuses('/items')).toEqual([200, 200, 200])
  expect([await names(), (await app.inject({ url: '/items', headers })).statusCode]).toEqual([['other'], 403])
  const settings = { guard: 'agents', access: [{ tag: 'Old', access: { role: 'admin' } }] }
  await expect(start(versions, { settings })).rejects.toThrow('Two routes serve GET /items')
})

test('a version that a header picks is an argument of its tool', async () => {
  const { text } = await start((app) => {
    for (const version of ['1.0.0', '2.0.0'])
      app.get('/x', versioned(version, { operationId: 'x' }), async () => version)
  })
  expect(await text('x', { 'Accept-Version': '2.0.0' })).toBe('2.0.0')
  // The document describes only the last.
  expect(await text('x', { 'Accept-Version': '1.0.0' })).toContain('INVALID_ARGUMENTS')
  expect(await text('x')).toMatch(/Accept-Version.*required/)
})

test('a version that the app picks in its own way is reported', async () => {
  const logs = []
  const storage = () => new Map()
  const version = { name: 'version', storage, validate() {}, deriveConstraint: ({ headers }) => headers.accept }
  const app = Fastify({ routerOptions: { constraints: { version } } })
  onTestFinished(() => app.close())
  await app.register(swagger, { openapi: {} })
  await app.register(fastify(testSurface({ log: ({ message }) => logs.push(message) })))
  await app.get('/x', versioned('v1', {}), ok).ready()
  expect(logs).toEqual([expect.stringContaining('need a version')])
})

test('a pattern with flags does not refuse what its route takes', async () => {
  const { text } = await start((app) => {
    const querystring = z.object({ code: z.string().regex(/^[a-z]+$/i) })
    app.setValidatorCompiler(validatorCompiler)
    app.get('/x', { schema: { operationId: 'x', querystring } }, async ({ query }) => query.code)
  })
  expect(await text('x', { code: 'ABC' })).toBe('ABC')
  expect(await text('x', { code: '1' })).toContain('FST_ERR_VALIDATION')
})

test('a socket route starts, and a refused socket leaves no connection open', async () => {
  const { app, statuses } = await start((app) =>
    app.register(websocket).register(async (sub) => sub.get('/ws', { websocket: true }, (socket) => socket.close())),
  )
  expect(await statuses('/ws', 'HEAD')).toEqual([401, 404, 404])
  const { socket, closed } = await rawSocket(await app.listen({ host: '127.0.0.1', port: 0 }))
  socket.write('GET /ws HTTP/1.1\r\nhost: localhost\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n')
  expect(await closed).toMatch(/^HTTP.1.1 401/)
})

test('a list in the query keeps its items under Swagger 2.0', async () => {
  const querystring = { type: 'object', properties: { tags: { type: 'array', items: { type: 'string' } } } }
  const echo = (app) => app.get('/echo', { schema: { querystring } }, async ({ query }) => query)
  const { text } = await start(echo, { document: { swagger: {} } })
  expect(await text('get_echo', { tags: ['a', 'b,c'] })).toBe('{"tags":["a","b,c"]}')
})
