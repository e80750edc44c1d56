/** One way to spell the path of a mount or a route. A path with optional parts has several. */
export interface Spelling {
  /** With `{name}` for a parameter and `{*name}` for a wildcard. */
  readonly template: string
  /** A regular expression has no place in a document. */
  readonly isPattern: boolean
  /** How much of `path` it takes, and the values of its parameters in order. Throws for a malformed escape. */
  match(path: string): { readonly length: number; readonly values: readonly string[] } | undefined
}

export interface Matching {
  /** False for a mount, which takes only the start of a path. */
  readonly end: boolean
  readonly sensitive: boolean
  readonly strict: boolean
}

/** Keeps text from being read as a parameter, a query or a fragment. */
export const literal = (text: string): string => text.replace(/[{}?#]/g, encodeURIComponent)

/** The `*` makes the `access` rules of a request's own path count, since none can name such a route. */
export const patternOf = (pattern: RegExp): Spelling => ({
  template: `/(${literal(pattern.source)})*`,
  isPattern: true,
  match(text) {
    const found = text.match(pattern)
    return found ? { length: found[0].length, values: [] } : undefined
  },
})

/** A path as the expression that Express makes of it. */
export const spellingBy = (pattern: RegExp, template: string, isValue = (_group: number) => true): Spelling => ({
  template,
  isPattern: false,
  match(text) {
    const found = pattern.exec(text)
    if (!found) return undefined
    const values: string[] = []
    for (let at = 1; at < found.length; at++) if (isValue(at - 1)) values.push(decoded(found[at]))
    return { length: found[0].length, values }
  },
})

const decoded = (value = '') => (value.includes('%') ? decodeURIComponent(value) : value)

/** Takes a path through mounts. Gives the values on the way, and the part of the path that each last one saw and left. */
export function follow(spellings: readonly Spelling[], path: string) {
  const values: string[] = []
  let seen = path
  let rest = path
  try {
    for (const spelling of spellings) {
      seen = rest
      const found = spelling.match(seen)
      if (!found) return undefined
      values.push(...found.values)
      rest = seen.slice(found.length) || '/'
    }
  } catch {
    // Express takes no route for a path that it cannot decode.
    return undefined
  }
  return { values, seen, rest }
}

export function templateOf(spellings: readonly Spelling[]): string {
  const joined = spellings.map(({ template }, at) => (template === '/' && at > 0 ? '' : template)).join('')
  return joined.startsWith('/') ? joined : `/${joined}`
}
