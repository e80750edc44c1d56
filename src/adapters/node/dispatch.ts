import { AsyncResource } from 'node:async_hooks'
import {
  createServer,
  type IncomingMessage,
  type RequestListener,
  validateHeaderName,
  validateHeaderValue,
} from 'node:http'
import { Readable } from 'node:stream'
import { Cancellation } from '../../base/cancellation.ts'
import { SurfaceError } from '../../base/errors.ts'
import { ANSWER_STILL_OPEN, type ApiRequest, type ApiResponse } from '../../exchange/message.ts'
import type { Relayed, RelayedRequest, RelayedResponse } from '../../host/mount.ts'
import { ANSWER_BROKEN_OFF, answerTooLong, BoundedBody } from '../../http/body.ts'
import type { Incoming } from '../../http/message.ts'
import type { NodeIncoming } from '../../http/node.ts'
import { serving } from '../../oversight/approval/agent-calls.ts'
import { NO_ADDRESS, NO_HOST, peerOf, withProxyHeaders } from '../provenance.ts'
import { type Exchange, MemorySocket } from './memory-socket.ts'
import { ResponseReader } from './response-reader.ts'

// A call reaches the app as bytes on a kept-alive connection in memory, which an `http.Server` accepts through its
// `connection` event. The app gets Node's real request and response, for far less than a client or a socket costs.

const MOST_IDLE = 64
const ENCODED_TARGET = /^\/[!-~]*$/
const FRAMING = new Set(['host', 'content-length', 'transfer-encoding', 'connection', 'expect', 'upgrade'])

/** Marks the request of a call. Its identity is its pass, so no copy of its headers has one. */
const CALL = Symbol('call')
type CallMessage = IncomingMessage & { [CALL]?: Relayed | undefined }

export const callOf = (incoming: Incoming): Relayed | undefined =>
  ((incoming as NodeIncoming).message as CallMessage)[CALL]

/** Sends requests to an app in this process. */
export class InMemoryClient {
  readonly #idle: MemorySocket[] = []
  readonly #server
  /** A connection outlives the call that opened it, and must not keep that caller's async context. */
  readonly #outside = new AsyncResource('onesurface')

  constructor(app: RequestListener) {
    this.#server = createServer((request: CallMessage, response) => {
      const socket = request.socket as unknown as MemorySocket
      if (!socket.exchange) return
      const { call, reader } = socket.exchange
      request[CALL] = call
      response.once('finish', () => {
        request[CALL] = detached(call)
        if (!reader.reusable || socket.uploading) socket.destroy()
        else if (this.#idle.push(socket) > MOST_IDLE) this.#idle.shift()?.destroy()
      })
      serving(call, () => app(request, response))
    })
  }

  dispatch(request: ApiRequest, call: Relayed): Promise<ApiResponse> {
    return new Promise((resolve, reject) => {
      const { responseBytes } = call.limits
      const body = new BoundedBody(responseBytes)
      const reader = new ResponseReader(request.method, body)
      const whyIncomplete = () => {
        if (body.overflowed) return answerTooLong(responseBytes)
        if (call.cancellation.reason && !reader.complete) return ANSWER_STILL_OPEN
        return reader.complete || reader.endsWithConnection ? undefined : ANSWER_BROKEN_OFF
      }
      const sent = { ...request, headers: withProxyHeaders(request, call.caller.incoming) }
      const socket = this.#send(sent, peerOf(call.caller.incoming), {
        call,
        reader,
        received: (resume) => (body.overflowed ? socket.destroy() : resume()),
        settle() {
          const { status, headers } = reader
          if (status > 0) resolve({ status, headers, body: body.bytes(), incomplete: whyIncomplete() })
          else reject(noAnswer(call))
        },
      })
    })
  }

  /** Resolves at the head. Neither body is read faster than the other side takes it. */
  relay(request: RelayedRequest, call: Relayed): Promise<RelayedResponse> {
    return new Promise((resolve, reject) => {
      let paused: (() => void) | undefined
      const body = new Readable({
        read() {
          const resume = paused
          paused = undefined
          resume?.()
        },
        destroy(error, done) {
          if (socket.exchange?.reader === reader) socket.destroy()
          done(error)
        },
      })
      // It may break before anyone reads it. The reader still gets the error.
      body.on('error', () => {})
      const reader = new ResponseReader(request.method, { add: (part) => body.push(part) })
      const answer = () => resolve({ status: reader.status, headers: reader.headers, body })
      // An agent's own request keeps its peer. A preflight has lost what proxies said, and must not look local.
      const { token, incoming } = call.caller
      const socket = this.#send(
        request,
        (token && incoming?.address) || NO_ADDRESS,
        {
          call,
          reader,
          received(resume) {
            if (reader.status > 0) answer()
            if (body.readableLength < body.readableHighWaterMark) resume()
            else paused = resume
          },
          settle() {
            if (reader.status === 0) return reject(noAnswer(call))
            answer()
            if (reader.complete || (reader.endsWithConnection && !call.cancellation.reason)) body.push(null)
            else body.destroy(new SurfaceError('UPSTREAM_FAILED', ANSWER_BROKEN_OFF))
          },
        },
        reject,
      )
    })
  }

  #send(
    request: ApiRequest | RelayedRequest,
    peer: string,
    exchange: Exchange,
    failed?: (error: unknown) => void,
  ): MemorySocket {
    const { call } = exchange
    if (call.cancellation.reason) throw call.cancellation.reason
    const { body = '' } = request
    const isWhole = typeof body === 'string' || body instanceof Uint8Array
    const length = isWhole ? Buffer.byteLength(body) : lengthOfStream(request)
    const head = headOf(request, call.caller.incoming, length)
    return this.#outside.runInAsyncScope(() => {
      const socket = this.#connection(peer)
      socket.exchange = exchange
      socket.encrypted = cameSecurely(call)
      call.cancellation.onCancel(() => socket.exchange === exchange && socket.destroy())
      if (isWhole) socket.push(joined(head, body, length as number))
      else
        upload(socket, head, body, length).catch((error) => {
          failed?.(error)
          socket.destroy()
        })
      return socket
    })
  }

  #connection(peer: string): MemorySocket {
    const at = this.#idle.findLastIndex(({ remoteAddress, writable }) => remoteAddress === peer && writable)
    if (at !== -1) return this.#idle.splice(at, 1)[0] as MemorySocket
    const socket = new MemorySocket(peer)
    this.#server.emit('connection', socket)
    return socket
  }
}

