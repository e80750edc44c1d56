import type { Cancellation } from '../base/cancellation.ts'
import { asSurfaceError, SurfaceError } from '../base/errors.ts'
import type { Log } from '../base/log.ts'
import type { Background } from '../base/platform.ts'
import type { Pieces } from './pieces.ts'

/** A request as it reached us. On Node a real `Request` costs more than a whole call, so it is built only on demand. */
export interface Incoming extends Background {
  readonly method: string
  /** The path and query, as sent. */
  readonly target: string
  readonly secure: boolean
  /** That of the other end of the connection, where the host tells. */
  readonly address: string | undefined
  /** Fires when the client goes away before the reply has ended. */
  readonly cancellation: Cancellation
  /** The framework's own request or context, for `authenticate`. */
  readonly native: unknown
  /** It is answered before the app has loaded a session, so `authenticate` cannot be asked. */
  readonly lacksSession?: boolean
  /** `name` is in lower case. */
  header(name: string): string | undefined
  /** All of them, with lower-case names. */
  headers(): Record<string, string>
  /** The body as it arrives, or nothing if there is none. */
  stream(): AsyncIterable<Uint8Array> | undefined
  /**
   * The body. Rejects with LIMIT_EXCEEDED past `maxBytes`, with REQUEST_TIMEOUT if it stalls for `seconds`, and with
   * BAD_REQUEST if it is not UTF-8.
   */
  text(maxBytes: number, seconds?: number): Promise<string>
  /** The method, URL and headers as a standard request. */
  request(): Request
}

export interface Reply {
  readonly status: number
  /** Lower-case names. */
  readonly headers: Readonly<Record<string, string>>
  /** The chunks of an iterable are sent as they come. */
  readonly body?: string | Uint8Array | Pieces | AsyncIterable<string | Uint8Array>
}

export const JSON_HEADERS = { 'content-type': 'application/json' } as const

export const problemReply = (error: SurfaceError): Reply => ({
  status: error.status,
  headers: { 'content-type': 'application/problem+json', ...error.headers },
  body: JSON.stringify(error.problem),
})

/** The reply for anything thrown. What is no `SurfaceError` is logged, and the caller gets no detail. */
export const replyToFailure = (error: unknown, log: Log): Reply => problemReply(asSurfaceError(error, log))

export function splitTarget(target: string): [path: string, query: string] {
  const mark = target.indexOf('?')
  return mark === -1 ? [target, ''] : [target.slice(0, mark), target.slice(mark + 1)]
}

export function withoutQuery(target: string): string {
  const mark = target.indexOf('?')
  return mark === -1 ? target : target.slice(0, mark)
}

const JSON_TYPE = /^application\/json\s*(?:;|$)/i

/** A page on another site can post a form or plain text unasked, but never JSON. */
export function requireJson(incoming: Incoming): void {
  if (!JSON_TYPE.test(incoming.header('content-type') ?? ''))
    throw new SurfaceError('UNSUPPORTED_MEDIA_TYPE', 'Send the body with Content-Type: application/json.')
}

export function methodNotAllowed(methods: readonly string[]): SurfaceError {
  const allow = methods.join(', ')
  return new SurfaceError('METHOD_NOT_ALLOWED', `This path takes ${allow}.`, { headers: { allow } })
}

/** What a method, or the name of a header or a cookie, may be. */
export const HTTP_TOKEN = /^[\w!#$%&'*+.^`|~-]+$/

export const REDIRECTS: ReadonlySet<number> = new Set([301, 302, 303, 307, 308])
