import type { Principal } from '../../access/principal.ts'
import type { Cancellation } from '../../base/cancellation.ts'
import { SurfaceError } from '../../base/errors.ts'
import { idleTimeout } from '../../base/platform.ts'
import { keyOf } from '../../identity/callers.ts'

const THREADS = 8
const THREADS_PER_SUBJECT = 6
const THREADS_PER_TOKEN = 3
const MOST_WAITING = 1000
const MOST_WAITING_PER_SUBJECT = 500
const IDLE_MS = 30_000

interface Pooled {
  readonly isSpent: boolean
  kill(): Promise<void>
}

interface Owner {
  readonly subject: string
  readonly token: string
}

interface Waiter extends Owner {
  admit(): void
}

const busy = () =>
  new SurfaceError(
    'UNAVAILABLE',
    `The script was not started: the server runs ${THREADS} at once, and ${THREADS_PER_TOKEN} for one token. Try again shortly.`,
    { details: { retryAfter: 5 }, headers: { 'retry-after': '5' } },
  )

/** Shares a few threads among callers. They start on demand, and end when idle. */
export class Pool<Thread extends Pooled> {
  readonly #start: () => Thread
  readonly #idle: { readonly thread: Thread; readonly timer: NodeJS.Timeout }[] = []
  readonly #running = new Set<Owner>()
  readonly #waiting = new Set<Waiter>()

  constructor(start: () => Thread) {
    this.#start = start
  }

  /** Runs `work` on a thread of its own. Rejects with UNAVAILABLE if none is free within `patienceMs`. */
  async use<T>(
    principal: Principal,
    { cancellation, patienceMs }: { cancellation: Cancellation; patienceMs: number },
    work: (thread: Thread) => Promise<T>,
  ): Promise<T> {
    const owner = await this.#turnOf({ subject: principal.subject, token: keyOf(principal) }, cancellation, patienceMs)
    let thread: Thread | undefined
    try {
      thread = this.#take()
      return await work(thread)
    } finally {
      this.#giveBack(owner, thread)
    }
  }

  #turnOf(owner: Owner, cancellation: Cancellation, patienceMs: number): Promise<Owner> {
    return new Promise((resolve, reject) => {
      const own = [...this.#waiting].filter(({ subject }) => subject === owner.subject)
      if (this.#waiting.size >= MOST_WAITING || own.length >= MOST_WAITING_PER_SUBJECT) return reject(busy())
      const leave = (reason: Error) => {
        clearTimeout(timer)
        if (this.#waiting.delete(waiter)) reject(reason)
      }
      const timer = setTimeout(() => leave(busy()), patienceMs)
      const admit = () => {
        clearTimeout(timer)
        resolve(waiter)
      }
      const waiter = { ...owner, admit }
      this.#waiting.add(waiter)
      cancellation.onCancel(leave)
      this.#admitNext()
    })
  }

  /** Whoever holds the fewest threads goes first, and among those whoever came first. */
  #admitNext(): void {
    if (this.#running.size >= THREADS) return
    const running = [...this.#running]
    let next: Waiter | undefined
    let fewest = Number.POSITIVE_INFINITY
    for (const waiter of this.#waiting) {
      const ofSubject = running.filter(({ subject }) => subject === waiter.subject)
      const ofToken = ofSubject.filter(({ token }) => token === waiter.token)
      const held = ofSubject.length + ofToken.length
      if (ofSubject.length >= THREADS_PER_SUBJECT || ofToken.length >= THREADS_PER_TOKEN || held >= fewest) continue
      next = waiter
      fewest = held
      if (held === 0) break
    }
    if (!next) return
    this.#waiting.delete(next)
    this.#running.add(next)
    next.admit()
  }

  #take(): Thread {
    const idle = this.#idle.pop()
    clearTimeout(idle?.timer)
    if (!idle) return this.#start()
    return idle.thread.isSpent ? this.#take() : idle.thread
  }

  /** A thread that is being killed keeps its place until it has gone, so that threads cannot pile up. */
  async #giveBack(owner: Owner, thread: Thread | undefined): Promise<void> {
    if (thread?.isSpent) await thread.kill()
    else if (thread) {
      // The one that has been idle longest is always the first.
      this.#idle.push({ thread, timer: idleTimeout(() => this.#idle.shift()?.thread.kill(), IDLE_MS) })
    }
    this.#running.delete(owner)
    this.#admitNext()
  }
}
