import { type Awaitable, andThen } from '../../base/awaitable.ts'
import type { MatchedRoute, Mount, Verdict } from '../../host/mount.ts'
import type { Incoming } from '../../http/message.ts'

/** Where any of several routes may get a request, each must admit it. */
export function guardEach(
  mount: Mount,
  incoming: Incoming,
  routes: readonly (MatchedRoute | undefined)[],
): Awaitable<Verdict> {
  if (routes.length < 2) return mount.guard(incoming, routes[0])
  const guard = mount.guardOf(incoming)
  const from = (at: number): Awaitable<Verdict> =>
    andThen(guard(routes[at]), (verdict) => (verdict.reply || at === routes.length - 1 ? verdict : from(at + 1)))
  return from(0)
}
