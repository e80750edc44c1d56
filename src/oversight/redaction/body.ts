import { essenceOf, isJsonType } from '../../exchange/content.ts'
import type { ApiResponse } from '../../exchange/message.ts'
import { decode } from '../../exchange/result/decode.ts'
import { imageTypeOf } from '../../exchange/result/image.ts'
import { JsonText } from '../../exchange/result/json-text.ts'
import { type Operation, successContentsOf } from '../../openapi/api.ts'
import { typesOf } from '../../openapi/schema.ts'
import { jsonLines, Lines, lineReaderFor, OPENS_RECORD } from './records.ts'
import type { Redactor } from './redactor.ts'

/** Types that hold records in a form that is not searched. */
const STRUCTURED = /json|xml|yaml|toml|csv|tab-separated|tsv|urlencoded|html|calendar|vcard|javascript|multipart/

/** What may be passed on of a body: all of it as it came, this text in its place, or nothing for this reason. */
export type Verdict = { readonly text?: string; readonly withheld?: string }

export const isByteRange = ({ status, headers }: Pick<ApiResponse, 'status' | 'headers'>): boolean =>
  status === 206 && /^bytes/i.test(`${headers['content-range'] ?? 'bytes'}`)

/** `response` is decompressed. */
export function searchBody(response: ApiResponse, operation: Operation | undefined, redactor: Redactor): Verdict {
  const { status, body, incomplete } = response
  if (body.length === 0) return {}
  if (isByteRange(response)) return { withheld: 'it is a range of bytes' }
  const { type, text, flaw } = decode(response)
  if (text === undefined && type.holds === 'bytes' && imageTypeOf(body)) return {}
  if (text === undefined || flaw || text.includes('\0')) return { withheld: 'it is not readable as text' }

  const whole = incomplete ? JsonText.from(text, true)?.whole : text
  const asJson = whole && (type.isJson || OPENS_RECORD.test(whole)) ? redactor.inJson(whole) : undefined
  const safe = asJson ?? inLines(text, response, redactor)
  if (safe !== undefined) return redactor.found.size > 0 || incomplete ? { text: safe } : {}

  // Under a wrong charset the text is nonsense, but whoever gets the bytes can still read them.
  if (redactor.isNamedIn(text) || redactor.isNamedIn(Buffer.from(body).toString().replaceAll('\0', '')))
    return { withheld: 'it names one and is not JSON' }
  // The same records in another format need not name their fields.
  const mayHoldRecords = status < 300 && (STRUCTURED.test(type.mediaType) || answersRecords(operation))
  return mayHoldRecords ? { withheld: `it is ${type.isJson ? 'not valid JSON' : type.mediaType}` } : {}
}

function inLines(text: string, { headers, incomplete }: ApiResponse, redactor: Redactor): string | undefined {
  const lines = new Lines(lineReaderFor(`${headers['content-type'] ?? ''}`, redactor) ?? jsonLines(redactor))
  const safe = lines.add(text) + (incomplete ? '' : lines.end())
  return lines.hasStopped || safe === '' ? undefined : safe
}

export function answersRecords(operation: Operation | undefined): boolean {
  return successContentsOf(operation).some(({ mediaType, schema }) => {
    const isText = typesOf(schema).includes('string') || Object.keys(schema).length === 0
    return (isJsonType(mediaType) || essenceOf(mediaType) === '*/*') && !isText
  })
}

export function answersOnlyMedia(operation: Operation | undefined): boolean {
  const contents = successContentsOf(operation)
  return contents.length > 0 && contents.every(({ mediaType }) => /^(?:image|audio|video|font)\//i.test(mediaType))
}
