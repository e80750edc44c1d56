import { readFileSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { messageOf, misconfigured } from '../../base/errors.ts'
import { withHome } from '../../base/home.ts'
import type { Log } from '../../base/log.ts'

const REFERENCE = /\$\{file:([^}]+)\}/g
/** The settings that are read again. They keep their references until then. */
const ROTATES = /^--header |(?:^|\.)(?:headers\.|credential\.(?:apiKey$|apiKeys\.|clientSecret$)|tls\.passphrase$)/
const LOOK_EVERY_MS = 1000
const LARGEST = 1024 * 1024

/** Without the line break that editors and `echo` leave. An empty file is an error, never an empty credential. */
export function readSecret(path: string): string {
  let text: string
  try {
    const stats = statSync(path)
    // Reading a pipe or a device could wait for ever.
    if (!stats.isFile() || stats.size > LARGEST) throw new Error('it is not a file of at most 1 MiB')
    text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path)).trim()
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    const isText = !(error instanceof TypeError)
    const why = code === 'ENOENT' ? 'there is no such file' : isText ? messageOf(error) : 'it is not UTF-8'
    throw misconfigured(`Cannot read ${path}: ${why}.`)
  }
  if (text) return text
  throw misconfigured(`${path} is empty.`)
}

/** What `${file:PATH}` expands to in a setting: the file's text, or a reference that holds from any folder. */
export function secretFile(path: string, folder: string, setting: string): string {
  const file = resolve(folder, withHome(path.trim()))
  try {
    const text = readSecret(file)
    return ROTATES.test(setting) ? `\${file:${file}}` : text
  } catch (error) {
    throw misconfigured(`${setting}: ${messageOf(error)}`)
  }
}

export type Reader = (path: string) => string

/** Settings with each `${file:PATH}` replaced by the file's text. */
export function withFileContents<T>(value: T, read: Reader = readSecret): T {
  if (typeof value === 'string') return value.replace(REFERENCE, (_whole, path) => read(path)) as T
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, withFileContents(each, read)])) as T
}

/**
 * Something made from files, and made anew when their text changes. They are looked at on use, at most once a second.
 * While they are faulty, as in the middle of a rotation, the last good one stays.
 */
export class FromFiles<T> {
  readonly #make: (read: Reader) => T
  readonly #log: Log | undefined
  #texts = new Map<string, string>()
  #value: T
  #lookedAt = performance.now()
  #complaint: string | undefined

  /** Throws if the files are faulty now. */
  constructor(make: (read: Reader) => T, log?: Log) {
    this.#make = make
    this.#log = log
    this.#value = this.#made()
  }

  get hasFiles(): boolean {
    return this.#texts.size > 0
  }

  get current(): T {
    if (this.hasFiles && performance.now() - this.#lookedAt >= LOOK_EVERY_MS) this.#look()
    return this.#value
  }

  /** Has the next use look at the files, however soon it comes. */
  expire(): void {
    this.#lookedAt = Number.NEGATIVE_INFINITY
  }

  #made(): T {
    const texts = new Map<string, string>()
    const value = this.#make((path) => texts.get(path) ?? (texts.set(path, readSecret(path)).get(path) as string))
    this.#texts = texts
    return value
  }

  #look(): void {
    this.#lookedAt = performance.now()
    try {
      const changed = [...this.#texts].filter(([path, text]) => readSecret(path) !== text).map(([path]) => path)
      if (changed.length > 0) {
        this.#value = this.#made()
        this.#log?.({ level: 'info', message: `Read ${changed.join(' and ')} again.` })
      }
      this.#complaint = undefined
    } catch (error) {
      const message = `A changed secret is not used, and the last good one stays in force. ${messageOf(error)}`
      if (message !== this.#complaint) this.#log?.({ level: 'error', message })
      this.#complaint = message
    }
  }
}
