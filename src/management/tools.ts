import { type Actor, authorize, ruleOf } from '../access/authorize.ts'
import { MAY_MANAGE } from '../access/grants.ts'
import { MANAGE_TOKENS } from '../access/scopes.ts'
import { bindingsFrom, holderOf, mintToken, statusOf } from '../access/tokens.ts'
import { parseExact } from '../base/exact-json.ts'
import type { JsonObject } from '../base/json.ts'
import { callAsking } from '../capabilities/call-asking.ts'
import { previewTool } from '../capabilities/call-tool.ts'
import { type CatalogReport, reportOn } from '../capabilities/catalog-report.ts'
import { ToolList } from '../capabilities/tool-list.ts'
import { toolsOf } from '../capabilities/tools/catalog-tools.ts'
import { unknownTool } from '../capabilities/tools/lookup.ts'
import { reportOnTool, type ToolReport } from '../capabilities/tools/report.ts'
import type { ToolDefinition } from '../capabilities/tools/tool.ts'
import { viewFor } from '../capabilities/tools/views.ts'
import { adviseOn } from '../catalog/advice.ts'
import { singleValuesOf } from '../catalog/bindings.ts'
import { inputOptions, listingOf } from '../catalog/listing.ts'
import { wholeInput } from '../catalog/schema/input.ts'
import { closedObject, flag, listOf, mapOf, scope, text } from '../catalog/settings-schema.ts'
import type { ApiRequest, ToolResult } from '../exchange/message.ts'
import { bindingsOf, listingActorOf } from '../identity/actors.ts'
import type { Call } from '../pipeline/capability.ts'
import { enforce } from '../pipeline/refusals.ts'
import { type PromptReport, reportOnPrompts } from './prompts.ts'
import type { ManagementRoute } from './route.ts'
import { grantsVaryBy } from './tenancy.ts'
import { managedToken, subjectInReach } from './tokens.ts'

const LONGEST_BODY_SHOWN = 20_000

/** Whose view to show: that of a stored token, or of one that does not exist yet. */
interface ViewAs {
  readonly token?: string
  readonly scope?: readonly string[]
  readonly bind?: readonly string[]
  readonly subject?: string
}

export interface ToolsAnswer extends CatalogReport {
  /** The names in `tools/list`, where that offers search instead of every tool. */
  readonly searchList?: readonly string[]
  readonly prompts: readonly PromptReport[]
  readonly warnings: readonly string[]
  /** Path parameters by which grants can differ. Unless `at` gives a value, a tool is allowed if any value allows it. */
  readonly variesBy: readonly string[]
}

export interface ToolAnswer extends ToolReport {
  /** Its entry in `tools/list`. */
  readonly definition: ToolDefinition
  /** The input schema in full, where the definition folds it. */
  readonly unfolded?: JsonObject
  /** What the user is asked before it runs, where the curation words that. */
  readonly question?: string
  /** The most bytes that a call may have. */
  readonly requestBytes: number
}

/** A person, a token that manages tokens, or the local user of a gateway that asks for no credential. */
const isInCharge = ({ pipeline, actor }: Call) =>
  pipeline.settings.local !== undefined || authorize(actor, MAY_MANAGE, {}).allowed

async function actorViewed(call: Call, viewAs: ViewAs): Promise<Actor> {
  const { pipeline, caller, actor } = call
  if (Object.keys(viewAs).length === 0) return listingActorOf(pipeline, caller.principal)
  if (!pipeline.settings.local) enforce(pipeline.settings, caller, authorize(actor, MAY_MANAGE, {}))
  const { token, scope = [], bind = [], subject } = viewAs
  const owner = subjectInReach(call, MANAGE_TOKENS, subject) ?? actor.principal?.subject ?? ''
  const now = Date.now()
  const stored = token
    ? await managedToken(call, token)
    : mintToken({ subject: owner, scopes: scope, bind: bindingsFrom(bind) }, now).stored
  return listingActorOf(pipeline, statusOf(stored, now) === 'active' ? holderOf(stored) : undefined, stored.bind)
}

/** Decides again for the tools that have one of these path values. */
async function decidedAt(call: Call, actor: Actor, tools: readonly ToolReport[], at: readonly string[]) {
  const given = singleValuesOf(bindingsFrom(at))
  const names = Object.keys(given)
  const { allowed, reason, missing } = authorize(actor, ruleOf({ pathParameters: names, unbound: true }), given)
  // A token learns nothing of its owner's grants outside its binding.
  const there = allowed && (await listingActorOf(call.pipeline, actor.principal, { ...bindingsOf(actor), ...given }))
  return tools.map((report) => {
    const tool = toolsOf(call.catalog).get(report.name)
    if (!tool || !report.access.pathParameters.some((name) => names.includes(name))) return report
    return there ? reportOnTool(tool, there) : { ...report, allowed, reason, missing }
  })
}

