import { describe, expect, test, vi } from 'vitest'
import { startApp } from '../oversight/support.ts'
import { ISSUE, json, names, object, query, TRACKER } from '../surface/support.ts'
import { scripting } from './support.ts'

const SCRIPTS = ['run_read_script', 'run_write_script']
const create = (title) => `tools.create_issue({ ws: 'a', title: ${title} })`
const raw = (text, type = 'application/json') => new Response(text, { headers: { 'content-type': type } })

describe('who has scripts', () => {
  test.each([
    [{ scripts: undefined }, []],
    [{ scripts: undefined, mode: 'search' }, SCRIPTS],
    [{ scripts: true }, SCRIPTS],
    [{ scripts: false, mode: 'search' }, []],
  ])('with %j the list has %j, and never for a stranger', async (options, expected) => {
    const { app } = await scripting(TRACKER, options)
    const scriptsOf = async (headers) => names(await app.list(headers)).filter((name) => SCRIPTS.includes(name))
    expect(await scriptsOf(await app.holder())).toEqual(expected)
    expect(await scriptsOf({})).toEqual([])
    expect((await app.mcp({}, 'run_read_script', { code: 'return 1' })).status).toBe(401)
  })

  test('scripts: false removes them', async () => {
    const { read } = await scripting(TRACKER, { scripts: false })
    expect((await read('return 1')).problem.code).toBe('UNKNOWN_TOOL')
  })
})

describe('the language', () => {
  test('gives the result as JSON, and the log as the second block', async () => {
    const { read } = await scripting()
    const code = `console.log('n', { a: 1 }); await sleep(1)
      return [btoa('é\\0'), atob('6QA='), new Set([1]), new Map([['k', 2]]), '😀\\0']`
    expect(await read(code)).toMatchObject({ value: ['6QA=', 'é\0', [1], { k: 2 }, '😀\0'], notes: 'n {"a":1}' })
    expect((await read('const a = [7].values(); console.log(a); return [...a, "b".localeCompare("a")]')).value).toEqual(
      [7, 1],
    )
    expect(await read('1')).toMatchObject({ value: null, notes: expect.stringContaining('returned nothing') })
  })

  test('ignores types, and keeps line numbers', async () => {
    const { read } = await scripting()
    const typed =
      'interface Row {\n  id: number\n}\nconst ids = new Set<number>([1] as number[])\nconst row: Row = null!\n'
    expect((await read(`${typed}return ids`)).value).toEqual([1])
    expect((await read(`${typed}return row.id`)).problem).toMatchObject({ code: 'SCRIPT_FAILED', line: 6 })
  })

  test.each([
    ['const a = 1\nconst b = = 2\nreturn a', 2, 'SyntaxError'],
    ['let a\nlet a', 2, 'SyntaxError'],
    ['if (true) {\nreturn 1', 2, 'SyntaxError'],
    ['\n\nthrow new RangeError("no")', 3, 'RangeError: no'],
    ['const f = () => f() + 1\nreturn f()', 1, 'stack overflow'],
    ['\nawait tools.list_issues({ ws: "a", state: 0 / 0 })', 2, '"state" is NaN'],
    ['\natob("*")', 2, 'Invalid'],
    ['throw { why: 1 }', undefined, '{"why":1}'],
    ['await new Promise(() => {})', undefined, 'nothing will resolve'],
    ['return [tools.get_status()]', undefined, 'Await it'],
    ['return new Map().keys()', undefined, 'Spread it'],
    ['return pages("list_issues")', undefined, 'for await'],
    ['return (await pages("list_issues")).length', 1, 'for await'],
    ['return new Date().toLocaleString("en", { timeZone: "Asia/Tokyo" })', 1, 'no Intl'],
    ['```js\nconst a = 1\nreturn a.b.c\n```', 3, 'TypeError: cannot read'],
    ['return JSON.parse("[".repeat(1e5))', 1, 'stack'],
  ])('%j fails at line %s', async (code, line, said) => {
    const { problem } = await (await scripting()).read(code)
    expect([problem.code, problem.line, problem.detail]).toEqual(['SCRIPT_FAILED', line, expect.stringContaining(said)])
  })

  test('has nothing of the host, or of an earlier script', async () => {
    const { read } = await scripting()
    await read('globalThis.left = 1; Object.prototype.also = 2')
    const kinds = 'return [typeof left, typeof {}.also, typeof process, typeof fetch, typeof require, typeof std]'
    expect((await read(kinds)).value).toEqual(Array(6).fill('undefined'))
    expect((await read('await import("node:fs")')).problem.code).toBe('SCRIPT_FAILED')
  })

  test('keeps every digit, in and out', async () => {
    const body = '{"id":9007199254740993,"even":9007199254740994,"price":0.12345678901234567890123,"n":7}'
    const routes = { 'POST /items/{id}': { operationId: 'put', requestBody: json(object({ copy: {} })) } }
    const { app, write } = await scripting(routes, { answer: () => raw(body) })
    const { text } = await write(`const a = await tools.put({ id: 18446744073709551615, copy: '9007199254740993' })
      await tools.put({ id: a.id + 2n, copy: JSON.parse(JSON.stringify(a)) })
      return [a, a.even === 9007199254740994, a.price < 1, \`9007199254740993\`]`)
    expect(text).toBe(`[${body},true,true,"9007199254740993"]`)
    expect(app.seen.map(({ route, text }) => [route, text])).toEqual([
      ['POST /items/18446744073709551615', '{"copy":"9007199254740993"}'],
      ['POST /items/9007199254740995', `{"copy":${body}}`],
    ])
  })
})

