import { expect, test, vi } from 'vitest'
import { memoryStore } from '../../src/index.ts'
import { whyNotDecide } from '../../src/oversight/approval/approvers.ts'
import { ORIGIN, startApp } from './support.ts'

const DELETES = { approve: { method: 'DELETE' } }
const BY_ADMIN = { approve: { method: 'DELETE', by: { role: 'admin' } } }
const POSTS = { approve: { method: 'POST' } }
const USER = { team: 'red', id: '7' }
const DELETE = 'DELETE /teams/red/users/7'

const lines = ({ seen }) => seen.map(({ line }) => line)

test('a role that only approvers need is no unknown role', async () => {
  const { logs } = await startApp({ ...BY_ADMIN, subjects: { dana: ['admin'], sam: ['admins'] } })
  expect(logs.filter((line) => line.startsWith('subjects:'))).toEqual([
    'subjects: neither "roles" nor any operation has the role "admins". Did you mean "admin"?',
  ])
})

test('a held call runs once its owner approves it, and only once', async () => {
  const app = await startApp(DELETES)
  const agent = await app.issue({ name: 'Laptop' })
  const { code, approval, detail } = await app.call(agent, 'delete_user', USER)
  expect(code).toBe('APPROVAL_REQUIRED')
  expect(approval.url).toBe(`${ORIGIN}/_surface/#/approvals?id=${approval.id}`)
  expect(detail).toContain(approval.url)
  expect((await app.call(agent, 'delete_user', { id: '7', team: 'red' })).approval).toEqual(approval)
  expect(await app.waiting('owner')).toMatchObject([
    {
      ...{ id: approval.id, subject: 'owner', tokenName: 'Laptop', expiresAt: approval.expiresAt },
      request: { method: 'DELETE', target: '/teams/red/users/7' },
    },
  ])
  expect(app.seen).toEqual([])

  expect((await app.decide('owner', approval)).status).toBe(200)
  expect((await app.call(agent, 'delete_user', USER)).text).toBe('{"ok":true}')
  const again = await app.call(agent, 'delete_user', USER)
  expect(again.detail).toContain('approved before')
  // The old link does not reach the new ask.
  expect((await app.decide('owner', approval)).status).toBe(404)
  expect(await app.waiting('owner')).toMatchObject([{ id: again.approval.id, isRepeat: true }])
  expect(lines(app)).toEqual([DELETE])

  const { records } = await app.surface.audit({ tool: 'delete_user' })
  expect(records.map(({ code, approver }) => code ?? approver).reverse()).toEqual([
    'APPROVAL_REQUIRED',
    'APPROVAL_REQUIRED',
    'owner',
    'APPROVAL_REQUIRED',
  ])
})

test('an approval is for one token and the exact arguments', async () => {
  const app = await startApp(POSTS)
  const [agent, other] = [await app.issue(), await app.issue()]
  const args = { team: 'red', name: 'a' }
  await app.decide('owner', (await app.call(agent, 'create_user', args)).approval)
  for (const [who, given] of [
    [other, args],
    [agent, { ...args, name: 'b' }],
    [agent, { ...args, team: 'blue' }],
    [agent, { ...args, age: 1 }],
  ])
    expect((await app.call(who, 'create_user', given)).code).toBe('APPROVAL_REQUIRED')
  expect(app.seen).toEqual([])
  await app.call(agent, 'create_user', { name: 'a', team: 'red', _fields: ['ok'] })
  expect(app.seen).toMatchObject([{ body: '{"name":"a"}' }])
})

