import * as fs from 'node:fs';
import * as path from 'node:path';
import { TerraformStack } from 'cdktf';
import { temporaryFolder } from '../../support/files';
import { goProviderMirror } from '../../support/go-provider';
import { Project, ProjectOptions } from '../../support/project';
import { toolPath } from '../../support/tools';
import { Provider } from './bindings';
import { Cluster } from './cluster';

/** A project, and the cluster that its provider talks to. */
export class Site {
  constructor(
    readonly project: Project,
    readonly cluster: Cluster,
    public providerSettings: any = {},
  ) {
    // This cluster deletes at once, so the pause after a deletion would only slow the tests down.
    const folder = temporaryFolder();
    fs.writeFileSync(path.join(folder, 'sleep'), '#!/bin/sh\n[ "$1" = 5 ] || exec /bin/sleep "$@"\n', {
      mode: 0o755,
    });
    project.env.PATH = [folder, toolPath].join(path.delimiter);
  }

  deleteSlowly(): void {
    this.cluster.set('slow-deletions');
    this.project.env.PATH = toolPath;
  }

  synth<T>(define: (stack: TerraformStack) => T): T {
    return this.project.synth((stack) => {
      new Provider(stack, this.providerSettings);
      return define(stack);
    });
  }

  async deploy<T>(define: (stack: TerraformStack) => T, ...args: string[]): Promise<T> {
    const defined = this.synth(define);
    await this.project.apply(...args);
    return defined;
  }

  /** The output of a command that must fail, on one line. */
  async failure(command: string, ...args: string[]): Promise<string> {
    const { status, output } = await this.project.attempt(command, ...args);
    expect(status).toBe(1);
    return output.replace(/\s+/g, ' ');
  }
}

export type OpenSite = (options?: ProjectOptions) => Promise<Site>;

export function testProviderMirror(): Promise<string> {
  return goProviderMirror('proxmox', { source: 'bpg/proxmox', version: '0.111.1' });
}

export const withTestProvider: OpenSite = async (options) => {
  const cluster = new Cluster(temporaryFolder());
  const project = new Project({ ...options, mirrors: [await testProviderMirror()] });
  project.env.TEST_PVE = cluster.folder;
  return new Site(project, cluster);
};
