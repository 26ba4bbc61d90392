import * as fs from 'node:fs';
import * as path from 'node:path';
import { temporaryFolder } from '../support/files';
import { Project } from '../support/project';
import { startSshd } from '../support/sshd';
import { Cluster } from './support/cluster';
import { diskScenarios } from './support/disk-scenarios';
import { attachScenarios, failedDownloadScenarios, imageScenarios } from './support/image-scenarios';
import { OpenSite, Site } from './support/site';
import { snippetSafetyScenarios, snippetScenarios } from './support/snippet-scenarios';
import { startApi, TOKEN } from './support/stand-in-api';

const binary = process.env.GROUNDWORK_BPG_PROVIDER;

function mirrorOfBinary(): string {
  const mirror = temporaryFolder();
  const platform = `${process.platform}_${process.arch === 'x64' ? 'amd64' : process.arch}`;
  for (const host of ['registry.terraform.io', 'registry.opentofu.org']) {
    // The mirror names the version that the test bindings pin, whatever the binary's own.
    const folder = path.join(mirror, host, 'bpg/proxmox/0.111.1', platform);
    fs.mkdirSync(folder, { recursive: true });
    fs.symlinkSync(path.resolve(binary), path.join(folder, 'terraform-provider-proxmox'));
  }
  return mirror;
}

const withRealProvider: OpenSite = async (options) => {
  const sshd = await startSshd({ root: true });
  // As on a node, the provider logs in as root.
  const accounts = path.join(sshd.folder, 'passwd');
  fs.writeFileSync(accounts, fs.readFileSync(accounts, 'utf8').replace(/^deploy:/, 'root:'));
  const cluster = new Cluster(sshd.makeFolder('cluster'));
  const { endpoint } = await startApi(cluster);
  const project = new Project({ ...options, mirrors: [mirrorOfBinary()] });
  project.env.PROXMOX_VE_SSH_PRIVATE_KEY = sshd.privateKey;
  const ssh = { username: 'root', node: { name: 'pve', address: sshd.host, port: sshd.port } };
  return new Site(project, cluster, { endpoint, insecure: true, api_token: TOKEN, ssh });
};

(binary ? describe : describe.skip)(
  'the real bpg/proxmox, if GROUNDWORK_BPG_PROVIDER names its binary',
  () => {
    describe.each([{ engine: 'terraform' }, { engine: 'tofu', hcl: true }] as const)(
      'with $engine',
      (options) => {
        snippetScenarios(withRealProvider, options);
        imageScenarios(withRealProvider, options);
        failedDownloadScenarios(withRealProvider, options);
        attachScenarios(withRealProvider, options);
        diskScenarios(withRealProvider, options);
      },
    );
    snippetSafetyScenarios(withRealProvider);
  },
);
