import {
  Body,
  Controller,
  DefaultValuePipe,
  Get,
  Module,
  Post,
  Query,
  RequestMethod,
  SetMetadata,
  VersioningType,
} from '@nestjs/common'
import { NestFactory } from '@nestjs/core'
import { FastifyAdapter } from '@nestjs/platform-fastify'
import { ApiExcludeController, ApiPropertyOptional, ApiQuery, DocumentBuilder, SwaggerModule } from '@nestjs/swagger'
import { describe, expect, onTestFinished, test } from 'vitest'
import { Access, guard, nest } from '../../src/adapters/nest/index.ts'
import { connect } from '../support/clients.ts'
import { agentFor, testSurface } from './in-process.ts'
import { ADMINS, OPEN, PEOPLE } from './node-statuses.ts'

// Decorators are applied by hand, as the tests are not compiled with them.
class Base {
  read() {
    return { ok: true }
  }
}
Reflect.decorate([Get()], Base.prototype, 'read', Object.getOwnPropertyDescriptor(Base.prototype, 'read'))

const controller = (name, ...decorators) => Reflect.decorate(decorators, { [name]: class extends Base {} }[name])

async function build(
  controllers,
  { prepare = () => {}, configure = () => {}, settings = {}, platform = 'express', accessFrom } = {},
) {
  class AppModule {
    configure = configure
  }
  const app = await NestFactory.create(
    Reflect.decorate([Module({ controllers })], AppModule),
    ...(platform === 'fastify' ? [new FastifyAdapter()] : []),
    { logger: false, abortOnError: false },
  )
  onTestFinished(() => app.close())
  const surface = testSurface(settings)
  prepare(app, surface)
  const document = SwaggerModule.createDocument(app, new DocumentBuilder().build())
  nest(surface, app, { document, accessFrom })
  return { app, surface, document }
}

async function listen(app) {
  await app.listen(0, '127.0.0.1')
  const url = await app.getUrl()
  /** For a stranger, a person and an admin. */
  return (path) =>
    Promise.all(
      [{}, { user: 'user-1' }, { user: 'root' }].map(async (headers) => (await fetch(url + path, { headers })).status),
    )
}

/** A controller with one handler of its own. `parameters` are pairs of a decorator and a type. */
function withHandler(name, ofController, ofHandler, parameters = []) {
  const type = {
    [name]: class {
      handle(...all) {
        return all
      }
    },
  }[name]
  const { prototype } = type
  Reflect.defineMetadata(
    'design:paramtypes',
    parameters.map(([, kind]) => kind),
    prototype,
    'handle',
  )
  for (const [at, [decorate]] of parameters.entries()) decorate(prototype, 'handle', at)
  Reflect.decorate(ofHandler, prototype, 'handle', Object.getOwnPropertyDescriptor(prototype, 'handle'))
  return Reflect.decorate([Controller(name.toLowerCase()), ...ofController], type)
}

