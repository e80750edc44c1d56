import type { IncomingMessage, ServerResponse } from 'node:http'
import { finished, PassThrough, Readable } from 'node:stream'
import type { TLSSocket } from 'node:tls'
import { Cancellation } from '../base/cancellation.ts'
import { SurfaceError } from '../base/errors.ts'
import { defaultLimits } from '../base/limits.ts'
import { alreadyRead, READ_WHOLE_BYTES, RequestReader, requestCutOff, requestText, requestTooLarge } from './body.ts'
import { headerOf, lazyRequest } from './lazy-request.ts'
import type { Incoming, Reply } from './message.ts'
import { Pieces } from './pieces.ts'

export class NodeIncoming implements Incoming {
  readonly method: string
  readonly target: string
  readonly native: unknown
  readonly message: IncomingMessage
  lacksSession = false
  readonly #response: ServerResponse
  #cancellation: Cancellation | undefined
  #text: Promise<string> | undefined

  constructor(message: IncomingMessage, response: ServerResponse, native: unknown = message, target = message.url) {
    this.method = message.method ?? 'GET'
    this.target = target ?? '/'
    this.native = native
    this.message = message
    this.#response = response
  }

  get secure(): boolean {
    return (this.message.socket as Partial<TLSSocket>).encrypted === true
  }

  get address(): string | undefined {
    return this.message.socket.remoteAddress
  }

  get cancellation(): Cancellation {
    if (this.#cancellation) return this.#cancellation
    const cancellation = new Cancellation()
    const response = this.#response
    const closed = () => {
      if (!response.writableEnded) cancellation.cancel(new SurfaceError('CANCELLED', 'The client went away.'))
    }
    if (response.destroyed) closed()
    else response.on('close', closed)
    this.#cancellation = cancellation
    return cancellation
  }

  header(name: string): string | undefined {
    const { headers } = this.message
    return headerOf(headers, name) ?? (name === 'host' ? headerOf(headers, ':authority') : undefined)
  }

  headers(): Record<string, string> {
    const { headers } = this.message
    // HTTP/2 lists its pseudo-headers among the others.
    const names = Object.keys(headers).filter((name) => !name.startsWith(':'))
    return Object.fromEntries(names.map((name) => [name, headerOf(headers, name) ?? '']))
  }

  stream(): AsyncIterable<Uint8Array> | undefined {
    const { message } = this
    if (this.#text) return Readable.from([this.#text.then((text) => Buffer.from(text))])
    const length = this.header('content-length')
    // HTTP/2 need not announce a body, so there a type counts too.
    const announcement = message.httpVersionMajor < 2 ? 'transfer-encoding' : 'content-type'
    if (length === undefined ? this.header(announcement) === undefined : Number(length) === 0) return undefined
    if (isSpent(message)) throw alreadyRead()
    return {
      [Symbol.asyncIterator]() {
        if (hasArrived(message)) return arrived(message)
        // A stream of its own, since a reader that gives up must not take along the socket that the refusal needs.
        const body = new PassThrough()
        finished(message, (error) => error && body.destroy(error))
        return message.pipe(body)[Symbol.asyncIterator]()
      },
    }
  }

  /** Reads the body now, before a body parser does, and keeps it for `text`. */
  readAhead(maxBytes: number, seconds?: number): Promise<string> {
    this.#text = this.text(maxBytes, seconds)
    return this.#text
  }

  text(maxBytes: number, seconds = defaultLimits.timeoutSeconds): Promise<string> {
    const early = this.#text
    this.#text = undefined
    if (early) return early
    return new Promise((resolve, reject) => {
      if (Number(this.header('content-length')) > maxBytes) return reject(requestTooLarge(maxBytes))
      if (isSpent(this.message)) return reject(alreadyRead())
      // It would never emit another event.
      if (this.message.destroyed) return reject(requestCutOff())
      if (hasArrived(this.message) && this.message.readableLength <= Math.min(maxBytes, READ_WHOLE_BYTES))
        return resolve(requestText(Buffer.concat(buffered(this.message))))
      this.#feed(new RequestReader(maxBytes, seconds, { resolve, reject }), seconds)
    })
  }

  #feed(reader: RequestReader, seconds: number): void {
    const { message } = this
    message
      .on('data', (chunk: Buffer) => {
        if (reader.add(chunk)?.then(() => message.resume())) message.pause()
      })
      .on('error', (cause) => reader.fail(requestCutOff(cause)))
      .on('end', () => {
        reader.end()
        if (!reader.share.isLarge) return
        // The arguments live until the reply. Only a stream outlasts the time of a call, and it keeps none.
        const release = () => reader.share.release()
        const timer = setTimeout(release, this.#response.destroyed ? 0 : seconds * 1000).unref()
        this.#response.on('close', release).on('close', () => clearTimeout(timer))
      })
      .resume()
  }

  request(): Request {
    const url = `${this.secure ? 'https' : 'http'}://${this.header('host') ?? 'localhost'}${this.target}`
    return lazyRequest(this.method, url, this.message.headers)
  }
}

/** Its bytes have been read, or will come only as text. */
const isSpent = (message: IncomingMessage) => message.readableEnded || Boolean(message.readableEncoding)

/** HTTP/2 calls a request that broke off complete too. */
const hasArrived = ({ complete, httpVersionMajor, destroyed }: IncomingMessage) =>
  complete && httpVersionMajor < 2 && !destroyed

/** On Bun and from Node 26 on, `read` gives one chunk at a time. */
export function buffered(message: IncomingMessage): Uint8Array[] {
  const chunks: Uint8Array[] = []
  for (let chunk = message.read(); chunk !== null; chunk = message.read()) chunks.push(chunk)
  return chunks
}

/** A body that has arrived whole needs no stream. */
function arrived(message: IncomingMessage): AsyncIterator<Uint8Array> {
  const chunks = buffered(message)
  return (async function* () {
    yield* chunks
  })()
}

export function sendReply(response: ServerResponse, { status, headers, body }: Reply): void {
  // An app's handler may answer and still pass the request on.
  if (response.headersSent) {
    response.end()
    return
  }
  // Node garbles a file name beyond ASCII if the length comes before it.
  const { 'content-length': length, ...rest } = headers
  if (body === undefined || typeof body === 'string' || body instanceof Uint8Array) {
    const size = body === undefined ? (length ?? 0) : Buffer.byteLength(body)
    response.writeHead(status, { ...rest, 'content-length': size }).end(body)
    return
  }
  if (body instanceof Pieces) {
    response.writeHead(status, { ...rest, 'content-length': body.length })
    // Writes of one tick leave together.
    for (const piece of body.all) response.write(piece)
    response.end()
    return
  }
  response.writeHead(status, length === undefined ? rest : { ...rest, 'content-length': length })
  // The first event of a stream may be long in coming.
  if (length === undefined) response.write(Buffer.alloc(0))
  pour(body[Symbol.asyncIterator](), response).catch(() => response.destroy())
}

/** Writes no faster than the client reads, and ends the chunks if it leaves. A pipe would cost a fifth of the request. */
async function pour(chunks: AsyncIterator<Uint8Array | string>, response: ServerResponse): Promise<void> {
  const abandon = () => void chunks.return?.().catch(() => {})
  response.on('close', abandon)
  for (let chunk = await chunks.next(); !chunk.done; chunk = await chunks.next()) {
    if (response.destroyed) return abandon()
    if (!response.write(chunk.value)) await new Promise((resume) => response.once('drain', resume))
  }
  response.off('close', abandon).end()
}
