import { beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { send, statusesAt } from '../adapters/in-process.ts'
import { launch, pathOf } from '../adapters/running.ts'

test.each(['bun', 'node'])("sockets and fixed values meet the guard on %s's own server", async (runtime) => {
  const program = launch(runtime, [pathOf('test/adapters/fixtures/elysia-native.ts')])
  onTestFinished(program.stop)
  const host = `127.0.0.1:${await program.line()}`
  const greeting = (user) =>
    new Promise((resolve) => {
      const socket = new WebSocket(`ws://${host}/live`, { headers: { user } })
      socket.onmessage = ({ data }) => resolve(data)
      socket.onerror = () => resolve('refused')
    })
  const remote = (request) => fetch(request.url.replace('localhost', host), request)
  await send(remote, '/grow', { user: 'root' }, { method: 'POST' })
  expect(await statusesAt(remote, '/late/1')).toEqual([401, 403, 200])
  expect(await Promise.all(['', 'user-1', 'root'].map(greeting))).toEqual(['refused', 'refused', 'root'])
  expect(await statusesAt(remote, '/live')).toEqual([200, 200, 200])
  for (const path of ['/value', '/response', '/optional', '/optional/1'])
    expect(await statusesAt(remote, path), path).toEqual([401, 403, 200])
})

describe.each(['bun', 'node'])('an answer on %s', (runtime) => {
  let url = ''
  beforeAll(async () => {
    const program = launch(runtime, [pathOf('test/adapters/fixtures/elysia-answers.ts')])
    url = `http://127.0.0.1:${await program.line()}/mcp`
    return program.stop
  })

  async function textsOf(name, args = {}) {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } }),
    })
    return (await response.json()).result.content.map(({ text }) => text)
  }

  test.each([10, 20_000, 49_000])('of %i letters arrives whole, as text or as JSON', async (length) => {
    const letters = 'é'.repeat(length)
    expect(await textsOf('text', { length })).toEqual([letters])
    expect(await textsOf('list', { length })).toEqual([`["${letters}"]`])
    expect(await textsOf('created', { length })).toEqual([`{"letters":"${letters}"}`, 'location: /1'])
  })

  test('in JSON is held to the limit by its bytes', async () => {
    const [whole, cut] = await Promise.all([49_998, 49_999].map((length) => textsOf('list', { length })))
    expect(whole).toHaveLength(1)
    expect(cut[1]).toContain('limits.responseBytes')
  })

  test.each(['iterator', 'replaced'])('is cut where an object turns into an endless stream: %s', async (name) => {
    const [body, note] = await textsOf(name)
    expect(body).toContain('x'.repeat(1000))
    expect(note).toContain('limits.responseBytes')
  })
})
