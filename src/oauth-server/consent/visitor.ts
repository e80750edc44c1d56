import type { Principal } from '../../access/principal.ts'
import { TOKEN_PREFIX } from '../../access/tokens.ts'
import { verifyStored } from '../../identity/authenticators.ts'
import { type Caller, callerOf, identify, identifyToken } from '../../identity/callers.ts'
import type { Settings } from '../../settings/settings.ts'
import type { Exchange } from '../protocol.ts'

/** Whoever decides on the consent page. */
export interface Visitor extends Caller {
  readonly principal: Principal
}

/** Without a sign-in of any kind, people are known by a token that they paste. */
export const knowsPeople = ({ authenticate, signIn }: Settings): boolean => (authenticate ?? signIn) !== undefined

/** The person whose browser this is. An agent's token is nobody here, so that no agent consents for itself. */
export async function signedInVisitor({ pipeline, incoming }: Exchange): Promise<Visitor | undefined> {
  // A client's site links here, and at our own doors a cross-site request is nobody. Showing the page changes nothing.
  const { principal } = await identify(pipeline, incoming, incoming.method === 'GET' ? 'http' : 'console')
  if (principal?.kind !== 'person') return undefined
  // A session may outlast `signIn.maxAge`.
  const { signIn } = pipeline.settings
  const hasLapsed =
    signIn && !(await (await import('../../sign-in/people.ts')).asLastSignedIn(pipeline, signIn, principal))
  return hasLapsed ? undefined : (callerOf(principal, 'console', incoming) as Visitor)
}

/** People paste a token with its quotes, or with the rest of its header. */
const tokenIn = (pasted: string) => new RegExp(`${TOKEN_PREFIX}[\\w-]+`).exec(pasted)?.[0] ?? ''

/** Only an issued token signs in. A connection's own access token would outlive its hour in a new connection. */
export async function pastingVisitor({ pipeline, incoming }: Exchange, pasted: string): Promise<Visitor | undefined> {
  const { principal, stored } = await identifyToken(pipeline, tokenIn(pasted), 'console', incoming)
  const isIssued = principal?.kind === 'agent' && principal.source === 'token'
  return isIssued ? (callerOf(principal, 'console', incoming, undefined, stored) as Visitor) : undefined
}

/** Whoever pasted this token earlier, while it holds. */
export async function returningVisitor({ pipeline, incoming }: Exchange, id: string): Promise<Visitor | undefined> {
  const { principal, stored } = verifyStored(await pipeline.store.tokens.byId(id), pipeline, incoming)
  return principal && (callerOf(principal, 'console', incoming, undefined, stored) as Visitor)
}
