import { onTestFinished } from 'vitest'
import { guardFetch } from '../../src/adapters/fetch/index.ts'
import { createSurface, memoryStore } from '../../src/index.ts'
import { bodyOf, documentOf, operation, parameter } from '../support/gateway.ts'

const [team, id] = [parameter('team', 'path'), parameter('id', 'path')]
const records = { 200: { description: 'Some', content: { 'application/json': { schema: { type: 'object' } } } } }
const text = { type: 'string' }

export const document = documentOf({
  '/teams/{team}/users': {
    get: operation('listUsers', 'Users', { parameters: [team, parameter('Range', 'header')], responses: records }),
    post: operation('createUser', 'Users', {
      parameters: [team, parameter('X-Dry-Run', 'header')],
      requestBody: bodyOf('application/json', { type: 'object', properties: { name: text, age: { type: 'integer' } } }),
      responses: records,
    }),
  },
  '/teams/{team}/users/{id}': { delete: operation('deleteUser', 'Users', { parameters: [team, id] }) },
  '/files': {
    get: operation('getFile', 'Files'),
    post: operation('upload', 'Files', {
      requestBody: bodyOf('multipart/form-data', {
        type: 'object',
        properties: { title: text, file: { type: 'string', format: 'binary' } },
      }),
    }),
  },
  '/feedback': { post: operation('sendFeedback', 'Feedback', { 'x-access': 'public' }) },
  '/members': { get: operation('listMembers', 'Members', { 'x-access': 'public', responses: records }) },
  '/status': { get: operation('getStatus', 'Status', { 'x-access': 'public' }) },
})

export const ORIGIN = 'http://localhost'

/** An app in this process. People are known by a cookie, and `admin` has that role in the team `red` alone. */
export async function startApp(options = {}, answer = (_request) => Response.json({ ok: true })) {
  const seen = []
  const logs = []
  const store = options.store ?? memoryStore()
  const surface = createSurface({
    store,
    log: ({ message }) => logs.push(message),
    authenticate: (request) => /user=([\w-]+)/.exec(request.headers.get('cookie') ?? '')?.[1],
    grants: (subject, { parameters, listing }) => ({
      roles: subject === 'admin' && (parameters.team ?? (listing && 'red')) === 'red' ? ['admin'] : [],
    }),
    ...options,
  })
  onTestFinished(() => surface.close())
  const handler = await guardFetch(surface, {
    document,
    async fetch(request) {
      const { pathname, search } = new URL(request.url)
      const headers = Object.fromEntries(request.headers)
      seen.push({ line: `${request.method} ${pathname}${search}`, headers, body: await request.text() })
      return answer(request)
    },
  })

  /** `who` is a person's name, an issued token, or nothing. */
  function http(who, line, { json, headers, ...init } = {}) {
    const [method, path] = line.split(' ')
    const credential = who?.token ? { authorization: `Bearer ${who.token}` } : who && { cookie: `user=${who}` }
    const body = json && { body: JSON.stringify(json) }
    const all = { ...(json && { 'content-type': 'application/json' }), ...credential, ...headers }
    return handler(new Request(ORIGIN + path, { method, headers: all, ...body, ...init }))
  }

  const rpc = async (who, method, params) =>
    (await http(who, 'POST /mcp', { json: { jsonrpc: '2.0', id: 1, method, params } })).json()

  /** A tool's result, with its text joined, and as a problem if it is one. */
  async function call(who, name, args = {}) {
    const { result, ...refusal } = await rpc(who, 'tools/call', { name, arguments: args })
    const blocks = result?.content.map((block) => block.text) ?? [JSON.stringify(refusal)]
    const text = blocks.join('\n')
    return { ...result, text, ...(result?.isError && text.startsWith('{"status"') && JSON.parse(blocks[0])) }
  }

  return {
    ...{ surface, store, seen, logs, handler, http, rpc, call },
    issue: (more = {}) => surface.tokens.issue({ subject: 'owner', scopes: ['*'], ...more }),
    decide: (who, { id }, decision = 'approve', reason = undefined) =>
      http(who, `POST /_surface/approvals/${id}`, { json: { decision, reason } }),
    waiting: async (who) => (await (await http(who, 'GET /_surface/approvals')).json()).approvals,
  }
}
