import { mkdirSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { notes, save } from '../support/gateway.ts'
import { workplace } from './support.ts'

const settings = JSON.stringify({ document: 'api.json', upstream: `\${API}`, headers: { 'X-Key': `\${KEY}` } })

test('flags win over the file, whose paths count from its own folder', async () => {
  const { run, cwd, api } = await workplace()
  mkdirSync(join(cwd, 'etc'))
  save(cwd, 'etc/own.json', notes)
  save(cwd, 'etc/c.json', { document: 'own.json', upstream: `\${UNSET}`, headers: { 'x-a': 'file', 'x-b': 'file' } })
  await run(['call', 'list_notes', '--config', 'etc/c.json', '--upstream', api.url, '--header', `X-A: \${A}`], {
    env: { A: 'flag' },
  })
  expect(api.seen[0].headers).toMatchObject({ 'x-a': 'flag', 'x-b': 'file' })
})

test('a path that no shell has expanded may begin with ~/', async () => {
  const { run, cwd, api } = await workplace()
  const home = join(cwd, 'home')
  mkdirSync(home)
  save(home, 'own.json', notes)
  save(home, 'key', 'from-home')
  save(home, 'c.json', { document: '~/own.json', store: '~/a.db', headers: { 'x-key': `\${file:~/key}` } })
  for (const line of [
    `call list_notes --config ~/c.json --upstream ${api.url}`,
    'token create --config ~/c.json --subject user-1 --scope notes:read',
    'token create ~/own.json --store=~/b.db --subject user-1 --scope notes:read',
    'check ~/own.json --lock ~/lock.json --update',
    'init ~/own.json --config ~/new.yaml',
  ])
    expect(await run(line.split(' '), { env: { HOME: home } }), line).toMatchObject({ code: 0 })
  expect(api.seen[0].headers['x-key']).toBe('from-home')
  expect(readdirSync(home)).toEqual(expect.arrayContaining(['a.db', 'b.db', 'lock.json', 'new.yaml']))
  expect(readdirSync(cwd)).not.toContain('~')
})

test('only a command that calls the API needs its secret', async () => {
  const { run, cwd, api } = await workplace()
  save(cwd, 'onesurface.config.json', settings)
  for (const line of [
    'tools',
    'call list_notes --dry-run',
    'token create --subject user-1 --scope notes:read',
    'audit',
  ])
    expect((await run(line.split(' '))).code, line).toBe(0)
  for (const words of [['serve'], ['call', 'list_notes']])
    expect(await run(words, { env: { API: api.url } })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/headers\.X-Key .* KEY, which is not set/),
    })
  expect(api.seen).toEqual([])
})

test.each([
  ['yaml', ''],
  ['yaml', '# Nothing yet\n'],
  ['yaml', '---\n'],
  ['json', '\n'],
  ['ts', '// Nothing yet'],
])('a .%s file that holds %j sets nothing', async (ending, content) => {
  const { run, cwd } = await workplace()
  save(cwd, `onesurface.config.${ending}`, content)
  expect(await run(['tools', 'api.json'])).toMatchObject({ code: 0, stderr: '' })
})

test.each([
  ['yaml', 'upstraem: x', /upstraem.*Did you mean .?upstream/],
  ['yaml', 'rate-limit: 5', /Did you mean .?rateLimit/],
  ['yaml', 'limits:\n  timeoutSecond: 5', /Did you mean .?timeoutSeconds/],
  ['yaml', 'credential:\n  apikey: hunter22', /apiKey/],
  ['yaml', 'headers: "Authorization: hunter22"', /headers/],
  ['yaml', 'headers:\n  - "Authorization: hunter22"', /headers/],
  ['yaml', `store: \${PLACE:-hunter22}`, /no default/],
  ['yaml', 'onApproval: { url: hunter22, secret: [hunter22] }', /onApproval/],
  ['yaml', 'headers:\n  X-Account: 12345', /X-Account must be text, not a number/],
  ['yaml', 'confirm: { tag: Ntoes }', /Ntoes/],
  ['yaml', 'audit: { retention: 3m }', /no unit for months/],
  ['yaml', 'scopes:', /scopes/],
  ['yaml', 'mode: all\nmode: search', /line 2/],
  ['yaml', '- mode', /map of settings/],
  ['yaml', Buffer.from('name: café', 'latin1'), /Save it as UTF-8/],
  ['json', '{\n"mode": "all",\n}', /line 3/],
  ['ts', 'export default { mode: ', /onesurface\.config\.ts/],
  ['js', 'throw new Error("not today")', /not today/],
  ['js', 'export default () => ({})', /map of settings/],
])('a faulty .%s file is refused by its cause (%#)', async (ending, content, said) => {
  const { run, cwd } = await workplace()
  save(cwd, `onesurface.config.${ending}`, content)
  const { code, stderr } = await run(['tools', 'api.json'])
  expect([code, stderr]).toEqual([2, expect.stringMatching(said)])
  expect(stderr).not.toMatch(/hunter22|\n +at /)
})

test.each([
  ['yaml', `onApproval:\n  url: \${HOOK}\n  secret: \${KEY}\noauthServer: { accessTokenLife: 5m }`],
  ['js', 'export default { onApproval() {} }'],
])('a .%s file can say where approvals are announced', async (ending, content) => {
  const { run, cwd, target, api } = await workplace()
  save(cwd, `onesurface.config.${ending}`, content)
  const env = { HOOK: api.url, KEY: 'a-long-shared-secret-for-the-webhook-0123' }
  expect(await run(['call', ...target, 'list_notes'], { env })).toMatchObject({ code: 0, stderr: '' })
})
