import { copyFileSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { sqliteStore } from '../../src/stores/sqlite.ts'
import { scratchFolder } from '../support/servers.ts'
import { token } from './samples.ts'
import { sqlStoreContract } from './sql-contract.ts'
import { newPlace, open, runSql } from './sqlite.ts'

sqlStoreContract({ name: 'sqlite', storeAt: sqliteStore, newPlace, runSql })

describe('the file', () => {
  const modesIn = (folder) => readdirSync(folder).map((name) => [name, statSync(join(folder, name)).mode & 0o777])
  const ownerOnly = ['store.db', 'store.db-shm', 'store.db-wal'].map((name) => [name, 0o600])

  test('is made on first use, with its folders, for its owner alone', async () => {
    const folder = scratchFolder()
    const path = join(folder, 'a b', 'c?', 'store.db')
    await sqliteStore(path).close()
    expect(readdirSync(folder)).toEqual([])
    await open(path).tokens.insert(token('one'))
    expect(modesIn(dirname(path))).toEqual(ownerOnly)
  })

  test('is closed to others if it was open to them', async () => {
    const path = newPlace()
    writeFileSync(path, '', { mode: 0o644 })
    await open(path).ready()
    expect(modesIn(dirname(path))).toEqual(ownerOnly)
  })

  test('is whole by itself after closing', async () => {
    const [path, copy] = [newPlace(), newPlace()]
    const store = sqliteStore(path)
    await store.tokens.insert(token('one'))
    await store.close()
    copyFileSync(path, copy)
    expect(await open(copy).tokens.list({})).toEqual([token('one')])
  })

  test.each([
    ['text', (path) => writeFileSync(path, 'openapi: 3.1.0\n'.repeat(50)), 'not a database'],
    ['one line break', (path) => writeFileSync(path, '\n'), 'not a database'],
    ['another program’s', (path) => runSql(path, 'PRAGMA application_id = 7'), 'another program'],
  ])('is refused and left alone when it is %s', async (_name, make, reason) => {
    const path = newPlace()
    make(path)
    const before = [readFileSync(path), statSync(path).mode]
    await expect(open(path).ready()).rejects.toMatchObject({
      code: 'INVALID_CONFIGURATION',
      message: expect.stringMatching(`${path} .*${reason}`),
    })
    expect([readFileSync(path), statSync(path).mode]).toEqual(before)
  })

  test('must be a file', async () => {
    await expect(open(scratchFolder()).ready()).rejects.toThrow(/is not a file/)
    expect(() => sqliteStore(':memory:')).toThrow(/memoryStore/)
  })
})

test('a store whose file is replaced fails, since revocations no longer reach it', async () => {
  const [place, backup] = [newPlace(), newPlace()]
  const store = open(place)
  await store.ready()
  writeFileSync(backup, '')
  renameSync(backup, place)
  const failure = () => store.tokens.byId('a').catch(({ message }) => message)
  await expect.poll(failure, { timeout: 5000 }).toContain('was replaced or removed')
})
