import type { Endpoint } from '../http/endpoint.ts'
import { type Incoming, JSON_HEADERS, methodNotAllowed } from '../http/message.ts'
import type { Pipeline } from '../pipeline/capability.ts'
import { MANAGEMENT_PATH } from '../settings/addresses.ts'

const LIVE = `${MANAGEMENT_PATH}/live`
const READY = [`${MANAGEMENT_PATH}/ready`, `${MANAGEMENT_PATH}/health`]
const OK = { status: 200, headers: { ...JSON_HEADERS, 'cache-control': 'no-store' }, body: '{"status":"ok"}' }

const hasCredential = (incoming: Incoming) => Boolean(incoming.header('authorization') ?? incoming.header('cookie'))

/**
 * Probes without a credential are not rate limited: a load balancer shares its address with the strangers behind it,
 * who could otherwise have a replica taken out of service.
 */
export function probesEndpoint(pipeline: Pipeline): Endpoint {
  let ping: Promise<void> | undefined

  /** However many probes come, the store has one question at a time. */
  function pingStore(): Promise<void> {
    ping ??= pipeline.store
      .ready()
      .catch((error) => Promise.reject(pipeline.unavailable('The store', error)))
      .finally(() => {
        ping = undefined
      })
    return ping
  }

  return {
    owns: (path) => path === LIVE || READY.includes(path),
    // A probe calls by address.
    isForAnySite: () => true,
    needsSession: hasCredential,
    async handle(incoming, path) {
      if (incoming.method !== 'GET' && incoming.method !== 'HEAD') throw methodNotAllowed(['GET', 'HEAD'])
      // A restart would mend neither the store nor an API.
      if (path === LIVE) return OK
      if (hasCredential(incoming)) return (await import('../management/api.ts')).manage(pipeline, incoming, '/ready')
      await pingStore()
      await (await import('../management/readiness.ts')).requireServing(pipeline)
      return OK
    },
  }
}
