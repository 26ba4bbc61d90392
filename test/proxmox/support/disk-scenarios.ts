import * as fs from 'node:fs';
import * as path from 'node:path';
import { TerraformVariable } from 'cdktf';
import { CloudInitDisk, SnippetContent } from 'cdktf-groundwork';
import { ProjectOptions } from '../../support/project';
import { vm } from './bindings';
import { INSTALLED } from './cluster';
import { readDisk } from './nocloud';
import { readYaml } from './pyyaml';
import { OpenSite } from './site';

export function disk(stack, { id = 'seed', ...props }: any = {}) {
  const userData = SnippetContent.cloudConfig({});
  return new CloudInitDisk(stack, id, { nodeName: 'pve', datastoreId: 'local', userData, ...props });
}

/** What must hold with the test provider and with the real one. */
export function diskScenarios(open: OpenSite, options: ProjectOptions) {
  test('a new installation takes the disk, an edit keeps the VM and its identity, and secrets stay hidden', async () => {
    const site = await open(options);
    const { project, cluster } = site;
    cluster.storage = INSTALLED;
    delete site.providerSettings.ssh;
    const network = { version: 2, ethernets: { eth0: { addresses: ['192.0.2.10/24'] } } };
    const vendorData = '#!/bin/sh\r\necho ${HOME} e\u0301 hidden-script\r\n';
    const deploy = async (password: string) => {
      project.env.TF_VAR_password = password;
      const { fileName } = site.synth((stack) => {
        const { stringValue } = new TerraformVariable(stack, 'password', {});
        const seed = disk(stack, {
          userData: SnippetContent.cloudConfig({ password: stringValue }),
          vendorData: SnippetContent.fromText(vendorData),
          networkData: SnippetContent.yaml(network),
          metaData: SnippetContent.yaml({ 'local-hostname': 'web' }),
        });
        seed.attachTo(vm(stack));
        return seed;
      });
      const { output } = await project.apply();
      for (const text of [output, project.stateText()])
        expect(text).not.toMatch(/hidden-|I2Nsb3VkLWNvbmZpZw/);
      return cluster.pathOf(`local:iso/${fileName}`);
    };

    const first = await readDisk(await deploy('hidden-one'));
    expect(first).toMatchObject({
      label: 'cidata',
      vendorData,
      network,
      metaData: { 'local-hostname': 'web' },
    });
    expect(first.instanceId).toMatch(/^main-seed-/);
    const stored = await deploy('hidden-two: "\n${a}');
    const second = await readDisk(stored);
    expect(await readYaml(second.userData)).toEqual([{ password: 'hidden-two: "\n${a}' }]);
    expect(second.instanceId).toBe(first.instanceId);

    // Another machine has no local copy. It plans nothing, and builds the same bytes if the node loses them.
    const bytes = fs.readFileSync(stored);
    fs.rmSync(path.join(project.stackFolder, '.terraform/groundwork'), { recursive: true });
    expect((await project.plan()).output).toContain('No changes');
    fs.rmSync(stored);
    await project.apply();
    expect(fs.readFileSync(stored).equals(bytes)).toBe(true);
    expect(cluster.vmEvents).toEqual(['create vm 100']);

    await project.destroy();
    expect(cluster.list('local:iso')).toEqual([]);
  });

  test("a VM that still has Proxmox's own drive stops the plan with the command that removes it", async () => {
    const site = await open(options);
    await site.deploy((stack) => vm(stack, { initialization: { interface: 'ide0' } }));
    site.synth((stack) => disk(stack).attachTo(vm(stack)));
    expect(await site.failure('plan')).toContain('qm set 100 --delete ide0');
  });
}
