import { isUtf8 } from 'node:buffer'
import { createInterface } from 'node:readline/promises'
import { buffer } from 'node:stream/consumers'
import { Cancellation } from '../base/cancellation.ts'
import { messageOf, type Problem, SurfaceError } from '../base/errors.ts'
import { parseExact } from '../base/exact-json.ts'
import { isObject, type JsonObject } from '../base/json.ts'
import { callAsking } from '../capabilities/call-asking.ts'
import { previewTool } from '../capabilities/call-tool.ts'
import type { Tool } from '../catalog/tool.ts'
import type { ContentBlock } from '../exchange/message.ts'
import { lacksBody } from '../exchange/result/tool-result.ts'
import type { Gateway } from '../gateway/gateway.ts'
import { addressesOf, type ServedApi, SOLE } from '../gateway/served-api.ts'
import { callerOf } from '../identity/callers.ts'
import { failureLine, lines, print, printJson, write } from './output.ts'
import { configSource, documentAndTool, type Flags, withGateway } from './settings.ts'

interface CallFlags extends Flags {
  readonly dryRun?: boolean
  readonly yes?: boolean
}

export async function call(given: readonly (string | undefined)[], flags: CallFlags): Promise<void> {
  const words = given.filter((word) => word !== undefined)
  const hasJson = words.length === 3 || (words.length === 2 && /^\s*[{[]|^-$/.test(words[1] as string))
  const json = hasJson ? (words.pop() as string) : '{}'
  const { document, name } = documentAndTool(words, 'call DOCUMENT NAME JSON')
  const args = argumentsFrom(json === '-' ? await pipedText() : json)

  await withGateway(await configSource(document, flags, flags.dryRun ? 'document' : 'api').read(), async (gateway) => {
    const { runtime } = gateway
    if (flags.dryRun) return printRequest(gateway, name, args)
    if (!gateway.config.apis) await gateway.upstreamOf().connection.pool()
    const confirm = flags.yes ? () => true : process.stdin.isTTY ? askAtTerminal : undefined
    const result = await callAsking(runtime, () => callerOf(runtime.settings.local, 'agent'), name, args, { confirm })
    if (result.isError) process.exitCode = 1
    if (flags.json) return printJson(result)
    // The answer goes to stdout alone, so that it can be piped. Notes on it go to stderr.
    const [answer, ...notes] = lacksBody(result) ? [undefined, ...result.content] : result.content
    const problem = result.isError && notes.length === 0 && process.stdout.isTTY ? problemIn(answer) : undefined
    if (problem) console.error(failureLine(problem.detail, problem.code))
    else if (answer) printBlock(answer)
    for (const note of notes) if (note?.type === 'text') console.error(lines(note.text))
    // A wrong --upstream or base path shows only in the address. A call that was never built has none.
    const request = result.isError ? await requestOf(gateway, name, args).catch(() => undefined) : undefined
    if (request) console.error(lines(`The request: ${request.line}`))
  })
}

async function pipedText(): Promise<string> {
  const bytes = await buffer(process.stdin)
  if (isUtf8(bytes)) return new TextDecoder().decode(bytes)
  throw new SurfaceError('BAD_REQUEST', 'The arguments are not UTF-8: they may be UTF-16 or in a legacy encoding.')
}

function argumentsFrom(json: string): JsonObject {
  let args: unknown
  try {
    args = parseExact(json)
  } catch (error) {
    // Windows PowerShell drops the double quotes in an argument, and cmd.exe keeps single ones.
    const hint = /^'|^\{\s*[\w\\]/.test(json)
      ? '. If the shell changed their quotes, give - in their place and pipe them in.'
      : ''
    throw new SurfaceError('BAD_REQUEST', `The arguments are not valid JSON: ${messageOf(error)}${hint}`)
  }
  if (isObject(args)) return args
  throw new SurfaceError('BAD_REQUEST', `The arguments must be a JSON object, such as '{"id": 7}'.`)
}

/** A failure of ours, as against an answer of the API. */
function problemIn(block: ContentBlock | undefined): Problem | undefined {
  const isOurs = block?.type === 'text' && /^\{"status":\d+,"code":"[A-Z_]+","detail":"/.test(block.text)
  return isOurs ? JSON.parse(block.text) : undefined
}

async function askAtTerminal(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr })
  const answer = await terminal.question(`${lines(question)}\n[y/N] `).finally(() => terminal.close())
  return /^y(?:es)?$/i.test(answer.trim())
}

function printBlock(block: ContentBlock): void {
  if (block.type === 'text') printBody(block.text)
  else printBody(Buffer.from(block.type === 'resource' ? block.resource.blob : block.data, 'base64'))
}

/** A pipe or a file gets exactly the body, and a terminal only what it can show. */
function printBody(body: string | Uint8Array): void {
  if (!process.stdout.isTTY) write(body)
  else if (typeof body === 'string') print(lines(body))
  else if (isUtf8(body)) print(lines(Buffer.from(body).toString()))
  else print(`${body.length} bytes. Redirect the output to a file to keep them.`)
}

async function requestOf({ runtime, apis }: Gateway, name: string, args: JsonObject) {
  const call = { name, arguments: args, cancellation: new Cancellation() }
  const request = await previewTool(runtime, callerOf(runtime.settings.local, 'agent'), call)
  if (!request) throw new SurfaceError('BAD_REQUEST', `${name} is composed, so it has no one request to show.`)
  const { operation } = (await runtime.catalog()).tools.get(name) as Tool
  const { config } = apis.get(operation.api ?? SOLE) as ServedApi
  const { origin = '', basePath = operation.basePath } = addressesOf(config).get(operation.otherHost) ?? {}
  return { ...request, config, line: `${request.method} ${origin}${basePath}${request.target}` }
}

async function printRequest(gateway: Gateway, name: string, args: JsonObject): Promise<void> {
  const { line, headers, body, config } = await requestOf(gateway, name, args)
  const hidden = Object.keys(config.headers ?? {}).map((header) => [header.toLowerCase(), '<hidden>'])
  const head = Object.entries({ ...headers, ...Object.fromEntries(hidden) }).map((header) => header.join(': '))
  print(lines([line, ...head].join('\n')))
  if (body === undefined) return
  print()
  printBody(body)
}
