import { closestMatch } from '../common/did-you-mean';
import { defineRule, finding, RuleFinding } from '../common/finding';
import { ANY, memberType, Type } from '../hcl/types';
import { Path, Value } from '../hcl/value';
import { describeMember, locateMember } from './member';
import { Resolution } from './resolve';

const DROPPED = defineRule({
  id: 'tfvars-dropped-attribute',
  severity: 'warning',
  summary:
    'An object has an attribute that its type lacks. Terraform drops it without a word, which hides a typo.',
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

/** What Terraform accepts in a value, although the user can hardly have meant it. */
export function checkValue({
  declaration,
  assignment,
  given,
  type: variableType,
}: Resolution): RuleFinding[] {
  const findings: RuleFinding[] = [];
  if (!assignment || !given) return findings;
  const member = (path: Path) => describeMember(declaration, variableType, path);
  const at = (path: Path) => ({ subject: declaration.name, location: locateMember(assignment, path) });

  const visit = ({ data }: Value, type: Type, path: Path): void => {
    if (findings.length >= MAX_PER_VARIABLE) return;
    if (typeof data === 'string' && MANGLED_PATH.test(data)) {
      const message = `${member(path)} looks like an unescaped Windows path: a backslash became a control character.`;
      const remedy = 'Write each backslash twice, or use forward slashes.';
      findings.push(finding(WINDOWS_PATH, { ...at(path), message, remedy }));
    }
    if (!(Array.isArray(data) || data instanceof Map)) return;
    for (const [step, inner] of data.entries()) {
      if (type.kind !== 'object' || typeof step !== 'string' || type.attributes.has(step)) {
        visit(inner, memberType(type, step) ?? ANY, [...path, step]);
      } else if (findings.length < MAX_PER_VARIABLE) {
        const meant = closestMatch(step, type.attributes.keys());
        const attribute = declaration.sensitive ? 'an attribute' : `the attribute ${JSON.stringify(step)}`;
        const message = `${member(path)} has ${attribute}, which its type lacks, so Terraform drops it.`;
        const remedy = meant
          ? `Did you mean "${meant}"? Rename it, or remove it.`
          : 'Remove it, or add it to the type.';
        findings.push(finding(DROPPED, { ...at([...path, step]), message, remedy }));
      }
    }
  };
  visit(given, variableType, []);
  return findings;
}