/** Nest keeps a request in memory long after its answer. It must not keep the caller's request and the answer too. */
const detached = (call: Relayed): Relayed => ({
  ...call,
  caller: { ...call.caller, incoming: undefined },
  cancellation: new Cancellation(),
})

const noAnswer = ({ cancellation }: Relayed) =>
  cancellation.reason ?? new SurfaceError('UPSTREAM_FAILED', 'The app closed the connection without an answer.')

/** As Express and Fastify see it, behind a trusted proxy too. A first-party call never crossed a network. */
const cameSecurely = ({ caller }: Relayed): boolean =>
  !caller.incoming || (caller.incoming.native as { protocol?: string }).protocol === 'https'

const lengthOfStream = ({ headers }: Pick<ApiRequest, 'headers'>): number | undefined =>
  /^\d+$/.test(headers['content-length'] ?? '') ? Number(headers['content-length']) : undefined

/** A body with no `length` goes in chunks. */
function headOf(request: ApiRequest | RelayedRequest, origin: Incoming | undefined, length: number | undefined) {
  const { method, target, headers } = request
  let head = `${method} ${target} HTTP/1.1\r\n`
  try {
    if (!ENCODED_TARGET.test(target)) throw new TypeError('The path is not encoded.')
    for (const name in headers) {
      if (FRAMING.has(name)) continue
      validateHeaderName(name)
      validateHeaderValue(name, headers[name] as string)
      head += `${name}: ${headers[name]}\r\n`
    }
  } catch (cause) {
    throw new SurfaceError('UPSTREAM_FAILED', 'The request is not valid HTTP.', { details: { sent: false }, cause })
  }
  head += `host: ${origin?.header('host') ?? NO_HOST}\r\n`
  if (length === undefined) return `${head}transfer-encoding: chunked\r\n\r\n`
  return length > 0 ? `${head}content-length: ${length}\r\n\r\n` : `${head}\r\n`
}

function joined(head: string, body: string | Uint8Array, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(head.length + length)
  bytes.write(head, 'latin1')
  if (typeof body === 'string') bytes.write(body, head.length)
  else bytes.set(body, head.length)
  return bytes
}

const LINE_END = Buffer.from('\r\n')
const chunkOf = (part: Uint8Array) => Buffer.concat([Buffer.from(part.length.toString(16)), LINE_END, part, LINE_END])

async function upload(socket: MemorySocket, head: string, body: AsyncIterable<Uint8Array>, length: number | undefined) {
  const wrongLength = () => new SurfaceError('BAD_REQUEST', 'The body does not have the length that was announced.')
  socket.uploading = true
  await socket.feed(Buffer.from(head, 'latin1'))
  let sent = 0
  for await (const part of body) {
    // The rest is read and dropped, so that a caller who is still sending gets the app's early answer.
    if (socket.destroyed || part.length === 0) continue
    sent += part.length
    // The server would read the excess as a second request.
    if (sent > (length ?? sent)) throw wrongLength()
    await socket.feed(length === undefined ? chunkOf(part) : part)
  }
  if (socket.destroyed) return
  if (sent < (length ?? sent)) throw wrongLength()
  socket.uploading = false
  if (length === undefined) socket.push(chunkOf(new Uint8Array()))
}
