import { describe, expect, test, vi } from 'vitest'
import { events, modern, next, request } from '../mcp/wire.ts'
import { clientKinds } from '../support/clients.ts'
import { ISSUE, names, openApp, query, stopClock, string, TRACKER } from './support.ts'

const ROOT = 'onesurface://tracker'
const PNG = Buffer.from('iVBORw0KGgoAAAANSUhEUg==', 'base64')
const state = { ...query('state', { ...string, enum: ['open', 'closed', 'reopened'] }), required: true }
const routes = {
  ...TRACKER,
  'GET /w/{ws}/issues/{id}': { operationId: 'getIssue', tags: ['Issues'], summary: 'One issue' },
  'GET /w/{ws}/board': {
    operationId: 'getBoard',
    tags: ['Issues'],
    parameters: [state, query('page', { type: 'integer' })],
  },
  'GET /files/{name}': { operationId: 'getFile' },
}

const ask = async (app, headers, method, params) => (await app.rpc(headers, modern(request(method, params)))).json()

describe.each(clientKinds)('the %s client', (kind) => {
  test('lists, reads and completes what its token may read', async () => {
    const app = openApp(routes)
    const client = await app.connect({ kind, headers: await app.holder(['issues:read']) })
    expect((await client.listResources()).resources).toEqual([
      { uri: `${ROOT}/status`, name: 'get_status', description: 'GET /status' },
    ])
    expect((await client.listResourceTemplates()).resourceTemplates).toMatchObject([
      { uriTemplate: `${ROOT}/w/{ws}/issues`, mimeType: 'application/json' },
      { uriTemplate: `${ROOT}/w/{ws}/issues/{id}`, description: 'One issue' },
      { uriTemplate: `${ROOT}/w/{ws}/board{?state}` },
    ])
    const uri = `${ROOT}/w/a%20b/board?state=open&page=2`
    expect((await client.readResource({ uri })).contents).toEqual([
      { uri, mimeType: 'application/json', text: JSON.stringify(ISSUE) },
    ])
    expect(app.seen).toMatchObject([{ route: 'GET /w/a%20b/board?state=open&page=2', subject: 'user-1' }])
    const ref = { type: 'ref/resource', uri: `${ROOT}/w/{ws}/board{?state}` }
    expect((await client.complete({ ref, argument: { name: 'state', value: 'op' } })).completion.values).toEqual([
      'open',
      'reopened',
    ])
    expect(await app.records()).toMatchObject([
      { door: 'mcp', tool: 'get_board', parameters: { ws: 'a b' }, status: 200 },
    ])
  })

  test('is asked before it reads what needs confirmation', async () => {
    const app = openApp(routes, { confirm: { name: 'get_issue' } })
    const answers = [{ action: 'decline' }, { action: 'accept', content: { confirm: true } }]
    const client = await app.connect({ kind, headers: await app.holder(), onElicit: () => answers.shift() })
    const uri = `${ROOT}/w/a/issues/1`
    await expect(client.readResource({ uri })).rejects.toThrow('did not confirm')
    expect((await client.readResource({ uri })).contents).toHaveLength(1)
    expect(app.seen).toHaveLength(1)
  })
})

test.each([
  ['https://example.com/status', 'begins with onesurface://tracker/'],
  [`${ROOT}/status#top`, 'no fragment'],
  [`${ROOT}/nowhere`, 'No route has this path'],
  [`${ROOT}/w/a/issues/seven`, 'id'],
  [`${ROOT}/w/a/board`, 'state'],
  [`${ROOT}/w/a/issues?stat=open`, 'stat'],
  [`${ROOT}/w/a/issues?ws=b`, 'No route'],
  [`${ROOT}/files/..`, '..'],
  [`${ROOT}/files/%2E%2E`, '..'],
])('%s is an invalid parameter, with the cause', async (uri, cause) => {
  const app = openApp(routes)
  const { error } = await ask(app, await app.holder(), 'resources/read', { uri })
  expect(error).toMatchObject({ code: -32602, message: expect.stringContaining(cause), data: { uri } })
  expect(app.seen).toEqual([])
  expect(await app.records()).toHaveLength(1)
})

test('a bound token sees its value in each URI, and reads no other', async () => {
  const app = openApp(routes)
  const [one, other] = [
    await app.holder(['*'], { bind: { ws: 'a/b' } }),
    await app.holder(['*'], { bind: { ws: 'c' } }),
  ]
  const uris = async (headers) => (await ask(app, headers, 'resources/list')).result.resources.map(({ uri }) => uri)
  expect(await uris(one)).toEqual([`${ROOT}/w/a%2Fb/issues`, `${ROOT}/status`])
  expect(await uris(other)).toEqual([`${ROOT}/w/c/issues`, `${ROOT}/status`])
  const { error } = await ask(app, one, 'resources/read', { uri: `${ROOT}/w/c/issues` })
  expect(error).toMatchObject({ code: 403, data: { code: 'FORBIDDEN', missing: { bind: { ws: 'a/b' } } } })
  expect(app.seen).toEqual([])
})

