import { authorize, ruleOf } from '../../access/authorize.ts'
import { ON_WORKERS } from '../../base/platform.ts'
import { closedObject } from '../../catalog/settings-schema.ts'
import { argumentsOf, type BuiltInTool, entryOf } from '../tools/built-in.ts'
import { unknownTool } from '../tools/lookup.ts'

// Two tools, so that a client can let every read through and still ask before each write.

interface Arguments {
  readonly code: string
}

const input = closedObject<Arguments>({ code: { type: 'string' } }, ['code'])

/** Each step is decided again, so the script itself needs only a caller who is known. */
const ANY_CALLER = ruleOf({ unbound: true })

/** Scripts need the worker threads of Node or Bun. */
const HAS_THREADS = !ON_WORKERS && !('Deno' in globalThis)

function scriptTool(name: string, description: string, writes: boolean): BuiltInTool {
  const entry = entryOf(name, description, input, !writes)
  return {
    name,
    describe: ({ searches, isAnonymous, settings }) =>
      HAS_THREADS && !isAnonymous && (settings.scripts ?? searches) ? entry : undefined,
    open: (given, { limits }) => ({
      target: { operation: name, tool: name, writes },
      parameters: {},
      isProvisional: true,
      decide: (actor) => authorize(actor, ANY_CALLER, {}),
      async prepare(call) {
        if (!HAS_THREADS || call.pipeline.settings.scripts === false) throw await unknownTool(call, name)
        const { code } = argumentsOf<Arguments>(input, given, limits)
        const { runScript } = await import('./run.ts')
        return { run: () => runScript(call, { code, limits, writes }) }
      },
    }),
  }
}

export const runReadScript = scriptTool(
  'run_read_script',
  [
    'Runs code as the body of an async JavaScript function.',
    'Use it for many items, long answers, chained calls or waiting, and return only what you need.',
    "`await tools.NAME(args)` gives a read tool's parsed answer, or throws {status, code, body}.",
    "`for await (const item of pages('NAME', args))` goes through all pages.",
    'Also sleep(ms), console.log, btoa, atob. No network or imports. Integers past 2^53 are BigInts.',
  ].join(' '),
  false,
)

export const runWriteScript = scriptTool(
  'run_write_script',
  'Like run_read_script, but may also create, change or delete. A failure undoes nothing.',
  true,
)
