import { authorize, type PathValues, type Rule } from '../../access/authorize.ts'
import { fitToKeep, type Outcome } from '../../audit/record.ts'
import type { SurfaceError } from '../../base/errors.ts'
import type { Limits } from '../../base/limits.ts'
import type { Entry } from '../../catalog/entries.ts'
import { Tool } from '../../catalog/tool.ts'
import { READ_WHOLE_BYTES, readRequest } from '../../http/body.ts'
import { type Incoming, splitTarget, withoutQuery } from '../../http/message.ts'
import { isRead } from '../../openapi/api.ts'
import { readForApproval } from '../../oversight/approval/request.ts'
import { type Call, type Intent, needsApproval, type Prepared } from '../../pipeline/capability.ts'
import { unauthenticated } from '../../pipeline/refusals.ts'
import type { RelayedRequest, RelayedResponse } from '../../pipeline/source.ts'
import { openToAnyone } from '../tools/tool.ts'
import { hasFields, readBody } from './body.ts'
import { constraintsOn } from './constraints.ts'
import { outcomeOf, targetOf } from './tool.ts'

// A route as the HTTP door offers it.

/** Where a request leads. */
export interface Destination {
  /** Absent where no known route takes the request. */
  readonly entry?: Entry | undefined
  readonly rule: Rule
  readonly parameters: PathValues
  /** What is wrong with the request, for a caller who is let in. */
  readonly fault?: SurfaceError | undefined
}

export interface HttpAnswer extends Outcome {
  readonly response: RelayedResponse
}

const targetAt = ({ method, target }: Incoming) => ({
  operation: fitToKeep(`${method} ${withoutQuery(target)}`),
  tool: null,
  writes: !isRead(method),
  isUnknown: true,
})

export const requestTo = (destination: Destination, incoming: Incoming): Intent<HttpAnswer> => ({
  target: destination.entry ? targetOf(destination.entry) : targetAt(incoming),
  parameters: destination.parameters,
  decide: (actor) => authorize(actor, destination.rule, destination.parameters),
  prepare: (call) => prepare(call, destination, incoming),
})

/** A request that leads nowhere. It is counted and recorded all the same. */
export const requestToNowhere = (refusal: SurfaceError, incoming: Incoming): Intent<never> =>
  openToAnyone(targetAt(incoming), () => Promise.reject(refusal))

async function prepare(call: Call, destination: Destination, incoming: Incoming): Promise<Prepared<HttpAnswer>> {
  const { entry, parameters, fault } = destination
  if (fault) throw fault
  const { pipeline, caller, principal, control } = call
  const { limits } = pipeline.settings
  const { method, target } = incoming
  const headers = { ...incoming.headers(), ...call.record.traceHeaders }
  let request: RelayedRequest = { method, target, headers, body: incoming.stream() }

  // Curation is for agents, and for strangers, who must not get more than they.
  const tool = entry instanceof Tool && caller.principal?.kind !== 'person' ? entry : undefined
  const constraints = tool && constraintsOn(tool, principal)
  if (entry && needsApproval(call, { entries: [entry] })) {
    // A stranger is refused before its body is read.
    if (!call.actor.principal) throw unauthenticated(pipeline.settings, caller)
    request = await readForApproval(request, entry.operation, limits)
  }
  if (isShort(request, limits)) request = { ...request, body: await readRequest(request.body, limits) }
  if (constraints) {
    request = withFixedValues(request, tool)
    constraints.checkHead(request, parameters)
  }
  if (constraints?.concernBody && !isFile(request, tool)) {
    const read = await readBody(request, limits)
    constraints.checkBody(read.parsed)
    request = read.request
  }

  const { cancellation } = control
  const relayed = { operation: entry?.operation, parameters, caller, principal, cancellation, limits }
  const { confirm } = tool?.curation ?? {}
  return {
    proposal: entry && { name: entry.name, entries: [entry], hasSteps: false, arguments: parameters, request, confirm },
    async run() {
      const response = await pipeline.source.relay(request, relayed)
      return { ...outcomeOf(pipeline.source, response.status), response }
    },
  }
}

/** Such a body costs far less to read whole than to pass on as a stream. */
const isShort = (
  request: RelayedRequest,
  limits: Limits,
): request is RelayedRequest & { body: AsyncIterable<Uint8Array> } =>
  request.body !== undefined &&
  !(request.body instanceof Uint8Array) &&
  Number(request.headers['content-length']) <= Math.min(READ_WHOLE_BYTES, limits.requestBytes)

/** A body that the operation takes as it is has no fields to check, and may be of any size. */
const isFile = ({ headers }: RelayedRequest, tool: Tool | undefined) =>
  tool?.signature.content?.format === 'raw' &&
  !hasFields(headers['content-type']) &&
  !tool.fixed.some(({ argument }) => argument.in === 'body')

/** The request with the fixed query and header values that it leaves out. Those that it gives are judged. */
function withFixedValues(request: RelayedRequest, { fixed }: Tool): RelayedRequest {
  const [path, query] = splitTarget(request.target)
  const given = new URLSearchParams(query)
  const fixedIn = (place: string) =>
    fixed
      .filter(({ argument }) => argument.in === place)
      .map(({ argument, value }) => [argument.wireName, `${value}`] as const)
  const added = fixedIn('query').flatMap((pair) => (given.has(pair[0]) ? [] : pair.map(encodeURIComponent).join('=')))
  const headers = Object.fromEntries(fixedIn('header').map(([name, value]) => [name.toLowerCase(), value]))
  const target = added.length > 0 ? `${path}?${[query, ...added].filter(Boolean).join('&')}` : request.target
  return { ...request, target, headers: { ...headers, ...request.headers } }
}
