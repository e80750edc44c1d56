import { isObject } from '../../base/json.ts'
import type { Schema } from '../../openapi/schema.ts'
import { Failure, type Fault, failure, type Mismatch, oneOf, sentencesFor, variantsFailure } from '../fault.ts'
import { memberOf } from '../members.ts'
import { choicesOf, isNever, partsOf, shapeOf } from '../object-shape.ts'
import { arrayCheck, memberCheck, membershipCheck } from './containers.ts'
import { choiceCheck, isContainer, numberCheck, stringCheck, typeCheck } from './scalars.ts'
import { unmixedCheck } from './unmixed.ts'

/**
 * Returns a `Failure`, or the value to send: the one given, or a copy in which digit strings have become numbers.
 * General validators do not serve here, since they round long numbers, run patterns unguarded, and take exponential
 * time on nested unions.
 */
export type Check = (value: unknown, run: Run, scope?: Scope) => unknown

/** The schemas that apply to one value, from a union's branch outwards. */
export interface Scope {
  readonly schema: Schema
  readonly outer?: Scope
}

/** What one call's validation remembers, so that it decides nothing twice. */
export class Run {
  /** In a merge patch, null removes a member whatever its type. */
  nullRemoves = false
  /** See `Operation.isForeign`. */
  readonly isForeign: boolean
  #memories: Map<object, Map<unknown, unknown>> | undefined

  constructor(isForeign = false) {
    this.isForeign = isForeign
  }

  memory(owner: object): Map<unknown, unknown> {
    this.#memories ??= new Map()
    let memory = this.#memories.get(owner)
    if (!memory) {
      memory = new Map()
      this.#memories.set(owner, memory)
    }
    return memory
  }

  /** A check that comes back to itself on the same value passes. */
  once(owner: object, check: Check, value: unknown, scope: Scope | undefined): unknown {
    const memory = this.memory(owner)
    if (!memory.has(value)) memory.set(value, value).set(value, check(value, this, scope))
    return memory.get(value)
  }
}

const checks = new WeakMap<Schema, Check>()

/** Each node is compiled when a value first reaches it, and once for all operations. */
export function checkOf(schema: Schema): Check {
  let check = checks.get(schema)
  if (!check) {
    let compiled: Check | undefined
    check = (value, run, outer) => {
      compiled ??= compile(schema)
      return compiled(value, run, outer)
    }
    checks.set(schema, check)
  }
  return check
}

/** What is wrong with any value, in sentences that call it `name`. Without a name they speak of its members alone. */
export function schemaFaults(schema: Schema, value: unknown, name: string): string[] {
  const result = checkOf(schema)(value, new Run())
  return result instanceof Failure ? sentencesFor(result.faults, name ? [name] : []) : []
}

function compile(schema: Schema): Check {
  const own: Scope = { schema }
  const parts = partsOf(schema)
  const wide = parts.some(({ format }) => format === 'int64' || format === 'uint64')
  // A value of the wrong kind has one fault, not one for each keyword.
  const gates = [...parts.map((part) => typeCheck(part, wide)), ...parts.map(choiceCheck)].filter((gate) => !!gate)
  const plain = parts.flatMap((part) => [
    numberCheck(part),
    stringCheck(part),
    arrayCheck(part, checkOf),
    memberCheck(part, checkOf, own),
    membershipCheck(part),
  ])
  const combined = parts.flatMap(combinators)
  const rules = [...plain.filter((rule) => !!rule), ...combined]

  const check: Check = (value, run, outer) => {
    let sent = value
    for (const gate of gates) {
      sent = gate(sent)
      if (sent instanceof Failure) return sent
    }
    const scope = outer ? { schema, outer } : own
    let faults: Fault[] | undefined
    for (const rule of rules) {
      const result = rule(sent, run, scope)
      if (result instanceof Failure) faults = [...(faults ?? []), ...result.faults]
      else sent = result
    }
    return faults ? new Failure(faults) : sent
  }
  if (parts.length === 1 && combined.length === 0 && !schema.contains && !schema.patternProperties) return check
  // Several rules may lead to one member, and so on at each level below it.
  return (value, run, outer) =>
    outer || !isContainer(value) ? check(value, run, outer) : run.once(own, check, value, outer)
}

const isCombined = (schema: Schema): boolean =>
  partsOf(schema).some((part) => part.anyOf || part.oneOf || part.not || part.if || part.dependentSchemas)

