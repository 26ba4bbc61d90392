import { Token } from 'cdktf';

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
