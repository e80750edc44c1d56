import { didYouMean } from '../../base/nearest.ts'
import type { Content, Operation } from '../../openapi/api.ts'
import { propertiesIn } from '../../openapi/properties.ts'
import { type CurationOptions, listFrom } from '../declarations.ts'

/** A list, a pattern, a pointer or a dotted path. Names such as `@odata.id` and `example.com/key` are none of these. */
const IS_NO_NAME = /[,*[]|^[\s/]|\s$|^[^@/:]*\.[^@/:]*$/

/**
 * A name in `redact` that no answer has would withhold nothing, and nobody would notice. Documents are often incomplete,
 * so one that is not declared is a fault only if it does not look like a name.
 */
export function* redactionFaults(
  { redact }: CurationOptions,
  operations: readonly Operation[],
  warn: (message: string) => void,
): Generator<string> {
  const unseen = new Map(
    listFrom(redact).flatMap(({ fields }) => listFrom(fields).map((field) => [field.toLowerCase(), field])),
  )
  if (unseen.size === 0) return
  const declared = new Set<string>()
  for (const [name] of propertiesIn(answersOf(operations))) {
    declared.add(name)
    if (unseen.delete(name.toLowerCase()) && unseen.size === 0) return
  }
  for (const field of unseen.values()) {
    const unknown = `redact: no answer in the document has a field named ${JSON.stringify(field)}.`
    const near = didYouMean(field, declared)
    if (IS_NO_NAME.test(field))
      yield `${unknown}${near} Give each field by its own name, without a path or a wildcard: it is found at any depth. If this is its name, declare it with an overlay.`
    else if (near) warn(unknown + near)
  }
}

function* answersOf(operations: readonly Operation[]): Generator<Content> {
  for (const { responses } of operations) for (const { contents } of responses) yield* contents
}
