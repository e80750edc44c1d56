import { createHash } from 'node:crypto'
import { createReadStream, readFileSync, statSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { messageOf, SurfaceError } from '../base/errors.ts'
import { defaultLimits, limitExceeded } from '../base/limits.ts'
import { parseText } from '../base/parse-text.ts'
import { readBounded } from '../http/body.ts'
import { REDIRECTS } from '../http/message.ts'
import { tlsRemedy } from '../http/tls-remedy.ts'

export interface LoadOptions {
  /** For the document and its parts together. */
  readonly maxBytes: number
  /** Follow references to other origins. */
  readonly remoteRefs?: boolean
  /** Asked for each URL that is fetched, redirects included. */
  readonly headersFor?: (url: URL) => Record<string, string> | undefined
  /** In place of the global one. */
  readonly fetch?: (url: string, init: RequestInit) => Promise<Response>
  /** Paths of OpenAPI Overlay files, which are applied in order. */
  readonly overlay?: string | readonly string[] | undefined
  /** For each URL. */
  readonly timeoutSeconds?: number
  readonly warn: (message: string) => void
}

export interface Source {
  /** After any redirects. */
  readonly url: URL
  readonly text: string
  readonly value: unknown
}

const MOST_REDIRECTS = 10
const NO_SUCH_FILE = new Set(['ENOENT', 'ENOTDIR', 'ENAMETOOLONG'])
const DECLARES_RULES = /x-(?=(?:access|tool|redact)["']?\s*:|internal["']?\s*:(?!\s*false))/i
const NEEDS_CREDENTIAL = `If it needs the API's credential, give --header or "headers", which go only to the upstream's origin`
const utf8 = new TextDecoder('utf-8', { fatal: true })

export const isWeb = (url: URL): boolean => url.protocol === 'http:' || url.protocol === 'https:'

/** Leaves out a URL's password and query, which may be secret. */
export const nameOf = (url: URL): string => (isWeb(url) ? url.origin + url.pathname : fileURLToPath(url))

/** `absent` marks what is not there, as against what could not be reached. */
const unreadable = (url: URL, reason: string, absent = false): SurfaceError =>
  new SurfaceError('UNREADABLE_DOCUMENT', `Cannot read ${nameOf(url)}: ${reason}.`, { details: { absent } })

/** Reads the files and URLs of one document, within one limit on their size. */
export class Sources {
  readonly files: string[] = []
  readonly #options: LoadOptions
  readonly #contents: Uint8Array[] = []
  #room: number
  #digest: string | undefined

  constructor(options: LoadOptions) {
    this.#options = options
    this.#room = options.maxBytes
  }

  get digest(): string {
    this.#digest ??= this.#contents
      .splice(0)
      .reduce((hash, bytes) => hash.update(`${bytes.length}:`).update(bytes), createHash('sha256'))
      .digest('hex')
    return this.#digest
  }

  async read(address: URL, role: 'document' | 'part' | 'overlay'): Promise<Source> {
    const { url, bytes } = await (isWeb(address) ? this.#fetch(address, role) : this.#open(address, role)).catch(
      (error) => {
        throw error instanceof SurfaceError ? error : this.#explain(address, error)
      },
    )
    this.#room -= bytes.length
    this.#contents.push(bytes)
    const text = decode(bytes, nameOf(url))
    if (nameOf(url) !== nameOf(address) && /^\s*<(?!<)/.test(text))
      throw unreadable(address, `it redirects to the page ${nameOf(url)}. ${NEEDS_CREDENTIAL}`)
    // A repeated key loses a value, which is bearable only where that cannot be a rule.
    const warn = role === 'overlay' || DECLARES_RULES.test(text) ? undefined : this.#options.warn
    return { url, text, value: await parseText(text, nameOf(url), 'INVALID_DOCUMENT', warn) }
  }

  async #open(url: URL, role: string): Promise<{ url: URL; bytes: Uint8Array }> {
    this.files.push(fileURLToPath(url))
    const file = statSync(url)
    if (file.isFile()) {
      if (file.size > this.#room) throw this.#tooLarge(url)
      return { url, bytes: readFileSync(url) }
    }
    // The user may name a pipe, but a reference may not: reading it could wait for ever.
    if (file.isDirectory() || role === 'part') throw unreadable(url, 'it is not a file', true)
    return { url, bytes: await this.#drain(url, createReadStream(url)) }
  }

  async #fetch(address: URL, role: string): Promise<{ url: URL; bytes: Uint8Array }> {
    const { headersFor, remoteRefs, fetch = globalThis.fetch } = this.#options
    const signal = AbortSignal.timeout(Math.ceil(this.#seconds * 1000))
    let url = address
    for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
      const headers = new Headers(headersFor?.(url))
      if (!headers.has('accept')) headers.set('accept', 'application/json, application/yaml, */*;q=0.5')
      if (url.username || url.password) {
        const credentials = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`))
        headers.set('authorization', `Basic ${credentials.toString('base64')}`)
      }
      const response = await fetch(url.origin + url.pathname + url.search, { headers, signal, redirect: 'manual' })
      if (response.ok) return { url, bytes: await this.#drain(url, response.body) }
      await response.body?.cancel()
      const { status } = response
      const location = REDIRECTS.has(status) && response.headers.get('location')
      if (status === 401 || status === 403) throw unreadable(url, `the server answered ${status}. ${NEEDS_CREDENTIAL}`)
      if (!location) throw unreadable(url, `the server answered ${status}`, status === 404 || status === 410)
      url = new URL(location, url)
      if (!isWeb(url)) throw unreadable(address, 'it redirects to something other than HTTP')
      if (role === 'part' && !remoteRefs && url.origin !== address.origin) {
        throw unreadable(address, 'it redirects to another origin, and "remoteRefs" is off', true)
      }
    }
    throw unreadable(address, `it redirects more than ${MOST_REDIRECTS} times`)
  }

  async #drain(url: URL, stream: AsyncIterable<Uint8Array> | null): Promise<Uint8Array> {
    const body = await readBounded(stream, this.#room)
    if (body.overflowed) throw this.#tooLarge(url)
    return body.bytes()
  }

  get #seconds(): number {
    return this.#options.timeoutSeconds ?? defaultLimits.timeoutSeconds
  }

  #tooLarge(url: URL): SurfaceError {
    const what = this.#contents.length === 0 ? nameOf(url) : `With ${nameOf(url)}, the document`
    return limitExceeded(what, 'documentBytes', this.#options.maxBytes)
  }

  #explain(url: URL, error: NodeJS.ErrnoException): SurfaceError {
    if (error.name === 'TimeoutError') return unreadable(url, `it did not arrive within ${this.#seconds} s`)
    if (NO_SUCH_FILE.has(error.code ?? '')) return unreadable(url, 'there is no such file', true)
    const remedy = tlsRemedy(error)?.slice(0, -1)
    return unreadable(url, [messageOf(error.cause ?? error).trim(), remedy].filter(Boolean).join('. '))
  }
}

function decode(bytes: Uint8Array, name: string): string {
  try {
    return utf8.decode(bytes)
  } catch {
    const problem = 'is not UTF-8: it may be UTF-16, in a legacy encoding or compressed. Save it as UTF-8.'
    throw new SurfaceError('INVALID_DOCUMENT', `${name} ${problem}`)
  }
}
