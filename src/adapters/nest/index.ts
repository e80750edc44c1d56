import { createParamDecorator, type ExecutionContext, type INestApplication, type Type } from '@nestjs/common'
import { ApiExtension } from '@nestjs/swagger'
import type { Principal } from '../../access/principal.ts'
import { misconfigured } from '../../base/errors.ts'
import type { Access as AccessDeclaration, ToolCuration } from '../../catalog/declarations.ts'
import { hostOf, type Surface } from '../../host/surface.ts'
import type { Placement, RouteTable } from '../node/route-table.ts'
import { refuseUnguarded } from '../unguarded.ts'
import { requireVersion } from '../version.ts'
import { describeEndpoint, type Endpoint, markEndpoints, RULES } from './controllers.ts'
import { type Controllers, onExpress, onFastify } from './platforms.ts'
import { mendModels, mendOperation } from './schemas.ts'
import { describeVersions } from './versions.ts'

export { type Guard, guard } from '../node/place.ts'

/** A rule for a handler, or for every handler of a controller. All the rules above a route hold. */
export const Access =
  (access: AccessDeclaration): ClassDecorator & MethodDecorator =>
  (target: object, key?: string | symbol, descriptor?: PropertyDescriptor) => {
    const owner = descriptor?.value ?? target
    Reflect.defineMetadata(RULES, [...(Reflect.getOwnMetadata(RULES, owner) ?? []), access], owner)
    ApiExtension('x-access', access)(target, key as string, descriptor as PropertyDescriptor)
  }

/** The `x-tool` of a handler. False makes it no tool. */
export const Tool = (tool: ToolCuration | boolean): ClassDecorator & MethodDecorator => ApiExtension('x-tool', tool)

/** Gives a handler the principal: nobody, when the request passes only because the route is public. */
export const CurrentPrincipal: () => ParameterDecorator = createParamDecorator(
  (_data: unknown, context: ExecutionContext): Principal | undefined => {
    const http = context.switchToHttp()
    return http.getRequest().principal ?? http.getResponse().locals?.principal
  },
)

export interface NestRoute {
  readonly method: string
  /** With `{name}` for a parameter. */
  readonly path: string
  readonly controller: Type
  readonly handler: (...all: never[]) => unknown
}

export interface NestOptions {
  /** From `SwaggerModule.createDocument`. */
  readonly document: object
  /** Express apps mounted with `app.use`, at any depth. Express does not reveal their routes. */
  readonly subApps?: readonly object[]
  /**
   * The rule that the app's own guards enforce on a route. It then holds for agents, in lists and calls.
   *
   * @example
   * accessFrom({ handler, controller }) {
   *   const roles = app.get(Reflector).getAllAndOverride('roles', [handler, controller])
   *   return roles && { role: { any: roles } }
   * }
   */
  accessFrom?(route: NestRoute): AccessDeclaration | undefined | null | false
}

/**
 * Guards all of the app, and serves `/mcp` and `/_surface`. Call it before `app.listen()` or `app.init()`.
 *
 * @example
 * nest(surface, app, { document: SwaggerModule.createDocument(app, config) })
 */
export function nest(surface: Surface, app: INestApplication, { document, subApps, accessFrom }: NestOptions): void {
  requireVersion('@nestjs/core', '10.2', 12)
  const adapter = app.getHttpAdapter()
  const type = adapter.getType()
  if (type !== 'express' && type !== 'fastify')
    throw misconfigured(`nest() works on Express and on Fastify, and this app runs on the ${type} platform.`)
  if ((app as { isInitialized?: boolean }).isInitialized)
    throw misconfigured('Call nest(surface, app) before app.listen() or app.init().')
  const endpoints = markEndpoints(app)

  const controllers: Controllers = {
    document,
    describe(endpoint, method, path) {
      const { controller, handler } = endpoint
      return {
        ...describeEndpoint(endpoint),
        enforced: [accessFrom?.({ method, path, controller, handler }) || []].flat(),
      }
    },
    placed(table: RouteTable, routes: readonly { endpoint: Endpoint; placement: Placement }[]) {
      refuseUnseen(endpoints, routes)
      const { warn } = hostOf(surface).runtime
      mendModels(table)
      // Of several routes for one operation, Swagger describes the last.
      const described = new Map(routes.map((route) => [`${route.placement.method} ${route.placement.path}`, route]))
      for (const { endpoint, placement } of described.values())
        if (table.has(placement)) mendOperation(table, endpoint, placement, warn)
      describeVersions(app, table, routes, warn)
    },
  }
  if (type === 'express') onExpress(surface, adapter, controllers, subApps)
  else onFastify(surface, adapter, controllers)
}

/** Something between Nest and the platform may have dropped a handler's mark, and its rules with it. */
function refuseUnseen(endpoints: readonly Endpoint[], routes: readonly { endpoint: Endpoint }[]): void {
  const nameOf = ({ controller, name }: Endpoint) => `${controller.name}.${name}`
  const seen = new Set(routes.map(({ endpoint }) => nameOf(endpoint)))
  const lost = endpoints.filter((one) => !seen.has(nameOf(one)) && describeEndpoint(one).access?.length)
  refuseUnguarded(
    lost.map((one) => ({ method: 'the route of', path: nameOf(one) })),
    'Its rule would be lost. Declare that in the access option.',
  )
}
