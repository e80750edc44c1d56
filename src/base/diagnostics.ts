import { BoundedMap } from './bounded-map.ts'
import { messageOf, SurfaceError } from './errors.ts'
import type { Log } from './log.ts'
import { throttle } from './throttle.ts'

const REPEAT_AFTER_MS = 60_000

/** How a surface speaks to whoever runs it. */
export class Diagnostics {
  readonly log: Log
  readonly #said = new BoundedMap<string, true>(5000)
  /** In an outage every request fails alike, also a stranger's, whom no rate limit has met yet. */
  readonly #isDue = throttle(REPEAT_AFTER_MS)

  constructor(log: Log) {
    this.log = log
  }

  readonly warn = (message: string): void => this.logOnce('warn', message)

  logOnce(level: 'warn' | 'error', message: string): void {
    if (this.#said.get(message)) return
    this.#said.set(message, true)
    this.log({ level, message })
  }

  /** Logs why `what` failed, and returns the refusal for the caller, who is not told why. */
  unavailable(what: string, cause: unknown): SurfaceError {
    const failure = `${what} failed: ${messageOf(cause)}`
    if (this.#isDue(failure)) this.log({ level: 'error', message: failure })
    const message = `${what} failed, so access cannot be decided. Try again shortly.`
    return new SurfaceError('UNAVAILABLE', message, { cause, headers: { 'retry-after': '1' } })
  }
}

/** Our own code throws refusals, so anything else comes from the database's driver. */
export const storeRefusal = (diagnostics: Pick<Diagnostics, 'unavailable'>, error: unknown): SurfaceError =>
  error instanceof SurfaceError ? error : diagnostics.unavailable('The store', error)
