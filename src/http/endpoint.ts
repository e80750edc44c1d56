import type { Incoming, Reply } from './message.ts'

/** Some paths that the surface answers itself. Each `path` is below the `prefix` option, and has no query. */
export interface Endpoint {
  /** Its paths are fixed by a standard, so `prefix` does not move them. */
  readonly isAtRoot?: boolean
  /** Asked only of paths under `/mcp`, `/_surface` or `/.well-known`. */
  owns(path: string): boolean
  /** It relies on no cookie and tells no secret, so any host name and any site's page may reach it. */
  isForAnySite?(path: string): boolean
  /** It is for a person's browser, so no other site's script may read it, not even one in `allowedOrigins`. */
  isPage?(path: string): boolean
  /** False where no person can be behind the request, so that it need not pass the app's middleware. */
  needsSession?(incoming: Incoming, path: string): boolean
  /** May reject with a refusal. */
  handle(incoming: Incoming, path: string): Promise<Reply>
  close?(): void
}
