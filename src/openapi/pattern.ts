const POSIX_CLASSES: Readonly<Record<string, string>> = {
  alnum: 'a-zA-Z0-9',
  alpha: 'a-zA-Z',
  ascii: '\\x00-\\x7f',
  blank: ' \\t',
  cntrl: '\\x00-\\x1f\\x7f',
  digit: '0-9',
  graph: '!-~',
  lower: 'a-z',
  print: ' -~',
  punct: '!-/:-@\\[-`{-~',
  space: '\\s',
  upper: 'A-Z',
  word: '\\w',
  xdigit: '0-9a-fA-F',
}
const ANCHORS: Readonly<Record<string, string>> = { '\\A': '^', '\\z': '$', '\\Z': '(?=\\n?$)' }
const ESCAPE = String.raw`\\[pPxu]\{[^{}]{1,64}\}|\\0[0-7]{1,2}|\\[^]`
const TOKEN = new RegExp(
  String.raw`${ESCAPE}|\[\^?(?:\[:\w+:\]|\\[^]|[^\]\\])*(?:\]|\\?$)|\{\d+(?:,\d*)?\}|\{,\d+\}|\(\?P<|[\]{}]`,
  'gu',
)
const CLASS_TOKEN = new RegExp(String.raw`${ESCAPE}|\[:\w+:\]|[^]`, 'gu')
const IS_SET = /^(?:\\[dDsSwWpP]|\[:)/
/** `zod-to-openapi` leaves the end of a literal on a pattern with flags. Any other slash in a literal is escaped. */
const TRAILING_FLAGS = /(?<!\\)\/(?!$)g?i?m?s?[uv]?$/
// Makes the whole pattern fail to compile.
const UNTRANSLATABLE = '\\_'

const posixClass = (name: string): string | undefined =>
  Object.hasOwn(POSIX_CLASSES, name) ? POSIX_CLASSES[name] : undefined

function translateEscape(token: string, inClass: boolean): string {
  if (token.startsWith('\\x{')) return `\\u${token.slice(2)}`
  if (/^\\0\d/.test(token)) return `\\u{${Number.parseInt(token.slice(1), 8).toString(16)}}`
  // Java's names for the POSIX classes. JavaScript knows a few of them, with a wider meaning.
  const posix = token.startsWith('\\p{') ? posixClass(token.slice(3, -1).toLowerCase()) : undefined
  if (posix) return inClass ? posix : `[${posix}]`
  const needless = !/^\\[a-zA-Z0-9^$\\.*+?()[\]{}|/]/.test(token) && !(inClass && token === '\\-')
  return needless ? token.slice(1) : token
}

function translateClass(whole: string): string {
  const tokens: string[] = whole.match(CLASS_TOKEN) ?? []
  // Java and .NET nest classes to intersect or subtract them.
  if (/&&\[|[^\\]-\[[^\]:]+\]$/.test(whole) && tokens.lastIndexOf('[') > 0) return UNTRANSLATABLE
  return tokens
    .map((token, at) => {
      if (token.startsWith('\\')) return translateEscape(token, true)
      if (token.startsWith('[:')) return posixClass(token.slice(2, -2)) ?? UNTRANSLATABLE
      const besideSet = IS_SET.test(tokens[at - 1] ?? '') || IS_SET.test(tokens[at + 1] ?? '')
      return token === '-' && besideSet ? '\\-' : token
    })
    .join('')
}

function translate(token: string): string {
  if (token.startsWith('\\')) return ANCHORS[token] ?? translateEscape(token, false)
  if (token === '(?P<') return '(?<'
  if (token.startsWith('[')) return token === '[]' ? UNTRANSLATABLE : translateClass(token)
  if (token.startsWith('{,')) return UNTRANSLATABLE
  return token.length === 1 ? `\\${token}` : token
}

/** A pattern with the meaning that its author gave `source` and that compiles with the `u` flag, if there is one. */
export function portablePattern(source: string): string | undefined {
  // Slashes outside the anchors are a literal's delimiters: taken as text, they could match nothing.
  const bare = (/^\/(\^.*)\/[gu]*$/s.exec(source) ?? /^(.*[^\\]\$)\/[gu]+$/s.exec(source))?.[1] ?? source
  // Only the newest runtimes know inline flags.
  if (/^\/\^|\(\?[a-z-]+:/.test(bare) || TRAILING_FLAGS.test(bare)) return undefined
  try {
    const pattern = bare.replace(TOKEN, translate)
    new RegExp(pattern, 'u')
    return pattern
  } catch {
    return undefined
  }
}
