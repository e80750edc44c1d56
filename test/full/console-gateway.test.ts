import { request as forward } from 'node:http'
import { expect, test } from 'vitest'
import { HOSTILE, startShop } from '../console/shop.ts'
import {
  block,
  button,
  cutOff,
  expectText,
  expectTexts,
  field,
  openView,
  press,
  pressTwice,
  useChromium,
} from '../support/browser.ts'
import { connect } from '../support/clients.ts'
import { serve } from '../support/servers.ts'

const openPage = useChromium()

async function signIn(url, token, options) {
  const page = await openPage(url, options)
  await field(page, 'Token').fill(token)
  await page.keyboard.press('Enter')
  await page.getByRole('button', { name: 'Sign out' }).waitFor()
  return page
}

const rows = (page) => page.locator('tbody tr')

test('a pasted token lasts for its tab, until it signs out or is revoked', async () => {
  const shop = await startShop()
  const page = await openPage(`${shop.url}/_surface#/tokens`)
  for (const wrong of ['osf_wrong', 'osf_…']) {
    await field(page, 'Token').fill(wrong)
    await page.keyboard.press('Enter')
    await expectText(page.getByRole('alert')).toContain('This token is not valid')
  }
  await field(page, 'Token').fill(` "Bearer ${shop.managementToken}" `)
  await page.keyboard.press('Enter')
  await expectText(rows(page)).toContain('this tab')
  expect(page.url()).toBe(`${shop.url}/_surface/#/tokens`)
  expect(await page.context().storageState()).toEqual({ cookies: [], origins: [] })

  await press(page, 'Sign out')
  await page.getByLabel('Token', { exact: true }).waitFor()
  expect(await page.evaluate(() => sessionStorage.length)).toBe(0)

  const reader = await shop.manage('tokens', { subject: 'user-1', scopes: ['orders:read'] })
  const limited = await signIn(`${shop.url}/_surface/#/activity`, reader.token)
  await expectText(limited.getByRole('main')).toContain('audit:read')
  const headers = { authorization: `Bearer ${shop.managementToken}` }
  await fetch(`${shop.url}/_surface/tokens/${reader.id}`, { method: 'DELETE', headers })
  await openView(limited, 'Tools')
  await limited.getByText('Your token has expired or was revoked.').waitFor()
})

test('Try sends exactly what was entered, and shows exactly what came back', async () => {
  const { url, managementToken, api } = await startShop()
  const page = await signIn(`${url}/_surface/#/try?tool=create_order`, managementToken)
  await press(page, 'Run')
  await expectTexts(page.getByRole('alert')).toEqual(['This is required.', 'This is required.'])
  await page.keyboard.type('a/b')
  await field(page, 'title').fill(HOSTILE)
  await field(page, 'customer').fill('9223372036854775807')
  await field(page, 'size').selectOption({ label: HOSTILE })
  await field(page, 'paid').selectOption('false')
  await field(page, 'labels').fill('one, two')
  await press(page, 'Add to labels')
  await field(page, 'labels 2').fill('three')
  await field(page, 'wrap').check()
  await field(page, 'address').fill('{"zip": 18446744073709551615}')
  await expectText(block(page, 'Request body')).toContain('18446744073709551615')
  await expectText(block(page, 'Request line and headers')).toContain('POST /shops/a%2Fb/orders\n')
  expect(api.seen).toEqual([])

  await press(page, 'Run')
  const hostile = JSON.stringify(HOSTILE)
  await expectText(block(page, 'Result text')).toBe(`{  "id": 9007199254740993,  "by": ${hostile}}`)
  expect(String(api.seen[0].body)).toBe(
    `{"title":${hostile},"customer":9223372036854775807,"size":${hostile},"paid":false,` +
      '"labels":["one, two","three"],"extras":["wrap"],"address":{"zip":18446744073709551615}}',
  )

  await field(page, 'JSON').check()
  await field(page, 'Arguments').fill('{"shop": "north", "title": 1}')
  await expectText(page.getByRole('region', { name: 'Request' })).toMatch(/title.*string/)
  await field(page, 'Arguments').fill('{"shop": "north", "title": "", "note": null}')
  await press(page, 'Run')
  await expect.poll(() => String(api.seen[1]?.body)).toBe('{"title":"","note":null}')

  await page.getByRole('link', { name: 'set_logo' }).click()
  const buffer = Buffer.from([0, 255, 13, 10, 128])
  await field(page, 'image').setInputFiles({ name: 'logo.bin', mimeType: 'image/png', buffer })
  await page.getByRole('button', { name: 'Remove logo.bin' }).waitFor()
  await press(page, 'Run')
  await page.getByText('Success').waitFor()
  expect([api.seen[2].body.includes(buffer), api.seen[2].body.includes('filename="logo.bin"')]).toEqual([true, true])

  await page.getByRole('link', { name: 'get_logo' }).click()
  await page.getByRole('form', { name: 'get_logo' }).getByRole('button', { name: 'Run' }).click()
  await expect.poll(() => page.getByAltText('Returned image/gif').evaluate((image) => image.naturalWidth)).toBe(1)
})

