import loadRe2 from './re2.cjs'

/** Undefined when it cannot be told in linear time, which leaves the pattern to the API. */
export type Matcher = (text: string) => boolean | undefined

const STEPS_PER_CHARACTER = 256
const ANY_SCRIPT = new Map([
  ['\\w', '_\\p{L}\\p{N}\\p{M}'],
  ['\\W', '\\p{Pd}\\p{Ps}\\p{Pe}\\p{Pi}\\p{Pf}\\p{Po}\\p{S}\\p{Z}\\p{C}'],
  ['\\d', '\\p{Nd}'],
])
const TOKENS =
  /\\(?:[pPu]\{[^}]*\}|k<[^>]*>|u[\da-fA-F]{4}|x..|c.|.)|\[(?:\\.|[^\]\\])*\]|\((?:\?(?:<?[=!]|<[^>]*>|[a-z-]*:))?|(?:\{[\d,]+\}|[*+?])\??|./gsu

/**
 * A document's pattern, safe to run on a stranger's text. The built-in engine backtracks, and Bun cannot interrupt it,
 * so it gets only texts on which its worst case is short. RE2 takes the rest.
 */
export function matcherOf(pattern: string): Matcher {
  const native = ifItCompiles(() => new RegExp(pattern, 'u'))
  if (!native) return () => undefined
  const longest = longestSafeText(pattern.match(TOKENS) ?? [])
  let linear: Matcher | undefined
  return (text) => {
    if (text.length <= longest) return native.test(text)
    linear ??= linearMatcher(native)
    return linear(text)
  }
}

/** The pattern as Python, Rust and .NET read it, where `\w` and `\d` take any script. */
export const inAnyScript = (pattern: string): string =>
  pattern.replace(TOKENS, (token) => {
    if (token.startsWith('[')) return token.replace(/\\./gs, (each) => ANY_SCRIPT.get(each) ?? each)
    // Here a boundary knows only ASCII, so it is left to the API.
    if (token === '\\b') return ''
    return ANY_SCRIPT.has(token) ? `[${ANY_SCRIPT.get(token)}]` : token
  })

function ifItCompiles<T>(compile: () => T): T | undefined {
  try {
    return compile()
  } catch {
    return undefined
  }
}

function linearMatcher(native: RegExp): Matcher {
  const { RE2JS } = loadRe2()
  // RE2 has no lookahead and no backreference.
  const compiled = ifItCompiles(() => RE2JS.compile(RE2JS.translateRegExp(native), RE2JS.LOOKBEHINDS))
  return (text) => compiled?.test(text)
}

function longestSafeText(tokens: readonly string[]): number {
  let longest = -1
  // The built-in engine's backtracking stack is bounded too.
  for (let length = 16; length <= 2 ** 16; length *= 2) {
    if (!(worstSteps(tokens, length) <= length * STEPS_PER_CHARACTER)) break
    longest = length
  }
  return longest
}

/** Upper bounds on the `ways` in which a piece can match from one position, and the `steps` to try them all. */
interface Cost {
  readonly ways: number
  readonly steps: number
}

function worstSteps(tokens: readonly string[], length: number): number {
  let at = 0

  function alternatives(starts: number): Cost {
    let ways = 0
    let steps = 0
    do {
      const tries = tokens[at] === '^' ? 1 : starts
      const cost = sequence()
      ways += cost.ways
      steps += starts + tries * cost.steps
    } while (tokens[at++] === '|')
    return { ways, steps }
  }

  function sequence(): Cost {
    let ways = 1
    let steps = 0
    for (let token = tokens[at]; token !== undefined && token !== '|' && token !== ')'; token = tokens[at]) {
      at++
      const cost = repeated(atom(token))
      steps += ways * cost.steps
      ways *= cost.ways
    }
    return { ways, steps: steps + ways }
  }

  function atom(token: string): Cost {
    if (!token.startsWith('(')) return { ways: 1, steps: /^\\[1-9k]/.test(token) ? length : 1 }
    const inner = alternatives(1)
    return /[=!]$/.test(token) ? { ways: 1, steps: inner.steps } : inner
  }

  function repeated(once: Cost): Cost {
    const bounds = boundsOf(tokens[at] ?? '')
    if (!bounds) return once
    at++
    const [least, most] = bounds
    const times = Math.min(most, least + length)
    const counts = times - least + 1
    if (once.ways === 1) return { ways: counts, steps: times * once.steps }
    const ways = counts * once.ways ** times
    return { ways, steps: ways * once.steps }
  }

  return alternatives(length).steps
}

function boundsOf(token: string): [least: number, most: number] | undefined {
  if (token.startsWith('?')) return [0, 1]
  if (token.startsWith('*')) return [0, Infinity]
  if (token.startsWith('+')) return [1, Infinity]
  const [, least, most = least] = /^\{(\d+)(?:,(\d*))?\}/.exec(token) ?? []
  return least === undefined ? undefined : [Number(least), most ? Number(most) : Infinity]
}
