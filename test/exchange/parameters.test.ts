import { expect, test } from 'vitest'
import { ExactNumber } from '../../src/base/exact-json.ts'
import { pathValues, valueFromText } from '../../src/exchange/path-values.ts'
import { arrayOf, int64, integer, string, tool, toolIn, withParameter } from './support.ts'

const values = ['x', ['x', 'y'], { a: 1, b: 2 }]
const json = { schema: undefined, content: { 'application/json': { schema: {} } } }

test.each([
  ['path', 'simple', false, ['/a/x', '/a/x,y', '/a/a,1,b,2']],
  ['path', 'simple', true, ['/a/x', '/a/x,y', '/a/a=1,b=2']],
  ['path', 'label', false, ['/a/.x', '/a/.x,y', '/a/.a,1,b,2']],
  ['path', 'label', true, ['/a/.x', '/a/.x.y', '/a/.a=1.b=2']],
  ['path', 'matrix', false, ['/a/;p=x', '/a/;p=x,y', '/a/;p=a,1,b,2']],
  ['path', 'matrix', true, ['/a/;p=x', '/a/;p=x;p=y', '/a/;a=1;b=2']],
  ['query', 'form', false, ['/a?p=x', '/a?p=x,y', '/a?p=a,1,b,2']],
  ['query', 'form', true, ['/a?p=x', '/a?p=x&p=y', '/a?a=1&b=2']],
  ['query', 'spaceDelimited', false, ['/a?p=x', '/a?p=x%20y', '/a?p=a%201%20b%202']],
  ['query', 'pipeDelimited', false, ['/a?p=x', '/a?p=x%7Cy', '/a?p=a%7C1%7Cb%7C2']],
  ['query', 'deepObject', false, ['/a?p=x', '/a?p%5B%5D=x&p%5B%5D=y', '/a?p%5Ba%5D=1&p%5Bb%5D=2']],
  ['header', 'simple', false, ['x', 'x,y', 'a,1,b,2']],
  ['header', 'simple', true, ['x', 'x,y', 'a=1,b=2']],
  ['cookie', 'form', false, ['p=x', 'p=x,y', 'p=a,1,b,2']],
  ['cookie', 'cookie', true, ['p=x', 'p=x; p=y', 'a=1; b=2']],
])('%s, %s, explode %s', (place, style, explode, expected) => {
  const { send } = withParameter(place, { style, explode })
  const sent = values.map((p) => send({ p })).map(({ target, headers }) => headers.p ?? headers.cookie ?? target)
  expect(sent).toEqual(expected)
})

test.each([
  [{}, 1e21, 'p=1000000000000000000000'],
  [{}, -1.5e-7, 'p=-0.00000015'],
  [{}, new ExactNumber('12345678901234567890'), 'p=12345678901234567890'],
  [{}, new ExactNumber('1e999999999'), 'p=1e999999999'],
  [{}, '', 'p='],
  [{ schema: arrayOf(int64) }, ['9007199254740993'], 'p=9007199254740993'],
  [{ explode: false }, ['a,b', 'c'], 'p=a%2Cb,c'],
  [{ explode: false }, [], 'p='],
  [{ allowReserved: true }, 'a/b:c?d&e#f+%41', 'p=a/b:c?d%26e%23f%2B%2541'],
  [json, { a: [null] }, 'p=%7B%22a%22%3A%5Bnull%5D%7D'],
  [json, null, 'p=null'],
])('a query parameter %j writes %j as %s', (more, p, query) => {
  expect(withParameter('query', more).send({ p }).target).toBe(`/a?${query}`)
})

test.each([
  ['query', {}, [], 'empty array'],
  ['query', {}, [null], 'has a null'],
  ['query', {}, '\ud800', 'surrogate'],
  ['query', {}, Array(10_001).fill(1), 'more than 10000'],
  ['query', { schema: string }, null, 'must be a string, not null'],
  ['query', { required: true }, null, 'has a null'],
  ['query', { explode: false }, [[1]], 'has an array where'],
  ['query', { explode: false }, [''], 'one empty item'],
  ['query', { style: 'pipeDelimited' }, ['a|b'], 'separates its items'],
  ['query', { style: 'spaceDelimited' }, ['a b'], 'separates its items'],
  ['query', { style: 'deepObject' }, { 'a][b': 1 }, 'between brackets'],
  ['query', { style: 'deepObject' }, { a: {} }, 'empty array or object'],
  ['path', {}, '', 'must not be empty'],
  ['path', {}, '..', '".." segment'],
  ['path', { style: 'label' }, '.', '".." segment'],
  ['path', { style: 'label', explode: true }, [1.5], 'separates its items'],
  ['header', {}, 'a\r\nx-admin: 1', 'line breaks'],
  ['header', {}, '日本', 'Latin-1'],
  ['header', {}, 'a ', 'loses spaces'],
  ['header', {}, ['a,b'], 'separates its items'],
  ['cookie', { style: 'cookie' }, 'a; admin=1', 'without encoding'],
])('a %s parameter %j refuses case %#', (place, more, p, reason) => {
  const message = withParameter(place, more).refusal({ p })
  expect(message).toContain('"p"')
  expect(message).toContain(reason)
})

