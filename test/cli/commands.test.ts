import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { documentOf, gatewayFor, json, notes, operation, parameter, runCli, save, send } from '../support/gateway.ts'
import { workplace } from './support.ts'

test.each(['', 'serve', 'tools', 'call', 'explain', 'token create', 'audit'])(
  '"%s --help" is a success',
  async (words) => {
    const help = await runCli([...words.split(' ').filter(Boolean), '--help'])
    expect(help).toEqual({ code: 0, stderr: '', stdout: expect.stringContaining(`Usage: onesurface ${words}`) })
  },
)

test.each([
  ['', 2, 'Usage'],
  ['serv', 2, 'Did you mean serve'],
  ['tools', 2, 'Name the OpenAPI document'],
  ['tools missing.json', 1, 'no such file'],
  ['tools api.json --config missing.yaml', 2, 'no such file'],
  ['tools api.json --header secret', 2, "'Name: value'"],
  ['serve api.json', 2, '--upstream'],
  ['serve api.json --upstream localhost:1', 2, 'http://'],
  ['serve api.json --port 70000', 2, 'port'],
  ['call api.json get_note {', 2, 'not valid JSON'],
  ['call api.json get_note [] --dry-run', 2, 'JSON object'],
  ['call api.json get_nope {} --dry-run', 1, 'get_note'],
  ['call api.json get_note {} --dry-run', 1, 'id'],
  ['token create --subject user-1', 2, '--scope'],
  ['token create --subject user-1 --scope * --expires soon', 2, 'soon'],
  ['token create --subject user-1 --scope * --expires 2099-02-30', 2, '2099-02-30'],
  ["token create --subject user-1 --scope '*:read'", 2, 'double quotes'],
  ['token create --subject user-1 --scope notes:read notes:write', 2, 'a --scope of its own'],
  ["tools api.json --header 'Authorization: Bearer x'", 2, 'needs quotes'],
  ['tools api.json --header Authorization:Bearer', 2, 'is it set'],
  ['tools api.json --header X-Key:$API_KEY', 2, 'a variable is written'],
  ['tools api.json --header X-Key:%API_KEY%', 2, 'a variable is written'],
  ['tools api.json --header X-Key:$env:ApiKey', 2, 'a variable is written'],
  ['call api.json get_note {id:7}', 2, 'pipe them in'],
  ['call api.json', 2, 'Name the tool'],
  ['explain api.json', 2, 'Name the tool'],
  ['serve app.ts', 2, 'is a module'],
  ['token list', 2, 'There is no store'],
  ['audit --store mysql://localhost/x', 2, 'postgres://'],
])('"%s" exits with %i and says why, without a stack trace', async (line, code, said) => {
  const { run } = await workplace()
  const result = await run(line.split(' ').filter(Boolean))
  expect(result).toEqual({ code, stdout: '', stderr: expect.stringContaining(said) })
  expect(result.stderr).not.toMatch(/\n +at /)
})

test('tools sums up what became a tool and what did not', async () => {
  const big = parameter('n', 'query', { type: 'integer', enum: ['BIG'] })
  const paths = {
    ...notes.paths,
    '/login': { post: operation('login', 'Auth') },
    '/n': { get: operation('pick', 'Admin', { parameters: [big] }) },
  }
  const { run } = await workplace({ document: JSON.stringify(documentOf(paths)).replace('"BIG"', '9007199254740993') })
  const { stdout } = await run(['tools', 'api.json'])
  expect(stdout).toMatch(/^delete_note +notes:write .* DELETE \/notes\/\{id\}$/m)
  expect(stdout).toMatch(/^POST \/login .*Auth/m)
  expect(stdout).toMatch(/^notes +2 +2$/m)
  expect(stdout).toContain('10 operations, 9 tools, 1 skipped')
  expect((await run(['tools', 'api.json', '--json'])).stdout).toMatch(/^ +9007199254740993,?$/m)
  const scoped = JSON.parse((await run(['tools', 'api.json', '--json', '--scope', 'notes:read'])).stdout)
  expect(scoped.tools.map(({ name }) => name).sort()).toEqual(['get_note', 'get_status', 'list_notes'])
})

