import { node } from '@elysiajs/node'
import { Elysia, t } from 'elysia'
import { createSurface, memoryStore } from 'onesurface'
import { elysia } from 'onesurface/elysia'

export const surface = createSurface({ name: 'acme', store: memoryStore() })

const app = new Elysia('Bun' in globalThis ? {} : { adapter: node() })
  .use(elysia(surface))
  .post('/workspaces/:ws/issues', ({ params, body, principal }) => ({ ...params, ...body, by: principal?.subject }), {
    body: t.Object({ title: t.String({ minLength: 1, maxLength: 255 }) }),
    detail: { tags: ['Issues'], summary: 'Create an issue', 'x-tool': { name: 'create_issue' } },
  })

const port = Number(process.env.PORT ?? 3000)
const { token } = await surface.tokens.issue({ subject: 'user-1', scopes: ['issues:write'], bind: { ws: 'acme' } })
app.listen({ port, hostname: '127.0.0.1' }, () => console.log(`http://127.0.0.1:${port}/mcp ${token}`))
