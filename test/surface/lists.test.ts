import { describe, expect, test, vi } from 'vitest'
import { clientKinds } from '../support/clients.ts'
import { bearer, bodyOf, ISSUE, json, names, object, openApp, string, TRACKER } from './support.ts'

const SEARCH_MODE = [
  'search_tools',
  'describe_tool',
  'call_read_tool',
  'call_write_tool',
  'run_read_script',
  'run_write_script',
]

describe('search mode', () => {
  test('auto chooses it for each caller, past 128 tools', async () => {
    const many = Array.from({ length: 128 }, (_, at) => [`GET /things/t${at}`, {}])
    const app = openApp({ ...Object.fromEntries(many), 'GET /extra': { 'x-tool': { pinned: true } } })
    expect(await app.list(await app.holder(['things:read']))).toHaveLength(128)
    const tools = await app.list(await app.holder())
    expect(names(tools)).toEqual([...SEARCH_MODE, 'get_extra'])
    expect(tools[0].description).toContain('Resources: things extra.')
  })

  test.each(clientKinds)('the %s client finds, reads and calls a tool', async (kind) => {
    const app = openApp(TRACKER, { mode: 'search' })
    const client = await app.connect({ kind, headers: await app.holder(['issues:write']) })
    const use = async (name, args) => bodyOf(await client.callTool({ name, arguments: args }))
    const { tools } = await client.listTools()
    expect(names(tools)).toEqual(SEARCH_MODE)
    expect(tools[0].description).toContain('Resources: issues status.')
    const [name, path] = ['create_issue', '/w/{ws}/issues']
    expect(await use('search_tools', { query: 'create an issue', limit: 1 })).toEqual({
      tools: [{ name, description: `POST ${path}`, method: 'POST', path }],
    })
    expect((await use('describe_tool', { name })).inputSchema.required).toEqual(['ws', 'title'])
    const args = { ws: 'a', title: 't' }
    expect((await use('call_read_tool', { name, arguments: args })).detail).toContain('Run it with call_write_tool')
    expect((await use('call_write_tool', { name: 'create_isue' })).detail).toContain('Did you mean "create_issue"')
    expect(await use('call_write_tool', { name, ...args })).toMatchObject({
      code: 'INVALID_ARGUMENTS',
      detail: expect.stringContaining('own arguments in "arguments"'),
    })
    expect([await use('call_write_tool', { name, arguments: args }), await use(name, args)]).toEqual([ISSUE, ISSUE])
    expect(app.seen).toHaveLength(2)
  })
})

test('describe_tool is listed beside a folded schema, and returns what was folded', async () => {
  const group = () =>
    object(
      Object.fromEntries(
        Array.from({ length: 200 }, (_, at) => [`field_${at}`, { ...string, description: `${at}`.repeat(30) }]),
      ),
    )
  const other = { ...group(), required: ['field_1'] }
  const agent = await openApp({ 'POST /forms': { requestBody: json(object({ one: group(), other })) } }).agent()
  expect(names(await agent.list())).toEqual(['post_forms', 'describe_tool'])
  const part = bodyOf(await agent.call('describe_tool', { name: 'post_forms', path: 'other/field_199' }))
  expect(part).toEqual(other.properties.field_199)
})

describe('smaller results', () => {
  const tools = { list_issues: { fields: ['id'] } }

  test('_fields replaces a default, is never sent, and works on writes', async () => {
    const app = openApp(TRACKER, { tools })
    const agent = await app.agent()
    const read = (_fields) => agent.call('list_issues', { ws: 'a', _fields })
    const byDefault = await read()
    expect([bodyOf(byDefault), byDefault.content[1].text]).toEqual([
      { id: 7 },
      expect.stringContaining('default fields'),
    ])
    expect(bodyOf(await read(['author.name']))).toEqual({ author: { name: 'user-1' } })
    expect(bodyOf(await read(['*']))).toEqual(ISSUE)
    expect(bodyOf(await read('id')).code).toBe('INVALID_ARGUMENTS')
    expect(bodyOf(await agent.call('create_issue', { ws: 'a', title: 't', _fields: '["id"]' }))).toEqual({ id: 7 })
    expect(app.seen.map(({ route }) => route)).toEqual([...Array(3).fill('GET /w/a/issues'), 'POST /w/a/issues'])
    expect(app.seen.at(-1).body).toEqual({ title: 't' })
  })

  test.each(clientKinds)('the %s client accepts each result of a tool with an outputSchema', async (kind) => {
    const answers = [ISSUE, ISSUE, { id: 'not as declared' }].map((body) => Response.json(body))
    answers.push(new Response(null, { status: 204 }), new Response('gone', { status: 404 }))
    const app = openApp(TRACKER, { tools: { list_issues: { outputSchema: true } }, answer: () => answers.shift() })
    const client = await app.connect({ kind, headers: await app.holder() })
    expect(names((await client.listTools()).tools.filter(({ outputSchema }) => outputSchema))).toEqual(['list_issues'])
    const read = (more) => client.callTool({ name: 'list_issues', arguments: { ws: 'a', ...more } })
    expect((await read()).structuredContent).toEqual(ISSUE)
    expect((await read({ _fields: ['author.name'] })).structuredContent).toEqual({ author: { name: 'user-1' } })
    expect(bodyOf(await read())).toEqual({ id: 'not as declared' })
    expect([(await read()).isError, (await read()).isError]).toEqual([undefined, true])
  })
})

describe('a first-party agent', () => {
  test('gets what an MCP client with its token gets, and sends that token through the route', async () => {
    const app = openApp()
    const { token } = await app.issue(['issues:write'], { bind: { ws: 'acme' } })
    const [agent, client] = [app.surface.agent(token), await app.connect({ headers: bearer(token) })]
    expect(await agent.list()).toEqual(await app.list(bearer(token)))
    for (const [name, args] of [
      ['create_issue', { title: 'مرحبا' }],
      ['create_issue', {}],
      ['create_pull', {}],
    ])
      expect(await client.callTool({ name, arguments: args })).toMatchObject(await agent.call(name, args))
    expect(app.seen).toMatchObject(Array(2).fill({ body: { title: 'مرحبا' }, headers: bearer(token) }))
  })

  test('with a bad token has only what is public', async () => {
    const { surface } = openApp()
    expect(names(await surface.agent('osf_forged').list())).toEqual(['get_status'])
    expect(bodyOf(await surface.agent('').call('list_issues', { ws: 'a' })).status).toBe(401)
    expect(() => surface.agent({ token: 'x' })).toThrow('takes the "token"')
  })

  test('can be stopped, and hears whether a write may have happened', async () => {
    const app = openApp(TRACKER, { answer: () => new Promise(() => {}) })
    const agent = await app.agent()
    const controller = new AbortController()
    const write = async () =>
      bodyOf(await agent.call('delete_issue', { ws: 'a', id: 1 }, { signal: controller.signal }))
    const running = write()
    await vi.waitUntil(() => app.seen.length === 1)
    controller.abort()
    expect(await running).toMatchObject({ code: 'CANCELLED', mayHaveHappened: true })
    expect(await write()).toEqual({ status: 499, code: 'CANCELLED', detail: 'The call was cancelled.' })
    expect(app.seen).toHaveLength(1)
  })
})
