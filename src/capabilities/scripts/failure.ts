import { asSurfaceError, SurfaceError } from '../../base/errors.ts'
import { parseExact } from '../../base/exact-json.ts'
import type { Log } from '../../base/log.ts'
import { clip } from '../../base/wording.ts'
import { JsonText } from '../../exchange/result/json-text.ts'
import { isDone, type StepReport } from '../tools/steps.ts'
import type { Failure } from './messages.ts'

const MOST_LISTED = 100
const LONGEST_REQUEST = 200

/** Ends a script, whatever it catches. */
export class Stopped extends Error {
  readonly failure: Failure

  constructor(failure: Failure) {
    super(failure.message)
    this.failure = failure
  }
}

/** Only a refusal, with a status from 400 to 499, shows that a write did not happen. */
const isUncertain = (step: StepReport): boolean => !isDone(step) && Math.floor((step.status ?? 0) / 100) !== 4

function counted(steps: readonly StepReport[]): string {
  const counts = new Map<string, number>()
  for (const { tool } of steps) counts.set(tool, (counts.get(tool) ?? 0) + 1)
  const listed = steps.length > MOST_LISTED ? ` (the last ${MOST_LISTED} are listed)` : ''
  return [...counts].map(([tool, count]) => (count > 1 ? `${tool} ${count} times` : tool)).join(', ') + listed
}

const listed = (steps: readonly StepReport[]) =>
  steps
    .slice(-MOST_LISTED)
    .map(({ tool, request, status }) => ({ tool, request: clip(request, LONGEST_REQUEST), status }))

/** A body that was cut stays text. */
const bodyIn = (text: string): unknown => (/^[[{]/.test(text) && JsonText.from(text) ? parseExact(text) : text)

/** What the caller is told of a script that did not return: where, why, and which writes happened or may have. */
export function scriptFailed(cause: unknown, sent: readonly StepReport[], notes: string, log: Log): SurfaceError {
  const writes = sent.filter((step) => step.writes)
  const outer = cause instanceof Stopped ? undefined : asSurfaceError(cause, log)
  if (outer && writes.length === 0) return outer

  const { message, line, limit, step }: Failure = outer ?? (cause as Stopped).failure
  const completed = writes.filter(isDone)
  const unanswered = writes.filter(isUncertain)
  const sentences = [
    `The script failed${line ? ` at line ${line}` : ''}. ${/[.?!]$/.test(message) ? message : `${message}.`}`,
    completed.length > 0 && `These writes were done, and not undone: ${counted(completed)}.`,
    unanswered.length > 0 && `These writes may have happened: ${counted(unanswered)}.`,
    completed.length + unanswered.length === 0 && 'Nothing was written.',
  ]
  const details = {
    line,
    limit,
    failed: step && { ...step, body: bodyIn(step.body) },
    ...(completed.length > 0 && { completed: listed(completed) }),
    ...(unanswered.length > 0 && { unanswered: listed(unanswered) }),
    ...(notes && { log: notes }),
  }
  const code = outer?.code === 'CANCELLED' ? outer.code : 'SCRIPT_FAILED'
  return new SurfaceError(code, sentences.filter(Boolean).join(' '), { details })
}
