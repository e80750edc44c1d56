import { BoundedMap } from '../base/bounded-map.ts'
import { misconfigured } from '../base/errors.ts'
import type { JsonObject } from '../base/json.ts'
import type { Log } from '../base/log.ts'
import { ON_WORKERS } from '../base/platform.ts'
import { throttle } from '../base/throttle.ts'
import { clip } from '../base/wording.ts'
import {
  advertised,
  bearerChallenge,
  type ChallengeDetail,
  OPENID_SCOPES,
  RESOURCE_METADATA,
  resourceMetadata,
} from './oauth-challenge.ts'
import { EXPIRED, isBearerAccessToken, principalOf } from './oauth-claims.ts'
import { jsonObjectOf, urlSetting } from './oauth-http.ts'
import { introspector } from './oauth-introspection.ts'
import type { ProviderKeys } from './oauth-keys.ts'
import type { OAuthOptions } from './oauth-options.ts'
import type { AgentPrincipal } from './principal.ts'

export type { OAuthOptions }

export interface OAuth {
  /** Whether a bearer token looks like one that the provider made for us. This proves nothing about it. */
  isAddressedToUs(token: string): boolean
  /** Undefined for a bad token, and `log` is told why. Throws UNAVAILABLE when the provider cannot be asked. */
  verify(token: string, log?: Log): Promise<AgentPrincipal | undefined>
  /** Tells `log` why a JWT is not addressed to us. */
  explain(token: string, log: Log): void
  /** The protected resource metadata of RFC 9728. */
  metadata(scopes: readonly string[]): JsonObject
  /** The paths at which to serve the metadata. */
  readonly metadataPaths: readonly string[]
  /** A value for `WWW-Authenticate`. */
  challenge(detail: ChallengeDetail): string
}

/** A token's agent, or why it is refused. */
type Verdict = (AgentPrincipal & { expiresAt: number }) | string

const CACHED_TOKENS = 10_000
const INTROSPECTION_LASTS_MS = 10_000
const LOG_GAP_MS = 10_000
const JWT = /^[\w-]+\.([\w-]+)\.[\w-]*$/

const withoutEndSlash = (text: string): string => text.replace(/\/$/, '')
const quoted = (value: unknown): string => clip(JSON.stringify(value) ?? 'missing', 200)

/** Undefined for a token that is no JWT. */
function unverifiedClaims(token: string): JsonObject | undefined {
  const claims = jsonObjectOf(Buffer.from(JWT.exec(token)?.[1] ?? '', 'base64url'))
  return Object.keys(claims).length > 0 ? claims : undefined
}