test('Try loses nothing between its editors, or on the way Back', async () => {
  const { url, managementToken, api } = await startShop()
  const page = await signIn(`${url}/_surface/#/try?tool=create_order`, managementToken)
  await field(page, 'shop').fill('north')
  await field(page, 'title').fill('Tea')
  await field(page, 'courier').fill('on foot')
  await field(page, 'address').fill('{"zip": 1,}')
  await field(page, 'JSON').check()
  expect(await field(page, 'Arguments').inputValue()).toContain('{"zip": 1,}')
  await press(page, 'Run')
  await expectText(page.getByRole('alert')).toMatch(/^address: This is not JSON/)
  await field(page, 'Arguments').fill('{"shop": "north", ')
  expect(await field(page, 'Form').isDisabled()).toBe(true)
  await field(page, 'Arguments').fill('{"title": "Tea"}')
  await expectText(page.getByRole('alert')).toBe('It needs shop.')

  await field(page, 'Arguments').fill('{"shop": "south", "title": "Tea", "courier": "on foot", "note": null}')
  await field(page, 'Form').check()
  await field(page, 'title').fill('Coffee')
  await openView(page, 'Tools')
  await page.getByRole('list', { name: 'allowed tools' }).waitFor()
  await page.goBack()
  expect(await field(page, 'shop').inputValue()).toBe('south')
  await page.getByText('Schema of address').click()
  await expectText(block(page, 'Schema of address')).toContain('"zip"')
  await press(page, 'Run')
  await page.getByText('Success').waitFor()
  expect(api.seen.map(({ url, body }) => [url, JSON.parse(body)])).toEqual([
    ['/shops/south/orders', { title: 'Coffee', courier: 'on foot', note: null }],
  ])
})

test('a double click runs once, and the result of a long form is in view until it is stale', async () => {
  const { url, managementToken, api } = await startShop()
  const viewport = { width: 1366, height: 660 }
  const page = await signIn(`${url}/_surface/#/try?tool=create_order`, managementToken, { viewport })
  const result = page.getByRole('region', { name: 'Result' })
  // The form comes over the network too.
  await field(page, 'shop').waitFor()
  const mend = await cutOff(page)
  await field(page, 'shop').fill('north')
  await field(page, 'title').fill('Tea')
  await field(page, 'labels').fill('one')
  await field(page, 'address').fill('{"zip": 1}')
  await field(page, 'courier').fill('bike')
  await expectText(page.getByRole('region', { name: 'Request' })).toContain('did not answer')
  await mend()
  await pressTwice(page, 'Run')
  await expectText(result).toContain('Success')
  await expectText(block(page, 'Request body')).toContain('bike')
  expect(await page.getByText('did not answer').count()).toBe(0)
  expect(api.seen).toHaveLength(1)
  const { y, height } = await result.boundingBox()
  expect([y >= 56, y + height <= viewport.height]).toEqual([true, true])

  await field(page, 'title').fill('Coffee')
  await result.waitFor({ state: 'detached' })
  await page.getByRole('link', { name: 'refund' }).click()
  await page.getByRole('form', { name: 'refund' }).getByLabel('shop').fill('north')
  await press(page, 'Run')
  await press(page, 'Confirm and run')
  await expectText(result).toContain('Success')
  await press(page, 'Run')
  await press(page, 'Cancel')
  await result.waitFor({ state: 'detached' })
})