function combinators(schema: Schema): Check[] {
  const found: Check[] = []
  const add = (inner: readonly (Schema | undefined)[], check: Check) => {
    const nested = inner.some((part) => part && isCombined(part))
    found.push(nested ? (value, run, scope) => run.once(check, check, value, scope) : check)
  }
  // Branches of a `oneOf` overlap in many documents whose API takes the value, so any one of them will do.
  for (const branches of [schema.anyOf, schema.oneOf]) if (branches?.length) add(branches, unionCheck(branches))
  const unmixed = schema.oneOf && unmixedCheck(schema.oneOf, checkOf)
  if (unmixed) add(schema.oneOf ?? [], unmixed)
  const { not, dependentSchemas } = schema
  if (not) add([not], isNever(schema) ? () => failure('is not allowed') : exclusionCheck(not))
  if (schema.if) {
    const [test, then, otherwise] = [schema.if, schema.then, schema.else].map((part) => part && checkOf(part))
    add([schema.if, schema.then, schema.else], (value, run, scope) => {
      const check = test?.(value, run) instanceof Failure ? otherwise : then
      return check ? check(value, run, scope) : value
    })
  }
  for (const [key, dependent] of Object.entries(dependentSchemas ?? {})) {
    const check = checkOf(dependent)
    add([dependent], (value, run, scope) =>
      isObject(value) && memberOf(value, key) !== undefined ? check(value, run, scope) : value,
    )
  }
  return found
}

function exclusionCheck(excluded: Schema): Check {
  const check = checkOf(excluded)
  const choices = choicesOf(excluded)
  const problem = choices
    ? `must not be ${oneOf(choices)}`
    : excluded.required
      ? `must not have ${excluded.required.map((key) => JSON.stringify(key)).join(' together with ')}`
      : `must not match ${excluded.pattern ?? 'the schema under "not"'}`
  return (value, run) => (check(value, run) === value ? failure(problem) : value)
}

function unionCheck(branches: readonly Schema[]): Check {
  const variants = branches.map((schema) => ({ schema, check: checkOf(schema) }))
  return (value, run, scope) => {
    const failures: Failure[] = []
    let best: unknown
    let bestDistance = Infinity
    for (const { schema, check } of variants) {
      const result = check(value, run, scope)
      if (result instanceof Failure) {
        failures.push(result)
        continue
      }
      // Whether digits are a string or a number is for the branch that lists most of the fields; in a tie they stay.
      const distance = unlistedCount(value, schema) * 2 + (result === value ? 0 : 1)
      if (distance === 0) return result
      if (distance < bestDistance) [best, bestDistance] = [result, distance]
    }
    return bestDistance < Infinity ? best : unionFailure(failures)
  }
}

function unlistedCount(value: unknown, schema: Schema): number {
  if (!isObject(value)) return 0
  const { fields } = shapeOf(schema)
  return Object.keys(value).filter((key) => !fields.has(key)).length
}

type Misfit = Fault & Mismatch

/** Reports on the branches that the value was meant for: those of its type, and with its tag. */
function unionFailure(failures: readonly Failure[]): Failure {
  const misfit = ({ faults }: Failure, depth: number) =>
    faults.find(
      (fault): fault is Misfit => 'got' in fault && fault.path.length === depth && (!depth || fault.choices.length > 0),
    )
  const ofType = failures.filter((one) => !misfit(one, 0))
  if (ofType.length === 0) return merged(failures.flatMap((one) => misfit(one, 0) ?? []))
  const tagged = ofType.filter((one) => !misfit(one, 1))
  const tags = ofType.flatMap((one) => misfit(one, 1) ?? [])
  if (tagged.length === 0 && tags.length > 1 && tags.every(({ path }) => path[0] === tags[0]?.path[0]))
    return merged(tags)
  const meant = tagged.length > 0 ? tagged : ofType
  return meant.length > 1 ? variantsFailure(meant) : (meant[0] as Failure)
}

function merged(misfits: readonly Misfit[]): Failure {
  const types = [...new Set(misfits.flatMap((misfit) => misfit.types))]
  const choices = [...new Set(misfits.flatMap((misfit) => misfit.choices))]
  return new Failure(misfits.slice(0, 1).map((misfit) => ({ ...misfit, types, choices })))
}
