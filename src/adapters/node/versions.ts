import { objectOf } from '../../base/json.ts'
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
  // A document has one operation for a path's versions, and generators keep the last. The others may take other input.
  const described = new Map(routes.map((route) => [`${route.placement.method} ${route.placement.path}`, route]))
  for (const { placement, versions } of described.values()) {
    if (!table.has(placement) || versions.length === 0) continue
    const schema = { type: 'string', enum: versions }
    table.edit(placement, (written) => {
      const parameters = listOf(written.parameters).map(objectOf)
      const declared = parameters.flatMap((one) => (one.in === 'header' ? `${one.name}`.toLowerCase() : []))
      if (!header && declared.length === 0) warn(UNSENT)
      if (!header || declared.includes(header.toLowerCase())) return written
      const parameter = { name: header, in: 'header', required: true, ...(table.isOpenApi3 ? { schema } : schema) }
      return { ...written, parameters: [...parameters, parameter] }
    })
  }
}
