import { expect, test, vi } from 'vitest'
import { guardFetch } from '../../src/adapters/fetch/index.ts'
import { admin, agentFor, send, statusesAt, testSurface } from './in-process.ts'

const documentOf = (paths, more = {}) => ({ openapi: '3.1.0', paths, ...more })
const echo = (request) => new Response(new URL(request.url).pathname, { headers: { 'x-secret': '1', vary: 'origin' } })

test("paths are matched and dispatched under the document's base path", async () => {
  const surface = testSurface()
  const document = documentOf({ '/report': { get: admin } }, { servers: [{ url: '/api' }] })
  const handle = await guardFetch(surface, { document, fetch: echo })
  expect(await statusesAt(handle, '/api/report')).toEqual([401, 403, 200])
  expect(await statusesAt(handle, '/report')).toEqual([404, 404, 404])
  expect(await (await agentFor(surface, 'root')).text('get_report')).toBe('/api/report')
})

test('no other spelling of a guarded path reaches a lenient handler', async () => {
  const fetch = vi.fn(echo)
  const surface = testSurface({ access: [{ path: '/staff/*', access: admin['x-access'] }] })
  const document = documentOf({ '/users/admins': { get: admin }, '/users/{id}': { get: {} } })
  const handle = await guardFetch(surface, { document, fetch, undocumented: ['/*', '/staff/*'] })
  const paths =
    '/users/Admins /users/admins/ /USERS/admins //users/admins /users/admins;a /users%2Fadmins /staff /Staff/a'
  for (const path of [...paths.split(' '), '/%73taff/a', '/a%2F..%2Fstaff/a'])
    expect([400, 403, 404], path).toContain((await send(handle, path, { user: 'user-1' })).status)
  expect(fetch).not.toHaveBeenCalled()
  for (const path of ['/', '/page', '/users/7']) expect(await statusesAt(handle, path)).toEqual([401, 200, 200])
})

test('accessFrom gets an operation as plain data, so a copy of it loses no rule', async () => {
  const surface = testSurface()
  const paths = {
    '/a': { get: { security: [{ key: ['admin'] }] } },
    '/b': { get: { 'x-role': 'admin' } },
    '/c': { get: {} },
  }
  function accessFrom({ path: _, ...rest }) {
    const role = rest.security?.[0]?.key[0] ?? rest.extensions?.['x-role']
    return role && { role }
  }
  await guardFetch(surface, { document: documentOf(paths), fetch: echo, accessFrom })
  expect(await (await agentFor(surface)).names()).toEqual(['get_c'])
})

test('a preflight learns nothing from a handler that ignores the method', async () => {
  const handle = await guardFetch(testSurface(), { document: documentOf({ '/a': { get: admin } }), fetch: echo })
  const response = await send(handle, '/a', { 'access-control-request-method': 'GET' }, { method: 'OPTIONS' })
  expect([await response.text(), [...response.headers]]).toEqual(['', [['vary', 'origin']]])
})

test('a reload adds, changes and removes routes, and a faulty one changes nothing', async () => {
  const surface = testSurface()
  let paths = { '/a': { get: {} }, '/b': { get: {} } }
  const handle = await guardFetch(surface, { document: async () => documentOf(paths), fetch: echo })
  const { names } = await agentFor(surface, 'root')
  paths = { '/a': { get: admin }, '/c': { get: {} } }
  await handle.reload()
  paths = { '/a': { get: { 'x-access': 'open' } } }
  await expect(handle.reload()).rejects.toThrow('GET /a')
  expect(await names()).toEqual(['get_a', 'get_c'])
  expect(await statusesAt(handle, '/a')).toEqual([401, 403, 200])
})

test('a stream that stalls is cancelled at the time limit, and one that breaks says so', async () => {
  const cancel = vi.fn()
  const steps = [(stream) => stream.enqueue('start'), (stream) => stream.error(new Error())]
  const sources = { '/stalls': { cancel }, '/breaks': { pull: (stream) => steps.shift()(stream) } }
  const surface = testSurface({ limits: { timeoutSeconds: 0.05 } })
  await guardFetch(surface, {
    document: documentOf({ '/stalls': { get: {} }, '/breaks': { get: {} } }),
    fetch: ({ url }) => new Response(new ReadableStream(sources[new URL(url).pathname], { highWaterMark: 0 })),
  })
  const { agent, text } = await agentFor(surface)
  expect(await text('get_stalls')).toContain('limits.timeoutSeconds')
  expect(cancel).toHaveBeenCalledOnce()
  expect(JSON.stringify(await agent.call('get_breaks'))).toMatch(/start.*broke off|broke off.*start/)
})

test('a listed path is not opened by a public route that takes it through a parameter', async () => {
  const surface = testSurface()
  const document = documentOf({ '/{slug}': { get: { 'x-access': 'public' } } }, { servers: [{ url: '/api' }] })
  const handle = await guardFetch(surface, { document, fetch: echo, undocumented: ['/api/metrics', '/api/*'] })
  for (const path of ['/api/metrics', '/api/Metrics']) expect(await statusesAt(handle, path)).toEqual([401, 200, 200])
  expect((await send(handle, '/api/metrics', (await agentFor(surface)).headers)).status).toBe(403)
  expect(await statusesAt(handle, '/api/about')).toEqual([200, 200, 200])
})