test('the agent reads why it was denied, and the arguments are gone from the store', async () => {
  const app = await startApp(POSTS)
  const agent = await app.issue()
  const stored = async () => JSON.stringify(await app.store.records.list({ kind: 'approval', limit: 10 }))
  const ask = (name) => app.call(agent, 'create_user', { team: 'red', name })
  const [first, second] = [await ask('private-1'), await ask('private-2')]
  expect(await stored()).toContain('private-1')
  await app.decide('owner', first.approval, 'deny', 'Not on a Friday')
  await app.decide('owner', second.approval)
  expect(await stored()).not.toContain('private')
  expect(await ask('private-1')).toMatchObject({ code: 'APPROVAL_DENIED', approval: { reason: 'Not on a Friday' } })
  expect((await app.decide('owner', first.approval)).status).toBe(400)
  expect(app.seen).toEqual([])
})

test('an ask and an approval expire', async () => {
  const app = await startApp(DELETES)
  const agent = await app.issue()
  const [unanswered, unused] = [await app.call(agent, 'delete_user', USER), await app.http(agent, DELETE)]
  await app.decide('owner', (await unused.json()).approval)
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 61 * 60_000)
  try {
    expect((await app.decide('owner', unanswered.approval)).status).toBe(404)
    expect((await app.http(agent, DELETE)).status).toBe(403)
  } finally {
    clock.mockRestore()
  }
  expect(app.seen).toEqual([])
})

test('the HTTP door holds the exact request, and sends no header that the approver did not see', async () => {
  const app = await startApp(POSTS)
  const agent = await app.issue()
  const send = (json, headers = {}, query = '') => app.http(agent, `POST /teams/red/users${query}`, { json, headers })
  const held = await send({ name: 'a' }, { 'x-dry-run': 'yes', 'x-request-id': '1' })
  expect(held.status).toBe(403)
  const { approval } = await held.json()
  expect((await app.waiting('owner'))[0].request).toEqual({
    method: 'POST',
    target: '/teams/red/users',
    headers: { 'content-type': 'application/json', 'x-dry-run': 'yes' },
    body: '{"name":"a"}',
  })
  await app.decide('owner', approval)
  expect((await send({ name: 'b' }, { 'x-dry-run': 'yes' })).status).toBe(403)
  expect((await send({ name: 'a' })).status).toBe(403)
  expect((await send({ name: 'a' }, { 'x-dry-run': 'yes' }, '?force=1')).status).toBe(403)
  expect((await send({ name: 'a' }, { 'x-dry-run': 'yes', 'x-force': '1' })).status).toBe(200)
  expect(app.seen).toMatchObject([{ body: '{"name":"a"}', headers: { 'x-dry-run': 'yes' } }])
  expect(app.seen[0].headers).not.toHaveProperty('x-force')
})

test('an upload is known again under a new boundary, at either door', async () => {
  const app = await startApp(POSTS)
  const agent = await app.issue()
  function overHttp(last) {
    const body = new FormData()
    body.set('title', 'May')
    body.set('file', new File([Uint8Array.of(255, 0, last)], 'a.bin'))
    return app.http(agent, 'POST /files', { body }).then((response) => response.json())
  }
  const overMcp = (last) =>
    app.call(agent, 'upload', { title: 'May', file: { filename: 'b.bin', base64: btoa(`\xff\0${last}`) } })
  for (const upload of [overHttp, overMcp]) {
    const { approval } = await upload(1)
    expect((await app.waiting('owner'))[0].request.body).toMatch(/May.*a file of 3 bytes/s)
    await app.decide('owner', approval)
    expect((await upload(2)).code).toBe('APPROVAL_REQUIRED')
    expect((await upload(1)).code).toBeUndefined()
  }
  expect(lines(app)).toEqual(['POST /files', 'POST /files'])
})

test('a call that is too long to read is refused, not shown in part', async () => {
  const app = await startApp(POSTS)
  const { code } = await app.call(await app.issue(), 'create_user', { team: 'red', name: 'x'.repeat(300_000) })
  expect(code).toBe('LIMIT_EXCEEDED')
  expect(await app.waiting('owner')).toEqual([])
})

