import type { IncomingMessage, ServerResponse } from 'node:http'
import { Readable, Writable } from 'node:stream'
import type { Awaitable } from '../../base/awaitable.ts'
import { SurfaceError } from '../../base/errors.ts'
import { nodeHttp } from '../../http/node-http.ts'

// On Node, `c.env` holds the server's own request and response. Those that brought a call are the agent's: a handler
// would read an empty body from one, and write past redaction to the other. So a call gets a pair of its own.

export interface NodeBindings {
  readonly incoming: IncomingMessage
  readonly outgoing: ServerResponse
}

export const hasNodeBindings = (env: unknown): env is NodeBindings =>
  (env as Partial<NodeBindings> | undefined)?.outgoing !== undefined

/** Few handlers ask for the pair, so it is made on first use. */
export async function withOwnBindings(
  outer: NodeBindings,
  request: Request,
  send: (env: NodeBindings) => Awaitable<Response>,
): Promise<Response> {
  let incoming: IncomingMessage | undefined
  let outgoing: ServerResponse | undefined
  const env: NodeBindings = {
    ...outer,
    get incoming() {
      incoming ??= messageOf(request, outer.incoming)
      return incoming
    },
    get outgoing() {
      outgoing ??= unheardResponseTo(env.incoming, request)
      return outgoing
    },
  }
  const response = await send(env)
  if (outgoing?.headersSent || response.headers.has('x-hono-already-sent')) {
    outgoing?.destroy()
    throw new SurfaceError(
      'UPSTREAM_FAILED',
      'The route has run, but its answer is lost: it wrote to c.env.outgoing. For agents it must return a Response.',
    )
  }
  // Loggers wait for it to finish.
  outgoing?.writeHead(response.status).end()
  return response
}

function messageOf(request: Request, { socket }: IncomingMessage): IncomingMessage {
  async function* chunks() {
    yield* request.body ?? []
  }
  const { pathname, search } = new URL(request.url)
  return Object.assign(Readable.from(chunks(), { objectMode: false }), {
    method: request.method,
    url: pathname + search,
    httpVersion: '1.1',
    headers: Object.fromEntries(request.headers),
    rawHeaders: [...request.headers].flat(),
    socket,
  }) as IncomingMessage
}

function unheardResponseTo(incoming: IncomingMessage, { signal }: Request): ServerResponse {
  const outgoing = new (nodeHttp().ServerResponse)(incoming)
  outgoing.assignSocket(
    new Writable({ signal, write: (_chunk, _encoding, done) => done() }).on('error', () => {}) as never,
  )
  return outgoing
}
