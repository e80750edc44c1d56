import type { Bindings } from '../../access/principal.ts'
import { TOKEN_PREFIX } from '../../access/tokens.ts'
import { clip } from '../../base/wording.ts'
import { toolPrefixOf } from '../../catalog/namespace.ts'
import type { Tool } from '../../catalog/tool.ts'
import type { Reply } from '../../http/message.ts'
import { type Content, html } from '../pages/html.ts'
import { notice, page } from '../pages/page.ts'
import { redirectKind } from '../redirect-uris.ts'
import { type Choices, TENANT_FIELD, type Tenant, words } from './choices.ts'
import type { Resource } from './offer.ts'
import type { ReturnAddress } from './request.ts'

export interface Parties extends ReturnAddress {
  readonly serverName: string
  /** What was wrong with the form as it was last sent. */
  readonly fault?: string | undefined
}

export interface ConsentView extends Parties {
  readonly ticket: string
  readonly person: string
  readonly offer: readonly Resource[]
  readonly tenants: readonly Tenant[]
  /** The bindings of the token with which the person signed in. */
  readonly fixed: Bindings
  readonly lives: readonly (readonly [value: string, label: string])[]
  readonly choices: Choices
  readonly isStepUp: boolean
  /** Scopes that a step-up is for, and that this person cannot give. */
  readonly beyondReach: readonly string[]
}

const TOOLS_SHOWN = 40
/** Past this many resources, there is a button that ticks or clears them all. */
const FEW = 4

const capitalized = (text: string) => text.replace(/^./u, (first) => first.toUpperCase())
const initial = (name: string) => /[\p{L}\p{N}]/u.exec(name)?.[0].toUpperCase() ?? '?'

/** The host in ASCII, so that a look-alike letter shows. */
function destination(redirectUri: string): string {
  const { host, protocol } = new URL(redirectUri)
  return redirectKind(redirectUri) === 'app' ? `${protocol}//${host}` : host
}

const header = ({ client, serverName }: Parties, line: Content) => html`<header>
<div class="marks" aria-hidden="true"><span class="mark guest">${initial(client.name)}</span><i></i>
<span class="mark">${initial(serverName)}</span></div>
<h1>Connect <b>${client.name}</b> to <b>${serverName}</b></h1>
<p>${line}</p>
</header>`

/** A client chooses its own name, so the page says what is really known of it: where the access goes. */
function provenance({ client, redirectUri }: Parties) {
  const to = html`<b>${destination(redirectUri)}</b>`
  const naming = {
    named: 'This app was set up by whoever runs this server.',
    document: client.source === 'document' && html`This app is described by <b>${new URL(client.id).host}</b>.`,
    registered: 'This app chose its own name.',
  }[client.source]
  if (redirectKind(redirectUri) === 'web')
    return notice(
      client.source === 'registered' ? 'warn' : 'info',
      html`${naming} Access goes to ${to}. Go on only if you just started connecting there.`,
    )
  return notice(
    'warn',
    html`${client.source !== 'registered' && naming} Access goes to a program on this device, at ${to}.
Any program can use this name, so go on only if you just started it yourself.`,
  )
}

/** A name that was made from a path says less than the path. */
function titleOf({ operation, name }: Tool): string {
  const { summary, description, operationId, key, api } = operation
  const [sentence] = (summary?.trim() || description?.trim() || '').split(/\.(?:\s|$)|\n/, 1)
  return capitalized(clip(sentence || (operationId ? words(name.replace(toolPrefixOf(api), '')) : key)))
}

function reach(tools: readonly Tool[]): string {
  const verbs = [
    tools.some(({ reads }) => reads) && 'read',
    tools.some(({ reads, operation }) => !reads && operation.method !== 'DELETE') && 'change',
    tools.some(({ reads, operation }) => !reads && operation.method === 'DELETE') && 'delete',
  ]
  return capitalized(verbs.filter(Boolean).join(', ')) || 'No access'
}

function level(tools: readonly Tool[], when: string) {
  return html`<span class="level ${when} ${tools.some(({ reads }) => !reads) && 'changes'}">${reach(tools)}</span>`
}

/** Writes come first: a long list is cut, and they are what a person must see. */
function actions(tools: readonly Tool[], when: string) {
  const shown = tools.toSorted((a, b) => Number(a.reads) - Number(b.reads)).slice(0, TOOLS_SHOWN)
  const more = tools.length - shown.length
  return (
    tools.length > 0 &&
    html`<details class="${when}"><summary><span><span class="sample">${shown.slice(0, 4).map(titleOf).join(' · ')}</span>
<span class="count">${tools.length} ${tools.length === 1 ? 'action' : 'actions'}</span></span></summary>
<ul>${shown.map((tool) => html`<li class="${!tool.reads && 'changes'}">${titleOf(tool)}${tool.approval && html` <span class="muted">(once a person approves)</span>`}</li>`)}
${more > 0 && html`<li class="muted">and ${more} more</li>`}</ul></details>`
  )
}

