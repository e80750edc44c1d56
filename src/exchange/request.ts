import type { JsonObject } from '../base/json.ts'
import { didYouMean } from '../base/nearest.ts'
import { METHOD_OVERRIDE } from '../http/method-override.ts'
import type { Parameter } from '../openapi/api.ts'
import { isMergePatch } from './content.ts'
import { Failure, type Fault, faultFrom, invalidArguments, MOST_FAULTS, oneOf, quote } from './fault.ts'
import { memberOf, setMember } from './members.ts'
import type { ApiRequest } from './message.ts'
import { isReadOnly, shapeOf } from './object-shape.ts'
import type { Router } from './router.ts'
import type { Argument, Signature } from './signature.ts'
import { type Check, checkOf, Run } from './validation/check.ts'
import { missing } from './validation/containers.ts'
import { checkParameter } from './validation/parameter.ts'
import { acceptFor } from './wire/accept.ts'
import { type BodyWriter, bodyWriter, type WrittenBody } from './wire/body.ts'
import {
  cookieText,
  headerText,
  meansAbsent,
  OVERRIDES_METHOD,
  pathText,
  queryPairs,
  wholeQuery,
} from './wire/parameter.ts'
import { queryText } from './wire/style.ts'
import { Target } from './wire/target.ts'

/** What is worked out once for a signature. */
interface Plan {
  readonly signature: Signature
  readonly byName: ReadonlyMap<string, Argument>
  readonly parameters: readonly { readonly argument: Argument; readonly parameter: Parameter; readonly check: Check }[]
  readonly whole: Argument | undefined
  readonly body: { readonly check: Check; readonly write: BodyWriter; readonly merges: boolean } | undefined
  readonly target: Target
  readonly accept: string
}

/** A request while its arguments are written into it. */
interface Draft {
  readonly path: Map<string, string>
  query: string
  readonly headers: Record<string, string>
  readonly faults: Fault[]
  readonly run: Run
}

const plans = new WeakMap<Signature, Plan>()

/** Validates the arguments and builds the request. Throws INVALID_ARGUMENTS, naming all that is wrong with them. */
export function prepareRequest(signature: Signature, args: JsonObject, router: Router): ApiRequest {
  const plan = plans.get(signature) ?? planFor(signature)
  const run = new Run(signature.operation.isForeign)
  const draft: Draft = { path: new Map(), query: '', headers: { accept: plan.accept }, faults: [], run }
  const { faults, headers } = draft
  const fields = fieldsIn(plan, args, faults)

  for (const { argument, parameter, check } of plan.parameters) {
    const given = memberOf(args, argument.name)
    if (given === undefined) {
      if (argument.required) faults.push(missing(argument.name, argument.schema))
      continue
    }
    const value = checkParameter(parameter, check, given, draft.run)
    if (value instanceof Failure) faults.push(...value.under(argument.name))
    else if (!meansAbsent(signature.operation, parameter, value)) {
      try {
        writeParameter(plan, draft, parameter, value)
      } catch (error) {
        faults.push(faultFrom(error, argument.name))
      }
    }
  }
  const written = writeBody(plan, draft, args, fields)
  const path = safePath(plan, draft, router)
  if (faults.length > 0) throw invalidArguments(faults)

  const query = plan.target.query(draft.query)
  const target = query === '' ? path : `${path}?${query}`
  const { method } = signature.operation
  if (!written) return { method, target, headers }
  headers['content-type'] = written.type
  return { method, target, headers, body: written.body }
}

function planFor(signature: Signature): Plan {
  const { operation, content } = signature
  const plan: Plan = {
    signature,
    byName: new Map(signature.arguments.map((argument) => [argument.name, argument])),
    parameters: signature.arguments.flatMap((argument) =>
      argument.parameter ? [{ argument, parameter: argument.parameter, check: checkOf(argument.schema) }] : [],
    ),
    whole: signature.arguments.find((argument) => argument.in === 'body'),
    body: content && {
      check: checkOf(content.schema),
      write: bodyWriter(operation, content),
      merges: isMergePatch(content),
    },
    target: new Target(operation),
    accept: acceptFor(operation.responses),
  }
  plans.set(signature, plan)
  return plan
}

/** The body's fields under their wire names, if any were given. */
function fieldsIn({ signature, byName }: Plan, args: JsonObject, faults: Fault[]): JsonObject | undefined {
  const { content, others } = signature
  let fields: JsonObject | undefined
  for (const key of Object.keys(args)) {
    const argument = byName.get(key)
    if (args[key] === undefined || (argument && argument.in !== 'field')) continue
    // A field that is listed but is no argument is read-only, or goes by another name.
    if (argument || (others && content && !METHOD_OVERRIDE.test(key) && !shapeOf(content.schema).fields.has(key))) {
      fields ??= {}
      setMember(fields, argument?.wireName ?? key, args[key])
    } else if (faults.push({ path: [key], problem: () => whyUnknown(signature, key) }) > MOST_FAULTS) break
  }
  return fields
}

