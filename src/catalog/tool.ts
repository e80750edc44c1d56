import type { PathValues } from '../access/authorize.ts'
import type { Bindings } from '../access/principal.ts'
import type { JsonObject } from '../base/json.ts'
import { pathValues } from '../exchange/path-values.ts'
import { FIELDS_SCHEMA, type Fields, parseFields } from '../exchange/result/fields.ts'
import { type Argument, type Signature, signatureOf } from '../exchange/signature.ts'
import { isRead, type Operation, successesOf } from '../openapi/api.ts'
import { boundChoices, boundNames } from './bindings.ts'
import type { Annotations, ToolCuration } from './declarations.ts'
import type { Entry } from './entries.ts'
import { outputOf } from './schema/output.ts'

export const FIELDS = '_fields'

export const FIELDS_OF_WRITE = { ...FIELDS_SCHEMA, description: 'Trims the answer' }
/** So that a model can tell its user beforehand, and does not put the call in a script. */
const HELD_NOTE = "An agent's call waits for a person's approval, and cannot be made in a script."

/** What a list needs to know of a tool, whether it has a route or is composed. */
export interface Listable {
  readonly name: string
  readonly description: string
  readonly annotations: Annotations
  readonly curation: ToolCuration
  readonly signature: Signature
  /** What a caller must be told, where that is more than the notes of the signature. */
  readonly notes?: readonly string[]
  /** Arguments beyond those of the signature. */
  readonly extra: Readonly<Record<string, JsonObject>>
  readonly output?: ReturnType<typeof outputOf>
  /** The arguments that are path parameters, which a binding fills in. */
  readonly inPath: readonly Argument[]
  /** The arguments that a caller with these bindings does not see. */
  hiddenFrom(bind: Bindings): string[]
  /** The values to which several bound ones narrow an argument, by its name. */
  choicesFor?(bind: Bindings): Readonly<Record<string, readonly unknown[]>>
}

export interface FixedArgument {
  readonly argument: Argument
  readonly value: unknown
}

export function annotationsOf(method: string, reads = isRead(method)): Annotations {
  return {
    readOnlyHint: reads,
    destructiveHint: !reads && method !== 'POST',
    idempotentHint: reads || method === 'PUT' || method === 'DELETE',
    openWorldHint: true,
  }
}

/** An operation as a tool. All but its name and rule is worked out on first use, so a large API starts quickly. */
export class Tool implements Entry, Listable {
  readonly name: string
  readonly operation: Operation
  readonly resource: string
  readonly reads: boolean
  readonly rule: Entry['rule']
  readonly ruleForPeople: Entry['rule']
  readonly ruleParts: Entry['ruleParts']
  readonly approval: Entry['approval']
  readonly redacted: Entry['redacted']
  readonly curation: ToolCuration
  readonly skipped = undefined
  /** Arguments that curation holds to one value, and those of them that are in the path. */
  readonly fixed: readonly FixedArgument[] = []
  readonly fixedPath: PathValues = {}
  #signature: Signature | undefined
  #inPath: readonly Argument[] | undefined
  #offersFields: boolean | undefined
  #defaultFields: Fields | undefined
  #output: Listable['output']

  constructor(entry: Entry) {
    const { name, operation, resource, reads, rule, ruleForPeople, ruleParts, approval, redacted, curation } = entry
    this.name = name
    this.operation = operation
    this.resource = resource
    this.reads = reads
    this.approval = approval
    this.rule = rule
    this.ruleForPeople = ruleForPeople
    this.ruleParts = ruleParts
    this.redacted = redacted
    this.curation = curation
    if (!curation.arguments) return
    this.fixed = Object.entries(curation.arguments).flatMap(([key, curated]) => {
      const argument = this.signature.arguments.find((each) => each.name === key)
      const value = typeof curated === 'object' ? curated.value : undefined
      return argument && value !== undefined ? [{ argument, value }] : []
    })
    this.fixedPath = pathValues(this.signature, Object.fromEntries(this.fixed.map((f) => [f.argument.name, f.value])))
  }

  get signature(): Signature {
    this.#signature ??= signatureOf(this.operation)
    return this.#signature
  }

  get inPath(): readonly Argument[] {
    this.#inPath ??= this.signature.arguments.filter((each) => each.in === 'path')
    return this.#inPath
  }

  /** The description without the notes on arguments, which would need the signature. */
  get prose(): string {
    const { key, deprecated } = this.operation
    const summary = this.operation.summary?.trim() ?? ''
    const description = this.operation.description?.trim() ?? ''
    const parts = description.startsWith(summary) ? [description] : [summary, description]
    return (
      (deprecated ? 'Deprecated. ' : '') + (this.curation.description ?? (parts.filter(Boolean).join('\n\n') || key))
    )
  }

  get notes(): readonly string[] {
    return this.approval ? [...this.signature.notes, HELD_NOTE] : this.signature.notes
  }

  get description(): string {
    return [this.prose, ...this.notes].join('\n\n')
  }

  get annotations(): Annotations {
    return { ...annotationsOf(this.operation.method, this.reads), ...this.curation.annotations }
  }

  /** Whether `_fields` is ours here, and not one of the API's own arguments. */
  get offersFields(): boolean {
    this.#offersFields ??=
      (this.curation.fields !== undefined || this.operation.method !== 'HEAD') &&
      !this.signature.arguments.some(({ name }) => name === FIELDS)
    return this.#offersFields
  }

  get defaultFields(): Fields | undefined {
    if (this.curation.fields) this.#defaultFields ??= parseFields(this.curation.fields)
    return this.#defaultFields
  }

  /** Every write takes `_fields`, and lists it briefly, unless it is known to answer with no content. */
  get extra(): Listable['extra'] {
    if (!this.offersFields) return {}
    if (this.curation.fields || this.annotations.readOnlyHint) return { [FIELDS]: FIELDS_SCHEMA }
    const answers = successesOf(this.operation.responses)
    const isSilent =
      answers.length > 0 && answers.every(({ status, contents }) => status === '204' && contents.length === 0)
    return isSilent ? {} : { [FIELDS]: FIELDS_OF_WRITE }
  }

  get output(): Listable['output'] {
    if (this.curation.outputSchema) this.#output ??= outputOf(this.operation)
    return this.#output
  }

  hiddenFrom(bind: Bindings): string[] {
    return [...boundNames(this.signature.arguments, bind), ...this.fixed.map(({ argument }) => argument.name)]
  }

  choicesFor(bind: Bindings): Record<string, unknown[]> {
    return boundChoices(this.signature.arguments, bind)
  }
}
