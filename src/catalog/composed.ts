import type { JsonObject } from '../base/json.ts'
import { didYouMean } from '../base/nearest.ts'
import type { Argument } from '../exchange/signature.ts'
import { boundChoices, boundNames } from './bindings.ts'
import { composedInput } from './composed-input.ts'
import type { CodedComposition, Composition } from './composition.ts'
import { type Annotations, descriptionOf, type ToolCuration } from './declarations.ts'
import { runSteps, stepFaults } from './steps.ts'
import { FIELDS, FIELDS_OF_WRITE, type Listable, type Tool } from './tool.ts'

const HELD_NOTE = "It has a step that needs a person's approval, so an agent's call waits for that."

/** A workflow over tools. It has no rule of its own: a caller must pass that of every step. */
export interface Workflow extends Listable {
  readonly resource: string
  readonly steps: readonly Tool[]
  /** Turns arguments that fit the signature into the input of `run`. Rejects with INVALID_ARGUMENTS. */
  parse(args: JsonObject): Promise<JsonObject>
  readonly run: CodedComposition['run']
}

/** Resolves a composition against the tools, adding what is wrong with it to `faults`. */
export function composeTool(
  composition: Composition,
  tools: ReadonlyMap<string, Tool>,
  faults: string[],
  warn: (message: string) => void,
): Workflow {
  const { name, title, description, pick = {}, pinned = true } = composition
  const declared = 'steps' in composition ? composition.steps : undefined
  const coded = 'run' in composition ? composition : undefined
  if (Boolean(declared) === (typeof coded?.run === 'function')) faults.push('give either "steps", or "uses" and "run".')
  const uses = [...new Set(declared?.map(({ tool }) => tool) ?? coded?.uses ?? [])]
  if (coded && uses.length === 0) faults.push('"uses" must name at least one tool.')
  const steps = uses.flatMap((used) => tools.get(used) ?? [])
  for (const used of uses.filter((each) => !tools.has(each)))
    faults.push(`there is no tool ${JSON.stringify(used)}.${didYouMean(used, tools.keys())}`)

  const picked = pickArguments(pick, uses, tools, faults)
  const { signature, parse } = composedInput(composition, picked, faults, warn)
  const inputs = signature.arguments.map(({ wireName }) => wireName)
  if (declared) faults.push(...stepFaults(declared, inputs, tools))

  const confirm = composition.confirm || steps.some(({ curation }) => curation.confirm)
  const curation: ToolCuration = { title, confirm, pinned }
  const inPath = [...picked.values()].filter((each) => each.in === 'path')
  return {
    name,
    description: steps.some(({ approval }) => approval) ? `${description}\n\n${HELD_NOTE}` : description,
    annotations: { ...annotationsOfAll(steps), ...composition.annotations },
    curation,
    signature,
    extra: inputs.includes(FIELDS) ? {} : { [FIELDS]: FIELDS_OF_WRITE },
    resource: 'workflows',
    steps,
    inPath,
    parse,
    run: (input, context) => (declared ? runSteps(declared, input, context) : coded?.run(input, context)),
    hiddenFrom: (bind) => boundNames(inPath, bind),
    choicesFor: (bind) => boundChoices(inPath, bind),
  }
}

function annotationsOfAll(steps: readonly Tool[]): Annotations {
  const readOnlyHint = steps.every(({ annotations }) => annotations.readOnlyHint)
  const destructiveHint = steps.some(({ annotations }) => annotations.destructiveHint)
  return { readOnlyHint, destructiveHint, idempotentHint: readOnlyHint, openWorldHint: true }
}

/** The arguments that `pick` takes from the tools in `uses`, by name. */
export function pickArguments(
  pick: NonNullable<Composition['pick']>,
  uses: readonly string[],
  tools: ReadonlyMap<string, Listable>,
  faults: string[],
): Map<string, Argument> {
  const picked = new Map<string, Argument>()
  for (const [from, names] of Object.entries(pick)) {
    if (!uses.includes(from)) faults.push(`it picks from ${from}, which it does not use.${didYouMean(from, uses)}`)
    const tool = tools.get(from)
    if (!tool) continue
    const fixed = tool.hiddenFrom({})
    // A composed tool's signature has its path values as fields, which no binding fills in.
    const offered = new Map([...tool.signature.arguments, ...tool.inPath].map((argument) => [argument.name, argument]))
    for (const name of names) {
      const argument = offered.get(name)
      const description = descriptionOf(tool.curation.arguments?.[name])
      if (!argument) faults.push(`${from} has no argument ${JSON.stringify(name)}.${didYouMean(name, offered.keys())}`)
      else if (fixed.includes(name)) faults.push(`${from} holds ${JSON.stringify(name)} to a fixed value.`)
      else if (picked.has(name)) faults.push(`${JSON.stringify(name)} is picked twice. Pick it from one tool.`)
      else picked.set(name, { ...argument, description: description ?? argument.description })
    }
  }
  return picked
}
