import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { serveExample } from '../example/serve.ts'
import { expectText, expectTexts, field, follow, openView, press, setCookie, useChromium } from '../support/browser.ts'
import { connect } from '../support/clients.ts'

const openPage = useChromium()

const namesIn = (page, list) => page.getByRole('list', { name: list }).locator('.name')
const toolsOf = async (client) => (await client.listTools()).tools.map(({ name }) => name)

const main = (page) => expectText(page.getByRole('main'))

const signIn = (app, username, address = '') =>
  openPage(`${app.consoleUrl}#/${address}`, { cookie: app.signIn(username).cookie })

test('a token made in the page may comment but not merge, leaves a trail, and stops once it is revoked', async () => {
  const app = await serveExample()
  const page = await signIn(app, 'owner')

  await openView(page, 'Tokens')
  await page.getByRole('link', { name: 'New token' }).click()
  await field(page, 'Name').fill('Commenter')
  const create = page.getByRole('button', { name: 'Create token' })
  const placeOfButton = () => create.evaluate((element) => element.closest('footer').offsetTop)
  const firstPlace = await placeOfButton()
  await page.getByRole('radiogroup', { name: 'issues' }).getByLabel('Write').check()
  await page.getByRole('radiogroup', { name: 'pulls' }).getByLabel('Read').check()
  await page.getByRole('button', { name: 'Bind a parameter' }).click()
  await field(page, 'Value of ws').fill('acme')
  const preview = page.getByRole('region', { name: 'Preview' })
  await expectText(preview).toMatch(/ws=acme.*comment_on_issue/)
  await preview.locator('[aria-busy=false]').first().waitFor()
  const previewed = await preview.getByRole('listitem').locator('code').allTextContents()
  expect(await placeOfButton()).toBe(firstPlace)
  await create.click()

  const secret = await page.getByRole('figure', { name: 'Secret' }).locator('pre').textContent()
  await page.getByLabel('VS Code').check()
  const configuration = await page.getByRole('figure', { name: 'Configuration' }).locator('pre').textContent()
  const { url, headers } = JSON.parse(configuration).servers['workspace-api']
  expect([url, headers]).toEqual([app.mcpUrl, { Authorization: `Bearer ${secret}` }])
  await page.getByRole('link', { name: 'Done' }).click()
  const row = page.getByRole('row', { name: 'Commenter' })
  await row.waitFor()
  expect(await page.content()).not.toContain(secret)

  const client = await connect(url, { headers })
  expect(await toolsOf(client)).toEqual(previewed)
  const comment = () =>
    client.callTool({ name: 'comment_on_issue', arguments: { issue: 2, body: 'I can reproduce this.' } })
  expect((await comment()).isError).toBeFalsy()
  const merge = await client.callTool({ name: 'merge_pull_request', arguments: { pull: 1 } })
  expect(merge.isError).toBe(true)
  expect(JSON.parse(merge.content[0].text)).toMatchObject({ code: 'FORBIDDEN', missing: { scopes: ['pulls:write'] } })

  const inApp = await page.context().newPage()
  await inApp.goto(`${app.url}/#/acme/issues/2`)
  await inApp.getByText('I can reproduce this.').waitFor()
  await inApp.close()

  await row.getByRole('link', { name: 'Activity' }).click()
  const calls = page.getByRole('region', { name: 'Log' }).locator('tbody tr')
  const refusal = expect.stringMatching(
    /^merge_pull_request.*lacks the scope pulls:write.*Refused.*FORBIDDEN.*Commenter/,
  )
  await expectTexts(calls).toEqual([refusal, expect.stringMatching(/^comment_on_issue.*Allowed.*Commenter/)])
  await page.getByLabel('Refused', { exact: true }).check()
  await expectTexts(calls).toEqual([refusal])

  await openView(page, 'Tokens')
  await page.getByRole('button', { name: 'Revoke Commenter' }).click()
  await page.getByRole('dialog').getByRole('button', { name: 'Revoke token' }).click()
  await expectText(row).toContain('revoked')
  await expectText(row.locator(':focus')).toContain('Activity')
  await expect(comment()).rejects.toThrow(/revoked/)
})

test("changing the owner's role in the app changes the agent's tools, and View as shows just those", async () => {
  const app = await serveExample()
  const client = await connect(app.mcpUrl, { headers: { authorization: `Bearer ${app.token}` } })
  const page = await signIn(app, 'owner')
  await openView(page, 'Tokens')
  await page.getByRole('table').getByRole('link', { name: 'Tools' }).click()
  const before = await toolsOf(client)
  expect(before).toContain('merge_pull_request')
  await expectTexts(namesIn(page, 'allowed tools')).toEqual(before)

  const inApp = await page.context().newPage()
  await inApp.goto(`${app.url}/#/acme/members`)
  await inApp.getByLabel('Role of owner', { exact: true }).selectOption('guest')
  await inApp.getByRole('button', { name: 'Save role of owner' }).click()
  await inApp.getByText('Saved.').waitFor()
  await inApp.close()

  const after = await toolsOf(client)
  expect(after).not.toContain('merge_pull_request')
  await page.reload()
  await expectTexts(namesIn(page, 'allowed tools')).toEqual(after)
  await page.getByLabel('Refused', { exact: true }).check()
  await expectText(page.getByRole('link', { name: 'merge_pull_request' })).toContain('lacks the permission pulls.merge')
})

