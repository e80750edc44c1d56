// Each function gives the `start` of a contender.
import { randomUUID } from 'node:crypto'
import { fileURLToPath } from 'node:url'
import { RATE_LIMIT, ROLES } from '../app/access.js'
import { mcpOverHttp, mcpOverStdio } from '../harness/clients.js'
import { launch, launchServer, serverScript } from '../harness/processes.js'
import { CLI } from '../harness/product.js'
import { scratchFile } from '../harness/scope.js'
import { saved } from './files.js'
import { bearer, confirmAudited, filledStore } from './stores.js'

const IVOTOBY = fileURLToPath(new URL('../node_modules/@ivotoby/openapi-mcp-server/bin/mcp-server.js', import.meta.url))

export const startUpstream = () => launchServer((port) => [serverScript('upstream'), port])

/** The peers skip no operation, so neither do we. */
const configFile = (more) => saved('config.json', JSON.stringify({ ...ROLES, skipTags: [], ...more }))

function serve({ document, upstream, mode = 'all', config, isDefault }) {
  const settings = isDefault ? [] : ['--mode', mode, '--config', configFile(config)]
  return [CLI, 'serve', document, '--upstream', upstream.url, ...settings]
}

async function overHttp(args, launching, speaking) {
  const { child, url } = await launchServer((port) => [...args, '--port', port], launching)
  return { child, url, client: await mcpOverHttp(url, speaking) }
}

async function overStdio(args, launching) {
  const child = launch(args, launching)
  return { child, client: await mcpOverStdio(child) }
}

export const oursOnStdio = (api) => (launching) => overStdio([...serve(api), '--stdio'], launching)

export const oursWithoutAuth = (api) => (launching) => overHttp([...serve(api), '--no-auth'], launching)

export const oursWithTokens = (api, filled) => async (launching) => {
  const store = filled ?? (await filledStore())
  const args = [...serve(api), '--store', store.place, '--rate-limit', String(RATE_LIMIT)]
  const server = await overHttp(args, launching, { credentials: store.tokens.map(bearer) })
  return { ...server, confirm: (calls) => confirmAudited(store, calls) }
}

function ivotoby({ document, upstream }) {
  const tuning = ['--verbose', 'false', '--disable-abbreviation']
  return [IVOTOBY, '--openapi-spec', document, '--api-base-url', upstream.url, ...tuning]
}

/** It spells tool names with hyphens. */
const hyphenated = ({ child, client }) => ({
  child,
  client: { ...client, call: (name, args) => client.call(name.replaceAll('_', '-'), args) },
})

export const ivotobyOnHttp = (api) => ({
  name: 'ivotoby',
  start: () => overHttp([...ivotoby(api), '--transport', 'http'], {}, { answersOnStream: true }).then(hyphenated),
})

export const ivotobyOnStdio = (api) => ({ name: 'ivotoby', start: () => overStdio(ivotoby(api)).then(hyphenated) })

const floor = ({ upstream }) => [serverScript('floor-gateway'), '--upstream', upstream.url]

export const floorGateway = (api) => () => overHttp(floor(api))

export const floorWithAudit = (api) => () =>
  overHttp([...floor(api), '--store', scratchFile('floor.db')], {}, { credentials: [bearer(randomUUID())] })

export const sdkListing = (list) => ({
  name: 'official SDK',
  async start() {
    const file = saved('tools.json', JSON.stringify(await list()))
    const { child, url } = await launchServer((port) => [serverScript('sdk-list'), port, file])
    return { child, client: await mcpOverHttp(url) }
  },
})
