import {
  describeType,
  isMapping,
  isSequence,
  memberType,
  memberTypes,
  ObjectType,
  ANY,
  Type,
  typeKey,
} from './types';
import { elementTarget, isConvertible, unify } from './unify';
import {
  boolValue,
  compositeValue,
  Decimal,
  membersOf,
  nullValue,
  numberText,
  numberValue,
  objectValue,
  Path,
  stringValue,
  tupleValue,
  Value,
} from './value';

/** A value does not fit a type. The message continues a sentence about the member at `path`, and quotes no value. */
export class ConversionError extends Error {
  constructor(
    message: string,
    readonly path: Path,
  ) {
    super(message);
  }
}

const NUMERIC = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const BOOLS = new Map(Object.entries({ true: true, 1: true, false: false, 0: false }));

/** Converts by Terraform's rules. Attributes that an object type lacks are dropped. */
export function convert(value: Value, to: Type, path: Path = []): Value {
  const { type: from, data } = value;
  if (to.kind === 'any' || from === to) return value;
  if (data === null) {
    if (isConvertible(from, to)) return nullValue(settled(to, from));
  } else if ('element' in to) {
    if (to.kind === 'map' ? isMapping(from) : isSequence(from)) return toCollection(value, to, path);
  } else if (to.kind === 'object') {
    if (data instanceof Map) return toObject(data, to, path);
  } else if (to.kind === 'tuple') {
    if (from.kind === 'tuple') return toTuple(data as Value[], to.elements, path);
  } else {
    const primitive = toPrimitive(data, to);
    if (primitive) return primitive;
  }
  throw new ConversionError(mismatch(from, to), path);
}

function mismatch(from: Type, to: Type): string {
  if (from.kind === 'string' && to.kind === 'number') return 'must be a number, but is text that spells none';
  if (to.kind === 'bool') return `must be true or false, in lower case, but is ${describeType(from)}`;
  // People call what they write in square brackets a list.
  const given = from.kind === 'tuple' ? 'a list' : describeType(from);
  return `must be ${describeType(to)}, but is ${given}`;
}

function toPrimitive(data: Value['data'], { kind }: Type): Value | undefined {
  if (typeof data !== 'string') {
    if (kind !== 'string') return undefined;
    if (data instanceof Decimal) return stringValue(numberText(data));
    return typeof data === 'boolean' ? stringValue(String(data)) : undefined;
  }
  if (kind === 'bool') return BOOLS.has(data) ? boolValue(BOOLS.get(data)!) : undefined;
  if (/^[+-]?[Ii]nf$/.test(data)) return numberValue(data.startsWith('-') ? -Infinity : Infinity);
  return NUMERIC.test(data) ? numberValue(data) : undefined;
}

function toTuple(items: Value[], types: Type[], path: Path): Value {
  if (items.length !== types.length)
    throw new ConversionError(`must have exactly ${types.length} item(s)`, path);
  return tupleValue(items.map((item, index) => convert(item, types[index]!, [...path, index])));
}

function toObject(given: Map<string, Value>, to: ObjectType, path: Path): Value {
  const missing = [...to.attributes.keys()].filter((name) => !given.has(name) && !to.optional?.has(name));
  if (missing.length > 0) {
    const names = missing.map((name) => `"${name}"`).join(', ');
    throw new ConversionError(`lacks the attribute${missing.length > 1 ? 's' : ''} ${names}`, path);
  }
  const members = new Map<string, Value>();
  for (const [name, type] of to.attributes) {
    members.set(name, convert(given.get(name) ?? nullValue(), type, [...path, name]));
  }
  return objectValue(members);
}

function toCollection(value: Value, to: Extract<Type, { element: Type }>, path: Path): Value {
  const mixed = () => new ConversionError('must hold items of one type', path);
  const convertAll = (members: Array<[string | number, Value]>, type: Type | undefined) => {
    if (!type) throw mixed();
    return members.map(([step, member]) => [step, convert(member, type, [...path, step])] as [string, Value]);
  };
  const target = elementTarget(value.type, to);
  let members = convertAll(membersOf(value), target);
  if (members.length === 0 && !isConvertible(value.type, to)) throw mixed();

  // An `any` deeper down can still leave the members with different types.
  const unifiesAgain =
    to.kind === 'map'
      ? 'element' in target! || target!.kind === 'object'
      : to.kind === 'list' && value.type.kind === 'tuple';
  if (unifiesAgain && members.length > 1)
    members = convertAll(members, unify(members.map(([, { type }]) => type)));

  const types = members.map(([, { type }]) => type).filter(({ kind }) => kind !== 'any');
  const element = types[0] ?? settled(target!, ANY);
  if (types.some((type) => typeKey(type) !== typeKey(element))) throw mixed();
  const typed = members.map(([key, member]): [string, Value] => [
    key,
    member.data === null ? nullValue(element) : member,
  ]);
  return compositeValue(
    { kind: to.kind, element },
    to.kind === 'map' ? new Map(typed) : typed.map(([, item]) => item),
  );
}

/** A declared type as a value has it: nothing is optional, and `from` fills in for `any` where it can. */
function settled(to: Type, from: Type): Type {
  if (to.kind === 'any') return from;
  const member = (type: Type, step: string | number) => settled(type, memberType(from, step) ?? ANY);
  if ('element' in to)
    return { kind: to.kind, element: settled(to.element, unify(memberTypes(from)) ?? ANY) };
  if (to.kind === 'tuple') return { kind: 'tuple', elements: to.elements.map(member) };
  if (to.kind !== 'object') return to;
  return {
    kind: 'object',
    attributes: new Map([...to.attributes].map(([name, type]) => [name, member(type, name)])),
  };
}

/** Fills omitted and null attributes with the defaults of `optional(type, default)`, outermost first. */
export function withDefaults(value: Value, type: Type): Value {
  const { data } = value;
  const fill = (member: Value, step: string | number) => withDefaults(member, memberType(type, step) ?? ANY);
  if (!hasDefaults(type)) return value;
  if (Array.isArray(data)) return tupleValue(data.map(fill));
  if (!(data instanceof Map)) return value;
  const members = new Map(data);
  for (const [name, fallback] of (type as ObjectType).optional ?? []) {
    if (fallback && (members.get(name)?.data ?? null) === null) members.set(name, fallback);
  }
  return objectValue(new Map([...members].map(([name, member]) => [name, fill(member, name)])));
}

function hasDefaults(type: Type): boolean {
  return (
    [...((type as ObjectType).optional?.values() ?? [])].some(Boolean) || memberTypes(type).some(hasDefaults)
  );
}
