import type { Endpoint } from '../http/endpoint.ts'
import { type Incoming, type Reply, replyToFailure, withoutQuery } from '../http/message.ts'
import { checkOrigin } from '../http/origin.ts'
import { oauthServerEndpoint, serverMetadataEndpoint } from '../oauth-server/endpoint.ts'
import { probesEndpoint } from '../operations/probes.ts'
import type { Pipeline } from '../pipeline/capability.ts'
import { MANAGEMENT_PATH, MCP_PATH } from '../settings/addresses.ts'
import { signInEndpoint } from '../sign-in/endpoint.ts'
import { consoleEndpoint, managementEndpoint } from './endpoints/management.ts'
import { mcpEndpoint } from './endpoints/mcp.ts'
import { resourceMetadataEndpoint } from './endpoints/resource-metadata.ts'

/** The first that owns a path answers it. */
const ENDPOINTS = [
  mcpEndpoint,
  resourceMetadataEndpoint,
  serverMetadataEndpoint,
  oauthServerEndpoint,
  signInEndpoint,
  probesEndpoint,
  consoleEndpoint,
  managementEndpoint,
]

/** Every path of ours holds one of these, so an app's own request is put to no endpoint. */
const ROOTS = new RegExp(`${MCP_PATH}|${MANAGEMENT_PATH}|/\\.well-known/`)

/** The paths that the surface answers itself. */
export interface Endpoints {
  /** `path` has no query. */
  owns(path: string): boolean
  /** Whether a request to one of them may be a person's, whom the app's middleware must first make known. */
  needsSession(incoming: Incoming): boolean
  /** Never rejects. */
  handle(incoming: Incoming): Promise<Reply>
  /** Ends open streams, so that the server can stop. */
  close(): void
}

export function createEndpoints(pipeline: Pipeline): Endpoints {
  const endpoints = ENDPOINTS.map((create) => create(pipeline))

  function find(path: string): { endpoint: Endpoint; path: string } | undefined {
    const { prefix = '' } = pipeline.settings
    const below = path.startsWith(prefix) ? path.slice(prefix.length) : undefined
    for (const endpoint of endpoints) {
      const asked = endpoint.isAtRoot ? path : below
      if (asked !== undefined && endpoint.owns(asked)) return { endpoint, path: asked }
    }
    return undefined
  }

  function handle(incoming: Incoming): Promise<Reply> {
    const { settings, log } = pipeline
    const { endpoint, path } = find(withoutQuery(incoming.target)) as NonNullable<ReturnType<typeof find>>
    const answer = () => endpoint.handle(incoming, path).catch((error) => replyToFailure(error, log))
    if (endpoint.isForAnySite?.(path)) return shared(incoming, '*', answer)
    checkOrigin(incoming, settings)
    const origin = incoming.header('origin')
    const isShared = origin && settings.allowedOrigins?.includes(origin) && !endpoint.isPage?.(path)
    return isShared ? shared(incoming, origin, answer) : answer()
  }

  return {
    owns: (path) => ROOTS.test(path) && find(path) !== undefined,
    needsSession(incoming) {
      const found = incoming.method === 'OPTIONS' ? undefined : find(withoutQuery(incoming.target))
      return found !== undefined && (found.endpoint.needsSession?.(incoming, found.path) ?? true)
    },
    handle(incoming) {
      try {
        return handle(incoming)
      } catch (error) {
        return Promise.resolve(replyToFailure(error, pipeline.log))
      }
    },
    close() {
      for (const endpoint of endpoints) endpoint.close?.()
    },
  }
}

/** Lets pages of `origin` read the answer. Cookies are never allowed, so such a page needs a token. */
async function shared(incoming: Incoming, origin: string, answer: () => Promise<Reply>): Promise<Reply> {
  const cors = { 'access-control-allow-origin': origin, vary: 'origin' }
  if (incoming.method === 'OPTIONS') {
    const asked = incoming.header('access-control-request-headers') ?? ''
    const allowed = { 'access-control-allow-methods': 'GET, POST, DELETE', 'access-control-allow-headers': asked }
    return { status: 204, headers: { ...cors, ...allowed } }
  }
  const reply = await answer()
  const exposed = { 'access-control-expose-headers': 'mcp-session-id, retry-after, www-authenticate' }
  return { ...reply, headers: { ...reply.headers, ...cors, ...exposed } }
}
