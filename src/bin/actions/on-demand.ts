/** The runner's side of a file that exists on demand. src/constructs/download/on-demand-file.ts has the other. */
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { json } from 'node:stream/consumers';
import { UserError } from '../../common/errors';
import { Note, noteFile, Phase } from '../../common/plan-notes';
import { writeFileAtomically } from '../../common/write-file';
import { Actions } from './action';

/** The notes on one file in one plan. */
class Notes {
  constructor(
    private readonly prefix = '',
    private readonly nonce = '',
  ) {}

  write(note: Note, text = ''): void {
    writeFileAtomically(noteFile(this.prefix, note), `${this.nonce}\n${text}`);
  }

  read(note: Note): string | undefined {
    const file = noteFile(this.prefix, note);
    const content = this.prefix && fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '';
    return content.startsWith(`${this.nonce}\n`) ? content.slice(this.nonce.length + 1) : undefined;
  }

  has(note: Note): boolean {
    return this.read(note) !== undefined;
  }
}

export const noteActions: Actions = {
  /** Creates the note files that are missing, and prints a nonce, which tells this plan from all others. */
  async 'start-plan'() {
    for (const file of (await json(process.stdin)) as string[]) {
      if (!fs.existsSync(file)) writeFileAtomically(file, '');
    }
    process.stdout.write(randomUUID());
  },

  /** For a data source that only has to show whether Terraform puts it off. */
  async 'do-nothing'() {},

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
    } else if (notes.read('tried') === '' && fs.statSync(target, { throwIfNoEntry: false })?.isFile()) {
      // The old object may be gone by now. So if a URL has expired since the plan, the plan's file serves.
      await problemOf(produce);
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
