import * as fc from 'fast-check'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { entry, granted, inAMinute, record, times, token } from './samples.ts'

// Enough to span several blocks of audit ids, and to make a replica reserve places ahead.
const FULL_SIZE = { rows: 3500, places: 1200, queries: 150 }

const ids = (rows) => rows.map(({ id }) => id)

export function skipAhead(ms) {
  const now = Date.now() + ms
  vi.spyOn(Date, 'now').mockReturnValue(now)
}

/** Twenty contenders, spread over `stores`, insert, replace and delete one record. */
async function oneWinner(stores) {
  const winners = async (attempt) =>
    (await Promise.all(times(20, (at) => attempt(stores[at % stores.length].records, at)))).filter(Boolean)
  await stores[0].records.insert(record('one', { expiresAt: 1 }))
  const inserted = await winners((records, value) => records.insert(record('one', { value })))
  expect(inserted).toEqual([await stores[0].records.get('session', 'one')])
  const replaced = await winners((records, value) => records.replace({ ...inserted[0], value }))
  expect(replaced).toEqual([await stores[0].records.get('session', 'one')])
  expect(await winners((records) => records.delete(replaced[0]))).toEqual([1])
}

/** What every store promises. `create` gives an empty store that is closed when the test ends. */
export function storeContract(create, { rows, places, queries } = FULL_SIZE) {
  afterEach(() => vi.restoreAllMocks())

  describe('tokens', () => {
    test('come back as they were stored, by hash and by id', async () => {
      const { tokens } = await create()
      const stored = token('one', { name: "مفتاح 🔑 '?", bind: { ws: 'a\0\ud800' }, expiresAt: 4_102_444_800_123 })
      await tokens.insert(stored)
      expect(await tokens.byHash('hash-one')).toStrictEqual(stored)
      expect(await tokens.byId('one')).toStrictEqual(stored)
      expect(await Promise.all(['hash-two', 'hash-one'].map((hash) => tokens.byHash(hash)))).toEqual([
        undefined,
        stored,
      ])
      expect(await tokens.byId('one\0')).toBeUndefined()
    })

    test('refuse a repeated id or hash, and go on working', async () => {
      const { tokens } = await create()
      await tokens.insert(token('one'))
      await expect(tokens.insert(token('one', { hash: 'other' }))).rejects.toThrow()
      await expect(tokens.insert(token('other', { hash: 'hash-one' }))).rejects.toThrow()
      await tokens.insert(token('two'))
      expect(ids(await tokens.list({}))).toEqual(['two', 'one'])
    })

    test.each(['user-1\0', 'user-1\ud800', 'a'.repeat(513)])(
      'refuse a subject that would change (%#)',
      async (subject) => {
        const { tokens } = await create()
        await expect(tokens.insert(token('one', { subject }))).rejects.toMatchObject({ code: 'BAD_REQUEST' })
        expect(await tokens.list({ subject })).toEqual([])
      },
    )

    test('show a use and the first revocation on the next look-up', async () => {
      const { tokens } = await create()
      await tokens.insert(token('one'))
      await tokens.byHash('hash-one')
      await tokens.touch('one', 5)
      expect(await tokens.byHash('hash-one')).toMatchObject({ lastUsedAt: 5, revokedAt: null })
      await tokens.revoke('one', 6)
      await tokens.revoke('one', 7)
      await tokens.revoke('unknown', 8)
      expect(await tokens.byHash('hash-one')).toMatchObject({ lastUsedAt: 5, revokedAt: 6 })
    })

    test('are revoked with all that they issued, at any depth', async () => {
      const { tokens } = await create()
      const issuers = { root: null, a: 'root', b: 'root', c: 'a', d: 'c', apart: null }
      for (const [id, issuedBy] of Object.entries(issuers)) await tokens.insert(token(id, { issuedBy, client: id }))
      expect(await tokens.revoke('a', 1, { keepIssued: true })).toEqual(['a'])
      expect(await tokens.byHash('hash-d')).toEqual(token('d', { issuedBy: 'c', client: 'd' }))
      expect((await tokens.revoke('root', 2)).sort()).toEqual(['b', 'c', 'd', 'root'])
      expect(await tokens.byHash('hash-d')).toMatchObject({ revokedAt: 2 })
      expect((await tokens.list({})).map(({ revokedAt }) => revokedAt)).toEqual([null, 2, 2, 2, 1, 2])
      await expect(tokens.insert(token('late', { issuedBy: 'd' }))).rejects.toMatchObject({ code: 'UNAUTHENTICATED' })
      expect(await tokens.byId('late')).toBeUndefined()
    })

    test('are revoked by subject, with what they issued to others', async () => {
      const { tokens } = await create()
      await tokens.insert(token('a'))
      await tokens.insert(token('b'))
      await tokens.insert(token('given', { subject: 'user-2', issuedBy: 'b' }))
      await tokens.insert(token('own', { subject: 'user-2' }))
      expect((await tokens.revokeSubject('user-1', 3)).sort()).toEqual(['a', 'b', 'given'])
      expect(await tokens.revokeSubject('user-2\0', 3)).toEqual([])
      expect(await tokens.byId('own')).toMatchObject({ revokedAt: null })
    })

    test('list newest first, by subject and in pages', async () => {
      const { tokens } = await create()
      await tokens.insert(token('c', { createdAt: 2 }))
      await tokens.insert(token('b', { createdAt: 2, subject: 'user-2' }))
      await tokens.insert(token('a', { createdAt: 2 }))
      await tokens.insert(token('old', { createdAt: 1 }))
      expect(ids(await tokens.list({}))).toEqual(['a', 'b', 'c', 'old'])
      expect(ids(await tokens.list({ after: 'a', limit: 2 }))).toEqual(['b', 'c'])
      expect(ids(await tokens.list({ subject: 'user-1', after: 'a' }))).toEqual(['c', 'old'])
      expect(await tokens.list({ after: 'unknown' })).toEqual([])
    })
  })

  describe('audit', () => {
    test('shows entries that still wait for company, newest first', async () => {
      const { audit } = await create()
      const anonymous = entry({ subject: null, tokenId: null, tool: null, decision: 'refused', code: 'FORBIDDEN' })
      audit.append(entry(), false)
      audit.append(anonymous, false)
      expect(await audit.query({ limit: 10 })).toEqual([
        { ...anonymous, id: 2 },
        { ...entry(), id: 1 },
      ])
    })

    test('commits an entry that is not urgent without being asked', async () => {
      const { audit } = await create()
      await audit.append(entry(), false)
      expect(await audit.query({ limit: 10 })).toHaveLength(1)
    })

    test('keeps a batch whose text no database would take', async () => {
      const { audit } = await create()
      const parameters = { ws: 'a\0b\udc00' }
      const long = times(5000, (at) => String.fromCodePoint(0x4e00 + ((at * 7919) % 20_000))).join('')
      const entries = [entry({ subject: 'a\0b', tool: '\ud800😀', parameters }), entry({ operation: long }), entry()]
      await Promise.all(entries.map((each) => audit.append(each, true)))
      expect(await audit.query({ limit: 10 })).toMatchObject([
        entry(),
        { operation: `${long.slice(0, 511)}…` },
        { subject: 'a\uFFFDb', tool: '\uFFFD😀', parameters },
      ])
      expect(ids(await audit.query({ subject: 'a\0b', limit: 10 }))).toEqual([1])
    })

    test('filters, pages and prunes as a plain list would, with times out of order', async () => {
      const { audit } = await create()
      const fields = {
        subject: fc.constantFrom('user-1', 'user-2'),
        tokenId: fc.constantFrom('one', 'two'),
        door: fc.constantFrom('http', 'mcp', 'agent'),
        operation: fc.constantFrom('GET /a', 'PUT /a'),
        tool: fc.constantFrom('get_a', 'put_a'),
        decision: fc.constantFrom('allowed', 'refused'),
        api: fc.constantFrom('git', 'jobs'),
        parentId: fc.constantFrom('call-1', 'call-2'),
      }
      const entries = (await fc.sample(fc.record(fields), { seed: 1, numRuns: rows })).map((more, at) =>
        entry({ ...more, status: [200, 399, 400, 503][at % 4], time: at === rows - 9 ? 10 : at + ((at * 37) % 90) }),
      )
      await Promise.all(entries.map((each, at) => audit.append(each, at % 2 === 0)))
      let records = entries.map((each, at) => ({ ...each, id: at + 1 })).reverse()

      const position = fc.nat(rows + 90)
      const filters = fc.record(
        {
          ...fields,
          failed: fc.boolean(),
          search: fc.constantFrom('get', 'T_A', 't /', '%', ''),
          since: position,
          until: position,
          before: position,
          limit: fc.integer({ min: 1, max: 30 }),
        },
        { requiredKeys: ['limit'] },
      )
      const agrees = fc.asyncProperty(filters, fc.subarray(Object.keys(fields)), async (filter, dropped) => {
        for (const field of dropped) delete filter[field]
        const { since = 0, until = Infinity, before = Infinity, limit, failed, search = '', ...texts } = filter
        const expected = records
          .filter(({ id, time }) => id < before && time >= since && time < until)
          .filter((record) => Object.entries(texts).every(([field, text]) => record[field] === text))
          .filter(({ decision, status }) => failed === undefined || failed === (decision === 'allowed' && status > 399))
          .filter(({ operation, tool }) => `${operation}\n${tool}`.toUpperCase().includes(search.toUpperCase()))
        expect(await audit.query(filter)).toEqual(expected.slice(0, limit))
      })
      await fc.assert(agrees, { seed: 2, numRuns: queries })

      await audit.prune(rows / 2)
      records = records.filter(({ time }) => time >= rows / 2)
      expect(ids(await audit.query({ limit: 5000 }))).toEqual(ids(records))
      await fc.assert(agrees, { seed: 3, numRuns: queries / 3 })
    })

    test('keeps each detail of an entry, and gives null for those left out', async () => {
      const { audit } = await create()
      const details = { reason: 'No.', tokenName: 'ci', api: 'git', approver: 'user-2', callId: 'b', parentId: 'a' }
      await audit.append(entry(details), true)
      await audit.append(entry(Object.fromEntries(Object.keys(details).map((key) => [key, undefined]))), true)
      expect(await audit.query({ limit: 2 })).toEqual([entry({ id: 2 }), entry({ id: 1, ...details })])
    })

    test('leaves out steps, or the reads of the console, when asked', async () => {
      const { audit } = await create()
      const read = { door: 'console', tool: null, operation: 'GET /_surface/audit', status: 200 }
      const others = [{ status: 403 }, { operation: 'POST /_surface/tokens' }, { tool: 'a' }, { door: 'http' }]
      const entries = [{}, { operation: 'POST /_surface/preview' }, ...others, { door: 'mcp', parentId: 'a' }]
      for (const more of entries) audit.append(entry({ ...read, ...more }), false)
      expect(ids(await audit.query({ managementReads: false, steps: true, limit: 9 }))).toEqual([7, 6, 5, 4, 3])
      expect(ids(await audit.query({ managementReads: true, steps: false, limit: 9 }))).toEqual([6, 5, 4, 3, 2, 1])
    })

    test('sums up a period in buckets, with the tools that fail most', async () => {
      const { audit } = await create()
      const entries = [
        { time: 99, status: 500 },
        { time: 100 },
        { time: 109, status: 404, tool: 'seldom' },
        { time: 109, status: 403, decision: 'refused' },
        { time: 120, status: 500, tool: 'often' },
        { time: 129, status: 400, tool: 'often' },
        { time: 129, status: 500, tool: null },
        { time: 129, status: 500, subject: 'user-2' },
        { time: 130, status: 500 },
      ]
      for (const more of entries) audit.append(entry(more), false)
      expect(await audit.summary({ subject: 'user-1', since: 100, until: 130 }, 3)).toEqual({
        buckets: [
          { time: 100, calls: 3, refused: 1, failed: 1 },
          { time: 110, calls: 0, refused: 0, failed: 0 },
          { time: 120, calls: 3, refused: 0, failed: 3 },
        ],
        failingTools: [
          { tool: 'often', failed: 2 },
          { tool: 'seldom', failed: 1 },
        ],
      })
      await expect(audit.summary({ since: 1, until: 1 }, 3)).rejects.toMatchObject({ code: 'BAD_REQUEST' })
      await expect(audit.summary({ since: 1, until: 2 }, 1e9)).rejects.toMatchObject({ code: 'BAD_REQUEST' })
    })

    test('never gives an id twice, even after pruning everything', async () => {
      const { audit } = await create()
      await audit.append(entry({ time: 1 }), true)
      await audit.prune(2)
      await audit.append(entry({ time: 3 }), true)
      expect(ids(await audit.query({ since: 0, limit: 10 }))).toEqual([2])
    })
  })

  describe('records', () => {
    test('come back as they were stored, and are named by kind and id', async () => {
      const { records } = await create()
      const given = record('one', { value: { text: 'a\0\ud800🔑', list: [1, null] }, expiresAt: 4_102_444_800_123 })
      const stored = await records.insert(given)
      expect(stored).toEqual({ ...given, version: expect.any(String), position: expect.any(Number) })
      expect(await records.insert(record('one'))).toBeUndefined()
      expect(await records.insert(record('one', { kind: 'code', owner: null }))).toMatchObject({ owner: null })
      expect(await records.get('session', 'one')).toEqual(stored)
      expect(await records.get('session', 'one\0')).toBeUndefined()
      await expect(records.insert(record('x'.repeat(513)))).rejects.toMatchObject({ code: 'BAD_REQUEST' })
    })

    test('are listed newest first, counted and deleted, by kind and owner', async () => {
      const { records } = await create()
      for (const id of 'abcd') await records.insert(record(id, { owner: id === 'c' ? 'user-2' : 'user-1' }))
      await records.insert(record('e', { kind: 'code' }))
      await records.replace({ ...(await records.get('session', 'a')), value: 2 })
      const page = await records.list({ kind: 'session', limit: 2 })
      expect(ids(page)).toEqual(['d', 'c'])
      expect(await records.delete({ kind: 'session', id: 'c' })).toBe(1)
      expect(ids(await records.list({ kind: 'session', before: page[1].position, limit: 9 }))).toEqual(['b', 'a'])
      await records.insert(record('f', { owner: 'user-2' }))
      expect(ids(await records.list({ kind: 'session', owner: 'user-2', limit: 9 }))).toEqual(['f'])
      expect(await records.count({ kind: 'session', owner: 'user-1' })).toBe(3)
      await expect(records.delete({ kind: 'session', owner: undefined })).rejects.toThrow(/by owner/)
      await expect(records.get('session', undefined)).rejects.toThrow(/kind and id/)
      expect(await records.delete({ kind: 'code', owner: 'user-1' })).toBe(1)
      expect(await records.delete({ owner: 'user-1' })).toBe(3)
      expect(await records.count({ kind: 'session' })).toBe(1)
    })

    test('change only at the version that was read, even once the id is used again', async () => {
      const { records } = await create()
      const first = await records.insert(record('one'))
      const second = await records.replace({ ...first, owner: 'user-2', value: 2 })
      expect(await records.get('session', 'one')).toEqual({
        ...first,
        owner: 'user-2',
        value: 2,
        version: second.version,
      })
      expect([await records.replace(first), await records.delete(first)]).toEqual([undefined, 0])
      expect(await records.delete(second)).toBe(1)
      await records.insert(record('one'))
      expect([await records.replace(first), await records.delete(first)]).toEqual([undefined, 0])
      expect(await records.replace(record('one'))).toBeUndefined()
    })

    test('are absent once they expire', async () => {
      const { records } = await create()
      const old = await records.insert(record('one', { expiresAt: Date.now() + 10_000 }))
      skipAhead(10_000)
      expect(await records.replace({ ...old, expiresAt: null })).toBeUndefined()
      expect(await records.get('session', 'one')).toBeUndefined()
      expect(await records.list({ kind: 'session', limit: 9 })).toEqual([])
      expect([await records.count({ kind: 'session' }), await records.delete(old)]).toEqual([0, 0])
      expect(await records.insert(record('one', { value: 2 }))).toMatchObject({ value: 2, expiresAt: null })
    })

    test('have one winner among contenders', async () => oneWinner([await create()]))
  })

  describe('shared', () => {
    test.each([0, 1, 10, places])('gives exactly %i places, in turn and at once', async (limit) => {
      const { shared } = await create()
      const answers = []
      for (let at = 0; at < limit + 5; at++) answers.push(await shared.take('in turn', limit, inAMinute()))
      expect(answers).toEqual(times(limit + 5, (at) => at < limit))
      expect(await granted(times(limit + 70, () => shared.take('at once', limit, inAMinute())))).toBe(limit)
    })

    test('counts each key apart, whatever its text', async () => {
      const { shared } = await create()
      const keys = ['a', 'a\0', 'a\ud800', 'a\ud801', 'a\uFFFD', 'x'.repeat(9000), 'x'.repeat(9001)]
      const takeEach = () => granted(keys.map((key) => shared.take(key, 1, inAMinute())))
      expect([await takeEach(), await takeEach()]).toEqual([keys.length, 0])
    })

    test('follows a limit that changes, and does not count refusals', async () => {
      const { shared } = await create()
      const take = (count, limit) => granted(times(count, () => shared.take('key', limit, inAMinute())))
      expect([await take(9, 2), await take(9, 5), await take(100, 5000), await take(1, 5000)]).toEqual([2, 3, 100, 1])
      expect(await take(9, 108)).toBe(2)
    })

    test('frees the places when they expire', async () => {
      const { shared } = await create()
      const take = () => granted(times(5, () => shared.take('key', 3, Date.now() + 10_000)))
      expect([await take(), await take()]).toEqual([3, 0])
      skipAhead(10_000)
      expect([await take(), await take()]).toEqual([3, 0])
    })

    test('lets the first claim stand until it expires', async () => {
      const { shared } = await create()
      expect(await shared.read('key')).toBeUndefined()
      const standing = await Promise.all(times(8, (at) => shared.claim('key', `value\0${at}`, Date.now() + 10_000)))
      expect(standing[0]).toMatch(/^value\0\d$/)
      expect(new Set([...standing, await shared.read('key')]).size).toBe(1)
      await shared.claim('lasting', '', null)
      skipAhead(10_000)
      expect(await shared.read('key')).toBeUndefined()
      expect(await shared.claim('key', 'later', null)).toBe('later')
      expect(await shared.claim('lasting', 'other', null)).toBe('')
    })
  })
}

