import { ConversionError, convert } from './convert';
import { HclError } from './error';
import { Operator, Span } from './syntax';
import { ANY, describeType, isSequence, NUMBER, STRING, Type } from './types';
import { boolValue, compositeValue, tupleValue, Decimal, numberValue, Value } from './value';

type Place = Pick<Span, 'line'>;
type NumericOperator = Exclude<Operator, '==' | '!=' | '&&' | '||'>;

/** Undefined where the result is no number, as for 0 / 0. */
export function calculate(operator: NumericOperator, a: Decimal, b: Decimal): Value | undefined {
  const result = CALCULATIONS[operator](a, b);
  if (typeof result === 'boolean') return boolValue(result);
  return result.isNaN() ? undefined : numberValue(result);
}

const CALCULATIONS: Record<NumericOperator, (a: Decimal, b: Decimal) => Decimal | boolean> = {
  '+': (a, b) => a.plus(b),
  '-': (a, b) => a.minus(b),
  '*': (a, b) => a.times(b),
  '/': (a, b) => a.dividedBy(b),
  // As Terraform computes it, which gives a zero its sign.
  '%': (a, b) => (b.isZero() ? a : a.minus(b.times(a.dividedBy(b).truncated().plus(0)))),
  '<': (a, b) => a.lt(b),
  '<=': (a, b) => a.lte(b),
  '>': (a, b) => a.gt(b),
  '>=': (a, b) => a.gte(b),
};

export function index({ data, type }: Value, key: Value, node: Place): Value {
  let member: Value | undefined;
  if (data instanceof Map) member = data.get(need(key, STRING, 'A key', node) as string);
  else if (Array.isArray(data) && type.kind !== 'set')
    member = data[(need(key, NUMBER, 'An index', node) as Decimal).toNumber()];
  else fail(`There is no indexing into ${data === null ? 'null' : describeType(type)}.`, node);
  return member ?? fail('The index or key names no item.', node);
}

export function splat(value: Value, each: (item: Value) => Value, node: Place): Value {
  if (!isSequence(value.type)) return tupleValue(value.data === null ? [] : [each(value)]);
  if (value.data === null) fail('A null list has no items to splat.', node);
  const items = (value.data as Value[]).map(each);
  return value.type.kind === 'tuple'
    ? tupleValue(items)
    : compositeValue({ kind: 'list', element: items[0]?.type ?? ANY }, items);
}

/** The data of `value` as a `type` that is not null. `role` names the value in the error. */
export function need(value: Value, type: Type, role: string, node: Place): Value['data'] {
  return converted(value, type, role, node).data ?? fail(`${role} cannot be null.`, node);
}

export function converted(value: Value, type: Type, role: string, node: Place): Value {
  try {
    return convert(value, type);
  } catch (error) {
    if (error instanceof ConversionError) fail(`${role} ${error.message}.`, node);
    throw error;
  }
}

export function fail(problem: string, { line }: Place): never {
  throw new HclError(problem, 'Correct the expression.', line);
}
