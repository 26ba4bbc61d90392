import * as fs from 'node:fs';
import * as path from 'node:path';
import { FILES_FOLDER } from '../../cdktf/stack-files';
import { stateOf } from '../../cdktf/state';
import { expandHome } from '../../common/expand-home';
import { engineOf } from '../../locks/address';
import { IMPLIED_MIRROR } from '../../locks/bundle';
import { checkStacks } from '../../locks/check';
import { deliver } from '../../locks/deliver';
import { LOCK_FILE } from '../../locks/lock-file';
import { REMOTE_PLATFORM } from '../../locks/platforms';
import { StackRequest, writeRequests } from '../../locks/request';
import { stackRequirements } from '../../locks/requirements';
import { checkTerraformignore } from '../../locks/terraformignore';
import { DELIVERED_VARIABLES_FILE } from '../../tfvars/delivered-file';
import { acceptedAt } from '../../findings/policy';
import { CheckRun } from '../../findings/synth-checks';
import { SynthesizedStack } from '../../cdktf/synthesized-stack';
import { CoverageOutcome, PlatformCoverage, PlatformsAspectOptions } from './types';

export function checkPlatforms(options: PlatformsAspectOptions, run: CheckRun): PlatformCoverage[] {
  const requests = run.stacks.map((stack) => requestOf(stack, options));
  // An app may have several aspects, and `groundwork lock` serves them all.
  run.stacks.forEach((stack, index) => requestsIn(stack).set(stack, requests[index]!));
  writeRequests(
    run.outdir,
    run.allStacks.flatMap((stack) => requestsIn(stack).get(stack) ?? []),
  );

  return checkStacks(requests).flatMap((result, index) => {
    const { stack, name, folder, runsRemotely } = run.stacks[index]!;
    deliver(result);
    run.report(stack, result.findings);
    if (runsRemotely) run.afterwards(() => run.report(stack, checkUpload(folder, options)));
    return result.coverage.map((each) => ({
      ...each,
      stackName: name,
      outcome: each.outcome as CoverageOutcome,
    }));
  });
}

function requestsIn({ stack }: SynthesizedStack): WeakMap<SynthesizedStack, StackRequest> {
  return stateOf(stack.node.root, 'lock-requests', () => new WeakMap());
}

function requestOf(synthesized: SynthesizedStack, options: PlatformsAspectOptions): StackRequest {
  const { stack, name, folder, config, runsRemotely } = synthesized;
  const engine = options.engine ?? engineOf(process.env.TERRAFORM_BINARY_NAME);
  return {
    stack: name,
    stackFolder: folder,
    lockFolder: resolvePath(options.lockDirectory ?? '.'),
    engine,
    platforms: [...new Set([...options.platforms, ...(runsRemotely ? [REMOTE_PLATFORM] : [])])],
    mirrors: (options.mirrors ?? [IMPLIED_MIRROR].filter((mirror) => fs.existsSync(mirror))).map(resolvePath),
    networkMirror: options.networkMirror,
    bundleProviders: options.bundleProviders ?? false,
    accepted: acceptedAt(stack),
    ...stackRequirements(folder, config, engine),
  };
}

function checkUpload(stackFolder: string, { uploadRoot, bundleProviders }: PlatformsAspectOptions) {
  return checkTerraformignore({
    stackFolder,
    projectFolder: process.cwd(),
    root: resolvePath(uploadRoot ?? stackFolder),
    needed: [LOCK_FILE, DELIVERED_VARIABLES_FILE, FILES_FOLDER, ...(bundleProviders ? [IMPLIED_MIRROR] : [])],
  });
}

function resolvePath(file: string): string {
  return path.resolve(expandHome(file));
}
