import { ExactNumber, numberFrom, stringifyExact } from '../../base/exact-json.ts'
import { isObject } from '../../base/json.ts'
import { type Schema, type SchemaType, typesOf } from '../../openapi/schema.ts'
import { Failure, failure, quote } from '../fault.ts'
import { isInteger, isMultiple, type JsonNumber } from '../number.ts'
import { choicesOf, partsOf } from '../object-shape.ts'
import { fingerprint } from './fingerprint.ts'
import { inAnyScript, type Matcher, matcherOf } from './pattern.ts'

/** Returns the value to send, or a `Failure`. */
type ScalarCheck = (value: unknown) => unknown

const DIGITS = /^(?:0|-?[1-9]\d*)$/
const TYPE_WORDS: Readonly<Record<SchemaType, string>> = {
  string: 'a string',
  number: 'a number',
  integer: 'an integer',
  boolean: 'a boolean',
  object: 'an object',
  array: 'an array',
  null: 'null',
}

export const isNumber = (value: unknown): value is JsonNumber => Number.isFinite(value) || value instanceof ExactNumber

export function typeOf(value: unknown): SchemaType | undefined {
  if (typeof value === 'string') return 'string'
  if (typeof value === 'boolean') return 'boolean'
  if (isNumber(value)) return isInteger(value) ? 'integer' : 'number'
  if (value === null) return 'null'
  return Array.isArray(value) ? 'array' : isObject(value) ? 'object' : undefined
}

/** What a schema takes, in a few words. Empty when it does not say. */
export const expectedOf = (schema: Schema): string =>
  [...new Set(partsOf(schema, true).flatMap(typesOf))].map((type) => TYPE_WORDS[type]).join(' or ')

/** Checks `type`, and turns a 64-bit integer into the number or the string of digits that is wanted. */
export function typeCheck(schema: Schema, wide: boolean): ScalarCheck | undefined {
  const types = typesOf(schema)
  if (types.length === 0) return undefined
  const allowed = new Set<SchemaType | undefined>(types.includes('number') ? [...types, 'integer'] : types)
  const choices = choicesOf(schema) ?? []
  const words = choices.length > 0 ? [] : types.map((type) => TYPE_WORDS[type])
  return (value) => {
    if (allowed.has(typeOf(value))) return value
    if (typeof value === 'string' && allowed.has('integer') && DIGITS.test(value))
      if (wide || !Number.isSafeInteger(Number(value))) return numberFrom(value)
    const digits = wide && allowed.has('string') && (Number.isSafeInteger(value) || value instanceof ExactNumber)
    if (digits && DIGITS.test(stringifyExact(value))) return stringifyExact(value)
    return new Failure([{ path: [], types: words, choices, got: value }])
  }
}

export function choiceCheck(schema: Schema): ScalarCheck | undefined {
  const choices = choicesOf(schema)
  if (!choices) return undefined
  const primitives = new Set(choices)
  const prints = new Set(choices.map((choice) => fingerprint(choice, new Map())))
  const hasContainers = choices.some(isContainer)
  return (value) => {
    if (primitives.has(value)) return value
    const comparable = isNumber(value) || (hasContainers && isContainer(value))
    if (comparable && prints.has(fingerprint(value, new Map()))) return value
    return new Failure([{ path: [], types: [], choices, got: value }])
  }
}

export const isContainer = (value: unknown): boolean => Array.isArray(value) || isObject(value)

export function numberCheck(schema: Schema): ScalarCheck | undefined {
  const { minimum, maximum, exclusiveMinimum: above, exclusiveMaximum: below, multipleOf } = schema
  const bounds = { 'at least': minimum, 'more than': above, 'at most': maximum, 'less than': below }
  const rules = Object.entries({ ...bounds, 'a multiple of': multipleOf }).filter(([, bound]) => bound !== undefined)
  if (rules.length === 0) return undefined
  const expected = rules.map((rule) => rule.join(' ')).join(' and ')
  return (value) => {
    if (!isNumber(value)) return value
    const near = Number(value)
    // A number that only rounds to a bound may lie on either side of it.
    const onBound = near === value && (near === above || near === below)
    const within =
      near >= (minimum ?? near) && near >= (above ?? near) && near <= (maximum ?? near) && near <= (below ?? near)
    if (within && !onBound && (!multipleOf || isMultiple(value, multipleOf))) return value
    return failure(() => `must be ${expected}, not ${quote(value)}`)
  }
}

export function stringCheck({ minLength = 0, maxLength = Infinity, pattern }: Schema) {
  if (minLength === 0 && maxLength === Infinity && pattern === undefined) return undefined
  const matches = pattern === undefined ? undefined : matcherOf(pattern)
  let matchesAbroad: Matcher | undefined
  return (value: unknown, { isForeign }: { readonly isForeign: boolean }): unknown => {
    if (typeof value !== 'string') return value
    // A character is one or two UTF-16 units, so most strings need no counting.
    if (value.length < minLength * 2 || value.length > maxLength) {
      const problem = countProblem(characterCount(value), minLength, maxLength, 'character')
      if (problem) return failure(problem)
    }
    if (matches?.(value) !== false) return value
    if (isForeign && /\P{ASCII}/u.test(value)) {
      matchesAbroad ??= matcherOf(inAnyScript(pattern as string))
      if (matchesAbroad(value) !== false) return value
    }
    return failure(() => `must match the pattern ${pattern}, not ${quote(value)}`)
  }
}

function characterCount(text: string): number {
  let count = 0
  for (let at = 0; at < text.length; count++) at += (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1
  return count
}

export function countProblem(count: number, least: number, most: number, noun: string): string | undefined {
  if (count >= least && count <= most) return undefined
  const [side, bound] = count < least ? ['least', least] : ['most', most]
  return `must have at ${side} ${bound} ${noun}${bound === 1 ? '' : 's'}, not ${count}`
}
