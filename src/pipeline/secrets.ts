import { SurfaceError } from '../base/errors.ts'
import type { ApiResponse } from '../exchange/message.ts'
import { contentDecoder, encodingsIn } from '../exchange/result/decompress.ts'
import { secretsIn } from './secrets/recognise.ts'
import { afterZeros, endOfText, NO_MATCH, Openings, UNFINISHED } from './secrets/spellings.ts'
import type { RelayedResponse } from './source.ts'

export { secretsIn }

/** Anything shorter would be found all over ordinary data. */
const SHORTEST = 6
const LONGEST_JWT = 65_536
const STAR = 42
const JWT = /^(eyJ[\w-]+\.)[\w-]*\.[\w.-]+$/
const IN_JWT = /[\w.-]/

const MASKED = 'The answer held a credential, which is replaced by asterisks. Do not write them back.'

/** The base64 that any longer text has where it holds `secret`, at each of the three places where that can begin. */
function inBase64(secret: string): string[] {
  const bytes = Buffer.from(secret)
  return [0, 1, 2].flatMap((shift) => {
    const shifted = Buffer.concat([Buffer.alloc(shift), bytes])
    const own = (alphabet: BufferEncoding) =>
      shifted.toString(alphabet).slice(Math.ceil((shift * 4) / 3), Math.floor((shifted.length * 4) / 3))
    return [own('base64'), own('base64url')]
  })
}

