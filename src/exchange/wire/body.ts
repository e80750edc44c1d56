import { stringifyExact } from '../../base/exact-json.ts'
import type { JsonObject } from '../../base/json.ts'
import type { Operation } from '../../openapi/api.ts'
import type { Schema } from '../../openapi/schema.ts'
import type { SentContent } from '../content.ts'
import { essenceOf, isJsonType, isSequence } from '../content.ts'
import { Failure, type Fault, faultFrom, MOST_FAULTS, Unsendable } from '../fault.ts'
import { ANY, partsOf, shapeOf } from '../object-shape.ts'
import { checkOf, Run } from '../validation/check.ts'
import { offersNull } from '../value-types.ts'
import { formPairs, multipartBody, partsFor } from './form.ts'
import { checkCount, entriesOf, queryText, scalarText, wellFormed } from './style.ts'
import { bytesOf, isFile, mediaTypeOf } from './upload.ts'

export interface WrittenBody {
  readonly type: string
  readonly body: string | Uint8Array
}

/** Takes a valid body. Its faults' paths start at the body, and a raw one throws `Unsendable`. */
export type BodyWriter = (value: unknown) => WrittenBody | Failure

export function bodyWriter(operation: Operation, content: SentContent): BodyWriter {
  const write = writerOf(operation, content)
  const { withoutFile } = content
  if (!withoutFile) return write
  // A form has no null, no empty list and no nesting, and servers take a field that it lacks for false.
  const writeJson = writerOf(operation, { ...withoutFile, format: 'json' })
  const { fields } = shapeOf(withoutFile.schema)
  const fitsJson = (body: JsonObject) =>
    Object.entries(body).every(([name, value]) => fields.has(name) && ![value].flat().some(isFile)) &&
    checkOf(withoutFile.schema)(body, new Run(operation.isForeign)) === body
  return (value) => (fitsJson(value as JsonObject) ? writeJson(value) : write(value))
}

function writerOf(operation: Operation, { format, mediaType, schema, encoding }: SentContent): BodyWriter {
  const essence = essenceOf(mediaType)
  const wildcard = essence.includes('*')
  // Text always goes out in UTF-8, whatever the document names.
  const declared = mediaType.replace(/(;\s*charset=)(?!"?utf-8)[^;]*/i, '$1utf-8')

  if (format === 'json') {
    const type = wildcard ? 'application/json' : declared
    return (value) => ({ type, body: stringifyExact(value) })
  }
  if (format === 'form')
    return (value) => {
      const fields = eachField(operation, schema, value, (name, member) => formPairs(name, member, encoding.get(name)))
      return fields instanceof Failure ? fields : { type: declared, body: queryText(fields).replaceAll('%20', '+') }
    }
  if (format === 'multipart') {
    const { fields } = shapeOf(schema)
    return (value) => {
      const parts = eachField(operation, schema, value, (name, member) =>
        partsFor(name, member, fields.get(name), encoding.get(name)),
      )
      if (parts instanceof Failure) return parts
      const { boundary, body } = multipartBody(parts)
      return { type: `${wildcard ? 'multipart/form-data' : essence}; boundary=${boundary}`, body }
    }
  }
  const alternatives = (operation.body?.contents ?? []).map((content) => content.mediaType)
  const fileTypes = [mediaType, ...alternatives.filter((type) => type !== mediaType && !isJsonType(type))]
  const named = wildcard ? 'text/plain' : declared
  const textType = /^text\/(?!.*charset=)/i.test(named) ? `${named}; charset=utf-8` : named
  // RFC 7464 starts each value with a record separator.
  const start = essence.endsWith('json-seq') ? '\x1e' : ''
  return (value) => {
    if (isFile(value)) return { type: mediaTypeOf(value, fileTypes), body: bytesOf(value) }
    if (!Array.isArray(value) || !isSequence(essence)) return { type: textType, body: wellFormed(scalarText(value)) }
    return { type: textType, body: value.map((item) => `${start}${stringifyExact(item)}\n`).join('') }
  }
}

function eachField<T>(
  { method }: Operation,
  schema: Schema,
  body: unknown,
  write: (name: string, value: unknown) => T[],
): T[] | Failure {
  const written: T[] = []
  const faults: Fault[] = []
  for (const [name, value] of entriesOf(body as JsonObject)) {
    const field = shapeOf(schema).fields.get(name) ?? ANY
    try {
      // A form has no null but the field's absence, which may also mean a default or no change.
      if (value === null && offersNull(field)) {
        if (method !== 'PATCH' && partsOf(field, true).every((part) => (part.default ?? null) === null)) continue
        throw new Unsendable('is null, which a form cannot carry. Without it, the field keeps its value or its default')
      }
      checkCount(name, written.push(...write(name, value)))
    } catch (error) {
      if (faults.push(faultFrom(error, name)) > MOST_FAULTS) break
    }
  }
  return faults.length > 0 ? new Failure(faults) : written
}
