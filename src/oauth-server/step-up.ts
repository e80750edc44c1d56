import { digest } from '../base/platform.ts'
import type { Pipeline } from '../pipeline/capability.ts'
import type { RecordTable, StoredToken } from '../stores/store.ts'
import { findAccess } from './access-tokens.ts'

// A client that comes back for more scopes does not say which connection it has, and one client id may serve many
// devices. So the challenge that sends it back is remembered for a while.

interface StepUp {
  /** That of the connection's row. */
  readonly hash: string
  /** Those of the challenge. */
  readonly scopes: readonly string[]
  /** When the challenge was sent, until a refresh has been turned away for it. */
  readonly challengedAt?: number | undefined
}

const STEP_UP = 'oauth-step-up'
const REMEMBERED_MS = 10 * 60_000
const AT_ONCE_MS = 5000

type Pair = Pick<StoredToken, 'client' | 'subject'>

const idOf = ({ client, subject }: Pair) => digest(JSON.stringify([client, subject]))

export const findStepUp = (records: RecordTable, row: Pair) => records.get<StepUp>(STEP_UP, idOf(row))

export const forgetStepUp = (records: RecordTable, row: Pair) => records.delete({ kind: STEP_UP, id: idOf(row) })

export async function rememberStepUp({ store }: Pipeline, accessToken: string, scopes: string[]): Promise<void> {
  const access = await findAccess(store, accessToken)
  const row = access && (await store.tokens.byHash(access.hash))
  // A token that the client itself narrowed is widened by a refresh.
  if (!row || access?.scopes) return
  const now = Date.now()
  const value: StepUp = { hash: row.hash, scopes, challengedAt: now }
  await forgetStepUp(store.records, row)
  await store.records.insert({ kind: STEP_UP, id: idOf(row), owner: null, value, expiresAt: now + REMEMBERED_MS })
}

/**
 * True, once, for the refresh with which version 1 of the official SDK answers a challenge. It asks the person only if
 * that refresh fails, and a refresh can never add the scopes that it needs.
 */
export async function answersChallenge(records: RecordTable, row: StoredToken): Promise<boolean> {
  const record = await findStepUp(records, row)
  if (record?.value.hash !== row.hash || Date.now() - (record.value.challengedAt ?? 0) > AT_ONCE_MS) return false
  return (await records.replace({ ...record, value: { ...record.value, challengedAt: undefined } })) !== undefined
}
