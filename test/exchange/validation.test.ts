import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { ExactNumber, parseExact } from '../../src/base/exact-json.ts'
import { schemaFaults } from '../../src/exchange/validation/check.ts'
import { matcherOf } from '../../src/exchange/validation/pattern.ts'
import { posting, UPSTREAM } from '../openapi/documents.ts'
import { arrayOf, int64, integer, object, ref, string, toolIn, unlessRefused, withBody } from './support.ts'

const field = (schema, schemas) => withBody(object({ v: schema }), { schemas })
const nest = (depth, leaf, wrap) => Array.from({ length: depth }).reduce(wrap, leaf)
const conditional = JSON.parse('{"if":{"required":["a"]},"then":{"required":["b"]}}')

test.each([
  [integer, 1, 1.5, '"v" must be an integer, not 1.5'],
  [integer, 10, '10', 'must be an integer, not "10"'],
  [{ type: ['string', 'null'] }, null, 1, 'must be a string or null'],
  [{ type: 'number' }, 1, Number.NaN, 'must be a number, not NaN'],
  [{ ...string, enum: ['a', 'b'] }, 'a', 'c', 'must be one of "a", "b", not "c"'],
  [{ const: { a: 1, b: 2 } }, { b: 2, a: 1 }, { a: 1 }, 'must be {"a":1,"b":2}'],
  [{ minimum: 1, exclusiveMaximum: 5 }, 1, 5, 'at least 1 and less than 5, not 5'],
  [{ multipleOf: 0.01 }, 19.99, 19.999, 'a multiple of 0.01'],
  [{ maxLength: 2 }, '😀😀', 'abc', 'at most 2 characters, not 3'],
  [{ minLength: 2 }, 'ab', '😀', 'at least 2 characters, not 1'],
  [{ pattern: '^a' }, 'ab', 'ba', 'must match the pattern ^a'],
  [{ ...string, format: 'email' }, 'for the API to judge', 1, 'a string'],
  [{ minItems: 1 }, [1], [], 'at least 1 item,'],
  [{ prefixItems: [string], items: integer }, ['a', 1], ['a', 'b'], '"v[1]" must be an integer'],
  [{ uniqueItems: true }, [1, '1', [1]], [{ a: 1, b: 2 }, 0, { b: 2, a: 1 }], 'items 0 and 2 are equal'],
  [{ contains: string }, [1, 'a'], [1], 'at least 1 "contains" item'],
  [arrayOf(object({ a: string }, ['a'])), [{ a: '' }], [{}], '"v[0].a" is required: give a string'],
  [object({ name: string }, [], { additionalProperties: false }), {}, { nmae: '' }, 'Did you mean "name"?'],
  [{ patternProperties: { '^x-': integer }, additionalProperties: false }, { 'x-a': 1 }, { a: 1 }, 'must match ^x-'],
  [{ propertyNames: { maxLength: 1 } }, { a: 1 }, { ab: 1 }, '"v.ab" is not an allowed name: it must have at most 1'],
  [{ dependentRequired: { a: ['b'] } }, { b: 1 }, { a: 1 }, '"v.b" is required with "a"'],
  [{ dependentSchemas: { a: { required: ['b'] } } }, {}, { a: 1 }, '"v.b" is required'],
  [{ maxProperties: 1 }, { a: 1 }, { a: 1, b: 2 }, 'at most 1 field,'],
  [{ not: { required: ['a', 'b'] } }, { a: 1 }, { a: 1, b: 2 }, 'must not have "a" together with "b"'],
  [conditional, {}, { a: 1 }, '"v.b" is required'],
  [{ not: { ...conditional, if: { anyOf: [conditional.if, string] } } }, { a: 1 }, {}, 'must not match'],
  [{ required: ['constructor'] }, { constructor: 1 }, {}, '"v.constructor" is required'],
])('%j takes %j and refuses %j', (schema, good, bad, message) => {
  const made = field(schema)
  expect(JSON.parse(made.send({ v: good }).body)).toEqual({ v: good })
  expect(made.refusal({ v: bad })).toContain(message)
})

test('faults come all at once, up to a bound', () => {
  const made = withBody(object({ a: string, b: arrayOf(integer) }, ['a']))
  expect(made.refusal({ b: ['x'], c: 1 })).toMatch(/"c" is not an argument.*"a" is required.*"b\[0\]" must/s)
  const flood = made.refusal({ a: '', b: Array(100_000).fill('x'.repeat(1000)) })
  expect(flood).toContain('There are more faults.')
  expect(flood.length).toBeLessThan(2000)
})

test('any value can be checked against a schema', () => {
  expect(schemaFaults(object({ a: string }), { a: 1 }, 'x-tool')).toEqual(['"x-tool.a" must be a string, not 1.'])
  expect(schemaFaults({ type: 'string', pattern: '(' }, 'a', '')).toEqual([])
})