function whyUnknown({ arguments: known, content }: Signature, key: string): string {
  const renamed = known.filter(({ wireName }) => wireName === key).map(({ name }) => name)
  if (renamed.length > 0) return `is not an argument: use ${oneOf(renamed)}`
  if (METHOD_OVERRIDE.test(key)) return `is refused, being a key that ${OVERRIDES_METHOD}`
  const field = content && shapeOf(content.schema).fields.get(key)
  if (field && isReadOnly(field)) return 'is read-only: leave it out'
  const names = known.map(({ name }) => name)
  if (names.length === 0) return 'is not an argument: this tool takes none'
  if (key === 'body' && content) return "is not an argument: give the body's fields as arguments of their own"
  return `is not an argument.${didYouMean(key, names) || ` Use ${oneOf(names)}`}`
}

function writeParameter({ signature, target }: Plan, draft: Draft, parameter: Parameter, value: unknown): void {
  const { operation } = signature
  const { headers } = draft
  if (parameter.in === 'path') draft.path.set(parameter.name, pathText(parameter, value))
  else if (parameter.in === 'header') setMember(headers, parameter.name.toLowerCase(), headerText(parameter, value))
  else if (parameter.in === 'cookie')
    headers.cookie = append(headers.cookie, '; ', cookieText(operation, parameter, value))
  else if (parameter.in === 'querystring') draft.query = append(draft.query, '&', wholeQuery(parameter, value))
  else draft.query = append(draft.query, '&', queryText(target.beyondFixed(queryPairs(operation, parameter, value))))
}

const append = (text: string | undefined, separator: string, more: string): string =>
  text && more ? text + separator + more : text || more

function writeBody(
  plan: Plan,
  draft: Draft,
  args: JsonObject,
  fields: JsonObject | undefined,
): WrittenBody | undefined {
  const { signature, body, whole } = plan
  const { faults } = draft
  if (!body) return undefined
  const given = whole && memberOf(args, whole.name)
  if (given === undefined && !fields && !signature.operation.body?.required) return undefined
  if (whole && (given === undefined ? whole.required : fields)) {
    const problem = 'is the whole request body, so its fields cannot also be given beside it'
    faults.push(fields ? { path: [whole.name], problem } : missing(whole.name, whole.schema))
    return undefined
  }
  draft.run.nullRemoves = body.merges
  try {
    const value = body.check(given === undefined ? (fields ?? {}) : given, draft.run)
    const written = value instanceof Failure ? value : body.write(value)
    if (!(written instanceof Failure)) return written
    faults.push(...(whole && !fields ? written.under(whole.name) : inModelNames(signature, written.faults)))
  } catch (error) {
    faults.push(faultFrom(error, 'body'))
  }
  return undefined
}

function inModelNames(signature: Signature, faults: readonly Fault[]): Fault[] {
  const renamed = <F extends Fault>(fault: F): F => {
    const [key, ...rest] = fault.path
    const field = signature.arguments.find((argument) => argument.in === 'field' && argument.wireName === key)
    return field ? { ...fault, path: [field.name, ...rest] } : fault
  }
  return faults.map((fault) =>
    fault.path.length === 0 && 'variants' in fault
      ? { ...fault, variants: fault.variants.map((variant) => variant.map(renamed)) }
      : renamed(fault),
  )
}

function safePath({ signature, target, parameters }: Plan, draft: Draft, router: Router): string {
  const { operation } = signature
  const path = target.path(draft.path)
  // A path with no values is the document's own, and one that lacks a value has been reported.
  if (operation.pathParameters.length === 0 || path.includes('{')) return path
  const misread = target.misread(draft.path)
  const hazard = misread === undefined ? router.hazard(operation, path) : 'it holds the separator that stands before it'
  if (hazard === undefined) return path
  const suspects = parameters.filter(
    ({ parameter }) => parameter.in === 'path' && parameter.name === (misread ?? parameter.name),
  )
  const [first = 'path', ...rest] = suspects.map(({ argument }) => argument.name)
  const together = rest.length > 0 ? `with ${rest.map(quote).join(' and ')} ` : ''
  draft.faults.push({ path: [first], problem: `${together}gives the path ${quote(path)}, which is unsafe: ${hazard}` })
  return path
}
