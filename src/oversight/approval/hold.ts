import { setTimeout as sleep } from 'node:timers/promises'
import type { Actor } from '../../access/authorize.ts'
import { nameIn } from '../../access/oauth-claims.ts'
import type { AgentPrincipal, Principal } from '../../access/principal.ts'
import type { CallRecord } from '../../audit/record.ts'
import { storeRefusal } from '../../base/diagnostics.ts'
import { SurfaceError } from '../../base/errors.ts'
import { isDeepStrictEqual } from '../../base/node-util.ts'
import type { Entry } from '../../catalog/entries.ts'
import { Tool } from '../../catalog/tool.ts'
import { actorOf } from '../../identity/actors.ts'
import { identifyAgain } from '../../identity/callers.ts'
import type { Call, Proposal } from '../../pipeline/capability.ts'
import { VISIT } from '../../pipeline/control.ts'
import { unauthenticated } from '../../pipeline/refusals.ts'
import { sign } from '../../pipeline/signature.ts'
import { meetsDemand, stillStands } from './approvers.ts'
import { Asks, type Demand, type StoredAsk } from './asks.ts'
import { linkTo, notify } from './notify.ts'
import { describeCall } from './shown.ts'

const POLL_MS = 400
/** Clients give up on a request after a minute. */
const LONGEST_WAIT_SECONDS = 45

/** The approved calls whose steps are running, with the routes that their approvers were shown. */
const approved = new WeakMap<CallRecord, { readonly approver: Principal; readonly demands: readonly Demand[] }>()

/**
 * Returns once the call has used up an approval, and throws otherwise. A composed tool is approved as a whole before
 * its first step, so that none of it has happened when it is held, and its repeat does nothing twice.
 */
export async function hold(call: Call, proposal: Proposal): Promise<void> {
  const { pipeline, caller, actor, control, record } = call
  const agent = actor.principal as AgentPrincipal | undefined
  if (!agent) throw unauthenticated(pipeline.settings, caller)
  const demands = proposal.entries.flatMap((entry) => demandOf(entry, call))
  if (control.parent) return admitStep(call, control.parent, agent, proposal, demands)
  if (pipeline.settings.local && !pipeline.settings.publicUrl)
    throw new SurfaceError(
      'APPROVAL_REQUIRED',
      `${proposal.name} runs only once a person approves it, and this server cannot tell a person from an agent. Tell the user that it needs a gateway that is served over HTTP with tokens.`,
    )
  const used = await useApproval(call, agent, proposal, demands).catch((error) => {
    throw storeRefusal(pipeline, error)
  })
  const approver = used.value.approver as Principal
  record.approver = approver.subject
  if (proposal.hasSteps) approved.set(record, { approver, demands })
}

function demandOf(entry: Entry, call: Call): Demand[] {
  if (!entry.approval) return []
  const { key, pathParameters } = entry.operation
  const known = Object.entries({ ...call.parameters, ...(entry instanceof Tool && entry.fixedPath) })
  const parameters = Object.fromEntries(known.filter(([name]) => pathParameters.includes(name)))
  return [{ operation: key, by: entry.approval.by ?? null, parameters }]
}

/** The approver of a composed call must meet each step's demand for the values that the step really has. */
async function admitStep(call: Call, parent: CallRecord, agent: AgentPrincipal, { name }: Proposal, demands: Demand[]) {
  const outer = approved.get(parent)
  for (const demand of demands) {
    const isCovered =
      outer?.demands.some(({ operation }) => operation === demand.operation) &&
      (await meetsDemand(call.pipeline, outer.approver, agent, demand)).allowed
    if (!isCovered)
      throw new SurfaceError(
        'APPROVAL_REQUIRED',
        `${name} runs only once a person approves it, and a step cannot ask. Call that tool directly.`,
      )
  }
  call.record.approver = outer?.approver.subject
}

