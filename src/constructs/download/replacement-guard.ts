import { dependable } from 'cdktf';
import { PlainBlock, PlainLocal } from '../../cdktf/blocks';
import { Note } from '../../common/plan-notes';
import { Condition, emptyOnceKnown, FileCommands, Pending } from './file-commands';
import { runnerCall } from './local-commands';

export interface Replacements {
  /** Pending when an instance that needs the file is created or replaced. */
  readonly untilCreated: () => Pending;
  /** Conditions that are true for what an earlier apply deployed, and unknown in the plan for what is new. */
  readonly deployed: () => string[];
  /** A condition, known in every plan, under which nothing is pending. It saves a start of the runner. */
  readonly isIdle?: string;
}

/**
 * Writes the file during a plan that replaces a resource, and fails that plan if it cannot. In the apply it
 * would be too late: Terraform deletes the old object without waiting for anything that the new one needs.
 */
export function guardReplacements(commands: FileCommands, replacements: Replacements): void {
  commands.failPlanUnless(canBeHad(commands, 'kept', replacements));
}

/**
 * Tries to write the file during the plan if something is pending, and returns the condition that this did
 * not fail.
 *
 * Terraform cannot branch on a value being unknown. So a data source leaves the note `quiet` if it is read
 * during the plan, and the absence of that note says that something is pending.
 */
export function canBeHad(
  commands: FileCommands,
  quiet: Note,
  { untilCreated, deployed, isIdle }: Replacements,
): Condition {
  const { scope, producer } = commands;
  const isQuiet = commands.noteUnless(quiet, untilCreated, isIdle);
  // OpenTofu fails `plan -refresh-only` if an ephemeral resource opens, so there must be none in a quiet plan.
  const count = `\${${isQuiet} ? 0 : 1}`;

  // What the input refers to may publish the file in this very apply. Then the plan must not ask for it.
  const settled = new PlainBlock(scope, 'settled', 'data', 'local_command', () => ({
    count,
    ...runnerCall(scope, 'do-nothing'),
    depends_on: [producer.input.address, ...(producer.dependsOn ?? []).map(dependable)],
  }));
  const untilReady = new PlainLocal(scope, 'until-ready', () =>
    emptyOnceKnown(`[anytrue(flatten([${deployed().join(', ')}])), ${settled.address}[*].exit_code]`),
  );
  const early = new PlainBlock(scope, 'early', 'ephemeral', 'local_command', () => ({
    count,
    ...commands.produceInPlan(untilReady.fqn, quiet),
  }));

  return commands.noProblem(
    commands.problemOf(early, count),
    'is needed for a resource that this plan creates or replaces, and cannot be had. Nothing has been changed.',
  );
}