test.each([
  [
    new Response(PNG, { headers: { 'content-type': 'image/png' } }),
    [{ mimeType: 'image/png', blob: PNG.toString('base64') }],
  ],
  [new Response(Buffer.of(0, 255), { headers: { 'content-type': 'application/zip' } }), [{ blob: 'AP8=' }, {}]],
  [new Response(null, { status: 204 }), [{ text: '' }, { text: expect.stringContaining('204') }]],
  [
    new Response('line\n'.repeat(900)),
    [{ mimeType: 'text/plain' }, { text: expect.stringContaining('resultCharacters') }],
  ],
  [
    new Response(Buffer.alloc(3000, 255), { headers: { 'content-type': 'application/zip' } }),
    [{ uri: `${ROOT}/status#notes` }],
  ],
])('an answer comes as it was, or says what was left out (%#)', async (response, contents) => {
  const app = openApp(routes, { answer: () => response, limits: { resultCharacters: 2000, resultBytes: 2000 } })
  expect((await ask(app, {}, 'resources/read', { uri: `${ROOT}/status` })).result.contents).toMatchObject(contents)
})

test.each([
  [404, -32602],
  [500, -32603],
])("the API's %i is the error %i, with its words", async (status, code) => {
  const app = openApp(routes, { answer: () => new Response('gone fishing', { status }) })
  const { error } = await ask(app, {}, 'resources/read', { uri: `${ROOT}/status` })
  expect(error).toMatchObject({ code, message: expect.stringContaining('gone fishing') })
  expect(await app.records()).toMatchObject([{ status, decision: 'allowed' }])
})

test('reads share the rate limit of calls', async () => {
  stopClock()
  const app = openApp(routes, { limits: { callsPerMinute: 1 } })
  const headers = await app.holder()
  await app.mcp(headers, 'get_status')
  expect((await app.rpc(headers, modern(request('resources/read', { uri: `${ROOT}/status` })))).status).toBe(429)
})

test('a long list comes in pages, and a cursor from before a change is refused', async () => {
  const many = Object.fromEntries(Array.from({ length: 450 }, (_, at) => [`GET /r${at}`, { operationId: `r${at}` }]))
  const app = openApp(many)
  const headers = await app.holder()
  const pages = [(await ask(app, headers, 'resources/list')).result]
  while (pages.at(-1).nextCursor)
    pages.push((await ask(app, headers, 'resources/list', { cursor: pages.at(-1).nextCursor })).result)
  expect(pages.length).toBeGreaterThan(1)
  expect(names(pages.flatMap(({ resources }) => resources))).toEqual(Object.values(many).map((r) => r.operationId))
  expect((await ask(app, headers, 'resources/list', { cursor: 'x' })).error.code).toBe(-32602)
  app.change({ 'GET /first': {}, ...many })
  expect((await ask(app, headers, 'resources/list', { cursor: pages[0].nextCursor })).error.message).toContain(
    'changed',
  )
})

test('a listener hears of just the lists that changed', async () => {
  const prompts = [{ name: 'who', description: 'Who', uses: ['list_users'], text: 'Who is here?' }]
  let permissions = []
  const app = openApp(routes, { prompts, grants: () => ({ permissions }) })
  const notifications = { resourcesListChanged: true, promptsListChanged: true }
  const stream = events(await app.rpc(await app.holder(), modern(request('subscriptions/listen', { notifications }))))
  expect((await next(stream)).params.notifications).toEqual(notifications)
  permissions = ['users.read']
  app.surface.grantsChanged()
  expect([(await next(stream)).method, (await next(stream)).method].sort()).toEqual([
    'notifications/prompts/list_changed',
    'notifications/resources/list_changed',
  ])
})

test('a legacy client hears of a list that it has asked for, with its next reply', async () => {
  const app = openApp(routes)
  const client = await app.connect({ kind: 'legacy', headers: await app.holder() })
  const heard = vi.fn()
  client.setNotificationHandler('notifications/resources/list_changed', heard)
  await client.listResources()
  app.change({ ...routes, 'GET /more': {} })
  await client.ping()
  expect(heard).toHaveBeenCalledOnce()
})

test('resources: false offers none', async () => {
  const app = openApp(routes, { resources: false })
  expect((await ask(app, {}, 'server/discover')).result.capabilities.resources).toBeUndefined()
  expect((await ask(app, {}, 'resources/read', { uri: `${ROOT}/status` })).error.code).toBe(-32601)
})

