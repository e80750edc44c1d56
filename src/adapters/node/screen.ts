import { EventEmitter } from 'node:events'
import type { ServerResponse } from 'node:http'
import { PassThrough } from 'node:stream'
import type { RelayedResponse, Screen } from '../../host/mount.ts'
import { around } from '../around.ts'

/** Puts `screen` between the app and its client. Middleware that has wrapped the response sees only what it lets out. */
export function screenAnswer(response: ServerResponse, screen: Screen): void {
  for (const name of screen.hiddenHeaders) delete response.req.headers[name]
  const below = { writeHead: response.writeHead, write: response.write, end: response.end, on: response.on }
  let isDecided = false
  /** What the app writes, if the screen wants it. */
  let held: PassThrough | undefined
  /** A `drain` is either that of `held`, for the app, or that of the connection, for `send`. */
  let isTellingApp = false

  function decide(status: number): void {
    isDecided = true
    const headers = Object.entries(response.getHeaders()).map(([name, value]) => [name, textOf(value)])
    const body = new PassThrough()
    const answer = screen.pass({ status, headers: Object.fromEntries(headers), body })
    if (!answer) return
    held = body.on('error', () => {})
    held.on('drain', () => {
      isTellingApp = true
      response.emit('drain')
      isTellingApp = false
    })
    response.on('close', () => body.destroy())
    Object.defineProperty(response, 'headersSent', { value: true, configurable: true })
    answer.then(send).catch(() => response.destroy())
  }

  async function send({ status, headers, body }: RelayedResponse): Promise<void> {
    const whole: Uint8Array | undefined = Array.isArray(body) ? body[0] : undefined
    const framing = whole && { 'content-length': `${whole.length}`, 'transfer-encoding': undefined, trailer: undefined }
    Reflect.deleteProperty(response, 'headersSent')
    replaceHeaders(response, { ...headers, ...framing })
    below.writeHead.call(response, status)
    // Given the body at the end, express-session holds its last byte back until the session is saved.
    if (whole) return void Reflect.apply(below.end, response, response.req.method === 'HEAD' ? [] : [whole])
    let resume = () => {}
    for (const name of ['drain', 'close']) below.on.call(response, name, () => isTellingApp || resume())
    // The first event of a stream may be long in coming.
    if (!Array.isArray(body)) below.write.call(response, Buffer.alloc(0), 'utf8')
    for await (const chunk of body) {
      const hasRoom = response.req.method === 'HEAD' || below.write.call(response, chunk, 'utf8')
      // The app's own flush of its compression came before this write.
      ;(response as { flush?(): void }).flush?.()
      if (!hasRoom && !response.destroyed) await new Promise<void>((resolve) => (resume = resolve))
    }
    Reflect.apply(below.end, response, [])
  }

  around(response, 'writeHead', (writeHead) => (status, ...rest) => {
    if (!isDecided) {
      setHeadersGiven(response, rest)
      decide(status)
    }
    return held ? response : writeHead(status, ...rest.filter((each) => typeof each === 'string'))
  })

  const whileHeld = {
    write: (body: PassThrough, all: unknown[]) => !body.writableEnded && Reflect.apply(body.write, body, all),
    flushHeaders() {},
    end(body: PassThrough, all: unknown[]) {
      if (!body.writableEnded) Reflect.apply(body.end, body, all)
      // By this Fastify knows that a hook has answered, and that the handler must not run.
      return Object.defineProperty(response, 'writableEnded', { value: true, configurable: true })
    },
  }
  for (const [name, instead] of Object.entries(whileHeld))
    around(response, name, (original) => (...all) => {
      if (!isDecided) response.writeHead(response.statusCode)
      return held ? instead(held, all) : original(...all)
    })

  around(response, 'on', (on) => (name, listener) => {
    if (name !== 'drain') return on(name, listener)
    const own = Object.assign(() => (!held || isTellingApp) && listener.call(response), { listener })
    // Compression below would hand it to its own stream, which the app no longer fills.
    return held ? EventEmitter.prototype.on.call(response, name, own) : on(name, own)
  })
}

const textOf = (value: unknown) => (Array.isArray(value) ? value.map(String) : String(value))

/** `writeHead` takes them as an object, as pairs or as a flat list. */
function setHeadersGiven(response: ServerResponse, all: readonly unknown[]): void {
  const given = all.find((each) => each && typeof each === 'object') ?? {}
  const listed = Array.isArray(given) ? given : Object.entries(given)
  const flat = Array.isArray(listed[0]) ? listed.flat() : listed
  for (let at = 0; at < flat.length; at += 2) response.removeHeader(flat[at])
  for (let at = 0; at < flat.length; at += 2) response.appendHeader(flat[at], flat[at + 1])
}

function replaceHeaders(response: ServerResponse, headers: RelayedResponse['headers']): void {
  for (const name of response.getHeaderNames()) if (headers[name] === undefined) response.removeHeader(name)
  for (const [name, value] of Object.entries(headers)) if (value !== undefined) response.setHeader(name, value)
}
