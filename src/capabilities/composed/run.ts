import type { Cancellation } from '../../base/cancellation.ts'
import { SurfaceError, ToolError } from '../../base/errors.ts'
import { stringifyExact, stringifyLoose } from '../../base/exact-json.ts'
import type { JsonObject } from '../../base/json.ts'
import type { Log } from '../../base/log.ts'
import { didYouMean } from '../../base/nearest.ts'
import { clip } from '../../base/wording.ts'
import type { Workflow } from '../../catalog/composed.ts'
import type { CompositionContext } from '../../catalog/composition.ts'
import { Tool } from '../../catalog/tool.ts'
import type { ApiResponse } from '../../exchange/message.ts'
import type { Call, Context } from '../../pipeline/capability.ts'
import { withDeadline } from '../../pipeline/deadline.ts'
import { RouteTool } from '../route/tool.ts'
import { asSent, dataOf, isDone, type StepReport, Steps } from '../tools/steps.ts'
import { type ToolAnswer, textAnswer } from '../tools/tool.ts'
import { Watched } from './watched.ts'

const LONGEST_QUOTED = 2000

/** Runs the workflow, and presents what it returns as an API's answer. A failure says which steps had happened. */
export async function runWorkflow(call: Call, workflow: Workflow, input: JsonObject): Promise<ToolAnswer> {
  const { pipeline, control } = call
  const { limits } = pipeline.settings
  const uses = workflow.steps.map(({ name }) => name)
  let sent: readonly StepReport[] = []
  let notes: Iterable<string> = []
  let reported = 0
  let hasReturned = false
  /** The type of each answer that is bytes, in case the workflow returns it. */
  const types = new WeakMap<Uint8Array, ApiResponse['headers'][string]>()
  const progress = (message: string) => control.onProgress?.({ progress: ++reported, message })

  async function run(cancellation: Cancellation) {
    const steps = new Steps(call, {
      cancellation,
      isConfirmed: Boolean(workflow.curation.confirm),
      open: openRoute,
      onSent: ({ tool }) => progress(`Calling ${tool}`),
    })
    sent = steps.sent
    notes = steps.notes
    async function callStep(name: string, args: JsonObject) {
      if (hasReturned) throw new ToolError(`${workflow.name} has returned, and can make no more calls.`)
      if (!uses.includes(name))
        throw new ToolError(`It calls ${name}, which is not in its "uses".${didYouMean(name, uses)}`)
      const answer = await steps.call(name, asSent(args, limits.requestDepth)).catch((error) => {
        const { message, status, problem } = fitToShow(pipeline.log, `The step ${name}`, error)
        throw stepFailed(name, message, status, problem)
      })
      const data = dataOrFailure(name, answer)
      if (data instanceof Uint8Array) types.set(data, answer.response.headers['content-type'])
      return data
    }
    const writes = new Map<Watched, Promise<unknown>>()
    const context: CompositionContext = {
      call(name, args = {}) {
        const step = callStep(name, args)
        const given = Watched.following(step)
        if (workflow.steps.some((used) => used.name === name && !used.reads)) writes.set(given, step)
        return given as never
      },
      progress,
      get signal() {
        return cancellation.signal
      },
    }
    const value = await workflow.run(input, context)
    // A write that it forgot to await must not pass for done.
    await Promise.allSettled(writes.values())
    for (const [given, step] of writes) if (!given.isAwaited) await step
    return value
  }

  try {
    const value = await withDeadline(limits.timeoutSeconds, control.cancellation, run)
    const { status, response } =
      typeof value === 'string'
        ? textAnswer(value)
        : value instanceof Uint8Array
          ? textAnswer(value, `${types.get(value) ?? 'application/octet-stream'}`)
          : textAnswer(stringifyLoose(value ?? { completed: sent.map(shown) }), 'application/json')
    return { status, response: { ...response, notes: [...notes] } }
  } catch (error) {
    throw failure(workflow, fitToShow(pipeline.log, workflow.name, error), sent.map(shown), [...notes])
  } finally {
    hasReturned = true
  }
}

const shown = ({ writes: _writes, ...step }: StepReport) => step

function openRoute(name: string, args: JsonObject, context: Context) {
  const tool = context.catalog.tools.get(name)
  if (tool instanceof Tool) return new RouteTool(tool).open(args, context)
  throw new SurfaceError('UNKNOWN_TOOL', `The tool ${name} no longer exists.`)
}

function dataOrFailure(name: string, answer: ToolAnswer): unknown {
  const { status, incomplete } = answer.response
  if (incomplete) throw stepFailed(name, `The API answered ${status}. ${incomplete}`, status, undefined)
  const data = dataOf(answer)
  if (status >= 300) throw stepFailed(name, `The API answered ${status}.`, status, data)
  return data
}

/** What the app's code threw is for its log, unless it was meant for the agent. */
function fitToShow(log: Log, what: string, error: unknown): SurfaceError {
  if (error instanceof SurfaceError) return error
  log({ level: 'error', message: `${what} failed: ${error instanceof Error ? error.stack : String(error)}` })
  return new SurfaceError('INTERNAL', "The server's log has the cause.")
}

function stepFailed(tool: string, message: string, status: number, answer: unknown): SurfaceError {
  const text = answer instanceof Uint8Array || answer === undefined ? '' : stringifyExact(answer)
  const body = text.length > LONGEST_QUOTED ? clip(text, LONGEST_QUOTED) : text && answer
  return new SurfaceError('STEP_FAILED', `The step ${tool} failed. ${message}`, {
    details: { failed: { tool, status, ...(text && { body }) } },
  })
}

function failure(
  { name }: Workflow,
  error: SurfaceError,
  sent: readonly ReturnType<typeof shown>[],
  notes: readonly string[],
): SurfaceError {
  const completed = sent.filter(isDone)
  const unanswered = sent.filter(({ status }) => status === undefined)
  const names = (steps: typeof sent) => steps.map(({ tool }) => tool).join(', ')
  const message = [
    `${name} did not finish. ${error.message}`,
    completed.length > 0
      ? `These steps had happened, and were not undone: ${names(completed)}.`
      : 'No step had completed.',
    unanswered.length > 0 && `These got no answer, and may have happened: ${names(unanswered)}.`,
    ...notes,
  ]
  const details = { ...error.details, completed, unanswered }
  return new SurfaceError('STEP_FAILED', message.filter(Boolean).join(' '), { details, cause: error })
}
