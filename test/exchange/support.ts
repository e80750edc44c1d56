import { expect } from 'vitest'
import { prepareRequest } from '../../src/exchange/request.ts'
import { createRouter } from '../../src/exchange/router.ts'
import { signatureOf } from '../../src/exchange/signature.ts'
import { read } from '../openapi/documents.ts'

export { ref } from '../openapi/documents.ts'

export const string = { type: 'string' }
export const integer = { type: 'integer' }
export const int64 = { type: 'integer', format: 'int64' }
export const binary = { type: 'string', format: 'binary' }
export const arrayOf = (items) => ({ type: 'array', items })
export const object = (properties, required = [], more = {}) => ({ type: 'object', properties, required, ...more })
export const file = (text, more = {}) => ({ base64: Buffer.from(text).toString('base64'), ...more })

/** The request, or undefined if the arguments were refused. */
export function unlessRefused(prepare) {
  try {
    return prepare()
  } catch (error) {
    if (error.code !== 'INVALID_ARGUMENTS') throw error
  }
}

/** The first operation of a document. `refusal` gives the message of a call that must be refused. */
export function toolIn(document, upstream = undefined) {
  const { api, operation } = read(document, upstream)
  const signature = signatureOf(operation)
  const router = createRouter(api.operations)
  const send = (args = {}) => prepareRequest(signature, args, router)
  const refusal = (args = {}) => {
    try {
      send(args)
    } catch (error) {
      if (error.code === 'INVALID_ARGUMENTS') return error.message
      throw error
    }
    return expect.unreachable('The call was accepted.')
  }
  const argument = (name) => signature.arguments.find((one) => one.name === name)
  return { signature, router, send, refusal, argument, names: signature.arguments.map(({ name }) => name) }
}

export const tool = (operation, path = '/a', components = {}) =>
  toolIn({ paths: { [path]: { post: operation } }, components })

export const withBody = (schema, { type = 'application/json', schemas = {}, required = true, encoding } = {}) =>
  tool({ requestBody: { required, content: { [type]: { schema, encoding } } } }, '/a', { schemas })

/** One parameter, named `p`. */
export const withParameter = (place, more = {}) =>
  tool({ parameters: [{ name: 'p', in: place, schema: {}, ...more }] }, place === 'path' ? '/a/{p}' : '/a')

export const formDataOf = ({ body, headers }) => new Response(body, { headers }).formData()
