import * as fc from 'fast-check'
import qs from 'qs'
import { expect, test } from 'vitest'
import { arrayOf, binary, file, formDataOf, int64, string, tool, unlessRefused } from './support.ts'

const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: fc.constantFrom(...'a &=+%,;/?#"[]|\r\né') }))
const word = fc.stringMatching(/^k[a-z]{1,4}$/)
const filled = (item) => fc.array(item, { minLength: 1, maxLength: 3 })
const record = (item) => fc.dictionary(word, item, { minKeys: 1, maxKeys: 3, noNullPrototype: true })
const typed = (schema, values) => values.map((value) => ({ schema, value }))
const scalar = fc.oneof(
  typed(string, text),
  typed({ type: 'integer' }, fc.maxSafeInteger()),
  typed(int64, fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }).map(String)),
  typed({ type: 'boolean' }, fc.boolean()),
)
const list = typed(arrayOf(string), filled(text))
const tree = typed({ type: 'object' }, record(fc.oneof(text, filled(text), record(text), filled(record(text)))))
const json = typed(
  {},
  fc.jsonValue({ maxDepth: 2 }).map((value) => JSON.parse(JSON.stringify(value))),
)

const asText = (value) => (Array.isArray(value) ? value : String(value))
const cookies = ({ headers }) => Object.fromEntries(headers.cookie.split('; ').map((pair) => pair.split(/=(.*)/)))
const rawQuery = ({ url }, name) => url.search.match(`[?&]${name}=([^&]*)`)[1]
const query = ({ url }, name) => url.searchParams.get(name)
const segment = ({ url }, name) => url.pathname.match(`/${name}/([^/]*)`)[1]
const commaList = (raw) => raw.split(',').map(decodeURIComponent)

/** A kind of parameter: its values, how it is declared, and how another parser reads it back. */
const kind = (values, declared, read, expected = asText) =>
  values.map(({ schema, value }) => {
    const typing = declared.content ? {} : { schema }
    return { declared: { ...declared, ...typing }, value, read, expected: expected(value) }
  })
const same = (value) => value

const parameter = fc.oneof(
  kind(scalar, { in: 'query' }, query),
  kind(scalar, { in: 'query', allowReserved: true }, query),
  kind(list, { in: 'query' }, ({ url }, name) => url.searchParams.getAll(name)),
  kind(list, { in: 'query', explode: false }, (seen, name) => commaList(rawQuery(seen, name))),
  kind(list, { in: 'query', style: 'pipeDelimited' }, (seen, name) => query(seen, name).split('|')),
  kind(list, { in: 'query', style: 'spaceDelimited' }, (seen, name) => query(seen, name).split(' ')),
  kind(tree, { in: 'query', style: 'deepObject' }, ({ url }, name) => qs.parse(url.search.slice(1))[name], same),
  kind(json, { in: 'query', content: { 'application/json': {} } }, (seen, name) => JSON.parse(query(seen, name)), same),
  kind(scalar, { in: 'path' }, (seen, name) => decodeURIComponent(segment(seen, name))),
  kind(list, { in: 'path', style: 'label' }, (seen, name) => commaList(segment(seen, name).slice(1))),
  kind(scalar, { in: 'header' }, ({ headers }, name) => new Headers(headers).get(name)),
  kind(scalar, { in: 'cookie' }, (seen, name) => decodeURIComponent(cookies(seen)[name])),
)

/** Runs a property whose calls may be refused, and makes sure that most of them were not. */
async function mostlySent(arbitrary, prepare, check) {
  const numRuns = 500
  let sent = 0
  const property = fc.asyncProperty(arbitrary, async (input) => {
    const request = unlessRefused(() => prepare(input))
    if (!request) return
    sent++
    await check(input, request)
  })
  await fc.assert(property, { seed: 2, numRuns })
  expect(sent).toBeGreaterThan(numRuns * 0.6)
}

const byName = (inputs, pick) => Object.fromEntries(inputs.map((input, at) => [`p${at}`, pick(input)]))

test('other parsers read the parameters back', () =>
  mostlySent(
    filled(parameter),
    (inputs) => {
      const parameters = inputs.map(({ declared }, at) => ({ name: `p${at}`, ...declared }))
      const path = parameters.map(({ name, in: place }) => (place === 'path' ? `/${name}/{${name}}` : '')).join('')
      return tool({ parameters }, `/a${path}`).send(byName(inputs, ({ value }) => value))
    },
    (inputs, { target, headers }) => {
      const seen = { url: new URL(target, 'http://localhost'), headers }
      expect(inputs.map(({ read }, at) => read(seen, `p${at}`))).toEqual(inputs.map(({ expected }) => expected))
    },
  ))

const sendFields = (type) => (inputs) => {
  const schema = { type: 'object', properties: byName(inputs, (input) => input.schema) }
  return tool({ requestBody: { content: { [type]: { schema } } } }).send(byName(inputs, ({ value }) => value))
}

test('JSON.parse reads a JSON body back', () =>
  mostlySent(filled(fc.oneof(json, list, tree)), sendFields('application/json'), (inputs, { body }) =>
    expect(JSON.parse(body)).toEqual(byName(inputs, ({ value }) => value)),
  ))

const upload = typed(
  binary,
  fc.tuple(fc.uint8Array(), fc.stringMatching(/^[\w é日;=.-]+$/)).map(([bytes, filename]) => file(bytes, { filename })),
)

test.each([
  ['application/x-www-form-urlencoded', [scalar, list, tree]],
  ['multipart/form-data', [scalar, list, tree, upload]],
])('Response.formData() reads %s back', (type, kinds) =>
  mostlySent(filled(fc.oneof(...kinds)), sendFields(type), async (inputs, request) => {
    const form = await formDataOf(request)
    for (const [at, { schema, value }] of inputs.entries()) {
      const parts = form.getAll(`p${at}`)
      if (schema === binary) expect(file(await parts[0].bytes(), { filename: parts[0].name })).toEqual(value)
      else if (schema.type === 'object') expect(parts.map((part) => JSON.parse(part))).toEqual([value])
      else expect(parts).toEqual([asText(value)].flat())
    }
  }),
)
