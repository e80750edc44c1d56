import { HTTP_TOKEN } from '../http/message.ts'
import type { Api, Operation, SecurityScheme } from './api.ts'
import { entriesOf, isExtension, isMethod, listOf, type Node, nodeOf, textAt, textOf } from './node.ts'
import { LazyOperation, type PathItem, readPathItem } from './operation.ts'
import type { Reading, Upstream } from './reading.ts'
import { RedactedFields } from './redacted.ts'
import { References } from './references.ts'
import { SchemaReader } from './schema-reader.ts'
import { mainHostsOf, readBasePath } from './servers.ts'
import { assertOpenApi } from './version.ts'

/**
 * Reads a Swagger 2.0 or OpenAPI 3 document whose references are all local, without changing it.
 * Parts are read on first use, so `warn` may be called later, once for each flaw.
 */
export function readApi(document: unknown, warn: (message: string) => void, upstream?: Upstream): Api {
  assertOpenApi(document, 'The document')
  const references = new References(document, warn)
  const securitySchemes = readSecuritySchemes(references)
  const schemas = new SchemaReader(references)
  const redacted = new RedactedFields(references, (base) => schemas.subtypesOf(base))
  const info = nodeOf(document.info)
  let hosts: Set<string | undefined> | undefined
  const mainHosts = () => {
    hosts ??= mainHostsOf(document)
    return hosts
  }
  const misplacedAccess = [
    ...(hasAccess(document) ? ['the top of the document'] : []),
    ...['info', 'paths'].filter((key) => hasAccess(document[key])),
    ...listOf(document.tags).flatMap((tag) => (hasAccess(tag) ? `the tag ${textOf(nodeOf(tag).name)}` : [])),
  ]
  return {
    title: textOf(info.title) ?? 'API',
    version: textAt(info, 'version') ?? '0',
    operations: readOperations(
      { references, securitySchemes, upstream, schemas, redacted, mainHosts },
      misplacedAccess,
    ),
    securitySchemes,
    misplacedAccess,
  }
}

const hasAccess = (owner: unknown) => nodeOf(owner)['x-access'] !== undefined

/** Where one wrong indent in YAML leaves an operation's rule. */
function partWithAccess({ responses, requestBody, parameters }: Node): string | undefined {
  const byStatus = nodeOf(responses)
  if (hasAccess(byStatus) || Object.keys(byStatus).some((status) => hasAccess(byStatus[status]))) return 'responses'
  return hasAccess(requestBody) ? 'requestBody' : listOf(parameters).some(hasAccess) ? 'parameters' : undefined
}

function readSecuritySchemes(references: References): Map<string, SecurityScheme> {
  const { components, securityDefinitions } = references.root
  const schemes = new Map<string, SecurityScheme>()
  for (const [key, value] of entriesOf(securityDefinitions ?? nodeOf(components).securitySchemes)) {
    const found = references.follow(value, `Security scheme ${key}`)
    if (!found) continue
    const { type, in: place, name } = found.node
    if (
      type === 'apiKey' &&
      typeof name === 'string' &&
      (place === 'header' || place === 'query' || place === 'cookie')
    ) {
      schemes.set(key, { type, in: place, name })
    } else if (type === 'http' || type === 'oauth2' || type === 'openIdConnect' || type === 'mutualTLS') {
      schemes.set(key, { type })
    } else if (type === 'basic') schemes.set(key, { type: 'http' })
    else references.flaw(found.where, 'it is incomplete or of an unknown type, and is ignored.')
  }
  return schemes
}

function readOperations(reading: Reading, misplacedAccess: string[]): Operation[] {
  const { references } = reading
  const rootPath = readBasePath({ node: references.root, where: '#' }, references) ?? ''
  const operations = new Map<string, Operation>()

  function add(item: PathItem, name: string, operation: unknown): undefined {
    const method = name.toUpperCase()
    const key = `${method} ${item.path}`
    if (operations.has(key)) return references.flaw(key, 'the operation is declared twice, so the first is used.')
    if (!HTTP_TOKEN.test(method)) return references.flaw(key, 'this is no HTTP method, and is ignored.')
    const own = references.follow(operation, key)
    if (!own) return
    operations.set(key, new LazyOperation(method, own, item, reading))
    const part = partWithAccess(own.node)
    if (part) misplacedAccess.push(`the ${part} of ${key}`)
  }

  for (const [path, value] of entriesOf(references.follow(references.root.paths ?? {}, '#/paths')?.node)) {
    const found = isExtension(path) ? undefined : references.follow(value ?? {}, path)
    if (!found) continue
    const item = readPathItem(path, found, rootPath, reading)
    const { node } = item
    for (const key of Object.keys(node)) if (isMethod(key) && node[key] !== undefined) add(item, key, node[key])
    for (const [name, operation] of entriesOf(node.additionalOperations)) add(item, name, operation)
  }
  return [...operations.values()]
}
