import type { Application } from 'express'
import type { Dialect, Layer, Router } from './dialect.ts'
import { literal, type Matching, patternOf, type Spelling, spellingBy } from './paths.ts'

// Express 4 compiles each path to a regular expression. A route keeps its path as well, and a mount does not.

interface Compiled {
  readonly regexp: RegExp & { readonly fast_slash?: boolean }
  readonly keys: readonly { readonly name: string | number }[]
}

type LayerClass = new (path: string, matching: Matching, handler: () => void) => Compiled

export const isExpress4 = (app: Application): boolean => 'lazyrouter' in app

export const express4: Dialect = {
  routerOf(app) {
    const own = app as unknown as { lazyrouter(): void; _router: Router }
    own.lazyrouter()
    return own._router
  },
  builtInLayers: 2,
  routePaths,
  mountPaths(layer) {
    const { regexp, keys } = layer as unknown as Compiled
    if (regexp.fast_slash) return []
    const names = keys.map(({ name }) => name)
    const spellings = Array.from(regexp.source.matchAll(MOUNT), ([whole, path = '']) => {
      const pattern = new RegExp(whole, regexp.flags)
      const template = path.replace(GROUP, (group, slash = '') => {
        const name = names.shift()
        return group === '(.*)' ? '{*}' : `${slash}{${name}}`
      })
      const isPlain = !/[()?+[\]|^$]/.test(template.replace(/\\\W/g, '')) && !/\\\w/.test(template)
      return isPlain ? spellingBy(pattern, template.replace(/\\(\W)/g, '$1')) : patternOf(pattern)
    })
    const isWhole = spellings.length > 0 && /^[(?:|)]*$/.test(regexp.source.replace(MOUNT, ''))
    return isWhole ? spellings : [patternOf(regexp)]
  },
}

/** One path of a mount, as it was compiled. */
const MOUNT = /\^(.*?)\\\/\?\(\?=\\\/\|\$\)/g
/** A parameter or a wildcard in that. */
const GROUP = /\(\?:(\\[/.])?\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\)|\(\.\*\)/g

const CONSTRAINT = String.raw`(?:\((?:\\.|[^\\()])*\))?`
const PARAMETER = new RegExp(String.raw`:(\w+)${CONSTRAINT}|\*`, 'g')
const OPTIONAL = new RegExp(String.raw`([/.]?:\w+${CONSTRAINT})\?`)

function routePaths(layer: Layer, path: unknown, matching: Matching): Spelling[] {
  if (Array.isArray(path)) return path.flatMap((each) => routePaths(layer, each, matching))
  if (path instanceof RegExp) return [patternOf(path)]
  const written = String(path)
  if (OPTIONAL.test(written))
    return ['$1', ''].flatMap((kept) => routePaths(layer, written.replace(OPTIONAL, kept) || '/', matching))
  const { regexp, keys } = new (layer.constructor as LayerClass)(written, matching, () => {})
  if (/[()?+[\]|^$\\{}]/.test(written.replace(PARAMETER, ''))) return [patternOf(regexp)]
  const trimmed = matching.strict ? written : written.replace(/(?<=.)\/$/, '')
  const template = literal(trimmed.replace(PARAMETER, (_, name = '*') => `<${name}>`)).replace(/<(\w+|\*)>/g, '{$1}')
  // A wildcard inside a constraint, as in `:path(*)`, has a group of its own.
  const hasWildcard = template.includes('{*}')
  return [spellingBy(regexp, template, (at) => hasWildcard || typeof keys[at]?.name === 'string')]
}
