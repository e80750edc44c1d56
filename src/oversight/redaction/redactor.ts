import { endOfString } from '../../base/exact-json.ts'
import { JsonText, nameOf } from '../../exchange/result/json-text.ts'

/** How often JSON may stand within a string within JSON. */
const MOST_LAYERS = 6
export const PLACEHOLDER = '[withheld]'
const COLON = /[ \t\n\r]*:[ \t\n\r]*/y
const COMMA = /[ \t\n\r]*,[ \t\n\r]*/y
/** How base64 begins where it holds an object or a list. APIs give files so, and cursors and JWTs. */
const OPENS_BASE64 = /^(?:data:[^,]*,|Bearer )?(?=e[wy]|W[w3yz]|77u\/)/
const MAY_HOLD_MEMBERS = /[\\']|^"(?:e[wy]|W[w3yz]|77u|data:|Bearer )/

const endOf = (pattern: RegExp, text: string, start: number) => {
  pattern.lastIndex = start
  return pattern.test(text) ? pattern.lastIndex : undefined
}

/** Text with every layer of JSON's escapes undone, for searching only. */
function unescaped(text: string): string {
  let plain = text
  for (let layer = 0; layer < MOST_LAYERS && plain.includes('\\u'); layer++)
    plain = plain.replace(/\\u([\da-f]{4})/gi, (_escape, code) => String.fromCharCode(Number.parseInt(code, 16)))
  return plain.replace(/\\+[nrt](?=\W)|\\+/g, '')
}

interface Names {
  /** From each spelling, in lower case, to the name as it was configured. */
  readonly bySpelling: ReadonlyMap<string, string>
  readonly anywhere: RegExp
  readonly asKey: RegExp
}

const compiled = new WeakMap<readonly string[], Names>()

function namesOf(fields: readonly string[]): Names {
  const known = compiled.get(fields)
  if (known) return known
  // UTF-8 is often labelled as Latin-1.
  const misread = (name: string) => new TextDecoder('latin1').decode(Buffer.from(name))
  const bySpelling = new Map(fields.flatMap((name) => [name, misread(name)].map((each) => [each.toLowerCase(), name])))
  const any = [...bySpelling.keys()].map((name) => unescaped(name).replace(/[$()*+.?[\]^{|}]/g, '\\$&')).join('|')
  const names = {
    bySpelling,
    anywhere: new RegExp(`(?:${any})(?![a-z])`, 'i'),
    asKey: new RegExp(`["'](${any})["']\\s*(?::|=>)`, 'i'),
  }
  compiled.set(fields, names)
  return names
}

/** Takes the named fields out of one answer. Names match in any case. All else stays as it was written. */
export class Redactor {
  /** The fields that it has come upon so far. */
  readonly found = new Set<string>()
  /** Whether it has changed a string, and not only left members out. */
  hasChangedText = false
  readonly #names: Names

  constructor(fields: readonly string[]) {
    this.#names = namesOf(fields)
  }

  /** Whether this is the name of a field, which then counts as found. */
  withholds(name: string): boolean {
    const field = this.#names.bySpelling.get(name.toLowerCase())
    if (field !== undefined) this.found.add(field)
    return field !== undefined
  }

  /** Whether text that is no JSON names a field, and so may give its value. */
  isNamedIn(text: string): boolean {
    return this.#names.anywhere.test(text) || this.#names.anywhere.test(unescaped(text))
  }

  /** Undefined unless `text` is JSON. It goes from string to string, so no depth is too great. */
  inJson(text: string, layer = 0): string | undefined {
    const json = JsonText.from(text)
    if (!json) return undefined
    const kept: string[] = []
    let from = 0
    const keepUpTo = (end: number) => end > from && kept.push(text.slice(from, end))
    for (let start = text.indexOf('"'); start !== -1; ) {
      let end = endOfString(text, start)
      const written = text.slice(start, end)
      const value = endOf(COLON, text, end)
      if (value !== undefined && this.withholds(nameOf(written))) {
        keepUpTo(layer > 0 ? value : start)
        end = json.endOf(value)
        const next = layer > 0 ? end : endOf(COMMA, text, end)
        // A string may be written back whole, and the placeholder is what stops that.
        if (layer > 0) kept.push(JSON.stringify(PLACEHOLDER))
        // The last member takes the comma before it along.
        if (next === undefined) kept.push(withoutLastComma(kept.pop() as string))
        from = end = next ?? end
      } else if (MAY_HOLD_MEMBERS.test(written)) {
        const string = nameOf(written)
        const safe = this.inString(string, layer + 1)
        if (safe !== string) {
          this.hasChangedText = true
          keepUpTo(start)
          kept.push(JSON.stringify(safe))
          from = end
        }
      }
      start = text.indexOf('"', end)
    }
    return from === 0 ? text : kept.join('') + text.slice(from)
  }

  /** A string may be JSON itself. One that only quotes some, as a message or a log line does, is withheld whole. */
  inString(text: string, layer = 0): string {
    const asJson = layer < MOST_LAYERS && /^\s*[[{"]/.test(text) ? this.inJson(text, layer) : undefined
    if (asJson !== undefined) return asJson
    const encoded = OPENS_BASE64.test(text) ? text.replace(OPENS_BASE64, '').split('.', 2) : []
    const decoded = encoded.map((part) => Buffer.from(part, 'base64'))
    const name = this.#names.asKey.exec(unescaped([text, ...decoded].join()))?.[1]
    if (name === undefined) return text
    if (!this.withholds(name)) this.found.add(name)
    return PLACEHOLDER
  }
}

function withoutLastComma(text: string): string {
  const trimmed = text.trimEnd()
  return trimmed.endsWith(',') ? trimmed.slice(0, -1) : trimmed
}
