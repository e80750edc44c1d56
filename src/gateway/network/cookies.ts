import { parseSetCookie } from 'cookie'
import type { Principal } from '../../access/principal.ts'
import { BoundedMap } from '../../base/bounded-map.ts'
import type { ApiResponse } from '../../exchange/message.ts'
import { withoutQuery } from '../../http/message.ts'
import { type Secrets, secretsIn } from '../../pipeline/secrets.ts'
import type { Credential } from '../credential.ts'

const MOST_JARS = 2000
const MOST_COOKIES = 50
/** Servers commonly refuse a longer header line. */
const JAR_BYTES = 8000
const COOKIE_BYTES = 4096

interface Cookie {
  readonly name: string
  readonly pair: string
  readonly path: string
  readonly expiresAt: number
}

/** RFC 6265, 5.1.4. */
const covers = ({ path }: Cookie, asked: string) =>
  asked.startsWith(path) && (path.endsWith('/') || asked.length === path.length || asked[path.length] === '/')

const sentOf = ({ headers, query }: Credential) => JSON.stringify([headers, query])

/** One caller's cookies. They only ever return to the origin that set them, so Domain and Secure have nothing to add. */
export class Jar {
  /** Oldest first. */
  #cookies: readonly Cookie[] = []
  #secrets: Secrets
  readonly #ofCredential: Secrets
  readonly #openedWith: string

  constructor(credential: Credential) {
    this.#secrets = this.#ofCredential = credential.secrets
    this.#openedWith = sentOf(credential)
  }

  /** A session must not outlive the credential that opened it, which may have been another account's. */
  isFor(credential: Credential): boolean {
    return sentOf(credential) === this.#openedWith
  }

  /** The Cookie header for a request, or nothing. */
  headersFor(target: string): Record<string, string> {
    const path = withoutQuery(target)
    const now = Date.now()
    const due = this.#cookies.filter((cookie) => cookie.expiresAt > now && covers(cookie, path))
    due.sort((a, b) => b.path.length - a.path.length)
    return due.length > 0 ? { cookie: due.map(({ pair }) => pair).join('; ') } : {}
  }

  /** Those of the credential and of the cookies. */
  get secrets(): Secrets {
    return this.#secrets
  }

  /** Keeps an answer's cookies. Returns their secrets, since the same answer may echo them. */
  take(target: string, headers: ApiResponse['headers']): string[] {
    const lines = [headers['set-cookie'] ?? []].flat().slice(-MOST_COOKIES)
    const taken = lines.flatMap((line) => cookieIn(line, target) ?? [])
    if (taken.length === 0) return []
    const now = Date.now()
    const latest = new Map([...this.#cookies, ...taken].map((cookie) => [`${cookie.name};${cookie.path}`, cookie]))
    const kept = [...latest.values()].filter(({ expiresAt }) => expiresAt > now).slice(-MOST_COOKIES)
    while (kept.reduce((bytes, { pair, path }) => bytes + pair.length + path.length + 1, 0) > JAR_BYTES) kept.shift()
    this.#cookies = kept
    this.#secrets = this.#ofCredential.with(secretsOf(kept))
    return secretsOf(taken.filter(({ expiresAt }) => expiresAt > now))
  }
}

const secretsOf = (cookies: readonly Cookie[]) => secretsIn({ cookie: cookies.map(({ pair }) => pair).join('; ') })

function cookieIn(line: string, target: string): Cookie | undefined {
  if (line.length > COOKIE_BYTES) return undefined
  // The value goes back exactly as it came.
  const { name, value = '', path, maxAge, expires } = parseSetCookie(line, { decode: (text) => text })
  if (!name) return undefined
  const asked = withoutQuery(target)
  return {
    name,
    pair: `${name}=${value}`,
    path: path?.startsWith('/') ? path : asked.slice(0, asked.lastIndexOf('/')) || '/',
    expiresAt: maxAge === undefined ? (expires?.getTime() ?? Number.POSITIVE_INFINITY) : Date.now() + maxAge * 1000,
  }
}

/** The jars of one API: one for each token, and for each person. Those that went longest unused are forgotten. */
export class Jars {
  readonly #jars = new BoundedMap<string, Jar>(MOST_JARS)

  of(principal: Principal, credential: Credential): Jar {
    const token = principal.kind === 'agent' && [principal.source, principal.tokenId, principal.bind]
    const key = JSON.stringify([principal.subject, token])
    const jar = this.#jars.get(key)
    return jar?.isFor(credential) ? jar : this.#jars.set(key, new Jar(credential))
  }
}
