import { byHttp, byResource, byScript, byTool } from '../app/doors.js'
import { ROUTES } from '../app/routes.js'
import { largeGet, REDACTED, smallGet, smallPost } from '../app/workloads.js'
import { compareCalls } from '../harness/calls.js'
import { httpClient, mcpOverHttp } from '../harness/clients.js'
import { costShare } from '../harness/figures.js'
import { APPS, mountedWithAudit } from '../setups/apps.js'
import { openConnections } from '../setups/connections.js'
import { savedDocument } from '../setups/files.js'
import { oursWithTokens, startUpstream } from '../setups/gateways.js'
import { bearer, filledStore } from '../setups/stores.js'

export const title = 'Each feature, against a plain tool call with tokens and audit'

const REDACTING = { redact: [{ fields: [REDACTED] }] }

/** A name, a way to call, and the settings that it needs. */
const EVERYWHERE = [
  ["an agent's HTTP request", byHttp],
  ['a script of one call', byScript, { scripts: true }],
  ['redaction', byTool, REDACTING],
  ['redaction over HTTP', byHttp, REDACTING],
]
const KEYED = { headers: { authorization: 'Bearer made-up-4eC39HqLyjWDarjtT1zdp7dc' } }
const AT_THE_GATEWAY = [
  ['a key for the API', byTool, KEYED],
  ['a key for the API over HTTP', byHttp, KEYED],
]
const IN_AN_APP = [
  ['`actAs`', byTool, { actAs: true }],
  ['`actAs` over HTTP', byHttp, { actAs: true }],
]

/** `startWith(settings)` gives the `start` of a contender. */
function* compareOn(host, startWith, features) {
  const peers = [{ name: 'plain', start: startWith({}) }]
  const contender = ([name, door, settings = {}]) => ({
    name: `${host}, ${name}`,
    target: costShare(),
    async start() {
      const server = await startWith(settings)()
      return { ...server, client: { ...door(server.client), redacts: settings === REDACTING } }
    },
  })
  yield compareCalls({ workloads: [smallPost, largeGet], ours: features.map(contender), peers })
  yield compareCalls({ workloads: [smallGet, largeGet], ours: [contender(['a resource', byResource])], peers })
}

const withOAuthServer = (api) => async () => {
  const store = await filledStore()
  const { child, url } = await oursWithTokens({ ...api, config: { oauthServer: true } }, store)()
  const { accessToken, refresh } = await openConnections(httpClient(url), store.tokens[0])
  return { child, client: { ...(await mcpOverHttp(url, { credentials: [bearer(accessToken)] })), refresh } }
}

export async function* rows() {
  const api = { document: savedDocument(ROUTES), upstream: await startUpstream() }
  yield* compareOn('Gateway', (config) => oursWithTokens({ ...api, config }), [...EVERYWHERE, ...AT_THE_GATEWAY])
  yield compareCalls({
    workloads: [smallPost],
    ours: [{ name: 'Gateway, an OAuth access token', start: withOAuthServer(api), target: costShare() }],
    peers: [{ name: 'plain', start: oursWithTokens(api) }],
  })
  yield compareCalls({
    workloads: [{ name: 'token refresh', run: (client) => client.refresh() }],
    ours: [{ name: 'Gateway', start: withOAuthServer(api) }],
  })
  // One framework that takes a `Request`, and one that takes Node's own.
  for (const app of APPS.filter(({ name }) => name === 'Hono' || name === 'Fastify'))
    yield* compareOn(app.name, (settings) => mountedWithAudit(app, settings), [...EVERYWHERE, ...IN_AN_APP])
}
