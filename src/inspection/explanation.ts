import { authorize, type Missing } from '../access/authorize.ts'
import type { Bindings, Principal } from '../access/principal.ts'
import { holderOf, mintToken, statusOf } from '../access/tokens.ts'
import { SurfaceError } from '../base/errors.ts'
import { didYouMean } from '../base/nearest.ts'
import { ruleUnder } from '../capabilities/route/bindings.ts'
import { adviseOn } from '../catalog/advice.ts'
import type { Catalog } from '../catalog/catalog.ts'
import { demandsOf } from '../catalog/demands.ts'
import type { Entry } from '../catalog/entries.ts'
import { Tool } from '../catalog/tool.ts'
import { actorOf, bindingsOf } from '../identity/actors.ts'
import { noSuchToken, tokenIdOf } from '../identity/tokens.ts'
import type { Pipeline } from '../pipeline/capability.ts'

/** A call to explain. Its caller is a stored token, or an imagined one, or else anonymous. */
export interface ImaginedCall {
  /** A tool's name, or `METHOD /path`. */
  readonly name: string
  /** A stored token, or its id. */
  readonly token?: string | undefined
  readonly subject?: string | undefined
  readonly scopes?: readonly string[] | undefined
  readonly bind?: Bindings | undefined
  /** The call's path parameters. */
  readonly parameters?: Bindings | undefined
}

/** The decision that a call would get, as `onesurface explain` shows it. */
export interface Explanation {
  readonly name: string
  readonly allowed: boolean
  readonly reason: string
  readonly caller: string
  /** What an allowed call still waits for, as a sentence. */
  readonly hold?: string | undefined
  /** One for a route's tool, and one for each step of a composed tool. */
  readonly routes: readonly { operation: string; demands: string; allowed: boolean; reason: string; missing: Missing }[]
  /** Scopes and bindings that match nothing. */
  readonly warnings: readonly string[]
}

export async function explain(pipeline: Pipeline, call: ImaginedCall): Promise<Explanation> {
  const { name, parameters = {} } = call
  const token = await tokenOf(pipeline, call)
  const status = token && statusOf(token, Date.now())
  const principal = token && status === 'active' ? holderOf(token) : undefined
  const catalog = await pipeline.catalog()
  const entries = entriesNamed(catalog, name)
  const routes = await Promise.all(entries.map((entry) => judge(pipeline, principal, entry, parameters)))
  const allowed = routes.every((route) => route.allowed)
  return {
    name,
    allowed,
    hold: allowed ? holdOn(entries, catalog.tools.get(name)?.curation.confirm) : undefined,
    reason: routes.map(({ reason }) => reason).join(' '),
    caller: token
      ? `${token.subject}, with ${token.scopes.join(' ') || 'no scope'}${status === 'active' ? '' : ` (${status})`}`
      : 'anonymous',
    routes,
    warnings: adviseOn(catalog, token?.scopes ?? [], Object.keys(token?.bind ?? {})),
  }
}

async function tokenOf(pipeline: Pipeline, { token, subject, scopes, bind }: ImaginedCall) {
  const isImagined = Boolean(scopes ?? bind ?? subject)
  if (token === undefined)
    return isImagined
      ? mintToken({ subject: subject ?? 'someone', scopes: scopes ?? [], bind }, Date.now()).stored
      : undefined
  if (isImagined)
    throw new SurfaceError('BAD_REQUEST', 'A stored token has its own scopes, bindings and subject. Give it alone.')
  const stored = await pipeline.store.tokens.byId(await tokenIdOf(pipeline, token))
  if (stored) return stored
  throw noSuchToken(token)
}

/** The route behind a name, or the routes behind a composed tool. */
function entriesNamed({ tools, entries }: Catalog, name: string): readonly Entry[] {
  const tool = tools.get(name)
  if (tool) return tool instanceof Tool ? [tool] : tool.steps
  const entry = entries.get(name) ?? [...entries.values()].find((each) => each.name === name)
  if (entry) return [entry]
  throw new SurfaceError('UNKNOWN_TOOL', `There is no tool ${JSON.stringify(name)}.${didYouMean(name, tools.keys())}`)
}

function holdOn(entries: readonly Entry[], confirm: unknown): string | undefined {
  const approvals = entries.flatMap(({ approval }) => approval ?? [])
  const demands = [...new Set(approvals.flatMap(({ by }) => (by ? demandsOf(by) : [])))]
  if (approvals.length > 0)
    return `Each call waits for approval by ${demands.length > 0 ? `a person with ${demands.join(', ')}` : "the token's owner"}.`
  const asks = confirm || entries.some(({ curation }) => curation.confirm)
  return asks ? "Each call waits for the agent's user to confirm it." : undefined
}

async function judge(pipeline: Pipeline, principal: Principal | undefined, entry: Entry, given: Bindings) {
  const bind = bindingsOf({ principal })
  const tool = entry instanceof Tool ? entry : undefined
  const parameters = { ...bind, ...tool?.fixedPath, ...given }
  const rule = tool ? ruleUnder(tool, bind) : entry.rule
  const actor = await actorOf(pipeline, principal, parameters)
  const decision = authorize(actor, rule, parameters)
  const { allowed, missing } = decision
  const reason = !allowed && principal && !actor.principal ? 'The app has disabled the subject.' : decision.reason
  return { operation: entry.operation.key, demands: demandsOf(entry.rule), allowed, reason, missing }
}
