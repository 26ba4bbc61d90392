import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from '../common/errors';
import { displayPath } from '../common/finding';
import { writeFileAtomically } from '../common/write-file';
import { StackVariables } from './declaration';

const FILE = 'groundwork-variables.json';
const VERSION = 1;

/** Leaves the declarations in the output folder, for `groundwork vars`. No value of a secret is among them. */
export function writeRecord(outdir: string, stacks: StackVariables[]): void {
  const recorded = stacks.map((stack) => ({
    ...stack,
    folder: path.relative(outdir, stack.folder).replaceAll(path.sep, '/'),
    declarations: stack.declarations.map((each) => (each.sensitive ? { ...each, default: undefined } : each)),
  }));
  writeFileAtomically(path.join(outdir, FILE), JSON.stringify({ version: VERSION, stacks: recorded }));
}

export function readRecord(outdir: string): StackVariables[] {
  const file = path.join(outdir, FILE);
  if (!fs.existsSync(file)) {
    throw new UserError(
      `There is no ${displayPath(file)}. Add a TfvarsAspect to the app, and run cdktf synth first.`,
    );
  }
  const record = parse(fs.readFileSync(file, 'utf8'));
  if (record?.version !== VERSION) {
    throw new UserError(
      `${displayPath(file)} is damaged, or from another version of this library. Run cdktf synth again.`,
    );
  }
  return record.stacks.map((stack) => ({ ...stack, folder: path.resolve(outdir, stack.folder) }));
}

function parse(text: string): { version: unknown; stacks: StackVariables[] } | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
