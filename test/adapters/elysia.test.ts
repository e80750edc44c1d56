import { readFile } from 'node:fs/promises'
import { node } from '@elysiajs/node'
import { staticPlugin } from '@elysiajs/static'
import { toJsonSchema } from '@valibot/to-json-schema'
import { type } from 'arktype'
import { Elysia, file, t } from 'elysia'
import * as v from 'valibot'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { z } from 'zod'
import { elysia, withPrincipal } from '../../src/adapters/elysia/index.ts'
import { listen } from '../support/servers.ts'
import { admin, agentFor, send, statusesAt, testSurface } from './in-process.ts'

const ok = () => 'ok'
const post = (body) => ({ method: 'POST', body })
const JSON_TYPE = { 'content-type': 'application/json' }

function guarded(options = {}, config = {}) {
  const surface = testSurface(options)
  return { surface, app: new Elysia(config).use(elysia(surface)) }
}

describe('the catalogue is live', () => {
  test('a sixth status, a new route and a new rule hold on the next call', async () => {
    const { surface, app } = guarded()
    const define = (statuses, detail = {}) =>
      app.post('/issues', ({ body }) => body.status, {
        body: t.Object({ status: t.Union(statuses.map((status) => t.Literal(status))) }),
        detail,
      })
    const { agent, names, text, headers } = await agentFor(surface)
    const listed = async () => (await agent.list())[0].inputSchema.properties.status.enum
    define([...'abcde'])
    expect(await listed()).toEqual([...'abcde'])
    expect(await text('post_issues', { status: 'a' })).toBe('a')
    define([...'abcdef'])
    expect(await listed()).toEqual([...'abcdef'])
    expect(await text('post_issues', { status: 'f' })).toBe('f')
    app.get('/late', ok)
    expect(await text('get_late')).toBe('ok')
    define(['a'], admin)
    expect((await send(app.handle, '/issues', headers, post())).status).toBe(403)
    expect(await names()).toEqual(['get_late'])
  })

  test('start-up waits for async plugins, whose routes are guarded once', async () => {
    const { surface, app } = guarded({ tools: { get_lazy: { name: 'lazy' } } })
    const later = () => new Promise((resolve) => setTimeout(resolve, 10))
    app.use(later().then(() => new Elysia().use(withPrincipal).get('/lazy', ok, { detail: admin })))
    app.use((self) => later().then(() => self.get('/other', ok, { detail: admin })))
    const { names, headers } = await agentFor(surface, 'root')
    expect(await names()).toEqual(['lazy', 'get_other'])
    for (const path of ['/lazy', '/other']) expect(await statusesAt(app.handle, path)).toEqual([401, 403, 200])
    await send(app.handle, '/other', headers)
    expect((await surface.audit()).records).toHaveLength(1)
  })
})

