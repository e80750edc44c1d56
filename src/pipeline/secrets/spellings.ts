// Finds a text among bytes, however each of its characters is escaped, and in UTF-16 and UTF-32 too.

export const NO_MATCH = -1
/** The bytes end before it can be told. */
export const UNFINISHED = -2

/** UTF-16 and UTF-32 spell ASCII with up to three zero bytes to each character. */
const MOST_ZEROS = 3

const ENTITIES: Readonly<Record<string, string>> = {
  '&': 'amp',
  '<': 'lt',
  '>': 'gt',
  '"': 'quot',
  "'": 'apos',
  '+': 'plus',
  '/': 'sol',
  '=': 'equals',
}

const ESCAPE_MARKS: readonly number[] = [...Buffer.from('\\%&')]

/** Base64 is often wrapped. These are its line breaks in plain text, JSON, JSON within JSON, a URL and XML. */
const BREAKS = [
  '\r\n',
  '\n',
  '\\r\\n',
  '\\n',
  '\\\\r\\\\n',
  '\\\\n',
  '\\u000d\\u000a',
  '\\u000a',
  '%0d%0a',
  '%0a',
  '&#13;\n',
  '&#xd;\n',
  '&#13;&#10;',
  '&#xd;&#xa;',
  '&#10;',
  '&#xa;',
].map((each) => Buffer.from(each))
const OPENS_BREAK: readonly number[] = [...Buffer.from('\r\n'), ...ESCAPE_MARKS]
const [TAB, SPACE] = [9, 32]
const SHORTEST_WRAPPED_LINE = 32
const DEEPEST_INDENT = 256

interface Spellings {
  /** In lower case, and read in either. */
  readonly escaped: readonly Buffer[]
  readonly plain: readonly Buffer[]
}

function spell(character: string): Spellings {
  const code = character.codePointAt(0) as number
  const hex = (value: number, digits: number) => value.toString(16).padStart(digits, '0')
  const units = character.split('').map((unit) => hex(unit.charCodeAt(0), 4))
  const bytes = [...Buffer.from(character)].map((byte) => hex(byte, 2))
  const inCode = [
    units.map((unit) => `\\u${unit}`).join(''),
    `\\x${hex(code, 2)}`,
    ...(/[^\w\P{ASCII}]/u.test(character) ? [`\\${character}`] : []),
  ]
  const entities = [`#${code}`, `#0${code}`, `#x${hex(code, 2)}`, ENTITIES[character] ?? []].flat()
  const escaped = [
    // JSON within JSON, and a URL within a URL, escape the escapes.
    ...inCode.flatMap((once) => [JSON.stringify(once).slice(1, -1), once.replaceAll('\\', '\\\\'), once]),
    ...(character === '/' ? ['\\\\\\/'] : []),
    ...['%25', '%'].map((mark) => bytes.map((byte) => mark + byte).join('')),
    ...entities.flatMap((name) => [`&${name};`, `\\u0026${name};`]),
  ]
  const utf16 = Buffer.from(character, 'utf16le')
  const wide = [utf16, Buffer.from(utf16).swap16()].map((each) => Buffer.from(each.filter(Boolean)))
  return {
    escaped: [...new Set(escaped)].map((each) => Buffer.from(each)),
    plain: [Buffer.from(character), ...(code > 127 ? wide : character === ' ' ? [Buffer.from('+')] : [])],
  }
}

/** The escapes of the characters that are known so far, byte by byte. */
interface Escapes {
  readonly next: Escapes[]
  /** The character whose escape ends here. */
  code?: number
}

const known: Spellings[] = []
const escapes: Escapes = { next: [] }

function spellingsOf(code: number): Spellings {
  if (known[code]) return known[code]
  known[code] = spell(String.fromCodePoint(code))
  for (const spelling of known[code].escaped) {
    let node = escapes
    for (const byte of spelling) {
      node.next[byte] ??= { next: [] }
      node = node.next[byte]
    }
    node.code = code
  }
  return known[code]
}

const lowered = (byte: number) => (byte >= 65 && byte <= 90 ? byte + 32 : byte)

/** How many of a text's first bytes are compared. No text is shorter. */
const GLANCE = 5
const FIRST_PLACE = 1
const LAST_PLACE = 1 << (GLANCE - 1)
/** An escape's mark, a line break or a zero byte: what follows is not the text as it is written. */
const IRREGULAR = 1 << GLANCE

/** Rules out at a glance most of the places where one of some texts could begin, by the shift-and algorithm. */
export class Openings {
  /** For each byte, a bit for each place at which some text has it. */
  readonly #places = new Uint8Array(256)
  readonly #firstCodes = new Set<number>()

