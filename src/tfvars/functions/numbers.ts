import { NotEvaluable } from '../../hcl/error';
import { NUMBER } from '../../hcl/types';
import { Decimal, numberValue, Value } from '../../hcl/value';
import { Functions, integer, items, listValue, number, refuse, text, variadic } from './arguments';

/** Terraform's own limit. */
const MAX_RANGE = 1024;

export const NUMBER_FUNCTIONS: Functions = {
  abs: (value) => numberValue(number(value).abs()),
  // Adding zero takes the sign off a negative zero.
  ceil: (value) => numberValue(number(value).ceil().plus(0)),
  floor: (value) => numberValue(number(value).floor().plus(0)),
  max: variadic((...values) => fold(values, (a, b) => Decimal.max(a, b))),
  min: variadic((...values) => fold(values, (a, b) => Decimal.min(a, b))),
  parseint(value, baseValue) {
    const base = integer(baseValue);
    if (base > 36 && base <= 62) throw new NotEvaluable('it parses a number of a base over 36');
    const [, sign = '', word = ''] = /^([+-]?)([0-9a-z]+)$/i.exec(text(value)) ?? [];
    const digits = [...word].map((digit) => parseInt(digit, 36));
    if (
      value.type.kind !== 'string' ||
      base < 2 ||
      base > 62 ||
      !word ||
      digits.some((digit) => digit >= base)
    ) {
      refuse('parseint() takes the digits of a whole number, as text.');
    }
    const magnitude = digits.reduce((sum, digit) => sum.times(base).plus(digit), new Decimal(0));
    return numberValue(sign === '-' ? magnitude.negated().plus(0) : magnitude);
  },
  range: variadic((first, ...others) => {
    const given = [first, ...others].map((value) => number(value).toNumber());
    const [start = 0, limit = 0, givenStep, surplus] = given.length === 1 ? [0, ...given] : given;
    const step = givenStep ?? (limit < start ? -1 : 1);
    if (![start, limit, step].every(Number.isSafeInteger)) throw new NotEvaluable('its range has fractions');
    const length = Math.ceil((limit - start) / step);
    if (surplus !== undefined || step === 0 || (limit - start) * step < 0 || length > MAX_RANGE) {
      refuse(`range() must reach its limit within ${MAX_RANGE} steps.`);
    }
    return listValue(
      Array.from({ length }, (_, index) => numberValue(start + index * step)),
      NUMBER,
    );
  }),
  signum: (value) => numberValue(Math.sign(integer(value))),
  sum: (values) => fold(items(values), (a, b) => a.plus(b)),
};

function fold(values: Value[], combine: (a: Decimal, b: Decimal) => Decimal): Value {
  if (values.length === 0) refuse('The function needs one number at least.');
  return numberValue(values.map(number).reduce(combine));
}