describe('unions', () => {
  const post = object({ via: { const: 'post' }, code: string }, ['via', 'code'])
  const pickup = object({ via: { const: 'pickup' }, slot: integer }, ['via', 'slot'])

  test('a message speaks of the variant that was meant', () => {
    const made = field({ oneOf: [post, pickup, string] })
    expect(made.refusal({ v: { via: 'pickup' } })).toMatch(/: "v.slot" is required: give an integer.$/)
    expect(made.refusal({ v: { via: 'drone' } })).toContain('"v.via" must be one of "post", "pickup", not "drone"')
    expect(made.refusal({ v: 1 })).toContain('"v" must be an object or a string, not 1')
    const either = withBody(object({ a: string, b: string }, [], { anyOf: [{ required: ['a'] }, { required: ['b'] }] }))
    expect(either.refusal()).toMatch(/\(1\) "a" is required.*\(2\) "b" is required/)
  })

  test('overlapping oneOf branches take a value', () => {
    expect(field({ oneOf: [object({ a: string }), object({ b: string })] }).send({ v: {} }).body).toBe('{"v":{}}')
  })

  test('a closed part takes the fields of its allOf siblings, but not those of another variant', () => {
    const closed = (properties) => object(properties, [], { additionalProperties: false })
    const variant = (properties) => ({ ...closed(properties), allOf: [closed({ id: string })] })
    const made = field({ oneOf: [variant({ a: string }), variant({ b: string })] })
    expect(made.send({ v: { id: '1', b: '2' } }).body).toBe('{"v":{"id":"1","b":"2"}}')
    expect(made.refusal({ v: { a: '1', b: '2' } })).toContain('is not a known field')
  })

  test('a nested read-only field is never required', () => {
    const made = field({ allOf: [object({ id: { ...string, readOnly: true } }), { required: ['id'] }] })
    expect(made.send({ v: {} }).body).toBe('{"v":{}}')
  })
})

describe('numbers', () => {
  const big = '9223372036854775807'

  test('an int64 in a digit string becomes a number at any depth, leaving the arguments alone', () => {
    const args = { v: [{ id: big, name: big, small: '7' }] }
    const made = field(arrayOf(object({ id: { anyOf: [int64, { type: 'null' }] }, name: string, small: int64 })))
    expect(made.send(args).body).toBe(`{"v":[{"id":${big},"name":"${big}","small":7}]}`)
    expect(args.v[0].id).toBe(big)
    for (const v of ['007', '1.0', '1e3', '-0', ' 1', '']) expect(field(int64).refusal({ v })).toContain('an integer')
  })

  test('digits stay a string where a string is allowed', () => {
    expect(field({ oneOf: [int64, string] }).send({ v: big }).body).toBe(`{"v":"${big}"}`)
    const variants = field({ anyOf: [object({ name: string }), object({ id: int64 })] })
    expect(variants.send({ v: { id: big } }).body).toBe(`{"v":{"id":${big}}}`)
  })

  test('long numbers keep every digit and are still checked', () => {
    const text = `{"v":[${big},9223372036854775806,0.10000000000000000001]}`
    expect(field({ ...arrayOf({ type: 'number' }), uniqueItems: true }).send(parseExact(text)).body).toBe(text)
    expect(field(integer).refusal({ v: new ExactNumber('1.00000000000000000001') })).toContain('an integer')
    expect(field({ ...int64, maximum: 10 }).refusal({ v: big })).toContain('at most 10')
    expect(field({ multipleOf: 2 }).refusal({ v: new ExactNumber(big) })).toContain('a multiple of 2')
    const listed = field({ ...int64, enum: [new ExactNumber(big)] })
    expect(listed.send({ v: big }).body).toBe(`{"v":${big}}`)
    expect(listed.refusal({ v: '9223372036854775806' })).toContain(`must be ${big}`)
  })
})

