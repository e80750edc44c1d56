import { AsyncLocalStorage } from 'node:async_hooks'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import cors from 'cors'
import createApp, { Router } from 'express'
import session from 'express-session'
import { Passport } from 'passport'
import { describe, expect, test } from 'vitest'
import { declares, express, guard, operation } from '../../src/adapters/express/index.ts'
import { connect } from '../support/clients.ts'
import { serve } from '../support/servers.ts'
import { admin, agentFor, testSurface } from './in-process.ts'
import { ADMINS, OPEN, PEOPLE } from './node-statuses.ts'

const open = { 'x-access': 'public' }
const ok = (request, response) => response.json(request.params)
const documentOf = (paths, more = {}) => ({ openapi: '3.1.0', paths, ...more })

async function start(app, options = {}, settings = {}) {
  const surface = testSurface(settings)
  // A function builds an app that needs the surface.
  if (!app.use) app = app(surface)
  await express(surface, app, options)
  const { url, server } = await serve(app)
  const status = async (path, headers = {}, init = {}) => (await fetch(url + path, { headers, ...init })).status
  /** For a stranger, a person and an admin. */
  const statuses = (path, init = {}) =>
    Promise.all([{}, { user: 'user-1' }, { user: 'root' }].map((who) => status(path, who, init)))
  return { surface, url, server, status, statuses, ...(await agentFor(surface)) }
}

describe('each handler runs under its own rule', () => {
  test('after next("route")', async () => {
    const app = createApp()
    app.get('/users/me', (request, response, next) => (request.query.on ? next('route') : ok(request, response)))
    app.get('/users/:name', ok)
    const document = documentOf({ '/users/me': { get: open }, '/users/{id}': { get: admin } })
    const { statuses } = await start(app, { document })
    expect(await statuses('/users/me')).toEqual(OPEN)
    expect(await statuses('/users/me?on=1')).toEqual(ADMINS)
    expect(await statuses('/USERS/7/', { method: 'HEAD' })).toEqual(ADMINS)
  })

  test('after a handler has answered a call, and passes it on', async () => {
    const reached = []
    const app = createApp()
    const { promise: passedOn, resolve } = Promise.withResolvers()
    app.get('/users/me', (_request, response, next) => response.json('me').on('close', () => resolve(next())))
    app.get('/users/:name', (request) => reached.push(request.params.name))
    const paths = { '/users/me': { get: { operationId: 'me' } }, '/users/{id}': { get: { operationId: 'user' } } }
    const { text, surface } = await start(app, { document: documentOf(paths) })
    expect(await text('me')).toBe('"me"')
    await passedOn
    expect((await surface.audit()).records).toMatchObject([{ tool: 'me' }])
    expect(reached).toEqual([])
  })

  test('after middleware rewrites the path or the method', async () => {
    const app = createApp().use((request, _response, next) => {
      Object.assign(request, request.query)
      next()
    })
    app.get('/open', operation(open), ok).delete('/open', operation(admin), ok).get('/closed', operation(admin), ok)
    const { statuses } = await start(app)
    expect(await statuses('/open?url=/closed')).toEqual(ADMINS)
    expect(await statuses('/open?method=DELETE')).toEqual(ADMINS)
  })

  test('where similar routes compete for one operation', async () => {
    const app = createApp().enable('case sensitive routing').enable('strict routing')
    app
      .get('/Page', ok)
      .get('/page/', ok)
      .get('/page', ok)
      .get(/^\/pages?\.x$/, ok)
    app.get('/files/:name', ok).get('/files/*name', ok).all('/any', ok)
    const paths = { '/page': { get: open }, '/files/{name}': { get: open }, '/any': { get: open } }
    const { statuses } = await start(app, { document: documentOf(paths) })
    for (const path of ['/page', '/files/a', '/any']) expect(await statuses(path)).toEqual(OPEN)
    for (const path of ['/Page', '/page/', '/page.x', '/files/a/b']) expect(await statuses(path)).toEqual(PEOPLE)
    expect(await statuses('/any', { method: 'PUT' })).toEqual(PEOPLE)
    expect(await statuses('/any', { method: 'OPTIONS' })).toEqual(PEOPLE)
  })

  test('in a router with two mounts, and a route with several paths', async () => {
    const router = Router().get(['/a', '/b{/:id}'], ok)
    const app = createApp().use(['/v1', '/v2'], router)
    const paths = { '/v1/a': { get: open }, '/v2/a': { get: admin }, '/v2/b/{key}': { get: open } }
    const { statuses } = await start(app, { document: documentOf(paths) })
    expect(await statuses('/v1/a')).toEqual(OPEN)
    expect(await statuses('/V2/a/')).toEqual(ADMINS)
    expect(await statuses('/v2/b/1')).toEqual(OPEN)
    for (const path of ['/v2/b', '/v1/b/1']) expect(await statuses(path)).toEqual(PEOPLE)
  })

  test("with a mount's parameters, under the document's names", async () => {
    const app = createApp().use('/teams/:id', Router().use('/files', Router().get('/:id/*rest', ok)))
    const document = documentOf({ '/teams/{team}/files/{file}/{path}': { get: { operationId: 'read' } } })
    const { surface, status } = await start(app, { document })
    const { token } = await surface.tokens.issue({ subject: 'user-1', scopes: ['*'], bind: { team: 'a b' } })
    const headers = { authorization: `Bearer ${token}` }
    expect(await status('/teams/a%20b/files/x/y/z', headers)).toBe(200)
    expect(await status('/teams/x/files/a%20b/y', headers)).toBe(403)
    const { content } = await surface.agent(token).call('read', { file: 'x', path: 'y' })
    expect(JSON.parse(content[0].text)).toEqual({ id: 'x', rest: ['y'] })
  })

  test('inside and outside the base path', async () => {
    const app = createApp().get('/users', ok).use('/api', Router().get('/users', ok))
    const document = documentOf({ '/users': { get: open } }, { servers: [{ url: '/api' }] })
    const { statuses, text } = await start(app, { document })
    expect(await statuses('/api/users')).toEqual(OPEN)
    expect(await statuses('/users')).toEqual(PEOPLE)
    expect(await text('get_users')).toBe('{}')
  })

  test('where only a proxy has the base path', async () => {
    const document = documentOf({ '/users': { get: {} } }, { servers: [{ url: 'https://app.test/api' }] })
    expect(await (await start(createApp().get('/users', ok), { document })).text('get_users')).toBe('{}')
  })

  test('in a router that two apps share', async () => {
    const router = Router().get('/x', ok)
    const first = await start(createApp().use(router), { document: documentOf({ '/x': { get: admin } }) })
    const second = await start(createApp().use(router), { document: documentOf({ '/x': { get: open } }) })
    expect([await first.statuses('/x'), await second.statuses('/x')]).toEqual([ADMINS, OPEN])
  })
})

