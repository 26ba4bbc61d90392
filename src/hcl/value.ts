import DecimalBase from 'decimal.js';
import { NotEvaluable } from './error';
import { MAX_EXPONENT, MAX_NESTING } from './limits';
import { ANY, BOOL, NUMBER, STRING, Type, typeKey, Value } from './types';

/** Terraform's numbers have 512 bits, which hold 154 digits. */
export const Decimal = DecimalBase.clone({ precision: 154 });
export type Decimal = DecimalBase;

export type { Value };

/** The way to a member of a value. */
export type Path = Array<string | number>;

export function nullValue(type = ANY): Value {
  return { type, data: null, size: 1, depth: 0 };
}

export function boolValue(data: boolean): Value {
  return { type: BOOL, data, size: 1, depth: 0 };
}

export function stringValue(text: string): Value {
  return { type: STRING, data: text.normalize(), size: 1 + (text.length >> 4), depth: 0 };
}

export function numberValue(source: DecimalBase.Value): Value {
  const data = new Decimal(source);
  const magnitude = Math.abs(data.e || 0);
  // An exponent this long has already turned the number into zero or infinity.
  if (magnitude > MAX_EXPONENT || (typeof source === 'string' && /e[+-]?0*[1-9]\d{9}/i.test(source)))
    throw new NotEvaluable(`a number's exponent is beyond the limit of ${MAX_EXPONENT}`);
  return { type: NUMBER, data: data.toSignificantDigits(), size: 1 + (magnitude >> 4), depth: 0 };
}

export function tupleValue(items: Value[]): Value {
  return compositeValue({ kind: 'tuple', elements: items.map(({ type }) => type) }, items);
}

export function objectValue(members: Map<string, Value>): Value {
  const attributes = new Map<string, Type>();
  for (const [name, { type }] of members) attributes.set(name, type);
  return compositeValue({ kind: 'object', attributes }, members);
}

export function compositeValue(type: Type, members: Value[] | Map<string, Value>): Value {
  const data = type.kind === 'set' ? inSetOrder(members as Value[]) : members;
  let size = 1;
  let depth = 0;
  data.forEach((member: Value, key: string | number) => {
    size += member.size + (typeof key === 'string' ? key.length >> 4 : 0);
    depth = Math.max(depth, member.depth + 1);
  });
  if (depth > MAX_NESTING) throw new NotEvaluable(`it nests deeper than the limit of ${MAX_NESTING} levels`);
  return { type, data, size, depth };
}

/** A value's members with their indexes or keys, in the order in which Terraform visits them. */
export function membersOf({ data }: Value): Array<[string | number, Value]> {
  if (Array.isArray(data)) return [...data.entries()];
  return data instanceof Map ? [...data].sort(([a], [b]) => compareBytes(a, b)) : [];
}

/** The order of UTF-8 bytes, in which Go sorts. JavaScript's own differs beyond U+FFFF. */
export function compareBytes(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

export function numberText(number: Decimal): string {
  if (!number.isFinite()) return number.isNegative() ? '-Inf' : '+Inf';
  return number.isZero() ? number.valueOf() : number.toFixed();
}

export function equalValues(a: Value, b: Value): boolean {
  if (a.data === null || b.data === null) return a.data === b.data;
  return typeKey(a.type) === typeKey(b.type) && fingerprint(a) === fingerprint(b);
}

/** Equal for equal values of one type. Terraform orders a set of objects or lists by such a text. */
export function fingerprint(value: Value): string {
  const { data, type } = value;
  if (data === null) return '~';
  if (typeof data === 'boolean') return data ? 'T' : 'F';
  if (typeof data === 'string') return JSON.stringify(data);
  if (data instanceof Decimal) return data.toString();
  const members = membersOf(value).map(
    ([key, member]) => `${type.kind === 'map' ? `${JSON.stringify(key)}:` : ''}${fingerprint(member)};`,
  );
  const [open, close] = type.kind === 'map' ? '{}' : 'element' in type ? '[]' : '<>';
  return `${open}${members.join('')}${close}`;
}

function inSetOrder(items: Value[]): Value[] {
  const unique = new Map(items.map((item) => [fingerprint(item), item]));
  return [...unique]
    .sort(([printA, { data: a }], [printB, { data: b }]) => {
      if (typeof a === 'string' && typeof b === 'string') return compareBytes(a, b);
      return a instanceof Decimal && b instanceof Decimal ? a.comparedTo(b) : compareBytes(printA, printB);
    })
    .map(([, item]) => item);
}

export function fromPlain(data: unknown): Value {
  if (typeof data === 'string') return stringValue(data);
  if (typeof data === 'number') return numberValue(data);
  if (typeof data === 'boolean') return boolValue(data);
  if (data === null || data === undefined) return nullValue();
  if (Array.isArray(data)) return tupleValue(data.map(fromPlain));
  return objectValue(
    new Map(Object.entries(data).map(([key, member]) => [key.normalize(), fromPlain(member)])),
  );
}

/** Plain data. An integer that a JavaScript number would round becomes a string of its digits. */
export function toPlain(value: Value): unknown {
  const { data } = value;
  if (Array.isArray(data)) return data.map(toPlain);
  if (data instanceof Map)
    return Object.fromEntries(membersOf(value).map(([key, item]) => [key, toPlain(item)]));
  if (!(data instanceof Decimal)) return data;
  return data.abs().lte(Number.MAX_SAFE_INTEGER) ? data.toNumber() : numberText(data);
}