describe.each(['express', 'fastify'])('on %s', (platform) => {
  const admin = Access({ role: 'admin' })

  test("each controller's rule holds for a method that they inherit, in the document or not", async () => {
    const { app, surface } = await build(
      [
        controller('Same', Controller('open'), Access('public')),
        controller('Same', Controller('closed'), admin, ApiExcludeController()),
      ],
      { platform },
    )
    const statuses = await listen(app)
    expect([await statuses('/open'), await statuses('/closed')]).toEqual([OPEN, ADMINS])
    expect(await (await agentFor(surface, 'root')).names()).toEqual(['same_read'])
  })

  test("a handler's rules add to its controller's", async () => {
    const { app } = await build(
      [
        withHandler('Scoped', [admin], [Get(':id'), Access({ scope: 'danger:read' })]),
        withHandler('Opened', [admin], [Get(':id'), Access('public')]),
        withHandler('Narrowed', [Access('public')], [Get(':id'), admin]),
        withHandler('Twice', [], [Get(':id'), Access('public'), admin, Access('public')]),
      ],
      { platform },
    )
    const statuses = await listen(app)
    for (const name of ['scoped', 'opened', 'narrowed', 'twice'])
      expect(await statuses(`/${name}/1`), name).toEqual(ADMINS)
  })

  test("the app's own decorators decide what an agent sees, and leave people to its guards", async () => {
    const { app, surface } = await build(
      [withHandler('Staff', [SetMetadata('roles', ['owner', 'admin'])], [Get()]), withHandler('Notes', [], [Get()])],
      {
        platform,
        settings: { guard: 'agents' },
        accessFrom({ controller }) {
          const roles = Reflect.getMetadata('roles', controller)
          return roles && { role: { any: roles } }
        },
      },
    )
    expect(await (await listen(app))('/staff')).toEqual(OPEN)
    expect(await (await agentFor(surface)).names()).toEqual(['notes_handle'])
    expect(await (await agentFor(surface, 'root')).names()).toEqual(['staff_handle', 'notes_handle'])
  })

  test('a query with a default is optional, and input that the document lacks is reported', async () => {
    const logged = []
    class Undecorated {}
    const { app, surface } = await build(
      [
        withHandler('Paged', [], [Get()], [[Query('page', new DefaultValuePipe(1)), Number]]),
        withHandler('Filtered', [], [Get()], [[Query(), Undecorated]]),
        withHandler('Typed', [], [Post()], [[Body(), Undecorated]]),
        withHandler('Untyped', [], [Post()], [[Body(), Object]]),
      ],
      { platform, settings: { log: ({ message }) => logged.push(message) } },
    )
    await listen(app)
    expect(await (await agentFor(surface)).text('paged_handle')).toBe('[1]')
    expect(logged.flatMap((message) => /^\w+.handle reads a \w+/.exec(message) ?? [])).toEqual([
      'Filtered.handle reads a query',
      'Typed.handle reads a body',
      'Untyped.handle reads a body',
    ])
  })
})

test("a global prefix, Nest's middleware and its 404 keep working, and raw routes are guarded", async () => {
  const signIn = (request, _response, next) => next(void Object.assign(request, { user: request.headers.user }))
  const { app, surface, document } = await build([controller('Items', Controller('items'))], {
    prepare: (app, surface) => app.setGlobalPrefix('api', { exclude: ['spare'] }).use(signIn, guard(surface)),
    configure: (consumer) =>
      consumer.apply((_request, _response, next) => next()).forRoutes({ path: '*rest', method: RequestMethod.GET }),
    settings: { authenticate: (_request, native) => native.user, access: [{ path: '/docs*', access: 'public' }] },
  })
  SwaggerModule.setup('docs', app, document)
  app.getHttpAdapter().get('/raw', function handler(_request, response) {
    response.end()
  })
  const statuses = await listen(app)
  for (const path of ['/api/items', '/raw', '/_surface/tokens']) expect(await statuses(path), path).toEqual(PEOPLE)
  for (const path of ['/api/nowhere', '/spare']) expect(await statuses(path), path).toEqual([401, 404, 404])
  expect(await statuses('/docs-json')).toEqual(OPEN)
  expect(await (await agentFor(surface)).text('items_read')).toBe('{"ok":true}')
})

test("on Fastify, middleware stays behind the guard's place", async () => {
  const signIn = async (request) => void Object.assign(request, { user: request.headers.user })
  const { app } = await build([controller('Items', Controller('items'))], {
    platform: 'fastify',
    prepare(app, surface) {
      app.use('/graphql', (_request, response) => response.end())
      app.getHttpAdapter().getInstance().addHook('onRequest', signIn).addHook('onRequest', guard(surface))
    },
    settings: { authenticate: (_request, native) => native.user },
  })
  const statuses = await listen(app)
  for (const path of ['/items', '/graphql']) expect(await statuses(path), path).toEqual(PEOPLE)
})

test('versions that share a path must share a rule', async () => {
  const version = (number, access) =>
    controller(`V${number}`, Controller({ path: 'x', version: number }), Access(access))
  const { app } = await build([version('1', { role: 'admin' }), version('2', 'public')], {
    prepare: (app) => app.enableVersioning({ type: VersioningType.HEADER, header: 'version' }),
  })
  await expect(app.init()).rejects.toMatchObject({ code: 'UNGUARDED_ROUTE' })
})