describe('no route escapes', () => {
  test.each([{}, { aot: false }, { precompile: true }, { prefix: '/api' }])('with %o', async (config) => {
    const { app } = guarded(
      { access: [{ path: `${config.prefix ?? ''}/mounted/*`, access: admin['x-access'] }] },
      config,
    )
    const detail = admin
    app
      .all('/any', ok, { detail })
      .get('/any', ok, { detail: { 'x-access': 'public' } })
      .get('/optional/:a?/:b?', ok, { detail })
      .get('/wild/*', ok, { detail })
      .get('/export.csv', ok, { detail })
      .get('/value', 'ok', { detail })
      .get('/response', new Response('ok'), { detail })
      .get('/unlisted', ok, { detail: { ...detail, hide: true } })
      .group('/group', { detail }, (group) => group.get('/', ok))
      .use(new Elysia({ prefix: '/plugin', detail }).use(withPrincipal).get('/:id', ok))
      .mount('/mounted', () => new Response('ok'))
    const statuses = (path, method = 'GET') => statusesAt(app.handle, (config.prefix ?? '') + path, { method })
    const paths = '/optional /optional/1 /optional/1/2 /wild/a/b.css /export.csv /value /response /unlisted /group/'
    for (const path of [...paths.split(' '), '/plugin/1', '/mounted', '/mounted/a'])
      expect(await statuses(path), path).toEqual([401, 403, 200])
    for (const method of ['POST', 'OPTIONS', 'PROPFIND'])
      expect(await statuses('/any', method)).toEqual([401, 403, 200])
    expect(await statuses('/any')).toEqual([200, 200, 200])
  })

  test('a wildcard or a file name does not make a route public, and a catch-all is no tool', async () => {
    const { surface, app } = guarded()
    app.get('/files/*', ok).get('/logo.png', ok).all('/any', ok)
    for (const path of ['/files/a.png', '/logo.png', '/any'])
      expect(await statusesAt(app.handle, path)).toEqual([401, 200, 200])
    expect(await (await agentFor(surface)).names()).toEqual(['get_logo_png'])
  })

  test.each([false, true])('static files need a rule, and are no tools (alwaysStatic: %s)', async (alwaysStatic) => {
    const { surface, app } = guarded({ access: [{ path: '/public/*', access: 'public' }] })
    const assets = new URL('fixtures/assets', import.meta.url).pathname
    for (const prefix of ['/public', '/uploads']) app.use(await staticPlugin({ assets, alwaysStatic, prefix }))
    expect(await statusesAt(app.handle, '/public/app.css')).toEqual([200, 200, 200])
    expect(await statusesAt(app.handle, '/uploads/app.css')).toEqual([401, 200, 200])
    expect(await (await agentFor(surface)).names()).toEqual([])
  })

  test.each([{}, { aot: false }])('a hook that answers is for signed-in people (%o)', async (config) => {
    const { surface, app } = guarded({}, config)
    app
      .onRequest(({ request }) => (request.url.endsWith('/graphql') ? 'ok' : undefined))
      .onError(({ code, status }) => (code === 'NOT_FOUND' ? status(200, 'fallback') : undefined))
      .get('/status', ok, { detail: { 'x-access': 'public' } })
    const { headers } = await agentFor(surface)
    for (const path of ['/graphql', '/anywhere', '/st%61tus', '/STATUS']) {
      expect(await statusesAt(app.handle, path), path).toEqual([401, 200, 200])
      expect((await send(app.handle, path, headers)).status, path).toBe(403)
    }
    for (const path of ['/status', '/status/']) expect(await statusesAt(app.handle, path)).toEqual([200, 200, 200])
  })

  test('a refused request is not parsed, and an admitted one is authenticated once', async () => {
    const [parse, authenticate] = [vi.fn(), vi.fn((request) => request.headers.get('user'))]
    const { app } = guarded({ authenticate })
    app.post('/a/:id', ok, { parse: () => void parse(), detail: admin })
    expect(await statusesAt(app.handle, '/a/1', post('text'))).toEqual([401, 403, 200])
    expect([parse.mock.calls.length, authenticate.mock.calls.length]).toEqual([1, 3])
  })

  test('access rules open and narrow parts of a mounted handler', async () => {
    const access = [
      { path: '/api/auth/*', access: 'public' },
      { path: '/docs/drafts/*', access: admin['x-access'] },
    ]
    const mounted = () => new Response('ok')
    const { app } = guarded({ access })
    app.mount(mounted).mount('/docs', mounted, { detail: { 'x-access': 'public' } })
    for (const path of ['/api/auth/session', '/docs/a'])
      expect(await statusesAt(app.handle, path)).toEqual([200, 200, 200])
    expect(await statusesAt(app.handle, '/other')).toEqual([401, 200, 200])
    expect(await statusesAt(app.handle, '/docs/drafts/a')).toEqual([401, 403, 200])
  })

  test.each([{}, { aot: false }])('a trailing slash leads to one route and its rule (%o)', async (config) => {
    const { app } = guarded({}, config)
    const open = { detail: { 'x-access': 'public' } }
    for (const path of ['/a', '/b/:id']) app.get(path, ok, open).get(`${path}/`, () => 'secret', { detail: admin })
    for (const path of ['/c', '/d/:id']) app.get(`${path}/`, () => 'secret', { detail: admin }).get(path, ok, open)
    for (const path of ['/a', '/b/1', '/c', '/d/1'].flatMap((each) => [each, `${each}/`]))
      expect(await (await send(app.handle, path)).text(), path).not.toBe('secret')
  })

  test.each([true, false])("a socket's rule never opens the GET route on its path (aot: %s)", async (aot) => {
    const { app } = guarded({}, { aot })
    app.get('/a', () => 'secret', { detail: admin }).route('WS', '/a', ok, { detail: { 'x-access': 'public' } })
    for (const upgrade of ['websocket', 'WebSocket'])
      expect(await (await send(app.handle, '/a', { upgrade })).text()).not.toBe('secret')
  })

  test('a HEAD route of its own is not judged by the GET route', async () => {
    const { app } = guarded()
    for (const path of ['/a', '/b/:id']) app.get(path, ok).head(path, ok, { detail: admin })
    for (const path of ['/a', '/b/1'])
      expect(await statusesAt(app.handle, path, { method: 'HEAD' })).toEqual([401, 403, 200])
  })

  test.each([true, false])(
    'a HEAD does not reach a route for every method by the rule of GET (aot: %s)',
    async (aot) => {
      const { app } = guarded({}, { aot })
      app.all('/a/:id', ok, { detail: admin }).get('/a/:id', ok, { detail: { 'x-access': 'public' } })
      expect(await statusesAt(app.handle, '/a/1', { method: 'HEAD' })).toEqual([401, 403, 200])
    },
  )

  const none = () => {}
  const hooks = { parse: none, beforeHandle: none, afterHandle: none }
  test.each([
    ['GET /a. Move', (plugin) => new Elysia().get('/a', ok).use(plugin)],
    ['GET /a. Move', (plugin) => new Elysia({ precompile: true }).onTransform(none).get('/a', ok).use(plugin)],
    ['GET /a. Elysia runs no hook', (plugin) => new Elysia().use(plugin).get('/a', 'ok', hooks)],
    ['ALL /a. Bun answers', (plugin) => new Elysia({ serve: { routes: { '/a': ok } } }).use(plugin)],
    ['root instance', (plugin) => new Elysia().use(new Elysia().use(plugin)).get('/a', ok)],
    ['root instance', (plugin) => new Elysia().group('/b', (group) => group.use(plugin)).get('/a', ok)],
  ])('an app that never listens refuses service: %s', async (detail, build) => {
    const response = await send(build(elysia(testSurface())).handle, '/a')
    expect(await response.json()).toMatchObject({ code: 'UNGUARDED_ROUTE', detail: expect.stringContaining(detail) })
  })
})

