import type { JsonObject } from '../../base/json.ts'
import { append } from '../../base/multimap.ts'
import { isDeepStrictEqual } from '../../base/node-util.ts'
import type { Catalog } from '../../catalog/catalog.ts'
import { asciiWords } from '../../catalog/names.ts'
import { mountOf } from '../../catalog/namespace.ts'
import { FIELDS, Tool } from '../../catalog/tool.ts'
import { setMember } from '../../exchange/members.ts'
import { valueFromText, valueFromTexts } from '../../exchange/path-values.ts'
import { splitPathKey } from '../../exchange/routing/template.ts'
import type { Argument } from '../../exchange/signature.ts'
import { splitTarget } from '../../http/message.ts'

// A resource's URI is `onesurface://NAME`, then its route's path. Any other argument stands in the query.

export const rootOf = (serverName: string): string => `onesurface://${asciiWords(serverName).join('-') || 'api'}`

/** RFC 6570 allows few characters in a variable's name. */
export const variableOf = ({ name }: Argument): string => name.replace(/\W/g, '_')

/** Of several operations on one path, a URI means the one that the bare path does. */
export const isResource = ({ operation: { method, path } }: Tool): boolean =>
  method === 'GET' && splitPathKey(path)[0] === path

/** The URI of a route, with a variable for each argument that must be given, and those arguments. */
export function templateOf(
  tool: Tool,
  root: string,
  known: Readonly<Record<string, string>>,
  hidden: readonly string[],
) {
  const variables = tool.signature.arguments.filter(({ name, required }) => required && !hidden.includes(name))
  const path = (mountOf(tool.operation.api) + tool.operation.path)
    .split(/\{([^{}]+)\}/)
    .map((piece, at) => {
      if (at % 2 === 0) return piece.replace(/[^!-~]+/g, encodeURI)
      const variable = variables.find((each) => each.in === 'path' && each.wireName === piece)
      return variable ? `{${variableOf(variable)}}` : encodeURIComponent(known[piece] ?? '')
    })
    .join('')
  const inQuery = variables.filter((each) => each.in !== 'path').map(variableOf)
  return { uri: root + path + (inQuery.length > 0 ? `{?${inQuery.join(',')}}` : ''), variables }
}

/** Each value in the pieces between its unescaped commas. `getAll` for each name would take quadratic time. */
function valuesByName(query: string): Map<string, string[][]> {
  const values = new Map<string, string[][]>()
  for (const pair of query.split('&')) {
    const pieces = new URLSearchParams(pair.replaceAll(',', '&='))
    const [name] = pieces.keys()
    if (name !== undefined) append(values, name, [...pieces.values()])
  }
  return values
}

/** RFC 6570 writes a list with commas between its items, and escapes those within one. */
function argumentFrom(argument: Argument, values: readonly string[][]): unknown {
  const texts = values.map((pieces) => pieces.join())
  const value = valueFromTexts(argument, texts)
  return values.length === 1 && isDeepStrictEqual(value, texts) ? values[0] : value
}

/** The call that a URI's path and query stand for, if some route has that path. */
export function callAt({ router, entries }: Catalog, target: string): { tool: Tool; args: JsonObject } | undefined {
  const [path, query] = splitTarget(target)
  const match = router.match('GET', path)
  const tool = match && entries.get(match.operation.key)
  if (!match || !(tool instanceof Tool) || !isResource(tool)) return undefined
  const args: JsonObject = {}
  const beside = tool.signature.arguments.filter((each) => each.in !== 'path')
  for (const [key, values] of valuesByName(query)) {
    const argument =
      beside.find(({ name }) => name === key) ?? beside.find((each) => [each.wireName, variableOf(each)].includes(key))
    // What the route does not take is passed on, for validation to name.
    if (!argument)
      setMember(args, key, key === FIELDS ? values.flat().flatMap((text) => text.split(',')) : values[0]?.join())
    else setMember(args, argument.name, argumentFrom(argument, values))
  }
  for (const argument of tool.inPath) {
    if (Object.hasOwn(args, argument.name)) return undefined
    setMember(args, argument.name, valueFromText(argument, match.parameters[argument.wireName] ?? ''))
  }
  return { tool, args }
}
