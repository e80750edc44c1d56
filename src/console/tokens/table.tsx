import { useEffect, useRef, useState } from 'preact/hooks'
import type { TokenInfo } from '../../access/tokens.ts'
import { pairs } from '../format.ts'
import { usePages } from '../load.ts'
import { linkTo, select } from '../route.ts'
import type { ViewProps } from '../session.ts'
import { Search } from '../ui/controls.tsx'
import { Chips, When } from '../ui/labels.tsx'
import { Await, Empty, MorePages } from '../ui/states.tsx'
import { nameOf, ownerOf, type TokenPage } from './known.ts'
import { Revocation } from './revocation.tsx'

const PAGE = 50
/** A connection to a large API holds a scope for each resource. */
const SCOPES_SHOWN = 12

export function TokenTable({ session, selection }: ViewProps) {
  const search = selection.q?.trim()
  const loaded = usePages<TokenPage>('tokens', { search, limit: PAGE }, 'after')
  const [revoking, setRevoking] = useState<TokenInfo>()
  // Marked here, since loading again would drop the pages that the viewer has opened.
  const [revoked, setRevoked] = useState<readonly string[]>([])
  const { principal } = session
  const ownId = principal?.kind === 'agent' ? principal.tokenId : undefined

  function markRevoked(ids: readonly string[]) {
    setRevoked([...ids, ...revoked])
    setRevoking(undefined)
    if (ownId && ids.includes(ownId)) location.reload()
  }

  return (
    <section class="card" aria-label="Tokens">
      <div class="toolbar">
        <Search label="Search by name, id or owner" value={selection.q} onChange={(q) => select({ q })} />
      </div>
      <Await loaded={loaded} what="the tokens">
        {(pages) => {
          const tokens = pages.flatMap((page) => page.tokens)
          if (tokens.length === 0)
            return (
              <Empty title={search ? 'No token matches' : 'No tokens yet'}>
                {!search && <p>Create one for each agent, with just the scopes that its task needs.</p>}
              </Empty>
            )
          return (
            <table class="tokens" aria-busy={loaded.busy}>
              <thead>
                <tr>
                  {['Token', 'Access', 'Status', 'Created', 'Last used', 'Expires', 'Actions'].map((title) => (
                    <th key={title}>{title}</th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {tokens.map((token) => (
                  <Row
                    key={token.id}
                    token={revoked.includes(token.id) ? { ...token, status: 'revoked' } : token}
                    isOwn={token.id === ownId}
                    isLastRevoked={token.id === revoked[0]}
                    onRevoke={() => setRevoking(token)}
                  />
                ))}
              </tbody>
            </table>
          )
        }}
      </Await>
      <MorePages more={loaded.more} />
      {revoking && (
        <Revocation
          token={revoking}
          session={session}
          ownId={ownId}
          onDone={markRevoked}
          onClose={() => setRevoking(undefined)}
        />
      )}
    </section>
  )
}

interface RowProps {
  readonly token: TokenInfo
  /** The viewer is signed in with it. */
  readonly isOwn: boolean
  readonly isLastRevoked: boolean
  onRevoke(): void
}

function Row({ token, isOwn, isLastRevoked, onRevoke }: RowProps) {
  const { id, status } = token
  const activity = useRef<HTMLAnchorElement>(null)
  // The button that had the focus is gone. A row that a search brings back must not take it.
  const wasActive = useRef(status === 'active')
  useEffect(() => {
    if (isLastRevoked && wasActive.current) activity.current?.focus()
  }, [isLastRevoked])
  return (
    <tr class={status}>
      <td class="lead">
        <b>{nameOf(token)}</b>{' '}
        {token.client && (
          <span class="badge" title={`OAuth client ${token.client}`}>
            connection
          </span>
        )}
        {isOwn && <span class="badge">this tab</span>}
        <div class="hint" title={token.subject}>
          {ownerOf(token)}
          {token.name && ` · ${id}`}
        </div>
      </td>
      <td data-label="Access">
        <Chips values={[...token.scopes.slice(0, SCOPES_SHOWN), ...pairs(token.bind)]} />
        {token.scopes.length > SCOPES_SHOWN && (
          <details class="hint">
            <summary>{token.scopes.length - SCOPES_SHOWN} more</summary>
            <Chips values={token.scopes.slice(SCOPES_SHOWN)} />
          </details>
        )}
      </td>
      <td data-label="Status">
        <span class={`badge ${status === 'active' ? 'good' : ''}`}>{status}</span>
      </td>
      <td data-label="Created" class="nowrap">
        <When time={token.createdAt} />
      </td>
      <td data-label="Last used" class="nowrap">
        <When time={token.lastUsedAt} />
      </td>
      <td data-label="Expires" class="nowrap">
        {status === 'revoked' ? '–' : <When time={token.expiresAt} />}
      </td>
      <td class="actions">
        <a class="button quiet small" href={linkTo('tools', { as: id })}>
          Tools
        </a>
        <a ref={activity} class="button quiet small" href={linkTo('activity', { tokenId: id })}>
          Activity
        </a>
        <button
          type="button"
          class="quiet small fault"
          aria-label={`Revoke ${nameOf(token)}`}
          disabled={status !== 'active'}
          onClick={onRevoke}
        >
          Revoke
        </button>
      </td>
    </tr>
  )
}
