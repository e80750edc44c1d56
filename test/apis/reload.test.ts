import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeEach, expect, test, vi } from 'vitest'
import { configSource } from '../../src/cli/settings.ts'
import { Gateway } from '../../src/gateway/gateway.ts'
import { startServing } from '../../src/gateway/serving.ts'
import { json, notes, operation, save } from '../support/gateway.ts'
import { recordingApi } from '../support/servers.ts'
import { CONFIG, jobs, servedApis, twoApis } from './support.ts'

const SOON = { timeout: 15_000, interval: 1 }
const withNew = (document) => ({
  ...document,
  paths: { ...document.paths, '/new': { get: operation('fresh', 'New') } },
})

beforeEach(({ onTestFinished }) => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'], shouldAdvanceTime: true })
  onTestFinished(() => void vi.useRealTimers())
})

/** Moves the gateway's timers on at each try. */
const eventually = (look) =>
  expect.poll(async () => {
    await vi.advanceTimersByTimeAsync(200)
    return look()
  }, SOON)

test('an API that is down at the start leaves the others serving, and joins with its composed tool', async () => {
  let isUp = false
  const host = await recordingApi((response) => json(response, jobs, isUp ? 200 : 502))
  function change(config) {
    config.apis.jobs.document = host.url
    config.compose = [
      { name: 'both', description: 'Both.', steps: [{ tool: 'wiki_list_notes' }, { tool: 'jobs_list_runs' }] },
    ]
  }
  const { statuses, call, output } = await servedApis({ change })
  expect(await statuses('/wiki/notes', '/jobs/runs')).toEqual([200, 503])
  expect((await call('jobs_list_runs')).text).toContain('The API jobs is not being served')
  await eventually(() => host.seen.length).toBeGreaterThan(2)
  expect(output.stderr.match(/502/g)).toHaveLength(1)
  isUp = true
  await eventually(() => statuses('/jobs/runs')).toEqual([200])
  expect((await call('both')).text).toBe('{"ok":true}')
})

test('an API whose rules are faulty at the start stays closed until they are mended', async () => {
  const change = ({ apis }) => (apis.jobs.exclude = { tag: 'Rnus' })
  const { statuses, cwd, config, output } = await servedApis({ change })
  expect(output.stderr).toMatch(/jobs is not being served.*Rnus/)
  await vi.advanceTimersByTimeAsync(7000)
  expect(await statuses('/wiki/notes', '/jobs/runs')).toEqual([200, 503])
  config.apis.jobs.exclude = { tag: 'Runs' }
  save(cwd, CONFIG, config)
  await eventually(() => statuses('/jobs/notes', '/jobs/runs')).toEqual([200, 403])
})

test('an API is removed and narrowed at once, and added or widened only once the files are still', async () => {
  const { statuses, cwd, config, output } = await servedApis()
  const { wiki, jobs: ofJobs } = config.apis
  save(cwd, CONFIG, { apis: { wiki, tasks: ofJobs }, exclude: { method: 'GET' } })
  await eventually(() => output.stderr).toContain('the API joins')
  expect(await statuses('/wiki/notes', '/jobs/runs', '/tasks/runs')).toEqual([403, 404, 503])
  await eventually(() => statuses('/tasks/runs')).toEqual([403])
  save(cwd, CONFIG, { apis: { wiki, tasks: ofJobs } })
  await eventually(() => output.stderr).toMatch(/wiki: The new configuration widens.*GET \/wiki\/notes/)
  expect(await statuses('/wiki/notes')).toEqual([403])
  await eventually(() => statuses('/wiki/notes', '/tasks/runs')).toEqual([200, 200])
})

test('an approval and a redaction for all hold at once, also while a document is broken, and are lifted only later', async () => {
  const answer = (response) => json(response, { id: 1, email: 'marked' })
  const { as, cwd, config, output } = await servedApis({ answer })
  const { http } = await as('*')
  const seen = async () => [
    (await http('/wiki/notes')).body,
    (await http('/wiki/notes/1', { method: 'DELETE' })).status,
  ]
  writeFileSync(join(cwd, 'wiki.json'), '{ "openapi": ')
  save(cwd, CONFIG, { ...config, approve: [{ method: 'DELETE' }], redact: [{ fields: ['email'] }] })
  await eventually(seen).toEqual(['{"id":1}', 403])
  save(cwd, 'wiki.json', notes)
  save(cwd, CONFIG, config)
  await eventually(() => output.stderr).toMatch(/wiki: The new configuration widens/)
  expect(await seen()).toEqual(['{"id":1}', 403])
  await eventually(seen).toEqual(['{"id":1,"email":"marked"}', 200])
})

test("one API's document that never rests does not hold back another's", async () => {
  const { statuses, cwd } = await servedApis()
  save(cwd, 'wiki.json', withNew(notes))
  let saves = 0
  await eventually(() => {
    if (saves++ % 5 === 0) save(cwd, 'jobs.json', { ...withNew(jobs), 'x-save': saves })
    return statuses('/wiki/new')
  }).toEqual([200])
  expect(await statuses('/jobs/runs', '/jobs/new')).toEqual([200, 403])
})

test('a role is not given while the rule that came with it is at fault', async () => {
  const change = ({ apis }) => (apis.jobs.access = [{ access: { role: 'staff' } }])
  const { as, cwd, config, output } = await servedApis({ change })
  const { statuses } = await as('*')
  const grant = { ...config, roles: { staff: [] }, subjects: { 'user-1': ['staff'] } }
  config.apis.jobs.exclude = { tag: 'Rnus' }
  save(cwd, CONFIG, grant)
  await eventually(() => output.stderr).toContain('waits until jobs has taken its part')
  expect(await statuses('/jobs/runs', '/jobs/notes')).toEqual([403, 403])
  config.apis.jobs.exclude = { tag: 'Runs' }
  save(cwd, CONFIG, grant)
  await eventually(() => statuses('/jobs/runs', '/jobs/notes')).toEqual([403, 200])
})

test('only the API that changed is derived again, and each says how it stands', async ({ onTestFinished }) => {
  const { cwd, config } = await twoApis()
  const source = configSource(undefined, { config: `${cwd}/${CONFIG}` }, 'api')
  const quiet = { ...source, read: async () => ({ ...(await source.read()), log() {} }) }
  const gateway = await Gateway.open(await quiet.read(), true)
  const stop = await startServing(gateway, quiet, { startedAt: Date.now() + 50, keepsTokens: false })
  onTestFinished(() => gateway.close().finally(stop))
  const wiki = gateway.apis.get('wiki')
  const states = () => gateway.runtime.source.states().map(({ name, state, tools }) => `${name} ${state} ${tools}`)
  config.apis.jobs.exclude = { method: 'DELETE' }
  save(cwd, CONFIG, config)
  await eventually(states).toEqual(['wiki serving 8', 'jobs serving 4'])
  save(cwd, 'jobs.json', '{')
  await eventually(states).toEqual(['wiki serving 8', 'jobs stale 4'])
  save(cwd, 'jobs.json', withNew(jobs))
  await eventually(states).toEqual(['wiki serving 8', 'jobs serving 5'])
  expect(gateway.apis.get('wiki')).toBe(wiki)
  save(cwd, CONFIG, { ...config, redcat: [] })
  await eventually(states).toEqual(['wiki stale 8', 'jobs stale 5'])
  save(cwd, CONFIG, config)
  await eventually(states).toEqual(['wiki serving 8', 'jobs serving 5'])
})
