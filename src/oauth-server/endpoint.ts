import type { Awaitable } from '../base/awaitable.ts'
import type { Endpoint } from '../http/endpoint.ts'
import type { Incoming, Reply } from '../http/message.ts'
import { agentTokenOf } from '../identity/callers.ts'
import type { Pipeline } from '../pipeline/capability.ts'
import { isAccessToken } from './secrets.ts'
import { OAUTH_PATH } from './settings.ts'

const BELOW = `${OAUTH_PATH}/`
const AUTHORIZE = `${BELOW}authorize`
const OPENID = 'openid-configuration'

const load = () => import('./routes.ts')

export const oauthServerEndpoint = (pipeline: Pipeline): Endpoint => ({
  owns: (path) => pipeline.settings.authorizationServer !== undefined && path.startsWith(BELOW),
  isForAnySite: (path) => path !== AUTHORIZE,
  isPage: (path) => path === AUTHORIZE,
  needsSession: (_incoming, path) => path === AUTHORIZE,
  handle: async (incoming, path) => (await load()).answer(pipeline, incoming, path.slice(BELOW.length)),
})

export const serverMetadataEndpoint = (pipeline: Pipeline): Endpoint => ({
  isAtRoot: true,
  owns: (path) => pipeline.settings.authorizationServer?.metadataPaths.includes(path) ?? false,
  isForAnySite: () => true,
  needsSession: () => false,
  handle: async (incoming, path) =>
    (await load()).answer(pipeline, incoming, path.endsWith(`/${OPENID}`) ? OPENID : 'metadata'),
})

/** Passes on a reply of the MCP door. If it sends a client back for more scopes, the consent page is told first. */
export function noticingStepUp(pipeline: Pipeline, incoming: Incoming, reply: Reply): Awaitable<Reply> {
  const scopes = reply.status === 403 && /\bscope="([^"]+)"/.exec(reply.headers['www-authenticate'] ?? '')?.[1]
  const token = scopes && agentTokenOf(pipeline.settings, incoming)
  if (!token || !isAccessToken(token)) return reply
  return import('./step-up.ts').then(async ({ rememberStepUp }) => {
    await rememberStepUp(pipeline, token, scopes.split(' '))
    return reply
  })
}
