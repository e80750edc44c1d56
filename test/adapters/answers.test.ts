import middie from '@fastify/middie'
import swagger from '@fastify/swagger'
import { serveStatic } from '@hono/node-server/serve-static'
import { OpenAPIHono } from '@hono/zod-openapi'
import { Elysia } from 'elysia'
import createApp from 'express'
import Fastify from 'fastify'
import { cors } from 'hono/cors'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { elysia } from '../../src/adapters/elysia/index.ts'
import { express, guard, operation } from '../../src/adapters/express/index.ts'
import { fastify } from '../../src/adapters/fastify/index.ts'
import { createRoute, hono } from '../../src/adapters/hono/index.ts'
import { serve } from '../support/servers.ts'
import { agentFor, testSurface } from './in-process.ts'

const root = new URL('fixtures/assets', import.meta.url).pathname
const page = { operationId: 'page', 'x-access': 'public' }
const parameters = [{ name: 'slug', in: 'path', required: true, schema: { type: 'string' } }]
const overHttp = (url) => (path, headers) => fetch(url + path, { headers, redirect: 'manual' })
const inProcess = (handle) => (path, headers) => handle(new Request(`http://localhost${path}`, { headers }))

// Each app has a public `/{slug}`, and middleware for every path that serves `/app.css` and redirects `/old`.
const files = createApp.static(root)
const middleware = (request, response, next) =>
  request.url === '/old' ? response.writeHead(302, { location: '/' }).end() : files(request, response, next)

const apps = {
  async express(surface, isAhead) {
    const app = createApp().use(isAhead ? [middleware, guard(surface)] : middleware)
    app.get('/:slug', operation(page), (_request, response) => response.send('page'))
    await express(surface, app)
    return overHttp((await serve(app)).url)
  },
  async fastify(surface, isAhead) {
    const app = Fastify()
    onTestFinished(() => app.close())
    await app.register(swagger, { openapi: {} }).register(fastify(surface))
    if (isAhead)
      app
        .addHook('onRequest', ({ raw }, reply, done) => middleware(raw, reply.raw, done))
        .addHook('onRequest', guard(surface))
    else (await app.register(middie)).use(middleware)
    app.get('/:slug', { schema: page }, async () => 'page')
    return overHttp(await app.listen({ port: 0, host: '127.0.0.1' }))
  },
  async hono(surface, isAhead) {
    const app = new OpenAPIHono().use(cors())
    const own = [(c, next) => (c.req.path === '/old' ? c.redirect('/') : next()), serveStatic({ root })]
    if (isAhead) app.use(...own)
    app.use(hono(surface, app))
    if (!isAhead) app.use(...own)
    app.openapi(createRoute({ method: 'get', path: '/{slug}', parameters, responses: {}, ...page }), (c) =>
      c.text('page'),
    )
    return inProcess(app.fetch)
  },
  async elysia(surface, isAhead) {
    const own = new Elysia().onRequest(({ request, redirect }) => {
      if (request.url.endsWith('/old')) return redirect('http://localhost/')
      if (request.url.endsWith('/app.css')) return 'body {}'
    })
    const app = new Elysia().use(isAhead ? [own, elysia(surface)] : [elysia(surface), own])
    return inProcess(app.get('/:slug', () => 'page', { detail: page }).handle)
  },
}

describe.each(Object.keys(apps))('on %s, what middleware for every path serves', (name) => {
  describe.each([
    ['beside a public route that names no path', false],
    ['ahead of the guard', true],
  ])('%s', (_place, isAhead) => {
    // Express and Fastify cannot wait to learn who is asking.
    const isBlind = isAhead && ['express', 'fastify'].includes(name)

    test('reaches no stranger and no agent', async () => {
      const surface = testSurface()
      const get = await apps[name](surface, isAhead)
      const { headers, agent, text } = await agentFor(surface)
      const refused = await get('/app.css')
      expect([refused.status, refused.headers.get('etag')]).toEqual([isBlind ? 500 : 401, null])
      expect((await refused.json()).code).toBe(isBlind ? 'UNGUARDED_ROUTE' : 'UNAUTHENTICATED')
      expect((await get('/app.css', headers)).status).toBe(isBlind ? 500 : 403)
      expect((await agent.call('page', { slug: 'app.css' })).isError).toBe(true)
      expect((await get('/app.css', { user: 'user-1' })).status).toBe(isBlind ? 500 : 200)

      expect([await (await get('/about')).text(), await text('page', { slug: 'about' })]).toEqual(['page', 'page'])
      expect((await get('/old')).status).toBe(302)
    })

    test('costs a page no second look at its session', async () => {
      const authenticate = vi.fn((request) => request.headers.get('user'))
      const get = await apps[name](testSurface({ authenticate }), isAhead)
      expect(await (await get('/about', { user: 'user-1' })).text()).toBe('page')
      expect(authenticate).toHaveBeenCalledOnce()
    })

    test.each([{ access: [{ path: '/app.css', access: 'public' }] }, { guard: 'agents' }])(
      'is open under %j',
      async (options) => {
        const get = await apps[name](testSurface(options), isAhead)
        expect((await get('/app.css')).status).toBe(200)
      },
    )
  })
})
