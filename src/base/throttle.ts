import { BoundedMap } from './bounded-map.ts'

/** Gives a function that says yes to each key at most once in `gapMs`. */
export function throttle(gapMs: number): (key: string) => boolean {
  const passedAt = new BoundedMap<string, number>(1000)
  return (key) => {
    const now = performance.now()
    if (now - (passedAt.get(key) ?? -Infinity) < gapMs) return false
    passedAt.set(key, now)
    return true
  }
}
