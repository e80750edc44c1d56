import { stringifyExact } from '../../../base/exact-json.ts'
import { pointerStep } from '../../../exchange/members.ts'
import { choicesOf, isNever, shapeOf } from '../../../exchange/object-shape.ts'
import { isOnlyAnnotations } from '../../../openapi/annotations.ts'
import { type Schema, typesOf } from '../../../openapi/schema.ts'
import { merged } from '../merge.ts'
import { commentOn, obviousWords } from './comments.ts'

export const UNION_STUB = '…'
const OBJECT_STUB = '{…}'
const MOST_INLINE_CHOICES = 12
/** A longer enum is written only once. */
const LONGEST_REPEATED = 60
const MOST_INLINE_LEVELS = 6
/** Near an answer's top, an object of so few members is an envelope, as `{ data, total }`, and adds no depth. */
const ENVELOPE = 8

/** TypeScript text, with a `Type` wherever one can be shown or left out. */
export type Text = readonly (string | Type)[]

export interface Place {
  readonly side: 'input' | 'answer'
  /** What `describe_tool` takes to show this part. */
  readonly path: string
  readonly depth: number
  /** In the input of a read, where null says no more than leaving a member out. */
  readonly reads?: boolean
}

/** An object, a union or a long enum. */
export interface Type extends Place {
  name: string | undefined
  /** What stands for it where it is left out and has no name. */
  readonly stub: string
  /** Set on an enum that is never left out: its name, should it be used twice. */
  readonly alias?: string
  /** Its own level. */
  body(): Text
}

export const lengthOf = (text: Text): number =>
  text.reduce((sum, piece) => sum + (typeof piece === 'string' ? piece : (piece.name ?? piece.stub)).length, 0)

function joined(texts: readonly Text[], separator: string): Text {
  const pieces: Text[number][] = []
  for (const text of texts) {
    pieces.push(separator)
    for (const piece of text) pieces.push(piece)
  }
  return pieces.slice(1)
}

const literals = (values: readonly unknown[]): string =>
  values.map((value) => stringifyExact(value)).join('|') || 'never'
const keyOf = (name: string): string => (/^[a-z_$][\w$]*$/i.test(name) ? name : JSON.stringify(name))

/** Turns schemas into TypeScript. A schema that is met twice gives the same `Type`. */
export class Types {
  readonly #enums = new Map<string, Type>()
  readonly #known = { input: new Map<object, Type>(), query: new Map<object, Type>(), answer: new Map<object, Type>() }
  readonly #commentLength: number

  constructor(commentLength: number) {
    this.#commentLength = commentLength
  }

