import { useEffect, useState } from 'preact/hooks'
import type { Session } from '../management/answers.ts'
import { signInAddress } from '../settings/addresses.ts'
import { send, tabToken } from './api.ts'
import { useAction } from './load.ts'
import { linkTo, rememberView } from './route.ts'
import { nameOfViewer } from './session.ts'
import { Field, SecretInput } from './ui/controls.tsx'
import { Logo } from './ui/icon.tsx'
import { Notice } from './ui/states.tsx'

/** A token as people paste it: perhaps in quotes, or with the rest of its header. */
const tokenIn = (pasted: string) =>
  pasted
    .replace(/["'`]/g, '')
    .replace(/^\s*(?:authorization:\s*)?bearer\s/i, '')
    .trim()

export function SignIn({ session: { name, principal, signIn }, view }: { session: Session; view: string }) {
  const [pasted, setPasted] = useState('')
  const [lapsed] = useState(() => !principal && tabToken.get() !== null)
  const { busy, error, run } = useAction()
  const offersSignIn = (signIn.by === 'app' || signIn.by === 'provider') && !principal

  useEffect(() => {
    if (lapsed) tabToken.forget()
  }, [lapsed])

  async function enter() {
    const token = tokenIn(pasted)
    const found = /^[!-~]+$/.test(token) ? (await send<Session>('session', { token })).principal : null
    // An app may ignore a token that it does not know, and answer for the person's cookie instead.
    if (!found || (principal && found.kind === 'person'))
      throw new Error('This token is not valid. It may be incomplete, expired or revoked.')
    tabToken.keep(token)
    if (location.hash === linkTo('sign-in')) history.replaceState(null, '', linkTo('tools'))
    location.reload()
  }

  return (
    <main class="gate">
      <form
        class="card stack"
        onSubmit={(event) => {
          event.preventDefault()
          run(enter)
        }}
      >
        <Logo />
        <div>
          <h1>Sign in to {name}</h1>
          <p class="muted">
            {view === 'accounts'
              ? 'Link your account, so that your agents can act as you.'
              : 'See what agents can do here, and what they did.'}
          </p>
        </div>
        {lapsed && !error && <Notice tone="warn">Your token has expired or was revoked.</Notice>}
        {offersSignIn && (
          <>
            {signIn.url ? (
              <a
                class="button primary"
                href={
                  signIn.by === 'app'
                    ? signInAddress(signIn.url, new URL(location.pathname, location.href))
                    : signIn.url
                }
                onClick={rememberView}
              >
                {signIn.by === 'app' ? 'Sign in with the app' : 'Sign in'}
              </a>
            ) : (
              <Notice>Sign in to the app in this browser, then reload this page.</Notice>
            )}
            <p class="divider">or</p>
          </>
        )}
        <Field
          label="Token"
          error={error}
          hint={`${signIn.by !== 'app' ? 'The gateway prints a management token when it first starts. ' : ''}It is kept in this tab only.`}
        >
          {(control) => <SecretInput {...control} placeholder="osf_…" value={pasted} onChange={setPasted} />}
        </Field>
        <button type="submit" class={offersSignIn ? '' : 'primary'} aria-busy={busy}>
          Continue with token
        </button>
        {principal && (
          <a class="button quiet" href={linkTo('tools')}>
            Stay signed in as {nameOfViewer({ principal })}
          </a>
        )}
      </form>
    </main>
  )
}
