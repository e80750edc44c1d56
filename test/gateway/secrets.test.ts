import { brotliCompressSync, deflateRawSync, gzipSync, zstdCompressSync } from 'node:zlib'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Secrets, secretsIn } from '../../src/pipeline/secrets.ts'
import { gatewayFor, send } from '../support/gateway.ts'

const KEY = 'made-up+Key/0123456789=='
const args = ['--header', `Authorization: Bearer ${KEY}`]
const hex = (character, digits) => character.charCodeAt(0).toString(16).padStart(digits, '0')

const spellings = [
  (c) => c,
  (c) => JSON.stringify(c).slice(1, -1).replace('/', '\\/'),
  (c) => `\\u${hex(c, 4).toUpperCase()}`,
  (c) => `\\\\u${hex(c, 4)}`,
  (c) => `%${hex(c, 2)}`,
  (c) => encodeURIComponent(encodeURIComponent(c)),
  (c) => `&#${c.charCodeAt(0)};`,
  (c) => `&#x${hex(c, 2).toUpperCase()};`,
]
const charsets = [
  (text) => Buffer.from(text),
  (text) => Buffer.from(text, 'utf16le'),
  (text) => Buffer.from(text, 'utf16le').swap16(),
  (text) => Buffer.from(Uint32Array.from(text, (c) => c.charCodeAt(0)).buffer),
]

test('a secret is masked in any mix of escapes, in any width and wherever chunks end, and nothing else is', async () => {
  const letter = fc.tuple(fc.constantFrom(...'abuxKZ0259+/=&%\\"-_'), fc.constantFrom(...spellings))
  const property = fc.asyncProperty(
    fc.array(letter, { minLength: 6, maxLength: 20 }),
    fc.constantFrom(...charsets),
    fc.integer({ min: 1, max: 40 }),
    async (letters, encode, size) => {
      const echo = letters.map(([c, spell]) => spell(c)).join('')
      const bytes = encode(`(é %41 ${echo}) \\`)
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
        bytes.subarray(at * size, (at + 1) * size),
      )
      const masked = await Array.fromAsync(new Secrets([letters.map(([c]) => c).join('')]).inStream(chunks))
      expect(Buffer.concat(masked)).toEqual(encode(`(é %41 ${'*'.repeat(echo.length)}) \\`))
    },
  )
  await fc.assert(property, { seed: 11, numRuns: 300 })
})

test.each(['é12345', '1é2345', '1234中5', '12😀345', '1 2345'])(
  'the secret %s is masked in a form and as it is',
  (secret) => {
    for (const echo of [secret, `${new URLSearchParams({ '': secret })}`.slice(1)])
      expect(new Secrets([secret]).inText(`11${echo}.`)).toBe(`11${'*'.repeat(Buffer.byteLength(echo))}.`)
  },
)

test.each(['', 'a', 'ab'])('a secret after "%s" is masked within base64', (before) => {
  for (const alphabet of ['base64', 'base64url']) {
    const masked = new Secrets(['k?>~?>-secret-0123']).inText(
      Buffer.from(`${before}k?>~?>-secret-0123!`).toString(alphabet),
    )
    expect(masked).toMatch(/^.{0,3}\*{22,}.{0,6}$/)
  }
})

test.each([
  [
    { 'X-Environment': 'production-eu-west-1', 'X-Author': 'documentation-team', 'X-Auth-Email': 'ops@example.com' },
    [],
  ],
  [{ 'X-Tenant-Id': '0b9f6c1e-52d1-4c6e-9a57-3f2f4f7d8e10', 'Idempotency-Key': 'nightly-import' }, []],
  [
    { 'X-Door': 'live_4f9a8b7c6d5e4f3a2b1c', 'PRIVATE-TOKEN': 'open-sesame' },
    ['live_4f9a8b7c6d5e4f3a2b1c', 'open-sesame'],
  ],
  [{ authorization: `Basic ${btoa('deploy:hunter22')}` }, [btoa('deploy:hunter22'), 'deploy:hunter22', 'hunter22']],
  [
    { cookie: 'theme=midnight; app=s%3Aa1b2c3d4e5f6g7h8i9.signed' },
    ['s%3Aa1b2c3d4e5f6g7h8i9.signed', 's:a1b2c3d4e5f6g7h8i9.signed', 'a1b2c3d4e5f6g7h8i9'],
  ],
])('the secrets of %j are %j', (headers, secrets) => {
  expect([...new Set(secretsIn(headers))]).toEqual(secrets)
})

test('a renewed JWT is masked like the one that was sent', () => {
  const head = Buffer.from('{"alg":"HS256"}').toString('base64url')
  const renewed = `${head}.eyJpYXQiOjJ9.other-signature`
  expect(new Secrets([`${head}.eyJpYXQiOjF9.signature`]).inText(`"${renewed}"`)).toBe(`"${'*'.repeat(renewed.length)}"`)
})

