import { EventEmitter } from 'node:events'
import type { ServerResponse } from 'node:http'
import { PassThrough } from 'node:stream'
import type { RelayedResponse, Screen } from '../../host/mount.ts'
import { around } from '../around.ts'

/** Puts `screen` between the app and its client. Middleware that has wrapped the response sees only what it lets out. */
export function screenAnswer(response: ServerResponse, screen: Screen): void {
  const below = { writeHead: response.writeHead, write: response.write, end: response.end, on: response.on }
  let isDecided = false
  /** What the app writes, if the screen wants it. */
  let held: PassThrough | undefined
  let isTellingApp = false

  function decide(status: number, given: unknown): void {
    isDecided = true
    // Node takes headers as an object, as pairs or as a flat list.
    const list = Array.isArray(given) ? given.flat() : Object.entries(given ?? {}).flat()
    for (let at = 0; at < list.length; at += 2) response.removeHeader(list[at])
    for (let at = 0; at < list.length; at += 2) response.appendHeader(list[at], list[at + 1])
    const headers = Object.entries(response.getHeaders()).map(([name, value]) => [name, textOf(value)])
    const body = new PassThrough()
    const answer = screen({ status, headers: Object.fromEntries(headers), body })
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
    Reflect.deleteProperty(response, 'headersSent')
    for (const name of response.getHeaderNames()) if (headers[name] === undefined) response.removeHeader(name)
    for (const [name, value] of Object.entries(headers)) if (value !== undefined) response.setHeader(name, value)
    if (Array.isArray(body) && body[0]) response.setHeader('content-length', body[0].length)
    below.writeHead.call(response, status)
    let resume = () => {}
    for (const name of ['drain', 'close']) below.on.call(response, name, () => isTellingApp || resume())
    // The first event of a stream may be long in coming.
    if (!Array.isArray(body)) below.write.call(response, Buffer.alloc(0), 'utf8')
    for await (const chunk of body) {
      const hasRoom = below.write.call(response, chunk, 'utf8')
      // The app's own flush of its compression came before this write.
      ;(response as { flush?(): void }).flush?.()
      if (!hasRoom && !response.destroyed) await new Promise<void>((resolve) => (resume = resolve))
    }
    Reflect.apply(below.end, response, [])
  }

  around(response, 'writeHead', (writeHead) => (status, ...rest) => {
    if (held) return response
    if (isDecided) return writeHead(status, ...rest)
    decide(
      status,
      rest.find((each) => typeof each === 'object'),
    )
    return held ? response : writeHead(status, ...rest.filter((each) => typeof each === 'string'))
  })
  const whileHeld = {
    write: (body: PassThrough, all: unknown[]) => Reflect.apply(body.write, body, all),
    flushHeaders() {},
    end(body: PassThrough, all: unknown[]) {
      Reflect.apply(body.end, body, all)
      // By this Fastify knows that a hook has answered, and that the handler must not run.
      return Object.defineProperty(response, 'writableEnded', { value: true, configurable: true })
    },
  }
  for (const [name, instead] of Object.entries(whileHeld))
    around(response, name, (original) => (...all) => {
      if (!isDecided) response.writeHead(response.statusCode)
      return held ? instead(held, all) : original(...all)
    })
  // Compression below would hand the app's listener to its own stream, which the app no longer fills.
  around(
    response,
    'on',
    (on) => (name, listener) =>
      held && name === 'drain' ? EventEmitter.prototype.on.call(response, name, listener) : on(name, listener),
  )
}

const textOf = (value: unknown) => (Array.isArray(value) ? value.map(String) : String(value))
