import { UserError } from '../../common/errors';

const MAX_DEPTH = 64;

/** Text that no version of YAML reads as anything else, unless it is a keyword. */
const PLAIN = /^[a-z_/][\w./@+=-]*( [\w./@+=-]+)*$/i;
const KEYWORD = /^(y|n|yes|no|on|off|true|false|null)$/i;
/** What YAML 1.1 forbids in a file or takes for a line break. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\u2028\u2029\ufeff\ufffe\uffff]/gu;

/**
 * Writes `value` so that YAML 1.1 and 1.2 both read it back. The output never varies with a library's
 * version, because a changed byte of user data makes a guest run its first boot again.
 */
export function writeYaml(value: unknown): string {
  return `${writeLines(value, 0).join('\n')}\n`;
}

export function checkDepth(depth: number): void {
  if (depth > MAX_DEPTH) throw new UserError(`The object is circular or over ${MAX_DEPTH} levels deep.`);
}

function writeLines(value: unknown, depth: number): string[] {
  checkDepth(depth);
  const indented = (lines: string[]) => lines.map((line) => line && `  ${line}`);
  if (Array.isArray(value) && value.length > 0) {
    return Array.from(value).flatMap((item) => {
      const [first, ...rest] = writeLines(item, depth + 1);
      return [`- ${first}`, ...indented(rest)];
    });
  }
  if (!isCollection(value)) return typeof value === 'string' ? writeString(value) : [writeScalar(value)];
  return definedEntries(value).flatMap(([name, member]) => {
    const key = writeOneLine(name);
    // YAML limits a key without a question mark to 1024 characters.
    const isLong = key.length > 1000;
    const explicitKey = isLong ? [`? ${key}`] : [];
    const start = isLong ? ':' : `${key}:`;
    const lines = writeLines(member, depth + 1);
    if (isCollection(member)) return [...explicitKey, start, ...indented(lines)];
    return [...explicitKey, `${start} ${lines[0]}`, ...indented(lines.slice(1))];
  });
}

function isCollection(value: unknown): value is object {
  return Array.isArray(value) ? value.length > 0 : isPlainObject(value) && definedEntries(value).length > 0;
}

/** Unlike `isObject`, it takes the instances of a user's own classes too, and no Date, Map or Buffer. */
export function isPlainObject(value: unknown): value is object {
  return Object.prototype.toString.call(value) === '[object Object]';
}

function definedEntries(value: object): Array<[string, unknown]> {
  return Object.entries(value).filter(([, member]) => member !== undefined);
}

function writeScalar(value: unknown): string {
  if (value === null || value === undefined) return 'null';
  if (typeof value === 'boolean' || typeof value === 'bigint') return String(value);
  if (Array.isArray(value)) return '[]';
  if (isPlainObject(value)) return '{}';
  // YAML 1.1 wants a point before an exponent.
  if (Number.isFinite(value)) return String(value).replace(/^(-?\d+)e/, '$1.0e');
  const kind = typeof value === 'number' ? value : Object.prototype.toString.call(value).slice(8, -1);
  throw new UserError(
    `${kind} cannot be written as YAML. Use objects, arrays, strings, numbers and booleans.`,
  );
}

/** Lines stay lines where that is exact, so that a plan shows which of them changed. */
function writeString(text: string): string[] {
  const body = text.replace(/\n$/, '');
  const fitsBlock =
    text.includes('\n') &&
    /^\S/.test(body) &&
    /\S$/.test(body.slice(-1)) &&
    body.replace(/[\n\t]/g, '').search(UNPRINTABLE) < 0 &&
    text === text.normalize();
  return fitsBlock ? [body === text ? '|-' : '|', ...body.split('\n')] : [writeOneLine(text)];
}

function writeOneLine(text: string): string {
  if (PLAIN.test(text) && !KEYWORD.test(text)) return text;
  const quoted = JSON.stringify(text).replace(UNPRINTABLE, codeEscape);
  // Terraform would compose decomposed characters, but leaves their escapes alone.
  return quoted === quoted.normalize() ? quoted : quoted.replace(/[^ -~]/gu, codeEscape);
}

function codeEscape(character: string): string {
  const hex = character.codePointAt(0)!.toString(16);
  return hex.length > 4 ? `\\U${hex.padStart(8, '0')}` : `\\u${hex.padStart(4, '0')}`;
}
