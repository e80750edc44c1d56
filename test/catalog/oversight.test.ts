import { describe, expect, test } from 'vitest'
import { buildCatalog, likelyReads } from '../../src/catalog/catalog.ts'
import { listingOf } from '../../src/catalog/listing.ts'

const ref = (name) => ({ $ref: `#/components/schemas/${name}` })
const answering = (schema) => ({ responses: { 200: { content: { 'application/json': { schema } } } } })
const PATHS = {
  '/runs': {
    post: { operationId: 'createRun', ...answering({}) },
    delete: { operationId: 'clearRuns', responses: { 204: {} } },
  },
  '/runs/filter': { post: { operationId: 'filterRuns' } },
  '/filters': { post: { summary: 'Saves a filter' } },
}
const build = (options, paths = PATHS, schemas = {}) =>
  buildCatalog({ document: { openapi: '3.1.0', paths, components: { schemas } } }, options, () => {})

describe('reads', () => {
  test('gives the read scope and the hints', () => {
    const tool = build({ reads: { name: 'filter_runs' } }).tools.get('filter_runs')
    expect(tool).toMatchObject({ reads: true, rule: { scopes: [['runs:read']] } })
    expect(tool.annotations).toMatchObject({ readOnlyHint: true, destructiveHint: false, idempotentHint: true })
  })

  test('takes in a DELETE only by its method', () => {
    const reads = (selector) => build({ reads: selector }).tools.get('clear_runs').reads
    expect([reads({ path: '/runs/*' }), reads({ path: '/runs', method: 'DELETE' })]).toEqual([false, true])
  })

  test('has candidates', () => {
    expect(likelyReads(build({}))).toEqual(['filter_runs'])
    expect(likelyReads(build({ reads: { name: 'filter_runs' } }))).toEqual([])
  })
})

test('every write takes _fields, and one that answers with no content does not list it', () => {
  const tools = ['create_run', 'clear_runs'].map((name) => build({}).tools.get(name))
  expect(tools.map((tool) => tool.offersFields)).toEqual([true, true])
  expect(tools.map((tool) => listingOf(tool, {}).json.includes('_fields'))).toEqual([true, false])
})

test('approvals add up', () => {
  const approve = [{ path: '/runs' }, { method: 'DELETE', by: { role: 'a' } }, { name: 'clear*', by: { role: 'b' } }]
  const { tools } = build({ approve })
  expect(tools.get('clear_runs').approval.by.roles).toEqual(['a', 'b'])
  expect(tools.get('create_run').approval).toEqual({ by: undefined })
  expect(tools.get('filter_runs').approval).toBeUndefined()
})

describe('redacted fields', () => {
  const secret = { type: 'string', 'x-redact': true }

  test('come from each entry that picks the operation', () => {
    const { tools } = build({ redact: [{ fields: ['email'] }, { method: 'DELETE', fields: 'key' }] })
    expect([tools.get('create_run').redacted(), tools.get('clear_runs').redacted()]).toEqual([
      ['email'],
      ['email', 'key'],
    ])
  })

  test.each([
    ['a property', { properties: { key: secret, id: { 'x-redact': false } } }],
    ['a cycle', { items: ref('Tree') }],
    ['a map', { additionalProperties: { properties: { key: secret } } }],
    ['a shared schema', { properties: { key: { anyOf: [{ items: ref('Secret') }, { type: 'null' }] } } }],
    ['the sibling of a reference', { properties: { key: { ...ref('Plain'), 'x-redact': true } } }],
    ['a subtype', ref('Pet')],
    ['a slip in the name', { properties: { key: { 'x-Redact': true }, other: { 'x-related': true } } }],
    ['a slip in the value', { properties: { key: { 'x-redacted': 'yes' } } }],
  ])('are found in %s', (_, schema) => {
    const schemas = {
      Secret: secret,
      Plain: { type: 'string' },
      Tree: { properties: { parent: ref('Tree'), key: secret } },
      Pet: { properties: { kind: ref('Plain') }, discriminator: { propertyName: 'kind' } },
      Cat: { allOf: [ref('Pet'), { properties: { key: secret } }] },
    }
    const paths = {
      '/plain': { get: answering(ref('Plain')) },
      '/a': { get: answering(schema), put: answering(schema) },
    }
    const { entries } = build({}, paths, schemas)
    expect([...entries.values()].map(({ redacted }) => redacted())).toEqual([[], ['key'], ['key']])
  })
})

