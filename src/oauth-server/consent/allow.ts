import { authorize, ruleOf } from '../../access/authorize.ts'
import { mintToken } from '../../access/tokens.ts'
import { SurfaceError } from '../../base/errors.ts'
import { bindingsOf, boundValuesOf } from '../../identity/actors.ts'
import { asIssuedBy } from '../../identity/issuing.ts'
import type { Call, Pipeline } from '../../pipeline/capability.ts'
import { invoke } from '../../pipeline/invoke.ts'
import { issueCode } from '../codes.ts'
import type { Ticket } from '../pages/forms.ts'
import type { Exchange } from '../protocol.ts'
import { OAUTH_PATH } from '../settings.ts'
import { type Choices, durationOf, scopesChosen } from './choices.ts'
import { offerFor } from './offer.ts'
import type { AuthorizationRequest } from './request.ts'
import type { Visitor } from './visitor.ts'

/** What a consent form is about. */
export interface Pending {
  readonly request: AuthorizationRequest
  /** The token with which the person signed in, if that is how. */
  readonly tokenId?: string | undefined
  /** The id of the connection that the client steps up from. */
  readonly replaces?: string
  /** The scopes for which it does. */
  readonly lacks?: readonly string[]
  readonly isDenied?: boolean
}

const TARGET = { operation: `POST ${OAUTH_PATH}/authorize`, tool: null, writes: true }
const ANY_CALLER = ruleOf({ unbound: true })
const TENANT = /^\P{Cc}{1,256}$/u

/** Turns a person's choices into a code. It is a call like any other, so it is counted and recorded. */
export function allow(exchange: Exchange, visitor: Visitor, ticket: Ticket<Pending>, choices: Choices) {
  const { pipeline, issuer, resource } = exchange
  const { request, replaces } = ticket.value
  const { client, redirectUri, challenge } = request

  async function prepare({ actor, record }: Call) {
    const wanted = await connectionFor(pipeline, visitor, request, choices)
    const row = await asIssuedBy(pipeline, actor, wanted, false)
    record.note({ id: row.id })
    const grant = { hash: row.hash, client: client.id, issuer, resource }
    const consent = { grant, row, redirectUri, challenge, ticket: ticket.id, replaces }
    return {
      run: async () => ({ status: 303, secret: await issueCode(pipeline.store.records, ticket.secret, consent) }),
    }
  }

  return invoke(pipeline, {
    control: { cancellation: exchange.incoming.cancellation },
    authenticate: () => visitor,
    find: () => ({
      target: TARGET,
      parameters: boundValuesOf(visitor),
      noted: { client: client.id },
      decide: (actor) => authorize(actor, ANY_CALLER, {}),
      prepare,
    }),
    shape: ({ secret }: { status: number; secret: string }) => secret,
  })
}

async function connectionFor(pipeline: Pipeline, visitor: Visitor, request: AuthorizationRequest, choices: Choices) {
  const tenants = Object.entries(choices.tenants)
  if (tenants.length > 16 || !tenants.flat(2).every((text) => TENANT.test(text)))
    throw new SurfaceError('BAD_REQUEST', 'A name is too long, or has characters that no name has.')
  const bind = { ...choices.tenants, ...bindingsOf(visitor) }
  const scopes = scopesChosen(await offerFor(pipeline, visitor, request.scopes, bind), choices)
  if (scopes.length === 0) {
    const where = tenants.map(([, value]) => JSON.stringify(value)).join(', ')
    const isElsewhere = where && choices.resources.length > 0
    throw new SurfaceError(
      'BAD_REQUEST',
      isElsewhere
        ? `You can do none of this in ${where}. Check the spelling, or leave it empty.`
        : 'That would allow nothing. Tick something that it may do, or choose Deny.',
    )
  }
  const { subject } = visitor.principal
  const { id, name } = request.client
  const { stored } = mintToken({ subject, scopes, bind, name, expires: durationOf(choices.life) }, Date.now())
  return { ...stored, client: id }
}
