import type { Incoming } from '../http/message.ts'
import type { SurfaceOptions } from './options.ts'

export const MCP_PATH = '/mcp'
export const MANAGEMENT_PATH = '/_surface'

type Location = Pick<SurfaceOptions, 'prefix' | 'publicUrl'>

/** Where clients reach the server, with no slash at the end. Empty where neither the options nor a request tell. */
export function serverUrl({ publicUrl }: Location, incoming?: Incoming): string {
  if (publicUrl) return publicUrl.replace(/\/+$/, '')
  const host = incoming?.header('host')
  return host ? `${incoming?.secure ? 'https' : 'http'}://${host}` : ''
}

/** The address to hand out for one of our own paths, such as `/mcp`. */
export const endpointUrl = (location: Location, path: string, incoming?: Incoming): string =>
  serverUrl(location, incoming) + (location.prefix ?? '') + path

/**
 * `signInUrl`, leading back to `returnTo`. The way back goes in the parameter that is empty or names the console, else
 * in `next`. A sign-in on the same site gets a path, which is all that most of them accept.
 */
export function signInAddress(signInUrl: string, returnTo: URL): string {
  const url = new URL(signInUrl, returnTo)
  const isWayBack = (value: string) => value === '' || value.replace(/\/$/, '').endsWith(MANAGEMENT_PATH)
  const [name, given] = [...url.searchParams].find(([, value]) => isWayBack(value)) ?? ['next', '']
  const takesPath = url.origin === returnTo.origin && !URL.canParse(given)
  url.searchParams.set(name, takesPath ? returnTo.pathname + returnTo.search : returnTo.href)
  return url.href
}
