import type { Screen } from '../../host/mount.ts'
import { bodyInit } from '../../http/fetch.ts'
import type { Incoming } from '../../http/message.ts'
import { chunksOf, headersOf } from './dispatch.ts'

/** A stranger's request as the app may see it. Servers know a request by its identity, so a copy is the last resort. */
export function screenedRequest(request: Request, { hiddenHeaders }: Screen): Request {
  const hide = (from: Request) => {
    for (const name of hiddenHeaders) if (from.headers.has(name)) from.headers.delete(name)
    return from
  }
  try {
    return hide(request)
  } catch {
    // On Workers and Deno, the headers that arrive cannot be changed.
    return hide(new Request(request))
  }
}

/** The app's answer to a stranger, once it has been through `screen`. */
export async function screened(response: Response, screen: Screen, incoming: Incoming): Promise<Response> {
  // Taking a body may use it up, so that waits until the screen reads.
  async function* chunks() {
    yield* chunksOf(response, incoming)
  }
  const answer = await screen.pass({ status: response.status, headers: headersOf(response), body: chunks() })
  if (!answer) return response
  const { status, body } = answer
  // Some servers label a string only as they send it, which it no longer is.
  const labelled = { 'content-type': 'text/plain; charset=utf-8', ...answer.headers, 'transfer-encoding': undefined }
  const headers = Object.entries(labelled).flatMap(([name, values = []]) =>
    [values].flat().map((value): [string, string] => [name, value]),
  )
  const sent = Symbol.asyncIterator in body ? body : Buffer.concat([...body])
  return new Response(status === 205 ? null : bodyInit(sent), { status, headers })
}
