import * as fs from 'node:fs';
import * as path from 'node:path';
import { TerraformStack } from 'cdktf';
import { Checksum, DownloadedImage, SyncedDirectory, Target } from 'cdktf-groundwork';
import { serve, sha256 } from '../../download/support/server';
import { Project } from '../../support/project';
import { startSshd } from '../../support/sshd';
import { PlainResource } from '../../../src/cdktf/blocks';

const IMAGE = 'a disk image';

/** A synced folder and a downloaded image, which between them use the runner at plan, apply and destroy. */
export async function workload(project: Project) {
  const [sshd, server] = await Promise.all([startSshd(), serve({ '/disk.img': IMAGE })]);
  const destination = path.join(sshd.makeFolder('srv'), 'site');
  const uploaded = path.join(project.home, 'uploaded.img');
  project.write({ 'site/index.html': 'first', 'site/css/main.css': 'body {}' });
  return {
    destination,
    requests: server.requests,
    hostFile: (name: string) => fs.readFileSync(path.join(destination, name), 'utf8'),
    hasImage: () => fs.existsSync(uploaded) && fs.readFileSync(uploaded, 'utf8') === IMAGE,
    define(stack: TerraformStack) {
      new SyncedDirectory(stack, 'site', {
        source: 'site',
        destination,
        target: Target.ssh(sshd.login),
        detectDrift: true,
        deleteOnDestroy: true,
      });
      const image = new DownloadedImage(stack, 'image', {
        url: `${server.origin}/disk.img`,
        checksum: Checksum.sha256(sha256(IMAGE)),
      });
      const interpreter = ['/bin/sh', '-c', `/bin/cp "$0" ${uploaded}`];
      new PlainResource(stack, 'upload', 'terraform_data', () => ({
        input: image.localPath,
        provisioner: [{ 'local-exec': { interpreter, command: '${self.input}' } }],
      }));
    },
  };
}
