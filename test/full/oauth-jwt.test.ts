import { createHash } from 'node:crypto'
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose'
import { afterAll, afterEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import { createOAuth } from '../../src/access/oauth.ts'
import { createSurface, memoryStore } from '../../src/index.ts'
import { startOidc } from '../support/oidc.ts'
import { serve } from '../support/servers.ts'
import { bearer, openApp, TRACKER } from '../surface/support.ts'

const resource = 'http://127.0.0.1:8080/mcp'
const scopes = ['issues:read', 'issues:write']
const provider = await startOidc({ resource, scopes })
const { issuer } = provider
afterAll(() => provider.close())
afterEach(() => vi.restoreAllMocks())

const oauthWith = (more = {}) => createOAuth({ issuer, resource, ...more })
const seconds = (ahead) => Math.floor(Date.now() / 1000) + ahead
const skipAhead = (ahead) => vi.spyOn(Date, 'now').mockReturnValue(seconds(ahead) * 1000)
const keyFetches = ({ requests }) => requests.filter((path) => path === '/jwks').length

async function ownProvider() {
  const own = await startOidc({ resource, scopes, tokenSeconds: 3600 })
  onTestFinished(own.close)
  return { own, oauth: oauthWith({ issuer: own.issuer }) }
}

describe('verify', () => {
  const oauth = oauthWith()

  test('accepts the token of a person who signed in through a registered client', async () => {
    const post = async (path, init) => (await fetch(issuer + path, { method: 'POST', ...init })).json()
    const redirect_uri = 'http://127.0.0.1:8081/callback'
    const { client_id } = await post('/reg', {
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ redirect_uris: [redirect_uri], token_endpoint_auth_method: 'none' }),
    })
    const code_verifier = 'v'.repeat(43)
    const query = new URLSearchParams({
      ...{ client_id, redirect_uri, resource, response_type: 'code', scope: 'issues:read' },
      code_challenge: createHash('sha256').update(code_verifier).digest('base64url'),
      code_challenge_method: 'S256',
    })
    const code = (await provider.authorize(`${issuer}/auth?${query}`, 'user-2')).searchParams.get('code')
    const { access_token } = await post('/token', {
      body: new URLSearchParams({ grant_type: 'authorization_code', client_id, redirect_uri, code, code_verifier }),
    })
    expect(await oauth.verify(access_token)).toEqual({
      claims: expect.objectContaining({ client_id }),
      kind: 'agent',
      source: 'oauth',
      subject: 'user-2',
      tokenId: expect.stringMatching(/^oauth_/),
      scopes: ['issues:read'],
      bind: {},
      expiresAt: expect.closeTo(Date.now() + 600_000, -5),
    })
  })

  test('keeps one token id for a client and subject, and no more widely', async () => {
    const tokens = [provider.token(), provider.token(['issues:read'])]
    tokens.push(provider.sign({ sub: 'machine', client_id: 'other' }), provider.sign({ client_id: 'machine' }))
    const ids = await Promise.all(tokens.map(async (token) => (await oauth.verify(await token)).tokenId))
    expect(ids[0]).toBe(ids[1])
    expect(new Set(ids).size).toBe(3)
  })

  test.each([
    ['another audience', { aud: 'http://127.0.0.1:8080/other' }],
    ['no audience', { aud: undefined }],
    ['another issuer', { iss: `${issuer}/other` }],
    ['an issuer with one more slash', { iss: `${issuer}/` }],
    ['no expiry', { exp: undefined }],
    ['an expiry just past', { exp: seconds(-1) }],
    ['a start in the future', { nbf: seconds(300) }],
    ['no subject', { sub: undefined }],
    ['a key that its holder must prove', { cnf: { jkt: 'thumbprint' } }],
    ['the marks of an ID token', { at_hash: 'hash' }, { typ: 'JWT' }],
    ['another type', {}, { typ: 'logout+jwt' }],
  ])('refuses a token with %s', async (_name, claims, header = {}) => {
    expect(await oauth.verify(await provider.sign(claims, header))).toBeUndefined()
  })

  test('refuses unsigned, symmetric and altered tokens', async () => {
    const claims = { iss: issuer, aud: resource, sub: 'user-1', exp: seconds(60) }
    const [header, , signature] = (await provider.sign({})).split('.')
    const tokens = [
      new UnsecuredJWT(claims).encode(),
      await new SignJWT(claims).setProtectedHeader({ alg: 'HS256' }).sign(new Uint8Array(32)),
      [header, (await provider.sign({ sub: 'root' })).split('.')[1], signature].join('.'),
      'a.b.c',
    ]
    expect(await Promise.all(tokens.map((token) => oauth.verify(token)))).toEqual(tokens.map(() => undefined))
  })

  test('accepts what other providers send: a plain type, scp, several audiences, a fast clock', async () => {
    const token = await provider.sign({ scp: scopes, aud: ['other', 'api'], nbf: seconds(5) }, { typ: 'JWT' })
    expect(await oauthWith({ audience: ['api'] }).verify(token)).toMatchObject({ scopes })
    expect(await oauth.verify(token)).toBeUndefined()
  })

  test('stops accepting a token that it has seen, once that expires', async () => {
    const token = await provider.sign({ exp: seconds(20) })
    expect(await oauth.verify(token)).toMatchObject({ subject: 'user-1' })
    skipAhead(21)
    expect(await oauth.verify(token)).toBeUndefined()
  })
})

