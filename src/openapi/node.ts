import { ExactNumber } from '../base/exact-json.ts'
import { spellingOf } from '../base/spelling.ts'

/** An object in a document. Frameworks pass live ones, so it need not be plain. */
export type Node = Readonly<Record<string, unknown>>

/** A node, and where it is, for warnings. */
export interface Located {
  readonly node: Node
  readonly where: string
  /** Where `node` is made of a reference's target and its siblings: each of them, the target first. */
  readonly layers?: readonly Node[]
}

export const isNode = (value: unknown): value is Node =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber)

const NOTHING: Node = {}

export const nodeOf = (value: unknown): Node => (isNode(value) ? value : NOTHING)

export const listOf = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : [])

/** Numbers count as text, because YAML reads an unquoted `2024` as one. */
export function textOf(value: unknown): string | undefined {
  if (typeof value === 'string') return value
  return typeof value === 'number' || value instanceof ExactNumber ? String(value) : undefined
}

/** A member as text, spelled as the document has it even where YAML took it for a number. */
export const textAt = (owner: object, key: string | number): string | undefined =>
  spellingOf(owner, key) ?? textOf((owner as Node)[key])

/** A list of texts, where a lone text stands for a list of one. */
export const textsOf = (value: unknown): string[] =>
  (Array.isArray(value) ? value : [value]).map(textOf).filter((text) => text !== undefined)

export const entriesOf = (value: unknown): [string, unknown][] =>
  Object.entries(nodeOf(value)).filter(([, member]) => member !== undefined)

const METHODS = new Set(['get', 'put', 'post', 'delete', 'options', 'head', 'patch', 'trace', 'query'])

/** Whether this key of a path item holds an operation. */
export const isMethod = (key: string): boolean => METHODS.has(key.toLowerCase())

export const isExtension = (key: string): boolean => key.startsWith('x-')

/** Calls `visit` once for each object and array under `root`, however deep, shared or cyclic they are. */
export function walk(root: object, visit: (value: object, parent?: object, key?: string) => void): void {
  const seen = new Set([root])
  visit(root)
  for (const parent of seen) {
    for (const [key, value] of Object.entries(parent)) {
      if (typeof value !== 'object' || value === null || seen.has(value)) continue
      seen.add(value)
      visit(value, parent, key)
    }
  }
}
