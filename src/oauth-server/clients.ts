import { unescape as percentDecode } from 'node:querystring'
import type { JsonObject } from '../base/json.ts'
import { digest } from '../base/platform.ts'
import { clip, singleSpaced } from '../base/wording.ts'
import { type Exchange, OAuthError, optional } from './protocol.ts'
import { redirectKind } from './redirect-uris.ts'

export interface Client {
  readonly id: string
  /** Only a named client's is vouched for. The others chose their own. */
  readonly name: string
  readonly source: 'named' | 'registered' | 'document'
  readonly redirectUris: readonly string[]
  readonly secretHash?: string | undefined
}

export const REGISTERED_CLIENT = 'oauth-client'
export const AUTH_METHODS = ['none', 'client_secret_basic', 'client_secret_post']
const MOST_REDIRECTS = 10

export const isDocumentId = (id: string, { server }: Exchange): boolean =>
  server.metadataDocuments !== false && id.startsWith('https://')

/** A client from the configuration or the store. */
export async function knownClient({ server, pipeline }: Exchange, id: string): Promise<Client | undefined> {
  const named = server.clients && Object.hasOwn(server.clients, id) ? server.clients[id] : undefined
  if (named) {
    const { name = id, redirectUris, secret } = named
    return { id, name, source: 'named', redirectUris, secretHash: secret && digest(secret) }
  }
  if (server.registration === false) return undefined
  return (await pipeline.store.records.get<Client>(REGISTERED_CLIENT, id))?.value
}

/** The name and redirect addresses in what a client says of itself (RFC 7591, 2). */
export function describedClient(metadata: JsonObject): Pick<Client, 'name' | 'redirectUris'> {
  const uris = Array.isArray(metadata.redirect_uris) ? (metadata.redirect_uris as string[]) : []
  // MCP allows only https and loopback. Some clients list a scheme of their own beside those.
  const redirectUris = uris.filter((uri) => redirectKind(uri) !== 'app')
  if (redirectUris.length === 0 || uris.length > MOST_REDIRECTS || !uris.every(redirectKind))
    throw new OAuthError(
      'invalid_redirect_uri',
      `redirect_uris must list 1 to ${MOST_REDIRECTS} addresses that are https, or http on loopback, ` +
        'each of at most 512 characters and without a fragment or a wildcard.',
    )
  const given = typeof metadata.client_name === 'string' ? metadata.client_name : ''
  // Invisible characters could reorder or hide the words around the name, and piled accents could cover them.
  const name = singleSpaced(clip(given, 1000))
    .replace(/\p{C}|(?<=\p{M}{3})\p{M}/gu, '')
    .trim()
  return { name: clip(name, 60) || 'Unnamed client', redirectUris }
}

const invalidClient = (message: string) =>
  new OAuthError('invalid_client', message, 'UNAUTHENTICATED', { 'www-authenticate': 'Basic realm="oauth"' })

function credentialsIn({ incoming }: Exchange, form: URLSearchParams) {
  const posted = { id: optional(form, 'client_id'), secret: optional(form, 'client_secret') }
  const basic = /^basic +(\S+)$/i.exec(incoming.header('authorization') ?? '')?.[1]
  if (!basic) return posted
  const [, id = '', secret = ''] = /^([^:]*):(.*)$/s.exec(Buffer.from(basic, 'base64').toString()) ?? []
  const decoded = (text: string) => percentDecode(text.replaceAll('+', ' '))
  if (posted.secret || (posted.id && posted.id !== decoded(id)))
    throw new OAuthError('invalid_request', 'Name the client in the Authorization header or in the body, not in both.')
  // RFC 6749 has both parts form-encoded, which the official MCP clients leave out.
  return { id: decoded(id), secret: decoded(secret), unencoded: secret }
}

/** The id of the client that sent a form, once it has shown its secret if it has one. */
export async function authenticateClient(exchange: Exchange, form: URLSearchParams): Promise<string> {
  const { id, ...secrets } = credentialsIn(exchange, form)
  if (!id) throw invalidClient('The parameter client_id is missing.')
  const client = await knownClient(exchange, id)
  if (!client && !isDocumentId(id, exchange)) throw invalidClient('This client is not known here. Register again.')
  const expected = client?.secretHash
  if (expected && !Object.values(secrets).some((secret) => digest(secret ?? '') === expected))
    throw invalidClient('The client secret is missing or wrong.')
  return id
}
