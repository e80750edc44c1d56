import { SurfaceError } from '../../base/errors.ts'
import { BYTES_PER_TOKEN, describedAt } from '../../catalog/listing.ts'
import { ANSWER, signaturesOf, typeAt } from '../../catalog/schema/typescript/signatures.ts'
import { closedObject } from '../../catalog/settings-schema.ts'
import type { Call } from '../../pipeline/capability.ts'
import { argumentsOf, type BuiltInTool, entryOf } from '../tools/built-in.ts'
import { toolsOf } from '../tools/catalog-tools.ts'
import { unknownTool } from '../tools/lookup.ts'
import { type CatalogTool, openToAnyone, textAnswer } from '../tools/tool.ts'
import { viewOf } from '../tools/views.ts'
import { describedFor } from './signatures.ts'

interface Arguments {
  readonly names?: readonly string[]
  readonly name?: string
  readonly path?: string
}

const name = 'describe_tool'

const input = closedObject<Arguments>({
  names: {
    type: 'array',
    items: { type: 'string' },
    maxItems: 20,
    description: 'Gives their TypeScript signatures.',
  },
  name: { type: 'string', description: 'Or one tool in full, as JSON Schema.' },
  path: { type: 'string', description: 'With name: a folded or omitted part.' },
})

const entry = entryOf(name, 'Tells what tools take and return.', input)

export const describeTool: BuiltInTool = {
  name,
  describe: ({ searches, isFolded }) => (searches || isFolded ? entry : undefined),
  open: (given, { limits }) =>
    openToAnyone({ operation: name, tool: name, writes: false }, (call) => {
      const args = argumentsOf<Arguments>(input, given, limits)
      return { run: async () => textAnswer(await describe(call, args)) }
    }),
}

async function describe(call: Call, { name = '', names = [], path = '' }: Arguments): Promise<string> {
  const asked = new Set([name, ...names].filter(Boolean))
  if (asked.size === 0) throw new SurfaceError('INVALID_ARGUMENTS', 'Give "names" or "name".')
  if (path && asked.size > 1) throw new SurfaceError('INVALID_ARGUMENTS', 'With "path", name only one tool.')

  const { catalog, tools: visible, bind } = await viewOf(call.pipeline, call.caller)
  const tools: CatalogTool[] = []
  const unknown: SurfaceError[] = []
  for (const each of asked) {
    const tool = toolsOf(catalog).get(each)
    if (tool && visible.has(tool)) tools.push(tool)
    else unknown.push(await unknownTool(call, each))
  }
  const [first] = tools
  if (!first) throw unknown[0]

  const room = call.pipeline.settings.limits.describeTokens * BYTES_PER_TOKEN
  if (names.length === 0 && !path.startsWith(ANSWER)) return describedAt(first.definition, bind, path, room)
  if (path) return typeAt(describedFor(first, bind), path, room)
  const described = tools.map((tool) => describedFor(tool, bind))
  return [signaturesOf(described, room), ...unknown.map(({ message }) => `// ${message}`)].join('\n')
}
