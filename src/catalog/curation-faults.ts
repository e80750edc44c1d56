import { isManagementScope } from '../access/scopes.ts'
import { messageOf } from '../base/errors.ts'
import { didYouMean } from '../base/nearest.ts'
import { schemaFaults } from '../exchange/validation/check.ts'
import type { Schema } from '../openapi/schema.ts'
import type { Tool } from './tool.ts'

/** Each place where a tool's curation points at an argument or a response field that the route does not have. */
export function curationFaults(tool: Tool): string[] {
  const { curation, rule } = tool
  const faults: string[] = []
  for (const scopes of rule.scopes)
    for (const scope of scopes)
      if (isManagementScope(scope))
        faults.push(`the scope ${scope} gives power over the surface itself. Use another, such as api-${scope}.`)
  if (curation.arguments) faults.push(...argumentFaults(tool, Object.keys(curation.arguments)))
  if (curation.fields) faults.push(...defaultFieldFaults(tool, curation.fields))
  return faults
}

function* argumentFaults({ signature, fixed }: Tool, curated: readonly string[]): Generator<string> {
  const known = signature.arguments.map((argument) => argument.name)
  for (const name of curated)
    if (!known.includes(name)) yield `it has no argument ${JSON.stringify(name)}.${didYouMean(name, known)}`
  for (const { argument, value } of fixed) {
    const isParameter = argument.in !== 'field' && argument.in !== 'body'
    if (argument.in === 'querystring' || (isParameter && typeof value === 'object'))
      yield `the fixed value of ${JSON.stringify(argument.name)} must be a string, a number or a boolean.`
    else yield* schemaFaults(argument.schema, value, `the fixed value of ${argument.name}`)
  }
}

function* defaultFieldFaults(tool: Tool, fields: readonly string[]): Generator<string> {
  try {
    tool.defaultFields
  } catch (error) {
    yield messageOf(error)
  }
  for (const path of fields) yield* fieldFaults(tool, path)
}

/** Says so if a dotted path leads to no field of the tool's successful answers. */
export function* fieldFaults({ operation }: Tool, path: string): Generator<string> {
  const successes = operation.responses.filter(({ status }) => status.startsWith('2'))
  let level = successes.flatMap(({ contents }) => contents.map(({ schema }) => schema))
  for (const key of path
    .replace(/\[\*?\]/g, '')
    .split('.')
    .filter(Boolean)) {
    const parts = [...partsOf(level)]
    const known = parts.flatMap(({ properties = {} }) => Object.keys(properties))
    if (key === '*') return
    // Where the document lists no fields or allows more, it cannot say that one is wrong.
    if (known.length === 0 || parts.some((part) => part.additionalProperties || part.patternProperties)) return
    if (!known.includes(key)) return yield `its response has no field ${JSON.stringify(path)}.${didYouMean(key, known)}`
    level = parts.flatMap(({ properties = {} }) => (Object.hasOwn(properties, key) ? [properties[key] as Schema] : []))
  }
}

/** The schemas that describe one level of a value, through arrays and combinators. */
function partsOf(schemas: readonly Schema[]): Set<Schema> {
  const parts = new Set(schemas)
  for (const { items, allOf = [], anyOf = [], oneOf = [] } of parts)
    for (const part of [...allOf, ...anyOf, ...oneOf, ...(items ? [items] : [])]) parts.add(part)
  return parts
}
