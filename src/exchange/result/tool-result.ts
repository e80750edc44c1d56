import { SurfaceError } from '../../base/errors.ts'
import { parseExact } from '../../base/exact-json.ts'
import type { JsonObject } from '../../base/json.ts'
import { nameLimit } from '../../base/limits.ts'
import { REDIRECTS, withoutQuery } from '../../http/message.ts'
import { nodeHttp } from '../../http/node-http.ts'
import type { ApiResponse, ContentBlock, ToolResult } from '../message.ts'
import { type BodyType, decode } from './decode.ts'
import { headerLines } from './headers.ts'
import { imageTypeOf } from './image.ts'
import { isEmpty } from './json-answer.ts'
import { fitText, onlyReads, type TextContext } from './text.ts'

// A model API fails the whole request on a sound of any other type.
const AUDIO_TYPE = /^audio\/(?:x-)?(?:wav|wave|mpeg|mp3|mp4|m4a|aac|aiff|ogg|opus|flac|webm)$/
const JSON_START = /^\s*(?:[[{"\d-]|(?:true|false|null)\s*$)/
const DEEPEST_DATA = 512

/** The member of `structuredContent` that repeats the notes, since some clients show a model nothing else. */
export const NOTES_MEMBER = '_notes'

export interface ResultContext extends TextContext {
  /** The request's path and query. */
  readonly target: string
  /** Makes `structuredContent` from what is shown: JSON as a value, other text as a string, else undefined. */
  readonly structured?: (value: unknown) => JsonObject | undefined
}

const onlyNotes = new WeakSet<ToolResult['content']>()

/** Whether a result's first block is its notes, as for an empty file. */
export const lacksBody = ({ content }: ToolResult): boolean => onlyNotes.has(content)

/** The API's answer as a tool result: first the body, then one block with all that there is to say about it. */
export function shapeResult(response: ApiResponse, context: ResultContext): ToolResult {
  const { status, incomplete } = response
  const hasBody = !isEmpty(response)
  const notes = headerLines(response, context.signature.operation)
  if (!hasBody || (status !== 200 && status !== 201)) notes.unshift(statusLine(response))
  const doubt = redirectedWrite(response, onlyReads(context))
  if (doubt) notes.push(doubt)
  if (response.notes) notes.push(...response.notes)
  if (incomplete) notes.push(`The body is incomplete. ${incomplete}`)

  const content: ContentBlock[] = []
  let shown: unknown
  if (hasBody) {
    const { type, text, flaw } = decode(response)
    if (flaw) notes.push(flaw)
    if (text === undefined) content.push(...bytesBlock(response, type, context, notes))
    else {
      if (type.isJson && !JSON_START.test(text)) notes.push(`The body is labelled ${type.mediaType} but is not JSON.`)
      if (type.holds === 'bytes') notes.push(`The body is labelled ${type.mediaType} but is text.`)
      const fitted = fitText(text, response, context, notes)
      if (fitted) content.push({ type: 'text', text: fitted })
      if (context.structured) shown = dataOf(fitted, type)
    }
  }
  if (content.length === 0 && notes.length === 0) notes.push(statusLine(response))
  const said = notes.join('\n')
  if (content.length === 0) onlyNotes.add(content)
  if (said) content.push({ type: 'text', text: said })

  if (status >= 400 || doubt) return { content, isError: true }
  const structured = context.structured?.(shown)
  if (!structured) return { content }
  return { content, structuredContent: said ? { ...structured, [NOTES_MEMBER]: said } : structured }
}

/** Why a write that was answered with a redirect is no success. Only 303 says that it was carried out. */
export function redirectedWrite({ status }: ApiResponse, reads: boolean): string | undefined {
  if (status === 303 || !REDIRECTS.has(status) || reads) return undefined
  return status >= 307
    ? 'The request was not carried out: the API wants it at another address.'
    : 'The request may not have been carried out: check before trying again.'
}

/**
 * The body for code to use: JSON with every digit, else text, else bytes, and undefined when it is empty.
 * Throws UPSTREAM_FAILED for an incomplete body, which code would take for the whole.
 */
export function responseData(response: ApiResponse): unknown {
  if (response.incomplete) {
    const message = `The API answered ${response.status}, but its body is incomplete. ${response.incomplete}`
    throw new SurfaceError('UPSTREAM_FAILED', message)
  }
  if (isEmpty(response)) return undefined
  const { type, text, flaw } = decode(response)
  return text === undefined || flaw ? Buffer.from(response.body) : dataOf(text, type)
}

function dataOf(text: string, type: BodyType): unknown {
  // Servers mislabel JSON, but a plain text such as `007` or `1.10` is no number.
  if (!type.isJson && !/^\s*[[{]/.test(text)) return text
  try {
    return parseExact(text, DEEPEST_DATA)
  } catch {
    return text
  }
}

function statusLine(response: ApiResponse): string {
  const { status, headers, incomplete } = response
  const line = `HTTP ${status} ${nodeHttp().STATUS_CODES[status] ?? ''}`.trimEnd()
  if (status >= 300 && status < 400 && headers.location) return `${line}: the redirect was not followed.`
  return isEmpty(response) && !incomplete ? `${line}, with no body.` : line
}

function bytesBlock(
  { body, incomplete }: ApiResponse,
  { mediaType: mimeType }: BodyType,
  { limits, target }: ResultContext,
  notes: string[],
): ContentBlock[] {
  if (body.length > limits.resultBytes) {
    const limit = nameLimit('resultBytes', limits.resultBytes)
    notes.push(`The body, ${body.length} bytes of ${mimeType}, exceeds ${limit} and was left out.`)
    return []
  }
  const data = Buffer.from(body.buffer, body.byteOffset, body.length).toString('base64')
  const imageType = mimeType.startsWith('image/') && imageTypeOf(body)
  if (!incomplete && imageType) return [{ type: 'image', data, mimeType: imageType }]
  if (!incomplete && AUDIO_TYPE.test(mimeType)) return [{ type: 'audio', data, mimeType }]
  notes.push(`The body is attached: ${body.length} bytes of ${mimeType}.`)
  return [{ type: 'resource', resource: { uri: `onesurface://response${withoutQuery(target)}`, mimeType, blob: data } }]
}
