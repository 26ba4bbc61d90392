/** The parts from which constructs have Terraform start the runner, through hashicorp/local's `local_command`. */
import * as path from 'node:path';
import { TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import { onSynthesize } from '../../cdktf/synth-hooks';
import { LOCAL_PROVIDER, requireProvider } from '../../cdktf/providers';
import { updateFile } from '../../common/write-file';
import { downloadingRunnerCommand } from '../runner/runner-command';

/** Empty, but unknown in every plan. It defers a command to the apply, and validators skip a path that has it. */
export const UNKNOWN_UNTIL_APPLY = '${substr(timestamp(), 0, 0)}';

/** The first releases with ephemeral resources. OpenTofu reads a `.tofu` file in place of its `.tf` twin. */
const ENGINE_VERSIONS = { tf: '1.10.0', tofu: '1.11.0' };

/** The arguments of a `local_command` block that starts the runner. */
export function runnerCall(scope: Construct, ...args: string[]): Record<string, unknown> {
  const [command, script] = downloadingRunnerCommand(scope);
  return { command, arguments: [script, ...args] };
}

/** Makes `init` install the provider, and refuse an engine that has no ephemeral resources. */
export function requireEphemeralCommands(scope: Construct): void {
  const stack = TerraformStack.of(scope);
  const id = 'groundwork-engine-versions';
  if (stack.node.tryFindChild(id)) return;
  requireProvider(stack, LOCAL_PROVIDER);
  onSynthesize(new Construct(stack, id), writeEngineVersions);
}

/** In files of their own, so that they add to the user's `required_version`. */
function writeEngineVersions(stackFolder: string): void {
  for (const [extension, version] of Object.entries(ENGINE_VERSIONS)) {
    updateFile(
      path.join(stackFolder, `groundwork-downloaded-image.${extension}`),
      `terraform {\n  required_version = ">= ${version}" # DownloadedImage needs ephemeral resources.\n}\n`,
    );
  }
}
