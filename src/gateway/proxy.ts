import type { ServerResponse } from 'node:http'
import { SurfaceError } from '../base/errors.ts'
import type { Destination } from '../capabilities/route/request.ts'
import type { Catalog } from '../catalog/catalog.ts'
import type { Entry } from '../catalog/entries.ts'
import { unavailableApi } from '../catalog/join.ts'
import { apiAt, belowMount } from '../catalog/namespace.ts'
import { relay } from '../host/http-door.ts'
import { type Incoming, methodNotAllowed, replyToFailure, withoutQuery } from '../http/message.ts'
import { sendReply } from '../http/node.ts'
import { checkOrigin, isCrossSite } from '../http/origin.ts'
import type { Pipeline } from '../pipeline/capability.ts'
import { endpointUrl, MANAGEMENT_PATH, MCP_PATH } from '../settings/addresses.ts'
import type { Settings } from '../settings/settings.ts'

// The gateway's HTTP door: the API's own paths.

/** Never rejects. */
export async function proxy(pipeline: Pipeline, incoming: Incoming, response: ServerResponse): Promise<void> {
  const { settings, log } = pipeline
  try {
    checkOrigin(incoming, settings)
    // With no token to ask for, an image on any page could make this call.
    if (settings.local && incoming.header('origin') === undefined && isCrossSite(incoming))
      throw new SurfaceError('FORBIDDEN_ORIGIN', "Another site's page may not call this gateway.")
    const reply = await relay(pipeline, incoming, (catalog) => destinationOf(catalog, incoming, settings))
    // A client that stops reading must not hold the API's connection for ever.
    response.setTimeout(settings.limits.timeoutSeconds * 1000, () => response.destroy())
    sendReply(response, reply)
  } catch (error) {
    sendReply(response, replyToFailure(error, log))
  }
}

function destinationOf(
  { apis, router, entries }: Catalog,
  { method, target }: Incoming,
  settings: Settings,
): Destination {
  if (target.includes('#')) throw new SurfaceError('BAD_REQUEST', 'A request may not hold "#". Write it as %23.')
  const path = withoutQuery(target)
  const match = router.match(method, path)
  if (match) {
    const hazard = router.hazard(match.operation, belowMount(match.operation.api, path))
    const entry = entries.get(match.operation.key) as Entry
    const fault = hazard ? new SurfaceError('BAD_REQUEST', `This path is not sent on: ${hazard}`) : undefined
    return { entry, rule: entry.rule, parameters: match.parameters, fault }
  }
  const methods = router.methodsAt(path)
  if (methods.length > 0) throw methodNotAllowed(methods)
  if (apis?.has(apiAt(path)) && !apis.get(apiAt(path))) throw unavailableApi(apiAt(path))
  const spelling = apis
    ? "No API has this path. Begin with the API's name, and go on"
    : 'The API has no such path. Use it'
  throw new SurfaceError(
    'NOT_FOUND',
    `${spelling} as the document spells it, with no base path, and with %2F for a slash in a value. MCP is at ${endpointUrl(settings, MCP_PATH)}, and the console at ${endpointUrl(settings, MANAGEMENT_PATH)}/.`,
  )
}
