/** The first `length` characters or one fewer, never half of a surrogate pair. */
export function startOf(text: string, length: number): string {
  return text.slice(0, (text.codePointAt(length - 1) ?? 0) > 0xffff ? length - 1 : length)
}

export const clip = (text: string, length = 80): string => (text.length > length ? `${startOf(text, length)}…` : text)

/** A lone space is left as it is, which makes this several times quicker on prose. */
export const singleSpaced = (text: string): string => text.replace(/\s{2,}|[^\S ]/g, ' ')

export const isAscii = (name: string): boolean => /^[ -~]*$/.test(name)

export const unaccented = (name: string): string =>
  isAscii(name) ? name : name.normalize('NFKD').replace(/\p{M}/gu, '')

/** As many items as fit in `room` characters, with a count of the rest. */
export function listWithin(items: readonly string[], room: number, separator = ', '): string {
  let used = 0
  const shown = items.filter((item, index) => {
    used += item.length + separator.length
    return index === 0 || used <= room
  })
  return (
    shown.join(separator) + (shown.length < items.length ? `${separator}and ${items.length - shown.length} more` : '')
  )
}
