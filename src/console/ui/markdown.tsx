import { Lexer, type MarkedToken, type Token } from 'marked'
import type { ComponentChildren } from 'preact'
import { useMemo } from 'preact/hooks'

// OpenAPI's descriptions are Markdown. Only these elements are ever made from one: its HTML stays text, and it loads no
// image.

const draw = (tokens: readonly Token[] | undefined, links: boolean): ComponentChildren =>
  tokens?.map((token) => drawOne(token as MarkedToken, links))

function drawOne(token: MarkedToken, links: boolean): ComponentChildren {
  const inner = 'tokens' in token ? draw(token.tokens, links) : undefined
  switch (token.type) {
    case 'paragraph':
      return <p>{inner}</p>
    case 'heading':
      return (
        <p>
          <b>{inner}</b>
        </p>
      )
    case 'list': {
      const items = token.items.map((item, at) => <li key={at}>{draw(item.tokens, links)}</li>)
      return token.ordered ? <ol start={token.start || 1}>{items}</ol> : <ul>{items}</ul>
    }
    case 'code':
      return <pre>{token.text}</pre>
    case 'table':
      return <pre>{token.raw}</pre>
    case 'codespan':
      return <code>{token.text}</code>
    case 'strong':
      return <b>{inner}</b>
    case 'em':
      return <em>{inner}</em>
    case 'del':
      return <del>{inner}</del>
    case 'br':
      return <br />
    case 'link':
      if (!links || !/^https?:\/\//i.test(token.href)) return inner
      return (
        <a href={token.href} target="_blank" rel="noreferrer">
          {inner}
        </a>
      )
    default:
      return inner ?? ('text' in token ? token.text : null)
  }
}

export function Markdown({ text }: { text: string }) {
  return <div class="markdown">{useMemo(() => draw(Lexer.lex(text), true), [text])}</div>
}

/** Most lines have none, and the lexer is slow to start. */
const MARKUP = /[`*_~[<&\\]/
const CUT_LINK = /\[([^[\]]*)(?:\]\([^()]*)?…$/

/** One line, perhaps cut short, with no links, so that it can stand inside one. */
export function MarkdownLine({ text }: { text: string }) {
  const drawn = () => (MARKUP.test(text) ? draw(Lexer.lexInline(text.replace(CUT_LINK, '$1…')), false) : text)
  return <>{useMemo(drawn, [text])}</>
}
