/** Reads and rewrites the expressions in values of Terraform's JSON syntax, in which every string is a template. */
import { HclError } from '../../hcl/error';
import { parseTemplate } from '../../hcl/parse';
import { Expression, ExpressionOf } from '../../hcl/syntax';
import { referencesOf, walk } from '../../hcl/walk';

export interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** The parsed strings and keys of `value`. Plain text is left out, and so is what Terraform will refuse anyway. */
export function templatesIn(value: unknown): Expression[] {
  if (typeof value === 'object' && value !== null) return Object.entries(value).flat().flatMap(templatesIn);
  if (typeof value !== 'string' || !(value.includes('${') || value.includes('%{'))) return [];
  try {
    return [parseTemplate(value)];
  } catch (error) {
    if (error instanceof HclError) return [];
    throw error;
  }
}

/** Each reference as its names, such as `['local', 'image']`. */
export function referencesIn(templates: Expression[]): string[][] {
  return templates.flatMap(referencesOf).map(({ names }) => names);
}

export function callsIn(templates: Expression[]): Array<ExpressionOf<'call'>> {
  return templates.flatMap((template) => [...walk(template)]).filter((part) => part.kind === 'call');
}

/** A copy of `value` with edits in its strings. The edits of one string must not overlap. */
export function rewrite(value: unknown, editsOf: (template: Expression, text: string) => Edit[]): unknown {
  const edited = (text: string) =>
    templatesIn(text)
      .flatMap((template) => editsOf(template, text))
      .sort((a, b) => b.start - a.start)
      .reduce((result, edit) => result.slice(0, edit.start) + edit.text + result.slice(edit.end), text);
  const json = JSON.stringify(value, (_, item) => (typeof item === 'string' ? edited(item) : item));
  return json && JSON.parse(json);
}

/** The address of the block that a reference names, such as `data.http.sums` for one of its attributes. */
export function addressOf(names: string[]): string {
  return names.slice(0, names[0] === 'data' || names[0] === 'ephemeral' ? 3 : 2).join('.');
}
