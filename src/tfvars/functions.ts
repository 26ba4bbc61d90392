// The Terraform functions that validation blocks commonly use. Where one could differ from Terraform's,
// it throws `NotEvaluable` and does not guess.
import { HclError, NotEvaluable } from '../hcl/error';
import { attempt } from '../hcl/evaluate';
import { converted, need } from '../hcl/operators';
import { ANY, BOOL, isSequence, NUMBER, STRING, Type } from '../hcl/types';
import {
  boolValue,
  compositeValue,
  Decimal,
  equalValues,
  fingerprint,
  membersOf,
  numberValue,
  stringValue,
  tupleValue,
  Value,
} from '../hcl/value';
import { findMatches } from './regex';

const PLACE = { line: 1 };
const ROLE = "A function's argument";

const as = (value: Value, type: Type) => converted(value, type, ROLE, PLACE);
const text = (value: Value) => need(value, STRING, ROLE, PLACE) as string;
const number = (value: Value) => need(value, NUMBER, ROLE, PLACE) as Decimal;
const listOf = (element: Type, value: Value) =>
  need(value, { kind: 'list', element }, ROLE, PLACE) as Value[];
const list = (items: Value[], element = items[0]?.type ?? ANY) =>
  compositeValue({ kind: 'list', element }, items);

function refuse(problem: string): never {
  throw new HclError(problem, 'Correct the condition.');
}

function integer(value: Value): number {
  return number(value).isInteger() ? number(value).toNumber() : refuse(`${ROLE} must be a whole number.`);
}

function mapping(value: Value): Map<string, Value> {
  return value.data instanceof Map ? value.data : refuse(`${ROLE} must be a map or an object.`);
}

/** Terraform counts what a reader sees as one character. */
function characters(value: Value): string[] {
  const string = text(value);
  if (/^[\n -~]*$/.test(string)) return [...string];
  // Node 20's segmenter takes quadratic time.
  if (string.length > 10_000) throw new NotEvaluable('it counts the characters of a long text');
  return Array.from(new Intl.Segmenter().segment(string), ({ segment }) => segment);
}

function recased(value: Value, method: 'toLowerCase' | 'toUpperCase'): Value {
  const changed = [...text(value)].map((character) => character[method]());
  if (changed.some((character) => [...character].length > 1))
    throw new NotEvaluable('it changes the case of a special letter');
  return stringValue(changed.join(''));
}

function ipv4Network(prefix: Value): { base: number; size: number } {
  if (text(prefix).includes(':')) throw new NotEvaluable('it computes with an IPv6 address');
  const [bits = NaN, ...octets] = (/^(\d+)\.(\d+)\.(\d+)\.(\d+)\/(\d+)$/.exec(text(prefix))?.slice(1) ?? [])
    .map(Number)
    .reverse();
  if (!(bits <= 32) || octets.some((octet) => octet > 255))
    refuse(`${ROLE} must be an address in CIDR notation.`);
  const address = octets.reduceRight((sum, octet) => sum * 256 + octet, 0);
  const size = 2 ** (32 - bits);
  return { base: address - (address % size), size };
}

const dotted = (address: number) =>
  stringValue([24, 16, 8, 0].map((shift) => (address >>> shift) & 255).join('.'));

/** A function's number of parameters is its arity. */
const FUNCTIONS: Record<string, (...args: Value[]) => Value> = {
  abs: (value) => numberValue(number(value).abs()),
  alltrue: (values) => boolValue(listOf(BOOL, values).every(({ data }) => data)),
  anytrue: (values) => boolValue(listOf(BOOL, values).some(({ data }) => data)),
  ceil: (value) => numberValue(number(value).ceil().plus(0)),
  cidrhost(prefix, host) {
    const [{ base, size }, offset] = [ipv4Network(prefix), integer(host)];
    if (offset >= size || offset < -size) refuse('The network has no host of that number.');
    return dotted(base + (offset < 0 ? size + offset : offset));
  },
  cidrnetmask: (prefix) => dotted(2 ** 32 - ipv4Network(prefix).size),
  contains(values, wanted) {
    if (!Array.isArray(values.data)) refuse(`${ROLE} must be a list or a set.`);
    if (wanted.data === null) throw new NotEvaluable('versions of Terraform differ on contains() with null');
    return boolValue(values.data.some((item) => equalValues(item, wanted)));
  },
  distinct: (values) =>
    list([...new Map(listOf(ANY, values).map((item) => [fingerprint(item), item])).values()]),
  endswith: (value, suffix) => boolValue(text(value).endsWith(text(suffix))),
  floor: (value) => numberValue(number(value).floor().plus(0)),
  join: (separator, values) => stringValue(listOf(STRING, values).map(text).join(text(separator))),
  keys(value) {
    const keys = mapping(value) && membersOf(value).map(([key]) => stringValue(key as string));
    return value.type.kind === 'map' ? list(keys, STRING) : tupleValue(keys);
  },
  length(value) {
    if (typeof value.data === 'string') return numberValue(characters(value).length);
    return numberValue(
      isSequence(value.type) && value.data ? (value.data as Value[]).length : mapping(value).size,
    );
  },
  lookup: (value, key, fallback) =>
    mapping(value).get(text(key)) ??
    (value.type.kind === 'map' ? as(fallback, value.type.element) : fallback),
  lower: (value) => recased(value, 'toLowerCase'),
  regex: (pattern, value) =>
    findMatches(text(pattern), text(value), 1)[0] ?? refuse('The pattern does not match.'),
  regexall: (pattern, value) => list(findMatches(text(pattern), text(value), Infinity)),
  split(separator, value) {
    const parts = text(separator) ? text(value).split(text(separator)) : [...text(value)];
    return list(parts.map(stringValue), STRING);
  },
  startswith: (value, prefix) => boolValue(text(value).startsWith(text(prefix))),
  strcontains: (value, part) => boolValue(text(value).includes(text(part))),
  substr(value, offset, length) {
    const all = characters(value);
    if (integer(offset) < 0 && integer(length) === 0)
      throw new NotEvaluable('it takes an empty substring from the end');
    return stringValue(
      all
        .slice(integer(offset))
        .slice(0, integer(length) < 0 ? undefined : integer(length))
        .join(''),
    );
  },
  tobool: (value) => as(value, BOOL),
  tolist: (value) => as(value, { kind: 'list', element: ANY }),
  tonumber: (value) => as(value, NUMBER),
  toset: (value) => as(value, { kind: 'set', element: ANY }),
  tostring: (value) => as(value, STRING),
  trimspace: (value) => stringValue(text(value).trim()),
  upper: (value) => recased(value, 'toUpperCase'),
  values(value) {
    const values = mapping(value) && membersOf(value).map(([, member]) => member);
    return value.type.kind === 'map' ? list(values, value.type.element) : tupleValue(values);
  },
};

export function callFunction(name: string, args: Array<() => Value>): Value {
  if (name === 'can' && args.length === 1) return boolValue(!(attempt(args[0]!) instanceof HclError));
  if (name === 'try') {
    for (const argument of args) {
      const outcome = attempt(argument);
      if (!(outcome instanceof HclError)) return outcome;
    }
    refuse('No argument of try() succeeds.');
  }
  const implementation = Object.hasOwn(FUNCTIONS, name) ? FUNCTIONS[name] : undefined;
  if (implementation?.length !== args.length) throw new NotEvaluable(`it calls ${name}()`);
  return implementation(...args.map((argument) => argument()));
}
