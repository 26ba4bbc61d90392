import { NotEvaluable } from '../../hcl/error';
import { ANY, BOOL, isSequence, STRING, Type, typeKey } from '../../hcl/types';
import { unify } from '../../hcl/unify';
import {
  boolValue,
  compareBytes,
  compositeValue,
  equalValues,
  fingerprint,
  membersOf,
  nullValue,
  numberValue,
  objectValue,
  stringValue,
  tupleValue,
  Value,
} from '../../hcl/value';
import {
  as,
  commonType,
  Functions,
  integer,
  items,
  listOf,
  listValue,
  mapping,
  orderedItems,
  refuse,
  text,
  variadic,
} from './arguments';
import { characters } from './texts';

export const COLLECTION_FUNCTIONS: Functions = {
  alltrue: (values) => boolValue(listOf(BOOL, values).every(({ data }) => data)),
  anytrue: (values) => boolValue(listOf(BOOL, values).some(({ data }) => data)),
  coalesce: variadic((...values) => {
    const type = commonType(values.map((value) => value.type));
    const found = values.find(({ data }) => data !== null && data !== '');
    return found ? as(found, type) : refuse('Every argument of coalesce() is null or empty.');
  }),
  coalescelist: variadic((...lists) => {
    if (lists.some(({ type }) => type.kind === 'any')) throw new NotEvaluable('it gives coalescelist() null');
    if (!lists.every(({ type }) => type.kind === 'list' || type.kind === 'tuple')) {
      refuse('coalescelist() takes lists.');
    }
    const found = lists.find((list) => list.data !== null && items(list).length > 0);
    return found ?? refuse('Every argument of coalescelist() is null or empty.');
  }),
  compact: (values) =>
    listValue(
      listOf(STRING, values).filter(({ data }) => data),
      STRING,
    ),
  concat: variadic((first, ...others) => {
    const lists = [first, ...others];
    const joined = tupleValue(lists.flatMap(orderedItems));
    const type = lists.every(({ type }) => type.kind === 'list') && unify(lists.map(({ type }) => type));
    return type ? as(joined, type) : joined;
  }),
  contains(values, wanted) {
    const candidates = items(values);
    if (wanted.data === null) throw new NotEvaluable('versions of Terraform differ on contains() with null');
    return boolValue(candidates.some((item) => equalValues(item, wanted)));
  },
  distinct(values) {
    const unique = new Map(listOf(ANY, values).map((item) => [fingerprint(item), item]));
    return listValue([...unique.values()], elementOf(as(values, { kind: 'list', element: ANY })));
  },
  element(values, index) {
    if (integer(index) < 0) throw new NotEvaluable('versions of Terraform differ on a negative index');
    const all = orderedItems(values);
    return all[integer(index) % all.length] ?? refuse('element() cannot take from an empty list.');
  },
  flatten: (values) => tupleValue(items(values).flatMap(flattened)),
  index(values, wanted) {
    const all = orderedItems(values);
    if (wanted.data === null) refuse('index() cannot look for null.');
    const position = all.findIndex((item) => equalValues(item, wanted));
    return position < 0 ? refuse('index() does not find the item.') : numberValue(position);
  },
  keys(value) {
    const keys = [...mapping(value).keys()].sort(compareBytes).map(stringValue);
    return value.type.kind === 'map' ? listValue(keys, STRING) : tupleValue(keys);
  },
  length(value) {
    if (typeof value.data === 'string') return numberValue(characters(value).length);
    return numberValue(Array.isArray(value.data) ? value.data.length : mapping(value).size);
  },
  lookup: variadic((value, key, ...fallbacks) => {
    const [fallback, surplus] = fallbacks;
    if (surplus) refuse('lookup() takes three arguments at most.');
    const typed = fallback && value.type.kind === 'map' ? as(fallback, value.type.element) : fallback;
    return mapping(value).get(text(key)) ?? typed ?? refuse('lookup() does not find the key.');
  }),
  merge: variadic((first, ...others) => {
    const values = [first, ...others];
    const members = new Map(values.flatMap((value) => (value.data === null ? [] : [...mapping(value)])));
    const isOneMapType = values.every(
      ({ type }) => type.kind === 'map' && typeKey(type) === typeKey(first.type),
    );
    return isOneMapType ? compositeValue(first.type, members) : objectValue(members);
  }),
  one(values) {
    const [only, second] = items(values);
    return second ? refuse('one() takes one item at most.') : (only ?? nullValue(elementOf(values)));
  },
  reverse: (values) => likeSequence(values, [...items(values)].reverse()),
  setintersection: variadic((first, ...others) =>
    combineSets([first, ...others], (isIn) => isIn.every(Boolean)),
  ),
  setsubtract: (first, second) => combineSets([first, second], ([, isInSecond]) => !isInSecond),
  setunion: variadic((first, ...others) => combineSets([first, ...others], () => true)),
  slice(values, from, to) {
    const all = orderedItems(values);
    const start = integer(from);
    const end = integer(to);
    if (start < 0 || start > end || end > all.length) refuse('The slice lies outside the list.');
    return likeSequence(values, all.slice(start, end));
  },
  sort: (values) => listValue(listOf(STRING, values).map(text).sort(compareBytes).map(stringValue), STRING),
  values(value) {
    mapping(value);
    const values = membersOf(value).map(([, member]) => member);
    return value.type.kind === 'map' ? listValue(values, value.type.element) : tupleValue(values);
  },
};

function elementOf({ type }: Value): Type {
  return 'element' in type ? type.element : ANY;
}

/** A tuple stays one, and a list or a set gives a list. */
function likeSequence(original: Value, members: Value[]): Value {
  return original.type.kind === 'tuple' ? tupleValue(members) : listValue(members, elementOf(original));
}

function flattened(value: Value): Value[] {
  return isSequence(value.type) && value.data !== null ? items(value).flatMap(flattened) : [value];
}

/** `keeps` is told, for an item of any of the sets, which of them hold it. */
function combineSets(values: Value[], keeps: (isIn: boolean[]) => boolean): Value {
  const sets = values.map((value) => as(value, { kind: 'set', element: ANY }));
  // An empty `[]` has no element type to contribute.
  const typed = sets.filter((set) => items(set).length > 0 || elementOf(set).kind !== 'any');
  const type: Type = { kind: 'set', element: typed.length > 0 ? commonType(typed.map(elementOf)) : ANY };
  const contents = sets.map((set) => new Map(items(as(set, type)).map((item) => [fingerprint(item), item])));
  const kept = contents
    .flatMap((content) => [...content])
    .filter(([print]) => keeps(contents.map((content) => content.has(print))))
    .map(([, item]) => item);
  return compositeValue(type, kept);
}
