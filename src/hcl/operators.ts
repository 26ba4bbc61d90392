import { Operator } from './syntax';
import { boolValue, Decimal, numberValue, Value } from './value';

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