test('null leaves out an optional parameter that allows it', () => {
  expect(withParameter('query', { schema: { type: ['string', 'null'] } }).send({ p: null }).target).toBe('/a')
})

test('JSON in a header is spelt in ASCII, and a cookie is encoded', () => {
  expect(withParameter('header', json).send({ p: { a: '日' } }).headers.p).toBe('{"a":"\\u65e5"}')
  expect(withParameter('cookie').send({ p: 'a; b' }).headers.cookie).toBe('p=a%3B%20b')
  expect(withParameter('cookie').send({ p: 'a@b.c/d==%40' }).headers.cookie).toBe('p=a@b.c/d==%2540')
})

test("an object's key cannot pose as another parameter", () => {
  const made = tool({ parameters: ['filter', 'owner'].map((name) => ({ name, in: 'query', schema: {} })) })
  for (const filter of [{ owner: 'root' }, { OWNER: 'root' }, { owner: { a: 1 } }])
    expect(made.refusal({ filter })).toContain('separate parameter "owner"')
  expect(made.refusal({ filter: { _method: 'DELETE' } })).toContain('another operation')
})

test('a querystring parameter is the whole query', () => {
  const form = { schema: undefined, content: { 'application/x-www-form-urlencoded': { schema: {} } } }
  expect(withParameter('querystring', form).send({ p: { a: 'b c', d: [1, 2] } }).target).toBe('/a?a=b%20c&d=1&d=2')
  expect(withParameter('querystring', json).send({ p: [1] }).target).toBe('/a?%5B1%5D')
})

test("a path key's fragment is dropped and its query merged", () => {
  const parameters = ['q', 'beta', 'acl'].map((name) => ({ name, in: 'query', schema: {} }))
  const made = tool({ parameters }, '/é b?beta=true&acl&q={q}#second')
  expect(made.send().target).toBe('/%C3%A9%20b?beta=true&acl')
  expect(made.send({ q: 1, beta: true, acl: 2 }).target).toBe('/%C3%A9%20b?beta=true&q=1&acl=2')
  expect(made.refusal({ beta: false })).toContain('"beta" must be "true"')
  expect(tool({ parameters }, '/a{?q}').send({ q: 1 }).target).toBe('/a?q=1')
})

test('values that share a segment are read back as given, or refused', () => {
  const made = tool({}, '/a/{name}.{ext}')
  expect(made.send({ name: 'a.tar', ext: 'gz' }).target).toBe('/a/a.tar.gz')
  expect(made.refusal({ name: 'a', ext: 'tar.gz' })).toMatch(/"ext" .*separator/)
})

test('accept prefers JSON and excludes nothing', () => {
  const accept = (...types) =>
    tool({ responses: { 200: { content: Object.fromEntries(types.map((type) => [type, {}])) } } }).send().headers.accept
  expect(accept('text/csv', 'application/json')).toBe('application/json;q=1, text/csv;q=0.9, */*;q=0.1')
  expect(accept('image/png')).toBe('image/png;q=1, */*;q=0.1')
  expect(accept()).toBe('application/json;q=1, */*;q=0.9')
})

test.each([
  [{ schema: string }, '42', '42'],
  [{ schema: string }, 'a/b c', 'a/b c'],
  [{ schema: integer }, '42', 42],
  [{ schema: integer, style: 'matrix' }, '42', 42],
  [{ schema: int64 }, '9007199254740993', new ExactNumber('9007199254740993')],
  [{ schema: { type: 'boolean' } }, 'true', true],
  [{ schema: arrayOf(integer) }, '1,2', [1, 2]],
])('a bound value for %j is sent as exactly %s', (more, text, value) => {
  const { signature, argument, send, router } = withParameter('path', more)
  const p = valueFromText(argument('p'), text)
  expect(p).toEqual(value)
  expect(pathValues(signature, { p })).toEqual({ p: text })
  expect(router.match('POST', send({ p }).target).parameters).toEqual({ p: text })
})

