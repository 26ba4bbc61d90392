import { dependable } from 'cdktf';
import { PlainBlock, PlainLocal } from '../../cdktf/blocks';
import { emptyOnceKnown, FileCommands, Pending } from './file-commands';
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
 *
 * Terraform cannot branch on a value being unknown. So the data source `kept` leaves a note if it is read
 * during the plan, and the absence of that note says that something is to be created.
 */
export function guardReplacements(commands: FileCommands, { untilCreated, deployed }: Replacements): void {
  const { scope, producer } = commands;
  const keptNote = commands.readNote('kept', commands.noteUnless('kept', untilCreated));
  // OpenTofu fails `plan -refresh-only` if an ephemeral resource opens, so there must be none in a quiet plan.
  const count = `\${${keptNote.address}.stdout == "null" ? 1 : 0}`;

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
    ...commands.produceInPlan(untilReady.fqn),
  }));

  const tried = commands.readNote('tried', early, count);
  commands.failPlanOn(
    `join("", compact([for note in ${tried.address} : jsondecode(note.stdout)]))`,
    'is needed for a resource that this plan creates or replaces, and cannot be had. Nothing has been changed.',
  );
}
