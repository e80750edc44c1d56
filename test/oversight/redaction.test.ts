import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { Redactor } from '../../src/oversight/redaction/redactor.ts'
import { startApp } from './support.ts'

const REDACT = { redact: { fields: ['email', 'secret'] } }
const USERS = 'GET /teams/red/users'
const JSON_TYPE = 'application/json'

/** What an agent gets at each door when the app answers with this. */
async function received(body, type = JSON_TYPE, { headers, status, file } = {}) {
  const app = await startApp(
    REDACT,
    () => new Response(body, { status, headers: { 'content-type': type, ...headers } }),
  )
  const agent = await app.issue()
  const response = await app.http(agent, file ? 'GET /files' : USERS)
  const tool = await (file ? app.call(agent, 'get_file') : app.call(agent, 'list_users', { team: 'red' }))
  return { app, tool, response, text: await response.text().catch(() => 'broken off') }
}

test.each([
  ['{"email":"x"}', '{}'],
  ['{"a":1,"email":"x","b":2}', '{"a":1,"b":2}'],
  ['{"a":1.10,"email":{"b":["}"]},"secret":null}', '{"a":1.10}'],
  ['{ "email" : 1 ,\n "id": 9007199254740993, "email": 2 }', '{ "id": 9007199254740993 }'],
  ['[{"\\u0065mail":1,"EMAIL":2,"emails":3}]', '[{"emails":3}]'],
  ['{"a":"email","b":["email","x"],"c":"the \\"email\\" field"}', null],
  ['{"a":"{\\"email\\":1,\\"n\\":1.0}"}', '{"a":"{\\"email\\":\\"[withheld]\\",\\"n\\":1.0}"}'],
  [`{"a":"${btoa('{"email":"x"}')}"}`, '{"a":"[withheld]"}'],
  [JSON.stringify([btoa('[\n  {"id": 1,\n "secret": 2}]').replace(/.{8}/g, '$&\n')]), '["[withheld]"]'],
  [`["${btoa('{"alg":"none"}').replaceAll('=', '')}.${btoa('{"email":"x"}')}."]`, '["[withheld]"]'],
  [`["data:application/vnd.api+json;base64,${btoa('[1,{"email":"x"}]')}"]`, '["[withheld]"]'],
  [`["Bearer ${btoa('{"alg":"no"}')}.${btoa('{"email":"x"}')}."]`, '["[withheld]"]'],
  [`["${Buffer.from('\ufeff{"email":"x"}').toString('base64')}"]`, '["[withheld]"]'],
  [`["${btoa('{"name":"email"}')}","eye","Www"]`, null],
  ['{"a":"failed: {\\"email\\": \\"x"}', '{"a":"[withheld]"}'],
  [`{"a":"{'secret': 'x'}"}`, '{"a":"[withheld]"}'],
])('%s is left as %s', (given, expected) => {
  expect(new Redactor(['email', 'secret']).inJson(given)).toBe(expected ?? given)
})

test('no depth is too great', () => {
  const nested = (inner) => `${'[{"a":'.repeat(20_000)}${inner}${'}]'.repeat(20_000)}`
  expect(new Redactor(['email']).inJson(nested('{"email":1}'))).toBe(nested('{}'))
})

test('agents and strangers are told what was withheld, and people get all', async () => {
  const whole = '{"id":9007199254740993,"email":"x"}'
  const { app, tool, response, text } = await received(whole, JSON_TYPE, {
    headers: { 'content-md5': 'abc', etag: '"abc"' },
  })
  expect(tool.text).toBe('{"id":9007199254740993}\nThese fields are withheld from agents: email.')
  expect(text).toBe('{"id":9007199254740993}')
  expect(Object.fromEntries(response.headers)).toEqual({ 'content-type': JSON_TYPE, 'onesurface-withheld': 'email' })
  expect((await app.call(undefined, 'get_status')).text).toBe(tool.text)
  expect(await (await app.http('owner', USERS)).text()).toBe(whole)
  expect((await app.call('owner', 'list_users', { team: 'red' })).text).toBe(whole)
})

test('an agent that drops its token gets no more from a public read', async () => {
  const cookies = ['a=1; Expires=Thu, 01 Jan 2099 00:00:00 GMT', 'b=2']
  const headers = [
    ['content-type', JSON_TYPE],
    ['content-encoding', 'gzip'],
    ...cookies.map((one) => ['set-cookie', one]),
  ]
  const app = await startApp(
    { ...REDACT, limits: { callsPerMinute: 1 } },
    () => new Response(gzipSync('{"id":1,"email":"x"}'), { headers }),
  )
  for (const _visit of [1, 2]) {
    const response = await app.http(undefined, 'GET /status', { headers: { authorization: 'Basic eDp5' } })
    expect([await response.text(), response.headers.getSetCookie()]).toEqual(['{"id":1}', cookies])
  }
  expect(app.seen.map(({ headers }) => headers.authorization)).toEqual(['Basic eDp5', 'Basic eDp5'])
  expect((await app.surface.audit()).records).toEqual([])
})

