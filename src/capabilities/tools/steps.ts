import type { Cancellation } from '../../base/cancellation.ts'
import { SurfaceError } from '../../base/errors.ts'
import { parseExact, stringifyExact, stringifyLoose } from '../../base/exact-json.ts'
import { isObject, type JsonObject } from '../../base/json.ts'
import { FIELDS } from '../../catalog/tool.ts'
import { asksForPart } from '../../exchange/result/fields.ts'
import { JsonText } from '../../exchange/result/json-text.ts'
import { project } from '../../exchange/result/project.ts'
import { responseData } from '../../exchange/result/tool-result.ts'
import { identifyAgain } from '../../identity/callers.ts'
import type { Call, Context, Intent } from '../../pipeline/capability.ts'
import { invoke } from '../../pipeline/invoke.ts'
import type { ToolAnswer } from './tool.ts'

/** A step that was sent. Without a status, it got no answer. */
export interface StepReport {
  readonly tool: string
  readonly request: string
  readonly writes: boolean
  status?: number
}

export const isDone = ({ status = 0 }: Pick<StepReport, 'status'>): boolean =>
  (status >= 200 && status < 300) || status === 303

export interface StepOptions {
  readonly cancellation: Cancellation
  /** Whether the user agreed to the call whose steps these are. */
  readonly isConfirmed?: boolean
  /** Finds what a step calls. */
  open(name: string, args: JsonObject, context: Context): Intent<ToolAnswer>
  onSent?(step: StepReport): void
}

/** The steps of a composed tool or a script. Each is a call of its own, whose token is checked again. */
export class Steps {
  readonly sent: StepReport[] = []
  /** What their answers came with for the model, such as that fields were redacted. */
  readonly notes = new Set<string>()
  readonly #placeholders = new Set<string>()
  readonly #outer: Call
  readonly #options: StepOptions

  constructor(outer: Call, options: StepOptions) {
    this.#outer = outer
    this.#options = options
  }

  call(name: string, args: JsonObject): Promise<ToolAnswer> {
    const { pipeline, caller, record } = this.#outer
    const { cancellation, isConfirmed, open } = this.#options
    if (cancellation.reason) return Promise.reject(cancellation.reason)
    return invoke(pipeline, {
      control: { cancellation, isConfirmed, parent: record },
      authenticate: () => identifyAgain(pipeline, caller),
      find: (context) => this.#reported(name, args, open(name, args, context)),
      shape: (answer) => answer,
    })
  }

  #reported(tool: string, args: JsonObject, intent: Intent<ToolAnswer>): Intent<ToolAnswer> {
    const prepare = async (call: Call) => {
      if (asksForPart(args[FIELDS]))
        throw new SurfaceError('INVALID_ARGUMENTS', 'Code gets the whole answer, so _fields takes only paths.')
      if (intent.target.writes) this.#refusePlaceholders(args)
      const { proposal, run } = await intent.prepare(call)
      const { method, target } = proposal?.request ?? {}
      const report: StepReport = { tool, request: method ? `${method} ${target}` : tool, writes: intent.target.writes }
      const runAndReport = async () => {
        this.sent.push(report)
        this.#options.onSent?.(report)
        const answer = await run()
        report.status = answer.status
        for (const note of answer.response.notes ?? []) this.notes.add(note)
        for (const text of answer.response.placeholders ?? []) this.#placeholders.add(text)
        return answer
      }
      return { proposal, run: runAndReport }
    }
    return { ...intent, prepare }
  }

  /** Code reads no notes, so it would store a placeholder over the text that it stands for. */
  #refusePlaceholders(args: JsonObject): void {
    for (const text of this.#placeholders)
      if (stringifyExact(args).includes(text))
        throw new SurfaceError(
          'INVALID_ARGUMENTS',
          `The arguments hold "${text}", which stood for hidden text in an earlier answer. Writing it would destroy that text, so nothing was sent.`,
        )
  }
}

/** A step's answer for code to use. A tool's default fields are for a model: code gets all, unless it passes `_fields`. */
export function dataOf({ response, shaping }: ToolAnswer): unknown {
  const data = responseData(response)
  const fields = shaping?.fieldsAreDefault || response.status >= 300 ? undefined : shaping?.fields
  if (!fields || fields.whole || typeof data !== 'object' || data instanceof Uint8Array) return data
  const json = JsonText.from(stringifyExact(data))
  return json ? parseExact(project(json, fields).text) : data
}

/** Arguments as they would arrive over MCP: a `Date` is text, and `undefined` is absent. */
export function asSent(args: unknown, depth: number): JsonObject {
  let sent: unknown
  try {
    sent = parseExact(stringifyLoose(args), depth)
  } catch (error) {
    if (error instanceof SurfaceError) throw error
  }
  if (isObject(sent)) return sent
  throw new SurfaceError('INVALID_ARGUMENTS', 'The arguments are no JSON object.')
}