describe('claims', () => {
  const paths = { subject: 'user.id', scopes: 'may', roles: 'https://example.com/app.roles', permissions: 'perms' }
  const oauth = oauthWith({ claims: { ...paths, bind: { ws: 'https://example.com/org' } } })
  const claims = {
    user: { id: 7 },
    may: 'issues:read  chat:write',
    scope: '*',
    perms: 'issues.create issues.close',
    'https://example.com/app': { roles: ['Team lead', 5] },
    'https://example.com/org': 'acme',
  }

  test('are read from dotted paths, and from names that hold dots', async () => {
    expect(await oauth.verify(await provider.sign(claims))).toMatchObject({
      subject: '7',
      scopes: ['issues:read', 'chat:write'],
      bind: { ws: 'acme' },
      claimed: { roles: ['Team lead'], permissions: ['issues.create', 'issues.close'] },
    })
  })

  test.each([[undefined], [null], [''], [['acme']], [2 ** 60]])('refuse a token whose binding is %j', async (org) => {
    expect(await oauth.verify(await provider.sign({ ...claims, 'https://example.com/org': org }))).toBeUndefined()
  })

  test('grant no role unless a claim is named for it', async () => {
    expect(await oauthWith().verify(await provider.sign({ roles: ['admin'] }))).not.toHaveProperty('claimed')
  })
})

describe('keys', () => {
  test('a new key works at once, and a retired one stops', async () => {
    const { own, oauth } = await ownProvider()
    const old = await own.token()
    expect(await oauth.verify(old)).toMatchObject({ subject: 'machine' })
    await own.rotateKeys({ retire: true })
    expect(await oauth.verify(await own.token())).toMatchObject({ subject: 'machine' })
    expect(await oauth.verify(old)).toBeUndefined()
  })

  test('a retired key stops within five minutes even if no new token comes', async () => {
    const { own, oauth } = await ownProvider()
    const old = await own.token()
    expect(await oauth.verify(old)).toMatchObject({ subject: 'machine' })
    await own.rotateKeys({ retire: true })
    skipAhead(302)
    expect(await oauth.verify(old)).toBeUndefined()
  })

  test('many tokens with unknown keys share one fetch', async () => {
    const { own, oauth } = await ownProvider()
    await oauth.verify(await own.token())
    const tokens = await Promise.all(Array.from({ length: 30 }, (_, at) => own.sign({}, { kid: `key-${at}` })))
    expect(await Promise.all(tokens.map((token) => oauth.verify(token)))).toEqual(tokens.map(() => undefined))
    expect(keyFetches(own)).toBe(2)
  })

  test('a token without a key id is tried against each key', async () => {
    const { own, oauth } = await ownProvider()
    const token = await own.sign({}, { kid: undefined })
    await own.rotateKeys()
    expect(await oauth.verify(token)).toMatchObject({ subject: 'user-1' })
  })

  test('a provider that is down matters only once its keys are stale', async () => {
    const { own, oauth } = await ownProvider()
    const [first, second] = [await own.token(), await own.token()]
    await oauth.verify(first)
    own.close()
    expect(await oauth.verify(second)).toMatchObject({ subject: 'machine' })
    skipAhead(302)
    await expect(oauth.verify(first)).rejects.toMatchObject({ code: 'UNAVAILABLE' })
  })
})

