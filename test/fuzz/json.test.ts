import * as fc from 'fast-check'
import { visit } from 'jsonc-parser'
import { expect, test } from 'vitest'
import { parseExact, stringifyExact } from '../../src/base/exact-json.ts'
import { parseText } from '../../src/base/parse-text.ts'
import { cutJson } from '../../src/exchange/result/cut.ts'
import { parseFields } from '../../src/exchange/result/fields.ts'
import { JsonText } from '../../src/exchange/result/json-text.ts'
import { project } from '../../src/exchange/result/project.ts'
import { checkFor } from '../../src/gateway/body-checks.ts'
import { Redactor } from '../../src/oversight/redaction/redactor.ts'
import { chunkSizes, damaged, holds, inChunks, soup, TIMEOUT, unlessRefused } from './support.ts'

// JSON as it may be written, not as `JSON.stringify` would: with layout, escapes, repeated keys and long numbers.

const space = fc.constantFrom('', '', ' ', '\n\t', '\r\n')
const number = fc
  .tuple(
    fc.constantFrom('', '-'),
    fc.constantFrom('0', '7', '999999999999999', '9007199254740993', '123456789012345678901234567890'),
    fc.constantFrom('', '', '.0', '.5', '.10000000000000001', '.000000000000000000001'),
    fc.constantFrom('', '', 'e1', 'E+21', 'e-99', 'e308', 'e-324', 'E400'),
  )
  .map((parts) => parts.join(''))
const IN_STRING = ['a', ' ', '\\"', '\\\\', '\\n', '\\u0041', '\\ud83d', '😀', 'é', ...'{}[]:,', '12345678901234567890']
const string = soup(IN_STRING, 8).map((text) => `"${text}"`)
const NAMES = ['a', 'b', 'a.b', '', 'pin', 'PIN', 'p\\u0069n', 'pins', '__proto__', '_method', '\\u005fmethod', '\\\\']
const key = fc.constantFrom(...NAMES.map((name) => `"${name}"`))
const spaced = (inner) => fc.tuple(space, inner, space).map((parts) => parts.join(''))
const listOf = (item, [open, close]) => fc.array(item, { maxLength: 4 }).map((items) => open + items.join() + close)
const memberOf = (value) => fc.tuple(spaced(key), value).map((pair) => pair.join(':'))
const scalar = fc.oneof(number, string, fc.constantFrom('true', 'false', 'null'))
const nested = (depth) => {
  if (depth === 0) return spaced(scalar)
  const inner = nested(depth - 1)
  return spaced(fc.oneof(scalar, listOf(inner, '[]'), { weight: 2, arbitrary: listOf(memberOf(inner), '{}') }))
}
const json = nested(3)
const nearlyJson = damaged(json, [...'{}[]:,"\\-.e0 \0\u00a0', '12345678901234567890', '\\u00'])

function parsed(text, reviver) {
  try {
    return { value: JSON.parse(text, reviver) }
  } catch {
    return undefined
  }
}

