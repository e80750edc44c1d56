import { expect, test } from 'vitest'
import { many } from '../schemas/support.ts'
import { bodyOf, json, names, object, openApp, string } from '../surface/support.ts'

const told = (at) => ({ ...string, description: `Tells the yard how part ${at} is to be fitted, and by whom.` })
const FILTER = object(many(8, () => object(many(30, told))))
const YARD = {
  'GET /yards/{yard}/boats': {
    operationId: 'listBoats',
    summary: 'List boats',
    tags: ['boats'],
    answer: { type: 'array', items: object({ id: string }) },
  },
  'DELETE /yards/{yard}/boats/{id}': { operationId: 'scrapBoat', summary: 'Delete a boat', tags: ['boats'] },
  'GET /fees': { operationId: 'listFees', summary: 'List fees', tags: ['fees'] },
}

const posts = (count, schema, more = (_at) => ({})) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, at) => [
      `POST /t${at}`,
      { operationId: `t${at}`, requestBody: json(schema), ...more(at) },
    ]),
  )
const listOf = async (routes, options = {}) => (await openApp(routes, options).agent()).list()
const tokensIn = (tools) => Buffer.byteLength(JSON.stringify(tools)) / 4
const textsOf = ({ content }) => content.map(({ text }) => text)

test('a long list folds its largest schemas, and keeps every tool and argument', async () => {
  const routes = { ...posts(40, FILTER), ...YARD }
  const tools = await listOf(routes)
  expect([tools.length, tools.at(-1).name]).toEqual([44, 'describe_tool'])
  expect(tokensIn(tools)).toBeLessThanOrEqual(20_000)
  for (const { inputSchema } of tools.slice(0, 40))
    expect(Object.keys(inputSchema.properties)).toEqual([...Object.keys(FILTER.properties), '_fields'])
  expect(tools.slice(40, 43)).toEqual(await listOf(YARD))
  expect(tokensIn(await listOf(routes, { mode: 'all' }))).toBeGreaterThan(100_000)
})

test('a list that no folding makes fit is that of search mode, with the pinned tools that have room', async () => {
  const wide = object(many(200, () => string))
  const tools = await listOf(posts(30, wide, () => ({ 'x-tool': { pinned: true } })))
  expect(names(tools)).toEqual(expect.arrayContaining(['search_tools', 't0']))
  expect(tokensIn(tools)).toBeLessThanOrEqual(20_000)
})

test('the list of search mode stays under 1,500 tokens, whatever the resources', async () => {
  const tools = await listOf(posts(300, object({}), (at) => ({ tags: [`a resource with a long name ${at}`] })))
  expect(tokensIn(tools)).toBeLessThan(1500)
})

test('each description fits its budget, and together they give all of a tool', async () => {
  const description = `${'Long prose. '.repeat(1000)}The end.`
  const zone = { enum: Array.from({ length: 2000 }, (_, at) => `zone-${at}`) }
  const agent = await openApp(posts(1, object({ ...FILTER.properties, zone }), () => ({ description }))).agent()
  const paths = new Set([''])
  let all = ''
  for (const path of paths) {
    const [text] = textsOf(await agent.call('describe_tool', { name: 't0', path }))
    if (path !== '~description') expect(text.length).toBeLessThanOrEqual(8000)
    for (const [, next] of text.matchAll(/with path \\"(.*?)\\"/g)) paths.add(next)
    all += text
  }
  expect(all.match(/part 29 is/g)).toHaveLength(8)
  expect(all.match(/"zone-\d+"/g)).toHaveLength(2000)
  expect(all).toContain('The end.')
})

test('signatures leave out what is bound, and what the caller may not use', async () => {
  const agent = await openApp(YARD).agent(['boats:read'], { bind: { yard: 'north' } })
  const describe = (args) => agent.call('describe_tool', args)
  expect(textsOf(await describe({ names: '["list_boats","scrap_boat"]', path: null }))).toEqual([
    '// read: List boats\nlist_boats():{id:string}[]\n// There is no tool "scrap_boat".',
  ])
  expect(textsOf(await describe({ name: 'list_boats', path: '~answer/id' }))).toEqual(['string'])
  expect(bodyOf(await describe({ names: ['scrap_boat'] })).code).toBe('UNKNOWN_TOOL')
  expect(bodyOf(await describe({})).code).toBe('INVALID_ARGUMENTS')
})

test('a search gives the signatures of its best tools, or says that it is weak', async () => {
  const agent = await openApp(YARD).agent()
  const found = await agent.call('search_tools', { query: 'delete a boat', resource: '', limit: '1' })
  expect(names(bodyOf(found).tools)).toEqual(['scrap_boat'])
  expect(textsOf(found)[1]).toBe('// write: Delete a boat\nscrap_boat({yard:string,id:number}):unknown')
  expect(textsOf(await agent.call('search_tools', { query: 'bake sourdough' }))[1]).toContain(
    'search_tools({ resource })',
  )
})

test.each([
  ['Read Tide', 'Reads the tide at a berth.', 'Reads the tide at a berth.'],
  ['Read Tide', 'Heights are in metres.', 'Read Tide. Heights are in metres.'],
  ['Read the tide', `Heights ${'and times '.repeat(12)}`, 'Read the tide…'],
])('a search sums up "%s" and "%s" as "%s"', async (summary, description, shown) => {
  const agent = await openApp({ 'GET /tide': { summary, description } }).agent()
  expect(bodyOf(await agent.call('search_tools', { query: 'tide' })).tools[0].description).toBe(shown)
})

test('a write lists _fields unless it answers with no content, so a strict client can read on', async () => {
  const routes = { 'POST /runs': {}, 'POST /logs': { answer: { type: 'string' } } }
  for (const { inputSchema } of await listOf(routes)) expect(Object.keys(inputSchema.properties)).toEqual(['_fields'])
})

test('a tool that is held for approval says so, in a list and in its signature', async () => {
  const agent = await openApp(YARD, { approve: { method: 'DELETE' } }).agent()
  const held = (await agent.list()).filter(({ description }) => description.includes("a person's approval"))
  expect(names(held)).toEqual(['scrap_boat'])
  expect(textsOf(await agent.call('describe_tool', { names: ['scrap_boat'] }))[0]).toContain("a person's approval")
})

test('a resource can be listed and searched, as far as the caller may use it', async () => {
  const app = openApp(YARD)
  const find = async (args, scope = '*') => textsOf(await (await app.agent([scope])).call('search_tools', args)).join()
  expect(await find({ resource: 'Boats' })).toBe('list_boats: List boats\nscrap_boat: Delete a boat')
  expect(await find({ resource: 'boats' }, 'boats:read')).toBe('list_boats: List boats')
  expect(await find({ resource: 'fees', query: 'list' })).not.toContain('boats')
  expect(await find({ resource: 'fees' }, 'boats:read')).toMatch(/There is no resource.*Resources: boats\./)
})

test('the embedding model takes part in a search', async () => {
  const embed = async (texts) => texts.map((text) => (/fees|moorage/i.test(text) ? [1, 0] : [0, 1]))
  const agent = await openApp(YARD, { embed }).agent()
  expect(bodyOf(await agent.call('search_tools', { query: 'moorage' })).tools[0].name).toBe('list_fees')
})
