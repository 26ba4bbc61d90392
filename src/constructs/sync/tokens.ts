import { hash } from 'node:crypto';
import { Fn, ITerraformIterator, ref, Token, Tokenization } from 'cdktf';
import { Construct } from 'constructs';
import { isObject } from '../../common/is-object';
import { splitAtTokens, TOKEN, unmarked } from '../../cdktf/escape';
import { resolveTokens } from '../../cdktf/hcl-output';

/** A copy of options in which tokens are strings. An iterator's `value`, for one, is an object. */
export function withStringTokens<T>(data: T): T {
  if (Tokenization.isResolvable(data)) return Token.asString(data) as T;
  if (Array.isArray(data)) return data.map(withStringTokens) as T;
  // Anything else that a class made, such as a Target or a resource, stays itself.
  if (!isObject(data)) return data;
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, withStringTokens(value)])) as T;
}

export function tokensIn(text: string): string[] {
  return splitAtTokens(text).filter((_, index) => index % 2 === 1);
}

/** The text between the tokens, with a NUL for each of those. */
export function textAroundTokens(text: string): string {
  return splitAtTokens(text)
    .filter((_, index) => index % 2 === 0)
    .join('\0');
}

/** What is left in a string of a list's or a map's token, which cannot be resolved there. */
export function hasCollectionToken(text: string): boolean {
  return /[#&]\{TfToken\[/.test(text);
}

export function hasTokens(text: string): boolean {
  return text.search(TOKEN) >= 0;
}

/** The text if it is known at synth. */
export function known(text: string | undefined): string | undefined {
  return text === undefined || hasTokens(text) ? undefined : text;
}

/** An attribute of a block, or of its instance for the current element of `forEach`. */
export function attributeOf(address: string, name: string, forEach?: ITerraformIterator): string {
  return Token.asString(ref(`${address}${forEach ? '[each.key]' : ''}.${name}`));
}

export function usesIterator(scope: Construct, text: string): boolean {
  return /\beach\.(key|value)\b/.test(`${resolveTokens(scope, text)}`);
}

/** Changes with the text, without showing the values of its tokens. */
export function fingerprint(text: string): string {
  const pieces = splitAtTokens(text).map((piece, index) =>
    index % 2 === 1 ? Fn.sha256(piece) : hash('sha256', piece),
  );
  return pieces.length === 1 ? pieces[0]! : unmarked(Fn.sha256(Fn.join('', pieces)));
}
