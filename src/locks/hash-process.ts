/**
 * A program: packages as JSON on stdin, their hashes as JSON on stdout. Synth is synchronous, and Node
 * inflates in pieces and on several cores only asynchronously.
 */
import { json } from 'node:stream/consumers';
import { inParallel } from '../common/in-parallel';
import { hashPackage } from './hash-package';
import { MirrorPackage } from './mirror';

/** The size of Node's thread pool. */
const AT_ONCE = 4;

void json(process.stdin)
  .then((packages) => inParallel(packages as MirrorPackage[], AT_ONCE, hashPackage))
  .then((results) => process.stdout.write(JSON.stringify(results)));