test('a free-form body has a field, Markdown is drawn but runs nothing, and a file keeps its name', async () => {
  const { url, managementToken, api } = await startShop()
  const page = await signIn(`${url}/_surface/#/tools?tool=patch_settings`, managementToken)
  const prose = page.getByRole('dialog').locator('.prose')
  await expectText(prose).toContain('Merges any fields. See the guide and this.')
  expect(await prose.locator('a, img').evaluateAll((all) => all.map(({ href }) => href))).toEqual([
    'https://shop.test/guide',
  ])
  await page.getByRole('link', { name: 'Try it' }).click()
  await field(page, 'Free-form fields').fill('{"spec": {"replicas": 3}}')
  await press(page, 'Run')
  await expect.poll(() => String(api.seen[0]?.body)).toBe('{"spec":{"replicas":3}}')

  await page.getByRole('link', { name: 'get_report' }).click()
  await page.getByRole('form', { name: 'get_report' }).getByRole('button', { name: 'Run' }).click()
  expect(await page.getByRole('link', { name: 'Download' }).getAttribute('download')).toBe('May report.pdf')

  await page.goto(`${url}/_surface/#/tools`)
  await expectText(page.getByRole('main')).toContain("This month's report")
})

test("an agent's token is told what is hidden from it, and that it cannot confirm", async () => {
  const shop = await startShop()
  const { token } = await shop.manage('tokens', { subject: 'user-1', scopes: ['orders:refund'] })
  const page = await signIn(`${shop.url}/_surface/`, token)
  await expectText(page.getByRole('main')).toContain('Refused tools and skipped operations are hidden')
  expect(await page.getByText('Refused', { exact: true }).count()).toBe(0)
  await page.goto(`${shop.url}/_surface/#/try?tool=refund`)
  await expectText(page.getByRole('main')).toContain('A person must confirm this tool')
  expect(await button(page, 'Run').count()).toBe(0)
})

test('a token is offered no longer life than its issuer has, and a revocation says what goes with it', async () => {
  const shop = await startShop({ config: { publicUrl: 'https://shop.test/team' } })
  const issuer = await shop.manage('tokens', {
    subject: 'user-1',
    name: 'Issuer',
    scopes: ['*', 'tokens:write'],
    expires: '10d',
  })
  const page = await signIn(`${shop.url}/_surface/#/tokens?step=new`, issuer.token)
  await expectTexts(field(page, 'Expires').locator('option')).toEqual([
    'In 1 hour',
    'In 1 day',
    'In 7 days',
    expect.stringContaining('(latest)'),
  ])
  await field(page, 'Name').fill('Child')
  await field(page, 'Owner').fill('user-1')
  await page.getByLabel('orders:refund').check()
  await press(page, 'Create token')
  await expectText(block(page, 'Configuration')).toContain('https://shop.test/team/mcp')
  await page.getByRole('link', { name: 'Done' }).click()
  expect((await shop.manage('tokens?search=child')).tokens).toMatchObject([{ expiresAt: issuer.expiresAt }])

  await press(page, 'Revoke Issuer')
  await expectText(page.getByRole('dialog')).toMatch(/signed out.*Keep the 1 token that it issuedChild/)
  await page.getByLabel('Keep the 1 token').check()
  await press(page, 'Revoke token')
  await page.getByText('Your token has expired or was revoked.').waitFor()
  expect((await shop.manage('tokens?subject=user-1')).tokens.map(({ status }) => status)).toEqual(['active', 'revoked'])
})

test('without authentication Try works and asks first, and the other views say why they do not', async () => {
  const { url, api } = await startShop({ flags: ['--no-auth'] })
  const page = await openPage(`${url}/_surface/#/try?tool=refund`)
  await field(page, 'shop').fill('north')
  await page.keyboard.press('Enter')
  await page.getByRole('dialog', { name: 'Pay it all back?' }).waitFor()
  await page.keyboard.press('Escape')
  await page.getByRole('dialog').waitFor({ state: 'detached' })
  await page.keyboard.press('Enter')
  await press(page, 'Confirm and run')
  await page.getByText('Success').waitFor()
  expect(api.seen.map((request) => request.url)).toEqual(['/shops/north/refunds'])
  for (const [view, purpose] of [
    ['Tokens', 'manage tokens'],
    ['Activity', 'read the log'],
  ]) {
    await openView(page, view)
    await expectText(page.getByRole('main')).toContain(`nobody may ${purpose} here. Restart it without --no-auth`)
  }
})

