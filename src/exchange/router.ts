import type { Operation } from '../openapi/api.ts'
import { setMember } from './members.ts'
import { mostSpecific, SpanningRoute } from './routing/spanning.ts'
import {
  decoded,
  fold,
  segmentsOf,
  splitPathKey,
  type Template,
  unmarked,
  valuesIn,
  withoutEmpty,
} from './routing/template.ts'
import { RouteTree } from './routing/tree.ts'
import { unrivalledPaths } from './routing/unrivalled.ts'

/** Each `rawPath` is as on the wire, without the base path or the query. */
export interface Router {
  /** `parameters` are decoded. HEAD falls back to GET. */
  match(method: string, rawPath: string): { operation: Operation; parameters: Record<string, string> } | undefined
  methodsAt(rawPath: string): string[]
  /** Why a server might take this path for something other than the operation, as a clause. */
  hazard(operation: Operation, rawPath: string): string | undefined
}

/** Decoding changes nothing in such a path, and it hides no dot segment. */
const PLAIN = /^(?:\/(?!\.)[\w.~!$&'()*+,=:@-]*)+$/
const ESCAPES = /(?:%[\da-f]{2})+/gi
const NEEDS_NO_ESCAPE = /^[\w.~!$&'()*+,;=:@/-]+$/
/** How many times a chain of proxies and frameworks is taken to decode a path. */
const MOST_DECODINGS = 3
/** Well past the request line of any common server. */
const LONGEST_PATH = 32_768
// The rival goes unnamed, because the caller may have no right to know of it.
const RIVALRY = 'it could be read as the path of another operation'

export function createRouter(operations: readonly Operation[]): Router {
  const routes = new Map<Operation, readonly Template[]>()
  const spanningRoutes = new Map<Operation, SpanningRoute | undefined>()
  const unrivalled = new Map<Operation, RegExp | undefined>()
  let exact: RouteTree | undefined
  let folded: RouteTree | undefined
  let allSpanning: readonly SpanningRoute[] | undefined
  let methods: readonly string[] | undefined

  function routeOf(operation: Operation): readonly Template[] {
    const route = routes.get(operation) ?? segmentsOf(operation)
    routes.set(operation, route)
    return route
  }

  function spanningOf(operation: Operation): SpanningRoute | undefined {
    if (!spanningRoutes.has(operation)) spanningRoutes.set(operation, SpanningRoute.of(operation))
    return spanningRoutes.get(operation)
  }

  /** Asked only where no route fits segment by segment, since it reads the parameters of every operation. */
  function findSpanning(method: string, fits: (route: SpanningRoute) => boolean): SpanningRoute[] {
    allSpanning ??= operations.flatMap((operation) => spanningOf(operation) ?? [])
    const found = mostSpecific(allSpanning.filter((route) => route.operation.method === method && fits(route)))
    return found.length === 0 && method === 'HEAD' ? findSpanning('GET', fits) : found
  }

  /** The operation that takes a path, with one entry for each segment of its route. */
  function locate(method: string, segments: readonly string[]): [Operation, readonly string[]] | undefined {
    const operation = find(method, segments)?.[0]
    if (operation) return [operation, segments]
    const [route] = findSpanning(method, (each) => each.divisions(segments).length > 0)
    return route && [route.operation, route.divisions(segments)[0] ?? []]
  }

  function treeOf(segments: (route: readonly Template[]) => readonly Template[]): RouteTree {
    const tree = new RouteTree()
    // Of operations on one path, the one without a fragment or query is the one that the bare path means.
    const suffixed = ({ path }: Operation) => Number(splitPathKey(path)[0] !== path)
    for (const operation of operations.toSorted((a, b) => suffixed(a) - suffixed(b)))
      tree.add(operation, segments(routeOf(operation)))
    return tree
  }

  function find(method: string, segments: readonly string[]): readonly Operation[] | undefined {
    exact ??= treeOf((route) => route)
    return exact.find(method, segments)
  }

  /** As a server that ignores letter case and extra slashes would. */
  function findLoosely(method: string, segments: readonly string[]): readonly Operation[] | undefined {
    folded ??= treeOf((route) =>
      withoutEmpty(route).map(({ literals, names }) => ({ literals: literals.map(fold), names })),
    )
    const significant: string[] = []
    for (const segment of segments) if (segment !== '') significant.push(fold(segment))
    return folded.find(method, significant)
  }

  /** Most paths are safe whatever plain values they hold, which is settled once for an operation. */
  function isSurelySafe(operation: Operation, rawPath: string): boolean {
    if (!unrivalled.has(operation)) {
      const methods = operation.method === 'HEAD' ? ['HEAD', 'GET'] : [operation.method]
      const others = operations.filter((other) => other !== operation && methods.includes(other.method))
      unrivalled.set(operation, unrivalledPaths(routeOf(operation), others.map(routeOf)))
    }
    return unrivalled.get(operation)?.test(rawPath) ?? false
  }

  /** Rails, Django and Spring take `/items/export.json` for `/items/export`, and not for `/items/{id}`. */
  function isFormatOfAnother(operation: Operation, segments: readonly string[]): boolean {
    const at = segments.findLastIndex((segment) => segment !== '')
    const last = segments[at] ?? ''
    if (!operation.isForeign || !last.includes('.') || endsInWord(operation)) return false
    return [last.indexOf('.'), last.lastIndexOf('.')].some(
      (dot) => dot > 0 && findLoosely(operation.method, segments.with(at, last.slice(0, dot)))?.some(endsInWord),
    )
  }

  const endsInWord = (operation: Operation) => withoutEmpty(routeOf(operation)).at(-1)?.names.length === 0

  function rivalry(operation: Operation, segments: readonly string[]): string | undefined {
    const { method } = operation
    const found = [find(method, segments), findLoosely(method, segments)]
    if (found.some((operations) => operations && !operations.includes(operation))) return RIVALRY
    if (isFormatOfAnother(operation, segments)) return RIVALRY
    if (!found.includes(undefined)) return undefined
    const own = spanningOf(operation)?.shape
    const spanning = findSpanning(method, (route) => route.fitsLoosely(segments))
    return spanning.some(({ shape }) => shape !== own) ? RIVALRY : undefined
  }

  function disguisedHazard(operation: Operation, raw: readonly string[], segments: readonly string[]) {
    const hasParameters = operation.path.includes(';') || operation.parameters.some(({ style }) => style === 'matrix')
    const route = routeOf(operation)
    for (const reading of readingsOf(raw, segments)) {
      const bare = reading.map(withoutParameters)
      if (bare.some((segment) => segment === '.' || segment === '..')) return 'it has a "." or ".." segment'
      const rival = rivalry(operation, reading) ?? (hasParameters ? undefined : rivalry(operation, bare))
      if (rival) return rival
      // Where one value vanishes and another splits, the values move into each other's places.
      if (reading.length > route.length && !hasParameters && findLoosely(operation.method, bare))
        if (segments.some((segment) => segment !== '' && /^[/\\\s]*(?:;|$)/.test(decodedAgain(decodedAgain(segment)))))
          return 'its values would change places once decoded'
    }
    return undefined
  }

  return {
    match(method, rawPath) {
      const located = locate(method, lenientSegments(rawPath))
      if (!located) return undefined
      const [operation, segments] = located
      const parameters: Record<string, string> = {}
      routeOf(operation).forEach((template, depth) => {
        if (template.names.length === 0) return
        const values = valuesIn(template, segments[depth] ?? '') ?? []
        template.names.forEach((name, at) => {
          const value = values[at] ?? ''
          const marked = value.startsWith('.') || value.startsWith(';')
          const parameter = marked
            ? operation.parameters.find((one) => one.in === 'path' && one.name === name)
            : undefined
          setMember(parameters, name, unmarked(parameter, value))
        })
      })
      return { operation, parameters }
    },

    methodsAt(rawPath) {
      methods ??= [...new Set(operations.flatMap(({ method }) => (method === 'GET' ? [method, 'HEAD'] : [method])))]
      const segments = lenientSegments(rawPath)
      return methods.filter((method) => locate(method, segments))
    },

    hazard(operation, rawPath) {
      if (rawPath.length > LONGEST_PATH) return `it is longer than ${LONGEST_PATH} characters`
      if (isSurelySafe(operation, rawPath)) return undefined
      const raw = rawPath.split('/')
      const plain = PLAIN.test(rawPath)
      if (!plain && (/[^!-~]|[?#]/.test(rawPath) || decoded(rawPath) === undefined))
        return 'it is not correctly percent-encoded'
      const segments = plain ? raw : lenientSegments(rawPath)
      const route = routeOf(operation)
      const spanning = plain && segments.length === route.length ? undefined : spanningOf(operation)
      return (
        (spanning ? spanningMisfit(spanning, route, segments) : misfit(route, segments)) ??
        (plain ? rivalry(operation, segments) : disguisedHazard(operation, raw, segments))
      )
    },
  }
}

const lenientSegments = (rawPath: string): string[] => rawPath.split('/').map((segment) => decoded(segment) ?? segment)

function spanningMisfit(spanning: SpanningRoute, route: readonly Template[], segments: readonly string[]) {
  const [division, another] = spanning.divisions(segments)
  if (!division) return "it does not fit the operation's path"
  if (another || spanning.divisions(segments.join('/').split('/')).length > 1)
    return 'its values could be divided in more than one way'
  const values = route.flatMap((template, depth) => valuesIn(template, division[depth] ?? '') ?? [])
  const names = route.flatMap((template) => template.names)
  const isAlone = names.filter((name) => spanning.spans(name)).length === 1
  for (const [at, value] of values.entries()) {
    const spans = spanning.spans(names[at] ?? '')
    const pieces = spans ? value.split('/') : [value]
    if (pieces.includes('')) return 'it has an empty segment'
    // Once decoded, such a slash would hand part of one value to another.
    const splits = pieces.some((piece) => /[/\\]/.test(decodedAgain(decodedAgain(piece))))
    if (splits && !(spans && isAlone)) return 'its values would change places once decoded'
  }
  return misfit(route, division)
}

function misfit(route: readonly Template[], segments: readonly string[]): string | undefined {
  if (route.length !== segments.length) return "it does not fit the operation's path"
  let seen: Map<string, string | undefined> | undefined
  for (const [depth, template] of route.entries()) {
    const values = valuesIn(template, segments[depth] ?? '')
    if (!values) return template.names.length > 0 ? 'it has an empty value' : "it does not fit the operation's path"
    for (const [at, name] of template.names.entries()) {
      seen ??= new Map()
      if (seen.has(name) && seen.get(name) !== values[at]) return `it has two values for ${name}`
      seen.set(name, values[at])
    }
  }
  return undefined
}

const decodedAgain = (segment: string): string =>
  segment.replace(ESCAPES, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString())

/** Servlet containers drop `;` parameters, C strings end at a NUL, and URL parsers drop tabs and line breaks. */
const withoutParameters = (segment: string): string =>
  (segment.split(/[;\0]/, 1)[0] ?? '').replace(/[\t\r\n]/g, '').trim()

/** The segments that servers and proxies may see in one path. */
function* readingsOf(raw: readonly string[], segments: readonly string[]): Generator<readonly string[]> {
  // Compared undecoded, `%6De` is not `me`, while `caf%C3%A9` is the only way to write `café`.
  const kept = (code: string) => (NEEDS_NO_ESCAPE.test(decodedAgain(code)) ? encodeURIComponent(code) : code)
  const undecoded = raw.map((segment) => decodedAgain(segment.replace(/%[\da-f]{2}/gi, kept)))
  if (undecoded.some((segment, at) => segment !== segments[at])) yield undecoded
  if (raw.some((segment) => segment.includes('\\'))) yield raw.join('/').split(/[/\\]/).map(decodedAgain)
  let current = segments
  for (let round = 0; round < MOST_DECODINGS; round++) {
    yield current
    const path = current.join('/')
    if (current.some((segment) => segment.includes('/'))) yield path.split('/')
    if (path.includes('\\')) yield path.split(/[/\\]/)
    if (decodedAgain(path) === path) return
    current = current.map(decodedAgain)
  }
}
