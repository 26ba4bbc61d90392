import * as fs from 'node:fs/promises';
import * as path from 'node:path';
import { writingTo } from '../../download/disk';
import { writeIso } from './iso9660';

/** cloud-init finds a NoCloud disk by this label. */
const LABEL = 'cidata';

/** Writes a NoCloud ISO from its files in base64. It may hold secrets, so only its owner may read it. */
export function writeDisk(encodedFiles: Record<string, string>, target: string): Promise<void> {
  const files = Object.entries(encodedFiles).map(([name, base64]) => [name, Buffer.from(base64, 'base64')]);
  const folder = path.dirname(target);
  return writingTo(folder, async () => {
    await fs.mkdir(folder, { recursive: true });
    await fs.writeFile(target, writeIso(LABEL, Object.fromEntries(files)), { mode: 0o600 });
  });
}
