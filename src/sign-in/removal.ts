import { reachesEveryone } from '../access/delegation.ts'
import { MANAGE_TOKENS } from '../access/scopes.ts'
import { ACCOUNT } from '../accounts/accounts.ts'
import { SurfaceError } from '../base/errors.ts'
import { couldIssue } from '../identity/issuing.ts'
import { tokensOf } from '../identity/tokens.ts'
import type { Call } from '../pipeline/capability.ts'
import { PERSON, subjectsNamed } from './people.ts'
import { SESSION } from './sessions.ts'

/** Gives the ids of the tokens that went with them. */
export async function removePerson({ pipeline, actor }: Call, subject: string): Promise<string[]> {
  const { records, tokens } = pipeline.store
  if (!reachesEveryone(actor, MANAGE_TOKENS))
    throw new SurfaceError('FORBIDDEN', `Removing a person needs the permission ${MANAGE_TOKENS}.`)
  const issued = await tokens.list({ subject })
  // A name that was mistyped, or given for a subject, must not pass for a person who has been shut out.
  if (
    issued.length === 0 &&
    !(await records.get(PERSON, subject)) &&
    !(await records.count({ kind: ACCOUNT, owner: subject }))
  )
    throw new SurfaceError(
      'NOT_FOUND',
      `Nobody here has the subject ${JSON.stringify(subject)}.${await subjectsNamed(pipeline, subject)}`,
    )
  for (const token of issued) {
    const { allowed, reason } = await couldIssue(pipeline, actor, token)
    if (!allowed && token.revokedAt === null)
      throw new SurfaceError('FORBIDDEN', `Nobody removes a person whose tokens they could not issue. ${reason}`)
  }
  // In this order, since a token whose subject is forgotten would pass for a service's.
  await records.delete({ kind: SESSION, owner: subject })
  const revoked = await tokensOf(pipeline).revokeAll(subject)
  await records.delete({ kind: ACCOUNT, owner: subject })
  await records.delete({ kind: PERSON, id: subject })
  return revoked
}
