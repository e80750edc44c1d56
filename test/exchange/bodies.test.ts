import { expect, test } from 'vitest'
import { arrayOf, binary, file, formDataOf, int64, object, ref, string, tool, toolIn, withBody } from './support.ts'

const FORM = 'application/x-www-form-urlencoded'
const multipart = (properties, encoding) => withBody(object(properties), { type: 'multipart/form-data', encoding })
const sent = ({ headers, body }) => [headers['content-type'], Buffer.from(body).toString()]

test.each([
  ['application/vnd.api+json', object({ a: string }), { a: '\ud800' }, 'application/vnd.api+json', '{"a":"\\ud800"}'],
  ['*/*', object({ a: string }), { a: 'b' }, 'application/json', '{"a":"b"}'],
  ['application/json', string, { body: 'a' }, 'application/json', '"a"'],
  ['application/json', { type: ['array', 'null'] }, { body: null }, 'application/json', 'null'],
  ['text/plain', string, { body: 'é\r\n' }, 'text/plain; charset=utf-8', 'é\r\n'],
  ['text/plain; charset=iso-8859-1', string, { body: '' }, 'text/plain; charset=utf-8', ''],
  ['application/xml', object({ a: string }), { body: '<a/>' }, 'application/xml', '<a/>'],
  ['application/jsonl', arrayOf({}), { body: [{ a: 'b\n' }, 1] }, 'application/jsonl', '{"a":"b\\n"}\n1\n'],
  ['application/json-seq', arrayOf({}), { body: [1, 2] }, 'application/json-seq', '\x1e1\n\x1e2\n'],
  ['application/x-ndjson', arrayOf({}), { body: '1\n' }, 'application/x-ndjson', '1\n'],
  ['text/csv', binary, { body: 'a,b' }, 'text/csv; charset=utf-8', 'a,b'],
  ['text/csv', binary, { body: file('a,b') }, 'text/csv', 'a,b'],
  ['application/octet-stream', {}, { body: file('a', { mimeType: 'image/png' }) }, 'application/octet-stream', 'a'],
  ['image/*', binary, { body: file('a', { mimeType: 'image/png' }) }, 'image/png', 'a'],
  ['*/*', binary, { body: file('a') }, 'application/octet-stream', 'a'],
])('%s of %j', (type, schema, args, contentType, body) => {
  expect(sent(withBody(schema, { type }).send(args))).toEqual([contentType, body])
})

test('a raw file goes under whichever declared type it has', () => {
  const made = tool({ requestBody: { content: { 'image/png': {}, 'image/jpeg': {} } } })
  expect(made.send({ body: file('a', { mimeType: 'image/jpeg' }) }).headers['content-type']).toBe('image/jpeg')
  expect(made.refusal({ body: file('a', { mimeType: 'image/gif' }) })).toContain('takes image/png or image/jpeg')
})

test('a form follows its encoding, and writes other objects as JSON', () => {
  const encoding = { deep: { style: 'deepObject' }, csv: { explode: false }, json: { contentType: 'application/json' } }
  const made = withBody({ type: 'object' }, { type: FORM, encoding })
  const { body } = made.send({
    text: 'a b+c',
    list: [1, 2],
    plain: { a: 1 },
    deep: { a: [{ b: 1 }] },
    csv: [1, 2],
    json: [1],
  })
  expect([...new URLSearchParams(body)].map((pair) => pair.join(' is '))).toEqual([
    ...['text is a b+c', 'list is 1', 'list is 2', 'plain is {"a":1}'],
    ...['deep[a][0][b] is 1', 'csv is 1,2', 'json is [1]'],
  ])
  expect(made.refusal({ a: null, b: [] })).toMatch(/"a" has a null.*"b" has an empty array/s)
})

test('multipart carries arrays of files, JSON parts and text', async () => {
  const made = multipart({ files: arrayOf(binary), meta: object({ id: int64 }), tags: arrayOf(string) })
  const files = [file('one', { filename: 'é 日.txt', mimeType: 'text/plain' }), file([0, 255])]
  const request = made.send({ files, meta: { id: '9007199254740993' }, tags: ['a\nb', 'c'] })
  const form = await formDataOf(request)
  const [first, second] = form.getAll('files')
  expect([first.name, first.type, await first.text()]).toEqual(['é 日.txt', 'text/plain', 'one'])
  expect([second.name, second.type, ...(await second.bytes())]).toEqual(['files', 'application/octet-stream', 0, 255])
  expect(form.getAll('tags')).toEqual(['a\nb', 'c'])
  expect(sent(request)[1]).toContain('Content-Type: application/json\r\n\r\n{"id":9007199254740993}')
})

