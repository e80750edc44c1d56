import { setTimeout as sleep } from 'node:timers/promises'
import { Type as LegacyType } from '@sinclair/typebox'
import { toStandardJsonSchema } from '@valibot/to-json-schema'
import { type } from 'arktype'
import { Type } from 'typebox'
import * as v from 'valibot'
import { describe, expect, test, vi } from 'vitest'
import { z } from 'zod'
import { z as z3 } from 'zod/v3'
import { ToolError } from '../../src/index.ts'
import { bodyOf, ISSUE, json, names, object, openApp, string, TRACKER } from './support.ts'

const flow = (more) => ({ name: 'flow', description: 'Flow', uses: ['create_issue', 'create_pull'], ...more })
const open = (more, options) => openApp(TRACKER, { compose: [flow(more)], ...options })
const schemaOf = async (agent) => (await agent.list()).find(({ name }) => name === 'flow').inputSchema
const pick = { create_issue: ['ws', 'title'] }

async function both({ ws, title }, { call }) {
  const issue = await call('create_issue', { ws, title })
  return call('create_pull', { ws, title, closes: issue.id })
}

describe('input', () => {
  const valibot = v.object({ note: v.pipe(v.string(), v.minLength(2)), count: v.optional(v.number()) })

  test.each([
    ['Zod', z.object({ note: z.string().min(2), count: z.number().optional() })],
    ['ArkType', type({ note: 'string >= 2', 'count?': 'number' })],
    ['Valibot', toStandardJsonSchema(valibot)],
    ['TypeBox', Type.Object({ note: Type.String({ minLength: 2 }), count: Type.Optional(Type.Number()) })],
    [
      'TypeBox 0.34',
      LegacyType.Object({ note: LegacyType.String({ minLength: 2 }), count: LegacyType.Optional(LegacyType.Number()) }),
    ],
  ])('%s is listed and enforced, beside picked fields', async (_library, input) => {
    const agent = await open({ input, pick, run: (given) => given }).agent()
    expect(await schemaOf(agent)).toMatchObject({
      properties: { title: { minLength: 1 }, note: { type: 'string', minLength: 2 }, count: { type: 'number' } },
      required: ['ws', 'title', 'note'],
    })
    const args = { ws: 'a', title: 't', note: 'ok' }
    expect(bodyOf(await agent.call('flow', args))).toEqual(args)
    for (const [key, value] of Object.entries({ note: 'x', title: '', count: 'many', notes: 'ok' }))
      expect(bodyOf(await agent.call('flow', { ...args, [key]: value }))).toMatchObject({
        code: 'INVALID_ARGUMENTS',
        detail: expect.stringContaining(key),
      })
  })

  test.each([
    ['plain Valibot', valibot],
    ['Zod 3', z3.object({ note: z3.string().min(2), count: z3.number().optional() })],
  ])('%s has no JSON Schema, and still lists what it requires and validates', async (_library, input) => {
    const app = open({ input, run: (given) => given })
    const agent = await app.agent()
    expect(await schemaOf(agent)).toMatchObject({ properties: { note: {} }, required: ['note'] })
    expect(app.logs).toEqual([expect.stringContaining('no Standard JSON Schema')])
    expect(bodyOf(await agent.call('flow', { note: 'x' })).detail).toMatch(/^note: /)
    expect(bodyOf(await agent.call('flow', { note: 'ok', count: 2, stray: 1 }))).toEqual({ note: 'ok', count: 2 })
  })

  test('defaults, transforms, asynchronous checks and awkward keys reach run as the schema means them', async () => {
    const input = z.object({
      'filter[tag]': z.string().transform((text) => text.split(',')),
      size: z
        .number()
        .default(3)
        .refine(async (size) => size !== 13, 'is unlucky'),
    })
    const agent = await open({ input, run: (given) => given }).agent()
    const [key] = (await schemaOf(agent)).required
    expect(bodyOf(await agent.call('flow', { [key]: 'a,b' }))).toEqual({ 'filter[tag]': ['a', 'b'], size: 3 })
    expect(bodyOf(await agent.call('flow', { [key]: 'a', size: 13 })).detail).toBe('size: is unlucky')
  })

  test('a union and a recursive schema keep their shape', async () => {
    const tree = z.object({
      name: z.string(),
      get children() {
        return z.array(tree).optional()
      },
    })
    const input = z.discriminatedUnion('by', [
      z.object({ by: z.literal('id'), id: z.int() }),
      z.object({ by: z.literal('tree'), tree }),
    ])
    const agent = await open({ input, pick, run: (given) => given }).agent()
    const args = { ws: 'a', title: 't', by: 'tree', tree: { name: 'a', children: [{ name: 'b' }] } }
    expect(bodyOf(await agent.call('flow', args))).toEqual(args)
    expect(bodyOf(await agent.call('flow', { ...args, tree: { name: 'a', children: [{}] } })).code).toBe(
      'INVALID_ARGUMENTS',
    )
  })
})

