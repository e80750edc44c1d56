import type { Content } from './api.ts'
import type { Schema } from './schema.ts'

/** The properties that some bodies declare, at any depth. A schema that they share is visited once. */
export function* propertiesIn(contents: Iterable<Content>): Generator<[name: string, schema: Schema]> {
  const reached = new Set<Schema>()
  for (const content of contents) {
    const waiting = [content.schema]
    for (let schema = waiting.pop(); schema; schema = waiting.pop()) {
      if (reached.has(schema)) continue
      reached.add(schema)
      const { properties = {}, items, prefixItems, additionalProperties, allOf, anyOf, oneOf } = schema
      yield* Object.entries(properties)
      const inner = [Object.values(properties), items, prefixItems, additionalProperties, allOf, anyOf, oneOf].flat()
      waiting.push(...inner.filter((each) => typeof each === 'object'))
    }
  }
}
