/** A request for the API, ready for the wire. */
export interface ApiRequest {
  readonly method: string
  /** The encoded path and query, without the base path. */
  readonly target: string
  /** Lower-case names. */
  readonly headers: Readonly<Record<string, string>>
  readonly body?: string | Uint8Array
}

export interface ApiResponse {
  readonly status: number
  /** Lower-case names. */
  readonly headers: Readonly<Record<string, string | readonly string[] | undefined>>
  readonly body: Uint8Array
  /** Set when `body` is only the start of what the API sent: why, as a sentence. */
  readonly incomplete?: string
  /** Sentences for the model about what happened on the way, such as a redirect that was not followed. */
  readonly notes?: readonly string[]
  /** Texts that stand in `body` for what the API really said. */
  readonly placeholders?: readonly string[]
}

/** The `incomplete` of an answer whose head had arrived when the call was cancelled, such as a stream of events. */
export const ANSWER_STILL_OPEN = 'The API was still sending when limits.timeoutSeconds ran out.'

/** One part of a result. `data` and `blob` are base64. */
export type ContentBlock =
  | { readonly type: 'text'; readonly text: string }
  | { readonly type: 'image' | 'audio'; readonly data: string; readonly mimeType: string }
  | {
      readonly type: 'resource'
      readonly resource: { readonly uri: string; readonly mimeType: string; readonly blob: string }
    }

/** What a tool call returns, in MCP's shape. */
export interface ToolResult {
  readonly content: readonly ContentBlock[]
  readonly isError?: boolean
  readonly structuredContent?: Readonly<Record<string, unknown>>
}
