import { isUtf8 } from 'node:buffer'
import { hash } from 'node:crypto'
import { SurfaceError } from '../../base/errors.ts'
import { parseExact, stringifyExact } from '../../base/exact-json.ts'
import { inKeyOrder, isObject } from '../../base/json.ts'
import { hasFields } from '../../capabilities/route/body.ts'
import { isJsonType } from '../../exchange/content.ts'
import type { Proposal } from '../../pipeline/capability.ts'
import { OF_THE_TRANSPORT } from './request.ts'

/** Nothing is cut short for an approver, since the rest could be what matters. */
const MOST_SHOWN_BYTES = 256 * 1024
const MULTIPART = /^(multipart\/[\w-]+); ?boundary="?([^";]+)"?$/i

/** A held call as its approver reads it. */
export interface ShownCall {
  /** The one request that it makes. */
  readonly request?: {
    readonly method: string
    readonly target: string
    readonly headers: Readonly<Record<string, string>>
    readonly body?: string
  }
  /** As JSON, where it has steps in place of one request. */
  readonly arguments?: string
  /** What the operation does, or the question that its curation has for the user. */
  readonly summary?: string | undefined
}

interface Described {
  readonly shown: ShownCall
  /** The same for two calls only if they do the same. */
  readonly exact: unknown
}

/** Throws LIMIT_EXCEEDED for a call that is too long to read. */
export function describeCall({ name, entries, request, arguments: args, confirm }: Proposal): Described {
  const { shown, exact } = request
    ? describeRequest(request)
    : { shown: { arguments: stringifyExact(args) }, exact: inKeyOrder(args) }
  const summary = typeof confirm === 'string' ? confirm : request && entries[0]?.operation.summary
  if (Buffer.byteLength(JSON.stringify(shown)) <= MOST_SHOWN_BYTES) return { shown: { ...shown, summary }, exact }
  const message = `${name} needs approval, and a person cannot be asked to read more than ${MOST_SHOWN_BYTES} bytes. Send less at once.`
  throw new SurfaceError('LIMIT_EXCEEDED', message)
}

/** The HTTP door has read its body by now. */
function describeRequest({ method, target, ...sent }: NonNullable<Proposal['request']>): Described {
  const headers = Object.fromEntries(Object.entries(sent.headers).filter(([name]) => !OF_THE_TRANSPORT.test(name)))
  const body = bodyOf(Buffer.from((sent.body ?? '') as string | Uint8Array), headers['content-type'])
  if (body.type) headers['content-type'] = body.type
  return {
    shown: { request: { method, target, headers, body: body.text || undefined } },
    exact: [method, target, inKeyOrder(headers), body.digests],
  }
}

const sha256 = (bytes: Buffer) => hash('sha256', bytes)

/** A file has no fields, so its digest can stand for one that is no text or too long to read. */
const fileOf = (bytes: Buffer, room: number) =>
  isUtf8(bytes) && bytes.length <= room
    ? bytes.toString()
    : `(a file of ${bytes.length} bytes, with the SHA-256 ${sha256(bytes)})`

function bodyOf(bytes: Buffer, type: string | undefined): { text: string; digests: string[]; type?: string } {
  const [, essence, boundary] = MULTIPART.exec(type ?? '') ?? []
  const parts = boundary === undefined ? undefined : partsOf(bytes, boundary)
  // A client picks a new boundary for each request, so a repeat is known by its parts.
  if (parts) return { text: parts.map(partOf).join('\n\n'), digests: parts.map(sha256), type: essence }
  const text = hasFields(type) ? bytes.toString() : fileOf(bytes, MOST_SHOWN_BYTES / 2)
  return { text, digests: [sha256((isJsonType(type ?? '') && withSortedFields(bytes)) || bytes)] }
}

/**
 * A model may repeat its arguments in another order. Deeper down an order may matter, as in a sort.
 * Nothing unless the bytes are an object as we would write it.
 */
function withSortedFields(bytes: Buffer): Buffer | undefined {
  try {
    const value = parseExact(bytes.toString())
    if (!isObject(value) || !bytes.equals(Buffer.from(stringifyExact(value)))) return undefined
    return Buffer.from(stringifyExact(Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))))
  } catch {
    return undefined
  }
}

/** Undefined unless every server would split the body in this way. */
function partsOf(bytes: Buffer, boundary: string): Buffer[] | undefined {
  const text = `\r\n${bytes.toString('latin1')}`.replace(/\r\n$/, '')
  const end = `\r\n--${boundary}--`
  const [preamble, ...parts] = text.slice(0, -end.length).split(`\r\n--${boundary}\r\n`)
  if (!text.endsWith(end) || preamble !== '' || parts.some((part) => part.includes(`--${boundary}`))) return undefined
  return parts.map((part) => Buffer.from(part, 'latin1'))
}

function partOf(part: Buffer): string {
  const start = part.indexOf('\r\n\r\n') + 4
  const head = part.subarray(0, start).toString()
  const isFile = /^content-disposition: form-data; name="[^"]*"; filename="[^"]+"\r$/im.test(head)
  return isFile ? head.replaceAll('\r\n', '\n') + fileOf(part.subarray(start), MOST_SHOWN_BYTES / 8) : part.toString()
}
