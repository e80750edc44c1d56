import { hash } from 'node:crypto'
import type { SurfaceError } from '../../base/errors.ts'
import type { Reply } from '../../http/message.ts'
import { type Content, Html, html } from './html.ts'
import { STYLE } from './style.ts'

// No `form-action`: browsers hold the redirects that follow a form to it, and a client's callback may redirect anywhere.
const POLICY = [
  "default-src 'none'",
  `style-src 'sha256-${hash('sha256', STYLE, 'base64')}'`,
  'img-src data:',
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join('; ')

const HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': POLICY,
  // Helmet sets another, under which a client that opened the page in a popup would lose its handle on it.
  'cross-origin-opener-policy': 'unsafe-none',
  // With `no-referrer`, our own forms would be posted with `Origin: null`.
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
}

/** A whole page with one card. It runs no script, loads nothing and cannot be framed. */
export const page = (title: string, content: Content, status = 200): Reply => ({
  status,
  headers: { ...HEADERS, 'content-type': 'text/html; charset=utf-8' },
  body: html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>${title}</title>
<link rel="icon" href="data:,">
<style>${new Html(STYLE)}</style>
<main>${content}</main>
</html>
`.text,
})

/** 303, so that a browser never posts the form again to the new address. */
export const redirect = (location: string): Reply => ({ status: 303, headers: { ...HEADERS, location } })

export const notice = (tone: 'info' | 'warn' | 'bad', content: Content): Html =>
  html`<p class="notice ${tone}" role="${tone === 'bad' ? 'alert' : 'note'}">${content}</p>`

/** A refusal, for a person to read. */
export function errorPage(title: string, { message, status, headers }: SurfaceError, more?: Content): Reply {
  const content = html`<header><span class="mark bad" aria-hidden="true">!</span>
<h1>${title}</h1><p>${message}</p></header>${more}`
  const reply = page(title, content, status)
  return { ...reply, headers: { ...headers, ...reply.headers } }
}
