import { RE2JS, RE2JSSyntaxException } from 're2js';
import { HclError, NotEvaluable } from '../../hcl/error';
import { MAX_WORK } from '../../hcl/limits';
import { STRING } from '../../hcl/types';
import { nullValue, objectValue, stringValue, tupleValue, Value } from '../../hcl/value';
import { Functions, listValue, refuse, text } from './arguments';

interface Match {
  readonly start: number;
  readonly end: number;
  /** The whole match, and then each group. */
  readonly groups: Array<string | null>;
}

export const REGEX_FUNCTIONS: Functions = {
  regex(pattern, value) {
    const expression = compile(text(pattern));
    const toValue = matchReader(expression);
    const [first] = matchesIn(text(value), expression);
    return first ? toValue(first) : refuse('The pattern does not match.');
  },
  regexall(pattern, value) {
    const expression = compile(text(pattern));
    return listValue(Array.from(matchesIn(text(value), expression), matchReader(expression)));
  },
  replace(value, search, replacement) {
    const whole = text(value);
    const wanted = text(search);
    const inserted = text(replacement);
    const isPattern = wanted.length > 1 && wanted.startsWith('/') && wanted.endsWith('/');
    if (isPattern && inserted.includes('$')) throw new NotEvaluable('its replacement refers to a group');
    const matches = [...matchesIn(whole, compile(isPattern ? wanted.slice(1, -1) : RE2JS.quote(wanted)))];
    if (matches.length * inserted.length > MAX_WORK) throw new NotEvaluable('its replacement is too long');
    const between = [...matches, undefined].map((match, index) =>
      whole.slice(matches[index - 1]?.end, match?.start),
    );
    return stringValue(between.join(inserted));
  },
};

/** A condition in a `for` meets the same pattern for each item. */
const compiled = new Map<string, RE2JS>();

function compile(pattern: string): RE2JS {
  try {
    if (!compiled.has(pattern)) compiled.set(pattern, RE2JS.compile(pattern));
    return compiled.get(pattern)!;
  } catch (error) {
    if (!(error instanceof RE2JSSyntaxException)) throw error;
    const problem = /\(\?<?[=!]/.test(pattern)
      ? "Terraform's regular expressions have no lookahead or lookbehind."
      : `The regular expression is invalid: ${error.getDescription()}.`;
    throw new HclError(problem, 'Rewrite the pattern.');
  }
}

function* matchesIn(whole: string, expression: RE2JS): Generator<Match> {
  const matcher = expression.matcher(whole);
  let previousEnd = -1;
  while (matcher.find()) {
    const start = matcher.start();
    const end = matcher.end();
    // Go skips an empty match that touches the one before, and never starts inside a character.
    if (start === end && (start === previousEnd || (whole.codePointAt(start - 1) ?? 0) > 0xffff)) continue;
    previousEnd = end;
    const groups = Array.from({ length: expression.groupCount() + 1 }, (_, index) => matcher.group(index));
    yield { start, end, groups };
  }
}

/** A match is a string, a tuple of its groups, or an object of its named groups. */
function matchReader(expression: RE2JS): (match: Match) => Value {
  const names = Object.entries<number>(expression.namedGroups());
  if (names.length > 0 && names.length < expression.groupCount()) {
    refuse('A pattern cannot have both named and unnamed groups.');
  }
  return ({ groups }) => {
    const values = groups.map((group) => (group === null ? nullValue(STRING) : stringValue(group)));
    if (names.length > 0) return objectValue(new Map(names.map(([name, index]) => [name, values[index]!])));
    return values.length > 1 ? tupleValue(values.slice(1)) : values[0]!;
  };
}