describe('running', () => {
  test('steps run as the caller, with its binding, its progress and a record each', async () => {
    const app = open({ pick, run: both }, { tools: { create_pull: { listed: false } } })
    const client = await app.connect({ headers: await app.holder(['*'], { bind: { ws: 'acme' } }) })
    const { tools } = await client.listTools()
    expect(names(tools)).not.toContain('create_pull')
    expect(Object.keys(tools.at(-1).inputSchema.properties)).toEqual(['title', '_fields'])
    const progress = []
    await client.callTool(
      { name: 'flow', arguments: { title: 't' } },
      { onprogress: ({ message }) => progress.push(message) },
    )
    expect(progress).toEqual(['Calling create_issue', 'Calling create_pull'])
    expect(app.seen[1]).toMatchObject({
      route: 'POST /w/acme/pulls',
      body: { title: 't', closes: 7 },
      subject: 'user-1',
    })
    expect((await app.records()).map(({ tool }) => tool)).toEqual(['create_issue', 'create_pull', 'flow'])
  })

  test('grants that depend on the path are read for the picked value, before any step', async () => {
    const app = open(
      { pick, run: both },
      {
        access: [{ tag: 'Pulls', access: { role: 'member' } }],
        grants: (_subject, { parameters }) => ({ roles: parameters.ws === 'acme' ? ['member'] : [] }),
      },
    )
    const agent = await app.agent()
    expect([bodyOf(await agent.call('flow', { ws: 'other', title: 't' })).missing, app.seen]).toEqual([
      { roles: ['member'] },
      [],
    ])
    expect(bodyOf(await agent.call('flow', { ws: 'acme', title: 't' }))).toEqual(ISSUE)
  })

  test('declared steps keep types and digits, and never read a value as a template', async () => {
    const steps = [
      {
        tool: 'create_issue',
        as: 'issue',
        arguments: { ws: 'a', title: '{{input.note}}', source: '{{input.source}}' },
      },
      { tool: 'create_pull', arguments: { ws: 'a', title: '#{{issue.id}} {{input.note}}', closes: '{{issue.id}}' } },
      { tool: 'list_issues', arguments: { ws: 'a', _fields: ['title'] } },
    ]
    const answer = () =>
      new Response('{"id":9007199254740993,"title":"t"}', { headers: { 'content-type': 'application/json' } })
    const app = open({ uses: undefined, steps, input: object({ note: string, source: string }) }, { answer })
    expect(bodyOf(await (await app.agent()).call('flow', { note: '{{issue.title}}' }))).toEqual({ title: 't' })
    expect(app.seen.map(({ text }) => text).slice(0, 2)).toEqual([
      '{"title":"{{issue.title}}"}',
      '{"title":"#9007199254740993 {{issue.title}}","closes":9007199254740993}',
    ])
  })

  test('a tool can be composed over a route that was added after start-up', async () => {
    const app = openApp()
    app.start()
    app.change({ ...TRACKER, 'GET /new': {} })
    app.surface.compose(flow({ uses: ['get_new'], run: (_input, { call }) => call('get_new') }))
    expect(bodyOf(await (await app.agent()).call('flow'))).toEqual(ISSUE)
  })
})

