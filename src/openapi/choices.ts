import { ExactNumber, numberFrom } from '../base/exact-json.ts'
import { listOf, type Node, textAt } from './node.ts'
import { type Draft, type SchemaType, typesOf } from './schema.ts'

const DECIMAL = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/

function kindOf(value: unknown): string {
  if (value === null) return 'null'
  return value instanceof ExactNumber ? 'number' : Array.isArray(value) ? 'array' : typeof value
}

const isOfType = (value: unknown, types: readonly SchemaType[]): boolean =>
  types.some((type) => kindOf(value) === (type === 'integer' ? 'number' : type))

/** `owner[key]` in a type that the schema allows. YAML reads `1.0` as a number, and authors quote `"1"` and `"true"`. */
function retyped(owner: object, key: string | number, value: unknown, types: readonly SchemaType[]): unknown {
  if (isOfType(value, types)) return value
  if (typeof value !== 'string') {
    if (!types.includes('string')) return value
    return typeof value === 'boolean' ? String(value) : (textAt(owner, key) ?? value)
  }
  const meant = DECIMAL.test(value) ? numberFrom(value) : value === 'true' ? true : value === 'false' ? false : value
  return isOfType(meant, types) ? meant : value
}

/** Brings `enum`, `const` and `default` into line with `type`, where together they would allow less than was meant. */
export function fitChoices(node: Node, draft: Draft, flaw: (keyword: string) => void): void {
  if (!draft.type || (!draft.enum && draft.const === undefined && draft.default === undefined)) return
  const types = typesOf(draft)
  for (const keyword of ['const', 'default'] as const) {
    if (keyword in draft) draft[keyword] = retyped(node, keyword, draft[keyword], types)
  }
  // Generators make a choice nullable by changing only its type.
  const isNullable = types.length > 1 && types.includes('null')
  if (isNullable && !draft.enum && (draft.const ?? null) !== null) {
    draft.enum = [draft.const, null]
    delete draft.const
    return
  }
  if (!draft.enum) return
  const values = draft.enum.map((value, at) => retyped(listOf(node.enum), at, value, types))
  if (values.some((value) => isOfType(value, types)))
    draft.enum = isNullable && !values.includes(null) ? [...values, null] : values
  else {
    delete draft.enum
    if (!choicesOfItems(node)) flaw('enum')
  }
}

/** An `enum` of scalars on an array, which authors write for its items. */
export const choicesOfItems = ({ type, enum: values }: Node): readonly unknown[] | undefined =>
  type === 'array' && Array.isArray(values) && values.length > 0 && !values.some(Array.isArray) ? values : undefined
