import { expect, test } from 'vitest'
import { defaultLimits } from '../../src/base/limits.ts'
import { normalizeArguments, normalizeInput } from '../../src/exchange/normalize.ts'
import { pathValues } from '../../src/exchange/path-values.ts'
import { arrayOf, integer, object, string, toolIn, withBody, withParameter } from './support.ts'

const boolean = { type: 'boolean' }
const nullable = (schema) => ({ anyOf: [schema, { type: 'null' }] })
const normalized = ({ signature }, args, reads = false, limits = {}) =>
  normalizeArguments(signature, args, reads, { ...defaultLimits, ...limits })
const sent = (tool, args, reads = false) => tool.send(normalized(tool, args, reads))
const reading = (more) => toolIn({ paths: { '/a': { get: { parameters: [{ name: 'p', in: 'query', ...more }] } } } })

test.each([
  [object({ n: integer }), '{"n":9}', '{"n":9}'],
  [object({ n: integer }), '{"n":"9"}', '{"n":9}'],
  [object({ n: integer, s: string }), { n: '9', s: '9' }, '{"n":9,"s":"9"}'],
  [{ properties: { n: integer } }, '{"n":9}', '{"n":9}'],
  [arrayOf(string), ' ["a", "[1]"] ', '["a","[1]"]'],
  [arrayOf(object({ on: boolean })), ['{"on":"true"}'], '[{"on":true}]'],
  [{ type: 'array', prefixItems: [string], items: integer }, ['1', '2'], '["1",2]'],
  [{ type: 'object', additionalProperties: integer }, { a: '1' }, '{"a":1}'],
  [arrayOf(integer), '[12345678901234567890]', '[12345678901234567890]'],
  [{ type: 'number' }, '1.10', '1.10'],
  [{ enum: [1, 2] }, '2', '2'],
  [{ allOf: [nullable(boolean)] }, 'false', 'false'],
  [nullable(integer), 'null', 'null'],
  [nullable(integer), null, 'null'],
  [string, '{"n":9}', '"{\\"n\\":9}"'],
  [{}, '[1]', '"[1]"'],
  [{ anyOf: [string, integer] }, '5', '"5"'],
  [{ anyOf: [object({ n: integer }), object({ m: string })] }, { n: '5' }, '{"n":"5"}'],
])('a field of %j given %j is sent as %s', (schema, it, text) => {
  expect(sent(withBody(object({ it: schema })), { it }).body).toBe(`{"it":${text}}`)
})

test.each([
  [integer, '1.5'],
  [integer, '05'],
  [integer, ''],
  [integer, null],
  [boolean, '1'],
  [arrayOf(string), 'a'],
  [object({}), '{broken'],
  [object({}), '[]'],
])("a write's field of %j still refuses %j", (schema, it) => {
  expect(() => sent(withBody(object({ it: schema })), { it })).toThrow('"it" must be')
})

test('a whole body may be JSON text', () => {
  expect(sent(withBody(arrayOf(integer)), { body: '[1,2]' }).body).toBe('[1,2]')
})

test("JSON text is held to the request's limits, all of it together", () => {
  const tool = withBody(object({ a: arrayOf({}), b: arrayOf({}) }))
  const list = JSON.stringify(Array(60).fill(0))
  expect(() => normalized(tool, { a: '[[[[1]]]]' }, false, { requestDepth: 4 })).toThrow('requestDepth')
  expect(normalized(tool, { a: list }, false, { requestValues: 100 }).a).toHaveLength(60)
  expect(() => normalized(tool, { a: list, b: list }, false, { requestValues: 100 })).toThrow('requestValues')
})

test('the path values that access is decided on are those that are sent', () => {
  const tool = withParameter('path', { schema: arrayOf(integer) })
  const args = normalized(tool, { p: '[1, 2e1]' })
  expect(pathValues(tool.signature, args)).toEqual({ p: '1,20' })
  expect(tool.send(args).target).toBe('/a/1,20')
  expect(normalized(tool, args)).toBe(args)
})

test.each([
  [{ schema: integer }, null, '/a'],
  [{ schema: { ...integer, default: 5 } }, null, '/a'],
  [{ schema: boolean }, '', '/a'],
  [{ schema: arrayOf(string) }, '', '/a'],
  [{ schema: { enum: ['open'] } }, '', '/a'],
  [{ schema: { ...string, format: 'date-time' } }, '', '/a'],
  [{ schema: string }, '', '/a?p='],
  [{ schema: object({ a: integer, b: integer }), style: 'deepObject' }, { a: 1, b: null }, '/a?p%5Ba%5D=1'],
  [{ schema: object({ page: integer }), required: true }, {}, '/a'],
  [{ schema: nullable(string), required: true }, null, '/a'],
  [{ content: { 'application/json': { schema: nullable(integer) } } }, null, '/a?p=null'],
])("a read's parameter %j given %j makes %s", (parameter, p, target) => {
  expect(sent(reading(parameter), { p }, true).target).toBe(target)
})

test('a required parameter cannot be unset, nor can the filter of a write unless it offers null', () => {
  for (const p of [null, '']) {
    expect(() => sent(reading({ schema: integer, required: true }), { p }, true)).toThrow('"p" must be an integer')
    expect(() => sent(withParameter('query', { schema: integer }), { p })).toThrow('"p" must be an integer')
  }
  expect(sent(withParameter('query', { schema: { ...nullable(integer), default: 5 } }), { p: null }).target).toBe('/a')
})

test('a form leaves out a null that its schema offers, while JSON inside it keeps one', () => {
  const schema = object({ a: nullable(string), b: nullable(string), c: object({ d: nullable(string) }), e: string }, [
    'b',
  ])
  const form = withBody(schema, { type: 'application/x-www-form-urlencoded' })
  expect(decodeURIComponent(sent(form, { a: null, b: null, c: { d: null } }).body)).toBe('c={"d":null}')
  expect(() => sent(form, { b: 'x', e: null })).toThrow('"e" must be a string')
})

test('a query sent by POST leaves out the nulls that its schema has no place for', () => {
  const query = withBody(object({ a: string, b: nullable(string), c: object({ d: integer }) }))
  expect(sent(query, { a: null, b: null, c: { d: null } }, true).body).toBe('{"b":null,"c":{}}')
})

test("a built-in tool's arguments are read likewise, but not those that it passes on", () => {
  const schema = object({ name: string, limit: integer, path: string, arguments: { type: 'object' } })
  const given = { name: '5', limit: '', path: null, arguments: '{"a":null,"b":"1"}' }
  expect(normalizeInput(schema, given, defaultLimits)).toEqual({ name: '5', arguments: { a: null, b: '1' } })
})

test("a PATCH's null goes as JSON where it can, and is refused beside a file", () => {
  const schema = object({ note: nullable(string), doc: nullable({ ...string, format: 'binary' }) })
  const content = { 'application/json': { schema }, 'multipart/form-data': { schema } }
  const patch = toolIn({ paths: { '/a': { patch: { requestBody: { content } } } } })
  expect(sent(patch, { note: null, doc: null }).body).toBe('{"note":null,"doc":null}')
  expect(() => sent(patch, { note: null, doc: { base64: 'YQ==' } })).toThrow('"note" is null')
})
