import { type Awaitable, andThen } from '../../base/awaitable.ts'
import type { MatchedRoute, Mount, Screen, Verdict } from '../../host/mount.ts'
import type { Incoming } from '../../http/message.ts'

/** Where any of several routes may get a request, each must admit it. */
export function guardEach(
  mount: Mount,
  incoming: Incoming,
  routes: readonly (MatchedRoute | undefined)[],
): Awaitable<Verdict> {
  if (routes.length < 2) return mount.guard(incoming, routes[0])
  const guard = mount.guardOf(incoming)
  const from = (at: number, earlier?: Screen): Awaitable<Verdict> =>
    andThen(guard(routes[at]), (verdict) => {
      if (verdict.reply) return verdict
      const screen = earlier && verdict.screen ? both(earlier, verdict.screen) : (earlier ?? verdict.screen)
      return at === routes.length - 1 ? { principal: verdict.principal, screen } : from(at + 1, screen)
    })
  return from(0)
}

const both = (first: Screen, second: Screen): Screen => ({
  hiddenHeaders: [...first.hiddenHeaders, ...second.hiddenHeaders],
  pass: (answer) => first.pass(answer)?.then((passed) => second.pass(passed) ?? passed) ?? second.pass(answer),
})