/** What stores on one database promise. `pair` gives two on an empty one. */
export function replicaContract(pair, { places } = FULL_SIZE) {
  describe('replicas', () => {
    test('honour each other’s tokens and revocations on the next look-up', async () => {
      const [one, other] = await pair()
      expect(await one.tokens.byHash('hash-a')).toBeUndefined()
      await other.tokens.insert(token('a'))
      expect(await one.tokens.byHash('hash-a')).toEqual(token('a'))
      await other.tokens.revoke('a', 5)
      expect(await one.tokens.byHash('hash-a')).toEqual(token('a', { revokedAt: 5 }))
    })

    test.each([10, places])('that alternate get exactly %i places', async (limit) => {
      const stores = await pair()
      const answers = []
      for (let at = 0; at < limit + 6; at++) answers.push(await stores[at % 2].shared.take('key', limit, inAMinute()))
      expect(answers).toEqual(times(limit + 6, (at) => at < limit))
    })

    test('take many keys in opposite orders', async () => {
      const [one, other] = await pair()
      const takeAll = (store, keyOf) => granted(times(128, (at) => store.shared.take(keyOf(at % 64), 3, inAMinute())))
      const [a, b] = await Promise.all([takeAll(one, (at) => `${at}`), takeAll(other, (at) => `${63 - at}`)])
      expect(a + b).toBe(64 * 3)
    })

    test('have one winner for a record', async () => oneWinner(await pair()))

    test('leave no live token whose issuer was being revoked', async () => {
      const [one, other] = await pair()
      for (let round = 0; round < 15; round++) {
        await one.tokens.insert(token(`${round}`))
        await other.tokens.insert(token(`${round}.a`, { issuedBy: `${round}` }))
        const issue = (at) => other.tokens.insert(token(`${round}.a.${at}`, { issuedBy: `${round}.a` }))
        await Promise.allSettled(times(7, (at) => (at === round % 7 ? one.tokens.revoke(`${round}`, 1) : issue(at))))
      }
      expect((await one.tokens.list({})).filter(({ revokedAt }) => revokedAt === null)).toEqual([])
    })

    test('agree on a claim', async () => {
      const standing = await Promise.all((await pair()).map(({ shared }, at) => shared.claim('key', `${at}`, null)))
      expect(['0,0', '1,1']).toContain(standing.join())
    })
  })
}