const list: ManagementRoute<ViewAs & { readonly at?: readonly string[] }> = {
  id: 'listTools',
  method: 'GET',
  path: '/tools',
  summary: 'List the tools with the decision on each, for the caller or for a token that it manages',
  open: 'callers',
  query: {
    token: text,
    scope: listOf(scope),
    bind: listOf(text),
    subject: text,
    at: { ...listOf(text), description: 'Path values to decide for, each as name=value.' },
  },
  async handle({ at, ...viewAs }, call): Promise<ToolsAnswer> {
    const { pipeline, catalog } = call
    const actor = await actorViewed(call, viewAs)
    const view = ToolList.of(viewFor(catalog, actor), pipeline.settings)
    const report = reportOn(catalog, actor, pipeline.settings)
    const all = at ? await decidedAt(call, actor, report.tools, at) : report.tools
    const seesRefused = isInCharge(call)
    const isShown = ({ allowed }: { allowed: boolean }) => allowed || seesRefused
    const tools = all.filter(isShown)
    const agent = seesRefused && actor.principal?.kind === 'agent' ? actor.principal : undefined
    return {
      ...report,
      ...(!seesRefused && { operations: tools.length, skipped: [] }),
      ...(view.searches && { searchList: JSON.parse(view.json.toString()).map(({ name }: ToolDefinition) => name) }),
      tools,
      prompts: reportOnPrompts(catalog, all).filter(isShown),
      variesBy: await grantsVaryBy(pipeline.settings, actor, tools),
      warnings: agent ? adviseOn(catalog, agent.scopes, Object.keys(agent.bind)) : [],
    }
  },
}

const describe: ManagementRoute<{ name: string; token?: string }> = {
  id: 'describeTool',
  method: 'GET',
  path: '/tools/{name}',
  summary: 'Describe a tool that the caller may use, with its schema as the caller or a token that it manages sees it',
  open: 'callers',
  query: { token: text },
  async handle({ name, ...viewAs }, call): Promise<ToolAnswer> {
    const { pipeline, caller } = call
    const tool = toolsOf(call.catalog).get(name)
    if (!tool) throw await unknownTool(call, name)
    const own = await actorViewed(call, {})
    enforce(pipeline.settings, caller, tool.decide(own))
    const actor = viewAs.token ? await actorViewed(call, viewAs) : own
    const bind = bindingsOf(actor)
    const { json, folded } = listingOf(tool.definition, bind)
    const { confirm } = tool.definition.curation
    return {
      ...reportOnTool(tool, actor),
      definition: parseExact(json) as ToolDefinition,
      ...(folded && { unfolded: wholeInput(tool.definition.signature, inputOptions(tool.definition, bind)) }),
      ...(typeof confirm === 'string' && { question: confirm }),
      requestBytes: pipeline.settings.limits.requestBytes,
    }
  },
}

interface Trial {
  readonly name: string
  readonly arguments?: JsonObject
}

/** A request as text, for people to read. */
export interface ShownRequest extends Omit<ApiRequest, 'body'> {
  readonly body?: string
}

function showRequest({ body, ...head }: ApiRequest): ShownRequest {
  if (body === undefined) return head
  const text = typeof body === 'string' ? body : Buffer.from(body.subarray(0, LONGEST_BODY_SHOWN + 1)).toString()
  const more = text.length > LONGEST_BODY_SHOWN ? `… (${Buffer.byteLength(body)} bytes in all)` : ''
  return { ...head, body: text.slice(0, LONGEST_BODY_SHOWN) + more }
}

const preview: ManagementRoute<Trial> = {
  id: 'previewCall',
  method: 'POST',
  path: '/tools/{name}/preview',
  summary: 'Show the request that a call would make, without sending it',
  open: 'callers',
  body: closedObject({ arguments: mapOf({}) }),
  callsTool: true,
  async handle({ name, arguments: args = {} }, { pipeline, caller, control }) {
    const request = await previewTool(pipeline, caller, { ...control, name, arguments: args })
    return { request: request ? showRequest(request) : null }
  },
}

const run: ManagementRoute<Trial & { confirmed?: boolean }> = {
  id: 'callTool',
  method: 'POST',
  path: '/tools/{name}/call',
  summary: "Call a tool under the caller's own rights",
  open: 'callers',
  body: closedObject({
    arguments: mapOf({}),
    confirmed: {
      ...flag,
      description: 'The user has agreed. Only a person or a token that manages tokens may say so.',
    },
  }),
  callsTool: true,
  async handle({ name, arguments: args = {}, confirmed }, call): Promise<{ result: ToolResult }> {
    const { pipeline, caller } = call
    // Otherwise this route would let an agent's script past a confirmation, which the HTTP door never does.
    const confirm = confirmed && isInCharge(call) ? () => true : undefined
    const signal = caller.incoming?.cancellation.signal
    return { result: await callAsking(pipeline, () => caller, name, args, { confirm, signal }) }
  },
}

export const toolRoutes = [list, describe, preview, run]
