const UNITS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000, y: 31_536_000_000 }

/** A whole number and a unit, such as `90d`. */
export const DURATION_PATTERN = '[1-9]\\d{0,4}[smhdw]|[1-9]\\d?y'
const DURATION = new RegExp(`^(?:${DURATION_PATTERN})$`)

/** In milliseconds, or undefined if `text` is no duration. */
export function parseDuration(text: string): number | undefined {
  return DURATION.test(text) ? Number.parseInt(text, 10) * UNITS[text.at(-1) as keyof typeof UNITS] : undefined
}

/** An ISO date, perhaps with a time, in milliseconds since 1970. NaN for other text and for a day such as 30 February. */
export function parseDate(text: string): number {
  const day = /^\d{4}-\d\d-\d\d/.exec(text)?.[0]
  return day && new Date(day).toJSON()?.startsWith(day) ? Date.parse(text) : Number.NaN
}
