import { createHmac } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../base/errors.ts'
import type { Log } from '../../base/log.ts'
import { inBackground } from '../../base/platform.ts'
import type { Incoming } from '../../http/message.ts'
import { LOOPBACK_HOSTS } from '../../http/origin.ts'
import type { Call } from '../../pipeline/capability.ts'
import { endpointUrl, MANAGEMENT_PATH } from '../../settings/addresses.ts'
import type { Settings } from '../../settings/settings.ts'
import type { StoredAsk } from './asks.ts'
import type { ApprovalNotice, Webhook } from './options.ts'

const RETRY_AFTER_MS = [1000, 5000]
const PATIENCE_MS = 10_000

export const linkTo = (settings: Settings, id: string, incoming: Incoming | undefined): string =>
  endpointUrl(settings, `${MANAGEMENT_PATH}/#/approvals?id=${id}`, incoming)

/** The agent writes the Host header, and must not choose where the team's link leads. */
function isOurHost({ allowedHosts = LOOPBACK_HOSTS }: Settings, incoming: Incoming | undefined): boolean {
  return allowedHosts.includes((incoming?.header('host') ?? '').replace(/:\d+$/, '').toLowerCase())
}

/** Tells `onApproval` of a new ask. The agent's answer does not wait for it, and a failure is only logged. */
export function notify({ pipeline, caller: { incoming } }: Call, { value, expiresAt }: StoredAsk): void {
  const { settings, log } = pipeline
  const { onApproval } = settings
  if (!onApproval) return
  const { id, subject, subjectName, tokenId, tokenName, tool, demands } = value
  const url = linkTo(settings, id, isOurHost(settings, incoming) ? incoming : undefined)
  if (!URL.canParse(url)) pipeline.warn('onApproval gets a path in place of a link. Set publicUrl.')
  const operations = demands.map(({ operation }) => operation)
  const until = new Date(expiresAt as number).toISOString()
  const notice: ApprovalNotice = {
    id,
    url,
    subject,
    subjectName,
    tokenId,
    tokenName,
    tool,
    operations,
    expiresAt: until,
  }
  const tell = async () => (typeof onApproval === 'function' ? onApproval(notice) : deliver(onApproval, notice, log))
  const told = tell().catch((error) => log({ level: 'error', message: `onApproval failed: ${messageOf(error)}` }))
  inBackground(told, incoming)
}

async function deliver(webhook: Webhook, notice: ApprovalNotice, log: Log): Promise<void> {
  const body = JSON.stringify({ type: 'approval.requested', timestamp: new Date().toISOString(), data: notice })
  // The specification keeps full stops out of an id.
  const send = () => post(webhook, notice.id.replace('.', '_'), body)
  for (const pause of RETRY_AFTER_MS)
    try {
      return await send()
    } catch (error) {
      // The process may stop before the next try.
      log({ level: 'warn', message: `onApproval failed, and is tried again: ${messageOf(error)}` })
      await sleep(pause, undefined, { ref: false })
    }
  return send()
}

/** Signed as Standard Webhooks specifies, so that its libraries verify it. */
async function post({ url, secret }: Webhook, id: string, body: string): Promise<void> {
  const key = secret.startsWith('whsec_') ? Buffer.from(secret.slice('whsec_'.length), 'base64') : secret
  const timestamp = String(Math.floor(Date.now() / 1000))
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64')
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': `v1,${signature}`,
  }
  const signal = AbortSignal.timeout(PATIENCE_MS)
  const response = await fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal })
  await response.body?.cancel()
  if (!response.ok) throw new Error(`the webhook answered ${response.status}`)
}
