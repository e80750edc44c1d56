import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { pathValues } from '../../src/exchange/path-values.ts'
import { prepareRequest } from '../../src/exchange/request.ts'
import { createRouter } from '../../src/exchange/router.ts'
import { signatureOf } from '../../src/exchange/signature.ts'
import { read, UPSTREAM } from '../openapi/documents.ts'
import { unlessRefused } from './support.ts'

const paths = [
  ...['/', '/users', '/users/{id}', '/users/me', '/users/{id}/keys', '/users/{id}:block', '/users/café'],
  ...['/twins/{b}#second', '/twins/{a}', '/files/{path}', '/logs/{name}.{ext}', '/move/{a}/{ws}/{b}'],
  '/many/{a}-{b}-{c}-{d}-{e}!',
]
const document = { paths: Object.fromEntries(paths.map((path) => [path, { get: {} }])) }
document.paths['/users/{id}'].delete = {}
const { operations } = read(document, UPSTREAM).api
const router = createRouter(operations)
const get = (path) => operations.find(({ key }) => key === `GET ${path}`)

test.each([
  ['GET', '/', 'GET /', {}],
  ['GET', '/users/me', 'GET /users/me', {}],
  ['HEAD', '/users/me', 'GET /users/me', {}],
  ['DELETE', '/users/me', 'DELETE /users/{id}', { id: 'me' }],
  ['GET', '/users/me/keys', 'GET /users/{id}/keys', { id: 'me' }],
  ['GET', '/users/a%2Fb', 'GET /users/{id}', { id: 'a/b' }],
  ['GET', '/users/7:block', 'GET /users/{id}:block', { id: '7' }],
  ['GET', '/users/caf%C3%A9', 'GET /users/café', {}],
  ['GET', '/logs/a.b.c', 'GET /logs/{name}.{ext}', { name: 'a.b', ext: 'c' }],
  ['GET', '/twins/1', 'GET /twins/{a}', { a: '1' }],
])('%s %s is %s', (method, path, key, parameters) => {
  const found = router.match(method, path)
  expect([found.operation.key, found.parameters]).toEqual([key, parameters])
  expect(router.hazard(found.operation, path)).toBeUndefined()
})

test('other paths and methods match nothing', () => {
  for (const path of ['', '/users/', '/USERS', '/users//keys', '/logs/.a', '/logs/a.', `/many/${'-'.repeat(100_000)}`])
    expect(router.match('GET', path)).toBeUndefined()
  expect(router.match('POST', '/users')).toBeUndefined()
  expect(router.methodsAt('/users/7')).toEqual(['GET', 'HEAD', 'DELETE'])
  expect(router.methodsAt('/nothing')).toEqual([])
})

test.each([
  ['empty value', ['']],
  [
    'segment',
    ['.', '..', '%2e%2E', 'a%2F..%2Fb', '..%5Ca', 'a\\..', '..;x', '%252e%252e', '%25252e', '.%09.', '..%00'],
  ],
  ['percent-encoded', ['%', '%zz', '%C0%AE', 'a#b', 'a b']],
  ['another operation', ['me', 'ME', '%6De', 'me;x', 'me%2F', '%2Fme', '%2F', ';x', '7%2Fkeys', '7%252FKey%C5%BF']],
  ['another operation', ['7%5Ckeys', '7%3Ablock', 'me%20']],
  ['longer than', ['a'.repeat(40_000)]],
])('a hazard: %s', (reason, values) => {
  for (const value of values) expect(router.hazard(get('/users/{id}'), `/users/${value}`), value).toContain(reason)
})

test('a literal in disguise, and values that would shift, are hazards', () => {
  expect(router.hazard(get('/users/me'), '/users/%6De')).toContain('another operation')
  expect(router.hazard(get('/move/{a}/{ws}/{b}'), '/move/x%2Fother/mine/%2F')).toContain('change places')
})

test('file paths, odd names and twins stay usable', () => {
  for (const value of ['docs/a.md', '.github/x', 'docs/', 'a..b', '...', '50%', 'a;b', 'a\\b', 'C# ?'])
    expect(router.hazard(get('/files/{path}'), `/files/${encodeURIComponent(value)}`), value).toBeUndefined()
  expect(router.hazard(get('/twins/{b}#second'), '/twins/1')).toBeUndefined()
})

const PIECES = [...'./\\;%:-!? é', '..', '%2e', '%2F', 'me', 'ME', 'keys', 'block', 'users', 'a']
const text = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 4 })