test('tools points out POST queries, and names that some clients leave out', async () => {
  const long = 'fetch_every_note_that_was_written_since_the_last_full_backup'
  const paths = { '/search': { post: operation('searchNotes', 'Notes') }, '/all': { get: operation(long, 'Notes') } }
  const { run } = await workplace({ document: documentOf(paths) })
  expect((await run(['tools', 'api.json'])).stdout).toMatch(
    new RegExp(`"reads": search_notes.*maxNameLength: 54.*${long}`, 's'),
  )
})

test('call pipes exactly the answer, and fails when the API does', async () => {
  const { run, api, target } = await workplace({
    answer: (response, { method }) => json(response, { a: 1 }, method === 'GET' ? 404 : 200),
  })
  const input = '\ufeff{"extra":12345678901234567890}\r\n'
  expect(await run(['call', ...target, 'create_note', '-'], { input })).toEqual({
    code: 0,
    stdout: '{"a":1}',
    stderr: '',
  })
  expect(`${api.seen[0].body}`).toBe('{"extra":12345678901234567890}')
  expect(await run(['call', ...target, 'list_notes'])).toEqual({
    code: 1,
    stdout: '{"a":1}',
    stderr: `HTTP 404 Not Found\nThe request: GET ${api.url}/notes\n`,
  })
  const refused = await run(['call', ...target, 'create_note', '{}', '--scope', 'notes:read', '--json'])
  expect([refused.code, JSON.parse(refused.stdout).isError]).toEqual([1, true])
  const dry = await run(['call', ...target, 'create_note', '{"title":"é"}', '--dry-run', '--header', 'X-Key: hush'])
  expect(dry.stdout).toMatch(new RegExp(`^POST ${api.url}/notes\n.*x-key: <hidden>\n\n\\{"title":"é"\\}$`, 's'))
  expect(api.seen).toHaveLength(2)
})

test('token create names the scope that was meant, given the document', async () => {
  const { run } = await workplace()
  const { stderr } = await run('token create api.json --subject user-1 --scope note:read'.split(' '))
  expect(stderr).toContain('Did you mean "notes:read"?')
})

test.each([
  ['scopes: [*:read]', 'begins with * needs quotes'],
  ['store: "C:\\Users\\user-1\\tokens.db"', 'needs single quotes'],
  ['store: "D:\\work\\tokens.db"', 'needs single quotes'],
])('the configuration %s is told how to quote', async (text, said) => {
  const { run, cwd } = await workplace()
  save(cwd, 'onesurface.config.yaml', text)
  expect((await run(['tools', 'api.json'])).stderr).toContain(said)
})

test('call runs a tool that asks only with --yes', async () => {
  const { run, api, target, cwd } = await workplace()
  save(cwd, 'onesurface.config.json', { confirm: { method: 'DELETE' } })
  const remove = ['call', ...target, 'delete_note', '{"id":"1"}']
  expect([(await run(remove)).code, api.seen.length]).toEqual([1, 0])
  expect([(await run([...remove, '--yes'])).code, api.seen.length]).toEqual([0, 1])
})

test('a token is issued, listed, explained and revoked', async () => {
  const { run } = await workplace()
  const { stdout } = await run('token create --subject user-1 --scope notes:read --bind id=7 --expires 1d'.split(' '))
  expect(stdout).toMatch(/^osf_[\w-]+\n$/)
  const listed = await run(['token', 'list', '--json'])
  expect(JSON.parse(listed.stdout)).toMatchObject([{ subject: 'user-1', scopes: ['notes:read'], bind: { id: '7' } }])
  expect(listed.stdout).not.toContain(stdout.trim())
  const [{ id }] = JSON.parse(listed.stdout)
  const explain = (...words) => run(['explain', 'api.json', ...words])
  expect(await explain('get_note', '--token', stdout.trim())).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^allowed/),
  })
  expect(await explain('get_note', '--token', id, '--param', 'id=8')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^refused/),
  })
  expect(await explain('DELETE /notes/{id}', '--scope', 'notes:read')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/notes:write/),
  })
  expect((await run(['token', 'revoke', id])).code).toBe(0)
  expect(await explain('get_note', '--token', id)).toMatchObject({ code: 1, stdout: expect.stringMatching(/revoked/) })
  expect((await run(['token', 'revoke', 'unknown'])).code).toBe(1)
})

