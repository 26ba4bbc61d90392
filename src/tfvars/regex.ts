import * as vm from 'node:vm';
import { errorCode } from '../common/errors';
import { HclError, NotEvaluable } from '../hcl/error';
import { STRING } from '../hcl/types';
import { nullValue, objectValue, stringValue, tupleValue, Value } from '../hcl/value';

/** Terraform's engine, RE2, never backtracks. JavaScript's can do so for ever. */
const TIMEOUT_MILLISECONDS = 1000;

const SPACES = '\\t\\n\\f\\r ';
const POSIX_CLASSES: Record<string, string> = {
  '[:alnum:]': '0-9A-Za-z',
  '[:alpha:]': 'A-Za-z',
  '[:digit:]': '0-9',
  '[:lower:]': 'a-z',
  '[:space:]': `${SPACES}\\v`,
  '[:upper:]': 'A-Z',
  '[:xdigit:]': '0-9A-Fa-f',
};

let timer: { script: vm.Script; context: vm.Context } | undefined;

/** Up to `limit` matches, each in the form that Terraform's `regex` gives. */
export function findMatches(pattern: string, text: string, limit: number): Value[] {
  const expression = translate(pattern);
  const matches: RegExpExecArray[] = [];
  const search = () => {
    let previousEnd = -1;
    for (const match of text.matchAll(expression)) {
      // RE2 skips an empty match that touches the one before.
      if (match[0] || match.index !== previousEnd) matches.push(match);
      if (matches.length === limit) break;
      previousEnd = match.index + match[0].length;
    }
  };
  const backtracks =
    /\)[*+?{]/.test(pattern) || (pattern.match(/[*+?{]/g)?.length ?? 0) > 2 || text.length > 200;
  if (backtracks) withTimeout(search);
  else search();
  return matches.map(matchValue);
}

function withTimeout(search: () => void): void {
  timer ??= { script: new vm.Script('search()'), context: vm.createContext() };
  timer.context.search = search;
  try {
    timer.script.runInContext(timer.context, { timeout: TIMEOUT_MILLISECONDS });
  } catch (error) {
    if (errorCode(error) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT' && (error as Error).name !== 'RangeError')
      throw error;
    throw new NotEvaluable('its regular expression takes too long');
  }
}

function matchValue(match: RegExpExecArray): Value {
  const [whole, ...captures] = match;
  const capture = (text: string | undefined) => (text === undefined ? nullValue(STRING) : stringValue(text));
  const named = Object.entries(match.groups ?? {});
  if (named.length > 0) return objectValue(new Map(named.map(([name, text]) => [name, capture(text)])));
  return captures.length > 0 ? tupleValue(captures.map(capture)) : stringValue(whole);
}

/** Rewrites the common part of RE2's syntax. Unicode mode then refuses whatever else JavaScript would misread. */
function translate(pattern: string): RegExp {
  const unsupported = () =>
    new NotEvaluable("its regular expression uses syntax that only Terraform's engine has");
  const [prefix = '', flags = ''] = /^\(\?([is]+)\)/.exec(pattern) ?? [];
  let inClass = false;
  const tokens = /\\.|\[:\^?\w+:\]|\[\^?\]?|\(\?(?:P<|<?[=!])|\{(?:\d+,)?\d{4}|[\].]/gsu;
  const source = pattern.slice(prefix.length).replace(tokens, (token) => {
    if (token.startsWith('\\')) return translateEscape(token, inClass) ?? raise(unsupported());
    if (token.startsWith('[:')) return (inClass && POSIX_CLASSES[token]) || raise(unsupported());
    if (token.startsWith('[') && token.endsWith(']')) throw unsupported();
    if (token.startsWith('[') || token === ']') inClass = token !== ']';
    else if (inClass) return token;
    else if (token === '.') return flags.includes('s') ? '[^]' : '[^\\n]';
    else if (token === '(?P<') return '(?<';
    else if (token.startsWith('{')) throw unsupported();
    else
      throw new HclError(
        "Terraform's regular expressions have no lookahead or lookbehind.",
        'Rewrite the pattern.',
      );
    return token;
  });
  try {
    return new RegExp(source, flags.includes('i') ? 'giu' : 'gu');
  } catch {
    throw unsupported();
  }
}

function translateEscape(token: string, inClass: boolean): string | undefined {
  const letter = token.slice(1);
  if (/[ -/:-@[-`{-~]/.test(letter)) return `\\x${letter.charCodeAt(0).toString(16)}`;
  if (/[dDwWfnrtvx]/.test(letter)) return token;
  if (inClass) return letter === 's' ? SPACES : undefined;
  return { s: `[${SPACES}]`, S: `[^${SPACES}]`, A: '^', z: '$', b: token, B: token }[letter];
}

function raise(error: Error): never {
  throw error;
}
