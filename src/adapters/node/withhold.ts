import type { IncomingMessage, ServerResponse } from 'node:http'
import { authorize } from '../../access/authorize.ts'
import { NO_GRANTS } from '../../access/grants.ts'
import { type Awaitable, andThen } from '../../base/awaitable.ts'
import { SurfaceError } from '../../base/errors.ts'
import { ruleForPath } from '../../catalog/catalog.ts'
import type { MatchedRoute, Mount, Verdict } from '../../host/mount.ts'
import { type Incoming, type Reply, withoutQuery } from '../../http/message.ts'
import { sendReply } from '../../http/node.ts'
import type { Settings } from '../../settings/settings.ts'
import { givesContent, isKeptOnRefusal, isOpenEnded } from '../answers.ts'

type Method = (this: ServerResponse, ...all: unknown[]) => unknown

const STRANGER = { principal: undefined, grants: NO_GRANTS }

/** Until the guard `isReached`, nobody is known, so only a public path may be answered. */
export function withholdAheadOfGuard(
  mount: Mount,
  settings: Settings,
  { method = '', url = '' }: IncomingMessage,
  response: ServerResponse,
  isReached: () => boolean,
): void {
  withholdContent(response, () => {
    if (isReached() || authorize(STRANGER, ruleForPath(method, url, settings), {}).allowed) return undefined
    const fault = `Something ahead of guard(surface) answered ${method} ${withoutQuery(url)}`
    const remedy = 'Move it behind the guard, or make its path public with an access rule.'
    return mount.refusal(new SurfaceError('UNGUARDED_ROUTE', `${fault}. ${remedy}`))
  })
}

/** `mount.guard`, where an open-ended route's rule holds only for an answer that is given while it `isAtRoute`. */
export function guardAnswer(
  mount: Mount,
  incoming: Incoming,
  route: MatchedRoute | undefined,
  response: ServerResponse,
  isAtRoute: () => boolean,
): Awaitable<Verdict> {
  // A listener ahead has set the body flowing, and it would be gone by the time that the caller is known.
  if (response.req.readableFlowing && mount.takes(incoming)) response.req.pause()
  if (!isOpenEnded(route) || incoming.method === 'OPTIONS') return mount.guard(incoming, route)
  const guard = mount.guardOf(incoming)
  return andThen(guard(route), (verdict) =>
    verdict.reply
      ? verdict
      : andThen(guard(undefined), ({ reply }) => {
          if (reply) withholdContent(response, () => (isAtRoute() ? undefined : reply))
          return verdict
        }),
  )
}

/** If content is about to go out and `refusal` gives a reply, that is sent in its place. */
function withholdContent(response: ServerResponse, refusal: () => Reply | undefined): void {
  let state: 'watching' | 'passing' | 'dropping' = 'watching'
  const own = { writeHead: response.writeHead, write: response.write, end: response.end }

  function settle(status: number): void {
    state = 'passing'
    const reply = givesContent(status) && `${response.getHeader('content-length')}` !== '0' && refusal()
    if (!reply) return
    for (const name of response.getHeaderNames()) if (!isKeptOnRefusal(name)) response.removeHeader(name)
    // Past whatever has wrapped these since, such as compression, which holds the content.
    const { writeHead, write, end } = response
    sendReply(Object.assign(response, own), reply)
    Object.assign(response, { writeHead, write, end })
    state = 'dropping'
  }

  for (const [name, original] of Object.entries(own) as [string, Method][])
    Reflect.set(response, name, (...all: unknown[]) => {
      if (state === 'watching') settle(name === 'writeHead' ? (all[0] as number) : response.statusCode)
      if (state === 'passing') return original.apply(response, all)
      return name === 'write' || response
    })
}