async function useApproval(call: Call, agent: AgentPrincipal, proposal: Proposal, demands: Demand[]) {
  const { pipeline, caller, control } = call
  const { name: tool, hasSteps } = proposal
  const { subject, tokenId } = agent
  const { shown, exact } = describeCall(proposal)
  // With the demands in it, an approval lapses when the rules for it change.
  const fingerprint = (await sign(pipeline, ['approval', tokenId, subject, tool, demands, exact])).slice(0, 24)
  const asks = new Asks(pipeline.store.records)
  const names = { subjectName: nameIn(agent.claims) ?? null, tokenName: caller.stored?.name ?? null }
  const asked = { subject, tokenId, ...names, tool, demands, hasSteps, call: shown }
  // Accepting means only that the user opened the page.
  if (control.answers?.[VISIT]?.action === 'accept') await waitForDecision(call, proposal, () => asks.of(fingerprint))

  // Each round that does not end it was lost to another request, which has moved the ask on.
  for (;;) {
    if (control.cancellation.reason) throw control.cancellation.reason
    const ask = await asks.of(fingerprint)
    if (ask?.value.status === 'pending') throw required(call, ask)
    if (ask?.value.status === 'denied') throw denied(ask)
    if (ask?.value.status === 'approved' && (await stillStands(pipeline, ask.value))) {
      const used = await asks.move(ask, { status: 'used' })
      if (used) return used
      continue
    }
    const opened = await asks.open(fingerprint, asked, ask)
    if (!opened) continue
    notify(call, opened)
    throw required(call, opened)
  }
}

async function waitForDecision(
  call: Call,
  { name, entries, hasSteps }: Proposal,
  read: () => Promise<StoredAsk | undefined>,
) {
  const { pipeline, caller, control } = call
  const until = Date.now() + Math.min(pipeline.settings.limits.timeoutSeconds, LONGEST_WAIT_SECONDS) * 1000
  while (Date.now() < until && !control.cancellation.reason && (await read())?.value.status === 'pending')
    await sleep(POLL_MS)
  const again = await identifyAgain(pipeline, caller)
  const actor = await actorOf(pipeline, again.principal, call.parameters, hasSteps)
  if (!actor.principal) throw unauthenticated(pipeline.settings, again)
  // The call was authorized before the wait, and that decision holds only for what it was made on.
  const { entries: current } = await pipeline.catalog()
  const now = entries.map(({ operation }) => current.get(operation.key))
  if (!isDeepStrictEqual(basisOf(actor, now), basisOf(call.actor, entries)))
    throw new SurfaceError('UNAVAILABLE', `Access changed while ${name} waited, so it did nothing. Repeat the call.`)
}

const basisOf = ({ grants, ceiling }: Actor, entries: readonly (Entry | undefined)[]) => [
  grants,
  ceiling,
  entries.map((entry) => entry && [entry.rule, entry.approval, entry.curation.arguments]),
]

const timeOf = ({ expiresAt }: StoredAsk) => new Date(expiresAt as number).toISOString()

function required({ pipeline, caller }: Call, ask: StoredAsk): SurfaceError {
  const { id, tool, isRepeat } = ask.value
  const url = linkTo(pipeline.settings, id, caller.incoming)
  const message = [
    `${tool} runs only once a person approves it, so this call did nothing.`,
    isRepeat && 'The same call was approved before and may have been sent: go on only if it should run again.',
    `Ask the user to open ${url} or pass it to someone who may approve.`,
    'Once it is approved, repeat this call with exactly the same arguments.',
  ]
  return new SurfaceError('APPROVAL_REQUIRED', message.filter(Boolean).join(' '), {
    details: { approval: { id, url, expiresAt: timeOf(ask) } },
    visit: URL.canParse(url) ? url : undefined,
  })
}

function denied({ value: { id, tool, reason } }: StoredAsk): SurfaceError {
  const why = reason ? ` Their reason: ${reason}` : ''
  const message = `A person denied this call of ${tool}, so nothing was done. Tell the user, and do not repeat it.${why}`
  return new SurfaceError('APPROVAL_DENIED', message, { details: { approval: { id, reason: reason ?? null } } })
}
