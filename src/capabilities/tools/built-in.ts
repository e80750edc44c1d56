import { SurfaceError } from '../../base/errors.ts'
import type { JsonObject } from '../../base/json.ts'
import type { Limits } from '../../base/limits.ts'
import { normalizeInput } from '../../exchange/normalize.ts'
import { schemaFaults } from '../../exchange/validation/check.ts'
import type { Schema } from '../../openapi/schema.ts'
import type { Settings } from '../../settings/settings.ts'
import type { CatalogTool, ToolCapability } from './tool.ts'

/** What a list holds besides the built-in tools, and whose it is. */
export interface ListContext {
  /** All that the caller may use, listed or not. */
  readonly tools: readonly CatalogTool[]
  readonly searches: boolean
  /** Some listed schema leaves a part to `describe_tool`. */
  readonly isFolded: boolean
  readonly isAnonymous: boolean
  readonly settings: Settings
}

/** A tool of the surface itself. */
export interface BuiltInTool extends ToolCapability {
  readonly name: string
  /** Its entry in this list as JSON, or nothing if the list does without it. */
  describe(list: ListContext): string | undefined
}

/** Every task pays for these entries, so they leave out what goes without saying. An unknown argument is still refused. */
export function entryOf(name: string, description: string, input: Schema, reads = true): string {
  const annotations = { readOnlyHint: reads, destructiveHint: !reads }
  const { additionalProperties: _closed, ...inputSchema } = input
  return JSON.stringify({ name, description, annotations, inputSchema })
}

/** The arguments of a built-in tool, as they were meant. Throws INVALID_ARGUMENTS. */
export function argumentsOf<T>(shape: Schema, given: JsonObject, limits: Limits): T {
  const args = normalizeInput(shape, given, limits)
  const faults = schemaFaults(shape, args, '')
  if (faults.length > 0) throw new SurfaceError('INVALID_ARGUMENTS', faults.join(' '))
  return args as T
}