describe('tools', () => {
  test('arguments reach the handler as they were given, or are refused', async () => {
    const { surface, app } = guarded()
    const Filter = t.Object({ by: t.String() })
    const query = t.Partial(t.Object({ filter: Filter, filters: t.Array(Filter), tags: t.Array(t.String()) }))
    app
      .get('/query', ({ query }) => query, { query })
      .post('/number', ({ body }) => [body], { body: t.Number() })
      .post('/optional', ({ body }) => [body?.by], { body: t.Optional(Filter) })
      .post('/form', ({ body }) => body.tags, { body: t.Object({ file: t.File(), tags: t.Array(t.String()) }) })
    const { text } = await agentFor(surface)
    const given = { filter: { by: 'a,b' }, filters: [{ by: 'c' }], tags: ['d', 'e f'] }
    expect(JSON.parse(await text('get_query', given))).toEqual(given)
    for (const tag of ['a,b', '[a]']) expect(await text('get_query', { tags: [tag] })).toContain('INVALID_ARGUMENTS')
    expect(await text('post_number', { body: 3 })).toBe('[3]')
    expect([await text('post_optional'), await text('post_optional', { by: 'a' })]).toEqual(['[null]', '["a"]'])
    expect(await text('post_form', { file: { base64: 'aGk=' }, tags: ['a,b'] })).toBe('["a,b"]')
  })

  test('a path value with a slash is refused, since the handler would not get it', async () => {
    const { surface, app } = guarded()
    app.get('/branches/:name', ({ params }) => params.name)
    const { text } = await agentFor(surface)
    expect(JSON.parse(await text('get_branches_by_name', { name: 'fix/login' }))).toMatchObject({
      code: 'INVALID_ARGUMENTS',
      detail: expect.stringMatching(/^name cannot hold a "\/"/),
    })
    for (const name of ['fix login', '50%', 'a%2Fb']) expect(await text('get_branches_by_name', { name })).toBe(name)
  })

  test.each([
    ['TypeBox', t.Object({ page: t.Number({ default: 1 }), size: t.Integer() })],
    ['Zod', z.object({ page: z.coerce.number().default(1), size: z.coerce.number() })],
  ])('a field with a default is optional in %s', async (_library, schema) => {
    const { surface, app } = guarded()
    app.get('/a', ({ query }) => query, { query: schema }).post('/a', ({ body }) => body, { body: schema })
    const { agent, text } = await agentFor(surface)
    for (const { name, inputSchema } of await agent.list()) {
      expect(inputSchema.required).toEqual(['size'])
      expect(JSON.parse(await text(name, { size: 2 }))).toEqual({ page: 1, size: 2 })
    }
  })

  test('dates and recursion in Zod keep their body, in a route, a model, a guard or a macro', async () => {
    const { surface, app } = guarded()
    const Task = z.object({ due: z.coerce.date(), parts: z.lazy(() => z.array(Task)).optional() })
    const year = ({ body }) => ({ year: body.parts[0].due.getUTCFullYear(), at: new Date(0) })
    app
      .model({ Task })
      .macro({ task: { body: Task } })
      .post('/route', year, { body: Task, response: z.object({ year: z.number(), at: z.date() }) })
      .post('/model', year, { body: 'Task' })
      .post('/macro', year, { task: true })
      .guard({ body: Task }, (inner) => inner.post('/guard', year))
    const { agent, text } = await agentFor(surface)
    const due = '2030-01-02T00:00:00Z'
    const tools = (await agent.list()).filter(({ name }) => name.startsWith('post_'))
    expect(tools).toHaveLength(4)
    for (const { name, inputSchema } of tools) {
      expect(inputSchema.properties.due, name).toEqual({ type: 'string', format: 'date-time' })
      expect(JSON.parse(await text(name, { due, parts: [{ due }] })).year).toBe(2030)
      expect(await text(name, { due, parts: [{}] })).toContain('INVALID_ARGUMENTS')
    }
  })

  test('a route whose arguments cannot be described is reported, and keeps its rule', async () => {
    const said = []
    const { surface, app } = guarded({ log: ({ message }) => said.push(message) })
    const query = z.union([z.object({ a: z.string() }), z.object({ b: z.string() })])
    app.post('/a', ok, { body: v.object({ a: v.string() }), detail: admin }).get('/b', ok, { query })
    expect(await (await agentFor(surface, 'root')).names()).toEqual([])
    expect(said).toEqual([
      expect.stringMatching(/^POST \/a is no tool.*valibot.*mapJsonSchema/),
      expect.stringMatching(/^GET \/b is no tool.*query/),
    ])
    expect(await statusesAt(app.handle, '/a', post())).toEqual([401, 403, 422])
  })

  test('a custom check in ArkType keeps its body, and is left to the route', async () => {
    const { surface, app } = guarded()
    app.post('/a', ok, { body: type({ count: type('number').narrow((count) => count % 2 === 0) }) })
    const { agent } = await agentFor(surface)
    expect((await agent.list())[0].inputSchema.properties.count).toEqual({ type: 'number' })
    for (const count of [1, 2]) expect((await agent.call('post_a', { count })).isError ?? false).toBe(count === 1)
  })

  test('mapJsonSchema converts what cannot convert itself', async () => {
    const surface = testSurface()
    new Elysia()
      .use(elysia(surface, { mapJsonSchema: { valibot: toJsonSchema } }))
      .post('/a', ({ body }) => body.a, { body: v.object({ a: v.string() }) })
    expect(await (await agentFor(surface)).text('post_a', { a: 'ok' })).toBe('ok')
  })

  test('no argument speaks for a proxy', async () => {
    const { surface, app } = guarded()
    app.get('/ip', ok, { headers: t.Object({ 'x-real-ip': t.Optional(t.String()) }) })
    const { text } = await agentFor(surface)
    expect(await text('get_ip', { 'x-real-ip': '127.0.0.1' })).toContain('Only a proxy sets the header x-real-ip')
    expect(await text('get_ip')).toBe('ok')
  })

  test('a route that the surface hides is reported', async () => {
    const said = []
    const { surface, app } = guarded({ log: ({ message }) => said.push(message) })
    app.get('/mcp', ok)
    await (await agentFor(surface)).names()
    expect(said).toEqual(['The surface answers /mcp itself, so no HTTP request reaches GET /mcp.'])
  })

  test('each form of an optional parameter is one, and the fullest has the authored name', async () => {
    const { surface, app } = guarded()
    app.get('/docs/:page?', ({ params }) => params.page ?? 'index', {
      params: t.Object({ page: t.Optional(t.String()) }),
      detail: { 'x-tool': { name: 'read' } },
    })
    const { names, text } = await agentFor(surface)
    expect(await names()).toEqual(['read', 'read_without_page'])
    expect([await text('read', { page: 'a' }), await text('read_without_page')]).toEqual(['a', 'index'])
  })

  test('models, Zod schemas, uploads and routes behind a parser take their arguments', async () => {
    const { surface, app } = guarded()
    const echo = ({ body }) => body
    app
      .model({ Note: t.Object({ text: t.String() }) })
      .post('/model', echo, { body: 'Note' })
      .post('/zod', echo, { body: z.object({ text: z.string() }) })
      .post('/upload', ({ body }) => body.file.text(), { body: t.Object({ file: t.File() }) })
      .onParse(() => {})
      .post('/parsed', echo, { body: 'Note' })
    const { text } = await agentFor(surface)
    for (const name of ['post_model', 'post_zod', 'post_parsed'])
      expect(await text(name, { text: 'a' })).toBe('{"text":"a"}')
    expect(await text('post_upload', { file: { filename: 'a.txt', mimeType: 'text/plain', base64: 'aGk=' } })).toBe(
      'hi',
    )
  })

  test("a handler's own request does not inherit the call's pass", async () => {
    const { surface, app } = guarded()
    app.get(
      '/again',
      async ({ request, query }) =>
        query.inner ? 'ran' : (await app.handle(new Request(`${request.url}?inner=1`, request))).status,
      { detail: { 'x-tool': { confirm: true } } },
    )
    const { agent } = await agentFor(surface)
    expect((await agent.call('get_again', {}, { confirm: () => true })).content[0].text).toBe('403')
  })
})

