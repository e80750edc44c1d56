import { save, startGateway } from '../support/gateway.ts'
import { recordingApi, scratchFolder } from '../support/servers.ts'

/** Markup that would show, load or run if it were ever taken for more than text. */
export const HOSTILE = '"><img src=x onerror=alert(1)><script>alert(2)</script>'

const PIXEL = Buffer.from('R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==', 'base64')

const text = { type: 'string' }
const inPath = (name, schema = text) => ({ name, in: 'path', required: true, schema })
const body = (type, properties, required) => ({
  required: true,
  content: { [type]: { schema: { type: 'object', properties, required } } },
})
const operation = (operationId, tag, more) => ({
  operationId,
  tags: [tag],
  responses: { 200: { description: 'Done' } },
  ...more,
})

const order = {
  title: { ...text, description: HOSTILE },
  customer: { type: 'integer', format: 'int64' },
  size: { ...text, enum: ['small', HOSTILE] },
  gift: { type: 'boolean', default: true },
  paid: { type: 'boolean' },
  labels: { type: 'array', items: text },
  extras: { type: 'array', items: { ...text, enum: ['card', 'wrap'] } },
  address: { type: 'object', properties: { zip: { type: 'integer' } } },
  note: { type: ['string', 'null'] },
  courier: { anyOf: [text, { ...text, enum: ['post', 'bike'] }] },
}

// Too long to be listed whole.
const manyChoices = { ...text, enum: Array.from({ length: 4000 }, (_, n) => `country-${n}`) }

const paths = {
  '/shops/{shop}/orders': {
    parameters: [inPath('shop')],
    get: operation('listOrders', 'Orders', { summary: HOSTILE }),
    post: operation('createOrder', 'Orders', { requestBody: body('application/json', order, ['title']) }),
  },
  '/shops/{shop}/refunds': {
    parameters: [inPath('shop')],
    post: operation('refund', 'Orders', {
      'x-access': { scope: 'orders:refund' },
      'x-tool': { confirm: 'Pay it all back?' },
    }),
  },
  '/logo': {
    get: operation('getLogo', 'Brand'),
    put: operation('setLogo', 'Brand', {
      requestBody: body('multipart/form-data', { image: { ...text, format: 'binary' } }, ['image']),
    }),
  },
  '/stock': {
    put: operation('setStock', 'Stock', { requestBody: body('application/json', { country: manyChoices }) }),
  },
  '/settings': {
    patch: operation('patchSettings', 'Stock', {
      description:
        'Merges **any** fields. See [the guide](https://shop.test/guide) and [this](javascript:alert(3)). ![x](https://shop.test/x.png)',
      requestBody: { required: true, content: { 'application/json': { schema: { type: 'object' } } } },
    }),
  },
  '/report': { get: operation('getReport', 'Stock', { summary: 'This month&#39;s report' }) },
  '/debug': { get: operation('debug', 'Internal') },
}

const PDF = { 'content-type': 'application/pdf', 'content-disposition': 'attachment; filename="May report.pdf"' }

function answer(response, { method, url }) {
  if (url === '/logo' && method === 'GET') return response.writeHead(200, { 'content-type': 'image/gif' }).end(PIXEL)
  if (url === '/report') return response.writeHead(200, PDF).end(PIXEL)
  response
    .writeHead(200, { 'content-type': 'application/json' })
    .end(`{"id":9007199254740993,"by":${JSON.stringify(HOSTILE)}}`)
}

/** A gateway to a small API with each kind of argument, and with `filler` more tools, until the current test ends. */
export async function startShop({ flags = [], filler = 0, config } = {}) {
  const api = await recordingApi(answer)
  const more = Array.from({ length: filler }, (_, n) => [
    `/items/${n}`,
    { get: operation(`item${n}`, `Shelf ${n % 40}`) },
  ])
  const document = {
    openapi: '3.1.0',
    info: { title: `Shop ${HOSTILE}`, version: '1' },
    paths: { ...paths, ...Object.fromEntries(more) },
  }
  const cwd = scratchFolder()
  if (config) save(cwd, 'onesurface.config.json', config)
  const gateway = await startGateway([save(cwd, 'shop.json', document), '--upstream', api.url, ...flags], { cwd })

  /** Calls the management API. */
  async function manage(path, sent, token = gateway.managementToken) {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' }
    const response = await fetch(`${gateway.url}/_surface/${path}`, {
      method: sent ? 'POST' : 'GET',
      headers,
      body: JSON.stringify(sent),
    })
    return response.json()
  }
  return { ...gateway, api, cwd, manage }
}