test('each token has at most 20 asks pending, however they arrive', async () => {
  const app = await startApp(DELETES)
  const agent = await app.issue()
  const ask = (id) => app.call(agent, 'delete_user', { team: 'red', id: `${id}` })
  const results = await Promise.all(Array.from({ length: 30 }, (_, id) => ask(id)))
  const held = results.filter(({ code }) => code === 'APPROVAL_REQUIRED')
  expect(held).toHaveLength(20)
  expect(await app.waiting('owner')).toHaveLength(20)
  expect((await ask(results.indexOf(held[0]))).approval).toEqual(held[0].approval)
  expect((await ask(99)).code).toBe('LIMIT_EXCEEDED')
  expect((await app.call(await app.issue(), 'delete_user', USER)).code).toBe('APPROVAL_REQUIRED')
  await app.decide('owner', held[0].approval, 'deny')
  expect((await ask(99)).code).toBe('APPROVAL_REQUIRED')

  const page = async (query) => (await app.http('owner', `GET /_surface/approvals?limit=15${query}`)).json()
  const first = await page('')
  const second = await page(`&before=${first.next}`)
  expect(new Set([...first.approvals, ...second.approvals].map(({ id }) => id)).size).toBe(21)
  expect(second.next).toBeNull()
})

test('concurrent asks make one, and concurrent repeats run once', async () => {
  const [store, told] = [memoryStore(), []]
  const options = { ...DELETES, store, onApproval: (notice) => told.push(notice) }
  const replicas = [await startApp(options), await startApp(options)]
  const agent = await replicas[0].issue()
  const burst = () =>
    Promise.all(Array.from({ length: 20 }, (_, n) => replicas[n % 2].call(agent, 'delete_user', USER)))
  const ids = new Set((await burst()).map(({ approval }) => approval.id))
  expect(told.map(({ id }) => id)).toEqual([...ids])
  expect(told).toHaveLength(1)
  await replicas[1].decide('owner', told[0])
  await burst()
  expect(replicas.flatMap(lines)).toEqual([DELETE])
})

test('the repeat is authorized anew, and a revoked token takes its asks along', async () => {
  let isActive = true
  const app = await startApp({ ...DELETES, grants: () => isActive && {} })
  const agent = await app.issue()
  await app.decide('owner', (await app.call(agent, 'delete_user', USER)).approval)
  isActive = false
  expect((await app.call(agent, 'delete_user', USER)).text).toContain('disabled')
  isActive = true
  const { approval } = await app.call(agent, 'delete_user', { ...USER, id: '8' })
  await app.surface.tokens.revoke(agent.id)
  expect(await app.waiting('owner')).toEqual([])
  expect((await app.decide('owner', approval)).status).toBe(404)
  expect(app.seen).toEqual([])
})

test('without "by" only the owner decides, and with it only who meets it for these path values', async () => {
  const own = await startApp(DELETES)
  const ofOwner = (await own.call(await own.issue(), 'delete_user', USER)).approval
  expect(await own.waiting('admin')).toEqual([])
  expect((await own.http('admin', `GET /_surface/approvals/${ofOwner.id}`)).status).toBe(403)
  expect((await own.decide('admin', ofOwner)).status).toBe(403)
  expect((await own.decide(undefined, ofOwner)).status).toBe(401)

  const app = await startApp(BY_ADMIN)
  const agent = await app.issue()
  const red = (await app.call(agent, 'delete_user', USER)).approval
  const blue = (await app.call(agent, 'delete_user', { ...USER, team: 'blue' })).approval
  expect((await app.waiting('owner')).map(({ obstacle }) => obstacle)).toEqual([
    expect.stringContaining('role admin'),
    expect.stringContaining('role admin'),
  ])
  expect(await app.waiting('admin')).toMatchObject([{ id: red.id, needs: ['role admin'], obstacle: null }])
  expect((await app.decide('owner', red)).status).toBe(403)
  expect((await app.decide('admin', blue)).status).toBe(403)
  expect((await app.decide('admin', red)).status).toBe(200)
})