describe('the app behaves as before', () => {
  test.each([
    ['derive', (app) => app.derive(({ status }) => status(418))],
    ['onError', (app) => app.onError(({ status }) => status(418))],
    ['a plugin and a derive', (app) => app.use(new Elysia().get('/b', ok)).derive(({ status }) => status(418))],
    [
      'a group and a derive',
      (app) => app.group('/g', (group) => group.get('/', ok)).derive(({ status }) => status(418)),
    ],
    ["a plugin's derive", (app) => app.use(new Elysia().derive({ as: 'scoped' }, ({ status }) => status(418)))],
  ])('%s reaches the same routes', async (_hook, add) => {
    const fails = () => Promise.reject(new Error('boom'))
    const statuses = (app) => {
      add(app.get('/login', ok).get('/fails', fails)).get('/later', fails)
      return Promise.all(
        ['/login', '/fails', '/later'].map(async (path) => (await send(app.handle, path, { user: 'user-1' })).status),
      )
    }
    expect([await statuses(guarded().app), await statuses(new Elysia())]).toEqual(Array(2).fill([200, 500, 418]))
  })

  test('a handler can read the raw body', async () => {
    const { app } = guarded()
    app.post('/hook', ({ request }) => request.text())
    expect(await (await send(app.handle, '/hook', { user: 'user-1', ...JSON_TYPE }, post('{ raw'))).text()).toBe(
      '{ raw',
    )
  })

  test.each([true, false])('errors read the same under mapResponse (own error hook: %s)', async (hasHook) => {
    const answers = async (app) => {
      app.mapResponse(({ responseValue }) => new Response(responseValue))
      if (hasHook) app.onError(({ code }) => `own ${code}`)
      app.post('/a', () => Promise.reject(new Error('boom')), { body: t.Object({ a: t.String() }) })
      const answer = (body) => send(app.handle, '/a', { user: 'user-1', ...JSON_TYPE }, post(body))
      return Promise.all(
        ['{"a":"a"}', '{}', '{'].map((body) => answer(body).then(async (r) => [r.status, await r.text()])),
      )
    }
    expect(await answers(guarded().app)).toEqual(await answers(new Elysia()))
  })

  test('the record has the status that the caller got, whichever hook answers', async () => {
    const { surface, app } = guarded()
    app
      .post('/early', ok, { beforeHandle: () => new Response('', { status: 409 }) })
      .post('/caught', () => Promise.reject(new Error()), { error: () => new Response('', { status: 418 }) })
    const { headers } = await agentFor(surface)
    for (const path of ['/early', '/caught']) await send(app.handle, path, headers, post())
    expect((await surface.audit()).records.map(({ status }) => status)).toEqual([418, 409])
  })
})