describe('a failure', () => {
  const run = async (app) => bodyOf(await (await app.agent()).call('flow', { ws: 'a', title: 't' }))
  const onPull = (answer, options) =>
    open(
      { pick, run: both },
      { answer: ({ route }) => (route.endsWith('pulls') ? answer() : Response.json(ISSUE)), ...options },
    )
  const completed = [{ tool: 'create_issue', request: 'POST /w/a/issues', status: 200 }]

  test('says what the API answered and which steps had happened', async () => {
    expect(await run(onPull(() => Response.json({ error: 'no branch' }, { status: 422 })))).toMatchObject({
      code: 'STEP_FAILED',
      detail: expect.stringContaining('had happened, and were not undone: create_issue.'),
      failed: { tool: 'create_pull', status: 422, body: { error: 'no branch' } },
      completed,
    })
  })

  test('says which step got no answer in time', async () => {
    const app = onPull(() => new Promise(() => {}), { limits: { timeoutSeconds: 0.5 } })
    expect(await run(app)).toMatchObject({ completed, unanswered: [{ tool: 'create_pull' }] })
  })

  test('keeps what the app threw for the log', async () => {
    const app = onPull(() => Promise.reject(new Error('secret detail')))
    expect(JSON.stringify(await run(app))).not.toContain('secret')
    expect(app.logs).toEqual([expect.stringContaining('secret detail')])
  })

  test('follows a revocation between two steps', async () => {
    const answer = async () =>
      Response.json({ ...(await app.surface.tokens.revoke((await app.surface.tokens.list())[0].id)), id: 7 })
    const app = open({ pick, run: both }, { answer })
    expect(await run(app)).toMatchObject({ completed, failed: { tool: 'create_pull', status: 401 } })
    expect(app.seen).toHaveLength(1)
  })

  test('follows a call to a tool that was not declared, or one made after the end', async () => {
    const app = open({ pick, run: (_input, { call }) => call('delete_issue', { ws: 'a', id: 1 }) })
    expect((await run(app)).detail).toContain('delete_issue, which is not in its "uses"')
    const kept = []
    const late = open({ pick, run: (_input, { call }) => kept.push(call) })
    await run(late)
    await expect(kept[0]('create_issue', { ws: 'a', title: 't' })).rejects.toThrow('can make no more calls')
    expect([app.seen, late.seen]).toEqual([[], []])
  })
})

describe('the end of a workflow', () => {
  const flow = (run) => ({ name: 'flow', description: 'A flow', uses: ['get_status'], run })

  test('aborts no signal of a step, finished or not', async () => {
    const signals = []
    const { promise: slow, resolve: finish } = Promise.withResolvers()
    const answer = async (_seen, signal) => {
      if (signals.push(signal) === 2) await slow
      return Response.json({})
    }
    async function run(_input, { call, signal }) {
      await call('get_status')
      call('get_status')
      await vi.waitFor(() => expect(signals).toHaveLength(2))
      signals.push(signal)
      return 'done'
    }
    const app = openApp(TRACKER, { answer, compose: [flow(run)] })
    expect((await (await app.agent()).call('flow')).content[0].text).toBe('done')
    finish()
    await vi.waitFor(async () => expect(await app.records()).toHaveLength(3))
    expect(signals.map(({ aborted }) => aborted)).toEqual([false, false, false])
    const [first, outer, second] = await app.records()
    expect([first.parentId, second.parentId, second.status]).toEqual([outer.callId, outer.callId, 200])
  })

  test.each([
    [new Error('password=hunter2'), false],
    [new ToolError('The issue is closed already.'), true],
  ])('shows the agent %s: %s', async (error, isShown) => {
    const app = openApp(TRACKER, { compose: [flow(() => Promise.reject(error))] })
    const { detail } = bodyOf(await (await app.agent()).call('flow'))
    expect([detail.includes(error.message), app.logs.join().includes(error.message)]).toEqual([isShown, !isShown])
  })
})

test("Zod's pattern keeps its flags", async () => {
  const agent = await open({ input: z.object({ code: z.string().regex(/^[a-z]+$/i) }), run: (given) => given }).agent()
  expect(bodyOf(await agent.call('flow', { code: 'ABC' }))).toEqual({ code: 'ABC' })
  expect(bodyOf(await agent.call('flow', { code: '1' })).code).toBe('INVALID_ARGUMENTS')
})

