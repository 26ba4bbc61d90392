/** The program that src/locks/hasher.ts starts. */
import { inParallel } from '../common/in-parallel';
import { hashPackage } from '../locks/hash-package';
import { MirrorPackage } from '../locks/mirror';

/** The size of Node's thread pool. */
const AT_ONCE = 4;

export async function printHashes(packages: MirrorPackage[]): Promise<void> {
  process.stdout.write(JSON.stringify(await inParallel(packages, AT_ONCE, hashPackage)));
}
