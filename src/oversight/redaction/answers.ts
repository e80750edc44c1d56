import { Cancellation } from '../../base/cancellation.ts'
import { SurfaceError } from '../../base/errors.ts'
import { nameLimit } from '../../base/limits.ts'
import type { ApiRequest, ApiResponse } from '../../exchange/message.ts'
import { contentDecoder, decompress, encodingsIn } from '../../exchange/result/decompress.ts'
import { acceptFor } from '../../exchange/wire/accept.ts'
import { BoundedBody } from '../../http/body.ts'
import { isRead } from '../../openapi/api.ts'
import { unansweredWrite, withDeadline } from '../../pipeline/deadline.ts'
import type { Dispatched, Relayed, RelayedRequest, RelayedResponse, Source } from '../../pipeline/source.ts'
import { answersOnlyMedia, isByteRange, searchBody, type Verdict } from './body.ts'
import { Lines, lineReaderFor } from './records.ts'
import { PLACEHOLDER, Redactor } from './redactor.ts'

/** Names the fields that were withheld at the HTTP door, or is `*` where the whole body was. */
const WITHHELD = 'onesurface-withheld'

/** They describe the bytes that the API sent, and a digest would let the caller test its guesses. */
const OF_THE_BYTES = /^(?:content-(?:length|encoding|md5|digest)|(?:repr-)?digest|accept-ranges)$/

const CHANGED_TEXT = `A text that quotes one has lost it, or is replaced by ${PLACEHOLDER}. Do not write that text back.`

export const SEARCHABLE = /json|event-stream/i

type Headers = ApiResponse['headers']

export type Answered = Pick<Relayed, 'operation' | 'limits' | 'cancellation'>

export interface Redaction {
  readonly fields: readonly string[]
  /** The call changes nothing, so without its answer it has failed. */
  readonly reads: boolean
}

export async function dispatchRedacted(source: Source, request: ApiRequest, call: Dispatched, redaction: Redaction) {
  const whole = withoutByteRange(request)
  const plain = await decompress(await source.dispatch(whole, call), call.limits.responseBytes)
  const redactor = new Redactor(redaction.fields)
  const response = { ...plain, headers: safeHeaders(plain.headers, call, redactor) }
  const { headers, body, withheld } = apply(searchBody(response, call.operation, redactor), response, redaction)
  const notes = [
    ...(response.notes ?? []),
    whole !== request && 'The Range header was not sent, since this answer is searched for withheld fields.',
    !withheld && redactor.found.size > 0 && `These fields are withheld from agents: ${[...redactor.found].join(', ')}.`,
    !withheld && redactor.hasChangedText && CHANGED_TEXT,
  ].filter((note) => note !== false)
  const incomplete = withheld ?? response.incomplete
  const placeholders = [...(response.placeholders ?? []), ...(redactor.hasChangedText ? [PLACEHOLDER] : [])]
  return { status: response.status, headers, body, incomplete, notes, placeholders }
}

export async function relayRedacted(
  source: Source,
  given: RelayedRequest,
  call: Relayed,
  redaction: Redaction,
): Promise<RelayedResponse> {
  const request = withoutGuess(withoutByteRange(given), call)
  const { accept = '' } = request.headers
  // It asks for what can be searched, as a tool's call does.
  const asked = SEARCHABLE.test(accept) ? accept : acceptFor(call.operation?.responses ?? [])
  const cancellation = new Cancellation()
  call.cancellation.onCancel((reason) => cancellation.cancel(reason))
  const sent = { ...request, headers: { ...request.headers, accept: asked } }
  const response = await source.relay(sent, { ...call, cancellation })
  return redactAnswer(response, call, redaction).catch((error) => {
    // An answer that has stalled would stay open.
    cancellation.cancel(error)
    throw error
  })
}

