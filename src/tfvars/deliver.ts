import * as path from 'node:path';
import { quoteText } from '../hcl/quote';
import { writeFileAtomically } from '../common/write-file';
import { Expression } from '../hcl/syntax';
import { StackVariables } from './declaration';
import { DELIVERED_VARIABLES_FILE, GUARD_FILE, GUARD_LOCAL } from './delivered-file';
import { byName, FileAssignment } from './variable-file';

const HEADER = '# Written by TfvarsAspect at each synth. Edit the files beside cdktf.json instead.\n';

/** Not valid HCL, on purpose. With old values or with none, Terraform would go on and plan the wrong thing. */
const REFUSAL = '"A variables file could not be read. Mend it, and synthesize again."\n';

/** The advice is on the local's line, because the engines quote that line. */
const GUARD = `${HEADER}locals {
  ${GUARD_LOCAL} = true # ${DELIVERED_VARIABLES_FILE} is stale. Synthesize again or, if the app no longer has a TfvarsAspect, delete that file and this one.
}
`;

/** The assignments that go into a stack's folder: each variable's strongest, unless it is a secret. */
export function toDeliver(stack: StackVariables, assignments: FileAssignment[]): FileAssignment[] {
  const groups = byName(assignments);
  return stack.declarations
    .filter(({ sensitive }) => stack.deliverSensitive || !sensitive)
    .flatMap(({ name }) => groups.get(name)?.at(-1) ?? []);
}

/** Writes each value as the user did, so that the engine evaluates and converts the very same text. */
export function deliver(folder: string, assignments: FileAssignment[]): void {
  write(
    folder,
    assignments.map(({ name, hcl, expression }) => `${name} = ${hcl ?? jsonAsHcl(expression)}\n`).join(''),
  );
}

export function deliverRefusal(folder: string): void {
  write(folder, REFUSAL);
}

function write(folder: string, body: string): void {
  writeFileAtomically(path.join(folder, GUARD_FILE), GUARD);
  writeFileAtomically(path.join(folder, DELIVERED_VARIABLES_FILE), HEADER + body, 0o600);
}

function jsonAsHcl(node: Expression): string {
  if (node.kind === 'number') return node.digits;
  if (node.kind === 'tuple') return `[${node.items.map(jsonAsHcl).join(', ')}]`;
  if (node.kind === 'object') {
    return `{ ${node.entries.map(({ key, value }) => `${jsonAsHcl(key)} = ${jsonAsHcl(value)}`).join(', ')} }`;
  }
  const { value } = node as { value: unknown };
  return typeof value === 'string' ? quoteText(value) : String(value);
}