test('on Node, a file that is relayed to an agent leaves the process running', async () => {
  const { surface, app } = guarded({}, { adapter: node() })
  const path = `${import.meta.dirname}/fixtures/assets/app.css`
  app.get('/style', () => file(path))
  const { headers } = await agentFor(surface)
  const { url, close } = await listen()
  close()
  const server = await new Promise((started) => app.listen({ hostname: '127.0.0.1', port: new URL(url).port }, started))
  onTestFinished(() => server.stop())
  await vi.waitFor(() => fetch(url))
  // An error that nobody catches fails the run, as it would end the process.
  for (let read = 0; read < 40; read++) {
    const response = await fetch(`${url}/style`, { headers: { ...headers, connection: 'close' } })
    expect(await response.text()).toBe(await readFile(path, 'utf8'))
  }
})

test("a stranger's request is redacted each time that it is handed in", async () => {
  const { app } = guarded({ redact: { fields: 'email' } })
  app.get('/me', () => ({ id: 1, email: 'x' }), { detail: { 'x-access': 'public' } })
  const request = new Request('http://localhost/me')
  for (const _time of [1, 2]) expect(await (await app.handle(request)).json()).toEqual({ id: 1 })
})

test('a file that must be given is listed as required', async () => {
  const { surface, app } = guarded()
  app.post('/files', ok, { body: t.Object({ one: t.File(), many: t.Files(), size: t.Number({ default: 1 }) }) })
  const [{ inputSchema }] = await (await agentFor(surface)).agent.list()
  expect(inputSchema.required).toEqual(['one', 'many'])
})

