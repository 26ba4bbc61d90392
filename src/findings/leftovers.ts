import * as fs from 'node:fs';
import * as path from 'node:path';
import { App } from 'cdktf';
import { removeSynthRecord } from '../common/synth-record';
import { removeDelivered } from '../tfvars/delivered-file';
import { claimsOf, nearestClaim } from './stack-claims';
import { CheckRun } from './synth-checks';

/**
 * Takes back what an aspect wrote in earlier synths, where the app no longer has it. A stack's lock file
 * stays: it is all that then pins the providers, and `init` looks after it.
 */
export function removeLeftovers(app: App, { allStacks, outdir }: CheckRun): void {
  if (claimsOf('TfvarsAspect', app).length === 0) removeSynthRecord(outdir, 'variables');
  if (claimsOf('PlatformsAspect', app).length === 0) removeSynthRecord(outdir, 'platforms');
  for (const { stack, folder } of allStacks) {
    if (!nearestClaim('TfvarsAspect', stack)) removeDelivered(folder);
    if (!nearestClaim('PlatformsAspect', stack) && fs.existsSync(path.join(folder, 'terraform.d'))) {
      (require('../locks/bundle') as typeof import('../locks/bundle')).bundlePackages(folder, []);
    }
  }
}
