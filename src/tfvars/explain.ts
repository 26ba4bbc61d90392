import { didYouMean } from '../common/did-you-mean';
import { defineRule, finding, RuleFinding } from '../common/finding';
import { toPlain } from '../hcl/value';
import {
  Argument,
  argumentAssignments,
  environmentAssignments,
  flagAssignment,
  implicitArguments,
} from './command-line';
import { Declaration, StackVariables } from './declaration';
import { toDeliver } from './deliver';
import { Folder } from './discovery';
import { agree, originOf, Resolution, resolve } from './resolve';
import { checkUndeclared } from './undeclared';
import { checkValidations } from './validation';
import { checkValue } from './value-rules';
import { Assignment, byName, VariableFiles } from './variable-file';

const FLAG_LOSES = defineRule({
  id: 'tfvars-flag-loses',
  severity: 'warning',
  summary:
    'From `groundwork vars`: the cdktf CLI puts `--var` before its files, so a file overrides the flag.',
});

const FLAG_UNDECLARED = defineRule({
  id: 'tfvars-flag-undeclared',
  severity: 'error',
  summary:
    'From `groundwork vars`: `--var` names a variable that the stack does not declare, which Terraform refuses.',
});

const UNSET = defineRule({
  id: 'tfvars-unset',
  severity: 'error',
  summary: 'From `groundwork vars`: neither a file, the environment nor a flag sets a required variable.',
});

/** How a deploy would be started. */
export interface Invocation {
  readonly env: Record<string, string | undefined>;
  /** Decides which `TF_CLI_ARGS_` variable counts. */
  readonly command: 'plan' | 'apply';
  readonly vars: string[];
  readonly varFiles: string[];
}

export interface Outcome {
  /** Absent where it is sensitive, unset or invalid. */
  readonly value?: unknown;
  /** Absent where it is unset. */
  readonly source?: string;
}

export interface ExplainedVariable extends Outcome {
  readonly name: string;
  readonly sensitive: boolean;
  /** The sources that lost, strongest first. */
  readonly overrode: string[];
  /** What Terraform gets in the stack's folder without the cdktf CLI, where that differs. */
  readonly withoutCdktf?: Outcome;
}

export interface ExplainedStack {
  readonly name: string;
  readonly variables: ExplainedVariable[];
  readonly findings: RuleFinding[];
}

/** The values that a deploy through the cdktf CLI would use, with the files as they are now. */
export function explainStack(
  stack: StackVariables,
  project: Folder,
  files: VariableFiles,
  invocation: Invocation,
  allStacks: StackVariables[],
): ExplainedStack {
  const projectFiles = project.terraformOrder(stack.files);
  const [before, after] = new Folder(stack.folder).aroundDelivered();
  const implicit = implicitArguments(invocation.env, invocation.command, stack.folder);
  const flags = [...implicit, ...invocation.vars.map((pair) => flagAssignment(pair, '--var'))];
  const varFiles = invocation.varFiles.map((file) => ({ file }));

  const argumentFiles = [...implicit, ...varFiles].flatMap((argument) =>
    'file' in argument ? argument.file : [],
  );
  const faults = files.faults([...new Set([...projectFiles, ...before, ...after, ...argumentFiles])]);
  if (faults.length > 0) return { name: stack.name, variables: [], findings: faults };

  const inProject = files.assignments(projectFiles);
  const delivered = new Set(toDeliver(stack, inProject).map(({ name }) => name));
  const withArguments = (args: Argument[]) =>
    byName<Assignment>([
      ...environmentAssignments(invocation.env),
      ...files.assignments(before),
      ...inProject.filter(({ name }) => delivered.has(name)),
      ...files.assignments(after),
      ...argumentAssignments(args, files),
    ]);
  const underCdktf = withArguments([
    ...flags,
    ...project.cdktfOrder().map((file) => ({ file })),
    ...varFiles,
  ]);
  const underTerraform = withArguments([...flags, ...varFiles]);
  const winning = (declaration: Declaration, groups: Map<string, Assignment[]>) =>
    resolve(declaration, groups.get(declaration.name)?.at(-1));
  const resolutions = new Map(stack.declarations.map((each) => [each.name, winning(each, underCdktf)]));

  const findings = checkFlags(flags, resolutions);
  for (const file of new Set([...projectFiles, ...argumentFiles])) {
    const goesToAll = argumentFiles.includes(file) || project.cdktfOrder().includes(file);
    const users = allStacks.filter((other) => project.terraformOrder(other.files).includes(file));
    const names = goesToAll
      ? stack.namesInApp
      : users.flatMap((user) => user.declarations.map(({ name }) => name));
    const described = () =>
      names.map((name) => ({ name, constructId: name, constructPath: `the variable "${name}"` }));
    findings.push(...checkUndeclared(files.read(file).assignments, new Set(names), described));
  }
  const variables = [...resolutions].map(([name, resolution]) => {
    const { declaration, assignment } = resolution;
    const losers = [...new Set([...(underCdktf.get(name) ?? [])].reverse())].slice(1);
    const plain = winning(declaration, underTerraform);
    findings.push(...checkOutcome(resolution, resolutions));
    return {
      name,
      sensitive: declaration.sensitive,
      ...outcomeOf(resolution),
      overrode: [...losers.map(originOf), ...(assignment && !declaration.required ? ['default'] : [])],
      withoutCdktf: agree(resolution, plain) ? undefined : outcomeOf(plain),
    };
  });
  return { name: stack.name, variables, findings };
}

function outcomeOf({ declaration, assignment, value }: Resolution): Outcome {
  return {
    value: value && !declaration.sensitive ? toPlain(value) : undefined,
    source: assignment ? originOf(assignment) : declaration.required ? undefined : 'default',
  };
}

function checkOutcome(resolution: Resolution, all: Map<string, Resolution>): RuleFinding[] {
  const { name, required } = resolution.declaration;
  const unset = {
    subject: name,
    message: `"${name}" is required, and nothing sets it.`,
    remedy: `Set it in a variables file, or with TF_VAR_${name} or --var.`,
  };
  return [
    required && !resolution.assignment ? finding(UNSET, unset) : [],
    resolution.fault ?? [],
    checkValue(resolution),
    checkValidations(resolution, all, { defaultsAreFinal: true }),
  ].flat();
}

function checkFlags(flags: Argument[], resolutions: Map<string, Resolution>): RuleFinding[] {
  return flags.flatMap((flag) => {
    if ('file' in flag) return [];
    const { name: subject, origin } = flag;
    const resolution = resolutions.get(subject);
    if (!resolution) {
      const message = `${origin} sets "${subject}", which this stack does not declare.${didYouMean(subject, resolutions.keys())}`;
      return finding(FLAG_UNDECLARED, {
        subject,
        message,
        remedy: 'Correct the name, or use TF_VAR_, which other stacks ignore.',
      });
    }
    const location = resolution.assignment?.location;
    if (!location || origin !== '--var') return [];
    const message = `Under the cdktf CLI, --var ${subject} loses to this line.`;
    return finding(FLAG_LOSES, {
      location,
      subject,
      message,
      remedy: 'Remove the line, or pass the value in a last --var-file.',
    });
  });
}
