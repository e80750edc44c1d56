import { generateText, stepCountIs } from 'ai'
import { MockLanguageModelV4 } from 'ai/test'
import { Elysia, t } from 'elysia'
import { expect, test, vi } from 'vitest'
import { toolsFor } from '../../src/adapters/ai.ts'
import { elysia } from '../../src/adapters/elysia/index.ts'
import { admin, agentFor, testSurface } from './in-process.ts'

const PNG = 'iVBORw0KGgo='
const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } }
const step = (part, unified) => ({ content: [part], finishReason: { unified }, usage, warnings: [] })

/** Lets a model call one tool. Gives the tools that it was offered and the output that it was shown. */
async function run(toolName, input, { options = {}, abortSignal = undefined, onWait = (_signal) => {} } = {}) {
  const surface = testSurface()
  new Elysia()
    .use(elysia(surface))
    .post('/issues', ({ body }) => body, { body: t.Object({ title: t.String({ minLength: 1 }) }) })
    .get('/chart', () => new Response(Buffer.from(PNG, 'base64'), { headers: { 'content-type': 'image/png' } }))
    .get('/wait', ({ request }) => new Promise(() => onWait(request.signal)))
    .delete('/issues', () => 'deleted', { detail: { 'x-tool': { confirm: 'Delete them all?' } } })
    .get('/report', () => 'secret', { detail: admin })
  const model = new MockLanguageModelV4({
    doGenerate: [
      step({ type: 'tool-call', toolCallId: '1', toolName, input: JSON.stringify(input) }, 'tool-calls'),
      step({ type: 'text', text: 'Done.' }, 'stop'),
    ],
  })
  const tools = await toolsFor((await agentFor(surface)).agent, options)
  await generateText({ model, tools, prompt: 'Go.', stopWhen: stepCountIs(2), abortSignal })
  const [first, second] = model.doGenerateCalls
  return { offered: first.tools, output: second.prompt.at(-1).content[0].output }
}

test("a model is offered the agent's tools, and shown what the route answered", async () => {
  const { offered, output } = await run('post_issues', { title: 'Fix login' })
  expect(offered.map(({ name }) => name).sort()).toEqual(['delete_issues', 'get_chart', 'get_wait', 'post_issues'])
  expect(offered[0].inputSchema.properties.title).toEqual({ type: 'string', minLength: 1 })
  expect(output).toEqual({ type: 'text', value: '{"title":"Fix login"}' })
})

test('invalid arguments come back as an error that names them', async () => {
  const { output } = await run('post_issues', { title: '' })
  expect(output).toEqual({ type: 'error-text', value: expect.stringContaining('title') })
})

test('an image reaches the model as an image', async () => {
  const { output } = await run('get_chart', {})
  expect(output.value).toContainEqual(
    expect.objectContaining({ type: 'file', mediaType: 'image/png', data: { type: 'data', data: PNG } }),
  )
})

test('a tool that needs confirmation runs only when the user agrees', async () => {
  const confirm = vi.fn(() => true)
  expect((await run('delete_issues', {}, { options: { confirm } })).output.value).toBe('deleted')
  expect(confirm).toHaveBeenCalledWith(expect.stringContaining('Delete them all?'))
  for (const options of [{}, { confirm: () => false }])
    expect((await run('delete_issues', {}, { options })).output.type).toBe('error-text')
})

test('questions take turns, even after one fails, and an aborted call asks none', async () => {
  const surface = testSurface({ confirm: { method: 'DELETE' } })
  new Elysia().use(elysia(surface)).delete('/issues', () => 'deleted')
  const asked = []
  const confirm = () => new Promise((resolve, reject) => asked.push({ resolve, reject }))
  const { delete_issues: tool } = await toolsFor((await agentFor(surface)).agent, { confirm })
  const controller = new AbortController()
  const outcomes = Promise.allSettled([{}, { abortSignal: controller.signal }, {}].map((how) => tool.execute({}, how)))
  await vi.waitFor(async () => expect((await surface.audit()).records).toHaveLength(3))
  expect(asked).toHaveLength(1)
  controller.abort()
  asked[0].reject(new Error('The terminal is gone.'))
  await vi.waitFor(() => expect(asked).toHaveLength(2))
  asked[1].resolve(true)
  expect(await outcomes).toMatchObject([
    { status: 'rejected' },
    { value: { isError: true } },
    { value: { content: [{ text: 'deleted' }] } },
  ])
})

test("aborting the run aborts the route's request", async () => {
  const controller = new AbortController()
  const aborted = vi.fn()
  const onWait = (signal) => {
    signal.addEventListener('abort', aborted)
    controller.abort()
  }
  await run('get_wait', {}, { abortSignal: controller.signal, onWait }).catch(() => {})
  expect(aborted).toHaveBeenCalledOnce()
})

test('an integer that the SDK may have rounded is refused', async () => {
  const { output } = await run('post_issues', { title: 't', ids: [2 ** 53] })
  expect(output).toEqual({ type: 'error-text', value: expect.stringContaining('string of digits') })
})
