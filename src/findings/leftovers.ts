import { App } from 'cdktf';
import { StackFiles } from '../cdktf/stack-files';
import { SynthesizedStack } from '../cdktf/synthesized-stack';
import { removeSynthRecord } from '../common/synth-record';
import { bundlePackages } from '../locks/bundle';
import { removeDelivered } from '../tfvars/delivered-file';
import { aspectsOf, nearestAspect } from './delivering-aspects';

/**
 * Takes back what an aspect or a construct wrote in earlier synths, where the app no longer has it. A
 * stack's lock file stays: it is all that then pins the providers, and `init` looks after it.
 */
export function removeLeftovers(app: App, stacks: readonly SynthesizedStack[]): void {
  if (aspectsOf('TfvarsAspect', app).length === 0) removeSynthRecord(app.outdir, 'variables');
  if (aspectsOf('PlatformsAspect', app).length === 0) removeSynthRecord(app.outdir, 'platforms');
  for (const { stack, folder } of stacks) {
    StackFiles.removeIfUnused(stack);
    if (!nearestAspect('TfvarsAspect', stack)) removeDelivered(folder);
    if (!nearestAspect('PlatformsAspect', stack)) bundlePackages(folder, []);
  }
}
