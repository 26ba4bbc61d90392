/** The vocabulary of the tables that say which keys and values cloud-init takes. */

export type Shape = ScalarShape | ListShape | MappingShape | TypedShape | EitherShape | { kind: 'anything' };

export type ScalarShape =
  | { kind: 'text'; isStrict?: boolean; form?: Form }
  | { kind: 'boolean'; isStrict?: boolean }
  | { kind: 'choice'; values: string[]; isOpen?: boolean }
  | { kind: 'number' | 'mode' | 'null' };

export interface Form {
  readonly pattern: RegExp;
  readonly described: string;
}

export interface ListShape {
  readonly kind: 'list';
  readonly item: Shape;
  /** Whether cloud-init makes a list of a single value, although its schema does not allow one. */
  readonly toleratesOne?: boolean;
}

export interface MappingOptions {
  /** Each entry is a key, or several with spaces between them of which one is enough. */
  readonly required?: string[];
  /** The shape under keys that the table does not name. Without it, they are unknown keys. */
  readonly others?: Shape;
  /** Keys that still work, each with the key that replaces it, or else with nothing. */
  readonly deprecated?: Record<string, string>;
  /** What to do about keys that people expect here. */
  readonly advice?: Record<string, string>;
}

export interface MappingShape {
  readonly kind: 'mapping';
  readonly keys: ReadonlyMap<string, Shape>;
  readonly required: string[][];
  readonly others?: Shape;
  readonly deprecated: ReadonlyMap<string, string>;
  readonly advice: ReadonlyMap<string, string>;
}

/** A mapping whose `type` decides its other keys. */
export interface TypedShape {
  readonly kind: 'typed';
  readonly variants: ReadonlyMap<string, MappingShape>;
  /** The types that people mean by other words. */
  readonly synonyms: ReadonlyMap<string, string>;
  readonly defaultType?: string;
}

export interface EitherShape {
  readonly kind: 'either';
  readonly options: Shape[];
}

/** Keys that have the same shape share an entry, with spaces between them. */
export type Keys = Record<string, Shape>;

export const anything: Shape = { kind: 'anything' };
export const empty: Shape = { kind: 'null' };
export const number: Shape = { kind: 'number' };
export const mode: Shape = { kind: 'mode' };
export const text: Shape = { kind: 'text' };
/** Text for which cloud-init takes no number in its place. */
export const strictText: Shape = { kind: 'text', isStrict: true };
export const flag: Shape = { kind: 'boolean' };
/** A boolean in whose place any text counts as true, even "false". */
export const strictFlag: Shape = { kind: 'boolean', isStrict: true };
export const texts = list(text);
export const textsOrOne: Shape = { kind: 'list', item: text, toleratesOne: true };
export const anyMapping = mapOf(anything);

/** Text that should have a form. Some guests take others too. */
export function textLike(pattern: RegExp, described: string): Shape {
  return { kind: 'text', form: { pattern, described } };
}

export function choice(values: string): Shape {
  return { kind: 'choice', values: values.split(' ') };
}

/** Values to which versions or distributions add others. */
export function usually(values: string): Shape {
  return { kind: 'choice', values: values.split(' '), isOpen: true };
}

export function list(item: Shape): ListShape {
  return { kind: 'list', item };
}

export function either(...options: Shape[]): Shape {
  return { kind: 'either', options };
}

export function mapping(keys: Keys, options: MappingOptions = {}): MappingShape {
  return {
    kind: 'mapping',
    keys: byName(keys),
    required: (options.required ?? []).map((names) => names.split(' ')),
    others: options.others,
    deprecated: byName(options.deprecated),
    advice: byName(options.advice),
  };
}

/** A mapping whose keys are the user's own names. */
export function mapOf(others: Shape): MappingShape {
  return mapping({}, { others });
}

export function byType(
  variants: Record<string, MappingShape>,
  options: { synonyms?: Record<string, string>; defaultType?: string } = {},
): Shape {
  return {
    kind: 'typed',
    variants: byName(variants),
    synonyms: byName(options.synonyms),
    defaultType: options.defaultType,
  };
}

/** For `deprecated`: each of these keys may also be spelt with hyphens. */
export function hyphenated(keys: string): Record<string, string> {
  return Object.fromEntries(keys.split(' ').map((key) => [key.replaceAll('_', '-'), key]));
}

function byName<Value>(table: Record<string, Value> = {}): Map<string, Value> {
  return new Map(
    Object.entries(table).flatMap(([names, value]) => names.split(' ').map((name) => [name, value] as const)),
  );
}