test('a body that is cut off within a secret does not show its start', () => {
  const response = { status: 200, headers: {}, body: Buffer.from(`key ${KEY.slice(0, -1)}`), incomplete: 'Cut.' }
  expect(`${new Secrets([KEY]).inResponse(response).body}`).toBe('key ')
})

const echo = Buffer.from(JSON.stringify({ key: KEY }).replace('+', '\\u002B'))
const masked = `{"key":"${'*'.repeat(KEY.length + 5)}"}`

async function atBothDoors(headers, body) {
  const answer = (response) => response.writeHead(200, { 'content-type': 'application/json', ...headers }).end(body)
  const { url, call } = await gatewayFor({ args, answer })
  return { result: await call('list_notes'), reply: await send(url, '/notes') }
}

test.each([
  ['deflate', deflateRawSync(echo)],
  ['zstd', zstdCompressSync(echo)],
  ['GZIP, br', brotliCompressSync(gzipSync(echo))],
])('both doors mask an echo in the encoding %s', async (encoding, body) => {
  const { result, reply } = await atBothDoors({ 'content-encoding': encoding, 'content-length': body.length }, body)
  expect([result.content[0].text, reply.body, reply.headers['content-encoding']]).toEqual([masked, masked, undefined])
})

test('both doors mask an echo in UTF-16', async () => {
  const type = { 'content-type': 'application/json; charset=utf-16le' }
  const { result, reply } = await atBothDoors(type, Buffer.from(`${echo}`, 'utf16le'))
  expect([result.content[0].text, reply.bytes.toString('utf16le')]).toEqual([masked, masked])
})

test.each([
  [{ 'content-encoding': 'compress' }, 'Content-Encoding'],
  [{ 'content-type': 'text/plain; charset=IBM037' }, 'charset'],
  [{ 'transfer-encoding': 'gzip, chunked' }, 'Transfer-Encoding'],
])('both doors withhold an answer with %j, and say why', async (headers, said) => {
  const { result, reply } = await atBothDoors(headers, 'unreadable')
  expect(reply).toMatchObject({ status: 502, body: expect.stringContaining(said) })
  expect(result.text).toContain(said)
  expect(JSON.stringify([result, reply])).not.toMatch(/unreadable|dW5yZWFkYWJsZQ/)
})

test('ranges do not add up to the credential', async () => {
  const file = `${'a'.repeat(103_000)}${KEY}${'b'.repeat(100_000)}`
  const { url } = await gatewayFor({
    args,
    answer(response, { headers: { range } }) {
      const [, from, to] = /^bytes=(\d*)-(\d*)$/.exec(range) ?? []
      if (from === undefined) return response.end(file)
      const start = from ? Number(from) : Math.max(0, file.length - to)
      const end = Math.min(from && to ? Number(to) : file.length, file.length - 1)
      response
        .writeHead(206, { 'content-range': `bytes ${start}-${end}/${file.length}` })
        .end(file.slice(start, end + 1))
    },
  })
  const whole = file.replace(KEY, '*'.repeat(KEY.length))
  for (const [range, start, end] of [
    ['102998-103004', 102_998, 103_004],
    ['103005-103005', 103_005, 103_005],
    ['103010-', 103_010, 203_023],
    ['-100003', 103_021, 203_023],
    ['203000-900000', 203_000, 203_023],
  ])
    expect(await send(url, '/notes', { headers: { range: `bytes=${range}` } })).toMatchObject({
      status: 206,
      body: whole.slice(start, end + 1),
      headers: { 'content-range': `bytes ${start}-${end}/203024` },
    })
  expect((await send(url, '/notes', { headers: { range: 'bytes=203024-' } })).status).toBe(416)
  expect(await send(url, '/notes', { headers: { range: 'bytes=0-103004,103005-' } })).toMatchObject({
    status: 200,
    body: whole,
  })
})

test.each(['\n', '\r\n', '\\n', '\\r\\n', '\\\\n', '%0D%0A', '&#13;\n', '&#xD;&#xA;', '\\u000a', '\n    ', '\n\t'])(
  'a secret in base64 is masked wherever %j wraps it, and wherever a chunk ends',
  async (lineBreak) => {
    const secrets = new Secrets([KEY])
    for (let before = 30; before < 60; before++) {
      const lines = btoa(`${'.'.repeat(before)}${KEY}${'.'.repeat(9)}`).match(/.{1,76}/g)
      const text = lines.join(lineBreak)
      const bytewise = await Array.fromAsync(secrets.inStream(Array.from(text, (each) => Buffer.from(each))))
      for (const masked of [secrets.inText(text), Buffer.concat(bytewise).toString()]) {
        expect(masked).toHaveLength(text.length)
        expect(masked).toMatch(/\*{30}/)
      }
    }
  },
)

test('a line of words is not held back, though it ends as the secret begins', async () => {
  const chunks = new Secrets([KEY]).inStream([Buffer.from('step 1 is made\n'), Buffer.from('step 2')])
  expect(`${(await chunks.next()).value}`).toBe('step 1 is made\n')
})
