import swagger from '@fastify/swagger'
import { Elysia, t } from 'elysia'
import createApp from 'express'
import Fastify from 'fastify'
import { expect, onTestFinished, test } from 'vitest'
import { elysia } from '../../src/adapters/elysia/index.ts'
import { express, operation } from '../../src/adapters/express/index.ts'
import { fastify } from '../../src/adapters/fastify/index.ts'
import { serve } from '../support/servers.ts'
import { agentFor, send, testSurface } from './in-process.ts'

test('ready() rejects for a faulty declaration, and before the surface is mounted', async () => {
  const surface = testSurface()
  await expect(surface.ready()).rejects.toMatchObject({ code: 'NOT_MOUNTED' })
  new Elysia().use(elysia(surface)).get('/notes', () => [], { detail: { 'x-access': { rol: 'admin' } } })
  await expect(surface.ready()).rejects.toMatchObject({ code: 'INVALID_CURATION' })
})

test('a union of literals keeps its description, its default and its type', async () => {
  const surface = testSurface()
  const priority = t.Union([t.Literal(1), t.Literal(2)], { description: 'One is first.', default: 2 })
  const view = t.Union([t.Literal('short'), t.Literal('full')], { description: 'How much.' })
  new Elysia()
    .use(elysia(surface))
    .model({ note: t.Object({ priority }) })
    .post('/issues', ({ body }) => body, { body: t.Object({ priority }), query: t.Object({ view: t.Optional(view) }) })
    .post('/notes', ({ body }) => body, { body: 'note' })
  const { agent, text } = await agentFor(surface)
  const [issues, notes] = (await agent.list()).map(({ inputSchema }) => inputSchema)
  const listed = { type: 'number', enum: [1, 2], description: 'One is first.', default: 2 }
  expect(issues.properties).toEqual({
    priority: listed,
    view: { type: 'string', enum: ['short', 'full'], description: 'How much.' },
    _fields: expect.any(Object),
  })
  expect(issues.required).toBeUndefined()
  expect(await text('post_issues')).toBe('{"priority":2}')
  expect(notes.properties).toEqual({ priority: listed, _fields: expect.any(Object) })
  expect(await text('post_issues', { priority: 1 })).toBe('{"priority":1}')
})

test("the log says once why the app's own sign-in turns a tool call away", async () => {
  const logged = []
  const surface = testSurface({ log: ({ message }) => logged.push(message) })
  new Elysia().use(elysia(surface)).get('/notes', ({ status }) => status(401))
  const { text } = await agentFor(surface)
  await text('get_notes')
  await text('get_notes')
  expect(logged).toEqual([expect.stringContaining('actAs')])
})

test('the log says what an authenticate that throws for a stranger should do', async () => {
  const logged = []
  const authenticate = () => Promise.reject(new Error('No token'))
  const surface = testSurface({ authenticate, log: ({ message }) => logged.push(message) })
  const app = new Elysia().use(elysia(surface)).get('/notes', () => [])
  expect((await send(app.handle, '/notes')).status).toBe(503)
  expect(logged).toEqual([expect.stringMatching(/No token.*return nothing/)])
})

test("on Express a route's own check sees the principal, and its path parameters need no declaring", async () => {
  const logged = []
  const surface = testSurface({ log: ({ message }) => logged.push(message) })
  const app = createApp()
  const requireUser = (_req, res, next) => (res.locals.principal ? next() : res.sendStatus(401))
  app.get('/notes/:id', operation({ operationId: 'readNote' }), requireUser, (req, res) => res.json(req.params))
  await express(surface, app)
  expect(await (await agentFor(surface)).text('read_note', { id: '7' })).toBe('{"id":"7"}')
  expect(logged).toEqual([])
})

test('on Fastify a check in preHandler sees the principal, and a surface used too early says what to await', async () => {
  const surface = testSurface()
  const app = Fastify()
  await app.register(swagger)
  await app.register(fastify(surface))
  const preHandler = async ({ principal }, reply) => (principal ? undefined : reply.code(401).send())
  app.get('/me', { preHandler }, async ({ principal }) => principal.subject)
  await expect(surface.inspect()).rejects.toThrow('Await app.ready()')
  await app.ready()
  expect(await (await agentFor(surface)).text('get_me')).toBe('user-1')
})

const walled = {
  async Express(surface) {
    const app = createApp().use((_request, response) => response.sendStatus(418))
    await express(
      surface,
      app.get('/x', operation({}), (_request, response) => response.end()),
    )
    return (await serve(app)).url
  },
  async Fastify(surface) {
    const app = Fastify()
    onTestFinished(() => app.close())
    await app.register(swagger, { openapi: {} })
    await app.register(fastify(surface))
    app.addHook('onRequest', async (_request, reply) => reply.code(418).send()).get('/x', async () => '')
    return app.listen({ host: '127.0.0.1', port: 0 })
  },
}

test.each(Object.keys(walled))("on %s a new OAuth client gets past the app's own sign-in", async (name) => {
  const authenticate = (_request, { session }) => session.user
  const url = await walled[name](testSurface({ guard: 'agents', oauthServer: true, authenticate }))
  const post = (path, body, headers) =>
    fetch(url + path, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify(body),
    })
  const ping = { jsonrpc: '2.0', id: 1, method: 'ping' }
  expect((await post('/mcp', ping, { 'mcp-session-id': '1' })).headers.get('www-authenticate')).toContain(
    'resource_metadata',
  )
  const answers = [
    await fetch(`${url}/.well-known/oauth-authorization-server`),
    await post('/_surface/oauth/register', { redirect_uris: ['http://127.0.0.1/back'] }),
    await fetch(`${url}/_surface/oauth/token`, { method: 'OPTIONS' }),
    await fetch(`${url}/_surface/health`),
    // A person's requests still pass the app's middleware.
    await post('/mcp', ping, { cookie: 'sid=1' }),
    await post('/mcp', ping, { 'x-api-key': '1' }),
    await fetch(`${url}/_surface/oauth/authorize`),
  ]
  expect(answers.map(({ status }) => status)).toEqual([200, 201, 204, 200, 418, 418, 418])
})
