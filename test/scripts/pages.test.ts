import { expect, test } from 'vitest'
import { json, object, query, string } from '../surface/support.ts'
import { scripting } from './support.ts'

const integer = { type: 'integer' }
const ALL = "return (await Array.fromAsync(pages('list', ARGS))).map((item) => item.id)"
const reply = (body, headers = {}, status = 200) => Response.json(body, { headers, status })
const slice = (rows, start, size = 3) => rows.slice(Number(start), Number(start) + size)
const pageOf = (rows, page) => slice(rows, (Number(page) - 1) * 3)
/** Where the page after the one from `start` begins, if there is one. */
const after = (rows, start = 0) => (Number(start) + 3 < rows.length ? Number(start) + 3 : undefined)
const token = (rows, start) => after(rows, start) && `t${after(rows, start)}`
const startOf = (text = 't0') => Number(text.slice(1))

/** Each API gives three rows at most, whatever it is asked for. */
const APIS = {
  'pages, but everything while none is named': [
    { page: { ...integer, minimum: 1 } },
    (rows, { page }) => reply(page ? pageOf(rows, page) : rows),
  ],
  'an opaque "after" in a Link header': [
    { after: string },
    (rows, { after: at }) => {
      if (/^\d/.test(at)) return reply({}, {}, 422)
      const next = token(rows, startOf(at))
      return reply(slice(rows, startOf(at)), next ? { link: `</x?after=${next}>; rel="next"` } : {})
    },
  ],
  'a Link header that spells out a default list': [
    { page: integer, state: { type: 'array', items: string } },
    (rows, { page = 1 }, request) => {
      const states = new URLSearchParams(request.route.split('?')[1]).getAll('state')
      const next = `</x?page=${Number(page) + 1}&state=open&state=closed>; rel="next"`
      if (states.length === 1) return reply([])
      return reply(pageOf(rows, page), page * 3 < rows.length ? { link: next } : {})
    },
  ],
  'pages that always promise more': [
    { page: integer },
    (rows, { page = 1 }) =>
      reply({ tree: pageOf(rows, page), truncated: rows.length > 3, total_count: rows.length, page }),
  ],
  'pages whose "count" is their size': [
    { page: string },
    (rows, { page = 1 }) => reply({ files: pageOf(rows, page), paging: { count: 100, total: rows.length, page } }),
  ],
  'an offset called "first", as text': [
    { first: { ...string, description: 'Pagination offset' } },
    (rows, { first = 0 }) => reply(slice(rows, first)),
  ],
  'a Link header': [
    { page: integer, limit: integer },
    (rows, { page = 1 }) => {
      const next =
        page * 3 < rows.length ? `, <https://api.example/x?limit=50&a=1,2&page=${+page + 1}>; rel="next"` : ''
      return reply(pageOf(rows, page), { link: `<https://api.example/x?page=1>; rel="first"${next}` })
    },
    { limit: 50 },
  ],
  'a Link header that counts with the size asked for': [
    { page: integer, limit: integer },
    (rows, { page = 1 }) => reply(pageOf(rows, page), { link: '</x?page=1>; rel=first', 'x-total-count': rows.length }),
    { limit: 50 },
  ],
  'pages from 1, undeclared': [{ page: integer }, (rows, { page = 1 }) => reply(pageOf(rows, page))],
  'pages from 0, undeclared': [{ page: integer }, (rows, { page = 0 }) => reply(pageOf(rows, +page + 1))],
  'pages as text, with 404 past the end': [
    { page: string },
    (rows, { page = 1 }) =>
      page > 1 && pageOf(rows, page).length === 0 ? reply({}, {}, 404) : reply(pageOf(rows, page)),
  ],
  'pages that stay at the last': [
    { page: { ...integer, default: 1 } },
    (rows, { page = 1 }) =>
      reply({ total: rows.length, rows: pageOf(rows, Math.min(page, Math.ceil(rows.length / 3))) }),
  ],
  'pages with a count of this page only': [
    { page: { ...integer, minimum: 1 } },
    (rows, { page = 1 }) => reply({ count: pageOf(rows, page).length, users: pageOf(rows, page), errors: [] }),
  ],
  'an offset and a capped limit': [
    { skip: integer, limit: integer },
    (rows, { skip = 0 }) => reply(slice(rows, skip)),
    { limit: 99 },
  ],
  'an offset in a nested address': [
    { offset: integer },
    (rows, { offset = 0 }) =>
      reply({
        albums: { items: slice(rows, offset), next: after(rows, offset) ? `/x?offset=${after(rows, offset)}` : null },
      }),
  ],
  'an opaque offset': [
    { offset: string },
    (rows, { offset }) =>
      /^\d/.test(offset)
        ? reply({}, {}, 422)
        : reply({ records: slice(rows, startOf(offset)), offset: token(rows, startOf(offset)) }),
  ],
  'a cursor that ends empty': [
    { cursor: string },
    (rows, { cursor }) =>
      reply({
        members: slice(rows, startOf(cursor)),
        response_metadata: { next_cursor: token(rows, startOf(cursor)) ?? '' },
      }),
  ],
  'a token, with empty lists left out': [
    { pageToken: string },
    (rows, { pageToken }) =>
      pageToken
        ? reply({ files: slice(rows, startOf(pageToken)), nextPageToken: token(rows, startOf(pageToken)) })
        : reply({ nextPageToken: 't0' }),
  ],
  'a token in metadata': [
    { continue: string },
    (rows, { continue: at }) =>
      reply({ items: slice(rows, startOf(at)), metadata: { continue: token(rows, startOf(at)) } }),
  ],
  'a cursor in a header': [
    { cursor: string },
    (rows, { cursor }) => reply(slice(rows, startOf(cursor)), { 'x-next-cursor': token(rows, startOf(cursor)) ?? '' }),
  ],
  'the id of the last item': [
    { starting_after: string },
    (rows, { starting_after: id = 0 }) => reply({ data: slice(rows, id), has_more: after(rows, id) !== undefined }),
  ],
  'the id of the last item, and no word of more': [
    { after: integer },
    (rows, { after = 0 }) => reply(slice(rows, after)),
  ],
}

