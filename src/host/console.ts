import { hash } from 'node:crypto'
import { gzipSync } from 'node:zlib'
import files from '#console-files'
import { SurfaceError } from '../base/errors.ts'
import { memoize } from '../base/memoize.ts'
import { FetchIncoming } from '../http/fetch.ts'
import type { Incoming, Reply } from '../http/message.ts'
import { methodNotAllowed } from '../http/message.ts'
import { MANAGEMENT_PATH } from '../settings/addresses.ts'

// Every address here is relative, so that the console works under a reverse proxy's path prefix.

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "connect-src 'self'",
  "img-src 'self' data:",
  'media-src data:',
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ')

const GUARDS = {
  'content-security-policy': POLICY,
  'cross-origin-opener-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
}

const ACCEPTS_GZIP = /\bgzip\b(?!\s*;\s*q=0(?:\.0*)?\s*(?:,|$))/i

interface ConsoleFile extends Reply {
  readonly body: string
}

const FOLDER = `${MANAGEMENT_PATH}/`
const served = new Map<string, ConsoleFile>()

const gzipped = memoize(({ status, headers, body }: ConsoleFile) => ({
  status,
  headers: { ...headers, 'content-encoding': 'gzip' },
  body: gzipSync(body),
}))

function publish(path: string, type: string, text: string, caching: string): void {
  const headers = {
    ...GUARDS,
    'content-type': `${type}; charset=utf-8`,
    'cache-control': caching,
    vary: 'accept-encoding',
  }
  served.set(path, { status: 200, headers, body: text })
}

function asset(extension: string, type: string, text: string): string {
  const address = `assets/${hash('sha256', text).slice(0, 16)}.${extension}`
  publish(FOLDER + address, type, text, 'public, max-age=31536000, immutable')
  return address
}

const icon = asset('svg', 'image/svg+xml', files.icon)
const style = asset('css', 'text/css', files.style)
const script = asset('js', 'text/javascript', files.script)

const page = (folder: string, more = '') => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Console</title>
<link rel="stylesheet" href="${folder}${style}">
<script type="module" src="${folder}${script}"></script>
${more}<link rel="icon" href="${icon}">
<body>
<div id="console"><p class="state">Loading the console…</p></div>
<noscript><p class="state">The console needs JavaScript.</p></noscript>
`
publish(FOLDER, 'text/html', page(''), 'no-cache')

// Next.js and some proxies redirect the address with a slash to the one without, so a redirect back would loop.
// That page adds the slash in the browser instead, before its other relative addresses are used.
const ADD_SLASH = "history.replaceState(null, '', location.pathname + '/' + location.search + location.hash)"
const addSlash = `<script src=".${FOLDER}${asset('js', 'text/javascript', ADD_SLASH)}"></script>\n`
publish(MANAGEMENT_PATH, 'text/html', page(`.${FOLDER}`, addSlash), 'no-cache')

/** The console's page and assets. They hold no data, so anyone may have them. */
export function serveConsole(incoming: Incoming, path: string): Reply {
  if (incoming.method !== 'GET' && incoming.method !== 'HEAD') throw methodNotAllowed(['GET', 'HEAD'])
  const file = served.get(path)
  if (!file) throw new SurfaceError('NOT_FOUND', 'This version of the console has no such file. Reload the page.')
  // A `Response`'s encoding is its host's affair: Workers would compress it again, and Next.js drops the header.
  if (incoming instanceof FetchIncoming) return file
  return ACCEPTS_GZIP.test(incoming.header('accept-encoding') ?? '') ? gzipped(file) : file
}
