import { dependable, ITerraformDependable, TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import { PlainBlock, PlainLocal, PlainResource } from '../../cdktf/blocks';
import { literal } from '../../cdktf/escape';
import { overridesOf } from '../../cdktf/private-fields';
import { stateOf } from '../../cdktf/state';
import { Note, noteFile, Phase } from '../../common/plan-notes';
import { requireEphemeralCommands, runnerCall } from './local-commands';

/** Inside `.terraform`, which is left out of uploads to HCP Terraform and of most repositories. */
export const FILES_FOLDER = '.terraform/groundwork';

/** How the runner writes a file. */
export interface Producer {
  /** The runner's action. Define it with `producesFile`. */
  readonly action: string;
  /** What the action gets, as JSON on its standard input. It reaches neither the state nor a log. */
  readonly input: PlainLocal;
  /** Where the file goes. An action that only checks something needs none. */
  readonly target?: string;
  readonly dependsOn?: ITerraformDependable[];
}

/** What makes Terraform put off a data source until the apply. */
export interface Pending {
  /** Expressions, of which any may be unknown in the plan. */
  readonly values: string[];
  /** Addresses, of which any may have a change. */
  readonly resources: string[];
}

/** A precondition or a postcondition. */
export interface Condition {
  readonly condition: string;
  readonly error_message: string;
}

/** The blocks through which Terraform starts the runner for one file. */
export class FileCommands {
  private fetch?: PlainBlock;

  constructor(
    readonly scope: Construct,
    readonly producer: Producer,
    /** The construct that messages name. */
    private readonly owner = scope,
  ) {
    requireEphemeralCommands(scope);
    planStartOf(scope);
  }

  /** Writes the file in the apply, before whatever depends on it, and stores nothing. */
  fetchInApply(untilApply: string): PlainBlock {
    return (this.fetch = new PlainBlock(this.scope, 'fetch', 'ephemeral', 'local_command', () =>
      this.produce('apply', untilApply),
    ));
  }

  /**
   * The body of a block that writes the file in a plan, unless one of these notes is there. What the user
   * overrides on the fetch holds here too.
   */
  produceInPlan(wait = '', ...unless: Note[]): Record<string, unknown> {
    return { ...this.produce('plan', wait, unless), ...(this.fetch && overridesOf(this.fetch)) };
  }

  /**
   * Leaves the note during the plan, unless something is pending, and returns the condition that it did.
   * Where the condition `implied` already says that nothing is, the runner is not started.
   */
  noteUnless(note: Note, pending: () => Pending, implied?: string): string {
    // Through a local, since a data source that names a resource waits for any change to it.
    const untilKnown = new PlainLocal(this.scope, `until-${note}`, () =>
      emptyOnceKnown(`[${pending().values.join(', ')}]`),
    );
    const writer = new PlainBlock(this.scope, note, 'data', 'local_command', () => ({
      count: implied && `\${${implied} ? 0 : 1}`,
      ...runnerCall(this.scope, 'write-note', note, ...this.notes(untilKnown.fqn)),
      depends_on: pending().resources,
    }));

    const { nonce, noteFiles } = planStartOf(this.scope);
    const file = noteFile(this.notePrefix, note);
    noteFiles.push(file);
    const after = this.after(note, writer);
    const reader = new PlainBlock(this.scope, `${note}-note`, 'data', 'local_file', () => ({
      filename: `${after}\${substr(${nonce.address}.stdout, 0, 0)}${file}`,
    }));
    const isNoted = `startswith(${reader.address}.content, ${nonce.address}.stdout)`;
    return implied ? `(${implied} || ${isNoted})` : isNoted;
  }

  /** An expression for why `early`, a block of `produceInPlan`, has failed in this plan. Empty if it has not. */
  problemOf(early: PlainBlock, count: string | number = 1): string {
    const after = this.after('tried', early);
    const reader = new PlainBlock(this.scope, 'tried-note', 'data', 'local_command', () => ({
      count,
      ...runnerCall(this.scope, 'read-note', 'tried', ...this.notes(after)),
    }));
    return `join("", compact([for note in ${reader.address} : jsondecode(note.stdout)]))`;
  }

  /** The condition that `problem`, an expression, is empty. */
  noProblem(problem: string, consequence: string): Condition {
    const message = literal(`${this.owner.node.path} ${consequence}`);
    return { condition: `\${${problem} == ""}`, error_message: `${message} \${${problem}}` };
  }

  /** Through a precondition, because those do not stop a destroy or a refresh. */
  failPlanUnless(condition: Condition): void {
    new PlainResource(this.scope, 'guard', 'terraform_data', () => ({
      lifecycle: { precondition: [condition] },
    }));
  }

  /** The same file's commands in a scope of their own, for a second set of blocks. */
  within(id: string): FileCommands {
    const commands = new FileCommands(new Construct(this.scope, id), this.producer, this.owner);
    commands.fetch = this.fetch;
    return commands;
  }

  private produce(phase: Phase, wait: string, unless: Note[] = []): Record<string, unknown> {
    const { action, input, target = '', dependsOn } = this.producer;
    return {
      ...runnerCall(this.scope, action, target, phase, ...this.notes(wait), ...unless),
      // A failure prints the arguments, but not this.
      stdin: `\${jsonencode(${input.address})}`,
      depends_on: dependsOn?.map(dependable),
    };
  }

  /** The arguments that name this file's notes in this plan. `wait` is empty text that comes when it may. */
  notes(wait = ''): [prefix: string, nonce: string] {
    return [this.notePrefix, `${wait}\${${planStartOf(this.scope).nonce.address}.stdout}`];
  }

  private get notePrefix(): string {
    return `${FILES_FOLDER}/${this.producer.input.friendlyUniqueId}`;
  }

  /** Empty text that is known even where the note's writer is put off, and yet is evaluated after it. */
  private after(note: Note, writer: PlainBlock): string {
    return new PlainLocal(
      this.scope,
      `after-${note}`,
      () => `\${["", ephemeralasnull(${writer.address})][0]}`,
    ).fqn;
  }
}

/** Empty text, which is unknown while any part of the expression's value is. */
export function emptyOnceKnown(expression: string): string {
  return `\${nonsensitive(sensitive(substr(sha1(jsonencode(${expression})), 0, 0)))}`;
}

/**
 * The first step of every plan. It prints a new random value, and creates the note files that Terraform
 * reads by itself, since a missing one would fail the plan.
 */
function planStartOf(scope: Construct): { nonce: PlainBlock; noteFiles: string[] } {
  const stack = TerraformStack.of(scope);
  return stateOf(stack, 'plan-nonce', () => {
    const noteFiles: string[] = [];
    const nonce = new PlainBlock(stack, 'groundwork-nonce', 'data', 'local_command', () => ({
      ...runnerCall(stack, 'start-plan'),
      stdin: JSON.stringify(noteFiles),
    }));
    return { nonce, noteFiles };
  });
}