test.each([
  ['a nullable choice', t.Object({ v: t.Union([t.Literal('a'), t.Null()]) }), null],
  ["Zod's nullable choice", z.object({ v: z.enum(['a', 'b']).nullable() }), null],
  ['a list that Zod freezes', z.object({ v: z.array(z.string()).readonly().optional() }), ['a']],
  ['a long BigInt', z.object({ v: z.coerce.bigint().transform(String) }), '9007199254740993'],
])('%s reaches its handler', async (_name, body, v) => {
  const { surface, app } = guarded()
  app.post('/echo', ({ body }) => body, { body, detail: { operationId: 'echo' } })
  expect(JSON.parse(await (await agentFor(surface)).text('echo', { v }))).toEqual({ v })
})

test.each([
  ['t.ObjectString', t.ObjectString({ a: t.String() }), { a: 'x' }],
  ['a nullable object', t.Nullable(t.Object({ a: t.String() })), { a: 'x' }],
  ['no object, for null,', t.Nullable(t.Object({ a: t.String() })), null],
  ['a union of objects', t.Union([t.Object({ a: t.String() }), t.Object({ b: t.Number() })]), { a: 'x' }],
  ['a union with text', t.Union([t.Object({ a: t.String() }), t.String()]), 'x'],
])('%s in the query reaches its handler', async (_name, schema, v) => {
  const { surface, app } = guarded()
  app.get('/echo', ({ query }) => query, {
    query: t.Object({ v: t.Optional(schema) }),
    detail: { operationId: 'echo' },
  })
  expect(JSON.parse(await (await agentFor(surface)).text('echo', { v }))).toEqual({ v: v ?? undefined })
})
