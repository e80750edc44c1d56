import type { DeclaredResponse, Operation, Parameter, RequestBody } from './api.ts'
import { readBody, readResponses } from './bodies.ts'
import { entriesOf, isExtension, isNode, type Located, listOf, type Node, textOf, textsOf } from './node.ts'
import { type DeclaredParameter, declaredParameters, readParameters } from './parameters.ts'
import type { Reading } from './reading.ts'
import { otherHostOf, readBasePath } from './servers.ts'

/** What the operations on one path share. */
export interface PathItem
  extends Located,
    Pick<Operation, 'path' | 'pathParameters' | 'basePath' | 'otherHost' | 'extensionLayers'> {}

export function readPathItem(path: string, found: Located, rootPath: string, reading: Reading): PathItem {
  const { node, where } = found
  return {
    node,
    where,
    path,
    pathParameters: [...new Set(path.replace(/[?#].*/s, '').match(/(?<=\{)[^{}]+(?=\})/g))],
    basePath: readBasePath(found, reading.references) ?? rootPath,
    otherHost: node.servers ? otherHostOf(node, reading.mainHosts()) : undefined,
    extensionLayers: extensionLayersOf(found),
  }
}

function extensionLayersOf({ node, layers = [node] }: Located): Node[] {
  const found: Node[] = []
  for (const owner of layers) {
    let layer: Record<string, unknown> | undefined
    for (const key in owner) {
      if ((key[0] !== 'x' && key[0] !== 'X') || owner[key] === undefined) continue
      layer ??= {}
      layer[key] = owner[key]
    }
    if (layer) found.push(layer)
  }
  return found
}

/** Reads at once only what names an operation and decides who may call it. */
export class LazyOperation implements Operation {
  readonly key: string
  readonly method: string
  readonly path: string
  readonly basePath: string
  readonly otherHost: string | undefined
  readonly pathParameters: readonly string[]
  readonly operationId: string | undefined
  readonly summary: string | undefined
  readonly description: string | undefined
  readonly tags: readonly string[]
  readonly deprecated: boolean
  readonly extensionLayers: Operation['extensionLayers']
  readonly #item: PathItem
  readonly #own: Located
  readonly #reading: Reading
  #declared: readonly DeclaredParameter[] | undefined
  #parameters: readonly Parameter[] | undefined
  #body: { readonly value: RequestBody | undefined } | undefined
  #responses: readonly DeclaredResponse[] | undefined

  constructor(method: string, own: Located, item: PathItem, reading: Reading) {
    const { node } = own
    this.key = `${method} ${item.path}`
    this.method = method
    this.path = item.path
    this.basePath = readBasePath(own, reading.references) ?? item.basePath
    this.otherHost = listOf(node.servers).length > 0 ? otherHostOf(node, reading.mainHosts()) : item.otherHost
    this.pathParameters = item.pathParameters
    this.operationId = textOf(node.operationId)
    this.summary = textOf(node.summary ?? item.node.summary)
    this.description = textOf(node.description ?? item.node.description)
    this.tags = textsOf(node.tags)
    this.deprecated = node.deprecated === true
    this.extensionLayers = item.extensionLayers.concat(extensionLayersOf(own))
    this.#item = item
    this.#own = own
    this.#reading = reading
  }

  get isForeign(): boolean {
    return this.#reading.upstream !== undefined
  }

  get security(): Operation['security'] {
    return listOf(this.#own.node.security ?? this.#reading.references.root.security)
      .filter(isNode)
      .map((schemes) => Object.fromEntries(entriesOf(schemes).map(([name, scopes]) => [name, textsOf(scopes)])))
  }

  get extensions(): Operation['extensions'] {
    return Object.fromEntries(this.extensionLayers.flatMap(Object.entries).filter(([key]) => isExtension(key)))
  }

  get parameters(): readonly Parameter[] {
    this.#parameters ??= readParameters(this.#declaredParameters(), this, this.#reading)
    return this.#parameters
  }

  get body(): RequestBody | undefined {
    this.#body ??= { value: readBody(this.#own, this.#declaredParameters(), this.#reading) }
    return this.#body.value
  }

  get responses(): readonly DeclaredResponse[] {
    this.#responses ??= readResponses(this.#own, this.#reading)
    return this.#responses
  }

  get redactedFields(): readonly string[] {
    return this.#reading.redacted.under(this.#own.node.responses)
  }

  #declaredParameters(): readonly DeclaredParameter[] {
    this.#declared ??= declaredParameters([this.#item, this.#own], this.#reading)
    return this.#declared
  }
}
