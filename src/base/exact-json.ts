import { limitExceeded } from './limits.ts'

// Stands before a number's digits while it travels through the built-in parser as a string. No input can guess it.
const MARK = `exact-${Math.random().toString(36).slice(2)}${Math.random().toString(36).slice(2)}:`
const MARKED = new RegExp(`"${MARK}([-+.\\deE]+)"`, 'g')
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?$/
// A double holds any 15 digits, so only a longer run or a large exponent can lose something.
const MAY_LOSE_DIGITS = /\d(?:[\d.]{15}|[eE][-+]?\d{3})/

/** An object, an array, a key and an `ExactNumber` each take about the memory of this many plain values. */
const HEAVY = 4

/** A JSON number that a double cannot hold. `text` is the number as it was written. */
export class ExactNumber {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }

  toString(): string {
    return this.text
  }

  toJSON(): string {
    if (!writing) return this.text
    marks++
    return MARK + this.text
  }
}

let writing = false
let marks = 0

/** The number that `text` spells, as a double where that prints the same digits. */
export function numberFrom(text: string): number | ExactNumber {
  return MAY_LOSE_DIGITS.test(text) && String(Number(text)) !== text ? new ExactNumber(text) : Number(text)
}

/** The index just past the string whose opening quote is at `start`. */
export function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0
    while (text.charCodeAt(quote - 1 - backslashes) === 92) backslashes++
    if (backslashes % 2 === 0) return quote + 1
  }
  return text.length
}

/**
 * `JSON.parse`, except that a number which would lose digits becomes an `ExactNumber`.
 * Throws a `SyntaxError` for bad JSON, and LIMIT_EXCEEDED past `maxDepth` levels or `maxValues` values.
 */
export function parseExact(
  text: string,
  maxDepth = Number.POSITIVE_INFINITY,
  maxValues = Number.POSITIVE_INFINITY,
): unknown {
  // Most texts are too small to pass a limit, and hold no long number.
  if (text.length * HEAVY <= maxValues && opensAtMost(text, maxDepth) && !MAY_LOSE_DIGITS.test(text))
    return JSON.parse(text)
  let marked = ''
  let copied = 0
  let depth = 0
  let values = 0
  for (let at = 0; at < text.length; ) {
    const code = text.charCodeAt(at)
    if (code === 34) at = endOfString(text, at)
    else if (code === 45 || (code >= 48 && code <= 57)) {
      const start = at
      do at++
      while (isNumberPart(text.charCodeAt(at)))
      if (at - start < 5) continue
      const digits = text.slice(start, at)
      if (typeof numberFrom(digits) === 'number' || !NUMBER.test(digits)) continue
      marked += `${text.slice(copied, start)}"${MARK}${digits}"`
      copied = at
      values += HEAVY
    } else {
      if ((code === 91 || code === 123) && ++depth > maxDepth) throw limitExceeded('Nesting', 'requestDepth', maxDepth)
      if (code === 93 || code === 125) depth--
      if (code === 44) values++
      else if (code === 58 || code === 91 || code === 123) values += HEAVY
      at++
    }
    if (values > maxValues) throw limitExceeded('The number of JSON values', 'requestValues', maxValues)
  }
  // Parsing the text as given also refuses what marking would hide, such as a number used as a key.
  const parsed: unknown = JSON.parse(text)
  if (copied === 0) return parsed
  return JSON.parse(marked + text.slice(copied), (_key, value) =>
    typeof value === 'string' && value.startsWith(MARK) ? new ExactNumber(value.slice(MARK.length)) : value,
  )
}

function opensAtMost(text: string, most: number): boolean {
  let count = 0
  for (const opening of '{[')
    for (let at = text.indexOf(opening); at !== -1; at = text.indexOf(opening, at + 1)) if (++count > most) return false
  return true
}

const isNumberPart = (code: number): boolean =>
  (code >= 48 && code <= 57) || code === 46 || code === 45 || code === 43 || code === 69 || code === 101

type Replacer = (key: string, value: unknown) => unknown

/** For values that an app's code made, in which `JSON.stringify` would refuse a BigInt and empty a `Map` or a `Set`. */
export const stringifyLoose = (given: unknown): string =>
  stringifyExact(given, undefined, (_key, value) => {
    if (typeof value === 'bigint') return new ExactNumber(`${value}`).toJSON()
    return value instanceof Map ? Object.fromEntries(value) : value instanceof Set ? [...value] : value
  })

/** `JSON.stringify`, writing each `ExactNumber` as the number that it is. */
export function stringifyExact(value: unknown, indent?: number, replacer?: Replacer): string {
  writing = true
  try {
    const before = marks
    const text = JSON.stringify(value, replacer, indent)
    return marks !== before ? text.replace(MARKED, '$1') : text
  } finally {
    writing = false
  }
}
