import { messageOf, misconfigured } from '../../base/errors.ts'
import { configOfApi } from '../apis/config.ts'
import { garbageCollector } from '../collector.ts'
import type { Config } from '../config.ts'
import type { Gateway } from '../gateway.ts'
import { noUpstream, SOLE, type Version } from '../served-api.ts'
import { addressOf } from '../upstream.ts'
import { watchFiles } from './file-watch.ts'
import { CLOCK_SLACK_MS, type Follower, follow } from './follow.ts'
import { FIXED_AT_START } from './narrow-config.ts'
import { type Acceptance, narrowApi, narrowShared } from './narrowing.ts'

export interface ConfigSource {
  readonly file: string | undefined
  read(): Promise<Config>
}

export interface Freshness {
  /** When the gateway began to read its files. */
  readonly startedAt: number
  readonly accept: Acceptance
}

const apisIn = (config: Config): Map<string, Config> =>
  new Map(config.apis ? Object.keys(config.apis).map((name) => [name, configOfApi(config, name)]) : [[SOLE, config]])

/** Keeps a gateway in step with its configuration, and each API with its document. Returns a function that stops it. */
export function keepFresh(gateway: Gateway, source: ConfigSource, { startedAt, accept }: Freshness): () => void {
  const { runtime, config: started } = gateway
  const files = source.file ? [source.file] : []
  const since = startedAt - CLOCK_SLACK_MS
  const followers = new Map<string, Follower>()
  const collect = garbageCollector()
  let queue = Promise.resolve()
  let stopped = false

  function followApi(name: string, config: Config): Follower {
    return follow(
      {
        start: { config, loaded: gateway.apis.get(name)?.loaded },
        problem: gateway.problemOf(name),
        isPart: name !== SOLE,
        log: (entry) => runtime.log(name ? { ...entry, message: `${name}: ${entry.message}` } : entry),
        load: (current) => gateway.load(name, current),
        narrow: (draft) => narrowApi(gateway, name, draft as Version, accept),
        countTools: () => gateway.apis.get(name)?.catalog.tools.size,
        done(problem) {
          gateway.report(name, problem)
          // Left to itself, an engine lets several old catalogues pile up.
          setImmediate(collect, 0).unref()
        },
      },
      files,
      since,
    )
  }

  /** A new role may have been meant only together with an API's new rule. */
  function haveApisTaken(config: Config): boolean {
    const behind = [...apisIn(config)].filter(
      ([name, own]) => gateway.apis.has(name) && !followers.get(name)?.hasTaken(own),
    )
    for (const [name] of behind) runtime.warn(`What the configuration widens waits until ${name} has taken its part.`)
    return behind.length === 0
  }

  const shared =
    started.apis &&
    follow(
      {
        start: { config: started },
        log: runtime.log,
        narrow: ({ config }) => narrowShared(gateway, config, () => haveApisTaken(config)),
        countTools: () => runtime.lastCatalog?.tools.size,
      },
      files,
      since,
    )

  function check(config: Config): void {
    if (Boolean(config.apis) !== Boolean(started.apis))
      throw misconfigured('A change between one API and "apis" renames every tool and scope, and needs a restart.')
    // A faulty address must not become the one that the next document is fetched with.
    if (!config.apis && !addressOf(config)) throw noUpstream()
    const stuck = FIXED_AT_START.filter((key) => typeof config[key] !== 'object' && config[key] !== started[key])
    if (stuck.length > 0) runtime.warn(`A change of ${stuck.join(', ')} takes effect at the next start.`)
  }

  function distribute(config: Config): void {
    const apis = apisIn(config)
    // The names are in force at once, so that a removed API closes whatever else is wrong with the file.
    if (config.apis) gateway.configure({ ...gateway.config, apis: config.apis })
    shared?.reconfigure(config)
    for (const [name, follower] of followers) {
      if (apis.has(name)) follower.reconfigure(apis.get(name))
      else {
        follower.stop()
        followers.delete(name)
        runtime.log({ level: 'info', message: `${name}: The API is no longer served.` })
      }
    }
    for (const [name, own] of apis) if (!followers.has(name)) followers.set(name, followApi(name, own))
  }

  async function reload(): Promise<void> {
    try {
      const config = await source.read()
      if (stopped) return
      check(config)
      distribute(config)
      gateway.configProblem = undefined
    } catch (error) {
      const message = `The new configuration is not used, and the last good one stays in force. ${messageOf(error)}`
      if (message !== gateway.configProblem) runtime.log({ level: 'error', message })
      gateway.configProblem = message
      for (const follower of [shared, ...followers.values()]) follower?.reconfigure(undefined)
    }
  }

  for (const [name, own] of apisIn(started)) followers.set(name, followApi(name, own))
  const unwatch = watchFiles(files, since, () => {
    queue = queue.then(reload)
  })
  return () => {
    stopped = true
    unwatch()
    for (const follower of [shared, ...followers.values()]) follower?.stop()
  }
}
