import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import swagger from '@fastify/swagger'
import compression from 'compression'
import createApp from 'express'
import session from 'express-session'
import Fastify from 'fastify'
import { describe, expect, onTestFinished, test } from 'vitest'
import { express, guard, operation } from '../../src/adapters/express/index.ts'
import { fastify } from '../../src/adapters/fastify/index.ts'
import { testSurface } from '../adapters/in-process.ts'
import { serve } from '../support/servers.ts'

// Redaction for those who are not signed in, beside the middleware that wraps Node's response too.

const REDACT = { redact: { fields: 'email' } }
const USER = { id: 1, email: 'dana@example.com' }
const open = () => operation({ 'x-access': 'public' })

test("a visitor's redacted answer does not end before a slow store has the session", async () => {
  const store = new session.MemoryStore()
  const set = store.set.bind(store)
  store.set = (...all) => void setTimeout(set, 50, ...all)
  const surface = testSurface(REDACT)
  const app = createApp().use(
    session({ store, secret: 'made-up', resave: true, saveUninitialized: true }),
    guard(surface),
  )
  await express(
    surface,
    app.get('/me', open(), (_request, response) => response.json(USER)),
  )
  expect(await (await fetch(`${(await serve(app)).url}/me`)).json()).toEqual({ id: 1 })
  expect(Object.keys(store.sessions)).toHaveLength(1)
})

describe.each(['ahead of', 'behind'])('with sessions and compression %s the guard', (place) => {
  async function start(addRoutes) {
    const surface = testSurface(REDACT)
    const middleware = [
      session({ secret: 'made-up', resave: true, saveUninitialized: true }),
      compression({ threshold: 0 }),
    ]
    const app = createApp().use(place === 'behind' ? [guard(surface), middleware] : [middleware, guard(surface)])
    addRoutes(app)
    await express(surface, app)
    return (await serve(app)).url
  }

  test("a visitor's session keeps what a redacted route writes to it", async () => {
    const url = await start((app) =>
      app.get('/visits', open(), ({ session }, response) => {
        session.visits = (session.visits ?? 0) + 1
        response.json({ ...USER, visits: session.visits })
      }),
    )
    const first = await fetch(`${url}/visits`)
    const cookie = first.headers.getSetCookie().map((line) => line.split(';')[0])
    const visits = [await first.json(), await (await fetch(`${url}/visits`, { headers: { cookie } })).json()]
    expect(visits).toEqual([1, 2].map((visits) => ({ id: 1, visits })))
  })

  test('a visitor keeps the 304 of a route that answers only images', async () => {
    const responses = { 200: { content: { 'image/png': {} } } }
    const url = await start((app) =>
      app.get('/avatar', operation({ 'x-access': 'public', responses }), (_request, response) =>
        response.type('png').send(Buffer.from('picture')),
      ),
    )
    const etag = (await fetch(`${url}/avatar`)).headers.get('etag')
    const headers = { 'if-none-match': etag, 'cache-control': 'max-age=0' }
    expect((await fetch(`${url}/avatar`, { headers })).status).toBe(304)
  })

  test("a visitor cannot confirm a guess at the whole answer by Express's ETag", async () => {
    const url = await start((app) => app.get('/me', open(), (_request, response) => response.json(USER)))
    const etag = (await fetch(`${url}/me`, { headers: { user: 'user-1' } })).headers.get('etag')
    // Without this, fetch adds no-cache, and Express ignores the condition.
    const headers = { 'if-none-match': etag, 'cache-control': 'max-age=0' }
    const statusFor = async (who) => (await fetch(`${url}/me`, { headers: { ...headers, ...who } })).status
    expect([await statusFor({}), await statusFor({ user: 'user-1' })]).toEqual([200, 304])
  })

  test('a route may pass a request on', async () => {
    const url = await start((app) => {
      app.get('/users/:id', open(), (_request, _response, next) => next())
      app.get('/users/top', open(), (_request, response) => response.send(JSON.stringify(USER)))
      app.get('/users/join', open(), (_request, response) => response.send('<input name="email">'))
    })
    expect(await (await fetch(`${url}/users/top`)).json()).toEqual({ id: 1 })
    expect(await (await fetch(`${url}/users/join`)).text()).toBe('<input name="email">')
  })

  test('events arrive as they are sent', async () => {
    const url = await start((app) =>
      app.get('/events', open(), (_request, response) => {
        response.writeHead(200, { 'content-type': 'text/event-stream' }).write(`data: ${JSON.stringify(USER)}\n\n`)
        response.flush()
      }),
    )
    const reader = (await fetch(`${url}/events`)).body.pipeThrough(new TextDecoderStream()).getReader()
    expect((await reader.read()).value).toBe('data: {"id":1}\n\n')
    await reader.cancel()
  })

  test.each(['gzip', 'identity'])('a long stream in %s arrives whole', async (encoding) => {
    const lines = Array.from({ length: 4000 }, (_, id) => ({ id, text: `${Math.sin(id)}`.repeat(20) }))
    const written = (records) => records.map((record) => `${JSON.stringify(record)}\n`)
    const url = await start((app) =>
      app.get('/lines', open(), (_request, response) =>
        Readable.from(written(lines.map((line) => ({ ...line, email: 'x' })))).pipe(
          response.type('application/x-ndjson'),
        ),
      ),
    )
    const response = await fetch(`${url}/lines`, { headers: { 'accept-encoding': encoding } })
    expect((await response.text()) === written(lines).join('')).toBe(true)
  })

  test('an endless page is written no faster than its visitor reads', async () => {
    let made = 0
    const { promise: closed, resolve } = Promise.withResolvers()
    const url = await start((app) =>
      app.get('/endless', open(), (_request, response) => {
        response.on('close', resolve)
        const chunk = Buffer.alloc(65_536, 'x')
        new Readable({
          read() {
            made += chunk.length
            this.push(chunk)
          },
        }).pipe(response.type('text'))
      }),
    )
    const { body } = await fetch(`${url}/endless`, { headers: { 'accept-encoding': 'identity' } })
    await expect.poll(async () => made === (await sleep(50).then(() => made)), { timeout: 10_000 }).toBe(true)
    await body.cancel()
    await closed
  })
})

