/** What a value does with the paths in it. A change to what `pinnedValue` returns replaces users' resources. */
import { Expression, ExpressionOf } from '../../hcl/syntax';
import { referencesOf, walk } from '../../hcl/walk';
import { addressOf, callsIn, Edit, rewrite, templatesIn } from './expressions';

export type HoldsPath = (expression: Expression) => boolean;

const RESTATES_PATH = /^(?:abspath|dirname)$/;
const READS_FILE = /^(?:template)?file/;
const HASHES_FILE = /^file(?:base64)?(?:md5|sha\d+)$/;
const INSERTS_FILE = /^file(?:base64)?$/;
/** Functions that pass a path on whole, or not at all. */
const PASSES_ON = /^(?:abspath|lookup|element|merge|concat|values|coalesce|try|to(?:map|list|set|string))$/;
const PATH_CHARACTER = /[\w./:~@+-]/;
/** Such as `path.cwd` or `abspath(path.module)`. */
const FOLDER_EXPRESSION = /^[\w.()]+$/;

/**
 * `value` as every plan on every machine knows it. A stand-in, such as the file's identity, takes the place
 * of each path, and of what only restates the path or the file: its folder, its absolute form, its digest,
 * its content. `standIns` maps the addresses of the paths' locals to expressions.
 */
export function pinnedValue(value: unknown, standIns: Map<string, string>, holdsPath: HoldsPath): unknown {
  return rewrite(value, (template, text) => [
    ...[...walk(template)].flatMap((part) =>
      part.kind === 'template' ? foldersBeforePaths(part, text, holdsPath) : [],
    ),
    ...callsOnPaths([template], holdsPath).map(({ start, name }) => ({
      start,
      end: start + name.length,
      text: '',
    })),
    ...referencesOf(template).flatMap(({ start, end, names }) => {
      const standIn = standIns.get(addressOf(names));
      return standIn ? { start, end, text: standIn } : [];
    }),
  ]);
}

/** Whether `value` computes with a file's content, for which no identity can stand. */
export function computesWithContent(value: unknown, holdsPath: HoldsPath): boolean {
  const templates = templatesIn(value);
  const interpolated = new Set(
    templates.flatMap((template) => [...walk(template)]).flatMap(interpolationsOf),
  );
  return callsOnPaths(templates, holdsPath).some((call) => {
    const isInsertedWhole = INSERTS_FILE.test(call.name) && interpolated.has(call);
    return !RESTATES_PATH.test(call.name) && !HASHES_FILE.test(call.name) && !isInsertedWhole;
  });
}

/** Whether every path in `value` reaches the provider whole, and Terraform itself reads no file for it. */
export function passesPathsOn(value: unknown, holdsPath: HoldsPath): boolean {
  const mayAlter = (part: Expression) =>
    part.kind === 'call' ? !PASSES_ON.test(part.name) : part.kind === 'for' || part.kind === 'templateFor';
  return !templatesIn(value).some((template) =>
    [...walk(template)].some((part) => mayAlter(part) && holdsPath(part)),
  );
}

function callsOnPaths(templates: Expression[], holdsPath: HoldsPath): Array<ExpressionOf<'call'>> {
  return callsIn(templates).filter(
    ({ name, args: [first] }) =>
      (RESTATES_PATH.test(name) || READS_FILE.test(name)) && first && holdsPath(first),
  );
}

function interpolationsOf(expression: Expression): Expression[] {
  if (expression.kind === 'template') return expression.parts;
  return expression.kind === 'group' ? [expression.inner] : [];
}

/** Removes the likes of `${path.cwd}/` from before each path in a template. */
function foldersBeforePaths({ parts }: ExpressionOf<'template'>, text: string, holdsPath: HoldsPath): Edit[] {
  const interpolations = parts.filter((part) => part.kind !== 'literal');
  const opening = ({ start }: Expression) => start - '${'.length;
  return interpolations.flatMap((path) => {
    const end = opening(path);
    const isBareReference = path.kind === 'traversal' && path.steps.every(({ kind }) => kind === 'attribute');
    if (!isBareReference || text[end - 1] !== '/' || !holdsPath(path)) return [];
    for (let start = end; ;) {
      while (PATH_CHARACTER.test(text.charAt(start - 1))) start--;
      if (text[start - 1] !== '}') return { start, end, text: '' };
      const before = interpolations.find((part) => part.end === start - 1);
      if (!before || holdsPath(before) || !FOLDER_EXPRESSION.test(text.slice(before.start, before.end)))
        return [];
      start = opening(before);
    }
  });
}
