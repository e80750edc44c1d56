import type { Rule } from '../../access/authorize.ts'
import { isDeepStrictEqual } from '../../base/node-util.ts'
import type { Catalog } from '../../catalog/catalog.ts'
import type { Entry } from '../../catalog/entries.ts'
import { widenings } from '../../catalog/lock/widenings.ts'
import type { Restriction } from '../served-api.ts'

const WAITING = { to: 'everyone', because: 'a reload changes it, and takes effect in a few seconds' } as const

export interface NarrowedCatalog {
  /** In words. Empty if `after` only narrows. */
  readonly widened: readonly string[]
  /** The operations and composed tools that it concerns. */
  readonly keys: ReadonlySet<string>
  /** Makes of `after` a catalogue that allows only what both do. */
  readonly restriction: Restriction
}

export function narrowCatalog(before: Catalog, after: Catalog): NarrowedCatalog {
  const found = widenings(before, after)
  const keys = new Set(found.map(({ key }) => key))
  // What an earlier reload still holds back is closed without being skipped.
  for (const [key, { rule }] of after.entries) {
    const isOpened = before.entries.get(key)?.rule.closed === WAITING && (rule.public || !rule.closed)
    if (isOpened && !keys.has(key)) found.push({ key, message: 'it opens' })
    if (isOpened) keys.add(key)
  }
  const gone = [...before.entries].filter(([key]) => !after.entries.has(key))
  const restrict = (entry: Entry): Entry => {
    const { key } = entry.operation
    if (!after.entries.has(key)) return closed(entry)
    return keys.has(key) ? withinBoth(before.entries.get(key), entry) : entry
  }
  return {
    widened: found.map(({ key, message }) => `${key}: ${message}`),
    keys,
    // While it stays in the router, the requests of a route that is gone cannot fall to one with a weaker rule.
    restriction: { restrict, hidden: gone.map(([, { operation }]) => operation) },
  }
}

const closed = (entry: Entry): Entry => ({ ...entry, rule: { ...entry.rule, public: false, closed: WAITING } })

const fixedValues = ({ curation }: Entry) =>
  Object.entries(curation.arguments ?? {}).flatMap(([name, each]) =>
    typeof each === 'object' && each.value !== undefined ? [[name, each.value] as const] : [],
  )

function withinBoth(was: Entry | undefined, is: Entry): Entry {
  const fixed = new Map(fixedValues(is))
  if (!was || fixedValues(was).some(([name, value]) => !isDeepStrictEqual(fixed.get(name), value))) return closed(is)
  if (was.approval && is.approval && !isDeepStrictEqual(was.approval, is.approval)) return closed(is)
  const redacted = union(was.redacted(), is.redacted()).sort()
  return {
    ...is,
    rule: bothRules(was.rule, is.rule),
    reads: was.reads && is.reads,
    approval: was.approval ?? is.approval,
    redacted: () => redacted,
    curation: { ...is.curation, confirm: is.curation.confirm || was.curation.confirm },
  }
}

const union = <T>(a: readonly T[], b: readonly T[]) => [...new Set([...a, ...b])]

function bothRules(was: Rule, is: Rule): Rule {
  return {
    ...is,
    public: was.public && is.public,
    scopes: was.scopes.flatMap((one) => is.scopes.map((other) => union(one, other))),
    permissions: union(was.permissions, is.permissions),
    roles: union(was.roles, is.roles),
    unbound: was.unbound && is.unbound,
    closed: was.closed ?? is.closed,
  }
}
