import * as fc from 'fast-check'
import { expect, onTestFinished, test, vi } from 'vitest'
import { parseFields } from '../../src/exchange/result/fields.ts'
import { KeptAnswers } from '../../src/exchange/result/kept.ts'
import { answer, texts } from './support.ts'

const limits = { resultCharacters: 400 }
const LOG = Array.from({ length: 500 }, (_, at) => `step ${at + 1} ${at % 200 === 150 ? 'ERROR (disk)' : 'ok'}\n`).join(
  '',
)
const ISSUES = Array.from({ length: 100 }, (_, id) => ({ id, title: id === 70 ? 'Café <b>' : `Issue ${id}` }))
const log = answer(LOG, { type: 'text/plain' })
const page = answer(JSON.stringify({ total: 100, items: ISSUES }, null, 1).replace('é', '\\u00e9'))

const nextIn = (note = '') =>
  JSON.parse(/repeat the call with _fields (\[".*?"\])(?: or |\.)/.exec(note)?.[1] ?? 'null')

/** The body of each result, following the first way on that each note gives. */
function readOn(response, first = undefined) {
  const bodies = []
  let fields = first
  do {
    const [body, note] = texts(response, { limits, fields })
    expect(body.length).toBeLessThanOrEqual(limits.resultCharacters)
    bodies.push(body)
    fields = nextIn(note)
  } while (fields)
  return bodies
}

test('following the notes gives all of any text, once', () => {
  const line = fc.array(fc.constantFrom('a', ' ', '😀', '\r', 'x'.repeat(150)), { maxLength: 8 })
  const property = fc.property(fc.array(line, { maxLength: 12 }), (lines) => {
    const text = `log ${lines.map((pieces) => pieces.join('')).join('\n')}`
    const bodies = readOn(answer(text, { type: 'text/plain' }))
    expect(bodies.join('')).toBe(text)
    expect(bodies.every((body) => body.isWellFormed())).toBe(true)
  })
  fc.assert(property, { seed: 15, numRuns: 150 })
})

test('following the notes gives every item, with the same fields', () => {
  const [first, ...rest] = readOn(page, ['items.title']).map((body) => JSON.parse(body))
  expect([...first.items, ...rest.flat()]).toEqual(ISSUES.map(({ title }) => ({ title })))
})

test('a long string inside an item is reached too', () => {
  const response = answer(JSON.stringify([{ id: 1 }, { 'a/b': LOG }]))
  const [item, note] = texts(response, { limits, fields: ['offset=1'] })
  expect(nextIn(note)[0]).toBe('at=/1/a~1b')
  expect(JSON.parse(item)[0]['a/b'].slice(0, -1) + readOn(response, nextIn(note)).join('')).toBe(LOG)
})

test.each([
  [log, ['last=2'], 'step 499 ok\nstep 500 ok\n', 'It shows lines 499 to 500 of 500.'],
  [log, ['offset=499:5'], '500 ok\n', 'It shows lines 500 to 500 of 500.'],
  [log, ['match=error (', 'last=1'], '351: step 351 ERROR (disk)\n', '"error (" is in 2 of 500 lines. It shows 1.'],
  [page, ['last=1'], '[{"id":99,"title":"Issue 99"}]', 'At /items: It shows items 99 to 99 of 100, numbered from 0.'],
  [page, ['match=CAFÉ'], '[{"id":70,"title":"Caf\\u00e9 <b>"}]', expect.stringContaining('numbered from 0: 70.')],
  [page, ['items.id', 'match="id":42'], '[{"id":42}]', expect.stringContaining('is in 1 of 100 items')],
  [page, ['items.id', 'match=café'], '[{"id":70}]', expect.stringContaining('is in 1 of 100 items')],
  [page, ['items.id', 'at=/items/70', 'match=70'], '{"id":70}', expect.stringContaining('is in 1 of 1 members')],
  [page, ['at=/items/3/title'], 'Issue 3', expect.stringContaining('At /items/3/title')],
])('a part is picked (%#)', (response, fields, body, note) => {
  expect(texts(response, { limits, fields })).toEqual([body, note])
})

test('too many lines from the end keep the end, and many matches go on', () => {
  expect(texts(log, { limits, fields: ['last=400'] })[0]).toMatch(/^step 4\d\d ok\n.*step 500 ok\n$/s)
  expect(readOn(log, ['match=ok']).join('').match(/\n/g)).toHaveLength(498)
})

test('a match in a long line is shown with the offset of its surroundings', () => {
  const response = answer(`${'a'.repeat(5000)}needle${'b'.repeat(5000)}`, { type: 'text/plain' })
  const [, offset] = /^1 \((offset=0:\d+)\): …a+needleb+…\n$/.exec(
    texts(response, { limits, fields: ['match=needle'] })[0],
  )
  expect(texts(response, { limits, fields: [offset] })[0]).toContain('needle')
})

test('a part that is not there says so, and a short error is shown whole', () => {
  expect(texts(log, { fields: ['offset=500'] })).toEqual(['Nothing is there: it has 500 lines.'])
  expect(texts(page, { fields: ['at=/rows/0'] })).toEqual(['The answer has nothing at /rows.'])
  expect(texts(answer('"Gone"', { status: 404 }), { fields: ['match=x'] })[0]).toBe('"Gone"')
})

test.each([['offset=-1'], ['last=0'], ['match='], ['at=items'], ['last=1', 'last=2']])(
  '%s is refused',
  (...entries) => {
    expect(() => parseFields(entries)).toThrow('Argument "_fields"')
  },
)

test('a write offers the rest only once its answer is kept', () => {
  const noteWith = (keep) => texts(log, { limits, method: 'POST', keep })[1]
  expect(noteWith(() => true)).toContain('the write is not sent again')
  for (const keep of [undefined, () => false]) expect(noteWith(keep)).not.toContain('repeat the call')
})

test('a kept answer is only for the same caller, tool and arguments', () => {
  const kept = new KeptAnswers()
  expect(kept.slot('ada', 'run', { a: 1, b: 2 }).keep(log)).toBe(true)
  expect(kept.slot(undefined, 'run', {}).keep(log)).toBe(false)
  expect(Buffer.from(kept.slot('ada', 'run', { b: 2, a: 1 }).recall().body).toString()).toBe(LOG)
  for (const slot of [
    kept.slot('bob', 'run', { a: 1, b: 2 }),
    kept.slot('ada', 'stop', { a: 1, b: 2 }),
    kept.slot('ada', 'run', { a: 1 }),
  ])
    expect(slot.recall).toThrow('Nothing was sent')
})

test('kept answers give way to newer ones, and to time', () => {
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  const kept = new KeptAnswers()
  const [first, second] = ['first', 'second'].map((tool) => kept.slot('ada', tool, {}))
  for (const slot of [first, second]) slot.keep({ ...log, body: new Uint8Array(33 * 1024 * 1024) })
  expect(first.recall).toThrow('none is kept')
  expect(second.recall().status).toBe(200)
  vi.advanceTimersByTime(10 * 60_000)
  expect(second.recall).toThrow('none is kept')
})
