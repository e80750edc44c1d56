import { messageOf, SurfaceError } from '../base/errors.ts'
import { stringifyExact } from '../base/exact-json.ts'
import { jsonLog, printable } from '../base/log.ts'
import { styleText } from '../base/node-util.ts'

type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow'

// Node 20's styleText looks at neither the stream nor NO_COLOR. hasColors() reads NO_COLOR and FORCE_COLOR.
const styleFor = (stream: NodeJS.WriteStream) => (style: Style, text: string) =>
  stream.isTTY && stream.hasColors() ? styleText(style, text, { validateStream: false }) : text

export const style = styleFor(process.stdout)
export const errorStyle = styleFor(process.stderr)

/** Outside text of several lines, with nothing in it that could steer a terminal. */
export const lines = (text: string): string => text.replaceAll('\r\n', '\n').replace(/[^\n\t]+/g, printable)

const writes: Promise<unknown>[] = []

export const write = (output: string | Uint8Array): void =>
  void writes.push(new Promise((done) => process.stdout.write(output, done)))

export const print = (line = ''): void => write(`${line}\n`)

/** Each write is waited for: Bun finishes an empty one at once, ahead of those that a full pipe holds up. */
export const written = (): Promise<unknown> => Promise.all(writes)

export const printJson = (value: unknown): void => print(lines(stringifyExact(value, 2)))

const FAILURE = 1
export const MISUSE = 2
const OF_MISUSE = ['INVALID_CONFIGURATION', 'INVALID_CURATION', 'BAD_REQUEST']

export const failureLine = (message: string, code: string): string =>
  `${errorStyle('red', 'error:')} ${lines(message)} ${errorStyle('dim', `[${code}]`)}`

/** Says why a command failed, without a stack trace, and sets the exit code. */
export function reportFailure(error: unknown, format: 'text' | 'json' = 'text'): void {
  const code = error instanceof SurfaceError ? error.code : 'INTERNAL'
  const message = messageOf(error)
  if (format === 'json') jsonLog({ level: 'error', message, code })
  else console.error(failureLine(message, code))
  process.exitCode = OF_MISUSE.includes(code) ? MISUSE : FAILURE
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`

/** Aligned columns under a heading. Numbers stand to the right. */
export function table(heading: readonly string[], rows: readonly (readonly (string | number)[])[]): string {
  const cells = [heading, ...rows].map((row) => row.map((cell) => printable(String(cell))))
  const widths = heading.map((_title, column) =>
    cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  )
  const align = (cell: string, column: number) =>
    typeof rows[0]?.[column] === 'number' ? cell.padStart(widths[column] ?? 0) : cell.padEnd(widths[column] ?? 0)
  const [first = '', ...rest] = cells.map((row) => row.map(align).join('  ').trimEnd())
  return [style('dim', first), ...rest].join('\n')
}
