import { FileLocation } from '../common/finding';
import { Expression } from '../hcl/syntax';
import { ANY, memberType, Type } from '../hcl/types';
import { Path } from '../hcl/value';
import { Declaration } from './declaration';
import { Assignment } from './variable-file';

/** Such as `"servers"[0].port`. A key that the type does not name is part of the value, and so may be secret. */
export function describeMember({ name, sensitive }: Declaration, variableType: Type, path: Path): string {
  let text = `"${name}"`;
  let type = variableType;
  for (const step of path) {
    if (type.kind === 'object' && type.attributes.has(step as string)) text += `.${step}`;
    else text += sensitive && typeof step === 'string' ? '[...]' : `[${JSON.stringify(step)}]`;
    type = memberType(type, step) ?? ANY;
  }
  return text;
}

const entriesByKey = new WeakMap<Expression, Map<unknown, Expression>>();

/** The line of a member, as far as the file spells the value out. */
export function locateMember(assignment: Assignment, path: Path): FileLocation | undefined {
  if (!assignment.location) return undefined;
  let node = assignment.expression;
  for (const step of path) {
    const member = node.kind === 'tuple' ? node.items[step as number] : entriesOf(node).get(step);
    if (!member) break;
    node = member;
  }
  return path.length === 0 ? assignment.location : { ...assignment.location, line: node.line };
}

function entriesOf(node: Expression): Map<unknown, Expression> {
  if (!entriesByKey.has(node)) {
    const entries = node.kind === 'object' ? node.entries : [];
    entriesByKey.set(
      node,
      new Map(entries.map(({ key, value }) => [key.kind === 'literal' && key.value, value])),
    );
  }
  return entriesByKey.get(node)!;
}
