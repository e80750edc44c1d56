import type { JSONSchema7, Tool, ToolSet } from 'ai'
// An older version that lacks a name would fail to link, before it could be named in an error.
import * as ai from 'ai'
import { SurfaceError } from '../base/errors.ts'
import type { JsonObject } from '../base/json.ts'
import type { ContentBlock, ToolResult } from '../exchange/message.ts'
import type { Agent, CallOptions } from '../host/agent.ts'
import { errorResult } from '../pipeline/refusals.ts'
import { requireVersion } from './version.ts'

export type ToolsOptions = Pick<CallOptions, 'confirm' | 'onProgress'>

type ModelOutput = Awaited<ReturnType<NonNullable<Tool['toModelOutput']>>>

/**
 * The tools that `agent` may call now, for the AI SDK. Every call is decided again when it is made.
 *
 * @example
 * await generateText({ model, prompt, tools: await toolsFor(surface.agent(token)), stopWhen: stepCountIs(10) })
 */
export async function toolsFor(agent: Agent, { confirm, onProgress }: ToolsOptions = {}): Promise<ToolSet> {
  requireVersion('ai', '5.0.0', 7)
  const askUnless = confirm && inTurn(confirm)
  const tools = (await agent.list()).map(({ name, title, description, inputSchema }) => [
    name,
    ai.dynamicTool({
      title,
      description,
      // The SDK does not validate against this. The surface does, and tells the model what was wrong.
      inputSchema: ai.jsonSchema(inputSchema as JSONSchema7),
      execute: async (input, { abortSignal: signal }) =>
        mayBeRounded(input)
          ? errorResult(rounded())
          : agent.call(name, input as JsonObject, { confirm: askUnless?.(signal), onProgress, signal }),
      // Version 5 gives the result itself, and 7 was the first to upload files.
      toModelOutput: (given) =>
        'output' in given ? modelOutput(given.output as ToolResult, 'uploadFile' in ai ? 7 : 6) : modelOutput(given, 5),
    }),
  ])
  return Object.fromEntries(tools)
}

/** The SDK has parsed the model's JSON into doubles. Past 64 bits, a number is seldom an id. */
function mayBeRounded(value: unknown): boolean {
  if (typeof value === 'object' && value !== null) return Object.values(value).some(mayBeRounded)
  return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) <= 2 ** 64
}

const rounded = () =>
  new SurfaceError(
    'INVALID_ARGUMENTS',
    'An integer past 2^53 may have lost digits on its way, so nothing was sent. Give it as a string of digits.',
  )

/** A model may call several tools at once. Their questions take turns, so that one yes answers one of them. */
function inTurn(confirm: NonNullable<CallOptions['confirm']>) {
  let last: Promise<unknown> = Promise.resolve()
  return (signal: AbortSignal | undefined) => (question: string) => {
    const answer = last.then(() => !signal?.aborted && confirm(question))
    last = answer.catch(() => {})
    return answer
  }
}

function modelOutput({ content, isError }: ToolResult, version: number): ModelOutput {
  const texts = content.flatMap((block) => (block.type === 'text' ? [block.text] : []))
  if (isError) return { type: 'error-text', value: texts.join('\n') }
  if (texts.length === content.length) return { type: 'text', value: texts.join('\n') }
  return { type: 'content', value: content.map((block) => partOf(block, version)) } as ModelOutput
}

function partOf(block: ContentBlock, version: number) {
  if (block.type === 'text') return block
  const [data, mediaType] =
    'resource' in block ? [block.resource.blob, block.resource.mimeType] : [block.data, block.mimeType]
  if (version === 5) return { type: 'media', data, mediaType }
  if (version === 6) return { type: block.type === 'image' ? 'image-data' : 'file-data', data, mediaType }
  return { type: 'file', data: { type: 'data', data }, mediaType }
}