test("Valibot's trim stops no start, and still runs", async () => {
  const input = toStandardJsonSchema(v.object({ note: v.pipe(v.string(), v.trim()) }))
  const agent = await open({ input, run: (given) => given }).agent()
  expect(bodyOf(await agent.call('flow', { note: ' a ' }))).toEqual({ note: 'a' })
})

test('a BigInt, a Map and a Set keep what they hold, as arguments and as a result', async () => {
  const input = { type: 'object', properties: { id: { type: 'integer' } } }
  const agent = await open({ input, run: ({ id }) => new Map([['ids', new Set([id, 2n ** 60n])]]) }).agent()
  const { content } = await agent.call('flow', { id: 9007199254740993n })
  expect(content[0].text).toBe('{"ids":[9007199254740993,1152921504606846976]}')
})

describe('steps in a configuration', () => {
  const routes = { 'PATCH /issue': { operationId: 'edit', requestBody: json({ type: 'object' }) } }
  const declared = (input, args) => {
    const app = openApp(routes, {
      compose: [
        {
          name: 'flow',
          description: 'Flow',
          input: object(input),
          steps: [{ tool: 'edit', arguments: args }],
        },
      ],
    })
    return {
      app,
      sent: async (given) => (await (await app.agent()).call('flow', given)) && JSON.stringify(app.seen.at(-1).body),
    }
  }

  test('get the defaults of their input', async () => {
    const input = { state: { ...string, default: 'closed' }, by: object({ role: { ...string, default: 'any' } }) }
    const { sent } = declared(input, { state: '{{input.state}}', by: '{{input.by}}' })
    expect(await sent({})).toBe('{"state":"closed"}')
    expect(await sent({ state: 'open', by: {} })).toBe('{"state":"open","by":{"role":"any"}}')
  })

  test('clear no field for an input that was left out', async () => {
    const args = { labels: ['{{input.label}}'], assignee: { name: '{{input.who}}' }, reviewers: [] }
    const { sent } = declared({ label: string, who: string }, args)
    expect(await sent({})).toBe('{"reviewers":[]}')
    expect(await sent({ label: 'bug' })).toBe('{"labels":["bug"],"reviewers":[]}')
  })

  test('do not start with an expression where a placeholder was meant', () => {
    expect(declared({ a: string }, { a: '{{ input.a | upper }}' }).app.start).toThrow('holds only a path')
    expect(declared({ a: string }, { a: '{{ github.ref || main }}' }).app.start).not.toThrow()
  })
})

describe('what a workflow reports', () => {
  const issue = { ws: 'a', title: 'b' }
  const resultOf = async (run, answer) => (await open({ run }, { answer }).agent()).call('flow')

  test('a write that was answered with 303 has happened', async () => {
    const moved = () => new Response(null, { status: 303, headers: { location: '/issues/1' } })
    const { completed } = bodyOf(await resultOf((_input, { call }) => call('create_issue', issue), moved))
    expect(completed).toMatchObject([{ tool: 'create_issue', status: 303 }])
  })

  const failing = () => Response.json({}, { status: 500 })

  test.each([
    ['is on its way', (_input, { call }) => call('create_issue', issue) && 'Done'],
    ['has failed', (_input, { call }) => [call('create_issue', issue), sleep(50)][1]],
  ])('a write that it did not await, and that %s, does not pass for done', async (_state, forgetful) => {
    const result = await resultOf(forgetful, failing)
    expect(bodyOf(result)).toMatchObject({ code: 'STEP_FAILED', failed: { tool: 'create_issue', status: 500 } })
  })

  test.each([
    ['catch', (_input, { call }) => call('create_issue', issue).catch(String) && 'Done'],
    ['Promise.any', (_input, { call }) => Promise.any([call('create_issue', issue), 'Done'])],
  ])('a failure that %s takes is its own to report', async (_how, run) => {
    expect((await resultOf(run, failing)).content).toEqual([{ type: 'text', text: 'Done' }])
  })

  test("a step's image stays an image", async () => {
    const data = 'iVBORw0KGgoAAA=='
    const picture = () => new Response(Buffer.from(data, 'base64'), { headers: { 'content-type': 'image/png' } })
    const { content } = await resultOf((_input, { call }) => call('create_issue', issue), picture)
    expect(content).toContainEqual({ type: 'image', mimeType: 'image/png', data })
  })
})
