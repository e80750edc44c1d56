import { randomUUID, timingSafeEqual } from 'node:crypto'
import { SurfaceError } from '../base/errors.ts'
import { stringifyExact } from '../base/exact-json.ts'
import { inKeyOrder, isObject } from '../base/json.ts'
import { printable } from '../base/log.ts'
import { type Call, type Checkpoint, needsApproval, type Proposal } from './capability.ts'
import { InputRequired } from './control.ts'
import { claim, sign } from './signature.ts'

const LIFETIME_MS = 10 * 60_000
const LONGEST_SHOWN = 300
const QUESTION = 'confirm'
const FORM = {
  type: 'object',
  properties: { confirm: { type: 'boolean', title: 'Go ahead', default: true } },
}

export const lacksConfirmation = ({ details }: SurfaceError): boolean =>
  isObject(details.missing) && details.missing.confirmation === true

/** Holds a call until the agent's user has agreed to it. Where a person must approve it, that is the agreement. */
export const confirmation: Checkpoint = (call, proposal) =>
  proposal.confirm && !call.control.isConfirmed && !needsApproval(call, proposal) ? confirm(call, proposal) : undefined

/** The state is signed, expires, is tied to the caller and the exact arguments, and works once on all replicas together. */
async function confirm(call: Call, proposal: Proposal): Promise<void> {
  const { pipeline, caller, control } = call
  const signed = async (ticket: string) =>
    `${ticket}.${await sign(pipeline, [ticket, caller.key, proposal.name, effectOf(proposal), inKeyOrder(proposal.arguments)])}`

  const { state } = control
  const answer = control.answers?.[QUESTION]
  if (state === undefined || !answer) {
    if (!control.canAsk) throw cannotAsk(call, proposal)
    const ticket = `${Date.now() + LIFETIME_MS}.${randomUUID()}`
    const questions = { [QUESTION]: { message: wording(proposal), requestedSchema: FORM } }
    throw new InputRequired(questions, await signed(ticket))
  }

  const ticket = state.slice(0, state.lastIndexOf('.'))
  const [given, expected] = [Buffer.from(state), Buffer.from(await signed(ticket))]
  if (given.length !== expected.length || !timingSafeEqual(given, expected))
    throw badState('is not for this caller, tool and arguments')
  const expiresAt = Number.parseInt(ticket, 10)
  if (expiresAt <= Date.now()) throw badState('has expired')
  const use = randomUUID()
  // The mark outlives the state, in case the replicas' clocks differ.
  if ((await claim(pipeline, `confirmed:${ticket}`, use, expiresAt + LIFETIME_MS)) !== use)
    throw badState('was used already')
  if (answer.action !== 'accept' || (answer.content?.confirm ?? true) !== true)
    throw new SurfaceError('NOT_CONFIRMED', `The user did not confirm ${proposal.name}, so nothing was done.`)
}

function cannotAsk({ caller, control }: Call, { name, confirm }: Proposal): SurfaceError {
  const why = control.parent
    ? 'a step cannot ask. Call that tool directly'
    : caller.door === 'http'
      ? 'plain HTTP cannot ask. Call it over MCP'
      : 'this client cannot ask. Use one that supports elicitation'
  const question = typeof confirm === 'string' ? ` The question is: ${confirm}` : ''
  return new SurfaceError('FORBIDDEN', `${name} runs only when the user confirms it, and ${why}.${question}`, {
    details: { missing: { confirmation: true } },
  })
}

const badState = (fault: string) =>
  new SurfaceError('BAD_REQUEST', `The confirmation ${fault}. Call the tool again without requestState.`)

const effectOf = ({ entries, hasSteps }: Proposal): string =>
  (hasSteps ? 'It may call ' : '') + entries.map(({ operation }) => operation.key).join(', ')

/** Each argument has a line of its own, so that a long one cannot push another out of sight or pose as one. */
function wording(proposal: Proposal): string {
  const { name, confirm } = proposal
  const lines = Object.entries(proposal.arguments).map(([key, value]) => {
    const line = printable(`${key}: ${stringifyExact(value)}`)
    const more = line.length - LONGEST_SHOWN
    return more > 0 ? `${line.slice(0, LONGEST_SHOWN)}… (${more} more characters)` : line
  })
  return [typeof confirm === 'string' ? confirm : `Run ${name}?`, '', effectOf(proposal), ...lines].join('\n')
}
