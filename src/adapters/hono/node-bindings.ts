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

const PAIR = Symbol('pair')

interface OwnBindings extends NodeBindings {
  readonly [PAIR]: {
    readonly request: Request
    readonly outer: NodeBindings
    incoming?: IncomingMessage
    outgoing?: ServerResponse
  }
}

/** Few handlers ask for the pair, so it is made on first use. New getters for each call would slow it by a fifth. */
const ON_FIRST_USE: PropertyDescriptorMap & ThisType<OwnBindings> = {
  incoming: {
    enumerable: true,
    get() {
      const pair = this[PAIR]
      pair.incoming ??= messageOf(pair.request, pair.outer.incoming)
      return pair.incoming
    },
  },
  outgoing: {
    enumerable: true,
    get() {
      const pair = this[PAIR]
      pair.outgoing ??= unheardResponseTo(this.incoming, pair.request)
      return pair.outgoing
    },
  },
}

export async function withOwnBindings(
  outer: NodeBindings,
  request: Request,
  send: (env: NodeBindings) => Awaitable<Response>,
): Promise<Response> {
  const { incoming: _incoming, outgoing: _outgoing, ...others } = outer
  const env = Object.defineProperties({ ...others, [PAIR]: { request, outer } }, ON_FIRST_USE) as OwnBindings
  const response = await send(env)
  const { outgoing } = env[PAIR]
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

/** Handlers tune the connection that they expect. */
const UNTUNABLE = { setTimeout: itself, setNoDelay: itself, setKeepAlive: itself }

function itself(this: unknown) {
  return this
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
    connection: socket,
    ...UNTUNABLE,
  }) as unknown as IncomingMessage
}

function unheardResponseTo(incoming: IncomingMessage, { signal }: Request): ServerResponse {
  const outgoing = new (nodeHttp().ServerResponse)(incoming)
  const nowhere = new Writable({ signal, write: (_chunk, _encoding, done) => done() }).on('error', () => {})
  outgoing.assignSocket(Object.assign(nowhere, UNTUNABLE) as never)
  return outgoing
}
