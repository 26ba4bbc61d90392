import { closestMatch } from '../common/did-you-mean';
import { defineRule, finding, RuleFinding } from '../common/finding';
import { FileAssignment } from './variable-file';

const UNDECLARED = defineRule({
  id: 'tfvars-undeclared',
  severity: 'warning',
  summary:
    'A file sets a key that no stack declares: a typo, or the id of a variable that cdktf gave another name.',
});

/** Looking for a near name costs a pass over all names, so it is done for this many keys only. */
const MAX_SUGGESTIONS = 100;

/** A declared variable. Its construct's id is the name that a user expects it to have. */
export interface DeclaredName {
  readonly name: string;
  readonly constructId: string;
  readonly constructPath: string;
}

/** `describeAll` is asked only if a key is undeclared. */
export function checkUndeclared(
  assignments: FileAssignment[],
  names: Set<string>,
  describeAll: () => DeclaredName[],
): RuleFinding[] {
  const undeclared = assignments.filter(({ name }) => !names.has(name));
  const declared = undeclared.length > 0 ? describeAll() : [];
  return undeclared.map(({ name, location }, index) =>
    finding(UNDECLARED, {
      location,
      subject: name,
      message: `No stack that uses this file declares a variable ${JSON.stringify(name)}, so its value is ignored.`,
      remedy: suggest(name, index < MAX_SUGGESTIONS ? declared : []),
    }),
  );
}

function suggest(key: string, declared: DeclaredName[]): string {
  const spellings = ({ name, constructId }: DeclaredName) => [
    name,
    constructId,
    name.replace(/_[0-9A-F]{8}$/, ''),
  ];
  const meant = closestMatch(key.replace(/^TF_VAR_/, ''), declared.flatMap(spellings));
  if (meant === undefined) return 'Remove it, or declare it with a TerraformVariable.';
  if (declared.some(({ name }) => name === meant)) return `Did you mean "${meant}"?`;
  const renamed = declared.filter((variable) => spellings(variable).includes(meant));
  const names = [...new Set(renamed.map(({ name }) => `"${name}"`))].join(' or ');
  return (
    `Did you mean ${names}? That is what cdktf named ${renamed.map(({ constructPath }) => constructPath).join(' and ')}. ` +
    `Use that name, or call overrideLogicalId(${JSON.stringify(key)}) on the variable.`
  );
}
