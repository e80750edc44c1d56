import { describe, expect, test } from 'vitest'
import { ExactNumber } from '../../src/base/exact-json.ts'
import { convert, ref } from './documents.ts'

const text = { type: 'string' }
const bytes = { type: 'string', format: 'binary' }

describe('dialects', () => {
  test.each([
    [
      { type: 'string', nullable: true, enum: ['a'] },
      { type: ['string', 'null'], enum: ['a', null] },
    ],
    [
      { type: ['string', 'null'], enum: ['a'] },
      { type: ['string', 'null'], enum: ['a', null] },
    ],
    [
      { type: ['string', 'null'], const: 'a' },
      { type: ['string', 'null'], enum: ['a', null] },
    ],
    [{ type: 'integer', 'x-nullable': true }, { type: ['integer', 'null'] }],
    [{ nullable: true, allOf: [ref('Text')] }, { type: ['string', 'null'] }],
    [
      { ...ref('Text'), nullable: true, description: 'd' },
      { type: ['string', 'null'], description: 'd' },
    ],
    [
      { nullable: true, title: 't', oneOf: [text] },
      { title: 't', anyOf: [{ oneOf: [text] }, { type: 'null' }] },
    ],
    [
      { ...ref('Text'), type: 'object', maxLength: 3 },
      { maxLength: 3, allOf: [{ name: 'Text', ...text }] },
    ],
    [
      { minimum: 0, exclusiveMinimum: true, maximum: 9, exclusiveMaximum: false },
      { exclusiveMinimum: 0, maximum: 9 },
    ],
    [{ example: { a: 1 }, externalDocs: {}, 'x-other': 1 }, { examples: [{ a: 1 }] }],
    [
      { items: [text], additionalItems: false },
      { prefixItems: [text], items: { not: {} } },
    ],
    [{ properties: { a: { required: true }, b: true } }, { properties: { a: {}, b: {} }, required: ['a'] }],
    [
      { dependencies: { a: ['b'], c: { required: ['d'] } } },
      { dependentRequired: { a: ['b'] }, dependentSchemas: { c: { required: ['d'] } } },
    ],
    [
      { type: 'string', enum: [1, true], default: 1 },
      { type: 'string', enum: ['1', 'true'], default: '1' },
    ],
    [{ const: null }, { const: null }],
  ])('%j', (written, schema) => {
    expect(convert(written, { Text: { ...text } })).toEqual({ schema, warnings: [] })
  })

  test.each([
    ['a local definition', { items: { $ref: '#/$defs/A' }, $defs: { A: text } }],
    ['an anchor', { items: { $ref: '#a' }, $defs: { A: { $anchor: 'a', ...text } } }],
    ['an id', { items: { $ref: 'https://example.com/a' }, $defs: { A: { $id: 'https://example.com/a', ...text } } }],
    ['an escaped pointer', { items: { $ref: '#/definitions/a~1b%20c' }, definitions: { 'a/b c': text } }],
  ])('resolves %s', (_, written) => {
    expect(convert(written)).toEqual({ schema: { items: text }, warnings: [] })
  })

  test('takes the nearest of two schemas with one id', () => {
    const tree = (title) => ({ $id: 'T0', title, items: { $ref: 'T0' } })
    const { a, b } = convert({ properties: { a: tree('a'), b: tree('b') } }).schema.properties
    expect(a.items).toBe(a)
    expect(b.items).toBe(b)
  })

  test('reads live objects without changing them', () => {
    const node = { [Symbol('kind')]: 'Object', title: undefined, default: () => 1, const: 2n ** 63n, properties: {} }
    Object.freeze(Object.assign(node.properties, { next: node, gone: undefined }))
    const { schema, warnings } = convert(Object.freeze(node))
    expect(schema).toEqual({ const: new ExactNumber('9223372036854775808'), properties: { next: schema } })
    expect(warnings).toEqual([])
  })

  test('keeps a property named __proto__', () => {
    const { properties } = convert(JSON.parse('{"properties":{"__proto__":{"type":"string"}}}')).schema
    expect(Object.entries(properties)).toEqual([['__proto__', text]])
  })
})

