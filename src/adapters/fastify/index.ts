import type { FastifyInstance, FastifyPluginAsync } from 'fastify'
import type { Principal } from '../../access/principal.ts'
import { misconfigured } from '../../base/errors.ts'
import { objectOf } from '../../base/json.ts'
import { type Access, listFrom, type RouteExtensions } from '../../catalog/declarations.ts'
import type { Surface } from '../../host/surface.ts'
import { extensionsIn } from '../node/route-table.ts'
import { offerVersions } from '../node/versions.ts'
import { install } from './install.ts'
import type { FastifyRoute } from './routes.ts'
import { mendOperation } from './schemas.ts'

export { type Guard, guard } from '../node/place.ts'
export type { FastifyRoute }

declare module 'fastify' {
  interface FastifySchema extends RouteExtensions {}
  interface FastifyRequest {
    /** On whose behalf the request runs. Nobody's, when it passes only because the route is public. */
    principal: Principal | undefined
  }
}

export interface FastifyOptions {
  /**
   * The rule that the app's own check enforces on a route. It then holds for agents, in lists and calls.
   *
   * @example
   * accessFrom: ({ config }) => config?.roles && { role: { any: config.roles } }
   */
  accessFrom?(route: FastifyRoute): Access | undefined | null | false
}

/**
 * Guards all of the app, and serves `/mcp` and `/_surface`. The document comes from `@fastify/swagger`.
 *
 * @example
 * await app.register(swagger, { openapi: {} })
 * await app.register(fastify(surface))
 */
export function fastify(surface: Surface, { accessFrom }: FastifyOptions = {}): FastifyPluginAsync {
  const plugin: FastifyPluginAsync = async (app) => {
    const mount = install(surface, app, {
      document: () => documentOf(app),
      describe(route) {
        const schema = objectOf(route.schema)
        // Swagger would publish neither, but what they mean is plain.
        const access = [route, route.config].flatMap((misplaced) => (objectOf(misplaced)['x-access'] as Access) ?? [])
        return {
          declared: { tags: schema.tags, ...extensionsIn(schema) },
          access,
          enforced: [accessFrom?.(route) || []].flat(),
          hidden: schema.hide === true,
        }
      },
      placed(table, routes) {
        for (const { route, placement } of routes)
          if (table.has(placement)) mendOperation(table, route, placement, mount.warn)
        const versioned = routes.map(({ route, placement }) => ({
          placement,
          versions: listFrom(route.constraints?.version),
        }))
        const configs = [app.initialConfig, app.initialConfig.routerOptions]
        const hasOwnStrategy = configs.some((each) => objectOf(objectOf(each).constraints).version)
        offerVersions(table, versioned, hasOwnStrategy ? undefined : 'Accept-Version', mount.warn)
        if (accessFrom && table.unserved.length > 0)
          mount.warn(
            `accessFrom has not seen ${table.unserved.map(({ key }) => key).join(', ')}. Await the registration of fastify(surface) before adding routes.`,
          )
      },
    })
  }
  return Object.assign(plugin, {
    [Symbol.for('skip-override')]: true,
    [Symbol.for('plugin-meta')]: { name: 'onesurface' },
  })
}

function documentOf(app: FastifyInstance): unknown {
  const { swagger } = app as { swagger?: () => unknown }
  if (!swagger) throw misconfigured('Register @fastify/swagger on the root instance, before the routes.')
  return swagger.call(app)
}
