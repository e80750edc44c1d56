import { expect, test } from 'vitest'
import { JsonAnswer } from '../../src/exchange/result/json-answer.ts'
import { responseData } from '../../src/exchange/result/tool-result.ts'
import { answer, shape, texts } from './support.ts'

const TEXT = JSON.stringify([{ id: 1, name: 'Zoë "😀"\n', lone: '\ud800' }, { id: 2 }])

test.each([
  'application/json',
  'application/json; charset=iso-8859-1',
  'application/json; charset=unheard-of',
  'application/octet-stream',
  'text/plain',
  'image/png',
])('JSON held as text gives what its bytes give, when labelled %s', (type) => {
  const bytes = answer(TEXT, { type })
  const held = new JsonAnswer(bytes.status, bytes.headers, TEXT)
  for (const context of [{}, { fields: ['name'] }, { limits: { resultCharacters: 30 } }])
    expect(shape(held, context)).toEqual(shape(bytes, context))
  expect(responseData(held)).toEqual(responseData(bytes))
})

test('a copy has the body, and a copy with another body has nothing of the first', () => {
  const held = new JsonAnswer(200, { 'content-type': 'application/json' }, '{"key":"secret"}')
  expect(texts({ ...held, notes: ['Noted.'] })).toEqual(['{"key":"secret"}', 'Noted.'])
  expect(texts({ ...held, body: Buffer.from('{}') })).toEqual(['{}'])
})
