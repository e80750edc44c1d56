import { isUtf8 } from 'node:buffer'
import { Console } from 'node:console'
import { existsSync, readdirSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { dirname, resolve } from 'node:path'
import { distance } from 'fastest-levenshtein'
import { messageOf, misconfigured, SurfaceError } from '../base/errors.ts'
import { withHome } from '../base/home.ts'
import { isObject, type JsonObject } from '../base/json.ts'
import { parseText } from '../base/parse-text.ts'
import { apiKeys, type Config, configShape } from '../gateway/config.ts'
import { secretFile } from '../gateway/network/secret-files.ts'
import { checkSettings } from '../settings/options.ts'

const DEFAULT_NAMES = ['yaml', 'yml', 'json', 'js', 'mjs', 'ts', 'mts'].map((ending) => `onesurface.config.${ending}`)
const NUMBER_KEYS = ['port', 'timeout', 'rateLimit', 'poll']
const PATH_KEYS = ['document', 'overlay', 'store', 'lock']
/** With all its entries commented out, such a key is null. Elsewhere null might mean "none" or "all". */
const MAP_KEYS = ['headers', 'tls', 'hosts', 'roles', 'subjects', 'tools', 'limits']
const EXPANDED_KEYS = [
  'document',
  'upstream',
  'store',
  'host',
  'hosts',
  'headers',
  'credential',
  'tls',
  'signIn',
  'secretKey',
  'publicUrl',
  'oauth',
  'oauthServer',
  'onApproval',
  ...NUMBER_KEYS,
]
const TLS_FILE = /^tls\.(?:ca|cert|key)$/
const CODE_KEYS = ['credential', 'onApproval']
const SECRET_PATH =
  /^(?:headers|tls|credential(?!\.link$))(?:\.|$)|^secretKey$|\.clientSecret$|\.secret$|^onApproval(?:\.url)?$/

const utf8 = new TextDecoder('utf-8', { fatal: true })

/** The file that `--config` names, else the one in the current folder, if there is one. */
export function findConfig(named: string | undefined): string | undefined {
  if (named !== undefined) return resolve(named)
  const found = DEFAULT_NAMES.filter((name) => existsSync(name))
  if (found.length > 1)
    throw misconfigured(`There are both ${found.join(' and ')}. Remove one, or choose with --config.`)
  if (found[0]) return resolve(found[0])
  // Starting without it would drop the rules that it holds.
  const near = namesHere().find(isNearlyDefault)
  if (near === undefined) return undefined
  const remedy = 'Rename it to onesurface.config.yaml, .json, .js or .ts, or name it with --config.'
  throw misconfigured(`${JSON.stringify(near)} looks like a configuration, but is not read under that name. ${remedy}`)
}

function namesHere(): string[] {
  try {
    return readdirSync('.', { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? [] : entry.name))
  } catch {
    // A service may run in a folder that it may not list.
    return []
  }
}

const ENDINGS = /(?:\.(?:y[aml]{2,3}|js[on]{1,2}[c5]?|[cm]?[jt]s|toml|txt|rtf))+$/

/** A slip in the name, or what an editor or a browser added. Backups, examples and `.config.prod.yaml` are not. */
export function isNearlyDefault(file: string): boolean {
  const name = file.trim().toLowerCase()
  const stem = name.replace(ENDINGS, '').replace(/\bcopy\b|[^a-z]/g, '')
  if (stem === 'onesurface') return /\.ya?ml$/.test(name)
  return /^onesurface(?:rc|cfg|configuration)$/.test(stem) || distance(stem, 'onesurfaceconfig') <= 2
}

async function textOf(file: string): Promise<string> {
  const bytes = await readFile(file)
  if (isUtf8(bytes)) return utf8.decode(bytes)
  throw misconfigured(`${file} is not UTF-8: it may be UTF-16 or in a legacy encoding. Save it as UTF-8.`)
}

/** Runs a JavaScript or TypeScript module afresh, on any Node. */
export async function importModule(file: string): Promise<JsonObject> {
  // What the module logs, now or later, must not land among MCP messages, in JSON or beside a token.
  globalThis.console = new Console(process.stderr)
  const { createJiti } = await import('jiti')
  const options = { moduleCache: false, fsCache: false, interopDefault: false, tryNative: false }
  // Untranspiled, a module would go to the runtime's own loader, which never reads a file twice.
  const how = { filename: file, async: true, forceTranspile: true }
  return createJiti(import.meta.url, options).evalModule(await textOf(file), how) as Promise<JsonObject>
}

export const isModule = (file: string): boolean => /\.[cm]?[jt]s$/.test(file) && !file.includes('://')

async function contentOf(file: string): Promise<unknown> {
  try {
    if (isModule(file)) {
      const module = await importModule(file)
      return (await module.default) ?? { ...module }
    }
    const text = await textOf(file)
    return text.trim() === '' ? {} : ((await parseText(text, file, 'INVALID_CONFIGURATION')) ?? {})
  } catch (error) {
    if (error instanceof SurfaceError) throw error
    const isAbsent = (error as NodeJS.ErrnoException).code === 'ENOENT' && !existsSync(file)
    throw misconfigured(
      `Cannot read the configuration ${file}: ${isAbsent ? 'there is no such file.' : messageOf(error)}`,
    )
  }
}

type IsSpare = (key: string, saved: JsonObject) => boolean

/**
 * Reads and checks a configuration. Its paths count from its own folder.
 * A setting that the command can do without is passed over if its variable is not set.
 */
export async function readConfigFile(file: string, isSpare: IsSpare) {
  const content = await contentOf(file)
  if (!isObject(content))
    throw misconfigured(`${file} must hold a map of settings, such as "upstream: http://localhost:3000".`)
  const { config, asData } = settledAll(content, file, isSpare)
  checkSettings(configShape, asData, file)
  return config as Config
}

/** The settings at the top of the file, or at the `place` of one API. `asData` is what the schema checks. */
function settledAll(content: JsonObject, file: string, isSpare: IsSpare, place = '') {
  const config = new Map<string, unknown>()
  const asData = new Map<string, unknown>()
  function keep(key: string, value: unknown, checked = mapLeaves(value, key, standIn)): void {
    config.set(key, value)
    asData.set(key, checked)
  }
  function keepApis(apis: JsonObject): void {
    const isSpareHere: IsSpare = (key, saved) => key !== 'document' && isSpare(key, saved)
    const each = Object.entries(apis).map(([name, api]) => ({
      name,
      ...(isObject(api) ? settledAll(api, file, isSpareHere, `apis.${name}.`) : { config: api, asData: api }),
    }))
    const byName = (form: 'config' | 'asData') => Object.fromEntries(each.map((api) => [api.name, api[form]]))
    keep('apis', byName('config'), byName('asData'))
  }
  for (const [key, given] of Object.entries(content)) {
    if (given === undefined || (given === null && MAP_KEYS.includes(key))) continue
    // Only a module can give these as code, which the schema cannot describe.
    const isCode = CODE_KEYS.includes(key) ? typeof given === 'function' : key === 'store' && isObject(given)
    try {
      if (isCode && isModule(file) && (!place || key in apiKeys)) config.set(key, given)
      else if (key === 'apis' && !place && isObject(given)) keepApis(given)
      else keep(key, settled(key, given, file, place))
    } catch (error) {
      if (!isSpare(key, content)) throw error
      // The names of the headers shape the tools, whatever their values.
      if (key === 'headers') keep(key, given)
    }
  }
  return { config: Object.fromEntries(config), asData: Object.fromEntries(asData) }
}

function settled(key: string, given: unknown, file: string, place = ''): unknown {
  const value = EXPANDED_KEYS.includes(key) ? expanded(given, place + key, dirname(file)) : given
  if (key === 'tls') return mapLeaves(value, key, (leaf, path) => (TLS_FILE.test(path) ? inFolderOf(file, leaf) : leaf))
  if (key === 'overlay' && Array.isArray(value)) return value.map((each) => settled(key, each, file))
  if (typeof value !== 'string' || value === '') return value
  if (NUMBER_KEYS.includes(key) && /^\d+(?:\.\d+)?$/.test(value)) return Number(value)
  return PATH_KEYS.includes(key) && !value.includes('://') ? inFolderOf(file, value) : value
}

const inFolderOf = (file: string, path: unknown) =>
  typeof path === 'string' && path ? resolve(dirname(file), withHome(path)) : path

/** A fault quotes the value at fault, so secrets are checked as stand-ins of the same type. */
function standIn(leaf: unknown, path: string): unknown {
  if (!SECRET_PATH.test(path)) return leaf
  if (typeof leaf === 'number') throw misconfigured(`${path} must be text, not a number. Put it in quotes.`)
  if (typeof leaf !== 'string') return leaf
  const scheme = /^https?:\/\//.exec(leaf)?.[0] ?? ''
  return scheme.padEnd(leaf.length, '*')
}

function mapLeaves(value: unknown, path: string, change: (leaf: unknown, path: string) => unknown): unknown {
  if (Array.isArray(value)) return value.map((each) => mapLeaves(each, path, change))
  if (!isObject(value)) return change(value, path)
  return Object.fromEntries(
    Object.entries(value).map(([key, each]) => [key, mapLeaves(each, `${path}.${key}`, change)]),
  )
}

const VARIABLE = /\$\{([^}]*)\}/g
/** A shell's own spelling, which would reach the API as it is. */
const SHELL_VARIABLE = /(?:^|\s)(?:\$[A-Z_][A-Z\d_]*|\$env:\w+|%[A-Za-z_]\w*%)\s*$/
const used = new Set<string>()

/** The environment variables that settings have used so far. */
export const usedVariables: ReadonlySet<string> = used

/** Expands each `${NAME}` and `${file:PATH}`. An unset variable is an error, never an empty credential. */
export const expanded = <T>(value: T, setting: string, folder = '.'): T =>
  mapLeaves(value, setting, (leaf, path) => (typeof leaf === 'string' ? expandedText(leaf, path, folder) : leaf)) as T

function expandedText(text: string, setting: string, folder: string): string {
  if (SHELL_VARIABLE.test(text))
    throw misconfigured(`${setting}: a variable is written \${NAME}, not $NAME, $env:NAME or %NAME%.`)
  return text.replace(VARIABLE, (_whole, name: string) =>
    name.startsWith('file:') ? secretFile(name.slice('file:'.length), folder, setting) : variable(name, setting),
  )
}

function variable(name: string, setting: string): string {
  if (!/^\w+$/.test(name))
    throw misconfigured(
      `${setting}: a variable is written \${NAME}, with no default or other text. A file is \${file:PATH}.`,
    )
  used.add(name)
  const found = process.env[name]?.trim()
  if (found) return found
  throw misconfigured(`${setting} uses the environment variable ${name}, which is not set.`)
}
