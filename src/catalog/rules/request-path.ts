import type { Rule } from '../../access/authorize.ts'
import { decoded, fold as foldCase } from '../../exchange/routing/template.ts'
import { withoutQuery } from '../../http/message.ts'
import { isRead } from '../../openapi/api.ts'
import { type AccessRule, type CurationOptions, listFrom } from '../declarations.ts'
import type { Entry } from '../entries.ts'
import { accessFrom, inferredScopes, type Rules, resourceOfPath, rulesOf, sumOf } from '../rules.ts'

export const UNDOCUMENTED = 'missing from the document'

const ENCODED_SEPARATOR = /%2[ef]/i
// Dot segments and the trailing dots and spaces that Windows drops, empty segments, what some servers take for a
// separator or for the end of the path, and a second layer of encoding.
const READ_DIFFERENTLY = /^(?!\/)|[. ](?:\/|$)|\/\/|[\\;?#\p{Cc}]|%[\da-f]{2}/iu

type Matcher = (path: string) => boolean

interface PathRule {
  readonly rule: AccessRule
  readonly methods: readonly string[]
  readonly paths: readonly Matcher[]
}

/**
 * The rule of a request that no known route takes: that of an undocumented route, with the `access` rules that pick its
 * method and its raw path. We cannot know how the handler reads that path. So a `public` pattern opens only its exact
 * spelling, and a demanding one holds in any spelling and for all below it. A path that servers read in different ways
 * is never public, and must meet every demand.
 */
export function ruleForPath(method: string, requestPath: string, { access }: CurationOptions): Rule {
  const raw = withoutQuery(requestPath)
  return sumOf(accessFrom(rulesPicking(method, raw, access)), {
    scopes: inferredScopes(resourceOfPath(raw), isRead(method)),
    closed: { to: 'agents', because: UNDOCUMENTED },
  })
}

/** The rules of a request that a catch-all route takes: the route's, with those that pick the request's own path. */
export function rulesUnder(entry: Entry, method: string, requestPath: string, { access = [] }: CurationOptions): Rules {
  const { selected } = entry.ruleParts
  const picking = rulesPicking(method, withoutQuery(requestPath), access)
  if (picking.every((rule) => selected.includes(rule))) return entry
  const both = access.filter((rule) => selected.includes(rule) || picking.includes(rule))
  const rules = rulesOf(entry.ruleParts, both)
  // The catalogue may have closed the route since, for a fault in its curation.
  const { closed } = entry.rule
  return closed ? { rule: { ...rules.rule, closed }, ruleForPeople: { ...rules.ruleForPeople, closed } } : rules
}

const takes = ({ methods }: PathRule, method: string) => methods.length === 0 || methods.includes(method)

function rulesPicking(method: string, raw: string, access: CurationOptions['access']): AccessRule[] {
  if (!access?.length) return []
  const folded = plainReadingOf(raw)
  const picks = ({ rule, paths }: PathRule) => {
    const opens = rule.access === 'public'
    return folded === undefined ? !opens : paths.some((matches) => matches(opens ? raw : folded))
  }
  return pathRulesOf(access)
    .filter((each) => takes(each, method) && picks(each))
    .map(({ rule }) => rule)
}

const fold = (path: string) => foldCase(path.normalize('NFKC'))

function plainReadingOf(raw: string): string | undefined {
  const path = ENCODED_SEPARATOR.test(raw) ? undefined : decoded(raw)
  const folded = path && fold(path)
  return !folded || READ_DIFFERENTLY.test(folded) ? undefined : folded
}

const compiled = new WeakMap<readonly AccessRule[], readonly PathRule[]>()

function pathRulesOf(access: readonly AccessRule[]): readonly PathRule[] {
  const known = compiled.get(access)
  if (known) return known
  const rules = access.filter(picksRequests).map((rule) => {
    const methods = listFrom(rule.method).map((method) => method.toUpperCase())
    const paths = listFrom(rule.path ?? '*').map(rule.access === 'public' ? exactly : atOrBelow)
    return { rule, paths, methods: methods.includes('GET') ? [...methods, 'HEAD'] : methods }
  })
  compiled.set(access, rules)
  return rules
}

/** Only a route has tags and a name. */
export const picksRequests = ({ tag, name }: AccessRule): boolean => tag === undefined && name === undefined

function exactly(pattern: string): Matcher {
  const encoded = pattern.replace(/[^!-~]+/g, encodeURI)
  return encoded.endsWith('/*') ? matcherOf(encoded.slice(0, -2), 'or below') : matcherOf(encoded, 'exactly')
}

const atOrBelow = (pattern: string): Matcher =>
  matcherOf(fold(decoded(pattern) ?? pattern).replace(/\/\*?$/, ''), 'or below')

/** `*` is any text and `{name}` is text within a segment. Nothing is tried twice, so no path makes this slow. */
function matcherOf(pattern: string, reach: 'exactly' | 'or below'): Matcher {
  const pieces = pattern.split(/(\*|\{[^{}*]+\})/)
  return (path) => {
    // Each place in the path at which the pieces so far can end, in order.
    let ends = [0]
    for (const [at, piece] of pieces.entries())
      ends =
        at % 2 === 0
          ? ends.filter((end) => path.startsWith(piece, end)).map((end) => end + piece.length)
          : endsOfWildcard(path, ends, piece === '*')
    return ends.some((end) => end === path.length || (reach === 'or below' && path[end] === '/'))
  }
}

function endsOfWildcard(path: string, starts: readonly number[], isAnyText: boolean): number[] {
  const ends = isAnyText ? starts.slice(0, 1) : []
  let at = 0
  for (const start of starts)
    for (at = Math.max(at, start); at < path.length && (isAnyText || path[at] !== '/'); ) ends.push(++at)
  return ends
}
