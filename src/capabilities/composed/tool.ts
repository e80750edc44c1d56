import type { Actor, Decision, Missing, PathValues } from '../../access/authorize.ts'
import { parseExact } from '../../base/exact-json.ts'
import type { JsonObject } from '../../base/json.ts'
import type { Workflow } from '../../catalog/composed.ts'
import { FIELDS, type Tool } from '../../catalog/tool.ts'
import { normalizeArguments } from '../../exchange/normalize.ts'
import { pathValues } from '../../exchange/path-values.ts'
import { prepareRequest } from '../../exchange/request.ts'
import { asksForPart, parseFields } from '../../exchange/result/fields.ts'
import { slotFor } from '../../exchange/result/kept.ts'
import { boundValuesOf } from '../../identity/actors.ts'
import type { Call, Context, Intent, Prepared } from '../../pipeline/capability.ts'
import { withBound } from '../route/arguments.ts'
import { decideRoute } from '../route/tool.ts'
import type { CatalogTool, ToolAnswer } from '../tools/tool.ts'
import { runWorkflow } from './run.ts'

/** What uses several routes has no rule of its own. A caller must pass that of each. */
export function decideAll(actor: Actor, routes: readonly Tool[], known?: PathValues): Decision {
  const decisions = routes.map((route) => decideRoute(actor, route, known))
  const refusals = decisions.filter(({ allowed }) => !allowed)
  const [first] = refusals
  if (!first) return decisions[0] as Decision
  const missing: Missing = Object.assign({}, ...refusals.map((refusal) => refusal.missing))
  // A client that steps up must learn of every scope at once.
  for (const key of ['scopes', 'ceiling', 'permissions', 'roles'] as const)
    if (missing[key])
      Object.assign(missing, { [key]: [...new Set(refusals.flatMap<unknown>((each) => each.missing[key] ?? []))] })
  return { ...first, reason: [...new Set(refusals.map(({ reason }) => reason))].join(' '), missing }
}

/** A workflow over routes, as a tool. */
export class ComposedTool implements CatalogTool {
  readonly name: string
  readonly resource: string
  readonly definition: Workflow
  readonly prose: string
  readonly routes: readonly Tool[]

  constructor(definition: Workflow) {
    this.name = definition.name
    this.resource = definition.resource
    this.definition = definition
    this.prose = definition.description
    this.routes = definition.steps
  }

  decide(actor: Actor): Decision {
    return decideAll(actor, this.routes)
  }

  /** The caller must be able to take every step with the path values that it gave, before any of them runs. */
  open(sent: JsonObject, { caller, limits }: Context): Intent<ToolAnswer> {
    const { name, signature, inPath, annotations, extra } = this.definition
    const bind = boundValuesOf(caller)
    const given = normalizeArguments(signature, sent, annotations.readOnlyHint, limits)
    const { [FIELDS]: picks, ...own } = given
    const offersFields = FIELDS in extra
    const args = withBound(offersFields ? own : given, inPath, bind)
    const asked = offersFields ? picks : undefined
    const noted = pathValues({ ...signature, arguments: inPath }, args)
    const parameters = { ...bind, ...noted }
    return {
      target: { operation: name, tool: name, writes: !annotations.readOnlyHint && !asksForPart(asked) },
      parameters,
      noted,
      isProvisional: true,
      decide: (actor) => decideAll(actor, this.routes, parameters),
      prepare: (call) => this.#prepare(call, args, asked),
    }
  }

  async #prepare(call: Call, args: JsonObject, picks: unknown): Promise<Prepared<ToolAnswer>> {
    const { name, signature, curation, annotations, extra, parse } = this.definition
    const fields = picks === undefined ? undefined : parseFields(picks)
    const { body = '{}' } = prepareRequest(signature, args, call.catalog.router)
    const input = await parse(parseExact(body as string) as JsonObject)
    const { limits } = call.pipeline.settings
    const reads = annotations.readOnlyHint && this.routes.every((route) => route.reads)
    const slot = reads ? undefined : slotFor(call, name, args)
    const shaping = {
      signature,
      target: `/${name}`,
      limits,
      fields,
      offersFields: FIELDS in extra,
      reads,
      keep: slot?.keep,
    }
    if (slot && fields?.part) return { run: () => ({ status: 200, response: slot.recall(), shaping }) }
    return {
      proposal: { name, entries: this.routes, hasSteps: true, arguments: args, confirm: curation.confirm },
      run: async () => {
        slot?.clear()
        return { ...(await runWorkflow(call, this.definition, input)), shaping }
      },
    }
  }
}
