import { authorize, type PathValues, type Rule } from '../access/authorize.ts'
import type { Principal } from '../access/principal.ts'
import { type Awaitable, andThen } from '../base/awaitable.ts'
import { SurfaceError } from '../base/errors.ts'
import type { Entry } from '../catalog/entries.ts'
import type { Incoming } from '../http/message.ts'
import { actorOf } from '../identity/actors.ts'
import type { Caller } from '../identity/callers.ts'
import type { Screen } from '../oversight/redaction/strangers.ts'
import { enforce } from '../pipeline/refusals.ts'
import type { Relayed } from '../pipeline/source.ts'
import { ruleWithoutToken } from '../pipeline/untouched.ts'
import type { Environment } from '../settings/settings.ts'
import type { AppDestination } from './routes.ts'

// The requests that go on to an app's own handler. They are only authorized: people are neither counted nor recorded,
// and a call that was sent in process has been. Nothing here waits, unless the app's own callbacks do.

/** A request that may go on. Its principal is nobody when it passes only because the route is public. */
export interface Passage {
  readonly principal: Principal | undefined
  readonly reply?: undefined
  /** The app's answer must go through it. */
  readonly screen?: Screen | undefined
}

export const ANONYMOUS: Passage = { principal: undefined }

function decide(environment: Environment, caller: Caller, rule: Rule, parameters: PathValues): Awaitable<Passage> {
  return andThen(actorOf(environment, caller.principal, parameters), (actor) =>
    enforce(environment.settings, caller, authorize(actor, rule, parameters)),
  )
}

/** A request without an agent's token. */
export function admitPerson(
  environment: Environment,
  sender: Awaitable<Caller>,
  to: AppDestination,
): Awaitable<Passage> {
  return andThen(sender, (caller) => {
    const passage = decide(environment, caller, ruleWithoutToken(to), to.parameters)
    const { entry, ruleForPeople } = to
    if (!ruleForPeople.public || !entry?.reads || entry.skipped || entry.redacted().length === 0) return passage
    return andThen(passage, (admitted) => (admitted.principal ? admitted : underRedaction(environment, caller, entry)))
  })
}

let strangers: Promise<typeof import('../oversight/redaction/strangers.ts')> | undefined

async function underRedaction({ settings, log }: Environment, { incoming }: Caller, entry: Entry): Promise<Passage> {
  strangers ??= import('../oversight/redaction/strangers.ts')
  const { method, cancellation } = incoming as Incoming
  const call = { operation: entry.operation, limits: settings.limits, cancellation }
  return { principal: undefined, screen: (await strangers).screenFor(method, call, entry.redacted(), log) }
}

/** A call that was sent in process must reach the route, and the values, that it was authorized for. */
export function admitRelayed(environment: Environment, call: Relayed, to: AppDestination): Awaitable<Passage> {
  const { operation, caller, principal } = call
  const { entry, rule, parameters } = to
  // It was let through for a public path, so it gets what a stranger does.
  if (!operation) return decide(environment, { ...caller, principal: undefined }, rule, parameters)
  if (entry?.operation.key !== operation.key)
    throw new SurfaceError(
      'FORBIDDEN',
      `These path values lead to another route than ${operation.key}, so nothing was done.`,
    )
  const isAsAuthorized = entry.operation === operation && rule === entry.rule
  if (isAsAuthorized && operation.pathParameters.every((name) => parameters[name] === call.parameters[name]))
    return { principal }
  return decide(environment, caller, rule, parameters)
}
