import { ROUTES } from '../app/routes.js'
import { largeGet, smallPost } from '../app/workloads.js'
import { compareCalls } from '../harness/calls.js'
import { timesFaster } from '../harness/figures.js'
import { savedDocument } from '../setups/files.js'
import {
  floorGateway,
  floorWithAudit,
  ivotobyOnHttp,
  oursWithoutAuth,
  oursWithTokens,
  startUpstream,
} from '../setups/gateways.js'

export const title = 'Gateway calls'

export async function* rows() {
  const api = { document: savedDocument(ROUTES), upstream: await startUpstream() }
  yield compareCalls({
    workloads: [smallPost, largeGet],
    ours: [
      { name: '`--no-auth`', start: oursWithoutAuth(api), target: timesFaster(4) },
      { name: 'Tokens, rate limit and audit', start: oursWithTokens(api), target: timesFaster(3.5) },
      { name: 'The floor', start: floorGateway(api), target: timesFaster() },
      { name: 'The floor with a token and audit', start: floorWithAudit(api), target: timesFaster() },
    ],
    peers: [ivotobyOnHttp(api)],
  })
}
