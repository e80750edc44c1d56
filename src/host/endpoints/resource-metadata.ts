import { resourceMetadata } from '../../access/oauth-challenge.ts'
import { scopesOf } from '../../catalog/advice.ts'
import type { Endpoint } from '../../http/endpoint.ts'
import { type Incoming, JSON_HEADERS } from '../../http/message.ts'
import { scopesSupported } from '../../oauth-server/scopes.ts'
import { publicUrlIsNeeded } from '../../oauth-server/settings.ts'
import type { Pipeline } from '../../pipeline/capability.ts'

/** Tells a client where to sign in, as RFC 9728 has it. */
export const resourceMetadataEndpoint = (pipeline: Pipeline): Endpoint => ({
  isAtRoot: true,
  owns(path) {
    const { provider, authorizationServer } = pipeline.settings
    return Boolean(provider?.metadataPaths.includes(path) || authorizationServer?.resourceMetadataPaths.includes(path))
  },
  isForAnySite: () => true,
  needsSession: () => false,
  handle: async (incoming) => ({
    status: 200,
    headers: JSON_HEADERS,
    body: JSON.stringify(await metadataOf(pipeline, incoming)),
  }),
})

async function metadataOf(pipeline: Pipeline, incoming: Incoming) {
  const { provider, oauth, authorizationServer } = pipeline.settings
  const catalog = await pipeline.catalog()
  if (!authorizationServer) return provider?.metadata(scopesOf(catalog))
  const own = authorizationServer.addresses(incoming)
  if (!own) throw publicUrlIsNeeded()
  // Clients take the first.
  return resourceMetadata(
    own.resource,
    [own.issuer, ...(oauth ? [oauth.authorizationServer ?? oauth.issuer] : [])],
    scopesSupported(catalog),
  )
}
