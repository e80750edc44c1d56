import type { SecurityScheme } from './api.ts'
import type { RedactedFields } from './redacted.ts'
import type { References } from './references.ts'
import type { SchemaReader } from './schema-reader.ts'

/** What a gateway knows of the server behind it. */
export interface Upstream {
  /** Headers that the gateway sets itself, in lower case. They count as credentials, and are no arguments. */
  readonly suppliedHeaders: readonly string[]
}

/** What the operations of one document share while they are read. */
export interface Reading {
  readonly references: References
  readonly schemas: SchemaReader
  readonly redacted: RedactedFields
  readonly mainHosts: () => ReadonlySet<string | undefined>
  readonly securitySchemes: ReadonlyMap<string, SecurityScheme>
  readonly upstream: Upstream | undefined
}
