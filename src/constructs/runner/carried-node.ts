import * as fs from 'node:fs';
import * as path from 'node:path';
import { Token } from 'cdktf';
import { IConstruct } from 'constructs';
import { existingStateOf, stateOf } from '../../cdktf/state';
import { errorMessage } from '../../common/errors';

export interface CarriedNode {
  readonly file: string;
  readonly system: 'Linux' | 'macOS' | 'Windows';
}

/** By the first bytes of an executable, in hex: ELF, Mach-O, universal Mach-O and PE. */
const SYSTEMS = { '7f454c46': 'Linux', cffaedfe: 'macOS', cafebabe: 'macOS', '4d5a': 'Windows' } as const;

const STATE = 'carried-node';

export function carryNode(owner: IConstruct, binary: string): void {
  if (Token.isUnresolved(binary))
    throw new Error('carryNode reads its binary at synth, so it cannot be a token.');
  const start = firstBytes(binary);
  const system = Object.entries(SYSTEMS).find(([magic]) => start.startsWith(magic))?.[1];
  if (!system) {
    throw new Error(
      `carryNode needs Node's executable, and "${binary}" is none. Give bin/node of an unpacked official ` +
        "build, and not the archive, a version manager's shim or a Git LFS pointer.",
    );
  }
  Object.assign(
    stateOf(owner, STATE, () => ({})),
    { file: path.resolve(binary), system },
  );
}

/** The binary of the nearest scope that carries one. */
export function carriedNodeOf(construct: IConstruct): CarriedNode | undefined {
  return construct.node.scopes
    .map((scope) => existingStateOf<CarriedNode>(scope, STATE))
    .filter(Boolean)
    .at(-1);
}

/** A binary has about 100 MB, so a finished copy is dated with its source's last change and then kept. */
export function copyExecutable(source: string, target: string): void {
  const { size, ctime } = fs.statSync(source);
  const old = fs.statSync(target, { throwIfNoEntry: false });
  if (old?.size !== size || old.mtime.getTime() !== ctime.getTime()) {
    // A running executable cannot be written to, but it can be removed.
    fs.rmSync(target, { force: true });
    fs.copyFileSync(source, target, fs.constants.COPYFILE_FICLONE);
  }
  fs.chmodSync(target, 0o755);
  fs.utimesSync(target, ctime, ctime);
}

function firstBytes(binary: string): string {
  const start = Buffer.alloc(4);
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(binary, 'r');
    fs.readSync(descriptor, start);
    return start.toString('hex');
  } catch (error) {
    throw new Error(`carryNode cannot read "${binary}": ${errorMessage(error)}`);
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}
