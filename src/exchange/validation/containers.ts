import { isObject } from '../../base/json.ts'
import { didYouMean } from '../../base/nearest.ts'
import type { Schema } from '../../openapi/schema.ts'
import { Failure, type Fault, MOST_FAULTS, oneOf } from '../fault.ts'
import { memberOf, setMember } from '../members.ts'
import { choicesOf, isReadOnly, partsOf, shapeOf } from '../object-shape.ts'
import type { Check, Run, Scope } from './check.ts'
import { fingerprint } from './fingerprint.ts'
import { matcherOf } from './pattern.ts'
import { countProblem, expectedOf } from './scalars.ts'

type Compile = (schema: Schema) => Check

export function missing(key: string, schema: Schema | undefined): Fault {
  const problem = () => {
    const choices = schema && choicesOf(schema)
    const expected = choices ? oneOf(choices) : schema && expectedOf(schema)
    return expected ? `is required: give ${expected}` : 'is required'
  }
  return { path: [key], problem }
}

export function arrayCheck(schema: Schema, compile: Compile): Check | undefined {
  const { minItems = 0, maxItems = Infinity, minContains = 1, maxContains = Infinity, uniqueItems } = schema
  const [items, contains] = [schema.items, schema.contains].map((inner) => inner && compile(inner))
  const prefix = (schema.prefixItems ?? []).map(compile)
  if (!items && !contains && !uniqueItems && prefix.length + minItems === 0 && maxItems === Infinity) return undefined

  return (value, run) => {
    if (!Array.isArray(value)) return value
    const faults: Fault[] = []
    const report = (problem: string | undefined) => problem && faults.push({ path: [], problem })
    report(countProblem(value.length, minItems, maxItems, 'item'))
    let sent = value
    for (let at = 0; at < value.length && faults.length <= MOST_FAULTS; at++) {
      const check = prefix[at] ?? items
      if (!check) break
      const result = check(value[at], run)
      if (result instanceof Failure) faults.push(...result.under(at))
      else if (result !== value[at]) {
        if (sent === value) sent = [...value]
        sent[at] = result
      }
    }
    if (uniqueItems) report(repetition(sent, run))
    if (contains) {
      const count = sent.filter((item) => !(contains(item, run) instanceof Failure)).length
      report(countProblem(count, minContains, maxContains, '"contains" item'))
    }
    return faults.length > 0 ? new Failure(faults) : sent
  }
}

function repetition(items: readonly unknown[], run: Run): string | undefined {
  const places = new Map<string, number>()
  const known = run.memory(fingerprint)
  for (const [at, item] of items.entries()) {
    const key = fingerprint(item, known)
    if (places.has(key)) return `must have no repeats, but items ${places.get(key)} and ${at} are equal`
    places.set(key, at)
  }
  return undefined
}

/** A field's schema in the object as a whole. Of a union, only the branch in hand counts. */
function fieldAround(key: string, { schema, outer }: Scope): Schema | undefined {
  let field = shapeOf(schema).fields.get(key)
  for (let scope = outer; scope && !field; scope = scope.outer)
    field = partsOf(scope.schema).find(({ properties }) => properties && Object.hasOwn(properties, key))?.properties?.[
      key
    ]
  return field
}

/** The checks of each member. A field that a sibling in `allOf` lists is not "additional": generators mean it so. */
export function memberCheck(schema: Schema, compile: Compile, own: Scope): Check | undefined {
  const rest = schema.additionalProperties ?? schema.unevaluatedProperties ?? true
  const { properties, patternProperties, propertyNames, required = [] } = schema
  if (!properties && !patternProperties && !propertyNames && rest === true && required.length === 0) return undefined
  const listed = new Map(Object.entries(properties ?? {}).map(([key, inner]) => [key, compile(inner)]))
  const patterns = Object.entries(patternProperties ?? {}).map(
    ([key, inner]) => [matcherOf(key), compile(inner)] as const,
  )
  const others = typeof rest === 'object' ? compile(rest) : undefined
  const names = propertyNames && compile(propertyNames)
  // Pydantic lists the keys of a map as the integers that they stand for.
  const numberedNames = (propertyNames?.enum ?? []).filter(Number.isInteger).map(String)

  function member(key: string, given: unknown, run: Run, scope: Scope): unknown {
    const refusal = names?.(key, run)
    if (refusal instanceof Failure && !numberedNames.includes(key)) return refusedName(refusal)
    const check = listed.get(key)
    let result = check ? check(given, run) : given
    let known = check !== undefined
    for (const [matches, patternCheck] of patterns) {
      const match = matches(key)
      known ||= match !== false
      if (match && !(result instanceof Failure)) result = patternCheck(result, run)
    }
    if (known || rest === true || fieldAround(key, scope)) return result
    if (others) return others(given, run)
    // A document may require a field that it forgot to describe.
    if (required.includes(key)) return result
    const hint = () =>
      patterns.length > 0
        ? ` Names must match ${Object.keys(patternProperties ?? {}).join(' or ')}`
        : didYouMean(key, shapeOf(scope.schema).fields.keys())
    return new Failure([{ path: [], problem: () => `is not a known field.${hint()}`.replace(/\.$/, '') }])
  }

  return (value, run, scope = own) => {
    if (!isObject(value)) return value
    const faults: Fault[] = []
    for (const key of required) {
      if (memberOf(value, key) !== undefined) continue
      const field = fieldAround(key, scope)
      if (!field || !isReadOnly(field)) faults.push(missing(key, field))
    }
    let sent = value
    for (const key of Object.keys(value)) {
      const given = value[key]
      if (given === undefined) continue
      const result = member(key, given, run, scope)
      if (result instanceof Failure) {
        if (given === null && run.nullRemoves && !required.includes(key) && (rest !== false || listed.has(key)))
          continue
        if (faults.push(...result.under(key)) > MOST_FAULTS) break
      } else if (result !== given) {
        if (sent === value) sent = { ...value }
        setMember(sent, key, result)
      }
    }
    return faults.length > 0 ? new Failure(faults) : sent
  }
}

function refusedName(result: unknown): Failure {
  const [fault] = (result as Failure).faults
  const why = () => {
    if (fault && 'problem' in fault)
      return `: it ${typeof fault.problem === 'string' ? fault.problem : fault.problem()}`
    return fault && 'choices' in fault && fault.choices.length > 0 ? `: use ${oneOf(fault.choices)}` : ''
  }
  return new Failure([{ path: [], problem: () => `is not an allowed name${why()}` }])
}

/** The checks of which members go together, and how many. */
export function membershipCheck(schema: Schema): Check | undefined {
  const { minProperties = 0, maxProperties = Infinity } = schema
  const dependencies = Object.entries(schema.dependentRequired ?? {})
  if (minProperties + dependencies.length === 0 && maxProperties === Infinity) return undefined
  return (value) => {
    if (!isObject(value)) return value
    const has = (key: string) => memberOf(value, key) !== undefined
    const faults: Fault[] = dependencies.flatMap(([key, needed]) =>
      needed
        .filter((other) => has(key) && !has(other))
        .map((other) => ({ path: [other], problem: `is required with "${key}"` })),
    )
    const problem = countProblem(Object.keys(value).length, minProperties, maxProperties, 'field')
    if (problem) faults.push({ path: [], problem })
    return faults.length > 0 ? new Failure(faults) : value
  }
}
