import type { Operation, Parameter, ParameterLocation } from './api.ts'
import { readContents } from './contents.ts'
import { type Located, listOf, textOf } from './node.ts'
import type { Reading } from './reading.ts'
import type { Schema } from './schema.ts'
import { isLocation, readSerialization } from './serialization.ts'

const IGNORED_HEADERS = new Set(['accept', 'content-type'])
const CREDENTIAL_HEADERS = ['authorization', 'proxy-authorization', 'cookie']

export interface DeclaredParameter extends Located {
  readonly name: string
  readonly in: ParameterLocation | 'body' | 'formData'
}

function identify(place: string, name: string): string {
  return place === 'body' ? place : `${place} ${place === 'header' ? name.toLowerCase() : name}`
}

/** The parameters of `owners`, where a later one replaces an earlier one of the same name and place. */
export function declaredParameters(owners: readonly Located[], { references }: Reading): DeclaredParameter[] {
  const declared = new Map<string, DeclaredParameter>()
  for (const { node, where } of owners) {
    if (node.parameters && !Array.isArray(node.parameters)) {
      references.flaw(where, '"parameters" should be a list, and is ignored.')
    }
    for (const [at, value] of listOf(node.parameters).entries()) {
      const found = references.follow(value, `${where}/parameters/${at}`)
      if (!found) continue
      const written = textOf(found.node.in)?.toLowerCase()
      const place = written === 'formdata' ? 'formData' : written
      const name = place === 'body' ? place : textOf(found.node.name)
      if (name && (isLocation(place) || place === 'body' || place === 'formData')) {
        declared.set(identify(place, name), { node: found.node, where: found.where, name, in: place })
      } else references.flaw(found.where, 'a parameter needs a "name" and a known "in", so this one is ignored.')
    }
  }
  return [...declared.values()]
}

/** Swagger 2.0 writes a schema's keywords on the parameter itself. */
export function schemaOfParameter({ node, where }: Located, { schemas }: Reading): Schema {
  return node.schema === undefined ? schemas.read(node, where) : schemas.read(node.schema, `${where}/schema`)
}

function isCredential(place: string, name: string, { securitySchemes, upstream }: Reading): boolean {
  const suppliedHeaders = upstream?.suppliedHeaders ?? []
  if (place === 'header' && [...CREDENTIAL_HEADERS, ...suppliedHeaders].includes(name.toLowerCase())) return true
  for (const scheme of securitySchemes.values()) {
    if (scheme.type === 'apiKey' && identify(scheme.in, scheme.name) === identify(place, name)) return true
  }
  return false
}

function readParameter(declared: DeclaredParameter, place: ParameterLocation, reading: Reading): Parameter {
  const { node, name } = declared
  const content = node.content ? readContents(declared, reading)[0] : undefined
  const { style, explode, allowReserved, items } = readSerialization(declared, place, reading.references)
  return {
    name,
    in: place,
    required: place === 'path' || node.required === true || node.required === 'true',
    deprecated: node.deprecated === true,
    description: textOf(node.description),
    schema: content?.schema ?? schemaOfParameter(declared, reading),
    mediaType: content?.mediaType,
    credential: isCredential(place, name, reading),
    style,
    explode,
    allowReserved,
    items,
  }
}

/** By the name in braces, the query keys that a path such as `/alerts?key={secret}` leaves open. */
const queryHoles = (path: string): Map<string, string> =>
  new Map(
    path.includes('?')
      ? [...path.matchAll(/[?&]([^?&=#{}]+)=\{([^{}]+)\}(?=$|[&#])/g)].map(([, key = '', name = '']) => [name, key])
      : [],
  )

/** The parameters outside the body, with exactly one for each name in the path's template. */
export function readParameters(
  declared: readonly DeclaredParameter[],
  { key: where, path, pathParameters: templated }: Pick<Operation, 'key' | 'path' | 'pathParameters'>,
  reading: Reading,
): Parameter[] {
  const parameters: Parameter[] = []
  const holes = queryHoles(path)
  for (const one of declared) {
    if (one.in === 'body' || one.in === 'formData') continue
    if (one.in === 'header' && IGNORED_HEADERS.has(one.name.toLowerCase())) continue
    if (one.in === 'path' && !templated.includes(one.name)) {
      if (!holes.has(one.name))
        reading.references.flaw(where, `the path has no {${one.name}}, so that parameter is ignored.`)
    } else parameters.push(readParameter(one, one.in, reading))
  }
  for (const name of templated) {
    if (parameters.some((one) => one.in === 'path' && one.name === name)) continue
    reading.references.flaw(where, `{${name}} is not declared as a parameter, so it is taken as a string.`)
    parameters.push(readParameter({ node: { type: 'string' }, where, name, in: 'path' }, 'path', reading))
  }
  for (const [hole, name] of holes) {
    if (parameters.some((one) => one.in === 'query' && (one.name === name || one.name === hole))) continue
    const described = declared.find((one) => one.in === 'path' && one.name === hole) ?? {
      node: { type: 'string' },
      where,
    }
    parameters.push(readParameter({ ...described, name, in: 'query' }, 'query', reading))
  }
  return parameters
}
