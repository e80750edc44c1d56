import createApp from 'express'
import { expect, test } from 'vitest'
import { express, operation } from '../../src/adapters/express/index.ts'
import { withProxyHeaders } from '../../src/adapters/provenance.ts'
import { callTool } from '../support/gateway.ts'
import { serve } from '../support/servers.ts'
import { agentFor, testSurface } from './in-process.ts'

const passedOn = (name, value) =>
  withProxyHeaders({ headers: {} }, { header: (asked) => (asked === name ? value : undefined) })[name]

test.each([
  '127.0.0.1',
  '127.9.9.9:80',
  '::1',
  '[::1]:80',
  '0:0:0:0:0:0:0:1',
  '::ffff:127.0.0.1',
  '::ffff:7f00:1',
  'localhost',
])('a forwarded %s does not make a tool call look local', (address) => {
  expect(passedOn('x-forwarded-for', `${address}, 203.0.113.7,${address}`)).toBe('192.0.2.1, 203.0.113.7,192.0.2.1')
  expect(passedOn('forwarded', `For="${address}";host=localhost`)).toBe('For="192.0.2.1";host=localhost')
})

test.each(['203.0.113.127', '2001:db8::1', '::12', '::ffff:203.0.113.7'])('%s is passed on', (address) => {
  expect(passedOn('x-forwarded-for', address)).toBe(address)
})

test.each([
  ['loopback', '203.0.113.7', '203.0.113.7 app.example'],
  ['loopback', '127.0.0.1', '192.0.2.1 127.0.0.1'],
  [false, '203.0.113.7', '192.0.2.1 127.0.0.1'],
])('where Express trusts %s, a tool call that is forwarded for %s is from %s', async (trust, client, seen) => {
  const surface = testSurface()
  const app = createApp().set('trust proxy', trust)
  app.get('/ip', operation({ operationId: 'ip' }), ({ ip, hostname }, response) => response.send(`${ip} ${hostname}`))
  await express(surface, app)
  const headers = { ...(await agentFor(surface)).headers, 'x-forwarded-for': client, 'x-forwarded-host': 'app.example' }
  expect((await callTool((await serve(app)).url, 'ip', {}, headers)).text).toBe(seen)
})

test.each(['x-real-ip', 'x-client-ip', 'true-client-ip', 'cf-connecting-ip'])(
  "with its %s, a tool call is not taken for the proxy's own",
  (name) => {
    expect([passedOn(name, '203.0.113.7'), passedOn(name, '127.0.0.1')]).toEqual(['203.0.113.7', '192.0.2.1'])
  },
)
