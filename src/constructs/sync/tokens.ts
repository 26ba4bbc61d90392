import { Fn, ITerraformIterator, ref, Token, Tokenization } from 'cdktf';
import { Construct } from 'constructs';
import { literalAroundTokens, splitAtTokens, TOKEN } from '../../cdktf/escape';
import { resolveTokens } from '../../cdktf/hcl-output';

/** A copy of options in which tokens are strings. An iterator's `value`, for one, is an object. */
export function withStringTokens<T>(data: T): T {
  if (Tokenization.isResolvable(data)) return Token.asString(data) as T;
  if (Array.isArray(data)) return data.map(withStringTokens) as T;
  // Anything else that a class made, such as a Target or a resource, stays itself.
  if (typeof data !== 'object' || data?.constructor?.name !== 'Object') return data;
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, withStringTokens(value)])) as T;
}

export function tokensIn(text: string): string[] {
  return splitAtTokens(text).filter((_, index) => index % 2 === 1);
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

/** A copy of plain data that is ready for the configuration. */
export function templates<T>(data: T): T {
  return JSON.parse(JSON.stringify(data), (_, value) =>
    typeof value === 'string' ? literalAroundTokens(value) : value,
  );
}

/** An attribute of a block, or of its instance for the current element of `forEach`. */
export function attributeOf(address: string, name: string, forEach?: ITerraformIterator): string {
  return Token.asString(ref(`${address}${forEach ? '[each.key]' : ''}.${name}`));
}

export function forEachExpression(iterator: ITerraformIterator): unknown {
  return (iterator as unknown as { _getForEachExpression(): unknown })._getForEachExpression();
}

export function usesIterator(scope: Construct, text: string): boolean {
  return /\beach\.(key|value)\b/.test(`${resolveTokens(scope, text)}`);
}

/** One sensitive value would hide all of a provisioner's output, or a whole trigger. */
export function unmarked(token: string): string {
  return Token.asString(Fn.nonsensitive(Fn.sensitive(token)));
}

/** Changes with the text, without showing the values of its tokens. */
export function fingerprint(text: string): string {
  const { hash } = require('node:crypto') as typeof import('node:crypto');
  const pieces = splitAtTokens(text).map((piece, index) =>
    index % 2 === 1 ? Fn.sha256(piece) : hash('sha256', piece),
  );
  return pieces.length === 1 ? pieces[0]! : unmarked(Fn.sha256(Fn.join('', pieces)));
}
