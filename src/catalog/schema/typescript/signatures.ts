import { didYouMean } from '../../../base/nearest.ts'
import { listWithin, singleSpaced } from '../../../base/wording.ts'
import { isJsonType } from '../../../exchange/content.ts'
import { pointerStep } from '../../../exchange/members.ts'
import { partsOf, shapeOf } from '../../../exchange/object-shape.ts'
import { type Operation, successContentsOf } from '../../../openapi/api.ts'
import type { Schema } from '../../../openapi/schema.ts'
import { wrongPath } from '../path.ts'
import { oneLine, withoutEcho } from './comments.ts'
import { braced, lengthOf, OPEN, type Place, type Text, type Type, Types, UNION_STUB } from './types.ts'

/** The first step of a path into a tool's answer. */
export const ANSWER = '~answer'
const COMMENT_LENGTHS = [160, 60, 0]
const LONGEST_DESCRIPTION = 300
const ROOM_FOR_FOOTER = 200
/** An object inside an answer's own is shown unasked only if it is this short. */
const LONGEST_NESTED = 500
/** The same for a query's filters on other resources than its own. */
const LONGEST_ASIDE = 100

/** A tool, as one caller sees it. */
export interface Described {
  readonly name: string
  readonly description: string
  /** Sentences about the arguments, which are never shortened. */
  readonly notes: readonly string[]
  readonly reads: boolean
  readonly input: Schema
  /** Undefined where the answer is not the operation's own. */
  readonly operation: Operation | undefined
}

interface Detail {
  readonly commentLength: number
  readonly room: number
  readonly isGuess: boolean
}

interface Choice {
  readonly room: number
  readonly shown: Set<Type>
  readonly spared: ReadonlySet<Type>
  /** The types of so many lines come first. */
  readonly wanted: number
}

interface Signature {
  readonly line: Text
  /** Types that this tool's caller seldom reads. They wait to be asked for, unless another tool's are `needed`. */
  readonly spared: readonly Type[]
  readonly needed: readonly Type[]
}

/**
 * Each tool as a TypeScript signature, with as many of the types inside as fit in `room` characters. Tools after the
 * first `wanted` are only guesses, so their types get the room that is left, and the objects inside their answers none.
 */
export function signaturesOf(tools: readonly Described[], room: number, wanted = tools.length): string {
  let signatures: Signature[] = []
  for (const commentLength of COMMENT_LENGTHS) {
    const types = new Types(commentLength)
    signatures = tools.map((tool, at) => signatureOf(tool, types, { commentLength, room, isGuess: at >= wanted }))
    if (lengthOf(signatures.flatMap(({ line }) => line)) <= room * 0.6) break
  }
  const needed = new Set(signatures.flatMap(({ needed }) => needed))
  const spared = signatures.flatMap(({ spared }) => spared).filter((type) => !needed.has(type))
  const lines = signatures.map(({ line }) => line)
  return written(lines, { room, shown: new Set(), spared: new Set(spared), wanted })
}

/** The type at a path such as `filter/must` or `~answer/user`. Throws INVALID_ARGUMENTS for a wrong path. */
export function typeAt({ input, operation }: Described, path: string, room: number): string {
  const steps = path.split('/').filter(Boolean)
  const side = steps[0] === ANSWER ? 'answer' : 'input'
  let schema = side === 'answer' ? (answerOf(operation) ?? {}) : input
  for (const step of steps.slice(side === 'answer' ? 1 : 0)) {
    const members = membersOf(schema)
    const found = members.filter(([name]) => pointerStep(name) === step).map(([, member]) => member)
    if (found.length === 0) {
      const names = [...new Set(members.map(([name]) => pointerStep(name)))]
      throw wrongPath(path, `${didYouMean(step, names)} The members there: ${listWithin(names, 600) || 'none'}.`)
    }
    schema = { anyOf: [...new Set(found)] }
  }
  const text = new Types(2 * (COMMENT_LENGTHS[0] ?? 0)).of(schema, { side, path: steps.join('/'), depth: 0 })
  // The part that was asked for is shown whatever its size, since no other path leads to it.
  const asked = new Set(typesIn(text))
  for (const type of asked) if (type.stub === UNION_STUB) for (const inner of typesIn(type.body())) asked.add(inner)
  const about = oneLine(partsOf(schema, true).find(({ description }) => description)?.description ?? '', room / 2)
  return written([[about && `// ${about}\n`, ...text]], { room, shown: asked, spared: new Set(), wanted: 1 })
}

/** Through arrays, maps and unions, which a path does not name. */
function membersOf(schema: Schema): [string, Schema][] {
  const schemas = new Set([schema])
  for (const each of schemas)
    for (const part of partsOf(each, true))
      for (const inner of [part, part.items, shapeOf(part).others, ...(part.prefixItems ?? [])])
        if (inner) schemas.add(inner)
  return [...schemas].flatMap(({ properties }) => Object.entries(properties ?? {}))
}

function answerOf(operation: Operation | undefined): Schema | undefined {
  const contents = successContentsOf(operation)
  const json = contents.find(({ mediaType }) => isJsonType(mediaType) || mediaType === '*/*')
  return (
    json?.schema ?? (contents.some(({ mediaType }) => mediaType.startsWith('text/')) ? { type: 'string' } : undefined)
  )
}

