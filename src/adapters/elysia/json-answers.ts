import type { AnyElysia } from 'elysia'
import { isObject } from '../../base/json.ts'
import { around } from '../around.ts'
import { markJson } from '../web/dispatch.ts'

/**
 * Bun does not tell whether a response is a stream, which must be read up to a limit, or JSON that is already whole and
 * costs nothing to take. Elysia knows, as it makes the response from a handler's value.
 */
export function markJsonAnswers(app: AnyElysia): void {
  const adapter = app['~adapter']
  if (adapter.name !== 'bun') return
  // Every app shares the adapter.
  const handler = { ...adapter.handler }
  for (const name of ['mapResponse', 'mapCompactResponse'])
    around(handler, name, (original) => (value, ...context) => {
      const response = original(value, ...context)
      // An object that iterates becomes a stream, which comes as a promise.
      if ((isObject(value) || Array.isArray(value)) && response instanceof Response) markJson(context.at(-1), response)
      return response
    })
  app['~adapter'] = { ...adapter, handler }
}
