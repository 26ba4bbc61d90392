import * as path from 'node:path';
import { defineRule, displayPath, finding, RuleFinding } from '../common/finding';
import { Declaration, StackVariables } from './declaration';
import { Folder } from './discovery';
import { agree, originOf, Resolution, resolve } from './resolve';
import { unloadedRemedy } from './unloaded';
import { checkValidations, withOneUnknown } from './validation';
import { checkValue } from './value-rules';
import { byName, FileAssignment, VariableFiles } from './variable-file';

const MISSING = defineRule({
  id: 'tfvars-missing',
  severity: 'warning',
  summary:
    'No file sets a required variable. It may still come from `TF_VAR_` or `--var`, which synth cannot see. ' +
    '`requireValues` makes this an error.',
});

const WITHHELD = defineRule({
  id: 'tfvars-sensitive',
  severity: 'warning',
  summary:
    "A file sets a sensitive variable. Its value is not copied to the stack's folder, so a run there lacks it.",
});

const WINNERS_DIFFER = defineRule({
  id: 'tfvars-precedence',
  severity: 'error',
  summary:
    'Files give a variable different values, and the cdktf CLI and Terraform would pick different ones.',
});

const FOREIGN_FILE = defineRule({
  id: 'tfvars-in-stack-folder',
  severity: 'warning',
  summary:
    "A variables file that synth did not write lies in a stack's folder, where Terraform loads it on this machine only.",
});

const REMOTE_BACKEND = defineRule({
  id: 'tfvars-remote-backend',
  severity: 'warning',
  summary: 'The cdktf CLI passes files as `-var-file`, which the `remote` backend refuses for a remote run.',
});

/**
 * The findings on a stack's variables. The subject of one about a single variable is its name.
 * `unloaded` are the files beside the app that no stack loads.
 */
export function checkVariables(
  stack: StackVariables,
  project: Folder,
  files: VariableFiles,
  unloaded: string[],
): RuleFinding[] {
  const loaded = project.terraformOrder(stack.files);
  // What a broken file sets is not known, so nothing can be said to be missing or to win.
  if (files.faults(loaded).length > 0) return [];
  const assignments = byName(files.assignments(loaded));
  const passedByCdktf = byName(files.assignments(project.cdktfOrder()));
  const resolutions = new Map(
    stack.declarations.map((declaration) => [
      declaration.name,
      resolve(declaration, assignments.get(declaration.name)?.at(-1)),
    ]),
  );
  const setInUnloaded = byName(files.assignments(unloaded));
  const findings = [...resolutions].flatMap(([name, resolution]) => {
    const { declaration, assignment, fault } = resolution;
    const cdktfWinner = passedByCdktf.get(name)?.at(-1);
    return [
      fault ?? [],
      checkValue(resolution),
      checkValidations(resolution, resolutions, { defaultsAreFinal: false }),
      declaration.required && !assignment ? missing(declaration, setInUnloaded.get(name)) : [],
      assignment && declaration.sensitive && !stack.deliverSensitive
        ? withheld(resolution, Boolean(cdktfWinner))
        : [],
      cdktfWinner ? checkWinner(resolution, cdktfWinner) : [],
    ].flat();
  });
  return withOneUnknown(findings);
}

function missing({ name, sensitive, validations }: Declaration, unloaded?: FileAssignment[]): RuleFinding {
  const unchecked = validations.length > 0 ? ' Until then its validation cannot be evaluated.' : '';
  const remedy = sensitive
    ? `Set TF_VAR_${name} wherever the stack runs, and suppress this finding.`
    : `Add ${name} = ... to terraform.tfvars. If it comes from the environment, suppress this finding.`;
  return finding(MISSING, {
    subject: name,
    message: `"${name}" has no default, and no loaded file sets it. Terraform needs it from TF_VAR_${name} or --var.${unchecked}`,
    remedy: unloaded ? unloadedRemedy(unloaded) : remedy,
  });
}

function withheld(
  { declaration: { name, required }, assignment }: Resolution,
  cdktfPassesIt: boolean,
): RuleFinding {
  const runs = cdktfPassesIt ? 'Only the cdktf CLI passes it on: any other run' : 'Every run';
  return finding(WITHHELD, {
    location: assignment!.location,
    subject: name,
    message: `"${name}" is sensitive, so its value is not copied to the stack's folder. ${runs} ${required ? 'lacks it' : 'takes the default'}.`,
    remedy: `Set TF_VAR_${name} where the stack runs, or a sensitive workspace variable. To copy it, pass deliverSensitive: true.`,
  });
}

function checkWinner(resolution: Resolution, cdktfWinner: FileAssignment): RuleFinding[] {
  const { declaration, assignment } = resolution;
  if (cdktfWinner === assignment || agree(resolution, resolve(declaration, cdktfWinner))) return [];
  const message =
    `"${declaration.name}" has two values. Terraform takes the one at ${originOf(assignment!)}, ` +
    `but cdktf deploy takes the one at ${originOf(cdktfWinner)}.`;
  const remedy =
    `Remove it from ${displayPath(cdktfWinner.location.file)}. To layer values, keep the weaker ones in a file that ` +
    'is not loaded by its name, such as common.tfvars, and list the layers in the files option.';
  return [
    finding(WINNERS_DIFFER, { location: cdktfWinner.location, subject: declaration.name, message, remedy }),
  ];
}

export function checkStackFolder({ folder }: StackVariables): RuleFinding[] {
  return new Folder(folder)
    .aroundDelivered()
    .flat()
    .map((file) =>
      finding(FOREIGN_FILE, {
        location: { file },
        subject: path.basename(file),
        message:
          'Terraform loads this file, but synth did not write it, so a fresh checkout runs without it.',
        remedy: 'Move its values beside cdktf.json, and delete it.',
      }),
    );
}

export function checkRemoteBackend(project: Folder): RuleFinding[] {
  const names = project.cdktfOrder().map(displayPath).join(', ');
  if (!names) return [];
  const message = `cdktf deploy passes ${names} as -var-file, which the remote backend refuses for a remote run.`;
  const remedy =
    'Use CloudBackend, or move the values to a name such as values.tfvars and list that in the files option.';
  return [finding(REMOTE_BACKEND, { message, remedy })];
}
