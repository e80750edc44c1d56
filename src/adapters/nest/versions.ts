import { type INestApplication, VersioningType } from '@nestjs/common'
import { ApplicationConfig } from '@nestjs/core'
import type { Placement, RouteTable } from '../node/route-table.ts'
import { offerVersions } from '../node/versions.ts'
import type { Endpoint } from './controllers.ts'

const VERSION = '__version__'

/** Tells the document of a version that is not in a route's path. */
export function describeVersions(
  app: INestApplication,
  table: RouteTable,
  routes: readonly { endpoint: Endpoint; placement: Placement }[],
  warn: (message: string) => void,
): void {
  const versioning = app.get(ApplicationConfig).getVersioning()
  if (!versioning || versioning.type === VersioningType.URI) return
  const versioned = routes.map(({ endpoint: { handler, controller }, placement }) => {
    const served: unknown[] = [
      Reflect.getMetadata(VERSION, handler) ?? Reflect.getMetadata(VERSION, controller) ?? versioning.defaultVersion,
    ].flat()
    // VERSION_NEUTRAL is a symbol.
    return { placement, versions: served.every((each) => typeof each === 'string') ? served : [] }
  })
  offerVersions(table, versioned, versioning.type === VersioningType.HEADER ? versioning.header : undefined, warn)
}
