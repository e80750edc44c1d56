import type { Awaitable } from '../base/awaitable.ts'
import { messageOf, SurfaceError } from '../base/errors.ts'
import { onlyDeclared } from '../capabilities/route/declared.ts'
import type { ApiRequest } from '../exchange/message.ts'
import { decompress } from '../exchange/result/decompress.ts'
import type { Operation } from '../openapi/api.ts'
import { withoutSecrets } from '../pipeline/secrets.ts'
import type { Relayed, Source } from '../pipeline/source.ts'
import type { Environment } from '../settings/settings.ts'
import { headersNamed } from './cors.ts'
import { secretsOf, withoutRenewals } from './renewals.ts'

// Which credential a request carries into the app, and what of it may come back.

type Headers = Readonly<Record<string, string>>

const OWN_SIGN_IN =
  'The app answered an agent with 401: its own sign-in knows no agent. Give createSurface an actAs that returns the headers by which it knows a user.'
/** Where a request came from. Without them, one through a proxy would seem to come from this machine. */
const OF_ITS_WAY =
  /^(?:host|origin|forwarded|x-forwarded-(?:for|host|port|proto)|(?:x-real|(?:x|true)-client|cf-connecting)-ip)$/

/** An app as a surface's source. */
export function appSource(environment: Environment, app: Source): Source {
  function adviseOn401({ status }: { readonly status: number }, { principal }: Relayed): void {
    if (status === 401 && principal?.kind === 'agent' && !environment.settings.actAs) environment.warn(OWN_SIGN_IN)
  }

  return {
    decidesAccess: true,
    snapshot: () => app.snapshot(),

    async dispatch(request, call) {
      const user = await userHeaders(environment, call)
      const headers = user ? actingAs(user, request.headers) : asTheCaller(request, call)
      const response = await app.dispatch(
        { ...request, target: call.operation.basePath + request.target, headers },
        call,
      )
      adviseOn401(response, call)
      if (!user) return response
      const plain = await decompress(response, call.limits.responseBytes)
      return secretsOf(user, plain).inResponse(withoutRenewals(plain, user))
    },

    async relay(request, call) {
      const user = await userHeaders(environment, call)
      const { authorization: _token, cookie: _ofAPerson, ...sent } = request.headers
      if (!user) {
        const headers = { ...sent, ...tokenOf(call) }
        const response = await app.relay({ ...request, headers }, call)
        adviseOn401(response, call)
        return response
      }
      // Anything that the document does not declare could be a credential of the agent's own choosing.
      const declared = onlyDeclared({ ...request, headers: sent }, call.operation as Operation)
      const headers = { ...headersNamed(OF_ITS_WAY, sent), ...actingAs(user, declared.headers) }
      const response = await app.relay({ ...declared, headers }, call)
      return withoutSecrets(withoutRenewals(response, user), secretsOf(user, response))
    },
  }
}

/** What `actAs` gives for an admitted agent, with lower-case names. Undefined where it does not apply. */
function userHeaders(environment: Environment, { principal }: Relayed): Awaitable<Headers | undefined> {
  const { settings } = environment
  if (!settings.actAs || principal?.kind !== 'agent') return undefined
  const ask = async () => Object.fromEntries(new globalThis.Headers(checked((await settings.actAs?.(principal)) || {})))
  return ask().then(
    (headers) => {
      if (Object.keys(headers).length > 0) return headers
      throw new SurfaceError('FORBIDDEN', "The app does not let an agent act as this token's subject.")
    },
    (error) => Promise.reject(environment.unavailable('The actAs callback', messageOf(error))),
  )
}

function checked(given: Headers): Headers {
  const headers = given instanceof globalThis.Headers ? Object.fromEntries(given) : given
  // The runtime's own error would quote the credential.
  for (const [name, value] of Object.entries(headers))
    if (typeof value !== 'string' || !/^[\t -~\x80-\xff]+$/.test(value))
      throw new TypeError(`it gave the header ${name} a value that is no line of text`)
  return headers
}

function actingAs(user: Headers, given: Headers): Headers {
  const chosen = Object.keys(given).find((name) => name === 'authorization' || name === 'cookie' || name in user)
  if (!chosen) return { ...given, ...user }
  const why =
    chosen in user
      ? `The server sets the ${chosen} header itself`
      : `An agent sends no ${chosen} header, which could hold a credential`
  throw new SurfaceError('INVALID_ARGUMENTS', `${why}. Leave that argument out.`)
}

const tokenOf = ({ principal, caller }: Relayed) =>
  principal?.kind === 'agent' && { authorization: `Bearer ${caller.token}` }

/** Adds the caller's own credential, for the app's middleware. An agent's request never carries a person's cookie. */
function asTheCaller(request: ApiRequest, call: Relayed): Headers {
  const headers: Record<string, string> = { ...request.headers, ...tokenOf(call) }
  if (call.principal?.kind !== 'person') return headers
  const [authorization, cookie] = ['authorization', 'cookie'].map((name) => call.caller.incoming?.header(name))
  if (authorization) headers.authorization = authorization
  if (cookie) headers.cookie = headers.cookie ? `${cookie}; ${headers.cookie}` : cookie
  return headers
}