describe("a visitor's answer, however Node is given it", () => {
  const JSON_TYPE = { 'content-type': 'application/json' }
  const whole = JSON.stringify(USER)
  const page = '<p>'.repeat(100_000)

  test.each([
    ['in chunks', (response) => response.writeHead(200, { ...JSON_TYPE, 'transfer-encoding': 'chunked' }).end(whole)],
    ['with no reason phrase', (response) => response.writeHead(200, null, { 'content-type': 'text/json' }).end(whole)],
    ['with headers as a list', (response) => response.writeHead(200, ['x-a', ['1', '2'], 'x-b', '3']).end(whole)],
    ['with a write after the end', (response) => response.json(USER).write('more')],
    ['sent twice', (response) => response.json(USER).json({ id: 2 })],
    [
      'after a head that was refused',
      (response) => {
        expect(() => response.writeHead(200, { 'content-type': 'image/png', 'x-a': undefined })).toThrow()
        response.type('json').send(whole)
      },
    ],
    [
      'as events that are labelled as text',
      (response) => response.type('text').send(`data: ${whole}\n\n`),
      'data: {"id":1}\n\n',
    ],
    ['as a log', (response) => response.type('text').send('[info] email sent'), '[info] email sent'],
    ['by a pipeline', (response) => pipeline([page, page, page], response.type('html')), page.repeat(3)],
  ])('%s', async (_way, answer, expected = '{"id":1}') => {
    const app = createApp().get('/answer', open(), (_request, response) => void answer(response))
    await express(testSurface(REDACT), app)
    const response = await fetch(`${(await serve(app)).url}/answer`)
    expect([response.status, (await response.text()) === expected]).toEqual([200, true])
  })
})

test("Fastify's handler does not run once a hook has answered a visitor", async () => {
  const app = Fastify()
  onTestFinished(() => app.close())
  await app.register(swagger, { openapi: {} })
  await app.register(fastify(testSurface(REDACT)))
  let runs = 0
  const preHandler = async (_request, reply) => void reply.code(429).send(USER)
  app.get('/users', { schema: { 'x-access': 'public' }, preHandler }, () => ++runs)
  const response = await fetch(`${await app.listen({ host: '127.0.0.1', port: 0 })}/users`)
  expect([response.status, await response.json(), runs]).toEqual([429, { id: 1 }, 0])
})
