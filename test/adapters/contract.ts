import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { clientKinds, connect } from '../support/clients.ts'
import { send } from '../support/gateway.ts'
import { as, bearer, type FixtureOptions, fixtureServer, jsonOf, textOf, useApp } from './contract-app.ts'
import { boundaryContract } from './contract-boundary.ts'
import { existingAppContract } from './contract-existing.ts'
import { strangersContract } from './contract-strangers.ts'

const CREATE = 'post_workspaces_by_ws_issues'
const ISSUES = '/workspaces/acme/issues'
const issue = { title: 'Fix login', status: 'todo', meta: { note: 'تعذّر تسجيل الدخول' } }

export interface ContractOptions extends FixtureOptions {
  /** False where the guard sees a route wherever it is registered. */
  hasBlindSpot?: boolean
  /** The name of the tool for POST /workspaces/:ws/issues, where the generator gives an operation id of its own. */
  createTool?: string
}

/** What every adapter must do. `file` is a program in fixtures/, as fixtures/shared.ts describes it. */
export function adapterContract(file: string, options: ContractOptions = {}) {
  const { runtime = 'node', versions = {}, hasBlindSpot = true, createTool = CREATE } = options
  const [framework = []] = Object.entries(versions)

  describe([file, 'on', runtime, ...framework].join(' '), () => {
    const serve = fixtureServer(file, options)
    const app = useApp(() => serve({}))
    const { grant, mcp, call, reached, http, statusOf, audit } = app
    boundaryContract(app)
    existingAppContract(serve)
    strangersContract(serve)

    describe('the catalogue', () => {
      test("a route's schema is its tool's schema", async () => {
        const { tools } = await (await mcp(await grant(['issues:write']))).listTools()
        expect(tools.map(({ name }) => name).sort()).toEqual([createTool, 'read_issue', 'remove_issue'].sort())
        const { properties, required } = tools.find(({ name }) => name === createTool).inputSchema
        expect(properties.title).toMatchObject({ type: 'string', minLength: 1, maxLength: 255 })
        expect(properties.body).toMatchObject({ type: 'string' })
        expect(properties.status.enum).toEqual(['backlog', 'todo', 'doing', 'review', 'done'])
        expect(required.toSorted()).toEqual(['status', 'title', 'ws'])
        const { id } = tools.find(({ name }) => name === 'read_issue').inputSchema.properties
        expect(id.type).toBe('integer')
        expect(id.default).toBeUndefined()
      })

      test('only documented routes are tools, the same for a first-party agent', async () => {
        const token = await grant(['*'], { subject: 'root' })
        const { tools } = await (await mcp(token)).listTools()
        const others = 'add_note explode inner large read_issue remove_issue report secrets slow whoami'.split(' ')
        expect(tools.map(({ name }) => name).sort()).toEqual([createTool, ...others].sort())
        expect(await app.control('list', token.token)).toEqual(tools)
      })

      test.each(clientKinds)('the %s client hears when its list changes', async (kind) => {
        const onListChanged = vi.fn()
        const client = await mcp(await grant(['admin:read', 'debug:read'], { subject: kind }), { kind, onListChanged })
        const names = async () => (await client.listTools()).tools.map(({ name }) => name)
        expect(await names()).not.toContain('report')
        await app.control('grant', kind, { roles: ['admin'] })
        await client.callTool({ name: 'whoami', arguments: {} })
        await vi.waitFor(() => expect(onListChanged).toHaveBeenCalled(), 10_000)
        expect(await names()).toContain('report')
      })
    })

    describe('one path for every caller', () => {
      test('a person, an outside agent and a first-party agent pass one middleware and leave one row', async () => {
        const token = await grant(['issues:write'])
        const ids = [
          (await (await http('POST', ISSUES, as('user-1'), issue)).json()).id,
          (await (await http('POST', ISSUES, bearer(token), issue)).json()).id,
          jsonOf(await call(token, createTool, { ws: 'acme', ...issue })).id,
          jsonOf(await app.control('call', token.token, createTool, { ws: 'acme', ...issue })).id,
        ]
        expect(new Set(ids).size).toBe(4)
        const row = { ...issue, ws: 'acme', author: 'user-1', body: null, meta: JSON.stringify(issue.meta) }
        for (const id of ids) expect(await app.control('row', id)).toEqual(row)
        const passed = (await app.control('seen')).passed.filter(({ path }) => path === ISSUES)
        const { authorization } = bearer(token)
        expect(passed.map((each) => each.authorization)).toEqual([undefined, ...Array(3).fill(authorization)])
        expect((await audit(token)).sort()).toEqual(['agent', 'http', 'mcp'].map((door) => [door, 201, 'allowed']))
      })

      test('invalid input reaches no handler', async () => {
        const token = await grant(['issues:write'])
        const invalid = { ...issue, title: '' }
        const status = await statusOf('POST', ISSUES, bearer(token), invalid)
        expect([400, 422]).toContain(status)
        expect(await audit(token)).toEqual([['http', status, 'allowed']])
        expect(await statusOf('POST', ISSUES, as('user-1'), invalid)).toBe(status)
        const result = await call(token, createTool, { ws: 'acme', ...invalid })
        expect([result.isError, textOf(result)]).toEqual([true, expect.stringContaining('title')])
        expect((await app.control('call', token.token, createTool, { ws: 'acme', ...invalid })).isError).toBe(true)
        expect(await reached()).toEqual([])
      })

      test('a token without the scope gets one refusal at every door', async () => {
        const token = await grant(['chat:read'])
        const response = await http('POST', ISSUES, bearer(token), issue)
        expect(response.status).toBe(403)
        expect(response.headers.get('content-type')).toMatch(/^application\/problem\+json/)
        const problem = await response.json()
        expect(problem).toMatchObject({ code: 'FORBIDDEN', missing: { scopes: ['issues:write'] } })
        expect(jsonOf(await call(token, createTool, { ws: 'acme', ...issue }))).toEqual(problem)
        expect(jsonOf(await app.control('call', token.token, createTool, { ws: 'acme', ...issue }))).toEqual(problem)
        expect(await reached()).toEqual([])
        expect((await audit(token)).sort()).toEqual(['agent', 'http', 'mcp'].map((door) => [door, 403, 'refused']))
      })

      test.each([
        ['invalid', { title: '' }],
        ['malformed', '{"title":'],
      ])('a refused caller hears only the refusal when the body is %s', async (_kind, body) => {
        expect(await statusOf('POST', ISSUES, {}, body)).toBe(401)
        expect(await statusOf('POST', ISSUES, as('user-2'), body)).toBe(403)
        expect(await statusOf('POST', ISSUES, bearer(await grant(['chat:read'])), body)).toBe(403)
      })

      test("a malformed body and a handler's failure are each recorded once, with their status", async () => {
        const token = await grant(['*'])
        expect(await statusOf('POST', ISSUES, bearer(token), '{"title":')).toBe(400)
        expect(await statusOf('POST', '/explode', bearer(token))).toBe(500)
        expect((await call(token, 'explode')).isError).toBe(true)
        expect((await audit(token)).map(([door, status]) => `${door} ${status}`)).toEqual([
          'mcp 500',
          'http 500',
          'http 400',
        ])
      })

      test('a revoked token stops at once, and never falls back on a cookie', async () => {
        const token = await grant(['*'])
        expect(await statusOf('GET', '/whoami', bearer(token))).toBe(200)
        await app.control('revoke', token.id)
        expect(await statusOf('GET', '/whoami', { ...bearer(token), ...as('user-1') })).toBe(401)
      })

      test('a bound token is held to its value as the handler reads it', async () => {
        const token = await grant(['issues:read'], { bind: { ws: 'café 1' } })
        expect(jsonOf(await call(token, 'read_issue', { id: 7 }))).toMatchObject({ ws: 'café 1', id: 7 })
        expect(await statusOf('GET', '/workspaces/caf%C3%A9%201/issues/7', bearer(token))).toBe(200)
        expect(await statusOf('GET', '/workspaces/caf%25C3%25A9%25201/issues/7', bearer(token))).toBe(403)
        expect(await statusOf('GET', `${ISSUES}/7`, bearer(token))).toBe(403)
      })

      test('a fixed value holds for agents at both doors, and not for people', async () => {
        const token = await grant(['notes:write'])
        expect(jsonOf(await call(token, 'add_note', { text: 'hi' })).visibility).toBe('team')
        for (const encode of [(fields) => fields, (fields) => new URLSearchParams(fields)]) {
          const send = (who, visibility) => statusOf('POST', '/notes', who, encode({ text: 'hi', visibility }))
          expect(await send(bearer(token), 'world')).toBe(403)
          expect(await send(bearer(token), 'team')).toBeLessThan(300)
          expect(await send(as('user-1'), 'world')).toBeLessThan(300)
        }
        const twice = new URLSearchParams('text=hi&visibility=team&visibility=world')
        expect(await statusOf('POST', '/notes', bearer(token), twice)).toBe(403)
        expect(await reached()).toHaveLength(5)
        expect((await audit(token))[0]).toEqual(['http', 403, 'refused'])
      })

      test('a tool that needs confirmation runs only once the user accepts', async () => {
        const token = await grant(['issues:write'])
        const remove = async (action) => {
          const client = await mcp(token, { onElicit: () => ({ action, content: {} }) })
          return client.callTool({ name: 'remove_issue', arguments: { ws: 'acme', id: 1 } })
        }
        expect((await remove('decline')).isError).toBe(true)
        expect(await statusOf('DELETE', `${ISSUES}/1`, bearer(token))).toBe(403)
        expect(await reached()).toEqual([])
        expect(jsonOf(await remove('accept')).reached).toBe('remove')
        expect(await statusOf('DELETE', `${ISSUES}/1`, as('user-1'))).toBe(200)
      })
    })

    describe('dispatch', () => {
      test("it carries the caller's credential and host, and nobody's cookie for an agent", async () => {
        const token = await grant(['debug:read'])
        const { host } = new URL(app.url)
        const client = await mcp(token, { headers: { ...bearer(token), ...as('root') } })
        const outside = jsonOf(await client.callTool({ name: 'whoami', arguments: {} }))
        expect(outside).toMatchObject({ kind: 'agent', subject: 'user-1', host })
        expect(outside.cookie).toBeUndefined()
        const person = await connect(`${app.url}/mcp`, { headers: as('user-1') })
        const own = jsonOf(await person.callTool({ name: 'whoami', arguments: {} }))
        expect(own).toMatchObject({ kind: 'person', subject: 'user-1', ...as('user-1') })
      })

      test('a first-party call does not look local', async () => {
        const seen = jsonOf(await app.control('call', (await grant(['debug:read'])).token, 'whoami'))
        expect(seen.subject).toBe('user-1')
        expect(seen.address ?? '').not.toMatch(/127\.|::1/)
      })

      test('a cancelled call aborts its request', async () => {
        const client = await mcp(await grant(['debug:read']))
        const controller = new AbortController()
        const pending = client.callTool({ name: 'slow', arguments: {} }, { signal: controller.signal })
        await vi.waitFor(async () => expect(await reached()).toContain('slow'), 10_000)
        controller.abort()
        await expect(pending).rejects.toThrow()
        await vi.waitFor(async () => expect(await reached()).toContain('aborted'), 10_000)
      })

      test('an endless response is cut at the limit, which is named', async () => {
        const { content } = await call(await grant(['debug:read']), 'large')
        const text = content.map((block) => block.text).join('\n')
        expect(text).toContain('x'.repeat(1000))
        expect(text).toContain('limits.responseBytes')
      })
    })

    describe('no route escapes', () => {
      const spellings = ['/admin/report', '/admin/report/', '/ADMIN/Report', '/admin/%72eport', '/admin//report']
      const inSubApp = ['/sub/inner', '/sub/inner/', '/SUB/inner', '/sub/inner?x=1']

      test('by HEAD, a trailing slash, letter case, escapes or a sub-app', async () => {
        for (const who of [{}, as('user-1'), bearer(await grant(['*']))])
          for (const path of [...spellings, ...inSubApp])
            for (const method of ['GET', 'HEAD'])
              expect([400, 401, 403, 404], `${method} ${path}`).toContain(await statusOf(method, path, who))
        expect(await reached()).toEqual([])
        for (const path of ['/admin/report', '/sub/inner']) expect(await statusOf('GET', path, as('root'))).toBe(200)
      })

      test('a route missing from the document is for signed-in people only', async () => {
        const { status, headers } = await http('GET', '/hidden')
        expect([status, headers.get('www-authenticate')]).toEqual([401, 'Bearer realm="api"'])
        expect(await statusOf('GET', '/hidden', bearer(await grant(['*'], { subject: 'root' })))).toBe(403)
        expect(await reached()).toEqual([])
        expect(await statusOf('GET', '/hidden', as('user-1'))).toBe(200)
      })

      test.each([...(hasBlindSpot ? [['early', /GET \/early/]] : []), ['faulty', /GET \/admin\/report: .*rol/]])(
        'start-up stops at the %s route, and names it',
        async (FIXTURE, message) => {
          await expect(serve({ FIXTURE }).then(({ stop }) => onTestFinished(stop))).rejects.toThrow(message)
        },
      )
    })

    describe('the app keeps working', () => {
      test('its sign-in sets its cookie', async () => {
        const [cookie] = (await http('POST', '/login')).headers.get('set-cookie').split(';')
        expect(await (await http('GET', '/whoami', { cookie })).json()).toMatchObject({
          kind: 'person',
          subject: 'user-1',
        })
      })

      test('anyone gets preflights, and the static files that a rule opens', async () => {
        const origin = { origin: 'http://other.example' }
        const preflight = await http('OPTIONS', ISSUES, { ...origin, 'access-control-request-method': 'POST' })
        expect(preflight.status).toBe(204)
        expect(preflight.headers.get('access-control-allow-origin')).toBeTruthy()
        expect(await (await http('GET', '/assets/app.css')).text()).toContain('margin')
        expect(await statusOf('GET', '/assets/missing.css')).toBe(404)
      })
    })

    describe("the surface's own endpoints", () => {
      const rpc = (headers, body) =>
        http('POST', '/mcp', { accept: 'application/json, text/event-stream', ...headers }, body)
      const callText = (name, args) =>
        `{"jsonrpc":"2.0","id":12345678901234567890,"method":"tools/call","params":{"name":"${name}","arguments":${args}}}`

      test('read the raw body, up to the limit', async () => {
        const who = bearer(await grant(['*']))
        expect(await (await rpc(who, callText('whoami', '{}'))).text()).toContain('12345678901234567890')
        expect(await statusOf('GET', '/mcp', who)).toBe(405)
        // On a connection of its own, since some servers end one whose body was left unread.
        const body = callText('add_note', `{"text":"${'x'.repeat(200_000)}"}`)
        const headers = { ...who, accept: 'application/json, text/event-stream', 'content-type': 'application/json' }
        const post = () => send(app.url, '/mcp', { method: 'POST', headers, body })
        // workerd resets such a connection, at times before its answer has been read.
        const { status } = await (runtime.startsWith('Workers') ? vi.waitFor(post, 15_000) : post())
        expect(status).toBe(413)
      })

      test("serve the console's page and its assets to anyone", async () => {
        for (const path of ['/_surface', '/_surface/']) {
          const page = await http('GET', path)
          expect(page.headers.get('content-security-policy')).toContain("default-src 'none'")
          const [, address] = /<script type="module" src="([^"]+)"/.exec(await page.text())
          const script = await fetch(new URL(address, page.url))
          expect([script.status, script.headers.get('content-type')]).toEqual([200, 'text/javascript; charset=utf-8'])
          expect(await script.text()).toContain('document.getElementById')
        }
      })

      test('let a person issue, use and revoke a token, and no stranger or wildcard', async () => {
        const request = { scopes: ['debug:read'] }
        expect(await statusOf('POST', '/_surface/tokens', {}, request)).toBe(401)
        expect(await statusOf('POST', '/_surface/tokens', bearer(await grant(['*'])), request)).toBe(403)
        const token = await (await http('POST', '/_surface/tokens', as('user-1'), request)).json()
        expect(jsonOf(await call(token, 'whoami')).subject).toBe('user-1')
        const { records } = await (await http('GET', `/_surface/audit?tokenId=${token.id}`, as('user-1'))).json()
        expect(records).toMatchObject([{ tool: 'whoami', status: 200 }])
        expect(await statusOf('DELETE', `/_surface/tokens/${token.id}`, as('user-1'))).toBe(204)
        expect(await statusOf('GET', '/whoami', bearer(token))).toBe(401)
      })

      test('take no cookie from another site', async () => {
        const crossSite = { ...as('root'), origin: 'http://other.example' }
        expect(await statusOf('GET', '/_surface/tokens', as('root'))).toBe(200)
        expect(await statusOf('GET', '/_surface/tokens', crossSite)).toBe(403)
        expect(await statusOf('GET', '/_surface/tokens', { ...as('root'), 'sec-fetch-site': 'cross-site' })).toBe(401)
        expect((await rpc(crossSite, callText('report', '{}'))).status).toBe(403)
        expect(await reached()).toEqual([])
      })
    })
  })
}