  constructor(texts: readonly string[]) {
    const places = this.#places
    const add = (byte: number | undefined, bits: number) => ((places[byte as number] as number) |= bits)
    for (const byte of [0, ...OPENS_BREAK]) add(byte, IRREGULAR)
    for (const text of texts) {
      this.#firstCodes.add(text.codePointAt(0) as number)
      for (let place = 0; place < GLANCE; place++) {
        const code = text.codePointAt(place) as number
        for (const spelling of spellingsOf(code).plain) add(spelling[0], 1 << place)
        if (code < 128) continue
        // Its spellings differ in length, so any byte may come at the later places.
        for (let byte = 0; byte < 256; byte++) add(byte, IRREGULAR - (2 << place))
        break
      }
    }
  }

  /** The first place from `start` on that is worth a closer look, or the end. */
  next(bytes: Uint8Array, start: number): number {
    for (let at = start; ; at++) {
      at = this.#glance(bytes, at)
      const bits = this.#places[bytes[at] ?? 0] as number
      if (at === bytes.length || bits & FIRST_PLACE || this.#mayBeEscaped(bytes, at)) return at
    }
  }

  /** Stops where a text may begin, or else at an irregular byte. A call in this loop would halve its speed. */
  #glance(bytes: Uint8Array, start: number): number {
    const places = this.#places
    const { length } = bytes
    // Bit N is set where the last N + 1 bytes could open a text.
    let open = 0
    let at = start
    for (; at < length && open < LAST_PLACE; at++) {
      const bits = places[bytes[at] as number] as number
      if (bits >= IRREGULAR) break
      open = ((open << 1) | FIRST_PLACE) & bits
    }
    return at - (32 - Math.clz32(open))
  }

  #mayBeEscaped(bytes: Uint8Array, start: number): boolean {
    let node: Escapes | undefined = escapes
    for (let at = start; node; at = afterZeros(bytes, at + 1)) {
      if (at === bytes.length || (node.code !== undefined && this.#firstCodes.has(node.code))) return true
      node = node.next[lowered(bytes[at] as number)]
    }
    return false
  }
}

export function afterZeros(bytes: Uint8Array, start: number): number {
  let at = start
  while (at < bytes.length && bytes[at] === 0 && at - start < MOST_ZEROS) at++
  return at
}

function endOfSpelling(bytes: Uint8Array, start: number, spelling: Uint8Array, isAnyCase: boolean): number {
  let at = start
  for (let index = 0; index < spelling.length; index++) {
    at = afterZeros(bytes, at)
    if (at === bytes.length) return UNFINISHED
    const byte = bytes[at++] as number
    if ((isAnyCase ? lowered(byte) : byte) !== spelling[index]) return NO_MATCH
  }
  return at
}

/** Past the break and the indent at `start`, if a wrapped line ends there. A line of words is none, and is not held back. */
function afterBreak(bytes: Uint8Array, start: number, isWhole: boolean): number {
  if (!OPENS_BREAK.includes(bytes[afterZeros(bytes, start)] as number)) return start
  if (bytes.subarray(Math.max(start - SHORTEST_WRAPPED_LINE, 0), start).includes(SPACE)) return start
  for (const spelling of BREAKS) {
    const end = endOfSpelling(bytes, start, spelling, true)
    if (end === UNFINISHED && !isWhole) return end
    if (end < 0) continue
    let at = end
    while ((bytes[at] === SPACE || bytes[at] === TAB) && at - end < DEEPEST_INDENT) at++
    return at
  }
  return start
}

/** Where `text`, from its character `from` on, ends if it begins at `start`. `isWhole` says that no bytes follow. */
export function endOfText(bytes: Uint8Array, start: number, text: string, isWhole: boolean, from = 0): number {
  let at = start
  for (let index = from; index < text.length; ) {
    const code = text.codePointAt(index) as number
    if (index > 0 && code > SPACE && !ESCAPE_MARKS.includes(code)) at = afterBreak(bytes, at, isWhole)
    if (at === UNFINISHED) return at
    index += code > 0xffff ? 2 : 1
    const { escaped, plain } = spellingsOf(code)
    const isMark = ESCAPE_MARKS.includes(bytes[afterZeros(bytes, at)] as number)
    let next = NO_MATCH
    for (const spelling of isMark ? escaped : plain) {
      const end = endOfSpelling(bytes, at, spelling, isMark)
      if (end === UNFINISHED && !isWhole) return end
      if (end < 0) continue
      next = end
      if (!ESCAPE_MARKS.includes(code)) break
      // A mark that is part of the text may stand for itself or begin its own escape, so each reading is tried.
      const whole = endOfText(bytes, end, text, isWhole, index)
      if (whole !== NO_MATCH) return whole
    }
    if (isMark && ESCAPE_MARKS.includes(code)) next = endOfSpelling(bytes, at, plain[0] as Buffer, false)
    if (next < 0) return NO_MATCH
    at = next
  }
  return at
}
