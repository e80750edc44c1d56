import { bindingsFrom } from '../access/tokens.ts'
import { SurfaceError } from '../base/errors.ts'
import { inspecting, warnOf } from './app.ts'
import { lines, print, printJson, style } from './output.ts'
import { configSource, documentAndTool, type Flags } from './settings.ts'

interface ExplainFlags extends Flags {
  readonly token?: string
  readonly subject?: string
  readonly bind?: readonly string[]
  readonly param?: readonly string[]
}

/** Prints the decision that a call would get, and exits with 1 if it is a refusal. */
export async function explain(words: readonly (string | undefined)[], flags: ExplainFlags): Promise<void> {
  const { document, name } = documentAndTool(words, 'explain DOCUMENT NAME --scope SCOPE')
  const { token, subject, scope: scopes, bind, param = [] } = flags
  if (token && (scopes || bind || subject))
    throw new SurfaceError('BAD_REQUEST', '--token has its own scopes, bindings and subject. Give it alone.')
  const config = await configSource(document, { ...flags, scope: undefined }).read()
  const call = { name, token, subject, scopes, bind: bind && bindingsFrom(bind), parameters: bindingsFrom(param) }
  const { warnings, ...explanation } = await inspecting(config, flags, (target) => target.explain(call))
  warnOf(config, warnings)
  const { allowed, caller, hold, routes } = explanation
  if (!allowed) process.exitCode = 1
  if (flags.json) return printJson(explanation)
  print(`${allowed ? style('green', 'allowed') : style('red', 'refused')}: ${lines(`${name}\nCaller: ${caller}`)}`)
  if (hold) print(lines(hold))
  for (const { operation, demands, reason } of routes) print(lines(`\n${operation}\n  Needs: ${demands}\n  ${reason}`))
}
