import { type Rule, ruleOf } from '../../access/authorize.ts'
import { successContentsOf } from '../../openapi/api.ts'
import { propertiesIn } from '../../openapi/properties.ts'
import { type CurationOptions, listFrom } from '../declarations.ts'
import { grantsOf } from '../rules.ts'
import { type Named, selects } from '../selectors.ts'

/** An agent's call waits until a person approves it. */
export interface Approval {
  /** What the approver must meet. Without it, the token's owner decides. */
  readonly by: Rule | undefined
}

export function approvalOf(named: Named, { approve }: CurationOptions): Approval | undefined {
  const matching = listFrom(approve).filter((rule) => selects(rule, named))
  if (matching.length === 0) return undefined
  const approvers = matching.flatMap(({ by }) => by ?? [])
  const { pathParameters } = named.operation
  return { by: approvers.length > 0 ? ruleOf({ ...grantsOf(approvers), pathParameters }) : undefined }
}

export function redactedBy(named: Named, { redact }: CurationOptions): string[] {
  const configured = listFrom(redact).flatMap((rule) => (selects(rule, named) ? listFrom(rule.fields) : []))
  return [...new Set([...configured, ...named.operation.redactedFields])].sort()
}

/**
 * An agent that reads a record and puts it back must drop or invent the fields that it never saw. This is what its user
 * is asked first, where `put` takes a field that is withheld from the answer of one of `gets`.
 */
export function overwriteQuestion(put: Named, gets: readonly Named[], options: CurationOptions): string | false {
  const withheld = new Set(gets.flatMap((get) => withheldFrom(get, options)))
  if (withheld.size === 0) return false
  const unseen = [...propertiesIn(put.operation.body?.contents ?? [])]
    .filter(([name, { readOnly, writeOnly }]) => !readOnly && !writeOnly && withheld.has(name.toLowerCase()))
    .map(([name]) => name)
  const fields = [...new Set(unseen)].sort().join(', ')
  return fields !== '' && `This may erase or replace what the agent cannot see: ${fields}. Go ahead?`
}

/** In lower case, the redacted fields that its answer declares, or all of them if it declares no field. */
function withheldFrom(get: Named, options: CurationOptions): string[] {
  const redacted = redactedBy(get, options).map((field) => field.toLowerCase())
  if (redacted.length === 0) return redacted
  const answered = new Set(Array.from(propertiesIn(successContentsOf(get.operation)), ([name]) => name.toLowerCase()))
  return answered.size === 0 ? redacted : redacted.filter((field) => answered.has(field))
}
