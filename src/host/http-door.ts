import { SurfaceError } from '../base/errors.ts'
import { underBindings } from '../capabilities/route/bindings.ts'
import { type Destination, type HttpAnswer, requestTo, requestToNowhere } from '../capabilities/route/request.ts'
import type { Catalog } from '../catalog/catalog.ts'
import { type Incoming, type Reply, replyToFailure } from '../http/message.ts'
import { traceOf } from '../http/trace.ts'
import { bindingsOf } from '../identity/actors.ts'
import { identify } from '../identity/callers.ts'
import type { Pipeline } from '../pipeline/capability.ts'
import { invoke } from '../pipeline/invoke.ts'

/** Hop-by-hop headers, and the session of a credential that is not the caller's. */
const NOT_RETURNED = /^(?:connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|set-cookie2?)$/

/** Answers a plain HTTP request through the real route. `find` may throw, for one that leads nowhere. Never rejects. */
export function relay(pipeline: Pipeline, incoming: Incoming, find: (catalog: Catalog) => Destination): Promise<Reply> {
  return invoke(pipeline, {
    control: { cancellation: incoming.cancellation, trace: traceOf(incoming) },
    authenticate: () => identify(pipeline, incoming, 'http'),
    find({ catalog, caller }) {
      try {
        return requestTo(...underBindings(find(catalog), incoming, bindingsOf(caller)))
      } catch (error) {
        if (error instanceof SurfaceError) return requestToNowhere(error, incoming)
        throw error
      }
    },
    shape: (answer) => replyOf(answer, incoming),
  }).catch((error) => replyToFailure(error, pipeline.log))
}

function replyOf({ response }: HttpAnswer, { method }: Incoming): Reply {
  const { status } = response
  const ofThisHop = `${response.headers.connection ?? ''}`.toLowerCase().split(/\s*,\s*/)
  const headers: Record<string, string> = {}
  for (const [name, value] of Object.entries(response.headers))
    if (value !== undefined && !NOT_RETURNED.test(name) && !ofThisHop.includes(name))
      headers[name] = typeof value === 'string' ? value : value.join(', ')
  if (method !== 'HEAD' && status !== 204 && status !== 205 && status !== 304)
    return { status, headers, body: chunksOf(response) }
  discard(response)
  return { status, headers }
}

async function* chunksOf({ body }: HttpAnswer['response']): AsyncGenerator<Uint8Array> {
  yield* body
}

/** Lets go of a body that nobody will read. */
export async function discard({ body }: HttpAnswer['response']): Promise<void> {
  try {
    for await (const _chunk of body) break
  } catch {}
}
