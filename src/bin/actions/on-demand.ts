/** The runner's side of a file that exists on demand. src/constructs/download/on-demand-file.ts has the other. */
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { json } from 'node:stream/consumers';
import { UserError } from '../../common/errors';
import { Note, Phase } from '../../common/plan-notes';
import { writeFileAtomically } from '../../common/write-file';
import { Actions } from './action';

/** The notes on one file in one plan. */
class Notes {
  constructor(
    private readonly prefix = '',
    private readonly nonce = '',
  ) {}

  write(note: Note, text = ''): void {
    writeFileAtomically(`${this.prefix}.${note}`, `${this.nonce}\n${text}`);
  }

  read(note: Note): string | undefined {
    const file = `${this.prefix}.${note}`;
    const content = this.prefix && fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '';
    return content.startsWith(`${this.nonce}\n`) ? content.slice(this.nonce.length + 1) : undefined;
  }

  has(note: Note): boolean {
    return this.read(note) !== undefined;
  }
}

export const noteActions: Actions = {
  /** Tells this plan from all others. */
  async 'plan-nonce'() {
    process.stdout.write(randomUUID());
  },

  async 'write-note'([note, prefix, nonce]) {
    new Notes(prefix, nonce).write(note as Note);
  },

  /** Prints the note's text as JSON, or null. */
  async 'read-note'([note, prefix, nonce]) {
    process.stdout.write(JSON.stringify(new Notes(prefix, nonce).read(note as Note) ?? null));
  },
};

/** The action behind an `OnDemandFile`. `write` must put the whole file at `target`, or throw a UserError. */
export function producesFile<Input>(
  write: (input: Input, target: string) => Promise<unknown>,
): Actions[string] {
  return async ([target = '', phase, prefix, nonce, ...unless]) => {
    const input = (await json(process.stdin)) as Input;
    const notes = new Notes(prefix, nonce);
    const produce = async () => {
      if (fs.statSync(target, { throwIfNoEntry: false })?.isDirectory()) fs.rmdirSync(target);
      await write(input, target);
    };

    if ((phase as Phase) === 'plan') {
      // Terraform starts the plan's steps again in the apply. By then, one of these notes is there.
      if (!['tried', ...unless].some((note) => notes.has(note as Note)))
        notes.write('tried', await problemOf(produce));
    } else if (notes.has('idle')) {
      leavePlaceholder(target);
    } else if (notes.has('kept')) {
      // Few updates read the file, so its absence must not stop the others.
      if (await problemOf(produce)) leavePlaceholder(target);
    } else {
      await produce();
    }
  };
}

async function problemOf(work: () => Promise<void>): Promise<string> {
  try {
    await work();
    return '';
  } catch (error) {
    if (error instanceof UserError) return error.message;
    throw error;
  }
}

/** A folder satisfies a validator that wants the path to exist. Unlike an empty file, it cannot be uploaded. */
function leavePlaceholder(target: string): void {
  if (!fs.existsSync(target)) fs.mkdirSync(target, { recursive: true });
}