test('a token decides only with calls:approve by name, within its binding, and if its subject meets "by"', async () => {
  const app = await startApp(BY_ADMIN)
  const { approval } = await app.call(await app.issue(), 'delete_user', USER)
  const scopes = ['calls:approve']
  for (const token of [
    { subject: 'admin', scopes: ['*', 'calls:*', '*:*', 'tokens:write'] },
    { subject: 'admin', scopes, bind: { team: 'blue' } },
    { subject: 'owner', scopes },
  ])
    expect((await app.decide(await app.issue(token), approval)).status).toBe(403)
  expect((await app.decide(await app.issue({ subject: 'admin', scopes }), approval)).status).toBe(200)
})

test('an agent cannot approve its own call with any token that it holds or issued', async () => {
  const app = await startApp(DELETES)
  const scopes = ['*', 'tokens:write', 'calls:approve']
  const issuedBy = async (issuer, subject) =>
    (await app.http(issuer, 'POST /_surface/tokens', { json: { scopes, subject } })).json()
  const agent = await app.issue({ scopes })
  const [child, sibling] = [await issuedBy(agent, 'owner'), await issuedBy(agent, 'other')]
  const family = [agent, child, sibling, await issuedBy(child, 'third')]
  for (const asker of family) {
    const { approval } = await app.call(asker, 'delete_user', USER)
    for (const approver of family)
      expect((await (await app.decide(approver, approval)).json()).detail).toContain('its own call')
  }
})

test("an agent cannot approve through the console's call route, or as the user whom it acts as", async () => {
  const app = await startApp({
    ...DELETES,
    confirm: { method: 'DELETE' },
    actAs: ({ subject }) => ({ cookie: `user=${subject}` }),
  })
  const agent = await app.issue({ scopes: ['*', 'tokens:write'] })
  const tried = await app.http(agent, 'POST /_surface/tools/delete_user/call', {
    json: { arguments: USER, confirmed: true },
  })
  const { approval } = JSON.parse((await tried.json()).result.content[0].text)
  const path = `_surface/approvals/${approval.id}`
  const json = { decision: 'approve' }
  expect((await app.http(agent, `POST /${path}`, { json, headers: { cookie: 'user=owner' } })).status).toBe(403)
  for (const way of [`..%2F${path}%3F`, `%2e%2e/${path}?`, `../${path}#`]) {
    await app.http(agent, `POST /teams/${way}/users`, { json })
    await app.call(agent, 'create_user', { team: way, ...json })
  }
  expect(await app.waiting('owner')).toMatchObject([{ id: approval.id }])
})

test("a route that passes its caller's credential on does not let an agent decide as its user", async () => {
  const pending = { approval: null }
  const actAs = ({ subject }) => ({ cookie: `user=${subject}` })
  const app = await startApp({ ...DELETES, actAs }, (request) =>
    app.decide(request.headers.get('cookie').slice('user='.length), pending.approval),
  )
  const agent = await app.issue()
  pending.approval = (await app.call(agent, 'delete_user', USER)).approval
  expect((await app.call(agent, 'get_file')).text).toContain('cannot decide as the person')
  expect((await app.http(agent, 'GET /files')).status).toBe(403)
  expect((await app.http('owner', 'GET /files')).status).toBe(200)
})

test('people are not held, and a held public tool is closed to strangers at both doors', async () => {
  const app = await startApp(POSTS)
  expect((await app.http(undefined, 'POST /feedback')).status).toBe(401)
  expect((await app.call(undefined, 'send_feedback')).text).toContain('needs a token')
  expect((await app.http({ token: 'osf_wrong' }, 'POST /feedback')).status).toBe(401)
  // This token passes only because the route is public.
  expect((await app.call(await app.issue({ scopes: ['users:read'] }), 'send_feedback')).code).toBe('APPROVAL_REQUIRED')
  expect(app.seen).toEqual([])
  expect((await app.http('owner', 'POST /feedback')).status).toBe(200)
  expect((await app.call('owner', 'send_feedback')).isError).toBeUndefined()
  expect((await app.http(undefined, 'GET /status')).status).toBe(200)
})

