import type { Log } from '../../base/log.ts'
import { contentDecoder, encodingsIn } from '../../exchange/result/decompress.ts'
import { replyToFailure } from '../../http/message.ts'
import type { RelayedResponse } from '../../pipeline/source.ts'
import { type Answered, guessingHeaders, redactAnswer, SEARCHABLE } from './answers.ts'
import { answersRecords, isByteRange } from './body.ts'

// A stranger's read in an app is redacted too, or an agent would get round that by dropping its token. Most strangers
// are visitors, so their request runs in the app as usual, and only an answer that holds records is changed on its way out.

export interface Screen {
  /** The request's headers that the app must not see. */
  readonly hiddenHeaders: readonly string[]
  /** Gives what may go out in an answer's place, or nothing to leave it alone and unread. Never rejects. */
  pass(answer: RelayedResponse): Promise<RelayedResponse> | undefined
}

const OTHER_RECORDS = /csv|tab-separated|tsv|yaml|toml|(?<!xhtml\+|svg\+)xml/i
/** What frameworks label JSON that a handler sends as a string. */
const ANY_TEXT = /^$|^text\/(?:plain|html)|javascript/i
/** JSON, or JSONP as Express writes it. A log's `[info]` and a script's `{` are neither. */
const OPENS_RECORDS = /^\s*(?:\{\s*(?:["}]|$)|\[\s*(?:[[{"]|[\w.+-]*\s*(?:,|$))|\/\*\*\/)/
const OPENS_EVENTS = /^(?:(?:event|id|retry)?:.*\r?\n+)*data: ?[[{"]/
const MOST_PADDING = 1024
const KEPT_ON_FAILURE = /^(?:set-cookie|vary|access-control-.*)$/

export function screenFor(method: string, call: Answered, fields: readonly string[], log: Log): Screen {
  const redacted = (answer: RelayedResponse) => redactAnswer(answer, call, { fields, reads: true })

  async function byItsOpening(answer: RelayedResponse) {
    const [opening, whole] = await opened(answer)
    if (OPENS_RECORDS.test(opening)) return redacted(whole)
    if (!OPENS_EVENTS.test(opening)) return whole
    return redacted({ ...whole, headers: { ...whole.headers, 'content-type': 'text/event-stream' } })
  }

  function search(answer: RelayedResponse) {
    const { status, headers } = answer
    const type = `${headers['content-type'] ?? ''}`
    if (status < 200 || status === 204 || status === 304) return undefined
    if (SEARCHABLE.test(type)) return redacted(answer)
    const isText = ANY_TEXT.test(type)
    if (isText && !isByteRange(answer)) return byItsOpening(answer)
    return (isText || OTHER_RECORDS.test(type)) && answersRecords(call.operation) ? redacted(answer) : undefined
  }

  const pass: Screen['pass'] = (answer) =>
    search(answer)?.catch((error) => {
      const { status, headers, body } = replyToFailure(call.cancellation.reason ?? error, log)
      const kept = Object.entries(answer.headers).filter(([name]) => KEPT_ON_FAILURE.test(name))
      return { status, headers: { ...Object.fromEntries(kept), ...headers }, body: [Buffer.from(body as string)] }
    })

  return { hiddenHeaders: guessingHeaders(method, call), pass }
}

/** How an answer's text begins, and the answer without its compression. */
async function opened(answer: RelayedResponse): Promise<[opening: string, whole: RelayedResponse]> {
  const encodings = encodingsIn(answer.headers['content-encoding'])
  const chunks = contentDecoder(encodings)?.(answer.body)[Symbol.asyncIterator]()
  if (!chunks) return ['', answer]
  let start: Uint8Array = Buffer.alloc(0)
  while (start.length < MOST_PADDING && `${start}`.trim() === '') {
    const { done, value } = await chunks.next()
    if (done) break
    start = Buffer.concat([start, value])
  }
  async function* body() {
    yield start
    yield* { [Symbol.asyncIterator]: () => chunks as AsyncIterator<Uint8Array> }
  }
  const plain = encodings.length > 0 && { 'content-encoding': undefined, 'content-length': undefined }
  return [`${start.subarray(0, MOST_PADDING)}`, { ...answer, headers: { ...answer.headers, ...plain }, body: body() }]
}
