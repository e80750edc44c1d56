import { SurfaceError } from '../base/errors.ts'
import type { ApiRequest } from '../exchange/message.ts'
import type { Incoming } from '../http/message.ts'

// Where a tool call that is dispatched in process appears to come from.

/** A first-party agent came through no host, and `localhost` would look trusted. */
export const NO_HOST = 'in-process.invalid'
/** Reserved for documentation (RFC 5737): neither loopback nor private, so no allow-list holds it. */
export const NO_ADDRESS = '192.0.2.1'

const LISTED = /[^\s,]+/g
/** What a proxy said of the caller holds for its tool calls too. Each pattern finds the addresses in a header. */
const SET_BY_PROXIES = new Map([
  ['forwarded', /(?<=\bfor="?)[^\s,;"]+/gi],
  ['x-forwarded-for', LISTED],
  ['x-forwarded-host', undefined],
  ['x-forwarded-proto', undefined],
  ['x-real-ip', LISTED],
  ['x-client-ip', LISTED],
  ['true-client-ip', LISTED],
  ['cf-connecting-ip', LISTED],
])
const LOOPBACK = /^\[?(?:localhost|(?:[0:]*:ffff:)?(?:127\.|7f[\da-f]{2}:)|[0:]+1?(?:$|[\]%]))/i

const remote = (address: string) => (LOOPBACK.test(address) ? NO_ADDRESS : address)

/** The peer of a tool call: that of its caller, unless the app would then take the call for a local one. */
export function peerOf(origin: Incoming | undefined): string {
  if (!origin?.address) return NO_ADDRESS
  // Express and Fastify look past the proxies that they trust.
  const behindProxies = origin.header('x-forwarded-for') && (origin.native as { ip?: string }).ip
  return LOOPBACK.test(behindProxies || origin.address) ? NO_ADDRESS : origin.address
}

/** A request's headers, with what proxies said of its caller. No proxy checks an argument, so none may speak for one. */
export function withProxyHeaders({ headers: given }: ApiRequest, origin: Incoming | undefined): Record<string, string> {
  for (const name in given)
    if (SET_BY_PROXIES.has(name))
      throw new SurfaceError('INVALID_ARGUMENTS', `Only a proxy sets the header ${name}. Leave that argument out.`)
  const headers = { ...given }
  for (const [name, addresses] of SET_BY_PROXIES) {
    const value = origin?.header(name)
    if (value) headers[name] = addresses ? value.replace(addresses, remote) : value
  }
  return headers
}
