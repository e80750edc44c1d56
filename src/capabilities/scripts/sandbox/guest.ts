/** All that a script can reach outside the engine, and only through the globals below. Values cross as JSON. */
export interface Host {
  /** Stands before the digits of a long number while it travels as a string. */
  readonly mark: string
  readonly writes: boolean
  call(id: number, head: string, args: string): void
  sleep(id: number, ms: number): void
  log(text: string): void
  /** The same JSON with its long numbers marked, if it has any. */
  marked(json: string): string | undefined
  /** Each throws what the standard function throws. */
  btoa(text: string): string
  atob(text: string): string
}

export interface Guest {
  start(script: () => Promise<unknown>): void
  settle(id: number, isError: boolean, json: string, isMarked: boolean): void
  /** Nothing while the script goes on. Then its result as JSON after `=`, or a `Thrown` as JSON after `!`. */
  outcome(): string | undefined
}

export interface Thrown {
  readonly message: string
  readonly stack: string
  readonly step?: { readonly tool: string; readonly status: number; readonly code: string; readonly body: string }
}

/** Sets up a script's globals. It runs inside QuickJS, from its source text, so it may use nothing around it. */
export function guest(host: Host): Guest {
  const CONCURRENT_CALLS = 8
  const { mark } = host
  const { parse, stringify } = JSON
  const define = (holder: object, name: string, value: unknown) =>
    Object.defineProperty(holder, name, { value, writable: true, configurable: true })

  let marks = 0
  const marked = (digits: string) => {
    marks++
    return mark + digits
  }

  /** A fraction with more digits than a double holds. It computes as a number, and is written as it came. */
  function decimal(digits: string) {
    const number = new Number(digits)
    define(number, 'toString', () => digits)
    return define(number, 'toJSON', () => marked(digits))
  }

  function revive(value: unknown) {
    if (typeof value !== 'string' || !value.startsWith(mark)) return value
    const digits = value.slice(mark.length)
    return /^-?\d+$/.test(digits) ? BigInt(digits) : decimal(digits)
  }

  function write(value: unknown, replacer?: never, indent?: number): string {
    const before = marks
    const json = stringify(value, replacer, indent)
    return marks === before ? json : json.replace(new RegExp(`"${mark}([^"]+)"`, 'g'), '$1')
  }

  JSON.stringify = write as typeof stringify
  JSON.parse = (json: string, reviver?: (key: string, value: unknown, context: never) => unknown) => {
    const exact = host.marked(String(json))
    if (exact === undefined) return parse(json, reviver as never)
    return parse(exact, function (this: unknown, key: string, value: unknown) {
      return reviver ? Reflect.apply(reviver, this, [key, revive(value)]) : revive(value)
    })
  }

  // JSON would write each of these as {}, or not at all.
  const writeAs = <T>({ prototype }: { prototype: T }, toJSON: (value: T) => unknown) =>
    define(prototype as object, 'toJSON', function (this: T) {
      return toJSON(this)
    })
  const refuse = (message: string) => () => {
    throw new TypeError(message)
  }
  writeAs(BigInt, (value) => marked(String(value)))
  writeAs(Set, (set) => [...set])
  writeAs(Map, (map) => Object.fromEntries(map))
  writeAs(Error, (error) => ({ ...error, message: error.message }))
  writeAs(Promise, refuse('A promise is no JSON. Await it first.'))
  writeAs(Reflect.get(globalThis, 'Iterator'), refuse('An iterator is no JSON. Spread it into an array first.'))
  const isNoArray = refuse('pages() gives its items to "for await", or to "await Array.fromAsync()".')
  writeAs(items, isNoArray)
  for (const name of ['length', '0', 'map', 'filter']) Object.defineProperty(items.prototype, name, { get: isNoArray })

  // The engine would ignore their options, such as a time zone.
  for (const [{ prototype }, name, optionsAt] of [
    [Date, 'toLocaleString', 1],
    [Date, 'toLocaleDateString', 1],
    [Date, 'toLocaleTimeString', 1],
    [Number, 'toLocaleString', 1],
    [String, 'localeCompare', 2],
  ] as const) {
    const plain = Reflect.get(prototype, name)
    define(prototype, name, function (this: unknown, ...args: unknown[]) {
      if (args[optionsAt]) throw new TypeError(`${name} takes no options here, since scripts have no Intl.`)
      return plain.apply(this, args)
    })
  }

  /** JSON would turn these into null, which a read takes for no filter at all. */
  function sendable(this: Record<string, unknown>, key: string, value: unknown) {
    const isLost = typeof value === 'number' ? !Number.isFinite(value) : value === null && this[key] instanceof Date
    if (isLost) throw new TypeError(`The argument "${key}" is ${this[key]}.`)
    return value
  }

  const waiting = new Map<number, (isError: boolean, value: unknown) => void>()
  const queued: (() => void)[] = []
  let lastId = 0
  let running = 0
  let ending: { value?: unknown; error?: unknown } | undefined

  function sendQueued() {
    while (running < CONCURRENT_CALLS && queued.length > 0) {
      running++
      queued.shift()?.()
    }
  }

  /** `error` is made where the script calls, so that its stack has that line. */
  function call(head: object, args: string, error: Error): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const id = ++lastId
      waiting.set(id, (isError, value) => {
        running--
        if (!isError) return resolve(value)
        Object.assign(error, value)
        if (ending) host.log(`After the script had returned, ${error.message} Await every call.`)
        reject(error)
      })
      queued.push(() => host.call(id, stringify(head), args))
    })
  }

  async function* items(head: object, args: string, error: Error) {
    const held: unknown[][] = []
    for (let hasMore = true; hasMore; ) {
      const page = (await call(head, args, error)) as { items: unknown[]; hasMore: boolean }
      hasMore = page.hasMore
      // A write can move items between pages, so a script that writes gets none until all are read.
      if (host.writes) held.push(page.items)
      else yield* page.items
    }
    for (const page of held) yield* page
  }

  const argumentsOf = (args: unknown) => write(args ?? {}, sendable as never) ?? 'null'
  const shown = (value: unknown): string => {
    if (typeof value !== 'object' || value instanceof Error) return String(value)
    try {
      return write(value)
    } catch {
      return String(value)
    }
  }
  const log = (...values: unknown[]) => host.log(values.map(shown).join(' '))
  const toolNamed = (name: string) => (args: unknown) => call({ name }, argumentsOf(args), new Error())

  Object.assign(globalThis, {
    tools: new Proxy(
      {},
      { get: (_, name) => (typeof name === 'string' && name !== 'then' ? toolNamed(name) : undefined) },
    ),
    pages(name: unknown, args: unknown, options?: { items?: unknown }) {
      if (typeof name !== 'string') throw new TypeError("pages() takes a tool's name, such as pages('list_users', {}).")
      const path = options?.items === undefined ? undefined : String(options.items)
      return items({ name, list: ++lastId, items: path }, argumentsOf(args), new Error())
    },
    sleep: (ms: unknown) =>
      new Promise<void>((resolve) => {
        waiting.set(++lastId, () => resolve())
        host.sleep(lastId, Number(ms))
      }),
    console: { log, info: log, warn: log, error: log, debug: log, table: log },
    btoa: (text: unknown) => parse(host.btoa(stringify(String(text)))),
    atob: (text: unknown) => parse(host.atob(stringify(String(text)))),
  })
  if (!('fromAsync' in Array))
    define(Array, 'fromAsync', async (source: AsyncIterable<unknown>, map?: (item: unknown, at: number) => unknown) => {
      const all: unknown[] = []
      for await (const item of source) all.push(map ? await map(item, all.length) : item)
      return all
    })

  function thrown(error: unknown): string {
    const { stack, tool, status, code, body } = Object(error)
    const step = typeof tool === 'string' ? { tool, status, code, body: shown(body) } : undefined
    return `!${stringify({ message: step ? (error as Error).message : shown(error), stack: String(stack), step })}`
  }

  return {
    start(script) {
      script().then(
        (value) => {
          ending = { value }
        },
        (error) => {
          ending = { error }
        },
      )
    },
    settle(id, isError, json, isMarked) {
      const settle = waiting.get(id)
      waiting.delete(id)
      settle?.(isError, isMarked ? parse(json, (_key, value) => revive(value)) : parse(json))
    },
    // Calls go out only here, so that none starts once the script has failed.
    outcome() {
      if (ending && 'error' in ending) return thrown(ending.error)
      sendQueued()
      if (running > 0 || (!ending && waiting.size > 0)) return undefined
      if (!ending) return thrown('It awaits a promise that nothing will resolve.')
      if (waiting.size > 0) host.log('The script returned during a sleep, so what follows that sleep did not run.')
      try {
        return `=${write(ending.value) ?? ''}`
      } catch (error) {
        return thrown(error)
      }
    },
  }
}
