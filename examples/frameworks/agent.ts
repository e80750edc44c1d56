import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { generateText, stepCountIs } from 'ai'
import { Elysia, t } from 'elysia'
import { createSurface, memoryStore } from 'onesurface'
import { toolsFor } from 'onesurface/ai'
import { elysia } from 'onesurface/elysia'

const surface = createSurface({ name: 'acme', store: memoryStore() })
new Elysia()
  .use(elysia(surface))
  .post('/workspaces/:ws/issues', ({ body, principal }) => ({ ...body, by: principal?.subject }), {
    body: t.Object({ title: t.String({ minLength: 1 }) }),
    detail: { tags: ['Issues'], summary: 'Create an issue', 'x-tool': { name: 'create_issue' } },
  })

const { token } = await surface.tokens.issue({ subject: 'user-1', scopes: ['issues:write'], bind: { ws: 'acme' } })
const agent = surface.agent(token)
const result = await agent.call('create_issue', { title: 'Fix login' })
console.log(JSON.stringify(result.content))

const { MODEL_URL: baseURL, MODEL: modelId, MODEL_KEY: apiKey } = process.env
if (baseURL && modelId) {
  const { text } = await generateText({
    model: createOpenAICompatible({ name: 'model', baseURL, apiKey })(modelId),
    tools: await toolsFor(agent),
    stopWhen: stepCountIs(10),
    prompt: 'File an issue about the slow search page.',
  })
  console.log(text)
} else console.log('To let a model do this, set MODEL_URL (an OpenAI-compatible API), MODEL and MODEL_KEY.')
await surface.close()
