import { type Actor, authorize, type Decision, ruleOf } from '../../access/authorize.ts'
import type { Outcome, Target } from '../../audit/record.ts'
import type { Awaitable } from '../../base/awaitable.ts'
import type { JsonObject } from '../../base/json.ts'
import type { Annotations } from '../../catalog/declarations.ts'
import type { Listable, Tool } from '../../catalog/tool.ts'
import type { ApiResponse, ToolResult } from '../../exchange/message.ts'
import { type ResultContext, shapeResult } from '../../exchange/result/tool-result.ts'
import type { Operation } from '../../openapi/api.ts'
import type { Call, Capability, Intent, Prepared } from '../../pipeline/capability.ts'

/** A tool as MCP lists it. */
export interface ToolDefinition {
  readonly name: string
  readonly title?: string
  readonly description: string
  readonly inputSchema: { readonly type: 'object'; readonly properties: JsonObject; readonly required?: string[] }
  readonly outputSchema?: JsonObject
  readonly annotations: Annotations
}

/** A capability that a model calls by name, with JSON arguments. */
export type ToolCapability = Capability<JsonObject, ToolAnswer>

/** What a tool answered. Each door shapes it in its own way. */
export interface ToolAnswer extends Outcome {
  readonly response: ApiResponse
  /** How it is fitted for a model. Without this, its text and its notes are the result as they are. */
  readonly shaping?: ResultContext
}

/** A tool that the catalogue derives: that of a route, or one composed of several. */
export interface CatalogTool extends ToolCapability {
  readonly name: string
  readonly resource: string
  readonly definition: Listable
  /** Its description without the notes on arguments, which are dear to work out. */
  readonly prose: string
  /** Absent where it has steps. */
  readonly operation?: Operation
  /** The routes that it may call. */
  readonly routes: readonly Tool[]
  /** Whether the actor may use it at all. */
  decide(actor: Actor): Decision
}

export const textAnswer = (text: string | Uint8Array, type = 'text/plain'): ToolAnswer => ({
  status: 200,
  response: { status: 200, headers: { 'content-type': type }, body: Buffer.from(text) },
})

export const resultOf = ({ response, shaping }: ToolAnswer): ToolResult =>
  shaping
    ? shapeResult(response, shaping)
    : {
        content: [Buffer.from(response.body).toString(), ...(response.notes ?? [])].map((text) => ({
          type: 'text',
          text,
        })),
      }

const ANYONE = ruleOf({ public: true, unbound: true })

/** The intent of a call that anyone may make, since it shows each caller only what `authorize` lets it use. */
export const openToAnyone = <Answer extends Outcome>(
  target: Target,
  prepare: (call: Call) => Awaitable<Prepared<Answer>>,
): Intent<Answer> => ({
  target,
  parameters: {},
  isProvisional: true,
  decide: (actor) => authorize(actor, ANYONE, {}),
  prepare,
})