/** Whether ASCII looks like ASCII in a body of this type, zero bytes aside. It does not in EBCDIC or UTF-7. */
function isSearchable(contentType: ApiResponse['headers'][string]): boolean {
  const charset = /charset\s*=\s*["']?([^\s"';,]+)/i.exec(`${contentType}`)?.[1]
  if (charset === undefined || /^(?:utf-?(?:8|16|32)|binary)/i.test(charset)) return true
  try {
    return Boolean(new TextDecoder(charset))
  } catch {
    return false
  }
}

/** What could hide a secret in a body with these headers, once its Content-Encoding is undone. */
function obstacleIn(headers: ApiResponse['headers']): string | undefined {
  if (encodingsIn(headers['transfer-encoding']).some((name) => name !== 'chunked')) return 'Transfer-Encoding'
  return isSearchable(headers['content-type']) ? undefined : 'charset'
}

const unreadable = (obstacle: string) => `its ${obstacle} cannot be read, and could hide a credential`

/** Masks credentials where an API echoes them. An asterisk for each byte keeps JSON, XML and lengths valid. */
export class Secrets {
  /** Longest first, so that a whole is not left half masked by one of its parts. */
  readonly #texts: readonly string[]
  /** An API that is sent a JWT may answer with a renewed one, which begins as the old one does. */
  readonly #jwtHeads: readonly string[]
  readonly #openings: Openings
  readonly #given: readonly string[]

  constructor(given: readonly string[]) {
    const secrets = [...new Set(given)].filter(({ length }) => length >= SHORTEST)
    this.#given = secrets
    this.#jwtHeads = secrets.flatMap((secret) => JWT.exec(secret)?.[1] ?? [])
    const texts = new Set([...secrets, ...secrets.flatMap(inBase64), ...this.#jwtHeads])
    this.#texts = [...texts].sort((a, b) => b.length - a.length)
    this.#openings = new Openings(this.#texts)
  }

  static in(headerSets: readonly Readonly<Record<string, string>>[]): Secrets {
    return new Secrets(headerSets.flatMap((headers) => secretsIn(headers)))
  }

  /** These and more. */
  with(more: readonly string[]): Secrets {
    return more.every((secret) => secret.length < SHORTEST || this.#given.includes(secret))
      ? this
      : new Secrets([...this.#given, ...more])
  }

  get any(): boolean {
    return this.#texts.length > 0
  }

  #endAt(bytes: Uint8Array, start: number, isWhole: boolean): number {
    for (const text of this.#texts) {
      const end = endOfText(bytes, start, text, isWhole)
      if (end !== NO_MATCH) return end >= 0 && this.#jwtHeads.includes(text) ? endOfJwt(bytes, end, isWhole) : end
    }
    return NO_MATCH
  }

  /** `masked` is `bytes` itself if they hold no secret. `settled` is where an ending begins that could become one. */
  #mask(bytes: Uint8Array, isWhole: boolean): { masked: Uint8Array; settled: number } {
    const openings = this.#openings
    let masked = bytes
    for (let at = openings.next(bytes, 0); at < bytes.length; at = openings.next(bytes, at + 1)) {
      const end = this.#endAt(bytes, at, isWhole)
      if (end === NO_MATCH) continue
      if (end === UNFINISHED) return { masked, settled: at }
      // An app may answer with bytes that it keeps.
      if (masked === bytes) masked = Buffer.from(bytes)
      for (let index = at; index < end; index++) if (bytes[index] !== 0) masked[index] = STAR
      at = end - 1
    }
    return { masked, settled: bytes.length }
  }

  inText(text: string): string {
    if (text.length < SHORTEST) return text
    const bytes = Buffer.from(text)
    const { masked } = this.#mask(bytes, true)
    return masked === bytes ? text : masked.toString()
  }

  inHeaders(headers: ApiResponse['headers']): ApiResponse['headers'] {
    let safe = headers
    for (const name in headers) {
      const value = headers[name] ?? ''
      const masked = typeof value === 'string' ? this.inText(value) : value.map((each) => this.inText(each))
      if (masked !== value) safe = { ...safe, [name]: masked }
    }
    return safe
  }

  /** `response` is decompressed. */
  inResponse(response: ApiResponse): ApiResponse {
    if (!this.any) return response
    const { body, incomplete, notes = [] } = response
    const safe = {
      ...response,
      headers: this.inHeaders(response.headers),
      notes: notes.map((each) => this.inText(each)),
    }
    const obstacle = body.length > 0 && obstacleIn(safe.headers)
    if (obstacle)
      return { ...safe, body: new Uint8Array(0), incomplete: `The body was left out: ${unreadable(obstacle)}.` }
    // A body that was cut off may end within a secret.
    const { masked, settled } = this.#mask(body, incomplete === undefined)
    if (masked !== body) {
      safe.notes.push(MASKED)
      safe.placeholders = ['*'.repeat(SHORTEST)]
    }
    if (incomplete) safe.incomplete = this.inText(incomplete)
    return { ...safe, body: settled < masked.length ? masked.subarray(0, settled) : masked }
  }

  /** Holds back only an ending that could be the start of a secret, so that events still arrive as they are sent. */
  async *inStream(chunks: RelayedResponse['body']): AsyncGenerator<Uint8Array> {
    let held: Uint8Array = new Uint8Array(0)
    for await (const chunk of chunks) {
      const { masked, settled } = this.#mask(held.length > 0 ? Buffer.concat([held, chunk]) : chunk, false)
      held = masked.subarray(settled)
      if (settled > 0) yield masked.subarray(0, settled)
    }
    if (held.length > 0) yield this.#mask(held, true).masked
  }
}

function endOfJwt(bytes: Uint8Array, start: number, isWhole: boolean): number {
  let end = start
  while (end - start < LONGEST_JWT) {
    const at = afterZeros(bytes, end)
    if (at === bytes.length) return isWhole ? end : UNFINISHED
    if (!IN_JWT.test(String.fromCharCode(bytes[at] as number))) break
    end = at + 1
  }
  return end
}

/** A streamed answer with the secrets masked. Throws for one that cannot be decoded, and so cannot be searched. */
export function withoutSecrets(response: RelayedResponse, secrets: Secrets): RelayedResponse {
  if (!secrets.any) return response
  const { status, body } = response
  const headers = secrets.inHeaders(response.headers)
  const encodings = encodingsIn(headers['content-encoding'])
  const decode = contentDecoder(encodings)
  const obstacle = obstacleIn(headers)
  if (!decode || obstacle) {
    const reason = unreadable(obstacle ?? 'Content-Encoding')
    throw new SurfaceError('UPSTREAM_FAILED', `The API answered ${status}, but the answer is withheld: ${reason}.`)
  }
  if (encodings.length === 0) return { status, headers, body: secrets.inStream(body) }
  const { 'content-encoding': _encoding, 'content-length': _encodedLength, ...rest } = headers
  return { status, headers: rest, body: secrets.inStream(decode(body)) }
}