describe('discovery', () => {
  async function plainProvider() {
    const { publicKey, privateKey } = await generateKeyPair('ES256')
    const pages = { '/keys': { keys: [await exportJWK(publicKey)] } }
    const { url } = await serve(({ url }, response) =>
      response.writeHead(pages[url] ? 200 : 404).end(JSON.stringify(pages[url])),
    )
    const issuer = `${url}/tenant`
    const token = await new SignJWT({ iss: issuer, aud: resource, sub: 'user-1', exp: seconds(60) })
      .setProtectedHeader({ alg: 'ES256' })
      .sign(privateKey)
    return { pages, issuer, token, jwks_uri: `${url}/keys` }
  }

  test('finds RFC 8414 metadata, also after a failure', async () => {
    const { pages, issuer, token, jwks_uri } = await plainProvider()
    const oauth = oauthWith({ issuer })
    await expect(oauth.verify(token)).rejects.toThrow(/publishes no metadata/)
    pages['/.well-known/oauth-authorization-server/tenant'] = { issuer, jwks_uri }
    expect(await oauth.verify(token)).toMatchObject({ subject: 'user-1' })
  })

  test('is skipped when jwksUri is set', async () => {
    const { pages, issuer, token, jwks_uri: jwksUri } = await plainProvider()
    expect(await oauthWith({ issuer, jwksUri }).verify(token)).toMatchObject({ subject: 'user-1' })
    pages['/keys'] = { keys: 'none' }
    await expect(oauthWith({ issuer, jwksUri }).verify(token)).rejects.toThrow(/no JSON Web Key Set/)
  })

  test('names the issuer that the provider claims, when the setting differs', async () => {
    await expect(oauthWith({ issuer: `${issuer}/` }).verify(await provider.token())).rejects.toMatchObject({
      code: 'UNAVAILABLE',
      message: expect.stringContaining(`calls itself "${issuer}"`),
    })
  })
})

test('recognises only JWTs that name the issuer and the audience, without asking the provider', async () => {
  const tokens = [
    await provider.sign({}),
    await provider.sign({ iss: 'app' }),
    'session-123',
    'a.b.c',
    'a.bnVsbA.c',
    '',
  ]
  const asked = provider.requests.length
  expect(tokens.map(oauthWith().isAddressedToUs)).toEqual([true, false, false, false, false, false])
  expect(provider.requests).toHaveLength(asked)
})

test('describes the resource as RFC 9728 says', () => {
  const oauth = oauthWith()
  const root = '/.well-known/oauth-protected-resource'
  expect(oauth.metadata([...scopes, 'offline_access'])).toEqual({
    resource,
    authorization_servers: [issuer],
    bearer_methods_supported: ['header'],
    scopes_supported: scopes,
  })
  expect(oauth.metadata([])).not.toHaveProperty('scopes_supported')
  expect(oauth.metadataPaths).toEqual([`${root}/mcp`, root])
  expect(oauth.challenge({})).toBe(`Bearer resource_metadata="http://127.0.0.1:8080${root}/mcp"`)
  expect(oauthWith({ resource: 'http://localhost:1/' }).challenge({})).toBe(
    `Bearer resource_metadata="http://localhost:1${root}"`,
  )
})

test('a challenge keeps odd text inside its quotes', () => {
  const oauth = oauthWith({ resource: 'http://localhost:1/a"b?c=\\' })
  const metadata = 'resource_metadata="http://localhost:1/.well-known/oauth-protected-resource/a%22b?c=\\\\"'
  expect(oauth.challenge({})).toBe(`Bearer ${metadata}`)
  expect(oauth.challenge({ error: 'insufficient_scope', scopes: [...scopes, 'a", b="c', 'a\r\nb', 'قراءة'] })).toBe(
    `Bearer error="insufficient_scope", scope="issues:read issues:write", ${metadata}`,
  )
})

test.each([
  [{ issuer: 'http://login.example' }, 'oauth.issuer must be an https URL'],
  [{ issuer: 'https://login.example?tenant=1' }, 'oauth.issuer must have no query'],
  [{ resource: '/mcp' }, 'oauth.resource'],
  [{ resource: 'https://api.example/mcp#' }, 'oauth.resource'],
  [{ jwksUri: 'http://login.example/keys' }, 'oauth.jwksUri'],
  [{ audience: [] }, 'oauth.audience'],
  [{ claims: { binds: {} } }, 'Did you mean "bind"?'],
  [{ claims: { bind: 'org' } }, 'oauth.claims.bind'],
  [{ claims: { bind: { ws: undefined } } }, 'oauth.claims.bind.ws'],
])('refuses the options %j', (options, message) => {
  expect(() => createSurface({ store: memoryStore(), oauth: { issuer, resource, ...options } })).toThrow(
    expect.objectContaining({ code: 'INVALID_CONFIGURATION', message: expect.stringContaining(message) }),
  )
})

test("a change of other settings keeps the provider's keys", async () => {
  const app = openApp(TRACKER, { oauth: { issuer, resource } })
  const read = async () => (await app.http(bearer(await provider.sign({ scope: '*' })), 'GET /w/a/issues')).status
  expect(await read()).toBe(200)
  const asked = provider.requests.length
  app.surface.compose({ name: 'flow', description: 'Flow', steps: [{ tool: 'get_status' }] })
  expect([await read(), provider.requests.length]).toEqual([200, asked])
})