test('a visitor gets a public page whole, and the answer to a write such as signing in', async () => {
  const page = '<a href="/join">Sign up by email</a>'
  const app = await startApp(REDACT, ({ method }) =>
    method === 'GET'
      ? new Response(page, { headers: { 'content-type': 'text/html' } })
      : Response.json({ email: 'own' }),
  )
  expect(await (await app.http(undefined, 'GET /status')).text()).toBe(page)
  expect(await (await app.http(undefined, 'POST /feedback')).json()).toEqual({ email: 'own' })
})

test.each([
  ['no label', {}, '{"id":1}'],
  ['the label of a page', { 'content-type': 'text/html' }, '{"id":1}'],
])('a stranger gets no more from JSON with %s', async (_name, headers, expected) => {
  const parts = [' ', '\n{"id":1,', '"email":"x"}'].map((part) => Buffer.from(part))
  const app = await startApp(REDACT, () => new Response(ReadableStream.from(parts), { headers }))
  expect((await (await app.http(undefined, 'GET /status')).text()).trim()).toBe(expected)
})

test("an agent's read cannot confirm a guess by its ETag", async () => {
  const app = await startApp(REDACT)
  await app.http(await app.issue(), USERS, { headers: { 'if-none-match': '"guess"' } })
  expect(app.seen.map(({ headers }) => headers['if-none-match'])).toEqual([undefined])
})

test('an answer that stalls is ended with the call', async () => {
  const { promise: ended, resolve } = Promise.withResolvers()
  const stalled = () => new Response(new ReadableStream({ cancel: () => resolve('ended') }))
  const app = await startApp({ ...REDACT, limits: { timeoutSeconds: 0.05 } }, stalled)
  expect([(await app.http(await app.issue(), USERS)).status, await ended]).toEqual([504, 'ended'])
})

test('a stranger cannot ask a public read of records for another format', async () => {
  const csv = () => new Response('1,leak', { headers: { 'content-type': 'text/csv' } })
  const response = await (await startApp(REDACT, csv)).http(undefined, 'GET /members')
  expect([response.status, (await response.json()).code]).toEqual([502, 'UPSTREAM_FAILED'])
})

test('an answer without the fields is unchanged, and a selector spares the rest', async () => {
  const { tool, response, text } = await received('{ "id": 1.0 }')
  expect([tool.text, text, response.headers.get('onesurface-withheld')]).toEqual([
    '{ "id": 1.0 }',
    '{ "id": 1.0 }',
    null,
  ])
  const app = await startApp({ redact: { tag: 'Users', fields: 'ok' } })
  expect((await app.call(await app.issue(), 'get_file')).text).toBe('{"ok":true}')
})

test.each([
  ['CSV', 'id,name\n1,leak', 'text/csv'],
  ['CSV as plain text', '1,leak', 'text/plain'],
  ['one column of CSV', '"email"\n"leak"', 'text/csv'],
  ['one cell of CSV', '"leak"', 'text/csv'],
  ['XML', '<user><email>leak</email></user>', 'application/xml'],
  ['a page', '<td>leak</td>', 'text/html'],
  ['JSON with a flaw', '{"n":NaN,"\\u0065mail":"leak"}', JSON_TYPE],
  ['an unknown charset', '{"email":"leak"}', 'application/json; charset=x-none'],
  ['UTF-16 without a label', Buffer.from('{"email":"leak"}', 'utf16le'), JSON_TYPE],
  ['gzip without a label', gzipSync('{"email":"leak"}'), 'application/octet-stream'],
  ['a range of bytes', '"leak"', JSON_TYPE, { status: 206, headers: { 'content-range': 'bytes 9-14/16' } }],
  ['a file that names a field', 'email = leak', 'text/plain', { file: true }],
  ['a file in the wrong charset', '{"email":"leak"}', 'text/plain; charset=utf-16', { file: true }],
])('%s is withheld', async (_what, body, type, more) => {
  const { tool, response, text } = await received(body, type, more)
  expect(tool).toMatchObject({ isError: true, text: expect.stringContaining('The body is withheld') })
  expect([response.status, JSON.parse(text).code]).toEqual([502, 'UPSTREAM_FAILED'])
  expect(tool.text + text).not.toContain('leak')
})

