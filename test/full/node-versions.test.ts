import { createRequire } from 'node:module'
import { join } from 'node:path'
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { declares, express, operation } from '../../src/adapters/express/index.ts'
import { admin, agentFor, testSurface } from '../adapters/in-process.ts'
import { builders, onExpress } from '../adapters/node-apps.ts'
import { expectClosed } from '../adapters/node-property.ts'
import { ADMINS, OPEN, PEOPLE } from '../adapters/node-statuses.ts'
import { launch } from '../adapters/running.ts'
import { checkoutWith } from '../adapters/versions.ts'
import { serve } from '../support/servers.ts'

const open = { 'x-access': 'public' }
const ok = (request, response) => response.json(request.params)

async function start(app, paths = {}, settings = {}) {
  const surface = testSurface(settings)
  await express(surface, app, { document: { openapi: '3.1.0', paths } })
  const { url } = await serve(app)
  const status = async (path, headers) => (await fetch(url + path, { headers })).status
  const statuses = (path) => Promise.all([{}, { user: 'user-1' }, { user: 'root' }].map((who) => status(path, who)))
  return { surface, status, statuses, ...(await agentFor(surface)) }
}

test.each(Object.keys(builders))('many more apps on %s are closed', (name) => expectClosed(name, builders[name], 60))

// Each keeps the path of a mount in another way.
describe.each([{ express: '4.18.0' }, { express: '4.22.1' }, { express: '5.1.0', router: '2.2.0' }])(
  '%j',
  (versions) => {
    let createApp: typeof import('express')
    beforeAll(async () => {
      const { root, remove } = await checkoutWith(versions)
      createApp = createRequire(join(root, 'package.json'))('express')
      return remove
    })

    test("routers are found under their mounts, with the mounts' parameters", async () => {
      const files = createApp.Router({ mergeParams: true }).get('/:id', ok)
      const app = createApp().use(['/v1.0', '/v2'], createApp.Router().use('/teams/:team/files', files))
      const { surface, status, statuses } = await start(app, {
        '/v1.0/teams/{team}/files/{file}': { get: admin },
        '/v2/teams/{org}/files/{file}': { get: { operationId: 'read' } },
      })
      expect(await statuses('/V1.0/teams/a/files/1/')).toEqual(ADMINS)
      const { token } = await surface.tokens.issue({ subject: 'user-1', scopes: ['*'], bind: { org: 'a b' } })
      const headers = { authorization: `Bearer ${token}` }
      expect(await status('/v2/teams/a%20b/files/1', headers)).toBe(200)
      expect(await status('/v2/teams/c/files/a%20b', headers)).toBe(403)
      expect((await surface.agent(token).call('read', { file: '1' })).content[0].text).toBe('{"team":"a b","id":"1"}')
    })

    test('an undocumented router keeps the rule of its path, and a check gives its rule to routes', async () => {
      const check = declares({ role: 'admin' }, (_request, _response, next) => next())
      const app = createApp().use('/staff', createApp.Router().get('/x', ok)).use('/team', check).get('/team/x', ok)
      const paths = { '/team/x': { get: {} }, '/{a}/{b}': { get: open } }
      const access = [{ path: '/staff/*', access: { role: 'admin' } }]
      const { statuses, names } = await start(app.get('/:a/:b', ok), paths, { access })
      expect([await statuses('/staff/x'), await statuses('/other/x')]).toEqual([ADMINS, OPEN])
      expect(await names()).toHaveLength(1)
    })

    test("a body parser and a session ahead of the surface's own endpoints leave them working", async () => {
      const signIn = (request, _response, next) =>
        next(void Object.assign(request, { user: request.body.user ?? 'user-1' }))
      const app = createApp().use(createApp.json(), signIn).get('/x', ok)
      const surface = testSurface({ guard: 'agents', authenticate: (_request, { user }) => user })
      await express(surface, app, { document: { openapi: '3.1.0', paths: { '/x': { get: {} } } } })
      const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{"scopes":["*:read"]}' }
      const response = await fetch(`${(await serve(app)).url}/_surface/tokens`, init)
      expect([response.status, (await response.json()).subject]).toEqual([201, 'user-1'])
    })

    if (versions.router)
      test('a declaration under a mount that cannot be read names the router', async () => {
        const app = createApp().use('/staff', createApp.Router().get('/x', operation(admin), ok))
        await expect(start(app)).rejects.toMatchObject({
          code: 'UNSUPPORTED_VERSION',
          message: expect.stringContaining('npm update router'),
        })
      })
    else {
      test("Express 4's own spellings are routes", async () => {
        const app = createApp()
        app.get('/n/:id(\\d+)', operation(open), ok).get('/o/:id?', operation(admin), ok)
        app.get('/raw/:path(*)', operation({}), ok).get('/ab?c', operation(admin), ok)
        app.use('/m/:id(\\d+)', createApp.Router().get('/x', operation({}), ok)).get('*', ok)
        const { statuses, text, surface } = await start(app)
        expect([await statuses('/n/7'), await statuses('/n/x')]).toEqual([OPEN, PEOPLE])
        for (const path of ['/o', '/o/7', '/ac']) expect(await statuses(path), path).toEqual(ADMINS)
        expect(await text('get_raw_by_path', { path: 'a' })).toContain('"path":"a"')
        expect(await text('get_m_by_id_x', { id: '7' })).toBe('{}')
        const names = await (await agentFor(surface, 'root')).names()
        expect(names).toEqual(['get_n_by_id', 'get_o_by_id', 'get_o', 'get_raw_by_path', 'get_m_by_id_x'])
      })

      test('generated apps are closed', () => expectClosed('Express', onExpress(createApp), 40))
    }
  },
)

test.each([
  ['express', '4.17.3', 'express', `await express(surface, (await import('express')).default())`],
  ['fastify', '3.29.5', 'fastify', `await (await import('fastify')).default().register(fastify(surface))`],
  ['@nestjs/core', '9.4.3', 'nest', 'nest(surface, {}, {})'],
])('%s %s is refused by name', async (name, version, adapter, mount) => {
  const { root, remove } = await checkoutWith({ [name]: version, 'path-to-regexp': '8.4.2' })
  onTestFinished(remove)
  const program = `
    import { createSurface, memoryStore } from 'onesurface'
    import { ${adapter} } from 'onesurface/${adapter}'
    const surface = createSurface({ store: memoryStore() })
    ${mount}`
  const { stderr } = await launch('node', ['--input-type=module', '-e', program], {}, root).ended
  expect(stderr).toContain(`${name} ${version} is not supported`)
  expect(stderr).toContain('UNSUPPORTED_VERSION')
})