const rowsOf = (count) => Array.from({ length: count }, (_, at) => ({ id: at + 1 }))
const routeWith = (parameters) => ({
  'GET /x': {
    operationId: 'list',
    parameters: Object.entries(parameters).map(([name, schema]) => query(name, schema)),
  },
})
const asked = ({ route }) => Object.fromEntries(new URLSearchParams(route.split('?')[1]))

async function paged(parameters, answer, args = {}) {
  const { app, read } = await scripting(routeWith(parameters), { answer: (request) => answer(asked(request)) })
  return { ...(await read(ALL.replace('ARGS', JSON.stringify(args)))), requests: app.seen.length }
}

test.each(Object.keys(APIS))('gives every item once, by %s', async (name) => {
  const [parameters, answer, args = {}] = APIS[name]
  let rows = []
  const { read } = await scripting(routeWith(parameters), {
    answer: (request) => answer(rows, asked(request), request),
  })
  for (const count of [0, 3, 7]) {
    rows = rowsOf(count)
    const { value, notes, problem } = await read(ALL.replace('ARGS', JSON.stringify(args)))
    expect(problem ?? notes ?? value).toEqual(rows.map(({ id }) => id))
  }
})

test.each([
  ['offset', { offset: integer }, ({ offset = 0 }, rows) => slice(rows, offset)],
  [
    'page',
    { page: { ...integer, default: 1 } },
    ({ page = 1 }, rows) => ({ results: pageOf(rows, page), pages: 3, page }),
  ],
  [
    'nested page',
    { pagination: object({ page: integer }) },
    ({ pagination }, rows) => pageOf(rows, pagination?.page ?? 1),
  ],
  [
    'named offset',
    { offset: { anyOf: [integer, string] } },
    ({ offset = 0 }, rows) => ({
      result: { points: slice(rows, offset), next_page_offset: after(rows, offset) ?? null },
    }),
  ],
])('pages a POST that reads by the %s in its body, and keeps its filter', async (_name, fields, answer) => {
  const routes = { 'POST /x': { operationId: 'list', requestBody: json(object({ ...fields, state: string })) } }
  const options = {
    reads: [{ method: 'POST' }],
    answer: ({ body }) => reply(answer(body, body.state ? rowsOf(7) : [])),
  }
  const { read } = await scripting(routes, options)
  expect((await read(ALL.replace('ARGS', "{ state: 'open' }"))).value).toEqual([1, 2, 3, 4, 5, 6, 7])
})

test.each([
  [
    'a cursor that repeats',
    { cursor: string },
    ({ cursor = 'a' }) => reply({ data: [{ id: cursor }], next_cursor: 'b' }),
  ],
  ['a page that is ignored', { page: integer }, () => reply({ data: rowsOf(3), total: 9 })],
  ['a full page that is ignored', { offset: integer, limit: { ...integer, default: 3 } }, () => reply(rowsOf(3))],
  ['a link by an unknown parameter', {}, () => reply(rowsOf(3), { link: '</x?secret=2>; rel="next"' })],
  ['more, with no way to it', {}, () => reply({ data: rowsOf(3), has_more: true })],
  ['a total, with no way to it', {}, () => reply({ data: rowsOf(3), total_count: 4 })],
  ['an order against the cursor', { after: integer }, ({ after = 0 }) => reply(rowsOf(3).slice(after).reverse())],
  ['two lists', {}, () => reply({ cats: rowsOf(1), dogs: rowsOf(2) })],
  ['no list', {}, () => reply({ id: 1 })],
  ['a failure with status 200', { cursor: string }, () => reply({ ok: false, error: 'invalid_auth' })],
])('throws at %s', async (_name, parameters, answer) => {
  const { problem, requests } = await paged(parameters, answer)
  expect(problem).toMatchObject({ line: 1, detail: expect.stringContaining('pages() cannot go on') })
  expect(requests).toBeLessThan(4)
})

