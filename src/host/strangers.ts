import type { Limits } from '../base/limits.ts'
import type { Entry } from '../catalog/entries.ts'
import type { Incoming, Reply } from '../http/message.ts'
import { callerOf } from '../identity/callers.ts'
import { loadAnswers } from '../oversight/redaction/source.ts'
import type { Source } from '../pipeline/source.ts'
import { replyOf } from './http-door.ts'
import type { AppDestination } from './routes.ts'

// A stranger's read in an app is redacted too, or an agent would get round that by dropping its token. Most strangers
// are visitors, so they are neither counted nor recorded, they keep their cookies, and pages and files reach them whole.

type RedactedRead = AppDestination & { readonly entry: Entry }

export const isRedactedRead = (to: AppDestination): to is RedactedRead =>
  to.ruleForPeople.public && to.entry?.reads === true && !to.entry.skipped && to.entry.redacted().length > 0

export async function answerStranger(
  app: Source,
  incoming: Incoming,
  to: RedactedRead,
  limits: Limits,
): Promise<Reply> {
  const { redactRecords } = await loadAnswers()
  const { entry, parameters } = to
  const { method, target, cancellation } = incoming
  const caller = callerOf(undefined, 'http', incoming)
  const call = { operation: entry.operation, parameters, caller, principal: undefined, cancellation, limits }
  const whole = await app.relay({ method, target, headers: incoming.headers(), body: incoming.stream() }, call)
  const response = await redactRecords(whole, call, { fields: entry.redacted(), reads: true })
  return { ...replyOf(response, incoming), cookies: [whole.headers['set-cookie'] ?? []].flat() }
}
