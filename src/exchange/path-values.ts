import { parseExact } from '../base/exact-json.ts'
import type { JsonObject } from '../base/json.ts'
import type { Parameter } from '../openapi/api.ts'
import { Failure } from './fault.ts'
import { memberOf, setMember } from './members.ts'
import { decoded, unmarked } from './routing/template.ts'
import type { Argument, Signature } from './signature.ts'
import { checkOf, Run } from './validation/check.ts'
import { scalarFrom } from './validation/parameter.ts'
import { allowedTypes } from './value-types.ts'
import { pathText } from './wire/parameter.ts'
import { textOrJson } from './wire/style.ts'

/** By wire name, the unencoded text that each given path argument stands for: what the router reads from the request. */
export function pathValues(signature: Signature, args: JsonObject): Record<string, string> {
  const values: Record<string, string> = {}
  for (const { in: place, name, wireName, parameter } of signature.arguments) {
    if (place !== 'path' || !parameter) continue
    const value = memberOf(args, name)
    // A value that has no text is never sent, and must not pass for one that was left out.
    if (value !== undefined) setMember(values, wireName, textOf(parameter, value) ?? '')
  }
  return values
}

function textOf(parameter: Parameter | undefined, value: unknown): string | undefined {
  try {
    return parameter?.in === 'path' ? unmarked(parameter, decoded(pathText(parameter, value)) ?? '') : textOrJson(value)
  } catch {
    return undefined
  }
}

/** The valid value of an argument that is sent as exactly `text`. Failing that the text, for validation to refuse. */
export function valueFromText({ schema, parameter }: Argument, text: string): unknown {
  const items = text.split(',')
  const check = checkOf(schema)
  const candidates = [text, scalarFrom(text), items, items.map(scalarFrom), jsonFrom(text)]
  const sent = candidates.map((candidate) => check(candidate, new Run()))
  const found = sent.find((value) => !(value instanceof Failure) && textOf(parameter, value) === text)
  if (found !== undefined || parameter?.in !== 'query' || !allowedTypes(schema).has('array')) return found ?? text
  return parameter.explode ? [text] : items
}

/** The same for all that a query has under one name. */
export const valueFromTexts = (argument: Argument, texts: readonly string[]): unknown =>
  texts.length > 1 ? texts : valueFromText(argument, texts[0] as string)

function jsonFrom(text: string): unknown {
  try {
    return parseExact(text)
  } catch {
    return text
  }
}