test('a bound value with no exact form is refused, and an unsendable one matches no binding', () => {
  const { signature, argument, refusal } = withParameter('path', { schema: integer })
  expect(refusal({ p: valueFromText(argument('p'), '042') })).toContain('an integer')
  expect([null, [[1]], '\ud800'].map((p) => pathValues(signature, { p }).p)).toEqual(['', '', ''])
  expect(pathValues(signature, {})).toEqual({})
})

test.each([
  [integer, '5', '5'],
  [{ type: 'number' }, '1.10', '1.10'],
  [{ type: 'boolean' }, 'false', 'false'],
  [string, 5, '5'],
  [string, new ExactNumber('12345678901234567890'), '12345678901234567890'],
  [{ enum: ['true', 'false'] }, true, 'true'],
  [arrayOf(integer), ['1', '2'], '1,2'],
])('a parameter of %j takes %j, which has the same text as a valid value', (schema, p, text) => {
  const { send, signature } = withParameter('path', { schema })
  expect(send({ p }).target).toBe(`/a/${text}`)
  expect(pathValues(signature, { p })).toEqual({ p: text })
})

test.each([
  [{ schema: integer }, '05', 'must be an integer, not "05"'],
  [{ schema: integer }, '1.5', 'must be an integer, not "1.5"'],
  [{ schema: { ...integer, maximum: 3 } }, '5', 'must be at most 3'],
  [{ schema: string }, 1.1, 'must be a string, not 1.1'],
  [{ schema: arrayOf(string) }, '["a"]', 'must be an array'],
  [{ schema: undefined, content: { 'application/json': { schema: integer } } }, '5', 'must be an integer'],
])('a parameter %j does not take %j', (more, p, reason) => {
  expect(withParameter('query', more).refusal({ p })).toContain(reason)
})

test('a read leaves out an empty array or object, unless the API would then see something else', () => {
  const reading = (more) => toolIn({ paths: { '/a': { get: { parameters: [{ name: 'p', in: 'query', ...more }] } } } })
  expect(reading({}).send({ p: [] }).target).toBe('/a')
  expect(reading({ style: 'deepObject', schema: { default: {} } }).send({ p: {} }).target).toBe('/a')
  expect(reading({ explode: false }).send({ p: [] }).target).toBe('/a?p=')
  for (const more of [{ required: true }, { schema: { default: ['open'] } }])
    expect(reading(more).refusal({ p: [] })).toContain('empty array')
})

test("a name in braces in a path key's query is a query parameter", () => {
  const parameters = [{ name: 'latitude', in: 'path', required: true, schema: integer }]
  const made = tool({ parameters }, '/a?v=2&lat={latitude}&unit={unit}')
  expect(made.send({ lat: 5, unit: 'km' }).target).toBe('/a?v=2&lat=5&unit=km')
  expect(made.refusal({ unit: 'km' })).toContain('"lat" is required')
})

test('a value with nothing before it in its segment starts at its own mark', () => {
  const { send, refusal, router } = tool({}, '/a/{page}{ext}')
  const values = { page: 'v1.2', ext: '.json' }
  expect(router.match('POST', send(values).target).parameters).toEqual(values)
  expect(refusal({ page: 'a', ext: 'b.json' })).toContain('"ext"')
})

test('Swagger 2.0 writes an array within an array in its own format', () => {
  const nested = (collectionFormat) => {
    const parameters = [{ name: 'p', in: 'query', ...arrayOf(arrayOf(integer)), collectionFormat }]
    return toolIn({ swagger: '2.0', paths: { '/a': { get: { parameters } } } })
  }
  const p = [[1, 2], [3]]
  expect(nested('pipes').send({ p }).target).toBe('/a?p=1,2%7C3')
  expect(nested('multi').send({ p }).target).toBe('/a?p=1,2&p=3')
  expect(nested('csv').refusal({ p })).toContain('separates its items')
})

test.each(['_METHOD', '.method', ' _method'])('the method override %j is refused, as at the HTTP door', (key) => {
  const inQuery = tool({ parameters: [{ name: 'filter', in: 'query', schema: {} }] })
  expect(inQuery.refusal({ filter: { [key]: 'DELETE' } })).toContain('another operation')
  const content = { 'application/x-www-form-urlencoded': { schema: { type: 'object' } } }
  expect(tool({ requestBody: { content } }).refusal({ [key]: 'DELETE' })).toContain('another operation')
})
