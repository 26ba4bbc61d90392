import { closestMatch } from '../common/did-you-mean';
import { defineRule, FileLocation, finding, RuleFinding } from '../common/finding';
import { isObject } from '../common/is-object';
import { ANY, memberType, Type } from '../hcl/types';
import { fromPlain, Path, Value } from '../hcl/value';
import { Declaration } from './declaration';
import { describeMember, locateMember } from './member';
import { Resolution } from './resolve';
import { checkSpelling } from './spelling-rules';

const DROPPED = defineRule({
  id: 'tfvars-dropped-attribute',
  severity: 'warning',
  summary:
    'An object has an attribute that its type lacks. Terraform drops it without a word, which hides a typo.',
});

const RENAMED = defineRule({
  id: 'tfvars-renamed-key',
  severity: 'warning',
  summary:
    "cdktf turns the keys of a variable's `default` into snake_case, so a map gets other keys, or an attribute loses its value.",
});

const WINDOWS_PATH = defineRule({
  id: 'tfvars-windows-path',
  severity: 'warning',
  summary:
    'A string such as `"C:\\temp\\new"` is valid, but its backslashes turn into a tab or a line break.',
});

/** A drive or a dot, a backslash that was read as an escape, and no colon after it, as YAML would have. */
const MANGLED_PATH = /^([A-Za-z]:|\.\.?)[\b\f\n\r\t]\w[^:]*$/;

/** Past this many, a generated file would bury every other finding. */
const MAX_PER_VARIABLE = 20;

/** A member of an assigned value or of a default, before it is converted to its type. */
interface Member {
  readonly value: Value;
  readonly type: Type;
  readonly path: Path;
  /** In a default, the same member as the app wrote it. */
  readonly written?: unknown;
}

/** How findings name the members of one value. */
interface Context {
  readonly declaration: Declaration;
  readonly describe: (path: Path) => string;
  readonly locate: (path: Path) => FileLocation | undefined;
}

/** What Terraform accepts in a value or a default, although the user can hardly have meant it. */
export function checkValue(resolution: Resolution): RuleFinding[] {
  const findings: RuleFinding[] = [];
  for (const found of allFindings(resolution)) {
    if (findings.push(found) === MAX_PER_VARIABLE) break;
  }
  return findings;
}

function* allFindings(resolution: Resolution): Generator<RuleFinding> {
  const { declaration, assignment, given, type, fault } = resolution;
  const describe = (path: Path) => describeMember(declaration, type, path);
  if (assignment && given) {
    const locate = (path: Path) => locateMember(assignment, path);
    yield* checkMember({ value: given, type, path: [] }, { declaration, describe, locate });
  }
  if (declaration.default !== undefined && !fault) {
    yield* checkMember(
      { value: fromPlain(declaration.default), type, path: [], written: declaration.writtenDefault },
      { declaration, describe: (path) => `The default of ${describe(path)}`, locate: () => undefined },
    );
  }
  yield* checkSpelling(resolution);
}

function* checkMember(
  { value: { data }, type, path, written }: Member,
  context: Context,
): Generator<RuleFinding> {
  const { declaration, describe, locate } = context;
  const at = (place: Path) => ({ subject: declaration.name, location: locate(place) });
  if (typeof data === 'string' && MANGLED_PATH.test(data)) {
    const message = `${describe(path)} looks like an unescaped Windows path: a backslash became a control character.`;
    yield finding(WINDOWS_PATH, {
      ...at(path),
      message,
      remedy: 'Write each backslash twice, or use forward slashes.',
    });
  }
  if (!(Array.isArray(data) || data instanceof Map)) return;

  const renamed = data instanceof Map ? renamedKeys(written, data) : undefined;
  for (const [step, value] of data.entries()) {
    const key = String(step);
    const original = renamed?.get(key);
    const isAttribute = type.kind === 'object' && type.attributes.has(key);
    if (original !== undefined && !isAttribute && (type.kind !== 'object' || type.attributes.has(original))) {
      const change = declaration.sensitive ? 'a key' : `the key ${JSON.stringify(original)} to "${key}"`;
      const effect = type.kind === 'object' ? ', which the type lacks, so its value is dropped' : '';
      const message = `${describe(path)} is not what the app wrote: cdktf renames ${change}${effect}.`;
      const remedy =
        "Leave out `default`, and give it with variable.addOverride('default', ...), which keeps the keys.";
      yield finding(RENAMED, { ...at(path), message, remedy });
    } else if (type.kind === 'object' && typeof step === 'string' && !isAttribute) {
      const meant = closestMatch(step, type.attributes.keys());
      const attribute = declaration.sensitive ? 'an attribute' : `the attribute ${JSON.stringify(step)}`;
      const message = `${describe(path)} has ${attribute}, which its type lacks, so Terraform drops it.`;
      const remedy = meant
        ? `Did you mean "${meant}"? Rename it, or remove it.`
        : 'Remove it, or add it to the type.';
      yield finding(DROPPED, { ...at([...path, step]), message, remedy });
      continue;
    }
    const inner = (written as Record<string, unknown> | undefined)?.[original ?? key];
    const innerType = memberType(type, step) ?? memberType(type, original ?? step) ?? ANY;
    yield* checkMember({ value, type: innerType, path: [...path, step], written: inner }, context);
  }
}

/** The keys that the app wrote and Terraform does not get, by the names that they have now. */
function renamedKeys(written: unknown, members: Map<string, Value>): Map<string, string> | undefined {
  if (!isObject(written)) return undefined;
  // Renaming changes only the case, and what lies between the letters and digits.
  const letters = (key: string) => key.toLowerCase().replace(/[^a-z0-9]/g, '');
  const lost = new Map(
    Object.keys(written)
      .filter((key) => !members.has(key) && written[key] !== undefined)
      .map((key) => [letters(key), key]),
  );
  return new Map(
    [...members.keys()].flatMap((key) => (lost.has(letters(key)) ? [[key, lost.get(letters(key))!]] : [])),
  );
}
