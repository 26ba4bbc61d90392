/** Reads the arguments of Terraform's functions, and refuses what Terraform would. */
import { HclError } from '../../hcl/error';
import { converted, need } from '../../hcl/operators';
import { ANY, NUMBER, STRING, Type } from '../../hcl/types';
import { unify } from '../../hcl/unify';
import { compositeValue, Decimal, Value } from '../../hcl/value';

type Implementation = ((...args: Value[]) => Value) & { isVariadic?: boolean };

/** By name. An implementation takes as many arguments as it has parameters, unless it is `variadic`. */
export type Functions = Record<string, Implementation>;

const PLACE = { line: 1 };
export const ROLE = "A function's argument";

export function variadic(implementation: Implementation): Implementation {
  return Object.assign(implementation, { isVariadic: true });
}

export function takes({ length, isVariadic }: Implementation, count: number): boolean {
  return isVariadic ? count >= length : count === length;
}

export function refuse(problem: string): never {
  throw new HclError(problem, 'Correct the condition.');
}

export function as(value: Value, type: Type): Value {
  return converted(value, type, ROLE, PLACE);
}

export function text(value: Value): string {
  return need(value, STRING, ROLE, PLACE) as string;
}

export function number(value: Value): Decimal {
  return need(value, NUMBER, ROLE, PLACE) as Decimal;
}

export function integer(value: Value): number {
  return number(value).isInteger() ? number(value).toNumber() : refuse(`${ROLE} must be a whole number.`);
}

/** The items of anything that converts to a list of `element`. */
export function listOf(element: Type, value: Value): Value[] {
  return need(value, { kind: 'list', element }, ROLE, PLACE) as Value[];
}

/** The items of a list, a tuple or a set, as they are. */
export function items(value: Value): Value[] {
  return Array.isArray(value.data) ? value.data : refuse(`${ROLE} must be a list or a set.`);
}

export function orderedItems(value: Value): Value[] {
  return value.type.kind === 'set' ? refuse(`${ROLE} must be a list, and a set has no order.`) : items(value);
}

export function mapping(value: Value): Map<string, Value> {
  return value.data instanceof Map ? value.data : refuse(`${ROLE} must be a map or an object.`);
}

export function commonType(types: Type[]): Type {
  return unify(types) ?? refuse("A function's arguments must have one type.");
}

export function listValue(members: Value[], element = members[0]?.type ?? ANY): Value {
  return compositeValue({ kind: 'list', element }, members);
}
