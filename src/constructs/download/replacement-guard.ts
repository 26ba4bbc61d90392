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
  { untilCreated, deployed }: Replacements,
): Condition {
  const { scope, producer } = commands;
  const quietNote = commands.readNote(quiet, commands.noteUnless(quiet, untilCreated));
  // OpenTofu fails `plan -refresh-only` if an ephemeral resource opens, so there must be none in a quiet plan.
  const count = `\${${quietNote.address}.stdout == "null" ? 1 : 0}`;

  // What the input refers to may publish the file in this very apply. Then the plan must not ask for it.
  const settled = new PlainBlock(scope, 'settled', 'data', 'local_command', () => ({
    count,
    ...runnerCall(scope, 'plan-nonce'),
    depends_on: [producer.input.address, ...(producer.dependsOn ?? []).map(dependable)],
  }));
  const untilReady = new PlainLocal(scope, 'until-ready', () =>
    emptyOnceKnown(`[anytrue(flatten([${deployed().join(', ')}])), ${settled.address}[*].stdout]`),
  );
  const early = new PlainBlock(scope, 'early', 'ephemeral', 'local_command', () => ({
    count,
    ...commands.produceInPlan(untilReady.fqn, quiet),
  }));

  const tried = commands.readNote('tried', early, count);
  return commands.noProblem(
    `join("", compact([for note in ${tried.address} : jsondecode(note.stdout)]))`,
    'is needed for a resource that this plan creates or replaces, and cannot be had. Nothing has been changed.',
  );
}
