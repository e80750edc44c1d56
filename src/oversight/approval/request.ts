import type { Limits } from '../../base/limits.ts'
import { hasFields, readBody } from '../../capabilities/route/body.ts'
import { onlyDeclared } from '../../capabilities/route/declared.ts'
import { readRequest } from '../../http/body.ts'
import { withoutQuery } from '../../http/message.ts'
import type { Operation } from '../../openapi/api.ts'
import type { RelayedRequest } from '../../pipeline/source.ts'

/** Headers that tell how a request travelled. They differ between repeats of one call, and are no part of it. */
export const OF_THE_TRANSPORT =
  /^(?:host|content-length|user-agent|forwarded|x-forwarded-(?:for|host|proto)|traceparent|tracestate)$/

/** A request of the HTTP door as it can be approved: read to its end, and with no header that its operation lacks. */
export async function readForApproval(given: RelayedRequest, operation: Operation, limits: Limits) {
  const { headers: declared } = onlyDeclared({ ...given, target: withoutQuery(given.target) }, operation)
  const transport = Object.entries(given.headers).filter(([name]) => OF_THE_TRANSPORT.test(name))
  const request: RelayedRequest = { ...given, headers: { ...Object.fromEntries(transport), ...declared } }
  const { body, headers } = request
  if (hasFields(headers['content-type'])) return (await readBody(request, limits)).request
  if (!body || body instanceof Uint8Array) return request
  const bytes = await readRequest(body, limits)
  return { ...request, headers: { ...headers, 'content-length': String(bytes.length) }, body: bytes }
}
