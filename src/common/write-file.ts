import * as fs from 'node:fs';
import * as path from 'node:path';

/** Writes beside the target and renames, so that no reader sees half a file. Creates missing parents. */
export function writeFileAtomically(file: string, content: string | Uint8Array, mode = 0o644): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  const temporary = `${file}.${process.pid}-${Math.random().toString(36).slice(2)}.tmp`;
  try {
    fs.writeFileSync(temporary, content, { mode, flag: 'wx' });
    fs.renameSync(temporary, file);
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw error;
  }
}

/** Leaves a file alone that is like this already: reading it is much faster than replacing it. */
export function updateFile(file: string, content: string | Uint8Array, mode?: number): void {
  const bytes = typeof content === 'string' ? Buffer.from(content) : content;
  const stat = fs.statSync(file, { throwIfNoEntry: false });
  const isSame = stat?.size === bytes.length && (mode === undefined || (stat.mode & 0o777) === mode);
  if (!isSame || !fs.readFileSync(file).equals(bytes)) writeFileAtomically(file, bytes, mode);
}
