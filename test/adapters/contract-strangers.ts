import { describe, expect, test } from 'vitest'
import { as, useApp } from './contract-app.ts'

/** The fixture with /whoami and /login as public reads, and with `host` and `reached` redacted. */
export function strangersContract(serve) {
  describe('a public read under redaction', () => {
    const { http, reached } = useApp(() => serve({ FIXTURE: 'redacting' }))

    test('withholds the fields from a stranger, and not from a person', async () => {
      const response = await http('GET', '/whoami', { cookie: 'theme=dark' })
      const seen = await response.json()
      expect([seen.cookie, seen.host, response.headers.get('onesurface-withheld')]).toEqual([
        'theme=dark',
        undefined,
        'host',
      ])
      expect(await (await http('GET', '/whoami', as('user-1'))).json()).toHaveProperty('host')
    })

    test("keeps a stranger's guess at the ETag from the app, and not a person's", async () => {
      const guessSeen = async (who) =>
        (await (await http('GET', '/whoami', { ...who, 'if-none-match': '"a"' })).json()).guess
      expect([await guessSeen({}), await guessSeen(as('user-1'))]).toEqual([undefined, '"a"'])
    })

    test("runs once, and sets the stranger's cookies", async () => {
      const response = await http('POST', '/login')
      expect([await response.json(), await reached()]).toEqual([{}, ['login']])
      expect(response.headers.getSetCookie()).toEqual([expect.stringMatching(/^session=user-1/)])
    })
  })
}
