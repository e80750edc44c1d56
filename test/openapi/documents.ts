import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { loadDocument } from '../../src/openapi/load.ts'
import { readApi } from '../../src/openapi/read.ts'
import { scratchFolder } from '../support/servers.ts'

export const ref = (name) => ({ $ref: `#/components/schemas/${name}` })

/** Makes `read` take a document as a gateway does. */
export const UPSTREAM = { suppliedHeaders: [] }

export const posting = (schema, mediaType = 'application/json') => ({
  post: { requestBody: { content: { [mediaType]: { schema } } } },
})

export const bodySchema = (api) => api.operations[0].body.contents[0].schema

export function read(document, upstream = undefined) {
  const warnings = []
  const version = document.swagger ? {} : { openapi: '3.1.0' }
  const api = readApi({ ...version, ...document }, (message) => warnings.push(message), upstream)
  return { api, operation: api.operations[0], warnings }
}

/** The schema as it reads when it is a request's body. */
export function convert(schema, schemas = {}, mediaType = undefined) {
  const { api, warnings } = read({ paths: { '/a': posting(schema, mediaType) }, components: { schemas } })
  return { schema: bodySchema(api), warnings }
}

/** Writes files into a scratch folder, and gives the path of the first. */
export function write(files) {
  const folder = scratchFolder()
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), content.constructor === Object ? JSON.stringify(content) : content)
  }
  return join(folder, Object.keys(files)[0])
}

export async function load(source, options = {}) {
  const warnings = []
  const warn = (message) => warnings.push(message)
  const loaded = await loadDocument(source, { maxBytes: 10_000_000, warn, ...options })
  return { ...loaded, api: readApi(loaded.document, warn), warnings }
}
