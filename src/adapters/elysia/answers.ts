import { type AnyElysia, ElysiaCustomStatusResponse, type PreContext, StatusMap } from 'elysia'
import { givesContent } from '../answers.ts'
import { around } from '../around.ts'

type Hook = (context: PreContext) => unknown

function statusOf(answer: unknown, { set: { status = 200 } }: PreContext): number {
  if (answer instanceof Response) return answer.status
  if (answer instanceof ElysiaCustomStatusResponse) return answer.code
  return typeof status === 'number' ? status : StatusMap[status]
}

/** Asks for a `refusal` whenever an `onRequest` hook other than `guard` answers with content. */
export function guardAnswersOfHooks(
  app: AnyElysia,
  guard: unknown,
  refusal: (request: Request) => Promise<Response | undefined>,
): void {
  const known = new WeakSet([guard as Hook])

  function judged(hook: Hook): Hook {
    const wrapper: Hook = async (context) => {
      const answer = await hook(context)
      if (answer === undefined || answer === null || !givesContent(statusOf(answer, context))) return answer
      return (await refusal(context.request)) ?? answer
    }
    known.add(wrapper)
    // Elysia learns from a hook's source what to put in its context.
    return Object.assign(wrapper, { toString: () => hook.toString() })
  }

  function wrapNew(): void {
    app.event.request &&= app.event.request.map((hook) =>
      known.has(hook.fn as Hook) ? hook : { ...hook, fn: judged(hook.fn as Hook) as never, isAsync: true },
    )
  }

  wrapNew()
  for (const name of ['on', '_use', 'group', 'guard'])
    around(app, name, (original) => (...all) => {
      const result = original(...all)
      wrapNew()
      return result
    })
}
