import type { Limits } from '../base/limits.ts'
import { type Incoming, type Reply, withoutQuery } from '../http/message.ts'
import { isCrossSite } from '../http/origin.ts'
import { callerOf } from '../identity/callers.ts'
import type { Source } from '../pipeline/source.ts'
import { discard } from './http-door.ts'

// Nothing tells CORS middleware from any other. So the app gets no body, query or credential, and gives only headers.

const ASKED_METHOD = 'access-control-request-method'

export const isPreflight = (incoming: Incoming): boolean =>
  incoming.method === 'OPTIONS' && incoming.header(ASKED_METHOD) !== undefined

export const headersNamed = (names: RegExp, headers: object): Record<string, string> =>
  Object.fromEntries(Object.entries(headers).flatMap(([name, value]) => (names.test(name) ? [[name, `${value}`]] : [])))

export async function answerPreflight(app: Source, incoming: Incoming, limits: Limits): Promise<Reply> {
  const { method, target, cancellation } = incoming
  const headers = { [ASKED_METHOD]: method, ...headersNamed(/^(?:access-control-.*|origin|host)$/, incoming.headers()) }
  const caller = callerOf(undefined, 'http', incoming)
  const response = await app.relay(
    { method: 'OPTIONS', target: withoutQuery(target), headers },
    { parameters: {}, caller, principal: undefined, cancellation, limits },
  )
  discard(response)
  return { status: response.status, headers: headersNamed(/^(?:access-control-.*|vary|allow)$/, response.headers) }
}

/** A refusal that another site's page can read, if the app lets that site read its answers. Never rejects. */
export async function withCorsHeaders(refusal: Reply, app: Source, incoming: Incoming, limits: Limits): Promise<Reply> {
  if (incoming.header('origin') === undefined || !isCrossSite(incoming)) return refusal
  const { headers } = await answerPreflight(app, incoming, limits).catch(() => refusal)
  return {
    ...refusal,
    headers: { ...headersNamed(/^(?:access-control-allow-(?:origin|credentials)|vary)$/, headers), ...refusal.headers },
  }
}
