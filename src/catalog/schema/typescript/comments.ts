import { stringifyExact } from '../../../base/exact-json.ts'
import { singleSpaced, startOf } from '../../../base/wording.ts'
import type { Schema } from '../../../openapi/schema.ts'

const FILLERS = 'a an the of to for in this that name id'
const TELLING_FORMAT = /^(?:date|time|duration|byte)/

const wordsIn = (text: string): string[] =>
  (
    text
      .replace(/([a-z])([A-Z])/g, '$1 $2')
      .toLowerCase()
      .match(/[\p{L}\d]+/gu) ?? []
  ).map((word) => word.slice(0, 4))

/** Prose on one line, without its markup, and cut after a sentence if that leaves more than `shortest`, else after a word. */
export function oneLine(prose: string, length: number, shortest = length / 3): string {
  const plain = prose
    .slice(0, 4 * length)
    .replace(/\[([^[\]]*)\]\([^()]*\)/g, '$1')
    .replace(/\.?\n\n\s*(?=\S)/g, '. ')
  const line = singleSpaced(plain).trim()
  if (line.length <= length) return line.replace(/\.$/, '')
  const start = startOf(line, length)
  const sentenceEnd = start.lastIndexOf('. ')
  return `${sentenceEnd > shortest ? start.slice(0, sentenceEnd) : start.replace(/ \S*$/, '')}…`
}

/** Without a title that the next sentence repeats, as generators write: `Create Pet`, then `Create a pet in a shop`. */
export function withoutEcho(prose: string): string {
  const [, title, sentence = ''] = /^(.{1,80})\n\n([^.\n]{1,80})[.\n]/.exec(`${prose.slice(0, 200)}\n`) ?? []
  if (!title) return prose
  const said = new Set(wordsIn(sentence))
  return wordsIn(title).every((word) => said.has(word)) ? prose.slice(title.length + 2) : prose
}

/** The words that go without saying in a comment on a part of what is described by `about`. */
export const obviousWords = (about: string): ReadonlySet<string> => new Set(wordsIn(`${about} ${FILLERS}`))

function saysMore(prose: string, name: string, obvious: ReadonlySet<string>): boolean {
  const named = wordsIn(name)
  return wordsIn(prose).some((word) => !obvious.has(word) && !named.includes(word))
}

/** What a member's type does not tell. A description that only repeats its name and `obvious` words is left out. */
export function commentOn(name: string, schema: Schema, obvious: ReadonlySet<string>, length: number): string {
  const { description = '', format = '', minimum, maximum, deprecated } = schema
  const prose = description && length > 0 ? oneLine(description, length) : ''
  // An option that is left out is taken to be off.
  const fallback = (schema.default ?? false) === false ? '' : stringifyExact(schema.default)
  const facts = [
    deprecated && 'deprecated',
    prose && saysMore(prose, name, obvious) && prose,
    TELLING_FORMAT.test(format) && format,
    maximum !== undefined && maximum < 2 ** 31 - 1 && `${minimum ?? ''}..${maximum}`,
    fallback !== '' && fallback.length <= 20 && !/default/i.test(prose) && `default ${fallback}`,
  ].filter(Boolean)
  return facts.length > 0 ? `/*${facts.join('; ').replaceAll('*/', '* /')}*/` : ''
}
