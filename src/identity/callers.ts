import { OPERATOR } from '../access/grants.ts'
import type { Principal } from '../access/principal.ts'
import { type Awaitable, attempt } from '../base/awaitable.ts'
import { messageOf } from '../base/errors.ts'
import type { Incoming } from '../http/message.ts'
import { isCrossSite } from '../http/origin.ts'
import { MANAGEMENT_PATH } from '../settings/addresses.ts'
import type { SignedIn } from '../settings/options.ts'
import type { Environment, Settings } from '../settings/settings.ts'
import type { Door, StoredToken } from '../stores/store.ts'
import { AUTHENTICATORS } from './authenticators.ts'

/** Whoever sent one request. */
export interface Caller {
  /** The same for the same credential, and never secret. All anonymous callers share one. */
  readonly key: string
  readonly door: Door
  readonly principal: Principal | undefined
  /** The agent's token as it was presented, valid or not. */
  readonly token?: string | undefined
  /** The record of that token, also where it is revoked or has expired. */
  readonly stored?: StoredToken | undefined
  readonly incoming?: Incoming | undefined
}

const BEARER = /^bearer +(\S+) *$/i

export const keyOf = (principal: Principal): string =>
  principal.kind === 'agent' ? principal.tokenId : `person:${principal.subject}`

export function callerOf(
  principal: Principal | undefined,
  door: Door,
  incoming?: Incoming,
  token?: string,
  stored?: StoredToken,
): Caller {
  return { key: principal ? keyOf(principal) : 'anonymous', door, principal, token, stored, incoming }
}

/** True for an agent, and for whoever presents an agent's token that does not hold. */
export const cameAsAgent = ({ token, principal }: Caller): boolean => token !== undefined || principal?.kind === 'agent'

/**
 * An agent's bearer token makes an agent, or nobody; it never falls back on a cookie.
 * Anything else goes to the app's own sign-in, which for our own endpoints a cross-site request never reaches.
 */
export function identify(environment: Environment, incoming: Incoming, door: Door): Awaitable<Caller> {
  const { settings } = environment
  if (settings.local) return callerOf(settings.local, door, incoming)
  const token = agentTokenOf(settings, incoming)
  return token ? identifyToken(environment, token, door, incoming) : identifyPerson(environment, incoming, door)
}

/** The sender of a request that has no agent's token. */
export function identifyPerson(environment: Environment, incoming: Incoming, door: Door): Awaitable<Caller> {
  const { settings } = environment
  if (
    !(settings.authenticate || settings.signIn) ||
    (door !== 'http' && (incoming.lacksSession || isCrossSite(incoming)))
  )
    return callerOf(undefined, door, incoming)
  if (settings.signIn) return identifySession(environment, incoming, door)
  return attempt(
    () => settings.authenticate?.(incoming.request(), incoming.native),
    (signedIn) => callerOf(personOf(signedIn), door, incoming),
    (error) =>
      environment.unavailable(
        'The authenticate callback',
        `${messageOf(error)} (for a stranger it must return nothing, not throw)`,
      ),
  )
}

/**
 * A gateway's session opens its own pages, and neither the API's paths nor `/mcp`. There a mere link, such as an agent
 * might show, would call the API as the person, past every scope, limit and approval.
 */
async function identifySession(environment: Environment, incoming: Incoming, door: Door): Promise<Caller> {
  const isOwnPage = incoming.target.startsWith(`${environment.settings.prefix ?? ''}${MANAGEMENT_PATH}/`)
  if (!isOwnPage) return callerOf(undefined, door, incoming)
  const { personInSession } = await import('../sign-in/sessions.ts')
  try {
    return callerOf(await personInSession(environment, incoming), door, incoming)
  } catch (error) {
    throw environment.unavailable('The store', error)
  }
}

const authenticatorFor = (token: string, settings: Settings) =>
  AUTHENTICATORS.find((each) => each.recognises(token, settings))

/** The bearer token, unless it may be for the app's own sign-in. */
export function agentTokenOf(settings: Settings, incoming: Incoming): string | undefined {
  const header = incoming.header('authorization')
  const token = header && BEARER.exec(header)?.[1]
  if (!token) return undefined
  const appHasSignIn = settings.authenticate !== undefined || settings.guard === 'agents'
  return !appHasSignIn || authenticatorFor(token, settings) ? token : undefined
}

function personOf(signedIn: SignedIn): Principal | undefined {
  if (!signedIn) return undefined
  const subject = typeof signedIn === 'string' ? signedIn : signedIn.subject
  if (subject === OPERATOR) return undefined
  if (typeof subject === 'string' && subject !== '') return { kind: 'person', subject }
  throw new TypeError('it must return the subject as a string, or { subject }, or nothing')
}

export async function identifyToken(environment: Environment, token: string, door: Door, incoming?: Incoming) {
  const authenticator = authenticatorFor(token, environment.settings)
  if (!authenticator) return callerOf(undefined, door, incoming, token)
  try {
    const { principal, stored } = await authenticator.verify(token, environment, incoming)
    return callerOf(principal, door, incoming, token, stored)
  } catch (error) {
    throw environment.unavailable(authenticator.dependsOn, error)
  }
}

/** The same caller with its token checked again, for work that outlasts one step. */
export const identifyAgain = (environment: Environment, caller: Caller): Awaitable<Caller> =>
  caller.token === undefined ? caller : identifyToken(environment, caller.token, caller.door, caller.incoming)