test('a request that is sent reads as its own operation, however a server treats the path', async () => {
  const signatures = operations.filter(({ path }) => !path.includes('twins')).map(signatureOf)
  let sent = 0
  const property = fc.property(fc.constantFrom(...signatures), fc.array(text, { minLength: 5 }), (signature, texts) => {
    const { operation } = signature
    const args = Object.fromEntries(operation.pathParameters.map((name, at) => [name, texts[at]]))
    const target = unlessRefused(() => prepareRequest(signature, args, router))?.target
    if (!target) return
    sent++
    expect(new URL(target, 'http://localhost').pathname).toBe(target)
    expect(router.match(operation.method, target)).toEqual({ operation, parameters: args })
    expect(pathValues(signature, args)).toEqual(args)
    const plain = decodeURIComponent(target)
    expect(plain.split(/[/\\]/)).not.toContain('..')
    for (const reading of [plain, plain.toLowerCase(), plain.replace(/\/+/g, '/'), plain.replace(/;[^/]*/g, '')])
      expect(router.match(operation.method, encodeURI(reading))?.operation.key ?? operation.key).toBe(operation.key)
  })
  await fc.assert(property, { seed: 7, numRuns: 3000 })
  expect(sent).toBeGreaterThan(1000)
})

test('any path is matched or not, and a safe one is left alone by URL parsers', async () => {
  const property = fc.property(fc.constantFrom('/users/', '/files/', '/logs/', '/'), text, (start, rest) => {
    const path = start + rest
    const found = router.match('GET', path)
    expect(router.methodsAt(path).includes('GET')).toBe(found !== undefined)
    if (found && !router.hazard(found.operation, path))
      expect(new URL(path, 'http://localhost').pathname).toBe(path.replaceAll('\\', '/'))
  })
  await fc.assert(property, { seed: 7, numRuns: 3000 })
})

test('a path that is settled ahead gets the verdict of the whole check', async () => {
  const segment = fc.constantFrom('a', 'A', 'b', 'a.b', '', '{x}', '{y}', '{x}.b', '{+rest}', 'ſ', 's', '%61')
  const route = fc.array(segment, { minLength: 1, maxLength: 3 }).map((segments) => `/${segments.join('/')}`)
  const value = fc.constantFrom('a', 'A', 'b', 'a.b', 'c', 'S', '.', '..', '.c', '', 'a/b', '%61')
  const method = fc.constantFrom('get', 'head')
  let safe = 0
  const routes = fc.array(fc.tuple(route, method), { minLength: 1, maxLength: 5 })
  const property = fc.property(routes, fc.tuple(value, value, value), (all, values) => {
    const [[path, verb]] = all
    let at = 0
    const sent = path.replace(/\{.*?\}/g, () => values[at++])
    const hazardAmong = (some) => {
      const paths = {}
      for (const [key, name] of some) paths[key] = { ...paths[key], [name]: {} }
      const { operations } = read({ paths }).api
      const operation = operations.find(({ key }) => key === `${verb.toUpperCase()} ${path}`)
      return createRouter(operations).hazard(operation, sent)
    }
    const hazard = hazardAmong(all)
    if (hazard === undefined) safe++
    // A twin on the same path is no rival, but with one nothing is settled ahead.
    expect(hazard).toBe(hazardAmong([...all, [`${path}#twin`, verb]]))
  })
  await fc.assert(property, { seed: 7, numRuns: 3000 })
  expect(safe).toBeGreaterThan(1000)
})

test('a format after the last word of another path is a hazard, and any other dot is none', () => {
  for (const id of ['me.json', 'ME.csv', 'me.tar.gz', 'me%2Ejson'])
    expect(router.hazard(get('/users/{id}'), `/users/${id}`)).toContain('another operation')
  for (const id of ['mel.json', 'a.me', '.me'])
    expect(router.hazard(get('/users/{id}'), `/users/${id}`)).toBeUndefined()
  expect(router.hazard(get('/users/{id}/keys'), '/users/me.json/keys')).toBeUndefined()
  const slashed = read({ paths: { '/a/{id}/': { get: {} }, '/a/export/': { get: {} } } }, UPSTREAM).api.operations
  expect(createRouter(slashed).hazard(slashed[0], '/a/export.json/')).toContain('another operation')
})

test("an app's own routes take no format after a path", () => {
  const own = read(document).api.operations
  const byId = own.find(({ key }) => key === 'GET /users/{id}')
  expect(createRouter(own).hazard(byId, '/users/me.smith')).toBeUndefined()
})
