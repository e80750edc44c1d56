// The floor as a gateway, on node:http and undici's lowest-level interface.
import { createServer } from 'node:http'
import { parseArgs } from 'node:util'
import { Pool } from 'undici'
import { bareHandler } from './floor.js'
import { audited } from './floor-store.js'
import { byName, throughRoute } from './routing.js'

const TEXT = { type: 'string' }
const { port, upstream, store } = parseArgs({ options: { port: TEXT, upstream: TEXT, store: TEXT } }).values
const pool = new Pool(upstream, { headersTimeout: 0, bodyTimeout: 0 })

const dispatch = (request) =>
  new Promise((resolve, reject) => {
    const chunks = []
    pool.dispatch(request, {
      onRequestStart() {},
      onResponseData: (_controller, chunk) => chunks.push(chunk),
      onResponseEnd: () => resolve(Buffer.concat(chunks).toString()),
      onResponseError: (_controller, error) => reject(error),
    })
  })

const bare = bareHandler(byName(throughRoute(dispatch)))
const answer = store ? await audited(bare, store) : bare

createServer((request, response) => {
  const chunks = []
  request.on('data', (chunk) => chunks.push(chunk))
  request.on('end', async () => {
    const body = await answer(JSON.parse(Buffer.concat(chunks)), request.headers)
    response.setHeader('content-type', 'application/json').end(body)
  })
}).listen(Number(port), '127.0.0.1')