describe('steps', () => {
  test('give the whole answer: JSON, text, bytes or nothing', async () => {
    const answers = {
      text: () => raw('x'.repeat(70_000), 'text/plain'),
      bytes: () => raw(new Uint8Array([0, 255]), 'image/png'),
      none: () => new Response(null, { status: 204 }),
    }
    const answer = ({ route }) => answers[route.split('=')[1]]?.() ?? Response.json(ISSUE)
    const { read } = await scripting({ 'GET /a': { operationId: 'get', parameters: [query('as')] } }, { answer })
    const { value } = await read(`return [await tools.get(), (await tools.get({ as: 'text' })).length,
      await tools.get({ as: 'bytes' }), await tools.get({ as: 'none' }), await tools.get({ _fields: ['id'] })]`)
    expect(value).toEqual([ISSUE, 70_000, { mimeType: 'image/png', base64: 'AP8=' }, null, { id: 7 }])
  })

  test('throw with status, code and body', async () => {
    const answer = () => Response.json({ why: 'gone' }, { status: 404 })
    const { read } = await scripting(TRACKER, { answer, scopes: ['issues:read'] })
    const { value } =
      await read(`const failure = (step) => step.catch(({ status, code, body }) => [status, code, body.why ?? body.code])
      return Promise.all([tools.list_issues({ ws: 'a' }), tools.list_users(), tools.list_issues(), tools.nope()].map(failure))`)
    expect(value).toEqual([
      [404, 'STEP_FAILED', 'gone'],
      [403, 'FORBIDDEN', 'FORBIDDEN'],
      [400, 'INVALID_ARGUMENTS', 'INVALID_ARGUMENTS'],
      [404, 'UNKNOWN_TOOL', 'UNKNOWN_TOOL'],
    ])
  })

  test('of a read script cannot write, or run a script that does', async () => {
    const { app, read } = await scripting()
    expect((await read(`await ${create("'x'")}`)).problem.detail).toContain('Run it with run_write_script')
    expect((await read("await tools.run_write_script({ code: '' })")).problem.failed.code).toBe('UNKNOWN_TOOL')
    expect(app.seen).toEqual([])
  })

  test('that need confirmation throw, even where the client could ask', async () => {
    const routes = { 'DELETE /a': { operationId: 'wipe', 'x-tool': { confirm: true } } }
    const { app, write } = await scripting(routes)
    expect((await write('await tools.wipe()', { confirm: () => true })).problem.detail).toContain(
      'Call that tool directly',
    )
    expect(app.seen).toEqual([])
  })

  test('that need approval throw, and are neither sent nor put to an approver', async () => {
    const app = await startApp({ scripts: true, approve: { method: 'DELETE' } })
    const code = `try { await tools.delete_user({ team: 'red', id: '1' }) } catch ({ code, message }) { return [code, message] }`
    const { text } = await app.call(await app.issue(), 'run_write_script', { code })
    expect(JSON.parse(text)).toEqual(['APPROVAL_REQUIRED', expect.stringMatching(/call .* directly/i)])
    expect(app.seen).toEqual([])
    expect(await app.waiting('owner')).toEqual([])
  })

  test.each([
    "return await tools.list_users({ team: 'red' })",
    "const users = []\nfor await (const user of pages('list_users', { team: 'red' })) users.push(user)\nreturn users",
  ])('lack redacted fields, and the result says so: %j', async (code) => {
    const answer = () => Response.json([{ id: 1, email: 'a@example.com' }])
    const app = await startApp({ scripts: true, redact: { fields: ['email'] } }, answer)
    const { content } = await app.call(await app.issue(), 'run_read_script', { code })
    expect(content.map(({ text }) => text)).toEqual(['[{"id":1}]', 'These fields are withheld from agents: email.'])
  })

  test('are recorded under their script, and stop when the token is revoked', async () => {
    const answer = async () => {
      for (const { id } of await app.surface.tokens.list()) await app.surface.tokens.revoke(id)
      return Response.json(ISSUE)
    }
    const { app, write } = await scripting(TRACKER, { answer })
    const { problem } = await write(`await ${create("'x'")}\nawait ${create("'y'")}`)
    expect(problem).toMatchObject({ line: 2, failed: { code: 'UNAUTHENTICATED' } })
    const records = await app.records()
    const script = records.find(({ tool }) => tool === 'run_write_script')
    expect(records.filter(({ parentId }) => parentId === script.callId).map(({ status }) => status)).toEqual([200, 401])
  })

  test('run eight at a time', async () => {
    const gates = []
    let most = 0
    const answer = async () => {
      await new Promise((open) => {
        most = Math.max(most, gates.push(open))
        if (gates.length === 8) setImmediate(() => gates.splice(0).map((each) => each()))
      })
      return Response.json(1)
    }
    const { read } = await scripting(TRACKER, { answer })
    expect((await read('return Promise.all(Array.from({ length: 24 }, () => tools.get_status()))')).value).toHaveLength(
      24,
    )
    expect(most).toBe(8)
  })

  test('that were not awaited still finish', async () => {
    const { app, write } = await scripting()
    const code = `const ids = []; ['x', ''].forEach(async (title) => ids.push((await ${create('title')}).id)); return ids`
    expect(await write(code)).toMatchObject({ value: [7], notes: expect.stringContaining('create_issue failed') })
    expect(app.seen).toHaveLength(1)
  })
})

