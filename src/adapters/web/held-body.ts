import { Readable } from 'node:stream'
import { bodyInit } from '../../http/fetch.ts'

/** Servers accept a stream of strings, so frameworks make them. */
export type BodyStream = ReadableStream<Uint8Array | string>

/** The `Response` of srvx, which is Elysia's server on Node. */
interface SrvxResponse extends Response {
  constructor: typeof Response
  _toNodeResponse(): { readonly body: BodyInit | undefined }
}

/**
 * A response's body, as text where it still holds that. The servers on Node have a `Response` of their own, which
 * builds a real one and a stream only when it is read. That would be a tenth of a call.
 */
export function takeBody(response: Response): string | BodyStream | null {
  if ('_toNodeResponse' in response) {
    const held = response as SrvxResponse
    const { body } = held._toNodeResponse()
    // Undici's own stream around a file ends the process if it is cancelled near its end.
    if (body instanceof Readable) return bodyInit(body) as BodyStream
    return typeof body === 'string' ? body : new held.constructor(body).body
  }
  // @hono/node-server holds `[status, body]`.
  const key = Object.getOwnPropertySymbols(response).find(({ description }) => description === 'cache')
  const body: unknown = key && Reflect.get(response, key)?.[1]
  return typeof body === 'string' ? body : response.body
}
