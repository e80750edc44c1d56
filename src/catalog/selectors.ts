import type { Operation } from '../openapi/api.ts'
import { listFrom, type Selection, type Selector } from './declarations.ts'

/** An operation, with every name by which options may call it. */
export interface Named {
  readonly operation: Operation
  readonly names: readonly string[]
  /** With the prefix of one of several APIs. No pattern sees these, since `repo_*` would pick all of an API `repo`. */
  readonly fullNames?: readonly string[] | undefined
}

function matchesGlob(pattern: string, text: string): boolean {
  if (!pattern.includes('*')) return pattern === text
  const [first = '', ...rest] = pattern.split('*')
  const last = rest.pop() ?? ''
  if (!text.startsWith(first)) return false
  let at = first.length
  for (const part of rest) {
    at = text.indexOf(part, at)
    if (at === -1) return false
    at += part.length
  }
  return text.length - last.length >= at && text.endsWith(last)
}

const sameWord = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase()

export const hasWord = (words: readonly string[], word: string): boolean => words.some((each) => sameWord(each, word))

export const DEFAULT_SKIP_TAGS: readonly string[] = ['Internal', 'Auth', 'Meta']

// `/admin/*` is meant for all of /admin, and a rule that missed `/admin` itself would leave it open.
const matchesPath = (pattern: string, path: string) =>
  matchesGlob(pattern, path) || (pattern.endsWith('/*') && matchesGlob(pattern.slice(0, -2), path))

export const KEYS = {
  tag: { of: ({ operation }: Named) => operation.tags, matches: sameWord },
  method: { of: ({ operation }: Named) => [operation.method], matches: sameWord },
  path: { of: ({ operation }: Named) => [operation.path], matches: matchesPath },
  name: {
    of: ({ names, fullNames }: Named, wanted: string) =>
      fullNames && !wanted.includes('*') ? [...names, ...fullNames] : names,
    matches: matchesGlob,
  },
}
export const KEY_NAMES = Object.keys(KEYS) as (keyof Selector)[]

export function selects(selection: Selection | undefined, named: Named): boolean {
  return listFrom(selection).some((selector) =>
    KEY_NAMES.every((key) => {
      const { of, matches } = KEYS[key]
      const wanted = selector[key]
      return wanted === undefined || listFrom(wanted).some((one) => of(named, one).some((value) => matches(one, value)))
    }),
  )
}

export const namesOneByOne = ({ path, name }: Selector): boolean =>
  [path, name].some((given) => given !== undefined && !String(given).includes('*'))

/** Whether all that `inner` can ever pick is picked by `outer` too. */
export function isWithin(inner: Selector, outer: Selector): boolean {
  return KEY_NAMES.every((key) => {
    const patterns = listFrom(outer[key])
    const anything = key === 'path' ? '/*' : '*'
    const isCovered = (value: string) => patterns.some((pattern) => KEYS[key].matches(pattern, value))
    return patterns.length === 0 || listFrom(inner[key] ?? anything).every(isCovered)
  })
}

/** A path without what its spellings may differ in: letter case, the names of parameters and a last slash. */
export const loosely = (path: string) =>
  path
    .toLowerCase()
    .replace(/\{[^{}]*\}/g, '{}')
    .replace(/\/+$/, '')