describe('a flaw costs one constraint and one warning', () => {
  test.each([
    [{ type: 'text' }, {}],
    [{ pattern: '(' }, {}],
    [{ minLength: -1 }, {}],
    [{ enum: 'a' }, {}],
    [{ multipleOf: 0 }, {}],
    [{ allOf: {} }, {}],
    [{ items: 'string' }, { items: {} }],
    [{ not: ref('Gone') }, {}],
    [{ not: { ...ref('Gone'), title: 't' } }, {}],
    [{ not: { properties: { a: { pattern: '(?i)a' } } } }, {}],
    [{ if: { pattern: '(?i)a' }, else: text }, {}],
    [{ oneOf: [{ pattern: '(?i)a' }, { pattern: 'b' }] }, { anyOf: [{}, { pattern: 'b' }] }],
    [{ oneOf: [text, ref('Gone')] }, { anyOf: [text, {}] }],
    [{ patternProperties: { '(': text }, additionalProperties: false }, { additionalProperties: true }],
  ])('%j', (flawed, kept) => {
    expect(convert(ref('A'), { A: { ...flawed, maxLength: 5 } })).toEqual({
      schema: { name: 'A', ...kept, maxLength: 5 },
      warnings: [expect.stringMatching(/^#\/components\/schemas\/A/)],
    })
  })
})

describe('patterns', () => {
  test.each([
    [String.raw`^[\w\_]+\-\:$`, 'a_-:', 'a_:'],
    [String.raw`^[\w-.]+$`, 'a-.', 'a,'],
    [String.raw`^[+-\d]$`, '-', ','],
    [String.raw`\A\d+\z`, '12', 'A12z'],
    ['^[[:alpha:]_]+$', 'aZ_', ':]'],
    [String.raw`^\p{Alnum}\p{L}$`, '1é', 'éé'],
    ['^{a}]{2}$', '{a}]]', 'a]]'],
    [String.raw`^(?P<n>\x{41})$`, 'A', 'x'],
    ['/^a+$/', 'aa', '/aa/'],
    [String.raw`^\p{L}+$/u`, 'é', '1'],
    [String.raw`^a\/i`, 'a/i', 'a'],
    ['^a/', 'a/b', 'a'],
    [String.raw`^[^\000-\037]+$`, 'a 0', 'a\x1f'],
    [String.raw`^\\A[a\-z]$`, '\\A-', '\\Ab'],
  ])('%s keeps its meaning', (source, good, bad) => {
    const pattern = new RegExp(convert({ pattern: source }).schema.pattern, 'u')
    expect([pattern.test(good), pattern.test(bad)]).toEqual([true, false])
  })

  test.each(['(?i)^a$', '(?i:a)', '[a-z&&[^b]]', 'a++', String.raw`\h`, 'a{,3}', '[]a]', '/^a$/i', '^a$/i', 'a/gim'])(
    '%s is dropped',
    (pattern) => {
      expect(convert({ pattern })).toEqual({ schema: {}, warnings: [expect.stringContaining('"pattern"')] })
    },
  )
})

describe('bytes', () => {
  const png = { type: 'string', contentMediaType: 'image/png' }
  const file = { ...png, format: 'binary' }

  test.each([
    ['image/png', undefined, bytes],
    ['application/octet-stream', png, file],
    ['application/octet-stream', { ...png, contentEncoding: 'base64' }, { ...png, contentEncoding: 'base64' }],
    ['application/vnd.openxmlformats-officedocument.wordprocessingml.document', undefined, bytes],
    ['text/plain', undefined, {}],
    ['multipart/form-data', { properties: { a: {} } }, { properties: { a: bytes } }],
    ['application/vnd.api+json; charset=utf-8', undefined, {}],
    ['application/json', { properties: { a: png } }, { properties: { a: png } }],
    [
      'multipart/form-data',
      { properties: { a: png, b: { items: png }, c: { anyOf: [png, { type: 'null' }] }, d: text } },
      { properties: { a: file, b: { items: file }, c: { anyOf: [file, { type: 'null' }] }, d: text } },
    ],
  ])('%s with %j', (mediaType, written, expected) => {
    expect(convert(written, {}, mediaType).schema).toEqual(expected)
  })
})

describe('an enum that does not fit its type', () => {
  test.each([
    [
      { type: 'integer', enum: ['1', 2], default: '1' },
      { type: 'integer', enum: [1, 2], default: 1 },
    ],
    [
      { type: 'boolean', enum: ['true'] },
      { type: 'boolean', enum: [true] },
    ],
    [
      { type: ['string', 'null'], enum: [1, null] },
      { type: ['string', 'null'], enum: ['1', null] },
    ],
    [
      { type: 'array', enum: ['a'], items: text },
      { type: 'array', items: { ...text, enum: ['a'] } },
    ],
    [
      { type: 'array', enum: ['a'] },
      { type: 'array', items: { enum: ['a'] } },
    ],
  ])('%j is read as its author meant', (written, schema) => {
    expect(convert(written)).toEqual({ schema, warnings: [] })
  })

  test('is otherwise ignored, with a warning', () => {
    expect(convert({ type: 'integer', enum: ['low'] })).toEqual({
      schema: { type: 'integer' },
      warnings: [expect.stringContaining('the "enum" cannot be used')],
    })
  })
})
