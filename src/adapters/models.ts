import { type JsonObject, objectOf } from '../base/json.ts'

// A framework's generator refers to its named schemas, the `models`, by their names alone.

/** A generated schema, or the model that it refers to. */
export function resolvedIn(models: JsonObject, schema: unknown): JsonObject {
  const { $ref } = objectOf(schema)
  return objectOf(typeof $ref === 'string' ? models[$ref.slice($ref.lastIndexOf('/') + 1)] : schema)
}

/** The schema of a generated operation's body, for each of its media types. */
export const bodySchemasOf = ({ requestBody }: JsonObject): unknown[] =>
  Object.values(objectOf(objectOf(requestBody).content)).map((media) => objectOf(media).schema)