const replace = {
  name: 'replace_user',
  description: 'Adds a user, then deletes one.',
  uses: ['create_user', 'delete_user'],
  input: { type: 'object', properties: { from: { type: 'string' } } },
  async run({ from }, { call }) {
    await call('create_user', { team: from, name: 'new' })
    return call('delete_user', { team: from, id: '7' })
  },
}

test('a composed tool is approved whole before its first step, and the approval covers one run', async () => {
  const app = await startApp({ ...BY_ADMIN, compose: [replace] })
  const agent = await app.issue()
  const run = () => app.call(agent, 'replace_user', { from: 'red' })
  const { approval } = await run()
  expect(app.seen).toEqual([])
  expect(await app.waiting('admin')).toMatchObject([
    { arguments: '{"from":"red"}', operations: ['DELETE /teams/{team}/users/{id}'] },
  ])
  await app.decide('admin', approval)
  expect((await app.call(agent, 'delete_user', USER)).code).toBe('APPROVAL_REQUIRED')
  expect((await run()).isError).toBeUndefined()
  expect((await run()).code).toBe('APPROVAL_REQUIRED')
  expect(lines(app)).toEqual(['POST /teams/red/users', DELETE])
  expect((await app.surface.audit({ tool: 'delete_user', decision: 'allowed' })).records).toMatchObject([
    { approver: 'admin' },
  ])
})

test("a step does not run where the composed call's approver has no say", async () => {
  const app = await startApp({ ...BY_ADMIN, compose: [replace] })
  const agent = await app.issue()
  const run = () => app.call(agent, 'replace_user', { from: 'blue' })
  await app.decide('admin', (await run()).approval)
  expect(await run()).toMatchObject({ code: 'STEP_FAILED', completed: [{ tool: 'create_user' }] })
  expect(lines(app)).toEqual(['POST /teams/blue/users'])
})

test('onApproval gets no link that the agent chose, and its failure costs nothing', async () => {
  const told = []
  const app = await startApp({
    ...DELETES,
    onApproval(notice) {
      told.push(notice)
      throw new Error('chat is down')
    },
  })
  const agent = await app.issue()
  const { approval } = await (await app.http(agent, DELETE, { headers: { host: 'elsewhere.test' } })).json()
  expect(told).toMatchObject([
    { url: `/_surface/#/approvals?id=${approval.id}`, subject: 'owner', tool: 'delete_user' },
  ])
  await expect.poll(() => app.logs).toEqual([expect.stringContaining('publicUrl'), 'onApproval failed: chat is down'])
})

test("a provider's token decides for other subjects only, and only with the permission too", async () => {
  const ask = { subject: 'owner', tokenId: 'first', demands: [{ by: null, parameters: {} }] }
  const why = (subject, permissions) =>
    whyNotDecide(
      { store: memoryStore(), settings: {} },
      {
        kind: 'agent',
        source: 'oauth',
        subject,
        tokenId: 'second',
        scopes: ['calls:approve'],
        bind: {},
        claimed: { permissions },
      },
      ask,
    )
  expect(await why('owner', ['calls:approve'])).toContain('its own call')
  expect(await why('other', ['*'])).toContain('needs calls:approve')
  expect(await why('other', ['calls:approve'])).toBeUndefined()
})

test('a repeat may give its arguments in another order', async () => {
  const app = await startApp(POSTS)
  const agent = await app.issue()
  const { approval } = await app.call(agent, 'create_user', { team: 'red', name: 'a', age: 1 })
  await app.decide('owner', approval)
  expect((await app.call(agent, 'create_user', { age: 2, name: 'a', team: 'red' })).code).toBe('APPROVAL_REQUIRED')
  expect((await app.call(agent, 'create_user', { age: 1, name: 'a', team: 'red' })).text).toBe('{"ok":true}')
})
