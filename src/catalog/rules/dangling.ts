import { didYouMean, isSlipFor } from '../../base/nearest.ts'
import { type AccessRule, type CurationOptions, listFrom, type Selector } from '../declarations.ts'
import {
  DEFAULT_SKIP_TAGS,
  hasWord,
  KEY_NAMES,
  KEYS,
  loosely,
  type Named,
  namesOneByOne,
  selects,
} from '../selectors.ts'
import { marksAsRead } from './reads.ts'
import { picksRequests } from './request-path.ts'

const METHODS = ['GET', 'HEAD', 'OPTIONS', 'QUERY', 'POST', 'PUT', 'PATCH', 'DELETE', 'TRACE']

const ALL_KEYS = 'All of its keys must match the same one.'
const FOR_HANDLERS = 'The rule holds only for mounted handlers and static files.'
const FOR_READS = ' A PUT, PATCH or DELETE must be picked by its method too.'

/**
 * Each place where the options point at something that no operation has. `warnInApp` is given where there may be
 * mounted handlers and static files, which an `access` rule can name by their path.
 */
export function* danglingSelectors(
  options: CurationOptions,
  all: readonly Named[],
  warnInApp?: (message: string) => void,
): Generator<string> {
  for (const option of ['access', 'include', 'exclude', 'confirm', 'reads', 'approve', 'redact'] as const) {
    for (const selector of listFrom<Selector>(options[option])) {
      const warn = option === 'access' ? warnInApp : undefined
      const faults = [...unknownValues(selector, all, warn)]
      if (faults.length === 0 && picksNothing(option, selector, all)) {
        const fault = `${JSON.stringify(selector)} picks no operation. ${ALL_KEYS}`
        if (warn && picksRequests(selector as AccessRule)) warn(`access: ${fault} ${FOR_HANDLERS}`)
        else faults.push(option === 'reads' ? fault + FOR_READS : fault)
      }
      yield* faults.map((fault) => `${option}: ${fault}`)
    }
  }
  yield* misspeltSkipTags(options.skipTags, all)
}

/** The list replaces the default one, so it may well name tags that this API lacks. */
function* misspeltSkipTags(skipTags: readonly string[] | undefined, all: readonly Named[]): Generator<string> {
  if (!skipTags) return
  const tags = [...new Set(all.flatMap(({ operation }) => operation.tags))]
  const offered = tags.filter((tag) => !hasWord(skipTags, tag))
  for (const wanted of skipTags) {
    const meant = !hasWord([...tags, ...DEFAULT_SKIP_TAGS], wanted) && offered.find((tag) => isSlipFor(wanted, tag))
    if (meant) yield `skipTags: no operation has the tag ${JSON.stringify(wanted)}.${didYouMean(wanted, [meant])}`
  }
}

function* unknownValues(
  selector: Selector,
  all: readonly Named[],
  warnInApp: ((message: string) => void) | undefined,
): Generator<string> {
  for (const key of KEY_NAMES) {
    if (!Object.hasOwn(selector, key)) continue
    // It would match every operation, where an unset variable was meant to name a few.
    if (selector[key] === undefined) yield `"${key}" is undefined. Give it a value, or leave it out.`
    const { of, matches } = KEYS[key]
    for (const wanted of listFrom(selector[key])) {
      // A rule about every DELETE holds for an API that has none yet.
      const known = [...all.flatMap((named) => of(named, wanted)), ...(key === 'method' ? METHODS : [])]
      if (known.some((value) => matches(wanted, value))) continue
      const fault = `no operation has the ${key} ${JSON.stringify(wanted)}.`
      const rule = selector as AccessRule
      if (!warnInApp || key !== 'path' || !mayNameHandler(rule, wanted, all)) yield fault + didYouMean(wanted, known)
      else if (rule.access !== 'public') warnInApp(`access: ${fault} ${FOR_HANDLERS}${nearPaths(wanted, known)}`)
    }
  }
}

/** Each of its keys can match some operation while none matches them all. A pattern may be meant for routes to come. */
function picksNothing(option: string, selector: Selector, all: readonly Named[]): boolean {
  if (option === 'reads') return !all.some((named) => marksAsRead(selector, named))
  // An idle one that would open something fails closed.
  if (option === 'include' || (selector as AccessRule).access === 'public' || !namesOneByOne(selector)) return false
  const isRouted = (path: string) => all.some((named) => selects({ path }, named))
  return listFrom(selector.path).every(isRouted) && !all.some((named) => selects(selector, named))
}

/** Not if it is no path, or is a route's path in another spelling, since the rule would then miss that route. */
function mayNameHandler(rule: AccessRule, pattern: string, all: readonly Named[]): boolean {
  if (!picksRequests(rule) || !/^[/*]/.test(pattern) || pattern.includes('/:')) return false
  const wanted = loosely(pattern)
  const paths = all.flatMap(({ operation: { basePath, path } }) => [path, basePath + path])
  return !paths.some((path) => KEYS.path.matches(wanted, loosely(path)))
}

/** A pattern is compared with as many segments of each path as it spells out. */
function nearPaths(pattern: string, paths: readonly string[]): string {
  if (!pattern.endsWith('/*')) return didYouMean(pattern, paths)
  const depth = pattern.split('/').length - 1
  return didYouMean(
    pattern,
    paths.map((path) => `${path.split('/', depth).join('/')}/*`),
  )
}
