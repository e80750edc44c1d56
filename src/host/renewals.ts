import { Secrets } from '../pipeline/secrets.ts'
import type { RelayedResponse } from '../pipeline/source.ts'

// An app may answer with a new credential for the user whom an agent acts as. `user` is what `actAs` gave.

type Headers = Readonly<Record<string, string>>
type Answered = Pick<RelayedResponse, 'headers'>

const RENEWAL = /authorization|token|jwt|session|cookie|secret|api-?key/
const OF_PAGING_OR_QUOTAS = /page|next|continuation|cursor|sync|rate-?limit/
const SIGNS_IN = /auth|token|jwt|sess|sid\b|remember|key|secret|(?<!last[-_]?)(?:access|refresh)/i
/** A credential under a new name is at least this long. A preference or a count is seldom so. */
const SHORTEST_UNKNOWN = 16

const isRenewal = (name: string, user: Headers) =>
  name in user || (RENEWAL.test(name) && !OF_PAGING_OR_QUOTAS.test(name))

export const withoutRenewals = <T extends Answered>(response: T, user: Headers): T => ({
  ...response,
  headers: Object.fromEntries(Object.entries(response.headers).filter(([name]) => !isRenewal(name, user))),
})

/** The user's credential, and those that the app sent in its place, since a body may repeat either. */
export function secretsOf(user: Headers, { headers }: Answered): Secrets {
  const renewed = Object.entries(headers)
    .filter(([name]) => isRenewal(name, user))
    .flatMap(([name, values = []]) => [values].flat().map((value) => credentialIn(name, value, user)))
  return Secrets.in([user, ...renewed.filter((each) => each !== undefined)])
}

/** As a request would carry it. Masking any other value would corrupt the data that it is part of. */
function credentialIn(header: string, value: string, user: Headers): Headers | undefined {
  if (header.startsWith('set-cookie')) return cookieIn(value, user)
  // An id names a thing, such as a checkout's session, unless the app knows its user by it.
  const isId = header.endsWith('-id') && !/^(?:x-)?session-id$/.test(header)
  const [bare = ''] = value.split(';')
  return header in user || (bare.length >= SHORTEST_UNKNOWN && !isId) ? { [header]: bare } : undefined
}

function cookieIn(line: string, { cookie: sent = '' }: Headers): Headers | undefined {
  const [cookie = '', name = '', value = ''] = /^([^=;]*)=([^;]*)/.exec(line) ?? []
  const wasSent = sent.split(';').some((pair) => pair.trim().startsWith(`${name}=`))
  const looksLikeOne = SIGNS_IN.test(name) || /;\s*httponly/i.test(line) || value.startsWith('eyJ')
  return wasSent || (looksLikeOne && value.length >= SHORTEST_UNKNOWN) ? { cookie } : undefined
}