describe('a failure', () => {
  test('gives the line, the log, and the writes that were done or may have been', async () => {
    const answer = ({ body }) => Response.json({ said: body.title }, { status: Number(body.title) })
    const { write } = await scripting(TRACKER, { answer })
    const { problem } = await write(`console.log('begun')
      await ${create("'502'")}.catch(() => {})
      await Promise.all([${create("'409'")}, ${create("'201'")}])`)
    const request = 'POST /w/a/issues'
    expect(problem).toMatchObject({
      code: 'SCRIPT_FAILED',
      line: 3,
      log: 'begun',
      failed: { tool: 'create_issue', status: 409, body: { said: '409' } },
      completed: [{ request, status: 201 }],
      unanswered: [{ request, status: 502 }],
    })
  })

  test.each([
    ['scriptCalls', 3, 'for (;;) await tools.get_status().catch(() => {})'],
    ['scriptSeconds', 0.05, 'await sleep(1e12)'],
    ['scriptCpuSeconds', 0.02, 'for (;;) try { for (;;); } catch {}'],
    ['scriptBytes', 12e6, 'const all = []; for (;;) try { all.push(new ArrayBuffer(1e6)) } catch {}'],
    ['scriptBytes', 640, 'return "a long script"'],
    ['requestBytes', 1000, 'await tools.list_issues({ ws: "a".repeat(1000) })'],
  ])('names limits.%s, which no script can catch', async (limit, value, code) => {
    const { problem } = await (await scripting(TRACKER, { limits: { [limit]: value } })).read(code)
    expect(problem).toMatchObject({ code: 'SCRIPT_FAILED', limit, detail: expect.stringContaining(`limits.${limit}`) })
  })

  test('is not what a long result or log is: they are cut, and say so', async () => {
    const { read } = await scripting(TRACKER, { limits: { resultCharacters: 600 } })
    const { value, notes } = await read('for (let n = 0; n < 999; n++) console.log(n); return [...Array(999).keys()]')
    expect(value).toEqual([...Array(value.length).keys()])
    expect(notes).toMatch(/rest of the log was left out.*\n.*cut to fit limits.resultCharacters \(600\).*999/)
  })

  test('by cancelling stops the script and its call', async () => {
    const controller = new AbortController()
    const aborted = vi.fn()
    const answer = (_request, signal) => {
      signal.addEventListener('abort', aborted)
      controller.abort()
      return new Promise(() => {})
    }
    const { app, write } = await scripting(TRACKER, { answer })
    const { problem } = await write(`for (;;) await ${create("'x'")}.catch(() => {})`, { signal: controller.signal })
    expect(problem).toMatchObject({ code: 'CANCELLED', unanswered: [{ tool: 'create_issue' }] })
    expect([aborted.mock.calls.length, app.seen.length]).toEqual([1, 1])
  })
})