test('a field may be a file or text, and an object with a base64 member is not a file', async () => {
  const made = multipart(
    { a: { anyOf: [binary, string] }, b: object({ base64: string }) },
    { a: { contentType: 'image/png' } },
  )
  expect((await formDataOf(made.send({ a: file('x') }))).get('a').type).toBe('image/png')
  expect([...(await formDataOf(made.send({ a: 'url', b: file('x') }))).values()]).toEqual(['url', '{"base64":"eA=="}'])
})

test.each(['+/+/', '-_-_', '+/\r\n+/\n'])('base64 may be written %j', (base64) => {
  expect([...withBody(binary, { type: 'image/png' }).send({ body: { base64 } }).body]).toEqual([251, 255, 191])
})

test.each([
  ['text', 'must be an object'],
  [{ filename: 'a' }, '"f.base64" is required'],
  ...['data:text/plain;base64,eA==', 'not base64', 'eA==eA==', 'eAAAA', 'eA='].map((base64) => [
    { base64 },
    'invalid base64',
  ]),
  [file('a', { filename: 'a\\' }), 'a filename with the character "\\\\"'],
  [file('a', { filename: 'a\r\nb' }), 'a filename with the character "\\r"'],
  [file('a', { mimeType: 'a/b\r\nx: y' }), 'not a media type'],
])('the file %j is refused', (f, reason) => {
  expect(multipart({ f: binary }).refusal({ f })).toContain(reason)
})

test('a quote in a file name stays inside the name', async () => {
  const filename = 'a"; name="b'
  const form = await formDataOf(multipart({ f: binary }).send({ f: file('a', { filename }) }))
  expect([...form].map(([name, part]) => [name, part.name])).toEqual([['f', filename]])
})

test.each([
  ['3.0.4', 'multipart/form-data', { explode: true }, ['[{"a":1},{"a":2}]']],
  ['3.1.1', 'multipart/form-data', {}, ['[{"a":1},{"a":2}]']],
  ['3.1.1', 'multipart/form-data', { explode: true }, []],
  ['3.2.0', 'multipart/form-data', {}, ['{"a":1}', '{"a":2}']],
  ['3.2.0', FORM, {}, ['{"a":1}', '{"a":2}']],
])('an array encoded as JSON in %s %s with %j', async (openapi, type, more, values) => {
  const encoding = { list: { contentType: 'application/json', ...more } }
  const content = { [type]: { schema: object({ list: arrayOf({ type: 'object' }) }), encoding } }
  const made = toolIn({ openapi, paths: { '/a': { post: { requestBody: { content } } } } })
  expect((await formDataOf(made.send({ list: [{ a: 1 }, { a: 2 }] }))).getAll('list')).toEqual(values)
})

test('in a merge patch, null removes any member that is not required', () => {
  const schema = object({ id: string, a: string, b: object({ c: string }) }, ['id'])
  const patch = withBody(schema, { type: 'application/merge-patch+json' })
  expect(patch.send({ id: '1', a: null, b: { c: null } }).body).toBe('{"id":"1","a":null,"b":{"c":null}}')
  expect(patch.refusal({ id: null })).toContain('"id" must be a string')
  expect(withBody(schema).refusal({ id: '1', a: null })).toContain('"a" must be a string')
})

test('a closed object takes a field that it requires and forgot to describe', () => {
  const made = withBody(object({ a: string }, ['b'], { additionalProperties: false }))
  expect(made.send({ b: 1 }).body).toBe('{"b":1}')
})

test('a long number that two variants allow is listed once', () => {
  const id = (...more) => object({ id: { enum: [9007199254740993n, ...more] } })
  const { schema } = withBody({ oneOf: [id(), id(1)] }).argument('id')
  expect(schema.enum.map(String)).toEqual(['9007199254740993', '1'])
})

test('variants of a oneOf that each require a field of their own do not mix', () => {
  const [email, phone] = ['email', 'phone'].map((name) => object({ [name]: string }, [name]))
  const both = { email: 'a', phone: 'b' }
  expect(withBody({ oneOf: [email, phone] }).refusal(both)).toContain('must have "email" or "phone", not both')
  const wider = object({ email: string, phone: string }, ['phone'])
  const numeric = object({ phone: int64 }, ['phone'])
  for (const schema of [{ anyOf: [email, phone] }, { oneOf: [email, wider] }, { oneOf: [email, numeric] }])
    expect(withBody(schema).send(both).body).toBe('{"email":"a","phone":"b"}')
})