describe('prompts', () => {
  const triage = {
    name: 'triage',
    description: 'Triage a board',
    uses: ['get_board', 'create_issue'],
    pick: { get_board: ['ws', 'state', 'page'] },
    text: 'Triage the {{input.state}} issues of {{input.ws}}.',
  }

  test.each(clientKinds)('the %s client lists, completes and gets one', async (kind) => {
    const app = openApp(routes, { prompts: [triage] })
    const client = await app.connect({ kind, headers: await app.holder(['issues:write'], { bind: { ws: 'acme' } }) })
    expect((await client.listPrompts()).prompts).toEqual([
      {
        name: 'triage',
        description: 'Triage a board',
        arguments: [
          { name: 'state', required: true },
          { name: 'page', required: false },
        ],
      },
    ])
    const argument = { name: 'state', value: 'c' }
    expect(
      (await client.complete({ ref: { type: 'ref/prompt', name: 'triage' }, argument })).completion.values,
    ).toEqual(['closed'])
    expect((await client.getPrompt({ name: 'triage', arguments: { state: 'open', page: '' } })).messages).toEqual([
      { role: 'user', content: { type: 'text', text: 'Triage the open issues of acme.' } },
    ])
    expect(await app.records()).toMatchObject([{ operation: 'prompts/get triage', parameters: { ws: 'acme' } }])
  })

  test('a binding fills in what is picked from a composed tool', async () => {
    const flow = { name: 'flow', description: 'f', uses: ['list_issues'], pick: { list_issues: ['ws'] }, run() {} }
    const prompt = { name: 'p', description: 'p', uses: ['flow'], pick: { flow: ['ws'] }, text: 'In {{input.ws}}' }
    const app = openApp(routes, { compose: [flow], prompts: [prompt] })
    const { result } = await ask(app, await app.holder(['*'], { bind: { ws: 'acme' } }), 'prompts/get', { name: 'p' })
    expect(result.messages[0].content.text).toBe('In acme')
  })

  test('a value is never read as a template', async () => {
    const app = openApp(routes, { prompts: [triage] })
    const params = { name: 'triage', arguments: { state: 'open', ws: '{{input.state}}$&' } }
    const { result } = await ask(app, await app.holder(), 'prompts/get', params)
    expect(result.messages[0].content.text).toBe('Triage the open issues of {{input.state}}$&.')
  })

  test.each([
    [{ name: 'triag' }, 'Did you mean "triage"'],
    [{ name: 'triage', arguments: { ws: 'a' } }, 'needs the argument state'],
    [{ name: 'triage', arguments: { ws: 'a', state: 'shut' } }, 'open'],
    [{ name: 'triage', arguments: { ws: 'a', state: 'open', pge: '1' } }, 'no argument "pge"'],
  ])('%j is an invalid parameter, with the cause', async (params, cause) => {
    const app = openApp(routes, { prompts: [triage] })
    const { error } = await ask(app, await app.holder(), 'prompts/get', params)
    expect(error).toMatchObject({ code: -32602, message: expect.stringContaining(cause) })
  })

  test('one that the caller may not use gives nothing away', async () => {
    const app = openApp(routes, { prompts: [triage] })
    const headers = await app.holder(['issues:read'])
    expect((await ask(app, headers, 'prompts/list')).result.prompts).toEqual([])
    expect((await ask(app, headers, 'prompts/get', { name: 'triage' })).error.data.missing).toEqual({
      scopes: ['issues:write'],
    })
    const params = { ref: { type: 'ref/prompt', name: 'triage' }, argument: { name: 'state', value: '' } }
    expect((await ask(app, headers, 'completion/complete', params)).error.code).toBe(-32602)
  })

  test.each([
    [{ uses: ['get_bord'], pick: {}, text: 'x' }, 'no tool "get_bord"'],
    [{ text: '{{input.stat}}' }, 'Did you mean "input.state"'],
    [{ pick: { get_board: ['colour'] }, text: 'x' }, 'no argument "colour"'],
  ])('%j stops the start', (change, cause) => {
    expect(openApp(routes, { prompts: [{ ...triage, ...change }] }).start).toThrow(cause)
  })
})

test('a list that a template has expanded is sent as the route takes it', async () => {
  const app = openApp({ 'GET /notes': { parameters: [query('tags', { type: 'array', items: string }), query('q')] } })
  await ask(app, await app.holder(), 'resources/read', { uri: `${ROOT}/notes?tags=a,b%2Cc&q=d,e` })
  expect(app.seen.map(({ route }) => route)).toEqual(['GET /notes?tags=a&tags=b%2Cc&q=d%2Ce'])
})

test.each([
  [true, 'tags=a'],
  [true, 'tags=a&tags=b'],
  [false, 'tags=a,b'],
])('a list in the query (explode: %s) may be written %s', async (explode, written) => {
  const parameters = [{ ...query('tags', { type: 'array', items: string }), explode }]
  const app = openApp({ 'GET /notes': { parameters } })
  await ask(app, await app.holder(), 'resources/read', { uri: `${ROOT}/notes?${written}` })
  expect(app.seen.map(({ route }) => route)).toEqual([`GET /notes?${written}`])
})
