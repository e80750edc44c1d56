import { expect, onTestFinished, test } from 'vitest'
import { guardFetch } from '../../src/adapters/fetch/index.ts'
import { createSurface, memoryStore } from '../../src/index.ts'
import { bodyOf, documentOf, operation, parameter } from '../support/gateway.ts'

const text = { type: 'string' }
const record = (properties) => ({ type: 'object', properties: { name: text, ...properties } })
const USER = record({ email: text })
const REDACT = { redact: { fields: 'Email' } }
const QUESTION = 'This may erase or replace what the agent cannot see: email. Go ahead?'

/** An app whose PUT replaces the whole of its one user. */
async function startApp(options, { answered = USER, taken = USER, method = 'put', readAt = '/users/{id}' } = {}) {
  const app = { user: { name: 'dana', email: 'dana@example.com' }, questions: [] }
  const parameters = [parameter('id', 'path')]
  const responses = { 200: { description: 'The user', ...bodyOf('application/json', answered) } }
  const save = operation('saveUser', 'Users', { parameters, requestBody: bodyOf('application/json', taken) })
  const paths = { '/users/{id}': { [method]: save } }
  paths[readAt] = { ...paths[readAt], get: operation('getUser', 'Users', { responses }) }
  const surface = createSurface({ store: memoryStore(), log() {}, authenticate: () => 'owner', ...options })
  onTestFinished(() => surface.close())
  const handler = await guardFetch(surface, {
    document: documentOf(paths),
    async fetch(request) {
      if (request.method !== 'GET') app.user = await request.json()
      return Response.json(app.user)
    },
  })
  const { token } = await surface.tokens.issue({ subject: 'owner', scopes: ['*'] })
  const agent = surface.agent(token)
  return Object.assign(app, {
    token,
    rename: (agrees) =>
      agent.call('save_user', { id: '1', name: 'sam' }, { confirm: (asked) => app.questions.push(asked) && agrees }),
    put: (headers) =>
      handler(
        new Request('http://localhost/users/1', {
          method: 'PUT',
          headers: { 'content-type': 'application/json', ...headers },
          body: '{"name":"sam"}',
        }),
      ),
  })
}

test('an agent puts back a record with redacted fields only once its user agrees', async () => {
  const app = await startApp(REDACT)
  expect((await app.rename(false)).isError).toBe(true)
  const refusal = await app.put({ authorization: `Bearer ${app.token}` })
  expect(await refusal.json()).toMatchObject({
    code: 'FORBIDDEN',
    detail: expect.stringContaining(QUESTION),
    missing: { confirmation: true },
  })
  expect(app.user).toEqual({ name: 'dana', email: 'dana@example.com' })
  await app.rename(true)
  expect(app.user).toEqual({ name: 'sam' })
})

test("a person's request is not held", async () => {
  const app = await startApp(REDACT)
  expect((await app.put()).status).toBe(200)
  expect(app.user).toEqual({ name: 'sam' })
})

const nested = record({ contacts: { type: 'array', items: { allOf: [USER] } } })

test.each([
  ['only the read is selected', { redact: { method: 'GET', fields: 'email' } }, {}, QUESTION],
  ['the document marks the field', {}, { answered: record({ email: { ...text, 'x-redact': true } }) }, QUESTION],
  ['the field is nested', REDACT, { answered: nested, taken: nested }, QUESTION],
  ['the answer spells the field in another case', REDACT, { answered: record({ EMAIL: text }) }, QUESTION],
  ['the read names its parameter otherwise', REDACT, { readAt: '/users/{userId}' }, QUESTION],
  ['the answer is not described', REDACT, { answered: {} }, QUESTION],
  ['every PUT is confirmed anyway', { ...REDACT, confirm: { method: 'PUT' } }, {}, QUESTION],
  ['the tool has its own question', { ...REDACT, tools: { save_user: { confirm: 'Sure?' } } }, {}, 'Sure?'],
  ['the tool is exempt', { ...REDACT, tools: { save_user: { confirm: false } } }, {}, undefined],
  ['nothing is redacted', {}, {}, undefined],
  ['the write is a PATCH', REDACT, { method: 'patch' }, undefined],
  ['the write does not take the field', REDACT, { taken: record() }, undefined],
  ['the field is read-only', REDACT, { taken: record({ email: { ...text, readOnly: true } }) }, undefined],
  ['the field is write-only', REDACT, { taken: record({ email: { ...text, writeOnly: true } }) }, undefined],
  ['the read never has the field', REDACT, { answered: record() }, undefined],
])('what the user is asked where %s', async (_case, options, shapes, question) => {
  const app = await startApp(options, shapes)
  await app.rename(true)
  expect(app.questions.map((asked) => asked.split('\n')[0])).toEqual(question ? [question] : [])
  expect(app.user).toEqual({ name: 'sam' })
})
