import { NotEvaluable } from '../../hcl/error';
import { STRING } from '../../hcl/types';
import { boolValue, numberText, stringValue, Value } from '../../hcl/value';
import { Functions, integer, listOf, listValue, number, refuse, text, variadic } from './arguments';

export const TEXT_FUNCTIONS: Functions = {
  chomp: (value) => stringValue(trimmed(text(value), (sign) => '\r\n'.includes(sign), 'end')),
  endswith: (value, suffix) => boolValue(text(value).endsWith(text(suffix))),
  format: variadic((template, ...values) => stringValue(format(text(template), values))),
  join: variadic((separator, first, ...others) => {
    const parts = [first, ...others].flatMap((list) => listOf(STRING, list));
    return stringValue(parts.map(text).join(text(separator)));
  }),
  lower: (value) => recased(value, 'toLowerCase'),
  split(separator, value) {
    const parts = text(separator) ? text(value).split(text(separator)) : [...text(value)];
    return listValue(parts.map(stringValue), STRING);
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
  trim(value, signs) {
    const unwanted = new Set(text(signs));
    return stringValue(trimmed(text(value), (sign) => unwanted.has(sign)));
  },
  trimprefix(value, prefix) {
    const whole = text(value);
    return stringValue(whole.startsWith(text(prefix)) ? whole.slice(text(prefix).length) : whole);
  },
  trimspace: (value) => stringValue(trimmed(text(value), (sign) => /\p{White_Space}/u.test(sign))),
  trimsuffix(value, suffix) {
    const whole = text(value);
    return stringValue(
      whole.endsWith(text(suffix)) ? whole.slice(0, whole.length - text(suffix).length) : whole,
    );
  },
  upper: (value) => recased(value, 'toUpperCase'),
};

/** Terraform counts what a reader sees as one character. */
export function characters(value: Value): string[] {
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

function trimmed(whole: string, isUnwanted: (sign: string) => boolean, side?: 'end'): string {
  const signs = [...whole];
  let start = 0;
  let end = signs.length;
  while (end > start && isUnwanted(signs[end - 1]!)) end--;
  while (side !== 'end' && start < end && isUnwanted(signs[start]!)) start++;
  return signs.slice(start, end).join('');
}

/** Knows `%s`, `%d` and `%%`, which is what conditions and their messages mostly use. */
function format(template: string, values: Value[]): string {
  const unused = [...values];
  const result = template.replace(/%.?/gs, (verb) => {
    if (verb === '%%') return '%';
    if (verb !== '%s' && verb !== '%d') throw new NotEvaluable('it calls format() with more than %s and %d');
    const value = unused.shift() ?? refuse('format() has too few arguments.');
    if (verb === '%s') return text(value);
    integer(value);
    return numberText(number(value));
  });
  return unused.length > 0 ? refuse('format() has too many arguments.') : result;
}