test('says so where the end is in doubt', async () => {
  const short = await paged({ offset: integer }, ({ offset = 0 }) =>
    reply({ data: slice(rowsOf(3), offset), total: 5 }),
  )
  expect(short).toMatchObject({ value: [1, 2, 3], notes: expect.stringContaining('counted 5 items, but gave 3') })
  const full = await paged({ limit: integer }, () => reply(rowsOf(3)), { limit: 3 })
  expect(full).toMatchObject({ value: [1, 2, 3], notes: expect.stringContaining('raise "limit"') })
})

test('takes the list that the script names, with its _fields, and reads no further than it must', async () => {
  const answer = () => reply({ cats: [{ id: 1 }], dogs: [{ id: 2, name: 'b' }], next_cursor: 'more' })
  const { app, read } = await scripting(routeWith({ cursor: string }), { answer })
  const code = "for await (const dog of pages('list', { _fields: ['dogs.name'] }, { items: 'dogs' })) return dog"
  expect([(await read(code)).value, app.seen.length]).toEqual([{ name: 'b' }, 1])
})

test('misses no item that the script moves by its own writes', async () => {
  let rows = rowsOf(7)
  function answer(request) {
    if (request.route.startsWith('GET')) return reply(slice(rows, asked(request).offset ?? 0))
    rows = rows.filter(({ id }) => !request.route.endsWith(`/${id}`))
    return reply({})
  }
  const routes = { ...routeWith({ offset: integer }), 'DELETE /x/{id}': { operationId: 'remove' } }
  const { write } = await scripting(routes, { answer })
  await write("for await (const { id } of pages('list')) await tools.remove({ id })")
  expect(rows).toEqual([])
  expect((await write("for await (const _ of pages('remove', { id: 1 }));")).problem.detail).toContain('only reads')
})

test.each([
  ['from 1', { ...integer, description: 'The page, 1-based' }],
  ['undeclared', integer],
])('items without an id come once from an API that gives all until a page is named (%s)', async (_name, page) => {
  const topics = [...'abcdefgh']
  const answer = (request) => reply({ topics: asked(request).page ? pageOf(topics, asked(request).page) : topics })
  const { read } = await scripting(routeWith({ page }), { answer })
  expect((await read("return Array.fromAsync(pages('list'))")).value).toEqual(topics)
})

test.each([
  [{ type: ['integer', 'null'] }, [3, 2, 1, 0]],
  [{ ...integer, description: 'It is null at the end.' }, [3, 2, 1, 0]],
  [integer, [3, 2, 1]],
])('with the next page described as %j, a next of 0 gives %j', async (next, expected) => {
  const route = routeWith({ cursor: integer })['GET /x']
  const answer = (request) =>
    reply(asked(request).cursor === '0' ? { items: [{ id: 0 }], next: null } : { items: rowsOf(3).reverse(), next: 0 })
  const { read } = await scripting({ 'GET /x': { ...route, answer: object({ next }) } }, { answer })
  expect((await read(ALL.replace('ARGS', '{}'))).value).toEqual(expected)
})

test.each([
  ['next_page', 'page', 500],
  ['next_cursor', 'cursor', 200],
  ['next_cursor', 'cursor', 400],
])('a nullable %s of 0 ends the list, where the %s 0 gets %i and no new item', async (field, control, status) => {
  const route = routeWith({ [control]: integer })['GET /x']
  const answer = (request) => {
    const at = asked(request)[control]
    const page = at === '2' ? { items: [{ id: 2 }], [field]: 0 } : { items: [{ id: 1 }], [field]: 2 }
    return Response.json(page, { status: at === '0' ? status : 200 })
  }
  const described = { ...route, answer: object({ [field]: { type: ['integer', 'null'] } }) }
  const { read } = await scripting({ 'GET /x': described }, { answer })
  expect((await read(ALL.replace('ARGS', '{}'))).value).toEqual([1, 2])
})

test('the page at cursor 0 may overlap the one before', async () => {
  const route = { ...routeWith({ cursor: integer })['GET /x'], answer: object({ next: { type: ['integer', 'null'] } }) }
  const pages = [
    { items: [{ id: 3 }, { id: 2 }], next: 0 },
    { items: [{ id: 2 }, { id: 1 }], next: null },
  ]
  const { read } = await scripting({ 'GET /x': route }, { answer: () => reply(pages.shift()) })
  expect((await read(ALL.replace('ARGS', '{}'))).value).toEqual([3, 2, 1])
})
