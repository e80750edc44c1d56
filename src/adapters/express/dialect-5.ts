import { parse, pathToRegexp, type Token, TokenData } from 'path-to-regexp'
import { type Dialect, UNREADABLE } from './dialect.ts'
import { literal, type Matching, patternOf, type Spelling, spellingBy } from './paths.ts'

type Matcher = (path: string) => { path: string; params: Partial<Record<string, string | string[]>> } | false

interface MountLayer {
  readonly slash?: boolean
  /** From version 2.3 of Express's router. */
  readonly rawPath?: unknown
  readonly matchers: readonly Matcher[]
}

export const express5: Dialect = {
  routerOf: (app) => app.router,
  builtInLayers: 0,
  routePaths: (_layer, path, matching) => spellingsOf(path, matching),
  mountPaths(layer, matching, likely) {
    const { slash, rawPath, matchers } = layer as unknown as MountLayer
    if (slash) return []
    return rawPath === undefined ? matchers.map((one) => recognised(one, likely())) : spellingsOf(rawPath, matching)
  },
}

/** By the library and the options that Express uses. */
function spellingsOf(path: unknown, matching: Matching): Spelling[] {
  if (Array.isArray(path)) return path.flatMap((each) => spellingsOf(each, matching))
  if (path instanceof RegExp) return [patternOf(path)]
  const { end, sensitive, strict } = matching
  const written = strict || (end && path === '/') ? String(path) : String(path).replace(/\/+$/, '')
  return variantsOf(parse(written).tokens).map((tokens) => {
    const { regexp } = pathToRegexp(new TokenData(tokens), { end, sensitive, trailing: !strict })
    return spellingBy(regexp, tokens.map(templateOf).join(''))
  })
}

const spellingOf = (matcher: Matcher, template: string): Spelling => ({
  template,
  isPattern: template === UNREADABLE,
  match(text) {
    const found = matcher(text)
    return found ? { length: found.path.length, values: Object.values(found.params).map(textOfValue) } : undefined
  },
})

/** An older router keeps only a function for a mount's path. What that takes of a documented path is its template. */
function recognised(matcher: Matcher, templates: readonly string[]): Spelling {
  for (const template of templates) {
    const found = !template.includes('%') && matcher(template)
    if (found && Object.values(found.params).every((value) => /^\{[^{}]+\}$/.test(textOfValue(value))))
      return spellingOf(matcher, found.path.replace(/\/$/, ''))
  }
  return spellingOf(matcher, UNREADABLE)
}

/** A wildcard's value comes as segments. */
const textOfValue = (value: unknown): string => (Array.isArray(value) ? value.join('/') : String(value))

type Plain = Exclude<Token, { type: 'group' }>

function variantsOf([first, ...rest]: readonly Token[]): Plain[][] {
  if (!first) return [[]]
  const heads = first.type === 'group' ? [...variantsOf(first.tokens), []] : [[first]]
  const tails = variantsOf(rest)
  return heads.flatMap((head) => tails.map((tail) => [...head, ...tail]))
}

const templateOf = (token: Plain): string =>
  token.type === 'text' ? literal(token.value) : `{${token.type === 'wildcard' ? '*' : ''}${token.name}}`
