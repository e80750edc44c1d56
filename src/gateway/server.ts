import { once } from 'node:events'
import type { IncomingMessage, ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Duplex } from 'node:stream'
import { messageOf, SurfaceError } from '../base/errors.ts'
import { createEndpoints } from '../host/endpoints.ts'
import { withoutQuery } from '../http/message.ts'
import { NodeIncoming, sendReply } from '../http/node.ts'
import { nodeHttp } from '../http/node-http.ts'
import { requestTooSlow } from '../http/pace.ts'
import type { Gateway } from './gateway.ts'
import { proxy } from './proxy.ts'

const { createServer, maxHeaderSize, STATUS_CODES } = nodeHttp()

const DEFAULT_PORT = 4880
const GRACE_MS = 1000
const SERVER_OPTIONS = {
  // Longer than the 60 s of common load balancers, so that they never reuse a connection as it closes.
  keepAliveTimeout: 65_000,
  // Node's limit on a whole request would cut off a long upload. Each body's pace is watched instead.
  requestTimeout: 0,
  connectionsCheckingInterval: 500,
}

export interface Listening {
  readonly url: string
  /** Takes no new request, and resolves when those in flight have been answered. */
  stop(): Promise<void>
}

export async function listen(gateway: Gateway, host: string, port = DEFAULT_PORT): Promise<Listening> {
  const { runtime } = gateway
  const endpoints = createEndpoints(runtime)
  const seconds = () => runtime.settings.limits.timeoutSeconds
  /** The latest reply on each connection, while it is under way. Entries stay, since a busy Map is costly to collect. */
  const replies = new Map<Duplex, ServerResponse | undefined>()

  function handle(message: IncomingMessage, response: ServerResponse): void {
    const { socket } = message
    replies.set(socket, response)
    response.on('close', () => {
      if (replies.get(socket) === response) replies.set(socket, undefined)
      if (!message.complete) discardRest(message, socket, seconds())
    })
    const incoming = new NodeIncoming(message, response)
    if (!server.listening) response.setHeader('connection', 'close')
    if (endpoints.owns(withoutQuery(incoming.target)))
      endpoints.handle(incoming).then((reply) => sendReply(response, reply))
    else proxy(runtime, incoming, response)
  }

  const server = createServer(SERVER_OPTIONS, handle)
    .on('connection', (socket) => socket.on('close', () => replies.delete(socket)))
    .on('checkContinue', (message, response) => {
      // Only a request that got as far as being read is asked for its body.
      message.once('resume', () => response.headersSent || response.writeContinue())
      handle(message, response)
    })
    .on('clientError', (error: NodeJS.ErrnoException, socket) => {
      if (socket.writable && !replies.get(socket)?.headersSent) socket.write(rawRefusal(unreadable(error, seconds())))
      socket.destroy()
    })
  const followLimit = () => {
    server.headersTimeout = Math.ceil(seconds() * 1000)
  }
  followLimit()
  runtime.watch(followLimit)

  await once(server.listen(port, host), 'listening').catch((cause) => {
    const fault = cause.code === 'EADDRINUSE' ? 'it is in use' : messageOf(cause)
    throw new SurfaceError(
      'INVALID_CONFIGURATION',
      `Cannot listen on ${host}:${port}: ${fault}. Change --port or --host.`,
    )
  })
  const { address, port: bound } = server.address() as AddressInfo
  const shown =
    address === '0.0.0.0' || address === '::' ? 'localhost' : address.includes(':') ? `[${address}]` : address
  return {
    url: `http://${shown}:${bound}`,
    async stop() {
      endpoints.close()
      // A script that is cut off could not say which of its writes were done.
      const cutOff = Date.now() + Math.max(seconds(), runtime.settings.limits.scriptSeconds) * 1000 + GRACE_MS
      // A connection that has not sent a whole request is not idle to Node, yet there is nothing to wait for.
      const sweep = setInterval(() => {
        if (![...replies.values()].some(Boolean) || Date.now() > cutOff) server.closeAllConnections()
        else server.closeIdleConnections()
      }, 20)
      await once(server.close(), 'close')
      clearInterval(sweep)
    },
  }
}

/** Closing on a client that is still sending would lose it the refusal, so it gets some time to finish. */
function discardRest(message: IncomingMessage, socket: Duplex, seconds: number): void {
  if (socket.destroyed) return
  const timer = setTimeout(() => socket.destroy(), seconds * 1000).unref()
  message.unpipe().resume()
  message.on('end', () => clearTimeout(timer))
}

function unreadable({ code }: NodeJS.ErrnoException, seconds: number): SurfaceError {
  if (code === 'ERR_HTTP_REQUEST_TIMEOUT') return requestTooSlow(seconds)
  if (code === 'HPE_HEADER_OVERFLOW')
    return new SurfaceError('LIMIT_EXCEEDED', `The request's path and headers exceed ${maxHeaderSize} bytes.`)
  return new SurfaceError('BAD_REQUEST', `The request is not valid HTTP/1.1 (${code}).`)
}

function rawRefusal({ status, problem }: SurfaceError): string {
  const body = JSON.stringify(problem)
  const headers = `content-type: application/problem+json\r\ncontent-length: ${body.length}\r\nconnection: close`
  return `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${body}`
}
