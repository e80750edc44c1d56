import type { Context, MiddlewareHandler } from 'hono'
import type { StatusCode } from 'hono/utils/http-status'
import { replyBody, toResponse } from '../../http/fetch.ts'
import type { Reply } from '../../http/message.ts'
import { givesContent, isKeptOnRefusal } from '../answers.ts'
import type { HonoApp } from './document.ts'

/** Marks a context that has met a guard. */
export const GUARDED = Symbol('guarded')
export type Marked = Context & { [GUARDED]?: true }

/** Takes to `guard` a request that middleware above it has answered with content, such as a cache or static files. */
export function guardAnswersAbove(app: HonoApp, guard: MiddlewareHandler): void {
  const handler: MiddlewareHandler = async (context: Marked, next) => {
    await next()
    if (!context[GUARDED] && context.finalized && givesContent(context.res.status)) await guard(context, async () => {})
  }
  const first = [[handler, { basePath: '/', method: 'ALL', path: '/*', handler }], {}]
  const { router } = app
  // A router can only add a handler after those that are there.
  app.router = {
    get name() {
      return router.name
    },
    add: (...all) => router.add(...all),
    match(method, path) {
      const [handlers, ...rest] = router.match(method, path)
      return [[first, ...handlers], ...rest] as never
    },
  }
}

/** Answers with `reply`, in place of any answer that there is. */
export function answer(context: Context, reply: Reply): Response {
  const { status, headers, body } = reply
  // Some servers write into the headers that they are given, and replies share theirs.
  if (!context.finalized)
    return context.newResponse(replyBody(body) as ReadableStream | null, status as StatusCode, { ...headers })
  const withheld = context.res
  withheld.body?.cancel().catch(() => {})
  const kept = Object.fromEntries([...withheld.headers].filter(([name]) => isKeptOnRefusal(name)))
  return replace(context, toResponse({ ...reply, headers: { ...kept, ...headers } }))
}

export function replace(context: Context, response: Response): Response {
  // Hono would carry all the old headers over.
  context.res = undefined
  context.res = response
  return context.res
}

/** Gives a way to learn the last handler that a request gets to from here on. Hono 5 forgets it on the way back. */
export function watchDepth({ req }: Context): () => number {
  let current = req.routeIndex
  let deepest = current
  Object.defineProperty(req, 'routeIndex', {
    get: () => current,
    set(index: number) {
      current = index
      deepest = Math.max(deepest, index)
    },
  })
  return () => deepest
}