test.each([
  [{ reads: { name: 'filter_rns' } }, 'reads: no operation has the name "filter_rns"'],
  [{ reads: { name: 'clear_runs' } }, 'must be picked by its method too'],
  [{ approve: [{ tag: 'Runs' }] }, 'approve: no operation has the tag'],
  [{ approve: [{ method: 'DELETE', path: '/filters' }] }, 'picks no operation'],
  [{ access: [{ method: 'DELETE', path: '/filters', access: { role: 'admin' } }] }, 'picks no operation'],
  [{ exclude: { method: 'DELETE', path: '/filters' } }, 'picks no operation'],
  [{ confirm: { method: 'DELETE', name: 'filter_runs' } }, 'picks no operation'],
  [{ redact: [{ path: '/run', fields: ['a'] }] }, 'redact: no operation has the path'],
])('%j is a fault', (options, fault) => expect(build(options).faults).toEqual([expect.stringContaining(fault)]))

test("in an app, a rule for another method of a route's path may be for a mounted handler", () => {
  const warnings = []
  const options = { access: [{ method: 'PUT', path: '/filters', access: { role: 'admin' } }] }
  const snapshot = { document: { openapi: '3.1.0', paths: PATHS }, hidden: [] }
  expect(buildCatalog(snapshot, options, (message) => warnings.push(message)).faults).toEqual([])
  expect(warnings).toEqual([expect.stringContaining('holds only for mounted handlers')])
})

test('skipTags may name tags that are not there, but no slip for one that is', () => {
  const faults = (skipTags) => build({ skipTags }, { '/a': { get: { tags: ['Admins', 'Metadata', 'Text'] } } }).faults
  expect(faults(['Meta', 'Test', 'admins', 'Admin'])).toEqual([])
  expect(faults(['Admin'])).toEqual(['skipTags: no operation has the tag "Admin". Did you mean "Admins"?'])
})

test.each([
  [false, false],
  [true, true],
])('with untrusted: %s, the confirm option holds against the document: %s', (untrusted, holds) => {
  const document = { openapi: '3.1.0', paths: { '/a': { delete: { 'x-tool': { confirm: false } } } } }
  const [tool] = buildCatalog({ document, untrusted }, { confirm: { method: 'DELETE' } }, () => {}).tools.values()
  expect(tool.curation.confirm).toBe(holds)
})

describe('the names in redact', () => {
  const user = { properties: { email: {}, 'tls.key': {} } }
  const document = { openapi: '3.1.0', paths: { '/a': { get: answering({ items: { properties: { user } } }) } } }
  function said(fields) {
    const warnings = []
    const { faults } = buildCatalog({ document }, { redact: { fields } }, (message) => warnings.push(message))
    return { faults, warnings }
  }

  test.each(['user.email', '$.email', '/user/email', 'email, phone', 'email ', '*_email', 'users[]'])(
    '%j would withhold nothing, and is a fault',
    (field) => expect(said(['user', field]).faults).toEqual([expect.stringContaining(JSON.stringify(field))]),
  )

  test('a near miss is warned of', () => {
    expect(said('emial')).toEqual({ faults: [], warnings: [expect.stringContaining('Did you mean "email"?')] })
  })

  test('may be declared in any case, or be missing from the document', () => {
    const fields = ['EMAIL', 'tls.key', 'password', 'first name', '@odata.id', 'example.com/applied']
    expect(said(fields)).toEqual({ faults: [], warnings: [] })
  })
})
