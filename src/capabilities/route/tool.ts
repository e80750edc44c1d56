import { type Actor, authorize, type Decision, type PathValues } from '../../access/authorize.ts'
import { type Outcome, REFUSED_BY_APP, type Target } from '../../audit/record.ts'
import type { Cancellation } from '../../base/cancellation.ts'
import type { JsonObject } from '../../base/json.ts'
import type { Entry } from '../../catalog/entries.ts'
import { FIELDS, type Tool } from '../../catalog/tool.ts'
import type { ApiRequest, ApiResponse } from '../../exchange/message.ts'
import { normalizeArguments } from '../../exchange/normalize.ts'
import { pathValues } from '../../exchange/path-values.ts'
import { prepareRequest } from '../../exchange/request.ts'
import { decompress } from '../../exchange/result/decompress.ts'
import { asksForPart, parseFields } from '../../exchange/result/fields.ts'
import { slotFor } from '../../exchange/result/kept.ts'
import { bindingsOf } from '../../identity/actors.ts'
import type { Operation } from '../../openapi/api.ts'
import type { Call, Context, Intent, Prepared } from '../../pipeline/capability.ts'
import { unansweredWrite, withDeadline } from '../../pipeline/deadline.ts'
import type { Source } from '../../pipeline/source.ts'
import type { CatalogTool, ToolAnswer } from '../tools/tool.ts'
import { bodyOf, withBound, withFixed } from './arguments.ts'
import { ruleUnder, valuesBesidePath } from './bindings.ts'
import { constraintsOn } from './constraints.ts'

export const targetOf = ({ name, operation, skipped, reads }: Entry): Target => ({
  api: operation.api,
  operation: operation.key,
  tool: skipped ? null : name,
  writes: !reads,
})

/** Whether an actor may call a route, with those of its path values that are known so far. */
export function decideRoute(actor: Actor, tool: Tool, known?: PathValues): Decision {
  const bind = bindingsOf(actor)
  return authorize(actor, ruleUnder(tool, bind), { ...bind, ...known, ...tool.fixedPath })
}

export const outcomeOf = ({ decidesAccess }: Source, status: number): Outcome =>
  decidesAccess && (status === 401 || status === 403)
    ? { status, code: REFUSED_BY_APP, reason: `The app itself refused the call, with ${status}.` }
    : { status }

/** A route as a tool. */
export class RouteTool implements CatalogTool {
  readonly name: string
  readonly resource: string
  readonly definition: Tool
  readonly operation: Operation

  constructor(definition: Tool) {
    this.name = definition.name
    this.resource = definition.resource
    this.definition = definition
    this.operation = definition.operation
  }

  get prose(): string {
    return this.definition.prose
  }

  get routes(): readonly Tool[] {
    return [this.definition]
  }

  decide(actor: Actor): Decision {
    return decideRoute(actor, this.definition)
  }

  open(sent: JsonObject, { caller, limits }: Context): Intent<ToolAnswer> {
    const tool = this.definition
    const given = normalizeArguments(tool.signature, sent, tool.reads, limits)
    const bind = bindingsOf(caller)
    const args = withBound(withFixed(tool, given), tool.signature.arguments, bind)
    const rule = ruleUnder(tool, bind)
    const parameters = pathValues(tool.signature, args)
    if (rule !== tool.rule) Object.assign(parameters, valuesBesidePath(tool, args, bind))
    const picks = tool.offersFields ? given[FIELDS] : undefined
    return {
      target: asksForPart(picks) ? { ...targetOf(tool), writes: false } : targetOf(tool),
      parameters,
      decide: (actor) => authorize(actor, rule, parameters),
      prepare: (call) => prepare(call, tool, args, parameters, picks),
    }
  }
}

function prepare(
  call: Call,
  tool: Tool,
  args: JsonObject,
  parameters: PathValues,
  picks: unknown,
): Prepared<ToolAnswer> {
  const { name, signature, offersFields, reads, curation } = tool
  const fieldsAreDefault = picks === undefined || picks === null
  const fields = fieldsAreDefault ? tool.defaultFields : parseFields(picks)
  const request = prepareRequest(signature, args, call.catalog.router)
  const constraints = constraintsOn(tool, call.principal)
  constraints?.checkHead(request, parameters)
  constraints?.checkBody(bodyOf(tool, args))
  const { limits } = call.pipeline.settings
  const { target } = request
  const slot = reads ? undefined : slotFor(call, name, args)
  const shaping = {
    signature,
    target,
    limits,
    fields,
    fieldsAreDefault,
    offersFields,
    reads,
    keep: slot?.keep,
    structured: tool.output?.structured,
  }
  // A part of a write's answer comes from the answer that was kept, never from writing again.
  if (slot && asksForPart(picks)) return { run: () => ({ status: 200, response: slot.recall(), shaping }) }
  return {
    proposal: { name, entries: [tool], hasSteps: false, arguments: args, request, confirm: curation.confirm },
    async run() {
      slot?.clear()
      const response = await dispatch(call, tool, request, parameters)
      return { ...outcomeOf(call.pipeline.source, response.status), response, shaping }
    },
  }
}

/** Sends the request through the real route, once. */
function dispatch(call: Call, tool: Tool, built: ApiRequest, parameters: PathValues): Promise<ApiResponse> {
  const { pipeline, caller, principal, control } = call
  const { operation } = tool
  const { limits } = pipeline.settings
  const trace = call.record.traceHeaders
  const request = trace ? { ...built, headers: { ...built.headers, ...trace } } : built
  const send = async (cancellation: Cancellation) => {
    const dispatched = { operation, parameters, caller, principal, cancellation, limits }
    return decompress(await pipeline.source.dispatch(request, dispatched), limits.responseBytes)
  }
  const mayRun = !tool.reads && !control.cancellation.reason
  const answered = withDeadline(limits.timeoutSeconds, control.cancellation, send, { takesPart: true })
  return mayRun ? answered.catch((error) => Promise.reject(unansweredWrite(error))) : answered
}
