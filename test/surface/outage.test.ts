import { expect, onTestFinished, test, vi } from 'vitest'
import { memoryStore } from '../../src/index.ts'
import { startApp } from '../oversight/support.ts'

test('an outage refuses every call, and logs each of its causes once a minute', async () => {
  vi.useFakeTimers({ toFake: ['performance'] })
  onTestFinished(() => vi.useRealTimers())
  const store = memoryStore()
  const app = await startApp({ store })
  async function callsDuring(cause) {
    store.tokens.byHash = () => Promise.reject(new Error(cause))
    for (let count = 0; count < 20; count++)
      expect((await app.http({ token: `osf_${count}` }, 'GET /files')).status).toBe(503)
  }
  await callsDuring('connection refused')
  await callsDuring('still starting')
  vi.advanceTimersByTime(60_000)
  await callsDuring('still starting')
  const causes = ['connection refused', 'still starting', 'still starting']
  expect(app.logs).toEqual(causes.map((cause) => `The store failed: ${cause}`))
})
