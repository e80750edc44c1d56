/** Made on first use, since a browser is slow to load its calendars and the first view shows no date. */
function datesAs(options: Intl.DateTimeFormatOptions): (iso: string) => string {
  let dates: Intl.DateTimeFormat | undefined
  return (iso) => {
    dates ??= new Intl.DateTimeFormat(undefined, options)
    return dates.format(new Date(iso))
  }
}

const UNITS = [
  ['year', 31_536_000_000],
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const

/** A whole number. Loading `Intl` would be a twentieth of the wait for the first view. */
export const number = (value: number): string => String(value).replace(/\B(?=(?:\d{3})+$)/g, ',')

export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${number(count)} ${count === 1 ? noun : plural}`

export const size = (bytes: number): string =>
  bytes < 1000 ? `${bytes} B` : bytes < 1e6 ? `${(bytes / 1000).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`

export const duration = (ms: number): string =>
  ms < 1 ? '<1 ms' : ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`

export const moment = datesAs({ dateStyle: 'medium', timeStyle: 'medium' })

export const day = datesAs({ dateStyle: 'medium' })

const shortly = datesAs({ month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' })

/** An address can hold any text where a time belongs. */
export const shortMoment = (iso: string): string => (Number.isNaN(Date.parse(iso)) ? iso : shortly(iso))

let relative: Intl.RelativeTimeFormat | undefined

export function fromNow(iso: string): string {
  const gap = Date.parse(iso) - Date.now()
  const unit = UNITS.find(([, length]) => Math.abs(gap) >= length * 0.99)
  relative ??= new Intl.RelativeTimeFormat('en')
  if (unit) return relative.format(Math.round(gap / unit[1]), unit[0])
  return gap > 5000 ? 'within a minute' : 'just now'
}

/** `name=value` for each value, also of a name that has several. */
export const pairs = (values: Readonly<Record<string, string | readonly string[]>>): string[] =>
  Object.entries(values).flatMap(([name, value]) => [value].flat().map((each) => `${name}=${each}`))