// Each of these would run for years, or hours, if the work grew as it does in a plain validator.
describe('hostile input', () => {
  test('__proto__ is an ordinary key', () => {
    const made = withBody({ type: 'object', additionalProperties: { type: 'object', additionalProperties: int64 } })
    const args = JSON.parse('{"__proto__":{"__proto__":"1","polluted":"2"}}')
    expect(made.send(args).body).toBe('{"__proto__":{"__proto__":1,"polluted":2}}')
    expect({}.polluted).toBeUndefined()
    expect(field(string).refusal(args)).toContain('"__proto__" is not an argument')
  })

  test.each([
    ['^(a+)+$', `${'a'.repeat(100)}!`],
    ['^(\\w|\\d)*$', `${'1'.repeat(100)}!`],
    ['^a*a*a*a*a*b$', 'a'.repeat(10_000)],
    ['\\s+$', `${' '.repeat(1_000_000)}x`],
    ['^(?:a?){60}a{60}b$', 'a'.repeat(60)],
  ])('the pattern %s does not backtrack', (pattern, v) => {
    expect(field({ pattern }).refusal({ v })).toContain('must match the pattern')
  })

  test('a risky pattern that has no linear form is left to the API, and a safe one is not', () => {
    expect(matcherOf('^(?=(a+)+$)')(`${'a'.repeat(100)}!`)).toBeUndefined()
    expect(matcherOf('^(?=.*\\d)(?=.*[A-Z]).{8,}$')('a'.repeat(100))).toBe(false)
  })

  test('both engines agree', async () => {
    const patterns = ['^([a-c]+-?)+$', '(a|ab)*\\s+c', '^(\\p{L}+ )*.$', '^[^\\]-]+(-\\w+){1,3}$']
    const texts = fc.string({ unit: fc.constantFrom(...'abc- é\u00a0\n😀'), maxLength: 12 })
    for (const pattern of patterns) {
      const [matches, native] = [matcherOf(pattern), new RegExp(pattern, 'u')]
      await fc.assert(
        fc.property(texts, (text) => matches(text) === native.test(text)),
        { seed: 1, numRuns: 300 },
      )
    }
  })

  test.each(['anyOf', 'allOf'])('a recursive %s is decided once for each level', (keyword) => {
    const schemas = { N: { [keyword]: ['a', 'b'].map((key) => object({ next: ref('N'), [key]: int64 }, [key])) } }
    const made = field(ref('N'), schemas)
    const chain = (leaf) => nest(120, leaf, (next) => ({ next, a: '1', b: '2' }))
    expect(made.send({ v: chain({ a: 1, b: 2 }) }).body).toContain('{"a":1,"b":2}')
    expect(made.refusal({ v: chain({}) }).length).toBeLessThan(6000)
  })

  test.each(['anyOf', 'allOf'])('references that double under %s are followed once', (keyword) => {
    const levels = Array.from({ length: 60 }, (_, at) => [
      `L${at}`,
      { [keyword]: [ref(`L${at + 1}`), { allOf: [ref(`L${at + 1}`)], minProperties: 0 }] },
    ])
    const schemas = { ...Object.fromEntries(levels), L60: object({ a: string }, ['a']) }
    expect(withBody(ref('L0'), { schemas }).refusal({ a: 1 })).toContain('"a" must be a string')
  })

  test('uniqueItems is linear', () => {
    const v = Array.from({ length: 100_000 }, (_, id) => ({ id }))
    expect(field({ uniqueItems: true }).refusal({ v: [...v, { id: 99_999 }] })).toContain('items 99999 and 100000')
  })
})

test.each([
  [{ pattern: '^[\\w.@+-]+$' }, 'José', true, false],
  [{ pattern: '^[^\\W\\d_]+$' }, '山田', true, false],
  [{ pattern: '^\\b[^\\W\\d]\\w*\\b$' }, '_größé', true, false],
  [{ pattern: '^[А-Я]\\w+$' }, 'Иван', true, false],
  [{ pattern: '^[a-z]\\w+$' }, 'Иван', false, false],
  [{ pattern: '^\\d{2}$' }, '٤٢', true, false],
  [{ pattern: '^\\d{2}$' }, '4é', false, false],
  [{ pattern: '^\\w+$' }, '../é', false, false],
  [{ pattern: '^[a-z]+$' }, 'josé', false, false],
  [{ pattern: '\\bid\\b' }, 'valid\n', false, false],
  [{ not: { pattern: '\\badmin\\b' } }, 'administrator', true, true],
  [{ not: { pattern: '^\\d+$' } }, 'José', true, true],
])('%j takes %s at a gateway: %s, and in an app: %s', (schema, name, ...expected) => {
  const document = { paths: { '/a': posting(object({ name: { ...string, ...schema } })) } }
  const takes = (upstream) => unlessRefused(() => toolIn(document, upstream).send({ name })) !== undefined
  expect([takes(UPSTREAM), takes(undefined)]).toEqual(expected)
})

test('the keys of a map may be listed as integers', () => {
  const { send, refusal } = withBody(object({ v: { propertyNames: { type: 'integer', enum: [1, 2] } } }))
  expect(send({ v: { 1: 'a' } }).body).toBe('{"v":{"1":"a"}}')
  expect(refusal({ v: { 3: 'a' } })).toContain('is not an allowed name')
})

test("a setting's pattern takes no other script", () => {
  expect(schemaFaults({ type: 'string', pattern: '^\\d+\\w$' }, '30日', 'life')).toHaveLength(1)
})

test('an integer becomes digits where a 64-bit one is written as a string', () => {
  const { send, refusal } = withBody(object({ ttl: { ...string, format: 'int64' }, name: string }))
  expect(send({ ttl: 60 }).body).toBe('{"ttl":"60"}')
  expect(send(parseExact('{"ttl":9007199254740993}')).body).toBe('{"ttl":"9007199254740993"}')
  for (const args of [{ ttl: 1.5 }, { name: 60 }]) expect(refusal(args)).toContain('must be a string')
})
