import type { ApiResponse } from '../message.ts'

/**
 * An answer that an app holds as JSON text. Most go into a result as they are, so its bytes are made only on demand.
 * A copy gets the bytes and never the text, which would be the original of a masked or redacted body.
 */
export class JsonAnswer implements ApiResponse {
  // A getter on the prototype would be lost in a copy.
  static readonly #BODY = {
    enumerable: true,
    get(this: JsonAnswer) {
      this.#bytes ??= Buffer.from(this.#text)
      return this.#bytes
    },
  }

  readonly status: number
  readonly headers: ApiResponse['headers']
  declare readonly body: Uint8Array
  readonly #text: string
  #bytes: Uint8Array | undefined

  constructor(status: number, headers: ApiResponse['headers'], text: string) {
    this.status = status
    this.headers = headers
    this.#text = text
    Object.defineProperty(this, 'body', JsonAnswer.#BODY)
  }

  get text(): string {
    return this.#text
  }
}

export const isEmpty = (response: ApiResponse): boolean =>
  (response instanceof JsonAnswer ? response.text : response.body).length === 0
