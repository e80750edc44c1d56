import type { Schema } from './schema.ts'

/** What an OpenAPI document of any version says, in one shape. */
export interface Api {
  readonly title: string
  readonly version: string
  /** In the document's order. */
  readonly operations: readonly Operation[]
  readonly securitySchemes: ReadonlyMap<string, SecurityScheme>
  /** The places that have an `x-access` although it means nothing there. */
  readonly misplacedAccess: readonly string[]
}

export type SecurityScheme =
  | { readonly type: 'apiKey'; readonly in: 'header' | 'query' | 'cookie'; readonly name: string }
  | { readonly type: 'http' | 'oauth2' | 'openIdConnect' | 'mutualTLS' }

/** `parameters`, `body` and `responses` are resolved on first use, so that a large document starts quickly. */
export interface Operation {
  /** The name of its API, where a gateway has several. */
  readonly api?: string | undefined
  /** Method and path, such as `GET /pets/{id}`, or `GET /shop/pets/{id}` with `api`. Unique in a catalogue. */
  readonly key: string
  /** In upper case. */
  readonly method: string
  /** As the document spells it. */
  readonly path: string
  /** The path of the operation's server, with variables filled in: empty, or like `/api/v1`. */
  readonly basePath: string
  /** The host of the operation's own server, where that is not the document's main one: `upload.example.com`. */
  readonly otherHost?: string | undefined
  /** It lies behind a gateway, so its server may read a path or a pattern as another language does. */
  readonly isForeign?: boolean
  /** The names in the path's template, in order. */
  readonly pathParameters: readonly string[]
  readonly operationId?: string
  readonly summary?: string
  readonly description?: string
  readonly tags: readonly string[]
  readonly deprecated: boolean
  /** Alternatives, each from scheme name to scopes. The document's, unless the operation has its own. */
  readonly security: readonly Readonly<Record<string, readonly string[]>>[]
  /** The `x-` members of the path item and, over them, of the operation. */
  readonly extensions: Readonly<Record<string, unknown>>
  /** The same by where each is written, the path item first, with `X-Name` and `x_name` too. No layer is empty. */
  readonly extensionLayers: readonly Readonly<Record<string, unknown>>[]
  /** With those of the path item, and one for each of `pathParameters` even where the document forgot it. */
  readonly parameters: readonly Parameter[]
  readonly body: RequestBody | undefined
  readonly responses: readonly DeclaredResponse[]
  /** The properties marked `x-redact`, at any depth of any response. Searched for on each use. */
  readonly redactedFields: readonly string[]
}

export type ParameterLocation = 'path' | 'query' | 'querystring' | 'header' | 'cookie'

export type Style =
  'simple' | 'label' | 'matrix' | 'form' | 'cookie' | 'spaceDelimited' | 'pipeDelimited' | 'tabDelimited' | 'deepObject'

export interface Serialization {
  readonly style: Style
  readonly explode: boolean
  readonly allowReserved: boolean
  /** How Swagger 2.0 writes an array that is an item of this one. */
  readonly items?: Serialization
}

/** The defaults of `style` and `explode` are filled in. */
export interface Parameter extends Serialization {
  readonly name: string
  readonly in: ParameterLocation
  readonly required: boolean
  readonly deprecated: boolean
  readonly description?: string
  readonly schema: Schema
  /** Set where the parameter has `content`, which then decides how it is written. */
  readonly mediaType?: string
  /** It is `Authorization` or the like, or an API key that a security scheme names. */
  readonly credential: boolean
}

export interface RequestBody {
  readonly required: boolean
  readonly description?: string
  /** At least one, in the document's order. */
  readonly contents: readonly Content[]
}

export interface Content {
  /** As the document spells it, with any parameters or wildcards. */
  readonly mediaType: string
  readonly schema: Schema
  /** By field of a form or multipart body. */
  readonly encoding: ReadonlyMap<string, FieldEncoding>
}

export interface FieldEncoding {
  readonly contentType?: string
  /** Since OpenAPI 3.2, `contentType` is that of each item of an array. Before, authors meant the whole array. */
  readonly perItem?: true
  /** Set only where the document gives a style, `explode` or `allowReserved`. */
  readonly serialization?: Serialization
}

export interface DeclaredResponse {
  /** Such as `200`, `2XX` or `default`. */
  readonly status: string
  /** Names of the declared headers, in lower case. */
  readonly headers: readonly string[]
  /** Each `schema` is resolved on first use. */
  readonly contents: readonly Content[]
  /** Operations that this response feeds, by OpenAPI links. */
  readonly links: readonly { readonly operationId: string; readonly parameters: readonly string[] }[]
}

const READ_METHODS = new Set(['GET', 'HEAD', 'OPTIONS', 'QUERY'])

export const isRead = (method: string): boolean => READ_METHODS.has(method)

/** The responses that describe a success: those with a 2xx status, or else the default one. */
export function successesOf(responses: readonly DeclaredResponse[]): DeclaredResponse[] {
  const successes = responses.filter(({ status }) => status.startsWith('2'))
  return successes.length > 0 ? successes : responses.filter(({ status }) => status === 'default')
}

/** Each body that a success may have. */
export const successContentsOf = (operation: Operation | undefined): Content[] =>
  successesOf(operation?.responses ?? []).flatMap(({ contents }) => contents)
