import { transform } from 'sucrase'
import { parse } from 'sucrase/dist/esm/parser/index.js'

/** Models often give code as Markdown. */
const FENCED = /^```\w*(\r?\n.*\n)```$/s
const LONG_INTEGER = /^[1-9][\d_]{15,}$/

/** The script as a JavaScript function, line for line. Throws a `SyntaxError` that has `loc`. */
export function functionOf(code: string): string {
  const source = `(async function () {${FENCED.exec(code.trim())?.[1] ?? code}\n})`
  return withBigInts(transform(source, { transforms: ['typescript'], disableESTransforms: true }).code)
}

/** An integer beyond 2^53 is a BigInt in an answer, so it must be one where the script spells it too. */
function withBigInts(source: string): string {
  if (!/[\d_]{16}/.test(source)) return source
  let written = ''
  let copied = 0
  for (const { start, end } of parse(source, false, false, false).tokens) {
    const text = source.slice(start, end)
    const isInTemplate = source[end] === '`' || source[end] === '$'
    if (!LONG_INTEGER.test(text) || isInTemplate || Number.isSafeInteger(Number(text.replaceAll('_', '')))) continue
    written += `${source.slice(copied, end)}n`
    copied = end
  }
  return written + source.slice(copied)
}
