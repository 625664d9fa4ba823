// A model's Markdown, as elements made from its tokens. No text is ever parsed as HTML, and nothing is linked or loaded.
import { Lexer, type MarkedToken, type Token } from "marked";
import type { ComponentChild } from "preact";
import { useMemo } from "preact/hooks";

const all = (tokens: Token[] = []) => tokens.map((token) => one(token as MarkedToken));

function one(token: MarkedToken): ComponentChild {
  switch (token.type) {
    case "space":
      return null;
    case "br":
      return <br />;
    case "hr":
      return <hr />;
    case "escape":
      return token.text;
    case "text":
      return token.tokens ? all(token.tokens) : token.raw;
    case "codespan":
      return <code>{token.text}</code>;
    case "code":
      return <pre>{token.text}</pre>;
    case "heading":
      return <h4>{all(token.tokens)}</h4>;
    case "paragraph":
    case "blockquote":
    case "strong":
    case "em":
    case "del": {
      const Tag = token.type === "paragraph" ? "p" : token.type;
      return <Tag>{all(token.tokens)}</Tag>;
    }
    case "list": {
      const items = token.items.map((item, index) => <li key={index}>{all(item.tokens)}</li>);
      return token.ordered ? <ol start={token.start || 1}>{items}</ol> : <ul>{items}</ul>;
    }
    case "table":
      return (
        <table>
          <tbody>{[token.header, ...token.rows].map((row, index) => <tr key={index}>{row.map((cell, column) => <td key={column}>{all(cell.tokens)}</td>)}</tr>)}</tbody>
        </table>
      );
    default:
      return token.raw;
  }
}

export function Markdown({ text }: { text: string }) {
  return useMemo(() => <div class="prose">{all(Lexer.lex(text))}</div>, [text]);
}