test('an XML body is shown with its root, attributes, nested elements and lists', () => {
  const schemas = {
    Order: object(
      {
        id: { ...string, xml: { attribute: true } },
        made: { ...string, readOnly: true },
        boat: object({ hull: { enum: ['wood', 'steel'] } }, ['hull']),
        ropes: { ...arrayOf({ ...string, xml: { name: 'rope' } }), xml: { wrapped: true } },
        notes: { ...arrayOf(string), xml: { name: 'ignored' } },
      },
      ['boat'],
      { xml: { name: 'MooringOrder', prefix: 'm', namespace: 'urn:yard' } },
    ),
    Tree: object({ left: ref('Tree'), right: ref('Tree') }),
  }
  const shapeOf = (name) =>
    withBody(ref(name), { type: 'application/xml', schemas }).argument('body').schema.description
  expect(shapeOf('Order')).toContain(
    '<m:MooringOrder xmlns:m="urn:yard" id="string"?><boat><hull>wood|steel</hull></boat><ropes><rope>string</rope>*</ropes>?<notes>string</notes>*</m:MooringOrder>',
  )
  expect(shapeOf('Tree')).toMatch(/<Tree><left><left>.{100,4000}<\/Tree>$/)
})

test.each([binary, { ...string, contentMediaType: '*/*' }])(
  'where JSON is offered too, only a call with a file (%j) is multipart',
  async (doc) => {
    const schema = object({ doc, note: { type: ['string', 'null'] }, tags: arrayOf(string) })
    const { send } = tool({
      requestBody: { content: { 'application/json': { schema }, 'multipart/form-data': { schema } } },
    })
    expect(sent(send({ note: null, tags: [] }))).toEqual(['application/json', '{"note":null,"tags":[]}'])
    expect(await (await formDataOf(send({ doc: file('a') }))).get('doc').text()).toBe('a')
  },
)

test("a part that holds JSON of a given schema, as Pydantic's Json does, is no file", async () => {
  const meta = { ...string, contentMediaType: 'application/json', contentSchema: object({ a: string }) }
  const { send } = tool({ requestBody: { content: { 'multipart/form-data': { schema: object({ meta }) } } } })
  expect((await formDataOf(send({ meta: '{"a":"x"}' }))).get('meta')).toBe('{"a":"x"}')
})

test('a field that only the multipart body has keeps the call multipart', async () => {
  const content = {
    'application/json': { schema: object({ url: string }) },
    'multipart/form-data': { schema: object({ doc: binary, title: string }) },
  }
  expect((await formDataOf(tool({ requestBody: { content } }).send({ title: 'a' }))).get('title')).toBe('a')
})

test('a form leaves out a null only where its absence means the same', () => {
  const nullable = { type: ['integer', 'null'] }
  const requestBody = { content: { [FORM]: { schema: object({ a: nullable, b: { ...nullable, default: 5 } }) } } }
  expect(tool({ requestBody }).send({ a: null, b: 1 }).body).toBe('b=1')
  expect(tool({ requestBody }).refusal({ b: null })).toContain('"b" is null')
  expect(toolIn({ paths: { '/a': { patch: { requestBody } } } }).refusal({ a: null })).toContain('"a" is null')
})

test('a field with no schema in both kinds of form takes a file or text', async () => {
  const schema = object({ doc: {}, pages: arrayOf({}), due: {} })
  const { send } = tool({ requestBody: { content: { [FORM]: { schema }, 'multipart/form-data': { schema } } } })
  const form = await formDataOf(send({ doc: file('a'), pages: [file('b'), file('c')], due: '2027-01-01' }))
  const files = [form.get('doc'), ...form.getAll('pages')]
  expect(await Promise.all(files.map((each) => each.text()))).toEqual(['a', 'b', 'c'])
  expect(form.get('due')).toBe('2027-01-01')
})

test('a file that may be null is cleared through JSON', () => {
  const schema = object({ avatar: { ...binary, type: ['string', 'null'] } })
  const content = { 'application/json': { schema }, 'multipart/form-data': { schema } }
  expect(tool({ requestBody: { content } }).send({ avatar: null }).body).toBe('{"avatar":null}')
})

test("text in JSON stays text, though multipart's field of that name is a file", () => {
  const content = {
    'application/json': { schema: object({ text: { ...string, contentMediaType: 'text/markdown' } }) },
    'multipart/form-data': { schema: object({ text: binary }) },
  }
  expect(tool({ requestBody: { content } }).send({ text: '# Hi' }).body).toBe('{"text":"# Hi"}')
})
