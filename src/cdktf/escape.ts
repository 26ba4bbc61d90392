import { Fn, Token } from 'cdktf';
import { isObject } from '../common/is-object';

/** How cdktf writes a string's or a number's token into a string. */
export const TOKEN = /(\$\{TfToken\[[\w:.-]+\]\}|-8\.\d{1,17}e\+298)/g;

/** Text and tokens in turn, starting and ending with text. */
export function splitAtTokens(text: string): string[] {
  // Inside a function's string argument, a number's token would turn into its own source text.
  return text
    .split(TOKEN)
    .map((piece, index) =>
      index % 2 === 1 && piece.startsWith('-') ? Token.asString(Token.asAny(Number(piece))) : piece,
    );
}

/**
 * Makes Terraform read `text` as it stands, in a value or a map key.
 *
 * The usual `$${` is not enough: cdktf takes it for the start of an expression and garbles the tokens
 * after it, and a final `$` would escape a token that follows. A lone CR makes Terraform read the rest
 * of a JSON string as text, expressions included.
 */
export function literal(text: string): string {
  return text.replace(/(?:[$%]|\r(?!\n))+\{?/g, (signs: string, offset: number) =>
    /[{\r]/.test(signs) || offset + signs.length === text.length
      ? `\${"${signs.replace('{', '\\u007b').replace(/\r/g, '\\r')}"}`
      : signs,
  );
}

/** Like `literal`, for text that may hold tokens: those stay live and the text around them stays text. */
export function literalAroundTokens(text: string): string {
  return splitAtTokens(text)
    .map((piece, index) => (index % 2 === 1 ? piece : literal(piece)))
    .join('');
}

/** A copy of plain data in which every key and string has gone through `literalAroundTokens`. */
export function asText<Data>(data: Data): Data {
  if (typeof data === 'string') return literalAroundTokens(data) as Data;
  if (Token.isUnresolved(data)) return data;
  if (Array.isArray(data)) return data.map(asText) as Data;
  if (!isObject(data)) return data;
  return Object.fromEntries(Object.entries(data).map(([key, item]) => [asText(key), asText(item)])) as Data;
}

/**
 * The value of a token or of a `${...}` expression, without Terraform's mark "sensitive". One marked value
 * would hide all of a provisioner's output, or a whole trigger. `nonsensitive` alone refuses unmarked ones.
 */
export function unmarked(value: string): string {
  if (Token.isUnresolved(value)) return Token.asString(Fn.nonsensitive(Fn.sensitive(value)));
  return `\${nonsensitive(sensitive(${value.slice(2, -1)}))}`;
}
