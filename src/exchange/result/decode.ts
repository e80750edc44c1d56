import { isJsonType } from '../content.ts'
import type { ApiResponse } from '../message.ts'
import { JsonAnswer } from './json-answer.ts'

const TEXT_TYPE = /^text\/|[/+](?:json|xml|yaml)$|^application\/(?:x-)?(?:ndjson|jsonl|javascript|www-form-urlencoded)$/
const BINARY_TYPE = /^(?:image|audio|video|font)\/|^application\/pdf$/
const CHARSET = /;\s*charset\s*=\s*["']?([^\s;,"']+)/
const CONTROL_CHARACTER = /[^\P{Cc}\t\n\f\r]/u
const MOST_REMEMBERED = 256

export interface BodyType {
  /** In lower case, without parameters. */
  readonly mediaType: string
  readonly charset: string
  readonly isJson: boolean
  /** `unknown` where the type does not tell, as with `application/octet-stream`. */
  readonly holds: 'text' | 'bytes' | 'unknown'
}

export interface Decoded {
  readonly type: BodyType
  /** Undefined where the body is not text. */
  readonly text?: string
  /** Set where `text` is not faithful, or could not be made: why, as a sentence. */
  readonly flaw?: string
}

const types = new Map<string, BodyType>()
const utf8 = new TextDecoder('utf-8', { fatal: true })

function typeOf(header: string): BodyType {
  const known = types.get(header)
  if (known) return known
  const lower = header.toLowerCase()
  const mediaType = /^\s*([\w.+-]+\/[\w.+-]+)/.exec(lower)?.[1] ?? 'application/octet-stream'
  const holds = TEXT_TYPE.test(mediaType) ? 'text' : BINARY_TYPE.test(mediaType) ? 'bytes' : 'unknown'
  const charset = CHARSET.exec(lower)?.[1] ?? 'utf-8'
  const type: BodyType = { mediaType, charset, isJson: isJsonType(mediaType), holds }
  if (types.size < MOST_REMEMBERED) types.set(header, type)
  return type
}

/** A sign-in page or an error often comes under the type of the file that was asked for. */
const startsLikeText = (body: Uint8Array): boolean =>
  !/^(?:%PDF|GIF8)/.test(String.fromCharCode(...body.subarray(0, 4)))

/** The body as text in its declared charset, where it is text. */
export function decode(response: ApiResponse): Decoded {
  const type = typeOf(`${response.headers['content-type'] ?? ''}`)
  if (type.holds === 'bytes' && !startsLikeText(response.body)) return { type }
  const isHeld = response instanceof JsonAnswer && type.charset === 'utf-8'
  const text = isHeld ? response.text : textOf(response, type.charset, true)
  if (type.holds !== 'text') return text === undefined || CONTROL_CHARACTER.test(text) ? { type } : { type, text }
  if (text !== undefined) return { type, text }
  const mended = textOf(response, type.charset, false)
  if (mended === undefined)
    return { type, flaw: `The charset "${type.charset}" is unknown, so the body is not decoded.` }
  return {
    type,
    text: mended,
    flaw: `The body is not valid ${type.charset}: each invalid sequence is shown as \ufffd.`,
  }
}

/** Without the start of a character at its end. A streaming decoder does that too, in four times the memory. */
function wholeCharacters(utf8Bytes: Uint8Array): Uint8Array {
  for (let back = 1; back <= 3; back++) {
    const leadingOnes = Math.clz32(~((utf8Bytes.at(-back) ?? 0) << 24))
    if (leadingOnes !== 1) return leadingOnes > back ? utf8Bytes.subarray(0, -back) : utf8Bytes
  }
  return utf8Bytes
}

function textOf({ body, incomplete }: ApiResponse, charset: string, fatal: boolean): string | undefined {
  try {
    if (charset === 'utf-8' && fatal) return utf8.decode(incomplete ? wholeCharacters(body) : body)
    // Under the label `utf-16` the byte order mark decides, but `TextDecoder` always takes it as little-endian.
    const decoder = new TextDecoder(charset === 'utf-16' && body[0] === 0xfe ? 'utf-16be' : charset, { fatal })
    // Streaming holds back the part of a character that an incomplete body may end in.
    return decoder.decode(body, { stream: true }) + (incomplete ? '' : decoder.decode())
  } catch {
    return undefined
  }
}
