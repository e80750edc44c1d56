import { existsSync } from 'node:fs'
import { SurfaceError } from '../base/errors.ts'
import type { JsonObject } from '../base/json.ts'
import { checkApis } from '../gateway/apis/config.ts'
import { type Config, configShape } from '../gateway/config.ts'
import { Gateway, logOf } from '../gateway/gateway.ts'
import type { ConfigSource } from '../gateway/reload/keep-fresh.ts'
import { Runtime } from '../host/runtime.ts'
import { checkSettings } from '../settings/options.ts'
import { DEFAULT_STORE } from '../stores/default.ts'
import { requireReady, storeAt } from '../stores/place.ts'
import { expanded, findConfig, isModule, readConfigFile } from './config-file.ts'

/** Flags that carry the name of their key in the configuration. */
const SAME_NAME = [
  'upstream',
  'basePath',
  'remoteRefs',
  'poll',
  'host',
  'port',
  'publicUrl',
  'prefix',
  'stdio',
  'store',
  'mode',
  'timeout',
  'rateLimit',
  'logFormat',
  'lock',
] as const

export interface Flags extends Pick<Config, (typeof SAME_NAME)[number] | 'auth' | 'oauthServer'> {
  readonly config?: string
  readonly header?: readonly string[]
  readonly scope?: readonly string[]
  readonly trustedProxy?: readonly string[]
  readonly keepTokens?: boolean
  readonly json?: boolean
}

/** No catalogue can be derived without these. */
const SHAPING_KEYS = ['document', 'apis', 'hosts']

/** The most that a command works with. It needs no variable that only the rest would use, such as the API's secret. */
type Reach = 'store' | 'document' | 'api'

/** The configuration file with the flags laid over it. `--scope` is the ceiling here. */
export function configSource(document: string | undefined, flags: Flags, reach: Reach = 'document'): ConfigSource {
  const file = findConfig(flags.config)
  const given: Config = Object.fromEntries(
    [
      ...SAME_NAME.map((key) => [key, expanded(flags[key], `--${key}`)]),
      ['document', document],
      ['scopes', flags.scope],
      ['trustedProxies', flags.trustedProxy],
      ['auth', flags.auth === false ? false : undefined],
    ].filter(([, value]) => value !== undefined),
  )
  checkSettings(configShape, given, 'The command line')
  const headers = headersIn(flags)
  function isSpare(key: string, saved: JsonObject): boolean {
    if (key in given) return true
    if (key === 'store' || reach === 'api') return false
    const isFetched = /^https?:|\$\{/i.test(String(document ?? saved.document))
    return (
      reach === 'store' || !(SHAPING_KEYS.includes(key) || (isFetched && (key === 'headers' || key === 'upstream')))
    )
  }
  let hadSettings = false
  return {
    file,
    async read() {
      const saved = file ? await readConfigFile(file, isSpare) : {}
      const hasSettings = Object.keys(saved).length > 0
      // A failed save leaves an empty file, and taking it at its word would lift every restriction.
      if (hadSettings && !hasSettings)
        throw new SurfaceError('INVALID_CONFIGURATION', `${file} is empty. Restart to serve without its settings.`)
      hadSettings = hasSettings
      const oauthServer = flags.oauthServer && { oauthServer: saved.oauthServer || true }
      const config = { ...saved, ...given, ...oauthServer, headers: { ...saved.headers, ...headers } }
      checkApis(config)
      return config
    },
  }
}

/** The words of `[document] <name>`. A lone file is a document whose tool was left out. */
export function documentAndTool(words: readonly (string | undefined)[], usage: string) {
  const [name, document] = words.filter((word) => word !== undefined).reverse()
  if (name && (document || !/^\S+(?:\.json|\.ya?ml|:\/\/\S+)$/i.test(name))) return { document, name }
  throw new SurfaceError('BAD_REQUEST', `Name the tool: onesurface ${usage}.`)
}

export const headersIn = ({ header = [] }: Flags): Record<string, string> => Object.fromEntries(header.map(headerFrom))

function headerFrom(line: string): [string, string] {
  const [, name, value] = /^\s*([^\s:]+)\s*:\s*(\S.*)$/s.exec(line) ?? []
  // A shell makes nothing of a variable that is not set, which leaves the scheme alone.
  const lacksCredential = /^authorization\s*:\s*(?:basic|bearer|token)$/i.test(line.trim())
  if (name && value && !lacksCredential) return [name, expanded(value, `--header ${name}`)]
  throw new SurfaceError(
    'INVALID_CONFIGURATION',
    `--header is written 'Name: value'. If a variable gives the value, is it set?`,
  )
}

export function openGateway(config: Config, isLocal: boolean, seconds?: number): Promise<Gateway> {
  const { document = '' } = config
  if (!isModule(document)) return Gateway.open(config, isLocal, seconds)
  const remedy = 'Only `tools`, `explain` and `check` take an app. Name an OpenAPI document.'
  throw new SurfaceError('INVALID_CONFIGURATION', `${document} is a module. ${remedy}`)
}

/** Runs `work` on the document's catalogue, as the local user. */
export async function withGateway<T>(config: Config, work: (gateway: Gateway) => Promise<T>): Promise<T> {
  const gateway = await openGateway(config, true)
  try {
    return await work(gateway)
  } finally {
    await gateway.close()
  }
}

/** Runs `work` on the store alone. */
export async function withStore<T>(config: Config, work: (runtime: Runtime) => Promise<T>): Promise<T> {
  const runtime = new Runtime({ log: logOf(config) }, storeAt(config.store))
  try {
    await requireReady(runtime.store)
    return await work(runtime)
  } finally {
    await runtime.close()
  }
}

export const absentStore = ({ store = DEFAULT_STORE }: Config): string | undefined =>
  typeof store === 'string' && !store.includes('://') && !existsSync(store) ? store : undefined

/** For commands that only read: a mistyped path must not look like an empty store. */
export function requireStore(config: Config): void {
  const store = absentStore(config)
  if (store !== undefined)
    throw new SurfaceError('INVALID_CONFIGURATION', `There is no store at ${store}. Name the gateway's with --store.`)
}