export async function redactAnswer(
  response: RelayedResponse,
  call: Answered,
  redaction: Redaction,
): Promise<RelayedResponse> {
  const { operation, limits, cancellation } = call
  const { status } = response
  const redactor = new Redactor(redaction.fields)
  const decode = contentDecoder(encodingsIn(response.headers['content-encoding']))
  const type = `${response.headers['content-type'] ?? ''}`
  const head = safeHeaders(response.headers, call, redactor)
  const readLine = lineReaderFor(type, redactor)
  if (decode && readLine && !isByteRange(response) && !/charset=(?!"?utf-?8)/i.test(type)) {
    // Its head leaves before any field is found, so it names them all.
    const headers = { ...head, [WITHHELD]: listed(redaction.fields) }
    return { status, headers, body: inStream(decode(response.body), new Lines(readLine), limits.responseBytes) }
  }

  const read = (stop: Cancellation) => gather(decode?.(response.body) ?? response.body, limits.responseBytes, stop)
  const bytes = await withDeadline(limits.timeoutSeconds, cancellation, read).catch((error) => {
    throw redaction.reads ? error : unansweredWrite(error)
  })
  const gathered = { status, headers: head, body: typeof bytes === 'string' ? new Uint8Array(0) : bytes }
  const obstacle = typeof bytes === 'string' ? bytes : !decode && bytes.length > 0 && 'its encoding is unknown'
  const verdict = obstacle ? { withheld: obstacle } : searchBody(gathered, operation, redactor)
  const { headers, body, withheld } = apply(verdict, gathered, redaction)
  const names = withheld ? '*' : listed([...redactor.found])
  return { status, headers: { ...headers, [WITHHELD]: names || undefined }, body: body.length > 0 ? [body] : [] }
}

const listed = (fields: readonly string[]) => fields.map(encodeURIComponent).join(', ')

/** A server may ignore a range. Those in other units, such as rows, give whole records. */
function withoutByteRange<Request extends Pick<ApiRequest, 'headers'>>(request: Request): Request {
  const { range, 'if-range': _condition, ...headers } = request.headers
  return range !== undefined && /bytes/i.test(range) ? { ...request, headers } : request
}

/** Frameworks make it a digest of the body. One that the API declares may be needed for a write. */
const declaresEtag = (operation: Answered['operation']) =>
  operation?.responses.some(({ headers }) => headers.includes('etag'))

/** The headers by which a read's status would confirm a guess at that digest. */
export const guessingHeaders = (method: string, { operation }: Answered): readonly string[] =>
  isRead(method) && !declaresEtag(operation) && !answersOnlyMedia(operation) ? ['if-none-match', 'if-match'] : []

function withoutGuess(request: RelayedRequest, call: Answered): RelayedRequest {
  const headers = { ...request.headers }
  for (const name of guessingHeaders(request.method, call)) delete headers[name]
  return { ...request, headers }
}

/** The headers and the body to pass on. A write or an error keeps its status, which still tells what happened. */
function apply({ text, withheld: why }: Verdict, response: ApiResponse, { reads }: Redaction) {
  const { status, headers } = response
  if (why !== undefined) {
    const withheld = `The body is withheld: it cannot be searched for the fields that agents do not get, since ${why}.`
    if (reads && status < 300) throw new SurfaceError('UPSTREAM_FAILED', `The API answered ${status}. ${withheld}`)
    return { headers: { ...headers, 'content-type': undefined }, body: new Uint8Array(0), withheld }
  }
  if (text === undefined) return { headers, body: response.body }
  const type = headers['content-type']?.toString().replace(/(;\s*charset\s*=\s*)[^;]*/gi, '$1utf-8')
  return { headers: type ? { ...headers, 'content-type': type } : headers, body: Buffer.from(text) }
}

function safeHeaders(given: Headers, { operation }: Answered, redactor: Redactor): Headers {
  const headers: Record<string, Headers[string]> = {}
  for (const [name, value] of Object.entries(given)) {
    if (value === undefined || OF_THE_BYTES.test(name)) continue
    if (name === 'etag' && !declaresEtag(operation)) continue
    if (name.startsWith('x-') && redactor.withholds(name.slice(2))) continue
    // A header's value must stay ASCII, which JSON that was written anew need not be.
    const safe = (text: string) => (redactor.inString(text) === text ? text : PLACEHOLDER)
    headers[name] = typeof value === 'string' ? safe(value) : value.map(safe)
  }
  return headers
}

/** The whole body, or why it cannot be had. */
async function gather(chunks: RelayedResponse['body'], maxBytes: number, stop: Cancellation) {
  const body = new BoundedBody(maxBytes)
  try {
    for await (const chunk of chunks)
      if (!body.add(chunk) || stop.reason) return `it exceeds ${nameLimit('responseBytes', maxBytes)}`
  } catch {
    return 'it broke off'
  }
  return Buffer.from(body.bytes())
}

/** A stream that cannot be searched any further is broken off, so that its reader does not take it for complete. */
async function* inStream(chunks: AsyncIterable<Uint8Array>, lines: Lines, mostHeld: number) {
  const utf8 = new TextDecoder('utf-8', { fatal: true })
  for await (const chunk of chunks) {
    const safe = lines.add(utf8.decode(chunk, { stream: true }))
    if (safe) yield Buffer.from(safe)
    if (lines.hasStopped || lines.held > mostHeld) throw unsearchable()
  }
  const last = lines.end()
  if (lines.hasStopped) throw unsearchable()
  if (last) yield Buffer.from(last)
}

const unsearchable = () =>
  new SurfaceError(
    'UPSTREAM_FAILED',
    'The rest of the stream cannot be searched for the fields that agents do not get.',
  )