test('an app that has started, or runs on another platform, is refused', async () => {
  const { app, document } = await build([controller('Items', Controller('items'))])
  await app.init()
  expect(() => nest(testSurface(), app, { document })).toThrow(/before app.listen/)
  const onKoa = { getHttpAdapter: () => ({ getType: () => 'koa' }) }
  expect(() => nest(testSurface(), onKoa, { document })).toThrow(/on the koa platform/)
})

test('closing the app ends its open streams', async () => {
  const { app, surface } = await build([controller('Items', Controller('items'))])
  await listen(app)
  await connect(`${await app.getUrl()}/mcp`, { headers: (await agentFor(surface)).headers, onListChanged() {} })
  await app.close()
  expect(app.getHttpServer().listening).toBe(false)
})

describe.each(['express', 'fastify'])('what the document lacks, on %s', (platform) => {
  async function start(controllers, versioning) {
    const logs = []
    const settings = { log: ({ message }) => logs.push(message) }
    const prepare = (app) => versioning && app.enableVersioning(versioning)
    const { app, surface } = await build(controllers, { platform, settings, prepare })
    await listen(app)
    return { logs, ...(await agentFor(surface)) }
  }
  const cats = () => [controller('Cats', Controller({ path: 'cats', version: '2' }))]

  test('a version in a header is an argument', async () => {
    const { text, names } = await start(cats(), { type: VersioningType.HEADER, header: 'X-Version' })
    expect(await text((await names())[0], { 'X-Version': '2' })).toBe('{"ok":true}')
  })

  test('a version in the media type is reported', async () => {
    const { logs } = await start(cats(), { type: VersioningType.MEDIA_TYPE, key: 'v=' })
    expect(logs).toEqual([expect.stringContaining('need a version')])
  })

  test('a union in the query is text, and an object that is not spread stays an argument', async () => {
    class Search {}
    Reflect.defineMetadata('design:type', Object, Search.prototype, 'status')
    ApiPropertyOptional()(Search.prototype, 'status')
    const flat = ApiQuery({ name: 'filter', explode: false, schema: { type: 'object', additionalProperties: true } })
    const { text } = await start([
      withHandler('Union', [], [Get()], [[Query(), Search]]),
      withHandler('Flat', [], [Get(), flat], [[Query('filter'), Object]]),
    ])
    expect(await text('union_handle', { status: 'open' })).toBe('[{"status":"open"}]')
    expect(await text('flat_handle', { filter: { a: 1 } })).toBe('["a,1"]')
  })

  test("a body's field that is a union takes any value", async () => {
    class Edit {}
    Reflect.defineMetadata('design:type', Object, Edit.prototype, 'title')
    ApiPropertyOptional({ nullable: true })(Edit.prototype, 'title')
    const { text } = await start([withHandler('Edit', [], [Post()], [[Body(), Edit]])])
    for (const title of ['a', null, { en: 'a' }])
      expect(await text('edit_handle', { title })).toBe(JSON.stringify([{ title }]))
  })

  test('an object in the query is no argument, unless it is sent as the handler reads it', async () => {
    const schema = { type: 'object', additionalProperties: true }
    const filtered = (name, style, field) =>
      withHandler(name, [], [Get(), ApiQuery({ name: 'filter', style, schema })], [[Query(field), Object]])
    class Search {}
    ApiPropertyOptional(schema)(Search.prototype, 'filter')
    const { logs, text } = await start([
      filtered('Named', undefined, 'filter'),
      withHandler('Typed', [], [Get()], [[Query(), Search]]),
      filtered('Nested', 'deepObject', 'filter'),
      filtered('Whole'),
    ])
    expect(logs).toEqual(['Named', 'Typed'].map((name) => expect.stringContaining(`${name}.handle reads a nested`)))
    const filter = { color: 'red' }
    for (const name of ['named', 'typed'])
      expect(await text(`${name}_handle`, { filter })).toContain('INVALID_ARGUMENTS')
    expect(await text('whole_handle', { filter })).toBe('[{"color":"red"}]')
  })
})