function signatureOf(tool: Described, types: Types, { commentLength, room, isGuess }: Detail): Signature {
  const { name, description, notes, reads, input, operation } = tool
  const summary = oneLine(withoutEcho(description), Math.min(LONGEST_DESCRIPTION, 2 * commentLength + 80))
  const fields = new Map(Object.entries(input.properties ?? {}))
  const place: Place = { side: 'input', path: '', depth: 0, reads }
  const all = types.members(fields, new Set(input.required), place, `${name} ${summary}`)
  let left = room
  const members = all.filter((member) => {
    left -= lengthOf(member) + 1
    return left >= ROOM_FOR_FOOTER
  })
  if (members.length < all.length) members.push([`/*${all.length - members.length} more: see describe_tool({name})*/`])
  if (input.additionalProperties) members.push([OPEN])
  const answer = answerOf(operation)
  const isEmpty = operation?.responses.some(({ status }) => status === '204')
  const answered = answer
    ? types.of(answer, { side: 'answer', path: ANSWER, depth: 0 })
    : [isEmpty ? 'void' : 'unknown']
  const line = [
    `// ${reads ? 'read' : 'write'}: ${singleSpaced([summary, ...notes].join('. '))}\n${name}(`,
    ...(members.length > 0 ? braced(members) : []),
    '):',
    ...answered,
  ]
  const inputs = typesIn(members.flat())
  if (!reads) return { line, spared: innerTypes(answered), needed: inputs }
  // A query such as `/runs/filter` may take a filter for `runs`, and one for each thing that runs belong to.
  const segments = operation?.path.split('/') ?? []
  const own = typesIn(members.filter(([key]) => segments.includes(String(key).replace(/\??:$/, ''))).flat())
  const asides =
    own.length > 0 ? inputs.filter((type) => !own.includes(type) && lengthOf(type.body()) > LONGEST_ASIDE) : []
  const inner = innerTypes(answered)
  const spared = isGuess ? [...asides, ...inner] : asides
  return { line, spared, needed: [...inputs, ...inner].filter((type) => !spared.includes(type)) }
}

/** The objects inside an answer's own. */
function innerTypes(answer: Text): Type[] {
  const types = new Set(typesIn(answer))
  for (const type of types) if (type.depth === 0) for (const inner of typesIn(type.body())) types.add(inner)
  return [...types].filter(({ depth }) => depth > 0)
}

const typesIn = (text: Text): Type[] => text.filter((piece) => typeof piece !== 'string')

/** What must be given comes before what is answered, and at each depth the short before the long. */
const rankOf = ({ side, depth }: Type): number => (side === 'input' ? 2 * depth - 1 : 4 * depth + 2)

/** Chooses the types to show, adding them to `shown`, and counts the uses of each. */
function choose(lines: readonly Text[], { room, shown, spared, wanted }: Choice): Map<Type, number> {
  const uses = new Map<Type, number>()
  const waiting: Type[] = []
  let left = room - ROOM_FOR_FOOTER
  const asked = [...shown].map((type) => type.body())
  const first = new Set(typesIn([...lines.slice(0, wanted), ...asked].flat()))
  const isLater = (type: Type) => Number(!first.has(type))
  function add(text: Text): void {
    left -= lengthOf(text) + 12
    for (const type of typesIn(text)) {
      if (type.alias) shown.add(type)
      if (!uses.has(type) && !shown.has(type)) waiting.push(type)
      uses.set(type, (uses.get(type) ?? 0) + 1)
    }
  }
  for (const text of [...lines, ...asked]) add(text)
  while (waiting.length > 0 && left > 0) {
    waiting.sort((a, b) => isLater(b) - isLater(a) || rankOf(b) - rankOf(a) || lengthOf(b.body()) - lengthOf(a.body()))
    const type = waiting.pop() as Type
    const length = lengthOf(type.body())
    const isRemote = type.side === 'answer' && type.depth > 0 && (type.depth > 1 || length > LONGEST_NESTED)
    if (isRemote || spared.has(type) || length > left) continue
    shown.add(type)
    if (first.has(type)) for (const inner of typesIn(type.body())) first.add(inner)
    add(type.body())
  }
  return uses
}

/** A type that is used once stands where it is used. */
function written(lines: readonly Text[], choice: Choice): string {
  const { shown } = choice
  const uses = choose(lines, choice)
  const names = new Map<Type, string>()
  const taken = new Set<string>()
  const comments = new Map<string, string>()
  const leftOut: Type[] = []

  function nameOf(type: Type): string {
    const base = type.name || type.alias || 'T'
    let name = names.get(type) ?? base
    for (let count = 2; !names.has(type) && taken.has(name); count++) name = base + count
    names.set(type, name)
    taken.add(name)
    return name
  }

  /** Members of one name, such as each tool's `page`, often share their comment. */
  function unlessRepeated(member: string, comment: string): string {
    if (comments.get(member) === comment) return ''
    comments.set(member, comment)
    return comment
  }

  function write(text: Text): string {
    let member = ''
    const pieces = text.map((piece) => {
      if (typeof piece === 'string') {
        if (piece.endsWith(':')) member = piece
        if (piece === ',') member = ''
        return member && piece.startsWith('/*') ? unlessRepeated(member, piece) : piece
      }
      if (shown.has(piece)) return uses.get(piece) === 1 ? write(piece.body()) : nameOf(piece)
      leftOut.push(piece)
      return piece.name ? nameOf(piece) : piece.stub
    })
    return pieces.join('')
  }

  const result = lines.map(write)
  for (const [type, name] of names) if (shown.has(type)) result.push(`type ${name}=${write(type.body())}`)
  const example = leftOut.find(({ side }) => side === 'input') ?? leftOut[0]
  if (example)
    result.push(
      `// For a type left out: describe_tool({names:[its tool],path:${JSON.stringify(example.path)}}) or the like`,
    )
  return result.join('\n')
}
