import { type Actor, authorize, type Decision, ruleOf } from '../access/authorize.ts'
import { mayIssue } from '../access/delegation.ts'
import { holderOf } from '../access/tokens.ts'
import { parseDuration } from '../base/duration.ts'
import { SurfaceError } from '../base/errors.ts'
import { grantsOf } from '../catalog/rules.ts'
import type { Environment, Settings } from '../settings/settings.ts'
import type { StoredToken } from '../stores/store.ts'
import { actorOf, listingActorOf } from './actors.ts'

// What a caller may issue, and so manage.

const LONGEST_FOR_A_PERSON = '1y'

/** The latest that a token from this issuer may expire. Null is never. */
export function latestExpiryFor({ principal }: Actor, { tokens }: Settings, now: number): number | null {
  const isAgent = principal?.kind === 'agent'
  const life = parseDuration(tokens?.longestLife ?? (isAgent ? 'never' : LONGEST_FOR_A_PERSON))
  const latest = Math.min(now + (life ?? Infinity), (isAgent ? principal.expiresAt : null) ?? Infinity)
  return latest === Infinity ? null : latest
}

/** Whether the actor holds all that the token could use. */
export async function couldIssue(
  environment: Environment,
  { principal }: Actor,
  token: StoredToken,
): Promise<Decision> {
  const holder = holderOf(token)
  // The token reaches whatever its owner holds anywhere, which another issuer must hold everywhere.
  const withGrants = token.subject === principal?.subject ? listingActorOf : actorOf
  const issuer = await withGrants(environment, principal, token.bind)
  return mayIssue(issuer, token, (await listingActorOf(environment, holder)).grants)
}

/**
 * The token as this actor may issue it, or a refusal. One that would outlive what the actor may give is cut short,
 * unless its life `wasChosen`.
 */
export async function asIssuedBy(environment: Environment, actor: Actor, token: StoredToken, wasChosen: boolean) {
  const { settings } = environment
  const { principal } = actor
  const policy = ruleOf({ ...grantsOf([settings.tokens?.issuedBy ?? {}]), unbound: true })
  const issuer = await listingActorOf(environment, principal, token.bind)
  refuseUnless(authorize(issuer, policy, {}), 'Not everyone may issue tokens here.')
  refuseUnless(await couldIssue(environment, actor, token), 'Nobody issues a token wider than their own access.')

  const issuedBy = principal?.kind === 'agent' && principal.source === 'token' ? principal.tokenId : null
  const latest = latestExpiryFor(actor, settings, token.createdAt)
  if (latest === null || (token.expiresAt !== null && token.expiresAt <= latest)) return { ...token, issuedBy }
  if (!wasChosen) return { ...token, issuedBy, expiresAt: latest }
  const why = principal?.kind === 'agent' && latest === principal.expiresAt ? 'outlives their own' : 'lasts that long'
  const date = new Date(latest).toISOString().slice(0, 16).replace('T', ' ')
  throw new SurfaceError('FORBIDDEN', `Nobody issues a token that ${why}. It must expire by ${date} UTC.`)
}

function refuseUnless({ allowed, reason, missing }: Decision, rule: string): void {
  if (!allowed) throw new SurfaceError('FORBIDDEN', `${rule} ${reason}`, { details: { missing } })
}