const resourceRow = ({ name, tools, readOnly }: Resource, { resources }: Choices) => html`<li>
<label><input type="checkbox" name="resource" value="${name}" ${resources.includes(name) && 'checked'}>
<b>${capitalized(words(name).replace(/\b[/:]\b/g, ': '))}</b>${level(tools, 'unless-read-only')}${level(readOnly.tools, 'when-read-only')}</label>
${actions(tools, 'unless-read-only')}${actions(readOnly.tools, 'when-read-only')}</li>`

function abilities({ offer, choices }: ConsentView) {
  const canNarrow = offer.some(({ tools }) => tools.some(({ reads }) => !reads))
  const isAnyTicked = choices.resources.length > 0
  const toggle = html`<button class="link hint" name="decision" value="${isAnyTicked ? 'clear' : 'fill'}">
${isAnyTicked ? 'Clear all' : 'Select all'}</button>`
  return html`<section aria-labelledby="abilities"><div class="heading"><h2 id="abilities">What it can do</h2>
${offer.length > FEW && toggle}
${canNarrow && html`<label class="switch"><input type="checkbox" name="readOnly" ${choices.isReadOnly && 'checked'}>Read-only</label>`}
</div><ul class="choices">${offer.map((resource) => resourceRow(resource, choices))}</ul></section>`
}

function limits({ tenants, fixed, lives, choices }: ConsentView) {
  const tenantField = ({ parameter, noun }: Tenant) => html`<label class="field">
<span class="label">Only in one ${noun}</span>
<input name="${TENANT_FIELD + parameter}" value="${choices.tenants[parameter]}" placeholder="Any ${noun}"
 maxlength="256" autocomplete="off" autocapitalize="off" spellcheck="false"></label>`
  const chosen = lives.find(([value]) => value === choices.life) ?? lives.at(-1)
  const bound = Object.entries(fixed).map(([name, values]) => `${name} ${[values].flat().join(' or ')}`)
  return html`<div class="fields">${tenants.map(tenantField)}
<div class="field"><label class="label" for="life">Access lasts</label><select id="life" name="life">
${lives.map((life) => html`<option value="${life[0]}" ${life === chosen && 'selected'}>${life[1]}</option>`)}
</select></div></div>
${bound.length > 0 && html`<p class="hint">Like your token, it is limited to <b>${bound.join(', ')}</b>.</p>`}`
}

const DENY = html`<button name="decision" value="deny" formnovalidate>Deny</button>`

export function consentPage(view: ConsentView): Reply {
  const { client, serverName, person, offer, beyondReach, fault } = view
  const hasOffer = offer.length > 0
  const wish = view.isStepUp
    ? 'It is connected already, and asks for more. This replaces that connection. It acts as'
    : 'It will act as'
  const nothing = notice('bad', 'Your account has none of the access that this app asks for.')
  // Enter presses a form's first button. This one is disabled, so that only a choice of Allow allows.
  const content = html`${header(view, html`${wish} <b>${person}</b>, and can never do more than you can.`)}
${provenance(view)}
<form method="post" action="authorize"><input type="submit" disabled hidden>
<input type="hidden" name="ticket" value="${view.ticket}">
${fault && notice('bad', fault)}
${beyondReach.length > 0 && notice('bad', `It needs ${beyondReach.join(', ')}, which you cannot give with this sign-in or token.`)}
${hasOffer ? [limits(view), abilities(view)] : nothing}
<footer><div class="actions">${DENY}
${hasOffer && html`<button class="primary" name="decision" value="allow">Allow</button>`}</div>
<p class="hint">You return to <b>${destination(view.redirectUri)}</b>.
${hasOffer && html`<a href="../#/tokens" target="_blank">Disconnect</a> any time.`}</p>
</footer></form>`
  return page(`Connect ${client.name} to ${serverName}`, content, fault ? 400 : 200)
}

/** The form goes to the address of the page, which still holds the client's request. */
export function tokenPage(view: Parties): Reply {
  const content = html`${header(view, 'Sign in with one of your tokens. Next you choose what the app may do.')}
${provenance(view)}
<form method="post">${view.fault && notice('bad', view.fault)}
<div class="field"><label class="label" for="token">Token</label>
<input id="token" name="token" type="password" required autofocus autocomplete="off" placeholder="${TOKEN_PREFIX}…"
 aria-describedby="about">
<p class="hint" id="about">The app never sees it, and gets no more than it allows. Revoking it ends the connection.</p>
</div><button class="primary">Continue</button></form>`
  return page(`Sign in to ${view.serverName}`, content, view.fault ? 400 : 200)
}

export function signInFirstPage(view: Parties): Reply {
  const content = html`${header(view, html`Sign in to <b>${view.serverName}</b> in another tab, then come back here.`)}
<a class="button primary" href="">I have signed in</a>`
  return page(`Sign in to ${view.serverName}`, content)
}

export const wayBack = ({ redirectUri }: ReturnAddress, url: string) =>
  html`<a class="button" href="${url}">Return to ${destination(redirectUri)}</a>`