  of(schema: Schema, place: Place, level = 0): Text {
    const view = merged(schema)
    if (level > MOST_INLINE_LEVELS) return ['unknown']
    const choices = choicesOf(view)
    if (choices) {
      if (choices.length > MOST_INLINE_CHOICES)
        return [this.#type(choices, schema, place, `${stringifyExact(choices[0])}|…`, () => [literals(choices)])]
      // With null apart, an enum is the same type wherever it is used.
      const values = choices.length > 1 ? choices.filter((choice) => choice !== null) : choices
      return union([
        [this.#enum(literals(values), schema, place)],
        ...(values.length < choices.length ? [['null']] : []),
      ])
    }
    const branches = view.anyOf ?? view.oneOf
    if (branches && !view.properties && !view.allOf && !view.items) return this.#union(schema, branches, place, level)
    const types = typesOf(view)
    if (types.length === 0 && view.allOf && shapeOf(view).kind !== 'object')
      return this.of(view.allOf[0] ?? {}, place, level + 1)
    const implied = view.items ? 'array' : shapeOf(view).kind === 'object' ? 'object' : 'unknown'
    return union(
      (types.length > 0 ? types : [implied]).map((type) => {
        if (type === 'array') return this.#array(view, place, level)
        return type === 'object' ? this.#object(schema, view, place, level) : [type === 'integer' ? 'number' : type]
      }),
    )
  }

  /** Members between braces, with comments on those of an input. `about` is what goes without saying. */
  members(fields: ReadonlyMap<string, Schema>, required: ReadonlySet<string>, place: Place, about = ''): Text[] {
    const isInput = place.side === 'input'
    const isEnvelope = !isInput && place.depth === 0 && fields.size <= ENVELOPE && place.path.split('/').length <= 2
    const depth = place.depth + (isEnvelope ? 0 : 1)
    const length = [this.#commentLength, this.#commentLength / 2][place.depth] ?? 0
    const obvious = isInput && obviousWords(about)
    return [...fields].flatMap(([name, schema]) => {
      const view = merged(schema)
      if (isNever(view) || (isInput ? view.readOnly : view.writeOnly)) return []
      if (view.deprecated && place.depth > 0 && !(isInput && required.has(name))) return []
      const type = this.of(schema, {
        ...place,
        path: `${place.path}${place.path && '/'}${pointerStep(name)}`,
        depth,
      })
      // Documents seldom say which members of an answer are always there, so a mark on each would tell nothing.
      const optional = isInput && !required.has(name) ? '?' : ''
      const shown = place.reads && optional && type.at(-1) === 'null' && type.length > 1 ? type.slice(0, -2) : type
      // Below the top, an object's name and members tell what it is.
      const room = place.depth > 0 && shapeOf(view).fields.size > 0 ? 0 : length
      return [[`${keyOf(name)}${optional}:`, ...shown, obvious ? commentOn(name, view, obvious, room) : '']]
    })
  }

  #enum(text: string, { name }: Schema, place: Place): string | Type {
    if (text.length <= LONGEST_REPEATED) return text
    const alias = identifierFor(name ?? place.path.slice(place.path.lastIndexOf('/') + 1))
    const type = this.#enums.get(text) ?? { ...place, name: undefined, alias, stub: text, body: () => [text] }
    this.#enums.set(text, type)
    return type
  }

  #union(schema: Schema, all: readonly Schema[], place: Place, level: number): Text {
    // Generators write a branch that says nothing where they mean null.
    const branches = all.filter((branch, at) => at === 0 || !isOnlyAnnotations(branch))
    const write = (inner: number) => union(branches.map((branch) => this.of(branch, place, inner)))
    const isPlain = branches.filter((branch) => merged(branch).type !== 'null').length === 1 || branches.every(isScalar)
    return isPlain ? write(level + 1) : [this.#type(all, schema, place, UNION_STUB, () => write(0))]
  }

  #array({ items, prefixItems }: Schema, place: Place, level: number): Text {
    const tuple = prefixItems?.map((item) => this.of(item, place, level + 1))
    if (tuple) return ['[', ...joined(tuple, ','), ']']
    const item = this.of(items ?? {}, place, level + 1)
    const isUnion = item.some((piece) => (typeof piece === 'string' ? piece.includes('|') : piece.stub !== OBJECT_STUB))
    return isUnion ? ['(', ...item, ')[]'] : [...item, '[]']
  }

  #object(schema: Schema, view: Schema, place: Place, level: number): Text {
    const { fields, required, others } = shapeOf(view)
    const isMap = fields.size === 0 && others && !isOnlyAnnotations(others)
    if (fields.size === 0) return isMap ? ['Record<string,', ...this.of(others, place, level + 1), '>'] : ['object']
    const open = others && place.side === 'input' ? [[OPEN]] : []
    const write = () => braced([...this.members(fields, required, place), ...open])
    const content = view.allOf || view.anyOf || view.oneOf ? view : (view.properties ?? view)
    return [this.#type(content, schema, place, OBJECT_STUB, write)]
  }

  /** A reference with a description of its own is a copy, which shares its `content` with the original. */
  #type(content: object, { name }: Schema, place: Place, stub: string, write: () => Text): Type {
    const known = this.#known[place.reads ? 'query' : place.side]
    let body: Text | undefined
    const type = known.get(content) ?? { ...place, name: undefined, stub, body: () => (body ??= write()) }
    type.name ??= name && identifierFor(name)
    known.set(content, type)
    return type
  }
}

export const OPEN = '[key:string]:unknown'

export const braced = (members: readonly Text[]): Text => ['{', ...joined(members, ','), '}']

const isScalar = (schema: Schema): boolean => {
  const types = typesOf(merged(schema))
  return types.length > 0 && !types.includes('object') && !types.includes('array')
}

/** A component's name without its namespace, such as `Pod` for `io.k8s.api.core.v1.Pod`. */
function identifierFor(name: string): string {
  const words = name.slice(name.lastIndexOf('.') + 1).match(/[a-z\d]+/gi) ?? []
  const identifier = words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('')
  return /^[A-Z]/.test(identifier) ? identifier : `T${identifier}`
}

function union(texts: readonly Text[]): Text {
  const distinct = new Map(texts.map((text) => [text.length === 1 ? text[0] : text, text]))
  if (distinct.has('unknown')) distinct.delete('null')
  return joined([...distinct.values()], '|')
}
