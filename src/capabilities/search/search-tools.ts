import type { Catalog } from '../../catalog/catalog.ts'
import { BYTES_PER_TOKEN } from '../../catalog/listing.ts'
import { oneLine, withoutEcho } from '../../catalog/schema/typescript/comments.ts'
import { signaturesOf } from '../../catalog/schema/typescript/signatures.ts'
import type { Searchable, SearchIndex } from '../../catalog/search/index.ts'
import { closedObject } from '../../catalog/settings-schema.ts'
import type { Call, Pipeline } from '../../pipeline/capability.ts'
import { unauthenticated } from '../../pipeline/refusals.ts'
import { argumentsOf, type BuiltInTool, entryOf } from '../tools/built-in.ts'
import { toolsOf } from '../tools/catalog-tools.ts'
import { summaryOf } from '../tools/report.ts'
import { type CatalogTool, openToAnyone, type ToolAnswer, textAnswer } from '../tools/tool.ts'
import { viewOf } from '../tools/views.ts'
import { browse, ofResource, resourcesAmong } from './resources.ts'
import { describedFor } from './signatures.ts'

interface Arguments {
  readonly query?: string
  readonly resource?: string
  readonly limit?: number
}

const name = 'search_tools'
const DEFAULT_RESULTS = 10
const LONGEST_SUMMARY = 100
/** A first sentence of this length tells tools apart, and half of a second adds little. */
const SHORTEST_SUMMARY = 12
const ROOM_FOR_RESOURCES = 1200
const WEAK_MATCH = 'Weak match. If a tool fits, use describe_tool. Else try other words, or search_tools({ resource }).'

const input = closedObject<Arguments>({
  query: { type: 'string', description: 'The task in plain words.' },
  resource: { type: 'string', description: 'Search only this. Without query, lists its tools.' },
  limit: { type: 'integer', minimum: 1, maximum: 100, default: DEFAULT_RESULTS },
})

export const searchTools: BuiltInTool = {
  name,
  describe({ searches, tools }) {
    if (!searches) return undefined
    const description = `Finds the tools for a task among ${tools.length}, with signatures of the best. Start here. ${resourcesAmong(tools, ROOM_FOR_RESOURCES)}`
    return entryOf(name, description, input)
  },
  open: (given, { limits }) =>
    openToAnyone({ operation: name, tool: name, writes: false }, (call) => {
      const args = argumentsOf<Arguments>(input, given, limits)
      return { run: () => search(call, args) }
    }),
}

type Indexed = Searchable & { readonly tool: CatalogTool }
const indexes = new WeakMap<Catalog, Promise<SearchIndex<Indexed>>>()

async function buildIndex(catalog: Catalog, { settings, log }: Pipeline): Promise<SearchIndex<Indexed>> {
  const { createIndex } = await import('../../catalog/search/index.ts')
  const indexed = (tool: CatalogTool): Indexed => {
    const { name, prose, operation } = tool
    const { curation, annotations } = tool.definition
    return { tool, name, title: curation.title, description: prose, operation, reads: annotations.readOnlyHint }
  }
  return createIndex([...toolsOf(catalog).values()].map(indexed), { embed: settings.embed, log })
}

const shortened = (summary: string) =>
  summary.length > LONGEST_SUMMARY ? oneLine(summary, LONGEST_SUMMARY, SHORTEST_SUMMARY) : summary

async function search({ pipeline, caller }: Call, args: Arguments): Promise<ToolAnswer> {
  const { query = '', resource, limit = DEFAULT_RESULTS } = args
  const { limits } = pipeline.settings
  const { catalog, tools: seen, bind, isAnonymous } = await viewOf(pipeline, caller)
  // A disabled subject must not take the API for empty.
  if (isAnonymous && caller.principal) throw unauthenticated(pipeline.settings, caller)
  const among = resource ? new Set(ofResource([...seen], resource)) : seen
  if (resource && !query.trim()) return textAnswer(browse([...among], limits))
  if (args.query === undefined) return textAnswer(`Give "query" or "resource". ${resourcesAmong([...seen])}`)

  const index = indexes.get(catalog) ?? buildIndex(catalog, pipeline)
  indexes.set(catalog, index)
  const visible = ({ tool }: Indexed) => among.has(tool)
  const { tools: found, likely } = await (await index).search(query, { limit, known: Object.keys(bind), visible })
  const tools = found.map(({ name, description, operation }) => ({
    name,
    description: shortened(summaryOf(withoutEcho(description))),
    method: operation?.method ?? null,
    path: operation?.path ?? null,
  }))
  // Their signatures cost less than the turn that would ask for them.
  const best = likely.map(({ tool }) => describedFor(tool, bind))
  const room = (limits.describeTokens * BYTES_PER_TOKEN) / 3
  const note = best.length > 0 ? signaturesOf(best, room, 1) : WEAK_MATCH
  const { status, response } = textAnswer(JSON.stringify({ tools }))
  return { status, response: { ...response, notes: [note] } }
}
