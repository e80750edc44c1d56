import { homedir } from 'node:os'

/** A path with its leading `~/` expanded. No shell does that in a file, in `--flag=~/x`, or for an MCP client. */
export const withHome = (path: string): string => path.replace(/^~(?=[/\\])/, () => homedir())
