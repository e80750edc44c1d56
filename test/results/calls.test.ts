import { expect, test } from 'vitest'
import { bodyOf, json, object, openApp, query, string } from '../surface/support.ts'

const LOG = Array.from({ length: 300 }, (_, at) => `step ${at + 1}\n`).join('')
const ROUTES = {
  'POST /runs': { operationId: 'run', requestBody: json(object({ job: string })) },
  'POST /runs/search': { operationId: 'find', requestBody: json(object({ job: string })) },
  'GET /w/{ws}/logs/{id}': { operationId: 'log', parameters: [query('tail', { type: 'integer' })] },
}
const open = () =>
  openApp(ROUTES, {
    answer: () => new Response(LOG),
    limits: { resultCharacters: 500 },
    reads: [{ path: '/runs/search' }],
  })

test("the rest of a write's answer is read without writing again, and only by its caller", async () => {
  const app = open()
  const [agent, other] = [await app.agent(), await app.agent()]
  const last = { job: 'a', _fields: ['last=1'] }
  expect(bodyOf(await agent.call('run', last)).detail).toContain('Nothing was sent')
  expect((await agent.call('run', { job: 'a' })).content[1].text).toMatch(/"offset=\d+".*not sent again/s)
  expect((await agent.call('run', last)).content[0].text).toBe('step 300\n')
  expect((await agent.call('run', { ...last, _fields: '["last=1"]' })).content[0].text).toBe('step 300\n')
  for (const refused of [other.call('run', last), agent.call('run', { ...last, job: 'b' })])
    expect((await refused).isError).toBe(true)
  expect(app.seen).toHaveLength(1)
})

test('a read is sent again for a part, even by POST', async () => {
  const app = open()
  const result = await (await app.agent()).call('find', { job: null, _fields: ['match=step 299'] })
  expect(result.content[0].text).toBe('299: step 299\n')
  expect(app.seen).toHaveLength(1)
})

test('a binding holds for the value that is sent, in whatever form it came', async () => {
  const app = open()
  const agent = await app.agent(['*'], { bind: { id: '7' } })
  for (const id of ['8', ' 8', '8e0']) expect(bodyOf(await agent.call('log', { ws: 'a', id })).code).toBe('FORBIDDEN')
  for (const id of ['7', '7e0', null]) await agent.call('log', { ws: 'a', id, tail: '' })
  expect(app.seen.map(({ route }) => route)).toEqual(Array(3).fill('GET /w/a/logs/7'))
})

test("the rest of a composed tool's answer is read without running its steps again", async () => {
  const compose = [{ name: 'deploy', description: 'Deploys.', uses: ['run'], run: (_input, { call }) => call('run') }]
  const app = openApp(ROUTES, { answer: () => new Response(LOG), limits: { resultCharacters: 500 }, compose })
  const agent = await app.agent()
  expect((await agent.call('deploy', {})).content[1].text).toContain('not sent again')
  expect((await agent.call('deploy', { _fields: ['last=1'] })).content[0].text).toBe('step 300\n')
  expect(app.seen).toHaveLength(1)
})

test("the advice on a write's cut answer writes nothing, and a new write ends what was kept", async () => {
  const answers = [Array.from({ length: 60 }, (_, id) => ({ id, name: 'x'.repeat(20) })), []]
  const app = openApp(ROUTES, { answer: () => Response.json(answers.shift()), limits: { resultCharacters: 1500 } })
  const agent = await app.agent()
  expect((await agent.call('run', {})).content[1].text).toContain('pass _fields with "offset=0" and some of: id')
  const reread = () => agent.call('run', { _fields: ['offset=0', 'id'] })
  expect(bodyOf(await reread())).toHaveLength(60)
  await agent.call('run', {})
  expect(bodyOf(await reread()).detail).toContain('Nothing was sent')
  expect(app.seen).toHaveLength(2)
})
