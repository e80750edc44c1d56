import { statusOf } from '../../access/tokens.ts'
import { SurfaceError } from '../../base/errors.ts'
import { type Reply, splitTarget } from '../../http/message.ts'
import { bindingsOf, listingActorOf } from '../../identity/actors.ts'
import { latestExpiryFor } from '../../identity/issuing.ts'
import { whyDisabled } from '../../pipeline/refusals.ts'
import { signInAddress } from '../../settings/addresses.ts'
import { describeServer } from '../../settings/server.ts'
import type { StoredToken } from '../../stores/store.ts'
import { CONSENT_TICKET } from '../codes.ts'
import { issueTicket, readOwnForm, readTicket, type Ticket } from '../pages/forms.ts'
import { errorPage, redirect } from '../pages/page.ts'
import { type Exchange, errorFields, OAuthError } from '../protocol.ts'
import { redirectKind } from '../redirect-uris.ts'
import { coveredBy } from '../scopes.ts'
import { OAUTH_PATH } from '../settings.ts'
import { findStepUp, forgetStepUp } from '../step-up.ts'
import { allow, type Pending } from './allow.ts'
import { type Choices, choicesBehind, defaultChoices, livesUntil, readChoices, tenantsOf } from './choices.ts'
import { offerFor } from './offer.ts'
import { type AuthorizationRequest, answerUrl, type ReturnAddress, readRequest, readReturnAddress } from './request.ts'
import { consentPage, signInFirstPage, tokenPage, wayBack } from './views.ts'
import { knowsPeople, pastingVisitor, returningVisitor, signedInVisitor, type Visitor } from './visitor.ts'

// The person's side of the code flow. Nothing is ever allowed from memory: each connection is asked for anew.

const serverNameOf = async ({ pipeline }: Exchange) => describeServer(pipeline.settings, await pipeline.catalog()).name

/** `pasted` is the token with which a person signs in, where that is the only way. */
export async function showConsent(exchange: Exchange, pasted?: string): Promise<Reply> {
  const { settings } = exchange.pipeline
  const query = new URLSearchParams(splitTarget(exchange.incoming.target)[1])
  const to = await readReturnAddress(exchange, query)
  let request: AuthorizationRequest
  try {
    request = readRequest(exchange, query, to)
  } catch (error) {
    if (error instanceof OAuthError) return refuseRequest(exchange, to, error)
    throw error
  }
  const parties = { ...to, serverName: await serverNameOf(exchange) }
  if (!knowsPeople(settings)) {
    if (pasted === undefined) return tokenPage(parties)
    const visitor = await pastingVisitor(exchange, pasted)
    const fault = 'This token is not valid. It may be incomplete, expired or revoked.'
    return visitor ? ask(exchange, visitor, request) : tokenPage({ ...parties, fault })
  }
  const visitor = await signedInVisitor(exchange)
  if (visitor) return ask(exchange, visitor, request)
  const here = new URL(`${exchange.issuer}${OAUTH_PATH}/authorize?${query}`)
  return settings.signInUrl ? redirect(signInAddress(settings.signInUrl, here)) : signInFirstPage(parties)
}

/** Anyone can register a site, so a faulty link must not forward people to one unasked (RFC 9700, 4.11.2). */
function refuseRequest(exchange: Exchange, to: ReturnAddress, error: OAuthError): Reply {
  const url = answerUrl(exchange, to, errorFields(error))
  if (to.client.source === 'named' || redirectKind(to.redirectUri) === 'loopback') return redirect(url)
  return errorPage('The app sent a faulty request', error, wayBack(to, url))
}

const isActive = (token: StoredToken) => statusOf(token, Date.now()) === 'active'

