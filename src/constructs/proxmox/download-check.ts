import { dependable, ITerraformDependable } from 'cdktf';
import { Construct } from 'constructs';
import { PlainLocal, PlainResource } from '../../cdktf/blocks';
import { asText } from '../../cdktf/escape';
import type { DownloadCheck } from '../../proxmox/check-download';
import { FileCommands } from '../download/file-commands';
import { guardReplacements } from '../download/replacement-guard';
import { downloadingRunnerCommand } from '../runner/runner-command';

/** Has the runner try a node's download first, because the provider deletes the old image before it starts. */
export class DownloadChecks {
  private readonly input: PlainLocal;

  constructor(
    private readonly scope: Construct,
    check: DownloadCheck,
    private readonly dependsOn: ITerraformDependable[] = [],
  ) {
    this.input = new PlainLocal(scope, 'download-check', () => asText(check));
  }

  /** The arguments of a resource that looks at the start of the file when it is created, in the apply. */
  onCreate(): Record<string, unknown> {
    const provisioner = {
      interpreter: downloadingRunnerCommand(this.scope),
      command: 'proxmox-check-start',
      environment: { GROUNDWORK_DOWNLOAD_CHECK: `\${sensitive(jsonencode(${this.input.address}))}` },
      quiet: true,
    };
    return { depends_on: this.dependsOn.map(dependable), provisioner: [{ 'local-exec': provisioner }] };
  }

  /** Downloads and verifies the whole file in a plan that would replace one of `downloads`. */
  protect(downloads: PlainResource[]): void {
    const { scope, input, dependsOn } = this;
    const deployed = new PlainResource(scope, 'deployed', 'terraform_data', () => ({
      depends_on: downloads.map(({ address }) => address),
    }));
    guardReplacements(new FileCommands(scope, { action: 'proxmox-check-download', input, dependsOn }), {
      untilCreated: () => ({ values: downloads.map(({ address }) => `${address}.id`), resources: [] }),
      deployed: () => [`${deployed.address}.id != ""`],
    });
  }
}
