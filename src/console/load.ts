import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { type Query, type RequestError, send, server, withQuery } from './api.ts'

const TYPING_PAUSE_MS = 200
const DOUBLE_CLICK_MS = 1000

export interface Loaded<Data> {
  /** While `busy`, this is the answer to the request before. A reload that fails leaves it too. */
  readonly data: Data | undefined
  readonly error: RequestError | undefined
  readonly busy: boolean
  reload(): void
}

/** Calls the latest `listener` for each such event, while the component is shown. */
export function useListener(target: EventTarget, type: string, listener: () => void): void {
  const latest = useRef(listener)
  latest.current = listener
  useEffect(() => {
    const call = () => latest.current()
    target.addEventListener(type, call)
    return () => target.removeEventListener(type, call)
  }, [target, type])
}

interface Loading {
  readonly body?: string
  readonly parse?: (text: string) => unknown
  /** The request follows what is typed, so a change waits for a pause. */
  readonly typed?: boolean
}

/** Keeps the answer to a request. Without a path there is none. */
export function useLoad<Data>(path: string | undefined, { body, parse, typed }: Loading = {}): Loaded<Data> {
  const [round, setRound] = useState(0)
  const [last, setLast] = useState<{ path?: string; body?: string; round?: number; data?: Data; error?: RequestError }>(
    {},
  )
  // An ordinary effect would wait for the next paint, once for each request that depends on another.
  useLayoutEffect(() => {
    if (path === undefined) return setLast({})
    const controller = new AbortController()
    const { signal } = controller
    const settle = (outcome: typeof last) => signal.aborted || setLast({ path, body, round, ...outcome })
    const ask = () =>
      send<Data>(path, { body, parse, signal }).then(
        (data) => settle({ data }),
        (error) => settle({ error, data: last.path === path && last.body === body ? last.data : undefined }),
      )
    const timer = typed && last.path ? setTimeout(ask, TYPING_PAUSE_MS) : void ask()
    return () => {
      clearTimeout(timer)
      controller.abort()
    }
  }, [path, body, round])
  const busy = path !== undefined && (last.path !== path || last.body !== body || last.round !== round)
  const reload = () => setRound((count) => count + 1)
  // Otherwise "did not answer" would stand beside later answers.
  useListener(server, 'answered', () => last.error?.code === 'NO_ANSWER' && !busy && reload())
  useListener(server, 'changed', reload)
  return { data: last.data, error: busy ? undefined : last.error, busy, reload }
}

/** Runs what a button asks for, one at a time, and keeps how it failed. */
export function useAction() {
  const [state, setState] = useState<{ busy?: boolean; error?: string }>({})
  const last = useRef<{ key?: string | undefined; at: number; running?: boolean }>({ at: 0 })

  /** A server can answer between the halves of a double click, so a write gives a `key` by which to know its repeat. */
  async function run(action: () => Promise<unknown>, key?: string) {
    const at = performance.now()
    const isRepeat = key !== undefined && key === last.current.key && at - last.current.at < DOUBLE_CLICK_MS
    if (last.current.running || isRepeat) return
    last.current = { at, running: true }
    setState({ busy: true })
    try {
      await action()
      last.current = { at, key }
      setState({})
    } catch (error) {
      last.current = { at }
      setState({ error: (error as Error).message })
    }
  }
  const clearError = () => setState(({ busy }) => ({ busy }))
  return { ...state, run, clearError }
}

export interface Paged<Page> extends Loaded<readonly Page[]> {
  /** Absent after the last page. */
  readonly more: (ReturnType<typeof useAction> & { load(): void }) | undefined
}

/** The pages of a list so far. `cursor` is the parameter that takes a page's `next`. */
export function usePages<Page extends { next: string | number | null }>(
  path: string,
  query: Query,
  cursor: string,
): Paged<Page> {
  const first = useLoad<Page>(withQuery(path, query), { typed: true })
  const [grown, setGrown] = useState<readonly Page[]>([])
  const action = useAction()
  useEffect(action.clearError, [first.data])
  const pages = first.data && (grown[0] === first.data ? grown : [first.data])
  const next = pages?.at(-1)?.next
  const load = () =>
    action.run(async () =>
      setGrown([...(pages ?? []), await send<Page>(withQuery(path, { ...query, [cursor]: next }))]),
    )
  return { ...first, data: pages, more: next && !first.busy ? { ...action, load } : undefined }
}
