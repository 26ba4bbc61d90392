import * as path from 'node:path';
import { readSynthRecord, recordedPath, writeSynthRecord } from '../common/synth-record';
import { StackVariables } from './declaration';

/** Leaves the declarations in the output folder, for `groundwork vars`. No value of a secret is among them. */
export function writeRecord(outdir: string, stacks: StackVariables[]): void {
  const recorded = stacks.map((stack) => ({
    ...withPaths(stack, (file) => recordedPath(outdir, file)),
    declarations: stack.declarations.map((each) => ({
      ...each,
      default: each.sensitive ? undefined : each.default,
      writtenDefault: undefined,
    })),
  }));
  writeSynthRecord(outdir, 'variables', recorded);
}

export function readRecord(outdir: string): StackVariables[] {
  return readSynthRecord<StackVariables>(outdir, 'variables', (stack) =>
    withPaths(stack, (name) => path.resolve(outdir, name)),
  );
}

function withPaths(stack: StackVariables, convert: (file: string) => string): StackVariables {
  return { ...stack, folder: convert(stack.folder), projectFolder: convert(stack.projectFolder) };
}
