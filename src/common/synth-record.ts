/** What an aspect leaves in the output folder for a `groundwork` command. */
import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from './errors';
import { displayPath } from './finding';
import { writeFileAtomically } from './write-file';

const RECORDS = {
  variables: { aspect: 'TfvarsAspect', version: 1 },
  platforms: { aspect: 'PlatformsAspect', version: 1 },
};
type Name = keyof typeof RECORDS;

const fileOf = (outdir: string, name: Name) => path.join(outdir, `groundwork-${name}.json`);

export function writeSynthRecord(outdir: string, name: Name, stacks: object[]): void {
  writeFileAtomically(fileOf(outdir, name), JSON.stringify({ version: RECORDS[name].version, stacks }));
}

export function hasSynthRecord(outdir: string, name: Name): boolean {
  return fs.existsSync(fileOf(outdir, name));
}

export function removeSynthRecord(outdir: string, name: Name): void {
  fs.rmSync(fileOf(outdir, name), { force: true });
}

/** An entry for each stack, as `revive` makes it of what was written. */
export function readSynthRecord<Stack>(outdir: string, name: Name, revive: (stack: Stack) => Stack): Stack[] {
  const file = fileOf(outdir, name);
  if (!fs.existsSync(file)) {
    throw new UserError(
      `There is no ${displayPath(file)}. Add a ${RECORDS[name].aspect} to the app, and run cdktf synth first. The synth may fail.`,
    );
  }
  try {
    const { version, stacks } = JSON.parse(fs.readFileSync(file, 'utf8'));
    if (version === RECORDS[name].version) return stacks.map(revive);
  } catch {
    // The remedy is the same.
  }
  throw new UserError(
    `${displayPath(file)} is damaged or comes from another release of cdktf-groundwork. Synthesize again.`,
  );
}

/** A path as a record holds it, so that the project can move, even to another system. */
export function recordedPath(outdir: string, file: string): string {
  return path.relative(outdir, file).replaceAll(path.sep, '/');
}