describe('start-up stops', () => {
  test.each([
    ['a declaration outside a route', (app) => app.use('/jobs', operation(admin)), /use\(\) at \/jobs.*access option/],
    ['two rules for one path', (app) => app.get('/x', operation(open), ok).get('/x', operation(admin), ok), /GET \/x/],
  ])('at %s', async (_name, build, message) => {
    const failure = { code: 'UNGUARDED_ROUTE', message: expect.stringMatching(message) }
    await expect(express(testSurface(), build(createApp()))).rejects.toMatchObject(failure)
  })
})

test('a refusal after a handler has answered leaves that answer, and runs no more', async () => {
  const ran = []
  const app = createApp()
  app.get('/a', operation(open), (_request, response, next) => next(void response.end()))
  app.get('/:any', () => ran.push('second'))
  const { status } = await start(app, {}, { authenticate: async () => undefined })
  expect([await status('/a'), await status('/b'), ran]).toEqual([200, 401, []])
})

describe('the boundary', () => {
  const answer = (_request, response) => response.json('private')
  const assets = new URL('fixtures/assets', import.meta.url).pathname

  test('closes middleware that answers, closures, mounted apps and static files', async () => {
    const router = Router().get('/x', ok)
    const app = createApp().use('/graphql', answer).use('/files', createApp.static(assets))
    app.use('/closure', (...all) => router(...all)).use('/app', createApp().get('/x', ok))
    const { statuses, status, headers } = await start(app.all('/proxy/*rest', answer))
    for (const path of ['/graphql', '/files/app.css', '/closure/x', '/app/x', '/proxy/x'])
      expect([await statuses(path), await status(path, headers)], path).toEqual([PEOPLE, 403])
  })

  test('is not opened by a public route that takes the same path through a parameter', async () => {
    const pass = (_request, _response, next) => next()
    const router = Router().get('/hidden', ok)
    const app = createApp().use('/before', answer)
    app.use((...all) => router(...all)).use('/status', pass)
    const page = (request, response, next) => (request.params.page === 'about' ? ok(request, response) : next())
    app.get('/status', operation(open), ok).get('/:page', operation(open), page).use('/after', answer).use(ok)
    const { statuses } = await start(app)
    for (const path of ['/before', '/hidden', '/after', '/last']) expect(await statuses(path), path).toEqual(PEOPLE)
    for (const path of ['/status', '/about']) expect(await statuses(path), path).toEqual(OPEN)
  })

  test.each(['/*splat', '/{*splat}', /.*/])('keeps static files closed beside a public %s', async (path) => {
    const { statuses } = await start(createApp().use(createApp.static(assets)).get(path, operation(open), ok))
    expect([await statuses('/app.css'), await statuses('/about/us')]).toEqual([PEOPLE, OPEN])
  })

  test("holds a path's rule where a route's parameter takes what static files serve", async () => {
    const app = createApp()
      .use(createApp.static(`${assets}/..`))
      .get('/:user/:page', operation(open), ok)
    const { statuses } = await start(app, {}, { access: [{ path: '/assets/*', access: { role: 'admin' } }] })
    for (const path of ['/assets/app.css', '/%61ssets/app.css']) expect(await statuses(path), path).toEqual(ADMINS)
    expect(await statuses('/ada/about')).toEqual(OPEN)
  })

  test('lets an access rule open and narrow parts of a handler or of a wildcard route', async () => {
    const app = createApp()
      .use('/auth', answer)
      .get('/files/*path', answer)
      .get(/^\/old\//, answer)
    const access = [
      { path: ['/auth/open/*', '/files/open/*'], access: 'public' },
      { path: ['/auth/staff/*', '/files/staff/*', '/old/staff/*'], access: { role: 'admin' } },
    ]
    const { statuses } = await start(app, {}, { access })
    for (const path of ['/auth/open/a', '/files/open/a']) expect(await statuses(path), path).toEqual(OPEN)
    for (const path of ['/auth/a', '/files/a', '/old/a']) expect(await statuses(path), path).toEqual(PEOPLE)
    for (const path of ['/AUTH/staff/a', '/files/%73taff/a', '/old/staff/a'])
      expect(await statuses(path), path).toEqual(ADMINS)
  })

  test("keeps a refused request from a route's middleware and parameter callbacks", async () => {
    const ran = []
    const app = createApp().param('id', (_request, _response, next, id) => next(void ran.push(id)))
    app.get('/users/me', operation(open), (_request, _response, next) => next('route'))
    app.use('/users', (_request, _response, next) => next(void ran.push('middleware')))
    const { status } = await start(app.get('/users/:id', operation(admin), ok))
    expect([await status('/users/7'), ran]).toEqual([401, []])
    expect([await status('/users/me'), ran]).toEqual([401, ['middleware']])
  })

  test('leaves a declared route behind a closure unable to run', async () => {
    const router = Router().get('/x', operation(admin), ok)
    const { statuses } = await start(
      createApp()
        .use((...all) => router(...all))
        .set('env', 'test'),
    )
    expect(await statuses('/x')).toEqual([401, 500, 500])
  })

  test('keeps a tool call from a route behind a closure that has the same path', async () => {
    const inner = createApp().get('/known/:id', ok)
    const app = createApp().use((...all) => void setImmediate(inner, ...all))
    const { status, headers, text } = await start(app.get('/known/:id', operation({}), ok))
    expect(await status('/known/1', headers)).toBe(403)
    expect(await text('get_known_by_id', { id: '1' })).toContain('another route')
  })

  test('lets a browser read a refusal and ask about a route for every method', async () => {
    const { url } = await start(createApp().use(cors()).all('/x', operation(admin), ok))
    const origin = 'http://a.test'
    const headers = { origin, 'access-control-request-method': 'PUT' }
    const responses = [
      await fetch(`${url}/x`, { method: 'OPTIONS', headers }),
      await fetch(`${url}/x`, { headers: { origin } }),
    ]
    expect(responses.map((one) => [one.status, one.headers.get('access-control-allow-origin')])).toEqual([
      [204, '*'],
      [401, '*'],
    ])
  })

  test('lets a browser ask about a path that demands a role, where only agents are guarded', async () => {
    const settings = { guard: 'agents', access: [{ path: '/admin/*', access: { role: 'admin' } }] }
    const { status } = await start(createApp().use(cors()).put('/admin/x', ok), {}, settings)
    const headers = { origin: 'http://a.test', 'access-control-request-method': 'PUT' }
    expect(await status('/admin/x', headers, { method: 'OPTIONS' })).toBe(204)
  })

  test('keeps a preflight from a closed route', async () => {
    const ran = []
    const { status } = await start(
      createApp().all('/x', operation(admin), (_request, response) => response.json(ran.push(1))),
    )
    await status('/x', { origin: 'http://a.test', 'access-control-request-method': 'PUT' }, { method: 'OPTIONS' })
    expect(ran).toEqual([])
  })
})

describe("the guard's place", () => {
  const signIn = (request, _response, next) => next(void Object.assign(request, { user: request.headers.user }))
  const authenticate = (_request, native) => native.user

  test('must be given where authenticate reads what middleware leaves', async () => {
    const started = start(createApp().use(signIn).get('/x', ok), {}, { authenticate })
    await expect(started).rejects.toThrow('app.use(guard(surface))')
  })

  test.each([
    ['/graphql', (app) => app.use('/graphql', ok)],
    ['/rpc', (app) => app.use(Router().all('/rpc', ok))],
    ['/{tenant}/files', (app) => app.use('/:tenant/files', ok)],
    ['serveStatic', (app) => app.use(createApp.static('.'))],
  ])('must not leave %s ahead of it', async (name, add) => {
    const started = start((surface) => add(createApp()).use(signIn, guard(surface)), {}, { authenticate })
    await expect(started).rejects.toMatchObject({ code: 'UNGUARDED_ROUTE', message: expect.stringContaining(name) })
  })

  test('is not skipped by an error that a handler swallows', async () => {
    const swallow = (_error, _request, _response, next) => next()
    const build = (surface) => createApp().use(createApp.json(), signIn, guard(surface), swallow, ok)
    const { status } = await start(build, {}, { authenticate })
    expect(await status('/x', { 'content-type': 'application/json' }, { method: 'POST', body: '{' })).toBe(401)
  })

  test('is not needed to guard agents alone', async () => {
    const app = createApp().use(createApp.json(), signIn).get('/x', operation(admin), ok).use('/graphql', ok)
    const { statuses, status, headers } = await start(app, {}, { authenticate, guard: 'agents' })
    expect([await statuses('/x'), await statuses('/graphql'), await status('/graphql', headers)]).toEqual([
      ADMINS,
      OPEN,
      403,
    ])
    const asked = { method: 'POST', body: '{"scopes":["*"]}' }
    expect(await status('/_surface/tokens', { user: 'user-1', 'content-type': 'application/json' }, asked)).toBe(201)
  })
})

describe('rules add up', () => {
  test('among declarations, and with the document', async () => {
    const app = createApp().get('/twice', operation(admin), operation(open), ok).get('/written', operation(open), ok)
    app.route('/shared').all(operation(admin)).get(operation(open), ok)
    const { statuses } = await start(app, { document: documentOf({ '/written': { get: admin } }) })
    for (const path of ['/twice', '/written', '/shared']) expect(await statuses(path), path).toEqual(ADMINS)
  })

  test("the app's own check gives its rule to the routes behind it, and to no other", async () => {
    const check = declares({ role: 'admin' }, (_request, _response, next) => next())
    const add = (app, ...paths) => paths.reduce((to, path) => to.get(path, operation({}), ok), app)
    const app = add(createApp(), '/a/early').use('/a', check).use('/t/:team', check).all('/b/*rest', check)
    add(app, '/a', '/a/:id', '/ab', '/t/:id/x', '/b/x').get('/own', check, operation({}), ok)
    app.use('/r', add(add(Router(), '/early').use(check), '/late')).use('/s', check, add(Router(), '/x'))
    const { surface, names, statuses } = await start(app, {}, { guard: 'agents' })
    expect(await names()).toEqual(['get_a_early', 'get_ab', 'get_r_early'])
    expect(await (await agentFor(surface, 'root')).names()).toHaveLength(10)
    expect(await statuses('/own')).toEqual(OPEN)
  })
})

test('an operation that no route serves stops the start only where its rule would be lost', async () => {
  const started = (operation, settings) =>
    start(
      createApp().get('/x', ok),
      { document: documentOf({ '/x': { get: {} }, '/gone': { get: operation } }) },
      settings,
    )
  await expect(started({})).rejects.toThrow('GET /gone')
  await expect(started(admin, { guard: 'agents' })).rejects.toThrow('GET /gone')
  const access = [{ tag: 'Staff', access: { role: 'admin' } }]
  await expect(started({ tags: ['Staff'] }, { guard: 'agents', access })).rejects.toThrow('GET /gone')
  expect(await (await started({}, { guard: 'agents' })).names()).toEqual(['get_x'])
})

test("a listed app's routes are found whatever Express's wrapper is called", async () => {
  const app = createApp()
  const { router } = app
  const use = router.use
  router.use = (path, handler) => use.call(router, path, Object.defineProperty(handler, 'name', { value: '' }))
  const sub = createApp().get('/x', operation(admin), ok)
  const { statuses } = await start(app.use('/sub', sub), { subApps: [sub] })
  expect(await statuses('/sub/x')).toEqual(ADMINS)
})

test('a route that is added, extended or removed shows at once', async () => {
  const router = Router()
  const { names, statuses } = await start(createApp().use(router))
  const route = router.route('/late').get(operation(admin), ok)
  expect(await statuses('/late')).toEqual(ADMINS)
  route.post(operation({}), ok)
  expect(await names()).toEqual(['post_late'])
  router.stack.pop()
  router.get('/late', operation(open), ok)
  expect(await names()).toEqual(['get_late'])
  expect(await statuses('/late')).toEqual(OPEN)
})

test('routes that serve as middleware, preflights and a catch-all keep working', async () => {
  const app = createApp().options('/*any', cors())
  const pass = (_request, _response, next) => next()
  app.all('/*any', pass).get('/api/*rest', pass).get('/api/x', operation({}), ok)
  app.get('/*page', (_request, response) => response.send('page'))
  const access = [{ path: '/{*page}', access: 'public' }]
  const { status, statuses, text } = await start(app, { middleware: ['/api/*rest'] }, { access })
  expect(await text('get_api_x')).toBe('{}')
  const preflight = { origin: 'http://a.test', 'access-control-request-method': 'GET' }
  expect(await status('/api/x', preflight, { method: 'OPTIONS' })).toBe(204)
  expect([await statuses('/api/x'), await statuses('/about')]).toEqual([PEOPLE, OPEN])
  expect(await status('/_surface/tokens')).toBe(401)
})

test("passport's user is the person, and still hears of a malformed body", async () => {
  const passport = new Passport()
  passport.serializeUser((user, done) => done(null, user))
  passport.deserializeUser((user, done) => done(null, user))
  const build = (surface) =>
    createApp()
      .use(session({ secret: 's', resave: false, saveUninitialized: false }), passport.session(), guard(surface))
      .use(createApp.json())
      .set('env', 'test')
      .post('/x', ok)
      .post('/login', operation(open), (request, response) => request.login('user-1', () => response.end()))
  const { url, status } = await start(build, {}, { authenticate: (_request, native) => native.user })
  const [cookie] = (await fetch(`${url}/login`, { method: 'POST' })).headers.get('set-cookie').split(';')
  const headers = { cookie, 'content-type': 'application/json' }
  expect(await status('/x', headers, { method: 'POST', body: '{}' })).toBe(200)
  expect(await status('/x', headers, { method: 'POST', body: '{' })).toBe(400)
  expect(await status('/_surface/tokens', headers, { method: 'POST', body: '{"scopes":["*"]}' })).toBe(201)
})

test('a closing server ends its open streams', async () => {
  const { url, server, headers } = await start(createApp().get('/x', operation({}), ok))
  await connect(`${url}/mcp`, { headers, onListChanged() {} })
  await expect(once(server.close(), 'close')).resolves.toEqual([])
})

describe('dispatch', () => {
  const calling = async (handler) => {
    const { agent } = await start(createApp().get('/x', operation({}), handler))
    return async () => (await agent.call('get_x', {})).content.map(({ text }) => text).join('\n')
  }

  test('reads a response however it is framed, again and again', async () => {
    const framings = [
      (response) => response.send('ab'),
      (response) => response.write('a', () => response.end('b')),
      (response) => response.set('connection', 'close').send('ab'),
      (response) => response.writeEarlyHints({ link: '</a>; rel=preload' }, () => response.send('ab')),
      (response) => {
        response.write('ab')
        response.addTrailers({ sum: '1' })
        response.end()
      },
      (response) => {
        response.removeHeader('transfer-encoding')
        response.write('a', () => response.end('b'))
      },
      (response) => response.set('content-length', 2).end('ab and more'),
    ]
    let calls = 0
    const call = await calling((_request, response) => framings[calls++ % framings.length](response.type('text')))
    for (const _ of [...framings, ...framings]) expect(await call()).toBe('ab')
  })

  test('keeps concurrent calls apart', async () => {
    const app = createApp().get('/x/:n', operation({}), (...args) => setImmediate(ok, ...args))
    const { text } = await start(app)
    const numbers = Array.from({ length: 100 }, (_, n) => String(n))
    for (const _round of [1, 2])
      expect(await Promise.all(numbers.map(async (n) => JSON.parse(await text('get_x_by_n', { n })).n))).toEqual(
        numbers,
      )
  })

  test('says when the app hangs up', async () => {
    expect(await (await calling((request) => request.socket.destroy()))()).toContain('UPSTREAM_FAILED')
    const halfway = await calling((_request, response) => response.type('text').write('a', () => response.destroy()))
    expect(await halfway()).toContain('broke off')
  })

  test('relays a large body both ways, and an answer that comes before the body is read', async () => {
    const app = createApp().post('/echo', operation({}), (request, response) => request.pipe(response))
    const { url, headers } = await start(
      app.post('/early', operation({}), (_request, response) => response.sendStatus(409)),
    )
    const body = randomBytes(1_000_000)
    for (const framed of [() => body, () => ReadableStream.from([body.subarray(0, 9), body.subarray(9)])]) {
      const post = (path) => fetch(url + path, { method: 'POST', headers, body: framed(), duplex: 'half' })
      expect((await post('/early')).status).toBe(409)
      expect(body.equals(Buffer.from(await (await post('/echo')).arrayBuffer()))).toBe(true)
    }
  })

  test('does not pass a broken answer off as whole', async () => {
    const halfway = (_request, response) => response.write('a', () => response.destroy())
    const { url, headers } = await start(createApp().get('/x', operation({}), halfway))
    await expect(fetch(`${url}/x`, { headers }).then((response) => response.text())).rejects.toThrow()
  })

  test("leaves no caller's async context to the next", async () => {
    const storage = new AsyncLocalStorage()
    const call = await calling((_request, response) => response.json(storage.getStore() ?? 'none'))
    expect([await storage.run('first', call), await call()]).toEqual(['"none"', '"none"'])
  })
})

describe('behind a listener to the body', () => {
  async function behind(listen) {
    const app = createApp().use(createApp.json())
    const requestBody = { content: { 'application/json': { schema: { properties: { text: { type: 'string' } } } } } }
    app.post('/notes', operation({ operationId: 'addNote', requestBody }), ({ body }, response) => response.json(body))
    const { surface } = await start(app)
    const { url } = await serve((request, response) => app(listen(request), response))
    const { token } = await surface.tokens.issue({ subject: 'user-1', scopes: ['*'] })
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' }
    return {
      url,
      headers,
      post: (text) => fetch(`${url}/notes`, { method: 'POST', headers, body: JSON.stringify({ text }) }),
    }
  }

  test.each([10, 40_000])('both doors and the listener get a text of %i characters', async (length) => {
    let heard = ''
    const { url, headers, post } = await behind((request) => request.on('data', (chunk) => (heard += chunk)))
    const text = 'x'.repeat(length)
    expect(await (await post(text)).json()).toEqual({ text })
    expect(heard).toBe(JSON.stringify({ text }))
    const client = await connect(`${url}/mcp`, { headers })
    const { content } = await client.callTool({ name: 'add_note', arguments: { text } })
    expect(JSON.parse(content[0].text)).toEqual({ text })
  })

  test('one that decodes the body is named as the cause', async () => {
    const { url, headers, post } = await behind((request) => request.setEncoding('utf8'))
    const ping = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' })
    for (const response of [await post('é'), await fetch(`${url}/mcp`, { method: 'POST', headers, body: ping })])
      expect((await response.json()).detail).toMatch(/Other middleware has read this request/)
  })
})
