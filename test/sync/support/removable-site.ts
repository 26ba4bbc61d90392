import { spawn } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { writeFiles } from '../../support/files';
import { run } from '../../support/run';
import { Site } from './site';

/** A site that the runner can clean up as on a destroy, for tests that need too many of those for an engine. */
export class RemovableSite extends Site {
  stage() {
    const construct = super.stage();
    const cleanup = { cleanupId: 'cleanup', placeId: 'place' };
    fs.writeFileSync(this.jobFile, JSON.stringify({ ...this.job, cleanup }));
    return construct;
  }

  /** Whatever its exit status. */
  tryCleanUp() {
    const [program, args, options] = this.cleanUpInvocation();
    return run(program, args, options);
  }

  startCleanUp() {
    const [program, args, options] = this.cleanUpInvocation();
    return spawn(program, args, { ...options, env: { ...process.env, ...options.env }, stdio: 'ignore' });
  }

  private get jobFile(): string {
    return path.join(this.stackFolder, this.runnerInvocation()[1].at(-1));
  }

  private get job() {
    return JSON.parse(fs.readFileSync(this.jobFile, 'utf8'));
  }

  /** Leaves the note that the destroy of a `place` resource would. */
  private cleanUpInvocation() {
    const { version, target, destination } = this.job;
    const note = JSON.stringify({ version, target, destination, owner: this.owner });
    writeFiles(this.stackFolder, { '.terraform/groundwork-places/cleanup/place.left': note });
    const [program, args, options] = this.runnerInvocation();
    return [program, [...args.slice(0, -2), 'sync-clean-up', 'cleanup'] as string[], options] as const;
  }
}
