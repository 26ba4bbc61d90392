import { LOCAL, WiredImage } from './image-uses';

type HoldsPath = (expression: string) => boolean;

const CALL_ON_A_PATH = /\b(abspath|dirname|(?:template)?file\w*)\(/g;
const DIGEST_FUNCTION = /^file(?:base64)?(?:md5|sha\d+)$/;
/** Such as `${path.cwd}/`, right before an interpolation. */
const LEADING_FOLDER = /(?<![\w./:~@+}-])(?:\$\{[\w.()]+\}|[\w./:~@+-])*\/(?=(\$\{[\w.-]+\}))/g;

/**
 * `value` as every plan on every machine knows it. An image's identity stands for its path, and for what
 * only restates the path or the file: its folder, its absolute form, its digest, its content.
 */
export function pinnedValue(value: unknown, images: WiredImage[], holdsPath: HoldsPath): unknown {
  const identityFor = (local: string) => images.find(({ path }) => path.address === local)?.identity.address;
  const pinned = (text: string) =>
    text
      .replace(LEADING_FOLDER, (folder, next: string) => (holdsPath(next) ? '' : folder))
      .replace(CALL_ON_A_PATH, (call, _, at: number, whole: string) =>
        holdsPath(firstArgument(whole, at + call.length)) ? '(' : call,
      )
      .replace(LOCAL, (local) => identityFor(local) ?? local);
  return mapStrings(value, pinned);
}

/** Whether `value` computes with an image's content, for which no identity can stand. */
export function computesWithContent(value: unknown, holdsPath: HoldsPath): boolean {
  if (typeof value === 'object' && value !== null) {
    return Object.values(value).some((member) => computesWithContent(member, holdsPath));
  }
  const text = String(value);
  return [...text.matchAll(CALL_ON_A_PATH)].some(({ 0: call, 1: name = '', index }) => {
    const isInsertedWhole = ['file', 'filebase64'].includes(name) && text.endsWith('${', index);
    const restates = ['abspath', 'dirname'].includes(name) || DIGEST_FUNCTION.test(name) || isInsertedWhole;
    return !restates && holdsPath(firstArgument(text, index + call.length));
  });
}

function firstArgument(text: string, start: number): string {
  let end = start;
  for (let depth = 0; end < text.length; end++) {
    const sign = text.charAt(end);
    if (depth === 0 && ',)'.includes(sign)) break;
    if ('([{'.includes(sign)) depth++;
    if (')]}'.includes(sign)) depth--;
  }
  return text.slice(start, end);
}

function mapStrings(value: unknown, change: (text: string) => string): unknown {
  const json = JSON.stringify(value, (_, item) => (typeof item === 'string' ? change(item) : item));
  return json && JSON.parse(json);
}