/** `options` have the shape that the surface's settings demand. */
export function createOAuth(options: OAuthOptions): OAuth {
  const {
    issuer,
    authorizationServer = issuer,
    resource,
    claims: paths = {},
    scopePrefix = '',
    introspection,
  } = options
  if (urlSetting('oauth.issuer', issuer).search) throw misconfigured('oauth.issuer must have no query. Remove it.')
  urlSetting('oauth.authorizationServer', authorizationServer)
  const { origin, pathname, search } = urlSetting('oauth.resource', resource)
  const jwksUri = options.jwksUri === undefined ? undefined : urlSetting('oauth.jwksUri', options.jwksUri)
  const audience = [options.audience ?? resource].flat()
  // The schema takes undefined for absent, but a binding that is lost would widen every token.
  for (const [parameter, path] of Object.entries(paths.bind ?? {}))
    if (!path) throw misconfigured(`oauth.claims.bind.${parameter} must be the name of a claim.`)

  const metadataPath = RESOURCE_METADATA + (pathname === '/' ? '' : pathname)
  const metadataUrl = origin + metadataPath + search
  const introspect = introspection && introspector(issuer, introspection)
  /** Each stands until its basis is stale: the keys that checked it, or the provider's answer. */
  const verdicts = new BoundedMap<string, { verdict: Verdict | Promise<Verdict>; basis: { staleAt: number } }>(
    CACHED_TOKENS,
  )
  const isDue = throttle(LOG_GAP_MS)
  let keys: Promise<ProviderKeys> | undefined

  const qualified = (scopes: readonly string[]) =>
    advertised(scopes).map((scope) => (OPENID_SCOPES.includes(scope) ? scope : scopePrefix + scope))
  const isOpaque = (token: string) => introspection !== undefined && token.startsWith(introspection.tokenPrefix ?? '')

  function misaddressed({ iss, aud }: JsonObject, expected: unknown = issuer): string | undefined {
    if (iss !== expected) return `its issuer is ${quoted(iss)}, and oauth.issuer is ${quoted(issuer)}`
    if ([aud].flat().some((named) => audience.includes(named as string))) return undefined
    return `its audience is ${quoted(aud)}, and oauth.audience is ${quoted(audience)}`
  }

  /** A slash too many or too few in the setting passes here and reaches discovery, whose error names the slip. */
  const looksMisaddressed = (claims: JsonObject) =>
    misaddressed(claims, withoutEndSlash(`${claims.iss}`) === withoutEndSlash(issuer) ? claims.iss : issuer)

  const agentIn = (claims: JsonObject): Verdict => misaddressed(claims) ?? principalOf(claims, paths, scopePrefix)

  async function checkJwt(token: string): Promise<Verdict> {
    keys ??= import('./oauth-keys.ts').then(({ ProviderKeys }) => new ProviderKeys(issuer, jwksUri))
    const result = await (await keys).verify(token)
    if (typeof result === 'string') return result
    if (!isBearerAccessToken(result.protectedHeader.typ, result.payload)) return 'it is no bearer access token'
    return verdicts.set(token, { verdict: agentIn(result.payload), basis: result.keys }).verdict
  }

  /** Requests that bring the same token at once share one question, except on Workers, where they cannot. */
  function checkOpaque(token: string, ask: NonNullable<typeof introspect>): Promise<Verdict> {
    const basis = { staleAt: Date.now() + INTROSPECTION_LASTS_MS }
    const verdict = ask(token).then((claims) =>
      typeof claims === 'string'
        ? claims
        : agentIn({ exp: Date.now() / 1000 + INTROSPECTION_LASTS_MS / 1000, ...claims }),
    )
    if (ON_WORKERS) return verdict.then((settled) => verdicts.set(token, { verdict: settled, basis }).verdict)
    verdicts.set(token, { verdict, basis })
    verdict.catch(() => verdicts.delete(token))
    return verdict
  }

  function verdictOn(token: string): Verdict | Promise<Verdict> {
    const known = verdicts.get(token)
    if (known && known.basis.staleAt > Date.now()) return known.verdict
    const claims = unverifiedClaims(token)
    if (claims) return looksMisaddressed(claims) ?? checkJwt(token)
    return introspect && isOpaque(token) ? checkOpaque(token, introspect) : 'it is no JWT, and is not introspected'
  }

  /** Anyone can send a bad token, so each kind of fault is logged only now and then. */
  function report(fault: string, log: Log | undefined): void {
    const kind = fault.split(' ', 3).join(' ')
    if (isDue(kind)) log?.({ level: 'warn', message: `An OAuth token was refused: ${fault}.` })
  }

  return {
    isAddressedToUs(token) {
      if (verdicts.get(token)) return true
      const claims = unverifiedClaims(token)
      return claims ? !looksMisaddressed(claims) : isOpaque(token)
    },

    async verify(token, log) {
      const verdict = await verdictOn(token)
      if (typeof verdict !== 'string' && verdict.expiresAt > Date.now()) return verdict
      report(typeof verdict === 'string' ? verdict : EXPIRED, log)
      return undefined
    },

    explain(token, log) {
      const claims = unverifiedClaims(token)
      const fault = claims && looksMisaddressed(claims)
      if (fault) report(fault, log)
    },

    metadata: (scopes) => resourceMetadata(resource, [authorizationServer], qualified(scopes)),
    metadataPaths: [...new Set([metadataPath, withoutEndSlash(metadataPath), RESOURCE_METADATA])],
    challenge: ({ error, scopes = [] }) => bearerChallenge(metadataUrl, { error, scopes: qualified(scopes) }),
  }
}