test('audit filters and pages what call recorded', async () => {
  const { run, target } = await workplace()
  for (const id of ['1', '2'])
    await run(['call', ...target, 'get_note', JSON.stringify({ id }), '--store', 'onesurface.db'])
  const page = await run(['audit', '--limit', '1', '--since', '5m'])
  expect(page.stdout).toMatch(/local .* allowed +200 .* GET \/notes\/\{id\} id=2\n$/)
  const older = await run(['audit', '--json', '--before', /--before (\d+)/.exec(page.stderr)[1]])
  expect(JSON.parse(older.stdout)).toMatchObject([{ parameters: { id: '1' } }])
  expect((await run(['audit', '--decision', 'refused'])).stdout).toBe('No records.\n')
})

test('call refuses input that is not UTF-8, and pipes nothing for an empty answer', async () => {
  const { run, api, target } = await workplace({ answer: (response) => response.end() })
  const input = Buffer.from('{"title":"café"}', 'latin1')
  const refused = await run(['call', ...target, 'create_note', '-'], { input })
  expect([refused.code, refused.stderr, api.seen]).toEqual([2, expect.stringContaining('not UTF-8'), []])
  expect(await run(['call', ...target, 'list_notes'])).toEqual({
    code: 0,
    stdout: '',
    stderr: 'HTTP 200 OK, with no body.\n',
  })
})

test.each([
  [{ approve: { method: 'DELETE' } }, "approval by the token's owner"],
  [{ approve: { method: 'DELETE', by: { role: 'admin' } } }, 'approval by a person with role admin'],
  [{ confirm: { method: 'DELETE' } }, "the agent's user to confirm it"],
])('explain says what an allowed call waits for under %j', async (config, said) => {
  const { run, cwd } = await workplace()
  save(cwd, 'onesurface.config.json', config)
  const explain = async (name) => (await run(['explain', 'api.json', name, '--scope', '*'])).stdout
  expect(await explain('delete_note')).toContain(`Each call waits for ${said}.`)
  expect(await explain('get_note')).not.toContain('waits')
})

test('a leaked token is traced and revoked by its secret', async () => {
  const { url, headers, cwd } = await gatewayFor({ scopes: '*' })
  await send(url, '/notes', { headers })
  const secret = headers.authorization.split(' ')[1]
  const run = (...words) => runCli(words, { cwd })
  await expect.poll(async () => (await run('audit', '--token', secret)).stdout).toContain('GET /notes')
  expect((await run('token', 'revoke', secret)).stdout).toMatch(/^Revoked tok_\w+\.\n$/)
  expect((await send(url, '/notes', { headers })).status).toBe(401)
  for (const unknown of ['osf_unknown', ''])
    expect(await run('audit', '--token', unknown)).toMatchObject({ code: 1, stdout: '' })
})

test('init reads a document that needs a credential, and does not write that down', async () => {
  const { run, api, cwd } = await workplace({
    answer(response, { url, headers }) {
      if (headers['x-key'] === 'hunter22') json(response, notes)
      else if (url === '/login') response.end('<html>Sign in</html>')
      else response.writeHead(302, { location: '/login' }).end()
    },
  })
  const init = ['init', `${api.url}/openapi.json`]
  expect((await run(init)).stderr).toMatch(/redirects to the page .*login.*--header/)
  expect((await run([...init, '--header', 'X-Key: hunter22'])).code).toBe(0)
  expect(readFileSync(join(cwd, 'onesurface.config.yaml'), 'utf8')).not.toContain('hunter22')
})
