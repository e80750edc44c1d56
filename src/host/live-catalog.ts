import { adviseOnRoles } from '../access/grants.ts'
import type { Diagnostics } from '../base/diagnostics.ts'
import { buildCatalog, type Catalog, refuseFaults, type Snapshot } from '../catalog/catalog.ts'
import type { Settings } from '../settings/settings.ts'

/** The catalogue of a source as it is now. It is derived again only when the source or the settings have changed. */
export class LiveCatalog {
  readonly #diagnostics: Diagnostics
  readonly #watchers = new Set<() => void>()
  #derived: { readonly snapshot: Snapshot; readonly catalog: Catalog } | undefined

  constructor(diagnostics: Diagnostics) {
    this.#diagnostics = diagnostics
  }

  /** Undefined before start-up. */
  get last(): { readonly snapshot: Snapshot; readonly catalog: Catalog } | undefined {
    return this.#derived
  }

  of(snapshot: Snapshot, settings: Settings): Catalog {
    if (this.#derived?.snapshot === snapshot) return this.#derived.catalog
    const catalog = buildCatalog(snapshot, settings, this.#diagnostics.warn)
    // A fault stops start-up. Later it closes what it touches, and the rest of a running app goes on.
    if (!this.#derived) refuseFaults(catalog)
    for (const fault of catalog.faults) this.#diagnostics.logOnce('error', fault)
    return this.#adopt(snapshot, catalog, settings)
  }

  /** Throws, and changes nothing, if the two do not fit. */
  replace(snapshot: Snapshot, settings: Settings): void {
    const catalog = snapshot.catalog ?? buildCatalog(snapshot, settings, this.#diagnostics.warn)
    if (!snapshot.catalog) refuseFaults(catalog)
    this.#adopt(snapshot, catalog, settings)
  }

  watch(listener: () => void): () => void {
    this.#watchers.add(listener)
    return () => this.#watchers.delete(listener)
  }

  /** Tells open connections to look at their lists again. */
  announce(): void {
    for (const listener of this.#watchers) queueMicrotask(listener)
  }

  #adopt(snapshot: Snapshot, catalog: Catalog, settings: Settings): Catalog {
    this.#derived = { snapshot, catalog }
    if (settings.subjects) {
      const rules = [...catalog.entries.values()].flatMap(({ rule, approval }) =>
        approval?.by ? [rule, approval.by] : rule,
      )
      for (const advice of adviseOnRoles(settings, rules)) this.#diagnostics.warn(advice)
    }
    this.announce()
    return catalog
  }
}
