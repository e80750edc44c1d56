import { Command, InvalidArgumentError, Option } from 'commander'
import { withHome } from '../base/home.ts'
import { VERSION } from '../base/version.ts'
import { useProxyForFetch } from '../gateway/network/fetch.ts'
import { serve } from './serve.ts'

// Each command but `serve` is loaded when it runs, so that a start pays for no other's imports.

const repeated = (value: string, earlier: string[] = []) => [...earlier, value]

function scopes(value: string, earlier: string[] = []): string[] {
  // cmd.exe keeps single quotes, and a word processor curls them.
  if (/^['"‘“]|['"’”]$/.test(value))
    throw new InvalidArgumentError('The shell kept its quotes. Use plain double quotes, as in "*:read".')
  return [...earlier, ...value.split(/[\s,]+/)]
}

function number(value: string): number {
  if (/^\d+(?:\.\d+)?$/.test(value)) return Number(value)
  throw new InvalidArgumentError('It must be a number.')
}

const DOCUMENT = 'path or URL of the OpenAPI document; without it, "document" in the configuration'

const DOCUMENT_OR_APP =
  'path or URL of an OpenAPI document, an app\'s module, or a running app\'s URL (token in ONESURFACE_TOKEN); without it, "document" in the configuration'

const QUOTING = 'A value with a space or a * needs quotes, and on Windows double ones.\n'

const configFlag = () =>
  new Option('--config <file>', 'configuration (default: onesurface.config.{yaml,json,js,ts})').argParser(withHome)
const storeFlag = () =>
  new Option('--store <path|url>', 'SQLite file or PostgreSQL URL (default: onesurface.db)').argParser(withHome)
const scopeFlag = (description: string) => new Option('--scope <scope>', `${description}; repeats`).argParser(scopes)
const bindFlag = () =>
  new Option('--bind <name=value>', 'hold a path parameter to one value; repeats').argParser(repeated)
const modeFlag = () =>
  new Option('--mode <mode>', 'list all tools, or tools that search').choices(['auto', 'all', 'search'])
const headerFlag = () =>
  new Option('--header <header>', `'Name: value' to send to the API; \${VAR} expands; repeats`).argParser(repeated)
const jsonFlag = () => new Option('--json', 'print JSON')

export const program = new Command('onesurface')
  .description("Your API's routes are its MCP tools, behind one access decision.")
  .version(VERSION)
  .exitOverride()
  .showHelpAfterError('Add --help to see the usage.')
  .configureOutput({ outputError: (text, write) => write(text.includes('too many arguments') ? text + QUOTING : text) })

const onDocument = (name: string, description: string, argument = DOCUMENT) =>
  program
    .command(name)
    .description(description)
    .argument('[document]', argument, withHome)
    .option('--upstream <url>', "the API's URL; a path in it replaces the document's base path")
    .option('--base-path <path>', "replace the document's base path; / means none")
    .addOption(headerFlag())
    .option('--timeout <seconds>', 'time for one call (default: 30)', number)
    .option('--remote-refs', 'follow references to other hosts')
    .addOption(configFlag())
    .hook('preAction', useProxyForFetch)

const onStore = (parent: Command, name: string, description: string) =>
  parent.command(name).description(description).addOption(storeFlag()).addOption(configFlag())

program
  .command('init')
  .description('write a commented configuration for an API, and say what to do next')
  .argument('<document>', 'path or URL of the OpenAPI document', withHome)
  .option('--upstream <url>', "the API's URL (default: the document's first server)")
  .addOption(headerFlag())
  .option('--config <file>', 'the file to write (default: onesurface.config.yaml)', withHome)
  .action(async (document, flags) => (await import('./init.ts')).init(document, flags))

onDocument('serve', 'serve the API as MCP tools, and its own paths behind the same guard')
  .option('--port <port>', 'port to listen on (default: 4880)', number)
  .option('--host <host>', 'address to listen on (default: 127.0.0.1)')
  .option('--stdio', 'speak MCP on standard input and output, as the local user')
  .option('--no-auth', 'ask for no token; loopback only')
  .addOption(storeFlag())
  .option('--keep-tokens', "the store's tokens are for this API, although it looks like another")
  .option('--trusted-proxy <address>', 'a proxy, or a range, whose X-Forwarded-For is believed; repeats', repeated)
  .option('--prefix <path>', 'move /mcp and /_surface under this path')
  .addOption(
    new Option('--oauth-server', 'let clients connect by URL alone, and sign in here').conflicts(['auth', 'stdio']),
  )
  .option('--public-url <url>', 'where clients reach the gateway, behind a proxy')
  .addOption(scopeFlag('ceiling for every caller'))
  .addOption(modeFlag())
  .option('--rate-limit <per-minute>', 'calls for each token (default: 1200)', number)
  .option('--poll <seconds>', 'time between looks at a document that is a URL (default: 30)', number)
  .addOption(new Option('--log-format <format>', 'how to write the log').choices(['text', 'json']))
  .action(serve)

onDocument('tools', 'show the tools, their scopes and sizes, and for an app who can reach each route', DOCUMENT_OR_APP)
  .addOption(scopeFlag('show only what this scope opens'))
  .addOption(modeFlag())
  .addOption(jsonFlag())
  .action(async (document, flags) => (await import('./tools.ts')).tools(document, flags))

onDocument('call', 'call one tool, as the local user')
  .usage('[options] [document] <name> [json]')
  .argument('[name]', 'the tool')
  .argument('[json]', 'its arguments as a JSON object, or - to read them from standard input')
  .addOption(scopeFlag('ceiling for the call'))
  .addOption(storeFlag())
  .option('--dry-run', 'print the request instead of sending it')
  .option('--yes', 'confirm, where the tool asks')
  .option('--json', 'print the whole MCP result')
  .action(async (first, second, third, flags) => (await import('./call.ts')).call([first, second, third], flags))

onDocument('explain', 'say why a token or a set of scopes may or may not call a tool', DOCUMENT_OR_APP)
  .usage('[options] [document] <name>')
  .argument('[name]', "a tool's name, or 'METHOD /path'")
  .option('--token <token|id>', 'a stored token, or its id')
  .addOption(scopeFlag('a scope of an imagined token'))
  .addOption(bindFlag())
  .option('--subject <name>', "the imagined token's owner")
  .option('--param <name=value>', 'a path parameter of the call; repeats', repeated)
  .addOption(storeFlag())
  .addOption(jsonFlag())
  .action(async (first, second, flags) => (await import('./explain.ts')).explain([first, second], flags))

onDocument('check', 'compare the tools with the lock file', DOCUMENT_OR_APP)
  .option('--lock <file>', 'the lock file (default: onesurface.lock.json)', withHome)
  .option('--update', 'write the lock file')
  .addOption(jsonFlag())
  .action(async (source, flags) => (await import('./check.ts')).check(source, flags))

const token = program.command('token').description('issue, list and revoke tokens')

onStore(token, 'create', 'issue a token, and print it')
  .argument(
    '[document]',
    'an OpenAPI document to check the scopes against; without it, the one in the configuration',
    withHome,
  )
  .requiredOption('--subject <name>', 'whose token it is')
  .addOption(scopeFlag('what it may do, such as issues:write').makeOptionMandatory())
  .addOption(bindFlag())
  .option('--expires <lifetime>', 'such as 12h, a date, or never (default: 90d)')
  .option('--name <label>', 'a label, such as the client that will hold it')
  .addOption(jsonFlag())
  .action(async (document, flags) => (await import('./tokens.ts')).createToken(document, flags))

onStore(token, 'list', 'list tokens, newest first')
  .option('--subject <name>', "only this subject's")
  .addOption(jsonFlag())
  .action(async (flags) => (await import('./tokens.ts')).listTokens(flags))

onStore(token, 'revoke', 'revoke a token and those that it issued, from their next call on')
  .argument('[id]', 'as `token list` shows it, or the token itself')
  .option('--keep-issued', 'spare the tokens that it issued, as when a management token is replaced')
  .addOption(new Option('--subject <name>', "revoke all of this subject's tokens instead").conflicts('keepIssued'))
  .addOption(jsonFlag())
  .action(async (id, flags) => (await import('./tokens.ts')).revokeToken(id, flags))

onStore(program, 'audit', 'read the audit log, newest first')
  .option('--subject <name>', "only this subject's calls")
  .option('--token <token|id>', "only this token's calls")
  .option('--tool <name>', 'only calls of this tool')
  .option('--operation <route>', "only calls of 'METHOD /path'")
  .addOption(new Option('--door <door>', 'only this door').choices(['http', 'mcp', 'agent', 'console']))
  .addOption(new Option('--decision <decision>', 'only this decision').choices(['allowed', 'refused']))
  .option('--since <time>', 'an ISO date, or an age such as 15m')
  .option('--until <time>', 'an ISO date, or an age such as 15m')
  .option('--failed', 'only calls that were allowed, and ended with status 400 or more')
  .option('--search <text>', 'only calls with this text in their tool or route')
  .option('--api <name>', "only this API's calls")
  .addOption(
    new Option('--format <format>', 'export every record that matches').choices(['jsonl', 'csv']).conflicts('json'),
  )
  .option('--before <id>', 'the page before this record', number)
  .option('--limit <count>', 'records to show (default: 50)', number)
  .addOption(jsonFlag())
  .action(async (flags) => (await import('./audit.ts')).audit(flags))
