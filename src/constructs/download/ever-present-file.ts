import { Construct } from 'constructs';
import { PlainBlock, PlainLocal } from '../../cdktf/blocks';
import { FileCommands } from './file-commands';
import { runnerCall, UNKNOWN_UNTIL_APPLY } from './local-commands';
import { OnDemandFileOptions, targetOf } from './on-demand-file';

/**
 * An image that is in place during every plan and apply, so that its path can go anywhere.
 *
 * If a plan cannot get it, the path becomes unknown, so that nothing looks for the file, and a precondition
 * fails. That stops a plan, and lets a destroy or a refresh go on.
 */
export class EverPresentFile {
  readonly path: PlainLocal;
  readonly fetch: PlainBlock;

  /** `jobFile` is a staged file with the whole request, if synth knows all of that. */
  constructor(construct: Construct, options: OnDemandFileOptions, jobFile: string | undefined) {
    const target = targetOf(options);
    const commands = new FileCommands(construct, { ...options, target });
    this.fetch = commands.fetchInApply(UNKNOWN_UNTIL_APPLY);

    // OpenTofu fails `plan -refresh-only` if an ephemeral resource opens, but only that can take secrets
    // from Terraform without storing them.
    const early =
      jobFile && !options.dependsOn?.length
        ? new PlainBlock(construct, 'early', 'data', 'local_command', () => ({
            ...commands.produceInPlan(),
            ...runnerCall(construct, 'image-fetch-job', target, 'plan', ...commands.notes()),
            stdin: JSON.stringify(jobFile),
          }))
        : new PlainBlock(construct, 'early', 'ephemeral', 'local_command', () => commands.produceInPlan());
    const problem = commands.problemOf(early);
    commands.failPlanUnless(commands.noProblem(problem, 'has alwaysDownload, and cannot be had.'));

    const afterFetch = `\${["", ephemeralasnull(${this.fetch.address}.stdout)][0]}`;
    this.path = new PlainLocal(
      construct,
      'path',
      () => `\${${problem} == "" ? "" : "${UNKNOWN_UNTIL_APPLY}"}${afterFetch}${target}`,
    );
  }
}