test('Try runs under the rights of the person, or of a token that they paste', async () => {
  const app = await serveExample()
  const page = await signIn(app, 'guest')
  await openView(page, 'Try')
  await page.getByRole('link', { name: 'create_issue' }).click()
  expect(await namesIn(page, 'you may call').allTextContents()).not.toContain('merge_pull_request')
  await field(page, 'ws').fill('Acme')
  await expectText(page.getByRole('alert')).toContain('Did you mean “acme”?')
  await field(page, 'ws').fill('acme')
  await page.getByLabel('title', { exact: true }).fill('From the console')
  await page.keyboard.press('Enter')
  await expectText(page.getByRole('region', { name: 'Result' })).toMatch(/Success.*"author": "guest"/s)

  await page.getByRole('link', { name: 'Use a token' }).click()
  await page.getByLabel('Token', { exact: true }).fill('unknown-to-the-app')
  await page.keyboard.press('Enter')
  await expectText(page.getByRole('alert')).toContain('not valid')
  await page.getByLabel('Token', { exact: true }).fill(app.token)
  await page.keyboard.press('Enter')
  await expectTexts(namesIn(page, 'allowed tools')).toContain('merge_pull_request')
  await page.getByRole('button', { name: 'Sign out' }).click()
  await expectText(page.getByRole('banner')).toContain('guest')
})

test("View as finds a refused tool, offers no way round the refusal, and says when a link is another's", async () => {
  const app = await serveExample()
  const { id } = await app.surface.tokens.issue({ subject: 'member', scopes: ['issues:read'] })
  const page = await signIn(app, 'member', `tools?as=${id}`)
  await field(page, 'Search tools').fill('pulls.merge')
  await follow(page, '1 match under Refused')
  await page.getByRole('link', { name: 'merge_pull_request' }).click()
  await expectText(page.getByRole('dialog')).toMatch(/may not call it.*"required"/s)
  expect(await page.getByRole('link', { name: 'Try it' }).count()).toBe(0)

  await page.keyboard.press('Escape')
  await field(page, 'Search tools').fill('triage')
  await follow(page, '1 match under Prompts')
  await expectText(page.getByRole('list', { name: 'prompts' })).toMatch(
    /^triage_issue.*needs update_issue, comment_on_issue\.$/,
  )

  // Someone else signs in, in another tab.
  await setCookie(page.context(), app.url, app.signIn('guest').cookie)
  await page.evaluate(() => dispatchEvent(new Event('focus')))
  await main(page).toMatch(/not yours to view.*tokens:write/)
  await expectText(page.getByRole('banner')).toContain('guest')
})

test('View as says that a decision depends on the workspace, and decides for one that is named', async () => {
  const app = await serveExample()
  // This account maintains acme, and is a guest in labs.
  const { id } = await app.surface.tokens.issue({ subject: 'maintainer', scopes: ['*'] })
  const page = await signIn(app, 'maintainer', `tools?as=${id}&tool=merge_pull_request`)
  await expectText(page.getByRole('dialog')).toContain('It depends on ws. This token may call it for some values.')
  await page.keyboard.press('Escape')
  await field(page, 'Decide for ws').fill('labs')
  await expectTexts(namesIn(page, 'allowed tools')).not.toContain('merge_pull_request')
  await field(page, 'Refused').check()
  await expectText(page.getByRole('link', { name: 'merge_pull_request' })).toContain('pulls.merge')
  await field(page, 'Decide for ws').fill('acme')
  await expectTexts(namesIn(page, 'refused tools')).toEqual(['set_member_role', 'remove_member'])
})

test('a new token says what holds it back, is told from its namesake, and does not outlive a Cancel', async () => {
  const app = await serveExample()
  const first = await app.surface.tokens.issue({ subject: 'guest', name: 'Helper', scopes: ['issues:read'] })
  const page = await signIn(app, 'guest', 'tokens?step=new')
  const preview = page.getByRole('region', { name: 'Preview' })
  await field(page, 'Name').fill('Helper')
  await main(page).toContain('Another active token has this name.')
  await page.getByRole('radiogroup', { name: 'Every resource' }).getByLabel('Write').check()
  await expectText(preview).toMatch(/It reaches \d+ tools now.*if that role grows.*merge_pull_request.*pulls\.merge/)
  await press(page, 'Bind a parameter')
  await field(page, 'Value of ws').fill('labs')
  await expectText(preview).toMatch(/It reaches no tool now.*ws="labs"/)

  const slow = Promise.withResolvers()
  await page.route('**/_surface/tokens', (route) => slow.promise.then(() => route.continue()))
  await press(page, 'Create token')
  await follow(page, 'Cancel')
  const rows = page.locator('tbody tr')
  await expectTexts(rows).toHaveLength(1)
  slow.resolve()
  await expectTexts(rows).toEqual([expect.stringContaining('revoked'), expect.stringContaining('active')])

  await page.getByRole('searchbox').fill(first.id.slice(-8).toUpperCase())
  await expectTexts(rows).toEqual([expect.stringContaining(first.id)])
  await page.getByRole('searchbox').fill('help')
  await expectTexts(rows).toHaveLength(2)
  await openView(page, 'Tools')
  await expectTexts(field(page, 'View as').locator('option')).toContain(`Helper · guest · ${first.id}`)
})

