import { copyFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { adapterContract } from '../adapters/contract.ts'
import { launch, pathOf } from '../adapters/running.ts'
import { checkoutWith } from '../adapters/versions.ts'

const server = { '@hono/node-server': '1.19.9' }

adapterContract('elysia.ts', {
  runtime: 'bun',
  versions: {
    elysia: '1.4.4',
    '@elysiajs/openapi': '1.4.13',
    '@elysiajs/cors': '1.4.0',
    '@elysiajs/static': '1.4.4',
    '@elysiajs/node': '1.4.1',
  },
})
adapterContract('hono.ts', { versions: { hono: '4.6.0', '@hono/zod-openapi': '0.16.4', zod: '3.23.8', ...server } })
adapterContract('hono-described.ts', {
  createTool: 'post_workspaces_ws_issues',
  versions: {
    hono: '4.8.3',
    'hono-openapi': '1.0.8',
    '@hono/standard-validator': '0.1.5',
    '@standard-community/standard-json': '0.3.5',
    '@standard-community/standard-openapi': '0.2.9',
    zod: '4.2.1',
    ...server,
  },
})
adapterContract('hono-described.ts', {
  versions: { hono: '4.13.28', 'hono-openapi': '1.6.0', zod: '4.2.1', ...server },
})

async function run(file, versions, env = {}) {
  const { root, remove } = await checkoutWith(versions)
  onTestFinished(remove)
  const program = launch('node', [join(root, 'test/adapters/fixtures', file)], env)
  onTestFinished(program.stop)
  return program
}

const [data, mediaType] = ['iVBORw0KGgo=', 'image/png']

test.each([
  ['5.0.0', 'v2', { type: 'media', data, mediaType }],
  ['6.0.0', 'v3', { type: 'image-data', data, mediaType }],
  ['7.0.0', 'v4', { type: 'file', data: { type: 'data', data }, mediaType }],
])('ai %s shows a model text and images', async (ai, SPECIFICATION, image) => {
  const program = await run('ai.ts', { ai }, { SPECIFICATION })
  expect(JSON.parse(await program.line())).toMatchObject([
    { type: 'text', value: 'Fix login' },
    { type: 'content', value: expect.arrayContaining([image]) },
  ])
})

test('a version that is too old is named', async () => {
  const program = await run('hono.ts', { hono: '4.5.11', '@hono/zod-openapi': '0.16.4', zod: '3.23.8', ...server })
  expect((await program.ended).stderr).toMatch(/hono 4\.5\.11 is not supported.*UNSUPPORTED_VERSION/s)
})

test('a body that hono-openapi cannot see is reported', async () => {
  const { root, remove } = await checkoutWith({ hono: '4.13.28', 'hono-openapi': '1.6.0', zod: '4.2.1', ...server })
  onTestFinished(remove)
  const file = 'test/adapters/hono-unseen-body.ts'
  await copyFile(pathOf(file), join(root, file))
  const program = launch('node', [join(root, file)])
  onTestFinished(program.stop)
  expect(await program.line()).toContain('No body is described for POST /unseen, so')
})

test("hono-openapi's tools take what Zod takes", async () => {
  const program = await run('hono-zod-options.ts', {
    hono: '4.13.28',
    'hono-openapi': '1.6.0',
    zod: '4.2.1',
    ...server,
  })
  expect(await program.line()).toBe('{"code":"ABC","tags":["a"]}')
})
