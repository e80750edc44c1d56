import type { Principal } from '../../access/principal.ts'
import { SurfaceError } from '../../base/errors.ts'
import { stringifyExact } from '../../base/exact-json.ts'
import { inKeyOrder, type JsonObject } from '../../base/json.ts'
import { digest } from '../../base/platform.ts'
import type { ApiResponse } from '../message.ts'

export const KEPT_MINUTES = 10
const MOST_BYTES = 64 * 1024 * 1024

const NOT_KEPT = `Nothing was sent. For a write, "offset=", "last=", "match=" and "at=" in _fields read an earlier answer to the same arguments that was cut, and none is kept. To make the write, leave them out. If it was made already, use a tool that reads.`

/** The place for the answer to one caller's write. */
export interface Slot {
  /** False if the answer cannot be kept. */
  readonly keep: (response: ApiResponse) => boolean
  /** Throws INVALID_ARGUMENTS if no answer is kept. */
  readonly recall: () => ApiResponse
  /** For when the write is made anew, and what is kept is no longer its answer. */
  readonly clear: () => void
}

/** The answers of writes whose results were cut, so that the rest can be read without writing again. */
export class KeptAnswers {
  /** The oldest first. */
  readonly #answers = new Map<string, { readonly response: ApiResponse; readonly until: number }>()
  #bytes = 0

  /** Callers with no `owner` cannot be told apart, so nothing is kept for them. */
  slot(owner: string | undefined, tool: string, args: JsonObject): Slot {
    const key = () => digest(stringifyExact([owner, tool, inKeyOrder(args)]))
    return {
      keep: (response) => owner !== undefined && this.#keep(key(), response),
      clear: () => {
        // A key costs a digest of the arguments, which most writes can spare.
        this.#prune()
        if (this.#answers.size > 0) this.#forget(key())
      },
      recall: () => {
        this.#prune()
        const kept = this.#answers.get(key())
        if (!kept) throw new SurfaceError('INVALID_ARGUMENTS', NOT_KEPT)
        return kept.response
      },
    }
  }

  #keep(key: string, response: ApiResponse): boolean {
    this.#forget(key)
    if (response.body.length > MOST_BYTES) return false
    // The body may be a view of a far larger buffer.
    const copy = { ...response, body: new Uint8Array(response.body) }
    this.#answers.set(key, { response: copy, until: Date.now() + KEPT_MINUTES * 60_000 })
    this.#bytes += copy.body.length
    this.#prune()
    return true
  }

  #forget(key: string): void {
    this.#bytes -= this.#answers.get(key)?.response.body.length ?? 0
    this.#answers.delete(key)
  }

  #prune(): void {
    for (const [key, { until }] of this.#answers) {
      if (this.#bytes <= MOST_BYTES && until > Date.now()) return
      this.#forget(key)
    }
  }
}

const byPipeline = new WeakMap<object, KeptAnswers>()

/** Each token, and each person, has slots of its own. */
export function slotFor(
  { pipeline, caller: { principal } }: { pipeline: object; caller: { principal?: Principal | undefined } },
  tool: string,
  args: JsonObject,
): Slot {
  const kept = byPipeline.get(pipeline) ?? new KeptAnswers()
  byPipeline.set(pipeline, kept)
  const owner = principal && `${principal.kind === 'agent' ? principal.tokenId : ''} ${principal.subject}`
  return kept.slot(owner, tool, args)
}
