import { type Limits, nameLimit } from '../../base/limits.ts'
import { listWithin } from '../../base/wording.ts'
import { isRead } from '../../openapi/api.ts'
import type { ApiResponse } from '../message.ts'
import type { Signature } from '../signature.ts'
import { cutJson, cutText, type Gap } from './cut.ts'
import { fieldNames } from './field-names.ts'
import { entriesFor, type Fields } from './fields.ts'
import { JsonText } from './json-text.ts'
import { KEPT_MINUTES } from './kept.ts'
import { partOfJson, partOfText } from './part.ts'
import { project } from './project.ts'

const ROOM_FOR_ADVICE = 3000
const MOST_CONTINUATIONS = 3
const PAGING_ARGUMENT =
  /^(?:.*(?:cursor|offset|limit)|(?:next|per|start)?page(?:size|token|number|num|no|index|after|before)?|(?:next|continuation|pagination)token|(?:starting|start)?after|(?:ending)?before|max(?:results|items|count|keys)?|start(?:at|index)?|continue|marker|since|skip|take|top|first|last|size|count|range)$/

export interface TextContext {
  readonly signature: Signature
  readonly limits: Limits
  readonly fields?: Fields
  /** `fields` come from curation, not from the caller. */
  readonly fieldsAreDefault?: boolean
  /** The tool takes `_fields`. */
  readonly offersFields: boolean
  /** The tool changes nothing. By default its method decides. */
  readonly reads?: boolean
  /** Set for a write: keeps its answer, so that a call for a part of it sends nothing. False if it cannot. */
  readonly keep?: (response: ApiResponse) => boolean
}

export const onlyReads = ({ reads, signature }: TextContext): boolean => reads ?? isRead(signature.operation.method)

/** The text with only the wanted fields, and within the limit. What that leaves out is added to `notes`. */
export function fitText(sent: string, response: ApiResponse, context: TextContext, notes: string[]): string {
  const limit = context.limits.resultCharacters
  const fields = response.status < 300 && !context.fields?.whole ? context.fields : undefined
  // A short error is shown whole, whatever part of the expected answer was asked for.
  const part = response.status < 300 || sent.length > limit ? context.fields?.part : undefined
  if (!fields && !part && sent.length <= limit) return sent

  let json = JsonText.from(sent, response.incomplete !== undefined)
  const whole = json?.whole ?? sent
  let text = whole
  if (json && text !== sent) notes.push('The JSON was closed after the last whole element that arrived.')
  if (fields && json) text = pickFields(json, fields, context, notes)
  else if (fields && !context.fieldsAreDefault) notes.push('_fields was not applied: the body is not one JSON value.')
  if (!part && text.length <= limit) return text

  const untrimmed = text === whole ? undefined : json
  if (untrimmed) json = JsonText.from(text)
  const compact = part ? undefined : json?.compact(json.root, limit)
  if (compact !== undefined) return compact

  const room = Math.max(Math.ceil(limit / 2), limit - notes.join('\n').length - ROOM_FOR_ADVICE)
  const paths = text === whole ? [] : (fields?.paths ?? [])
  if (part) {
    if (part.at && !json) notes.push('"at=" was not applied: the body is not one JSON value.')
    const shown = json ? partOfJson(json, part, room, untrimmed) : partOfText(text, part, room)
    notes.push(shown.caption)
    if (shown.gaps.length > 0) notes.push(cutNote(shown.gaps, limit), continuation(shown.gaps, paths))
    return shown.text
  }
  const cut = (json && cutJson(json, room)) ?? cutText(text, room)
  const canReread = context.offersFields && (onlyReads(context) || context.keep?.(response))
  notes.push(cutNote(cut.gaps, limit), ...(canReread ? waysOn(cut.gaps, paths, context) : []))
  if (response.status < 300) notes.push(...advice(canReread ? json : undefined, context))
  return cut.text
}

function cutNote(gaps: readonly Gap[], limit: number): string {
  const phrases = gaps.map(({ phrase }) => phrase)
  return `The result was cut to fit ${nameLimit('resultCharacters', limit)}: ${listWithin(phrases, 600, '; ')}.`
}

function continuation(gaps: readonly Gap[], paths: readonly string[]): string {
  const kept = paths.join().length > 200 ? ['(the same paths)'] : paths
  const calls = gaps.slice(0, MOST_CONTINUATIONS).map(({ next }) => JSON.stringify([...kept, ...entriesFor(next)]))
  return `For the rest, repeat the call with _fields ${listWithin(calls, 700, ' or ')}.`
}

function waysOn(gaps: readonly Gap[], paths: readonly string[], { keep }: TextContext): string[] {
  const within = gaps.some(({ next }) => next.at !== undefined) ? ', in the value that "at=/json/pointer" names' : ''
  return [
    `${continuation(gaps, paths)} "last=N" gives the end instead, and "match=TEXT" the lines or items that hold it${within}.`,
    ...(keep ? [`With any of these the write is not sent again: its answer is kept for ${KEPT_MINUTES} minutes.`] : []),
  ]
}

function pickFields(json: JsonText, fields: Fields, context: TextContext, notes: string[]): string {
  const { text, misses, missedAll } = project(json, fields)
  if (!context.fieldsAreDefault) {
    notes.push(...misses)
    return text
  }
  // A default that does not suit this answer must not empty it.
  if (missedAll) return json.whole
  const remedy = context.offersFields ? ' Pass _fields to choose others, or ["*"] for all.' : ''
  notes.push(`Only this tool's default fields are shown.${remedy}`)
  return text
}

function advice(json: JsonText | undefined, { signature, keep }: TextContext): string[] {
  const paging = signature.arguments
    .filter((argument) => argument.in !== 'path')
    .filter(({ wireName }) => PAGING_ARGUMENT.test(wireName.toLowerCase().replace(/[^a-z]/g, '')))
    .map(({ name }) => name)
  const names = json ? fieldNames(json) : []
  const sentences: string[] = []
  if (paging.length > 0) {
    const warning = 'The next page of this answer would skip what was left out'
    sentences.push(`${warning}, so ask for smaller pages. Paging arguments: ${listWithin(paging, 200)}.`)
  }
  // Paths alone would send a write again.
  const part = keep ? '"offset=0" and ' : ''
  if (names.length > 0) sentences.push(`To fit more, pass _fields with ${part}some of: ${listWithin(names, 800)}.`)
  return sentences
}