test('works under a path prefix in a narrow window, and hostile text stays text', async () => {
  const shop = await startShop()
  const proxy = await serve((request, response) => {
    if (!request.url.startsWith('/team/')) return response.writeHead(502).end()
    const { method, headers } = request
    const relay = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers))
    request.pipe(
      forward(shop.url + request.url.slice('/team'.length), { method, headers }, relay).on('error', () =>
        response.destroy(),
      ),
    )
  })
  const page = await signIn(`${proxy.url}/team/_surface`, shop.managementToken, {
    viewport: { width: 380, height: 700 },
  })
  async function shows(locator, text) {
    await expectText(locator).toContain(text)
    expect(await page.locator('body script, img:not(.logo)').count()).toBe(0)
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(380)
  }

  await shows(page.getByRole('list', { name: 'allowed tools' }), HOSTILE)
  await page.getByRole('link', { name: 'create_order' }).click()
  await shows(block(page, 'Input schema'), JSON.stringify(HOSTILE))
  await page.keyboard.press('Escape')
  await field(page, 'Skipped').check()
  await expectText(page.getByRole('list', { name: 'skipped operations' })).toMatch(/GET \/debug.*internal/i)

  await openView(page, 'Tokens')
  await page.getByRole('link', { name: 'New token' }).click()
  await field(page, 'Name').fill(HOSTILE)
  await field(page, 'Owner').fill(HOSTILE)
  await page.getByRole('radiogroup', { name: 'orders' }).getByLabel('Read').check()
  await page.getByLabel('orders:refund').check()
  await expectTexts(page.getByRole('list', { name: 'would reach' }).locator('code')).toEqual(['list_orders', 'refund'])
  await field(page, 'Other scopes').fill('brand:raed')
  await shows(page.getByRole('region', { name: 'Preview' }), '"brand:raed" matches no operation')
  await press(page, 'Create token')
  await field(page, 'Cursor').check()
  await shows(page.getByRole('heading', { level: 1 }), HOSTILE)
  const [server] = Object.values(JSON.parse(await block(page, 'Configuration').textContent()).mcpServers)
  expect(server.url).toBe(`${proxy.url}/team/mcp`)
  const client = await connect(server.url, { headers: server.headers })
  await client.callTool({ name: 'list_orders', arguments: { shop: HOSTILE } })

  await page.getByRole('link', { name: 'Done' }).click()
  await shows(rows(page).first(), HOSTILE)
  await openView(page, 'Activity')
  await shows(rows(page).first(), `shop=${HOSTILE}`)
})

test('long lists come a part at a time, and the address keeps what is selected', async () => {
  const shop = await startShop({ filler: 1223 })
  for (let n = 0; n < 60; n++) await shop.manage('tokens', { subject: 'user-1', name: `agent ${n}`, scopes: ['*'] })
  const page = await signIn(`${shop.url}/_surface/`, shop.managementToken)
  const names = page.getByRole('list', { name: 'allowed tools' }).locator('.name')
  await page.getByText('1,231 allowed tools').waitFor()
  await expectTexts(names).toHaveLength(100)
  await page.getByRole('button', { name: 'Show more' }).click()
  await expectTexts(names).toHaveLength(200)
  await page.keyboard.press('/')
  await page.keyboard.type('Item1222')
  await expectTexts(names).toEqual(['item1222'])
  await page.getByRole('link', { name: 'Clear filters' }).click()
  await press(page, 'orders: 1 read, 2 write')
  await field(page, 'Kind').selectOption('write')
  await page.reload()
  await expectTexts(names).toEqual(['create_order', 'refund'])

  for (const [view, all] of [
    ['Tokens', 61],
    ['Activity', 60],
  ]) {
    await openView(page, view)
    await expectTexts(rows(page)).toHaveLength(50)
    await press(page, 'Load older')
    await expectTexts(rows(page)).toHaveLength(all)
    expect(await page.getByRole('button', { name: 'Load older' }).count()).toBe(0)
  }
})
