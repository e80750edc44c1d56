import type { IncomingMessage } from 'node:http'
import { Cancellation } from '../base/cancellation.ts'
import { SurfaceError } from '../base/errors.ts'
import { defaultLimits } from '../base/limits.ts'
import type { Background } from '../base/platform.ts'
import { alreadyRead, READ_WHOLE_BYTES, RequestReader, requestCutOff, requestTooLarge } from './body.ts'
import type { Incoming, Reply } from './message.ts'
import { buffered } from './node.ts'
import { Pieces } from './pieces.ts'

/** What a host knows of a request beyond the `Request`. */
export interface FetchHost extends Background {
  /** The address of the other end of the connection. */
  address?(): string | undefined
}

export class FetchIncoming implements Incoming {
  readonly method: string
  readonly target: string
  readonly native: unknown
  readonly #request: Request
  readonly #host: FetchHost | undefined
  #cancellation: Cancellation | undefined

  constructor(request: Request, native: unknown = request, host?: FetchHost) {
    const { method, url } = request
    this.method = method
    this.target = url.slice(url.indexOf('/', 'https://'.length))
    this.#host = host
    this.#request = request
    this.native = native
  }

  get secure(): boolean {
    return this.#request.url.startsWith('https:')
  }

  get address(): string | undefined {
    return this.#host?.address?.()
  }

  waitUntil(work: Promise<unknown>): void {
    this.#host?.waitUntil?.(work)
  }

  get cancellation(): Cancellation {
    if (this.#cancellation) return this.#cancellation
    const cancellation = new Cancellation()
    const { signal } = this.#request
    const aborted = () => cancellation.cancel(new SurfaceError('CANCELLED', 'The client went away.'))
    if (signal.aborted) aborted()
    else signal.addEventListener('abort', aborted)
    this.#cancellation = cancellation
    return cancellation
  }

  header(name: string): string | undefined {
    return this.#request.headers.get(name) ?? (name === 'host' ? new URL(this.#request.url).host : undefined)
  }

  headers(): Record<string, string> {
    return Object.fromEntries(this.#request.headers)
  }

  stream(): AsyncIterable<Uint8Array> | undefined {
    if (this.#request.bodyUsed) throw alreadyRead()
    return this.#request.body ?? undefined
  }

  text(maxBytes: number, seconds = defaultLimits.timeoutSeconds): Promise<string> {
    return new Promise((resolve, reject) => {
      const length = Number(this.header('content-length'))
      if (length > maxBytes) return reject(requestTooLarge(maxBytes))
      const reader = new RequestReader(maxBytes, seconds, { resolve, reject })
      this.#feed(reader, length).catch((cause) => reader.fail(requestCutOff(cause)))
    })
  }

  async #feed(reader: RequestReader, length: number): Promise<void> {
    // The server holds a body to its declared length, and reading a short one whole is far cheaper than a stream.
    const isShort = length > 0 && length <= READ_WHOLE_BYTES
    // srvx, Elysia's server on Node, would first build a real request, but it hands over Node's own.
    const { runtime } = this.#request as { runtime?: { node?: { req: IncomingMessage } } }
    const message = runtime?.node?.req
    if (isShort && message && isWaiting(message, length)) reader.add(Buffer.concat(buffered(message)))
    else if (isShort && !runtime) reader.add(new Uint8Array(await this.#request.arrayBuffer()))
    else
      for await (const chunk of this.#request.body ?? []) {
        await reader.add(chunk)
        if (!reader.isOpen) break
      }
    reader.end()
    reader.share.release()
  }

  request(): Request {
    return this.#request
  }
}

/** All of the body has come, and nobody has begun to read it. */
const isWaiting = ({ readableLength, readableFlowing, readableEncoding }: IncomingMessage, length: number) =>
  readableLength === length && readableFlowing === null && !readableEncoding

export const toResponse = ({ status, headers, body }: Reply, Kind = Response): Response =>
  // Replies share their headers, and @hono/node-server writes into those that it is given.
  new Kind(replyBody(body), { status, headers: { ...headers } })

/** Bun sends a longer body that was not ready at once in 15 system calls, and the same as a stream in far fewer. */
const LONGEST_PLAIN_BODY = process.versions.bun ? 16_000 : Number.POSITIVE_INFINITY

export function replyBody(body: Reply['body']): BodyInit | null {
  if (body instanceof Pieces) return replyBody(body.joined())
  if (!(typeof body === 'string' || body instanceof Uint8Array) || body.length <= LONGEST_PLAIN_BODY)
    return bodyInit(body)
  // Bun's direct stream takes text as it is, where any other needs a copy in bytes.
  const source = {
    type: 'direct',
    pull(sink: { write(body: string | Uint8Array): void; close(): void }) {
      sink.write(body)
      sink.close()
    },
  }
  // Below this mark it waits for the end, and sends the whole with its length in one call.
  return new ReadableStream(source as never, { highWaterMark: 64 * 1024 })
}

export function bodyInit(body: Exclude<Reply['body'], Pieces>): BodyInit | null {
  if (body === undefined || typeof body === 'string' || body instanceof Uint8Array)
    return (body ?? null) as BodyInit | null
  const chunks = body[Symbol.asyncIterator]()
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next()
      if (done) controller.close()
      else controller.enqueue(typeof value === 'string' ? Buffer.from(value) : value)
    },
    cancel: () => void chunks.return?.(),
  })
}
