import { type ErrorCode, messageOf, SurfaceError } from './errors.ts'
import { endOfString, parseExact } from './exact-json.ts'
import { isObject } from './json.ts'

// The exact parser is several times slower, so it is kept for long integers. Bounds may be rounded.
// With the digits written out, the engine skips ahead by their number.
const LONG_INTEGER = new RegExp('\\d'.repeat(16) + /(?<=[:,[]\s*-?\d{16})(?<!imum"\s*:\s*-?\d{16})/.source)

const JOIN_REPEATS = 'Join the two, or one would be lost'

function positionOf(text: string, offset: number): string {
  const lines = text.slice(0, offset).split(/\r\n?|\n/)
  return `line ${lines.length}, column ${(lines.at(-1) ?? '').length + 1}`
}

/** `JSON.parse` gives no position for many mistakes, and none at all on Bun. */
async function describeJsonError(text: string, error: unknown): Promise<string> {
  const { visit, printParseErrorCode } = await import('jsonc-parser')
  let description = messageOf(error)
  try {
    const onError = (code: number, offset: number) => {
      const cause = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&')
      description = `${cause.toLowerCase()} at ${positionOf(text, offset)}`
      throw error
    }
    visit(text, { onError }, { disallowComments: true })
  } catch {
    // Throwing is the only way to stop at the first mistake.
  }
  return description
}

/** Matches at the end of every key, and now and then inside a string. */
const KEY_END = /(?<![^\\]\\)"\s*:/g

/** Counting is several times quicker than comparing, and where the counts agree no key was lost. */
function mayRepeatKeys(json: string, parsed: unknown): boolean {
  let surplus = 0
  while (KEY_END.test(json)) surplus++
  const waiting = [parsed]
  while (waiting.length > 0) {
    const value = waiting.pop()
    if (Array.isArray(value)) for (const item of value) waiting.push(item)
    else if (isObject(value))
      for (const key of Object.keys(value)) {
        surplus--
        waiting.push(value[key])
      }
  }
  return surplus > 0
}

/** The first key that an object of this valid JSON text has twice. `JSON.parse` keeps the last value without a word. */
function repeatedKey(json: string): { key: string; offset: number } | undefined {
  const open: Set<string>[] = []
  let [start, end] = [0, 0]
  for (let at = 0; at < json.length; at++) {
    const character = json[at]
    if (character === '"') {
      start = at
      end = endOfString(json, at)
      at = end - 1
    } else if (character === '{') open.push(new Set())
    else if (character === '}') open.pop()
    else if (character === ':') {
      const key: string = JSON.parse(json.slice(start, end))
      if (open.at(-1)?.has(key)) return { key, offset: start }
      open.at(-1)?.add(key)
    }
  }
  return undefined
}

/** For a repeated key, a scope such as `*:read`, and a Windows path. */
function hintFor(cause: string): string {
  if (cause.startsWith('duplicated')) return `. ${JOIN_REPEATS}`
  if (/unidentified alias|name of an alias/.test(cause)) return '. A value that begins with * needs quotes'
  return /hexadecimal|escape sequence/.test(cause) ? '. A value with a backslash needs single quotes' : ''
}

/**
 * Parses JSON or YAML 1.2. A failure has `code`, and names `name`, the cause and the line.
 * A repeated key is such a failure, unless there is a `warn` to tell.
 */
export async function parseText(
  text: string,
  name: string,
  code: ErrorCode,
  warn?: (message: string) => void,
): Promise<unknown> {
  const failure = (problem: string) => new SurfaceError(code, `${name} ${problem}.`)
  const source = text.startsWith('\uFEFF') ? text.slice(1) : text
  const start = source.trimStart()
  if (start === '') throw failure('is empty')
  if (start.slice(0, 8).includes('\0')) throw failure('is UTF-16 or binary. Save it as UTF-8')
  if (/^<(?!<)/.test(start)) throw failure('is an HTML or XML page, not JSON or YAML. Use the raw file')
  if (start.startsWith('```')) throw failure('is wrapped in a Markdown code fence. Remove its first and last lines')
  if (/^[{[/]/.test(start)) {
    try {
      const value = LONG_INTEGER.test(source) ? parseExact(source) : JSON.parse(source)
      const repeated = !warn && mayRepeatKeys(source, value) && repeatedKey(source)
      if (!repeated) return value
      const { key, offset } = repeated
      throw failure(`repeats the key ${JSON.stringify(key)} at ${positionOf(source, offset)}. ${JOIN_REPEATS}`)
    } catch (error) {
      if (error instanceof SurfaceError) throw error
      if (error instanceof RangeError) throw failure('is nested too deeply')
      // YAML would find some meaning in broken JSON, so only a file that may be YAML gets a second try.
      const isJson = /\.json$/i.test(name) || (!/\.ya?ml$/i.test(name) && /^[{[\s]*(?:"|\/[/*])/.test(start))
      if (isJson) throw failure(`is not valid JSON: ${await describeJsonError(source, error)}`)
    }
  }
  const { parseYaml, YAMLException } = await import('./yaml.ts')
  const describe = (error: unknown) =>
    error instanceof YAMLException
      ? `${error.reason}${error.mark ? ` at ${positionOf(source, error.mark.position)}` : ''}`
      : messageOf(error)
  try {
    return parseYaml(source, warn && ((error) => warn(`${name}: ${describe(error)}. The last value is used.`)))
  } catch (error) {
    const blank = /^ *\u00a0|^ *(?:-|[\w$-]+:)\u00a0/m.exec(source)
    const hint = blank ? `. Replace the no-break space at ${positionOf(source, blank.index + blank[0].length - 1)}` : ''
    const cause = describe(error)
    throw failure(`is not valid YAML: ${cause}${hint || hintFor(cause)}`)
  }
}
