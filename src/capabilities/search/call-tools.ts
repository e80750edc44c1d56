import { SurfaceError } from '../../base/errors.ts'
import type { JsonObject } from '../../base/json.ts'
import { closedObject } from '../../catalog/settings-schema.ts'
import { argumentsOf, type BuiltInTool, entryOf } from '../tools/built-in.ts'
import { failing, onlyReading, openTool } from '../tools/lookup.ts'

// Two tools, so that a client can let every read through and still ask before each write.

interface Arguments {
  readonly name: string
  readonly arguments?: JsonObject
}

const input = closedObject<Arguments>(
  {
    name: { type: 'string' },
    arguments: { type: 'object', additionalProperties: true },
  },
  ['name'],
)

function withAdvice(error: SurfaceError, given: JsonObject): SurfaceError {
  if (Object.keys(given).every((key) => key === 'name' || key === 'arguments')) return error
  return new SurfaceError(error.code, `${error.message} Put the tool's own arguments in "arguments".`)
}

/** Its call is that of the tool which it names, and is authorized, counted and recorded as that. */
function callTool(name: string, description: string, reads: boolean): BuiltInTool {
  const entry = entryOf(name, description, input, reads)
  return {
    name,
    describe: ({ searches }) => (searches ? entry : undefined),
    open(given, context) {
      let inner: Arguments
      try {
        inner = argumentsOf<Arguments>(input, given, context.limits)
      } catch (error) {
        return failing(name, () => withAdvice(error as SurfaceError, given))
      }
      const intent = openTool(inner.name, inner.arguments ?? {}, context)
      return reads ? onlyReading(inner.name, intent, context, 'call_write_tool') : intent
    },
  }
}

export const callReadTool = callTool(
  'call_read_tool',
  'Runs a found tool that only reads. To trim an answer, put _fields:["id","user.name"] in arguments.',
  true,
)
export const callWriteTool = callTool('call_write_tool', 'Runs a found tool that creates, changes or deletes.', false)