test('Activity names every agent, says why, finds what failed, nests steps and exports', async () => {
  const app = await serveExample()
  const page = await signIn(app, 'owner', 'activity')
  await main(page).toContain('No calls are recorded')
  const request = { subject: 'member', name: '=Bot', scopes: ['issues:write', 'pulls:write'], bind: { ws: 'acme' } }
  const { id, token } = await app.surface.tokens.issue(request)
  const headers = { authorization: `Bearer ${token}` }
  const client = await connect(app.mcpUrl, { headers })
  const call = (name, args) => client.callTool({ name, arguments: args })
  await call('propose_fix', { issue: 3, title: 'Fold accents', branch: 'fix' })
  await call('get_issue', { issue: 99 })
  await call('merge_pull_request', { pull: 5 })
  await call('list_docs', {})
  for (const path of ['/api/workspaces/labs/issues', '/nowhere', '/_surface/audit', '/_surface/tools'])
    await fetch(app.url + path, { headers })
  await fetch(`${app.url}/api/workspaces/acme/issues`, { method: 'PUT', headers })
  await app.surface.tokens.revoke(id)
  await fetch(`${app.url}/api/workspaces/acme/pulls`, { headers })

  await press(page, 'Refresh')
  const rows = page.locator('tbody tr')
  const names = () => expectTexts(rows.locator('.name'))
  await expectTexts(rows).toEqual(
    [
      /revoked/,
      /^PUT /,
      /audit:read/,
      /nowhere/,
      /bound to ws=acme/,
      /scope docs:read/,
      /permission pulls\.merge/,
      /^get_issue.*Failed/,
      /^propose_fix/,
    ].map((said) => expect.stringMatching(said)),
  )
  await expectTexts(rows.filter({ hasNotText: '=Botfor member' })).toEqual([])
  await press(page, 'Steps')
  await expectTexts(page.locator('.step .name')).toEqual([
    'get_issue',
    'create_pull_request',
    'update_issue',
    'comment_on_issue',
  ])
  await expectText(page.getByRole('region', { name: 'Calls over time' })).toContain('5 allowed1 failed7 refused')

  await fetch(`${app.url}/api/workspaces/acme/issues/4`, {
    method: 'DELETE',
    headers: { authorization: `Bearer ${app.token}` },
  })
  await press(page, 'Refresh')
  await expectText(rows.first()).toMatch(/^delete_issue.*confirm.*Refused.*Starter token/)

  await field(page, 'Token').selectOption({ label: '=Bot · member' })
  await page.getByRole('link', { name: 'get_issue: 1 failed call' }).click()
  await expectTexts(rows).toEqual([expect.stringMatching(/issue=99.*Failed/)])
  await press(page, 'Remove the filter tool: get_issue')
  await field(page, 'Allowed').check()
  await field(page, 'Search tools and routes').fill('patch /api')
  await names().toEqual(['update_issue'])
  await field(page, 'Search tools and routes').fill('/issues/3')
  await main(page).toContain('A route is recorded as its template')
  await field(page, 'Search tools and routes').fill('/comments')
  await names().toEqual(['comment_on_issue'])

  const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Export as CSV')])
  expect(download.suggestedFilename()).toBe('audit.csv')
  expect(
    readFileSync(await download.path(), 'utf8')
      .trimEnd()
      .split('\r\n')
      .slice(1),
  ).toEqual([expect.stringMatching(/"'=Bot".*"comment_on_issue"/)])
})

test('a token can be bound to several workspaces, and is an agent of each', async () => {
  const app = await serveExample()
  const page = await signIn(app, 'member', 'tokens?step=new')
  await field(page, 'Name').fill('Both')
  await page.getByRole('radiogroup', { name: 'issues' }).getByLabel('Read').check()
  await press(page, 'Bind a parameter')
  await field(page, 'Value of ws').fill('acme')
  await press(page, 'Add a value or a parameter')
  await field(page, 'Value of ws (2)').fill('labs')
  await expectText(page.getByRole('region', { name: 'Preview' })).toMatch(/ws=acmews=labs.*list_issues/)
  await press(page, 'Create token')
  await main(page).toContain('Both is ready')
  expect(await app.surface.tokens.list({ subject: 'member' })).toMatchObject([{ bind: { ws: ['acme', 'labs'] } }])
  const { body } = await app.signIn('member')('GET', '/api/workspaces/labs/agents')
  expect(body.items).toMatchObject([{ name: 'Both' }])
})
