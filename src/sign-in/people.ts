import { authorize, ruleOf } from '../access/authorize.ts'
import { joinGrants, NO_GRANTS, OPERATOR } from '../access/grants.ts'
import { claimAt, identifierOf, nameIn, namesOf, wordsOf } from '../access/oauth-claims.ts'
import type { Person, Principal } from '../access/principal.ts'
import { ACCOUNT } from '../accounts/accounts.ts'
import { parseDuration } from '../base/duration.ts'
import { SurfaceError } from '../base/errors.ts'
import type { JsonObject } from '../base/json.ts'
import { grantsOf } from '../catalog/rules.ts'
import type { Environment, Settings } from '../settings/settings.ts'
import { bareIssuer, type SignInOptions } from './options.ts'
import { putRecord } from './put-record.ts'

// No session, token or connection holds a copy of a person's claims. There is one record of their last sign-in, which
// each call reads, so a newer sign-in or a change of the configuration holds for all of them at once.

interface LastSignIn {
  readonly claims: JsonObject
  readonly at: number
}

export const PERSON = 'person'
const DEFAULT_MAX_AGE = '30d'
const MOST_SEARCHED = 1000
const SUBJECT = /^\P{Cc}{1,256}$/u

/** A group that someone named `*` at the provider must not stand for every role. */
const literal = (names: string[]) => names.filter((name) => name !== '*')

function withClaims<P extends Principal>(principal: P, claims: JsonObject, { claims: paths = {} }: SignInOptions): P {
  const roles = paths.roles ? literal(namesOf(claimAt(claims, paths.roles))) : []
  const permissions = paths.permissions ? literal(wordsOf(claimAt(claims, paths.permissions))) : []
  return { ...principal, claims, claimed: { roles, permissions } }
}

function isAllowedIn(person: Person, { allow }: SignInOptions, settings: Settings): boolean {
  const { subjects = {}, roles = {} } = settings
  if (allow === 'everyone' || (!allow && Object.hasOwn(subjects, person.subject))) return true
  const rule = ruleOf(grantsOf([allow ?? { role: { any: Object.keys(roles) } }]))
  return authorize({ principal: person, grants: joinGrants(person, NO_GRANTS, settings) }, rule, {}).allowed
}

/** The principal with its subject's claims, or nobody. A subject who never signed in, such as a service, has none. */
export async function asLastSignedIn(environment: Environment, signIn: SignInOptions, principal: Principal) {
  const { subject } = principal
  const record = await environment.store.records.get<LastSignIn>(PERSON, subject).catch((error) => {
    throw environment.unavailable('The store', error)
  })
  if (!record) return principal.kind === 'agent' ? principal : undefined
  const { claims, at } = record.value
  const isRecent = Date.now() < at + (parseDuration(signIn.maxAge ?? DEFAULT_MAX_AGE) as number)
  if (!isRecent || bareIssuer(claims.iss) !== bareIssuer(signIn.issuer)) return undefined
  const known = withClaims(principal, claims, signIn)
  return isAllowedIn({ ...known, kind: 'person' }, signIn, environment.settings) ? known : undefined
}

export const nameOfPerson = async ({ store }: Environment, subject: string): Promise<string | undefined> =>
  nameIn((await store.records.get<LastSignIn>(PERSON, subject))?.value.claims)

/** A hint for one who gave a person's name, where the provider's subjects are numbers. */
export async function subjectsNamed({ store }: Environment, name: string): Promise<string> {
  const people = await store.records.list<LastSignIn>({ kind: PERSON, limit: MOST_SEARCHED })
  const subjects = people.flatMap(({ id, value }) => (nameIn(value.claims) === name ? JSON.stringify(id) : []))
  return subjects.length > 0 ? ` That is the name of the subject ${subjects.join(' and ')}.` : ''
}

/** Notes a sign-in, and gives the person. Throws FORBIDDEN for one who may not come in. */
export async function admit({ store, settings, log }: Environment, signIn: SignInOptions, claims: JsonObject) {
  const subject = subjectOf(claims, signIn)
  const name = nameIn(claims) ?? subject
  const person = withClaims<Person>({ kind: 'person', subject, name }, claims, signIn)
  const refuse = (reason: string, remedy: string) => {
    log({ level: 'warn', message: `The sign-in of the subject ${JSON.stringify(subject)} was refused. ${remedy}` })
    return new SurfaceError('FORBIDDEN', `${reason} Ask whoever runs this gateway: its log says what to do.`)
  }
  const isAllowed = isAllowedIn(person, signIn, settings)
  const couldInherit = isChosen(signIn) && (await store.records.count({ kind: ACCOUNT, owner: subject })) > 0
  await putRecord<LastSignIn>(store.records, { kind: PERSON, id: subject, owner: subject }, (last) => {
    // A user name or an address can pass to someone else, who must not inherit its tokens and accounts.
    // Nor may anyone name themselves after a service that has linked its key.
    if (last ? bareIssuer(last.claims.iss) !== bareIssuer(claims.iss) || last.claims.sub !== claims.sub : couldInherit)
      throw refuse(
        `The name ${subject} belongs to another account here.`,
        'Another account had that name. To free it: DELETE /_surface/people/{subject}.',
      )
    // Whoever has lost their place loses their tokens' too. A stranger leaves nothing behind.
    return last || isAllowed ? { claims, at: Date.now() } : undefined
  })
  if (isAllowed) return person
  const remedy = signIn.allow
    ? 'They do not meet signIn.allow.'
    : 'List them under "subjects", or one of their roles under "roles", or set signIn.allow.'
  throw refuse(`${name} has no access here.`, `Its roles are ${JSON.stringify(person.claimed?.roles)}. ${remedy}`)
}

/** Whether people may be able to choose their subject. An address counts only once it is verified. */
const isChosen = ({ claims }: SignInOptions) => !['sub', 'email'].includes(claims?.subject ?? 'sub')

function subjectOf(claims: JsonObject, signIn: SignInOptions): string {
  const path = signIn.claims?.subject ?? 'sub'
  const subject = identifierOf(claimAt(claims, path))
  if (!subject || !SUBJECT.test(subject) || subject === OPERATOR)
    throw new SurfaceError('FORBIDDEN', `The provider gave no usable "${path}", which signIn.claims.subject names.`)
  // Cognito gives the flag as text.
  if (path === 'email' && String(claims.email_verified) !== 'true')
    throw new SurfaceError('FORBIDDEN', 'The provider has not verified your email address.')
  return subject
}
