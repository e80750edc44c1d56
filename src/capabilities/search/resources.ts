import { SurfaceError } from '../../base/errors.ts'
import type { Limits } from '../../base/limits.ts'
import { didYouMean } from '../../base/nearest.ts'
import { clip, listWithin } from '../../base/wording.ts'
import { BYTES_PER_TOKEN } from '../../catalog/listing.ts'
import { oneLine } from '../../catalog/schema/typescript/comments.ts'
import type { CatalogTool } from '../tools/tool.ts'

// Lets a model browse by resource where its words find nothing.

/** Shorter and shorter, for a resource of many tools. */
const SUMMARY_LENGTHS = [100, 50]
const LAST_LINE = 'There are more: add a query to find them.'

/** A sentence that names the resources, the largest first, in about `room` characters. */
export function resourcesAmong(tools: readonly CatalogTool[], room = 8000): string {
  const counts = new Map<string, number>()
  for (const { resource } of tools) counts.set(resource, (counts.get(resource) ?? 0) + 1)
  const named = [...counts].sort(([, a], [, b]) => b - a).map(([resource]) => clip(resource))
  return `Resources: ${listWithin(named, room, ' ') || 'none'}.`
}

/** Throws INVALID_ARGUMENTS where there are none. */
export function ofResource(tools: readonly CatalogTool[], resource: string): CatalogTool[] {
  // An API's name stands for all its resources, such as `git` for `git/issues`.
  const found = tools.filter((tool) => `${tool.resource}/`.toLowerCase().startsWith(`${resource}/`.toLowerCase()))
  if (found.length > 0) return found
  const hint = didYouMean(resource, new Set(tools.map((tool) => tool.resource))) || ` ${resourcesAmong(tools)}`
  throw new SurfaceError('INVALID_ARGUMENTS', `There is no resource ${JSON.stringify(clip(resource))}.${hint}`)
}

/** A line for each tool, with as much of its summary as there is room for. */
export function browse(tools: readonly CatalogTool[], { describeTokens, resultCharacters }: Limits): string {
  for (const length of SUMMARY_LENGTHS) {
    const text = tools.map(({ name, prose }) => `${name}: ${oneLine(prose, length)}`).join('\n')
    if (text.length <= 2 * describeTokens * BYTES_PER_TOKEN) return text
  }
  const names = tools.map(({ name }) => name).join('\n')
  if (names.length <= resultCharacters) return names
  return names.slice(0, names.lastIndexOf('\n', resultCharacters - LAST_LINE.length) + 1) + LAST_LINE
}