/** A number's value as digits and a power of ten, without rounding. */
function decimal(text) {
  const [, sign, whole, fraction = '', power = 0] = /^(-?)(\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(text)
  const digits = (whole + fraction).replace(/0+$/, '')
  return Number(digits) === 0 ? 'zero' : `${sign}${BigInt(digits)}e${Number(power) + whole.length - digits.length}`
}
const exactly = (text) =>
  JSON.stringify(JSON.parse(text, (_key, value, { source }) => (typeof value === 'number' ? [decimal(source)] : value)))

test('exact JSON accepts what JSON.parse does, and changes no number', TIMEOUT, () =>
  holds(300, nearlyJson, fc.constantFrom(Infinity, 50), (text, depth) => {
    if (!parsed(text)) return expect(() => parseExact(text, depth)).toThrow(SyntaxError)
    expect(exactly(stringifyExact(parseExact(text, depth)))).toBe(exactly(text))
  }),
)

test('a cut is JSON within its limit, and all of it unless it names a gap', TIMEOUT, () =>
  holds(300, nearlyJson, fc.integer({ min: 2, max: 150 }), (text, limit) => {
    const read = JsonText.from(text)
    expect(read !== undefined).toBe(parsed(text) !== undefined)
    const cut = read && cutJson(read, limit)
    if (!cut) return
    expect(cut.text.length).toBeLessThanOrEqual(limit)
    expect(exactly(cut.text) === exactly(text) || cut.gaps.length > 0).toBe(true)
  }),
)

const fields = fc.array(soup(['a', 'b', 'pin', '.', '.', '*', '[]', '__proto__', 'at=/', 'offset=1'], 3), {
  maxLength: 3,
})

test('what broke off anywhere is closed to JSON, and can be cut and projected', TIMEOUT, () =>
  holds(300, json, fc.nat(), fields, fc.integer({ min: 2, max: 80 }), async (text, place, paths, limit) => {
    const read = JsonText.from(text.slice(0, place % (text.length * 2)), true)
    if (!read) return
    const wanted = await unlessRefused(() => parseFields(paths))
    const results = [read.whole, cutJson(read, limit)?.text, wanted && project(read, wanted).text]
    for (const result of results) if (result !== undefined) expect(parsed(result), result).toBeDefined()
    if (wanted) expect(exactly(results[2])).toBe(exactly(project(JsonText.from(read.whole), wanted).text))
  }),
)

test('redaction takes out what a reviver would, within a string of JSON too', TIMEOUT, () =>
  holds(300, listOf(memberOf(json), '{}'), (text) => {
    const expected = (left) => JSON.stringify(JSON.parse(text, (name, value) => (/^pin$/i.test(name) ? left : value)))
    const redacted = (source) => JSON.parse(new Redactor(['pin']).inJson(source))
    expect(JSON.stringify(redacted(text))).toBe(expected(undefined))
    expect(JSON.stringify(JSON.parse(redacted(JSON.stringify([text]))[0]))).toBe(expected('[withheld]'))
  }),
)

test('a streamed body is refused just when JSON.parse finds an overriding key at its top', TIMEOUT, () =>
  holds(200, json, chunkSizes, (text, sizes) => {
    const check = checkFor('application/json', () => false)
    const isRefused = inChunks(Buffer.from(text), sizes).some(check)
    expect(isRefused).toBe(Object.hasOwn(JSON.parse(text) ?? {}, '_method'))
  }),
)

test('a file is refused just when one of its objects repeats a key', TIMEOUT, () =>
  holds(300, listOf(json, '[]'), async (text) => {
    const open = []
    let repeats = false
    visit(text, {
      onObjectBegin: () => void open.push(new Set()),
      onObjectEnd: () => void open.pop(),
      onObjectProperty(name) {
        repeats ||= open.at(-1).has(name)
        open.at(-1).add(name)
      },
    })
    const read = parseText(text, 'a.json', 'INVALID_DOCUMENT')
    await (repeats ? expect(read).rejects.toThrow('repeats the key') : expect(read).resolves.toBeInstanceOf(Array))
  }),
)

const IN_YAML = [
  ...['a: ', 'b: ', '- ', '? ', '\n', '\n  ', '\r\n', '[', ']', '{', '}', ', ', '"', "'", ' #', '|\n ', '---\n', '\t'],
  ...['&x ', '*x ', '<<: ', '!!int ', '!!binary ', '__proto__: ', '1.0', '0x1F', '.inf', '12345678901234567890', '~'],
]

test('a file is read to plain data or refused with a code', TIMEOUT, () =>
  holds(400, fc.oneof(soup(IN_YAML), nearlyJson), fc.constantFrom('a.yaml', 'a.json', 'a'), async (text, name) => {
    const value = await unlessRefused(() => parseText(text, name, 'INVALID_DOCUMENT'))
    JSON.stringify(value, (_key, each) => {
      const isData = Object(each) !== each || Array.isArray(each) || Object.getPrototypeOf(each) === Object.prototype
      expect(isData).toBe(true)
      return each
    })
  }),
)
