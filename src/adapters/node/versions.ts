import { objectOf } from '../../base/json.ts'
import { append } from '../../base/multimap.ts'
import { listOf } from '../../openapi/node.ts'
import type { Placement, RouteTable } from './route-table.ts'

const UNSENT =
  "Some routes need a version that is in neither their path nor a plain header. A tool sends it only if the document has it, as a header parameter or in its answer's media type."

/** A route with the versions that it serves. Without any, it serves a request that names none. */
export interface Versioned {
  readonly placement: Placement
  readonly versions: readonly string[]
}

/**
 * Generators leave out the header that picks a route's version, so no tool would reach the route. It becomes a
 * parameter. There is no `header` where the app picks versions in a way of its own.
 */
export function offerVersions(
  table: RouteTable,
  routes: readonly Versioned[],
  header: string | undefined,
  warn: (message: string) => void,
): void {
  const byOperation = new Map<string, Versioned[]>()
  for (const route of routes)
    if (table.has(route.placement)) append(byOperation, `${route.placement.method} ${route.placement.path}`, route)

  for (const siblings of byOperation.values()) {
    const schema = { type: 'string', enum: [...new Set(siblings.flatMap(({ versions }) => versions))] }
    if (schema.enum.length === 0) continue
    const required = siblings.every(({ versions }) => versions.length > 0)
    table.edit((siblings[0] as Versioned).placement, (written) => {
      const parameters = listOf(written.parameters).map(objectOf)
      const declared = parameters.flatMap((one) => (one.in === 'header' ? `${one.name}`.toLowerCase() : []))
      if (!header && required && declared.length === 0) warn(UNSENT)
      if (!header || declared.includes(header.toLowerCase())) return written
      const parameter = { name: header, in: 'header', required, ...(table.isOpenApi3 ? { schema } : schema) }
      return { ...written, parameters: [...parameters, parameter] }
    })
  }
}
