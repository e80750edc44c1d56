import { CallRecord } from '../../audit/record.ts'
import type { Endpoint } from '../../http/endpoint.ts'
import type { Incoming } from '../../http/message.ts'
import { traceOf } from '../../http/trace.ts'
import { listingActorOf } from '../../identity/actors.ts'
import { type Caller, identify } from '../../identity/callers.ts'
import { createMcpEndpoint } from '../../mcp/http.ts'
import { noticingStepUp } from '../../oauth-server/endpoint.ts'
import type { Pipeline } from '../../pipeline/capability.ts'
import { unauthenticated } from '../../pipeline/refusals.ts'
import { MCP_PATH } from '../../settings/addresses.ts'
import { toolService } from '../service.ts'

/** The headers by which an app, or a proxy before it, may know someone. Clients and platforms add the exceptions. */
const NAMES_A_PERSON =
  /^(?!mcp-|x-vercel-).*(?:cookie|auth(?:orization|\b)|token|key|jwt|session|email|user(?!-agent|-ip))/

const MESSAGE = { target: { operation: `POST ${MCP_PATH}`, tool: null, writes: false }, parameters: {} }

export function mcpEndpoint(pipeline: Pipeline): Endpoint {
  /** A token that does not hold leaves a record, also where it makes no call. */
  async function turnAway(caller: Caller) {
    const challenge = unauthenticated(pipeline.settings, caller)
    const record = await CallRecord.begin(pipeline.audit, caller, MESSAGE, { trace: traceOf(caller.incoming) })
    record.fail(challenge)
    return challenge
  }

  async function identifyOrChallenge(incoming: Incoming): Promise<Caller> {
    const caller = await identify(pipeline, incoming, 'mcp')
    const { provider, authorizationServer } = pipeline.settings
    if (!provider && !authorizationServer) return caller
    // A call finds out for itself that its subject is disabled. A list would only come back short.
    const isCall = incoming.header('mcp-method') === 'tools/call'
    if (caller.principal && (isCall || (await listingActorOf(pipeline, caller.principal)).principal)) return caller
    // A JWT for another audience was left to the app's own sign-in, so nothing has said yet what is wrong with it.
    if (caller.token === undefined)
      provider?.explain(incoming.header('authorization')?.split(' ').at(-1) ?? '', pipeline.log)
    // Only this challenge makes a client start its sign-in.
    throw await turnAway(caller)
  }

  const opened = (caller: Caller) => void (caller.principal ?? turnAway(caller))
  const { handle, close } = createMcpEndpoint(Object.assign(toolService(pipeline), { opened }), identifyOrChallenge)
  return {
    owns: (path) => path === MCP_PATH || path === `${MCP_PATH}/`,
    needsSession(incoming) {
      const { guard, provider, authorizationServer } = pipeline.settings
      // The app's own sign-in would turn a new client away without our challenge.
      if (guard !== 'agents' || !(provider || authorizationServer)) return true
      return Object.keys(incoming.headers()).some((name) => NAMES_A_PERSON.test(name))
    },
    handle: (incoming) =>
      pipeline.settings.authorizationServer
        ? handle(incoming).then((reply) => noticingStepUp(pipeline, incoming, reply))
        : handle(incoming),
    close,
  }
}