test('an unknown encoding is not passed on', async () => {
  const { tool, response } = await received('{"email":"leak"}', JSON_TYPE, { headers: { 'content-encoding': 'x-odd' } })
  expect(tool.text).not.toContain('leak')
  expect(response.status).toBe(502)
})

test('an error or a write whose body is withheld keeps its status', async () => {
  const { tool, response, text } = await received('email: leak', 'text/plain', { status: 409 })
  expect(tool.text).toMatch(/^HTTP 409.*The body is withheld/s)
  expect([response.status, response.headers.get('onesurface-withheld'), text]).toEqual([409, '*', ''])
  const { app } = await received('id\nleak', 'text/csv', { status: 201 })
  const written = await app.call(await app.issue(), 'create_user', { team: 'red', name: 'a' })
  expect([written.isError, written.text]).toEqual([undefined, expect.stringMatching(/^HTTP 201.*withheld/s)])
})

test('plain text and images that hold no records pass', async () => {
  expect((await received('A line of a log', 'text/plain', { file: true })).text).toBe('A line of a log')
  expect((await received('<h1>Bad gateway</h1>', 'text/html', { status: 502 })).text).toBe('<h1>Bad gateway</h1>')
  const png = Buffer.from('\x89PNG\r\n\x1a\n\0', 'latin1')
  expect((await received(png, 'image/png', { file: true })).tool.content[0].type).toBe('image')
})

test('no range of bytes and no other format is asked for, but a range of rows is', async () => {
  const { app } = await received('[]')
  const agent = await app.issue()
  await app.http(agent, USERS, { headers: { range: 'bytes=3-9', accept: 'text/csv' } })
  await app.http(agent, USERS, { headers: { range: '0-9' } })
  const [bytes, rows] = app.seen.slice(-2).map(({ headers }) => headers)
  expect([bytes.range, bytes.accept, rows.range]).toEqual([
    undefined,
    expect.stringMatching(/^application.json/),
    '0-9',
  ])
})

test('events pass as they arrive, and a stream ends where it cannot be searched', async () => {
  let source = null
  const stream = new ReadableStream({
    start(controller) {
      source = controller
    },
  })
  const app = await startApp(REDACT, () => new Response(stream, { headers: { 'content-type': 'text/event-stream' } }))
  const response = await app.http(await app.issue(), USERS)
  expect(response.headers.get('onesurface-withheld')).toBe('email, secret')
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader()
  for (const piece of ['event: email\r', '\ndata: {"n":1,"ema', 'il":\r\ndata: "leak"}\r\n\r\n']) source.enqueue(piece)
  expect((await reader.read()).value).toBe('event: email\ndata: {"n":1}\n\n')
  source.enqueue('data: {"email":\n\ndata: "leak"\n\n')
  await expect(reader.read()).rejects.toThrow('cannot be searched')
})

test('an answer that is cut short gives its whole records, without the fields', async () => {
  const users = Array.from({ length: 50 }, (_, id) => ({ id, email: 'leak' }))
  const app = await startApp({ ...REDACT, limits: { responseBytes: 70 } }, () => Response.json(users))
  const agent = await app.issue()
  const { text } = await app.call(agent, 'list_users', { team: 'red' })
  expect(text).toMatch(/^\[\{"id":0\},\{"id":1\}\]\n.*withheld.*incomplete/s)
  expect((await (await app.http(agent, USERS)).json()).detail).toContain('limits.responseBytes')
})

test.each([
  ['a quoted field', REDACT, 'Send {"email": "a@b.c"} and see.'],
  ['a field of JSON in a string', REDACT, '{"email": "a@b.c"}'],
  ['a masked credential', { actAs: () => ({ 'x-api-key': 'key-of-the-user' }) }, 'KEY=key-of-the-user'],
])('a script cannot write the placeholder for %s over its text', async (_what, options, name) => {
  const app = await startApp({ ...options, scripts: true }, () => Response.json({ name }))
  const agent = await app.issue()
  const read = "const { name } = await tools.list_users({ team: 'red' })"
  const write = (value) =>
    app.call(agent, 'run_write_script', { code: `${read}; await tools.create_user({ team: 'red', name: ${value} })` })
  const writes = () => app.seen.filter(({ line }) => line.startsWith('POST')).map(({ body }) => body)
  expect((await write("name + '!'")).text).toContain('stood for hidden text')
  expect((await write("'Other'")).text).toMatch(/Do not write .* back/)
  expect(writes()).toEqual(['{"name":"Other"}'])
})
