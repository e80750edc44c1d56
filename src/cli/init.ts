import { existsSync, writeFileSync } from 'node:fs'
import { dirname, relative, resolve, sep } from 'node:path'
import { messageOf, misconfigured } from '../base/errors.ts'
import { printable } from '../base/log.ts'
import { fetchDocument, isUrl } from '../gateway/document.ts'
import { addressOf } from '../gateway/upstream.ts'
import type { Api } from '../openapi/api.ts'
import { readApi } from '../openapi/read.ts'
import { firstOriginOf } from '../openapi/servers.ts'
import { shellWord } from './banner.ts'
import { findConfig } from './config-file.ts'
import { counted, print } from './output.ts'
import { type Flags, headersIn } from './settings.ts'

const DEFAULT_FILE = 'onesurface.config.yaml'
const STAND_IN = 'http://localhost:3000'

/** JSON is YAML. The plain form is kept to what can be nothing but text. */
const scalar = (text: string) =>
  /^[a-z][\w.-]*(?::\/\/[\w.-]+(?::\d+)?)?[\w./-]*$/i.test(text) && !/^(?:true|false|null)$/i.test(text)
    ? text
    : printable(JSON.stringify(text))

/** The lines that suit the way in which the document says that one signs in. */
function credentialLines({ securitySchemes, operations }: Api): string[] {
  const isKey = (name: string) => securitySchemes.get(name)?.type === 'apiKey'
  const wanted = operations.flatMap(({ security }) => security.map(Object.keys)).find((names) => names.length > 0)
  const keys = (wanted ?? [...securitySchemes.keys()].slice(0, 1)).filter(isKey)
  if (keys.length === 0) return ['headers:', `  Authorization: Bearer \${API_TOKEN}`]
  const variable = (index: number) => `\${API_KEY${keys.length > 1 ? `_${index + 1}` : ''}}`
  return ['credential:', '  apiKeys:', ...keys.map((name, index) => `    ${scalar(name)}: ${variable(index)}`)]
}

const configurationFor = (api: Api, document: string, upstream: string) => `\
# The gateway for ${printable(api.title)}. It takes up changes to this file as it runs.
# To use a setting, remove the "# " before its lines.

## The OpenAPI document, and the API that it describes. A path in upstream replaces the document's base path.
document: ${scalar(document)}
upstream: ${scalar(upstream)}

## How the gateway signs in to the API. Agents never see this.
## \${NAME} is an environment variable. \${file:PATH} is a file's text, read again when it changes.
${credentialLines(api)
  .map((line) => `# ${line}`)
  .join('\n')}

## A private authority, and a client certificate.
# tls:
#   ca: authority.pem
#   cert: client.pem
#   key: client-key.pem

## The most that any token may do.
# scopes: ["*:read"]

## Calls that the agent's user must confirm first.
# confirm: [{ method: DELETE }]

## Fields that never reach an agent.
# redact: [{ fields: [password, secret] }]

## Where to listen, and where clients reach the gateway if a proxy stands in front of it.
# host: 0.0.0.0
# port: 4880
# publicUrl: https://agents.example.com

## Tokens and the audit log: a SQLite file, or a PostgreSQL URL for several replicas.
# store: onesurface.db
# audit: { retention: 90d }
`

export async function init(document: string, flags: Flags): Promise<void> {
  const found = findConfig(flags.config)
  if (found && existsSync(found))
    throw misconfigured(`${found} exists, and is left as it is. Name another file with --config.`)
  const file = flags.config ?? DEFAULT_FILE
  if (!/\.ya?ml$/i.test(file)) throw misconfigured('init writes YAML. Give --config a name that ends in .yaml.')
  addressOf(flags)
  const origin = isUrl(document) && URL.canParse(document) ? new URL(document).origin : undefined
  // The headers only fetch the document. They may be secret, so they are not written down.
  const loaded = await fetchDocument(
    { document, upstream: flags.upstream ?? origin, headers: headersIn(flags) },
    () => {},
  )
  const api = readApi(loaded.document, () => {})
  const known = flags.upstream ?? firstOriginOf(loaded.document) ?? origin
  const upstream = known ?? STAND_IN
  const place = document.includes('://') ? document : relative(dirname(resolve(file)), document).replaceAll(sep, '/')
  try {
    writeFileSync(file, configurationFor(api, place, upstream), { flag: 'wx' })
  } catch (error) {
    throw misconfigured(`Cannot write ${file}: ${messageOf(error)}`)
  }
  const named = flags.config ? ` --config ${shellWord(file)}` : ''
  const steps = [
    !known && `Set "upstream" to the API's URL. The document names none, so it is ${STAND_IN} for now.`,
    known && !flags.upstream && `Check that "upstream" is the API that you mean: ${upstream}`,
    'If the API wants a credential, uncomment its lines and set the variable that they name.',
    `See the tools: onesurface tools${named}`,
    `Start the gateway, which prints a token and how to connect a client: onesurface serve${named}`,
  ].filter(Boolean)
  print(
    `Wrote ${file} for ${printable(api.title || 'the API')}, with ${counted(api.operations.length, 'operation')}. Next:\n`,
  )
  for (const [index, step] of steps.entries()) print(`${index + 1}. ${step}`)
}