async function ask(exchange: Exchange, visitor: Visitor, request: AuthorizationRequest): Promise<Reply> {
  const { store } = exchange.pipeline
  const { principal } = visitor
  const stepUp = await findStepUp(store.records, { client: request.client.id, subject: principal.subject })
  const earlier = stepUp && (await store.tokens.byHash(stepUp.value.hash))
  const pending: Pending = { request, tokenId: principal.kind === 'agent' ? principal.tokenId : undefined }
  if (!earlier || !isActive(earlier)) {
    // It may be a step-up that is no longer remembered, so the form starts no wider than the client's last connection.
    const tokens = await store.tokens.list({ subject: principal.subject })
    const last = tokens.find((token) => token.client === request.client.id && isActive(token))
    return draw(exchange, visitor, pending, last && { choices: choicesBehind(last) })
  }
  // Clients ask again for all that they first did. Only what the call lacked is added to what the person chose.
  const lacks = stepUp.value.scopes.filter((scope) => !earlier.scopes.includes(scope))
  const scopes = [...earlier.scopes, ...lacks]
  const stepping = { ...pending, request: { ...request, scopes }, replaces: earlier.id, lacks }
  return draw(exchange, visitor, stepping, { choices: choicesBehind(earlier) })
}

interface Drawn {
  readonly ticket?: string
  readonly choices?: Partial<Choices>
  readonly fault?: string
}

async function draw(exchange: Exchange, visitor: Visitor, pending: Pending, drawn: Drawn = {}): Promise<Reply> {
  const { pipeline } = exchange
  const { subject } = visitor.principal
  const actor = await listingActorOf(pipeline, visitor.principal)
  if (!actor.principal) throw new SurfaceError('FORBIDDEN', whyDisabled(pipeline.settings))
  const offer = await offerFor(pipeline, visitor, pending.request.scopes)
  const choices = { ...defaultChoices(offer), ...drawn.choices }
  const fixed = bindingsOf(visitor)
  const now = Date.now()
  const offered = offer.flatMap(({ scopes }) => scopes)
  return consentPage({
    ...pending.request,
    serverName: await serverNameOf(exchange),
    ticket: drawn.ticket ?? (await issueTicket(pipeline.store, CONSENT_TICKET, subject, pending)),
    person: (visitor.principal.kind === 'person' && visitor.principal.name) || subject,
    offer,
    tenants: tenantsOf(offer, Object.keys(choices.tenants)).filter(({ parameter }) => !Object.hasOwn(fixed, parameter)),
    fixed,
    lives: livesUntil(latestExpiryFor(actor, pipeline.settings, now), now),
    choices,
    isStepUp: pending.replaces !== undefined,
    beyondReach: pending.lacks?.filter((scope) => coveredBy(offered, [scope]).length === 0) ?? [],
    fault: drawn.fault,
  })
}

export async function submitConsent(exchange: Exchange): Promise<Reply> {
  const { store } = exchange.pipeline
  const form = await readOwnForm(exchange.incoming)
  const pasted = form.get('token')
  if (pasted !== null) return showConsent(exchange, pasted)

  const ticket = await readTicket<Pending>(store, CONSENT_TICKET, form.get('ticket'))
  const { request } = ticket.value
  const visitor = await visitorOf(exchange, ticket)
  const decision = form.get('decision')
  if (decision === 'deny' || ticket.value.isDenied) {
    const record = await store.records.get(CONSENT_TICKET, ticket.id)
    if (record) await store.records.replace({ ...record, value: { ...ticket.value, isDenied: true } })
    // Or another device with the same client id would be taken for this one, and replace its connection.
    if (ticket.value.replaces) await forgetStepUp(store.records, { client: request.client.id, subject: ticket.subject })
    return redirect(answerUrl(exchange, request, { error: 'access_denied' }))
  }

  const choices = readChoices(form)
  const drawAgain = (drawn: Drawn) =>
    draw(exchange, visitor, ticket.value, { ticket: ticket.secret, choices, ...drawn })
  if (decision !== 'allow') {
    const { resources, ...rest } = choices
    return drawAgain({ choices: decision === 'fill' ? rest : { ...rest, resources: decision ? [] : resources } })
  }
  try {
    return redirect(answerUrl(exchange, request, { code: await allow(exchange, visitor, ticket, choices) }))
  } catch (error) {
    if (error instanceof SurfaceError && error.status < 500) return drawAgain({ fault: error.message })
    throw error
  }
}

/** The one for whom the form was drawn, if they are still signed in. */
async function visitorOf(exchange: Exchange, { subject, value: { tokenId } }: Ticket<Pending>): Promise<Visitor> {
  const visitor = await (tokenId ? returningVisitor(exchange, tokenId) : signedInVisitor(exchange))
  if (visitor?.principal.subject === subject) return visitor
  throw new SurfaceError('FORBIDDEN', 'You are no longer signed in as the one who opened this page. Start again.')
}
