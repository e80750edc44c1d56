import type { Awaitable } from '../../base/awaitable.ts'
import { ANSWER_STILL_OPEN, type ApiRequest, type ApiResponse } from '../../exchange/message.ts'
import { JsonAnswer } from '../../exchange/result/json-answer.ts'
import type { App, Dispatched, Relayed, RelayedRequest, RelayedResponse } from '../../host/mount.ts'
import { ANSWER_BROKEN_OFF, answerTooLong, BoundedBody } from '../../http/body.ts'
import { bodyInit } from '../../http/fetch.ts'
import type { Incoming } from '../../http/message.ts'
import { NO_HOST, withProxyHeaders } from '../provenance.ts'
import { type BodyStream, takeBody } from './held-body.ts'

// Dispatch for every framework that takes a `Request` and gives a `Response`.

const NO_ORIGIN = `http://${NO_HOST}`

/** A request that the surface sends to the app. Its identity is its pass, so no copy of it or of its headers has one. */
class CallRequest extends Request {
  readonly call: Relayed
  /** A response to it whose body is known to be JSON in memory. */
  jsonResponse: Response | undefined

  constructor(url: string, init: RequestInit, call: Relayed) {
    super(url, init)
    this.call = call
  }

  // A signal given to the constructor is costly, and few handlers read it.
  override get signal(): AbortSignal {
    return this.call.cancellation.signal
  }
}

export function callOf(incoming: Incoming): Relayed | undefined {
  const request = incoming.request()
  return request instanceof CallRequest ? request.call : undefined
}

export function markJson(request: unknown, response: Response): void {
  if (request instanceof CallRequest) request.jsonResponse = response
}

type Handler = (request: Request, call: Relayed) => Awaitable<Response>

/** The ways into an app that `handler` serves. */
export function entrancesOf(handler: Handler): Pick<App, 'dispatch' | 'relay' | 'callOf'> {
  return {
    callOf,
    async dispatch(sent: ApiRequest, call: Dispatched): Promise<ApiResponse> {
      const { method, target, body } = sent
      const origin = originOf(call)
      const headers = withProxyHeaders(sent, call.caller.incoming)
      headers.host = origin.slice(origin.indexOf('//') + 2)
      if (body !== undefined) headers['content-length'] = String(Buffer.byteLength(body))
      const request = new CallRequest(origin + target, { method, headers, body: body as BodyInit | undefined }, call)
      const response = await handler(request, call)
      return read(response, call, response === request.jsonResponse ? await response.text() : undefined)
    },
    async relay({ method, target, headers, body }: RelayedRequest, call: Relayed): Promise<RelayedResponse> {
      const init = { method, headers, body: bodyInit(body), duplex: 'half' }
      const response = await handler(new CallRequest(originOf(call) + target, init, call), call)
      return { status: response.status, headers: headersOf(response), body: chunksOf(response, call) }
    },
  }
}

function originOf({ caller }: Relayed): string {
  const url = caller.incoming?.request().url
  return url ? url.slice(0, url.indexOf('/', 'https://'.length)) : NO_ORIGIN
}

export function headersOf({ headers }: Response): ApiResponse['headers'] {
  const all = Object.fromEntries(headers)
  return 'set-cookie' in all ? { ...all, 'set-cookie': headers.getSetCookie() } : all
}

type Cancellable = Pick<Relayed, 'cancellation'>

const bytesOf = (chunk: Uint8Array | string) => (typeof chunk === 'string' ? Buffer.from(chunk) : chunk)

/** Gives a body's reader, and the way to end it early, which a cancelled call also takes. */
function open(body: BodyStream | null, { cancellation }: Cancellable) {
  const reader = body?.getReader()
  const stop = () => void reader?.cancel().catch(() => {})
  cancellation.onCancel(stop)
  return { reader, stop }
}

/** Not a generator, which could not be ended before its first chunk or while it waits for one. */
export function chunksOf(response: Response, call: Cancellable): RelayedResponse['body'] {
  const body = takeBody(response)
  if (typeof body === 'string') return [Buffer.from(body)]
  const { reader, stop } = open(body, call)
  if (!reader) return []
  const END = { done: true, value: undefined } as const
  const chunks: AsyncIterator<Uint8Array> = {
    next: () => reader.read().then(({ done, value }) => (done ? END : { value: bytesOf(value) })),
    async return() {
      stop()
      return END
    },
  }
  return { [Symbol.asyncIterator]: () => chunks }
}

async function read(response: Response, call: Dispatched, json?: string): Promise<ApiResponse> {
  const { status } = response
  const { responseBytes } = call.limits
  const headers = headersOf(response)
  if (json && Buffer.byteLength(json) <= responseBytes) return new JsonAnswer(status, headers, json)
  const body = new BoundedBody(responseBytes)
  const held = json ?? takeBody(response)
  if (typeof held === 'string') {
    const fits = body.add(Buffer.from(held))
    return { status, headers, body: body.bytes(), incomplete: fits ? undefined : answerTooLong(responseBytes) }
  }
  const { reader, stop } = open(held, call)
  let incomplete: string | undefined
  try {
    for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
      if (body.add(bytesOf(chunk.value))) continue
      incomplete = answerTooLong(responseBytes)
      stop()
    }
  } catch {
    incomplete = ANSWER_BROKEN_OFF
  }
  if (call.cancellation.reason) incomplete = ANSWER_STILL_OPEN
  return { status, headers, body: body.bytes(), incomplete }
}
