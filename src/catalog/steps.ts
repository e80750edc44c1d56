import { ToolError } from '../base/errors.ts'
import { stringifyExact } from '../base/exact-json.ts'
import { isObject, type JsonObject } from '../base/json.ts'
import { didYouMean } from '../base/nearest.ts'
import type { CompositionContext, Step } from './composition.ts'
import { fieldFaults } from './curation-faults.ts'
import type { Tool } from './tool.ts'

const PLACEHOLDER = /\{\{\s*([^{}\s]+)\s*\}\}/g
const ONLY_A_PLACEHOLDER = new RegExp(`^${PLACEHOLDER.source}$`)
/** What other template languages take, such as `{{ input.title | upper }}`. */
const EXPRESSION = /\{\{\s*(\w+)\.[^{}\s]+\s+[^{}\s][^{}]*\}\}/g

/** Runs the steps of a declared composition in order, and returns the last one's answer. */
export async function runSteps(steps: readonly Step[], input: JsonObject, { call }: CompositionContext) {
  const values: JsonObject = { input }
  let answer: unknown
  for (const step of steps) {
    answer = await call(step.tool, (fill(step.arguments ?? {}, values) ?? {}) as JsonObject)
    if (step.as) values[step.as] = answer
  }
  return answer
}

/** A string that is one placeholder keeps the value's type. What a value holds is never read as a template. */
function fill(template: unknown, values: JsonObject): unknown {
  if (Array.isArray(template) || isObject(template)) {
    const filled = Object.entries(template).map(([key, item]) => [key, fill(item, values)])
    const given = filled.filter(([, item]) => item !== undefined)
    // Sent empty, a list or an object of absent inputs would clear its field.
    if (given.length === 0 && filled.length > 0) return undefined
    return Array.isArray(template) ? given.map(([, item]) => item) : Object.fromEntries(given)
  }
  if (typeof template !== 'string') return template
  const only = ONLY_A_PLACEHOLDER.exec(template)?.[1]
  return only ? valueAt(only, values) : fillText(template, values)
}

export const placeholdersIn = (template: string): string[] =>
  Array.from(template.matchAll(PLACEHOLDER), ([, path]) => path as string)

export function fillText(template: string, values: JsonObject): string {
  return template.replace(PLACEHOLDER, (_whole, path: string) => {
    const value = valueAt(path, values) ?? ''
    return typeof value === 'string' ? value : stringifyExact(value)
  })
}

function valueAt(path: string, values: JsonObject): unknown {
  const value = path
    .split('.')
    .reduce<unknown>((at, key) => (at && Object.hasOwn(at, key) ? (at as JsonObject)[key] : undefined), values)
  // An optional input may be absent. A missing part of an answer would send the next step the wrong thing.
  if (value === undefined && !path.startsWith('input.')) throw new ToolError(`The answer has no value for {{${path}}}.`)
  return value
}

/** Each argument and placeholder of the steps that names something which does not exist. */
export function* stepFaults(
  steps: readonly Step[],
  inputs: readonly string[],
  tools: ReadonlyMap<string, Tool>,
): Generator<string> {
  const sources = new Map<string, Tool | undefined>([['input', undefined]])
  for (const step of steps) {
    const tool = tools.get(step.tool)
    const known = [...(tool?.signature.arguments.map(({ name }) => name) ?? []), ...Object.keys(tool?.extra ?? {})]
    for (const name of tool && !tool.signature.others ? Object.keys(step.arguments ?? {}) : [])
      if (!known.includes(name)) yield `${step.tool} has no argument ${JSON.stringify(name)}.${didYouMean(name, known)}`
    for (const [whole, source = ''] of JSON.stringify(step.arguments ?? {}).matchAll(EXPRESSION))
      if (sources.has(source)) yield `${whole} would be sent as it is written. A placeholder holds only a path.`
    for (const [whole, path = ''] of JSON.stringify(step.arguments ?? {}).matchAll(PLACEHOLDER)) {
      const [source = '', ...keys] = path.split('.')
      const [field] = keys
      const answering = sources.get(source)
      if (!sources.has(source)) yield `${whole} names no earlier step.${didYouMean(source, sources.keys())}`
      else if (source === 'input' && field && !inputs.includes(field))
        yield `${whole} names no input.${didYouMean(field, inputs)}`
      else if (answering)
        for (const fault of fieldFaults(answering, keys.filter((key) => !/^\d+$/.test(key)).join('.')))
          yield `${whole} reads ${answering.name}, but ${fault}`
    }
    if (step.as && sources.has(step.as)) yield `"as: ${step.as}" is taken. Give that step another name.`
    else if (step.as) sources.set(step.as, tool)
  }
}
