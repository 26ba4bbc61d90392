import * as fs from 'node:fs';
import * as path from 'node:path';
import { Project } from '../support/project';
import { run } from '../support/run';
import { root } from '../support/tools';
import { INSTALLED } from './support/cluster';

test('the example compiles with no finding, and stops on the storage of a new installation', async () => {
  const project = new Project();
  fs.cpSync(path.join(root, 'examples/proxmox-vm'), project.folder, { recursive: true });
  fs.mkdirSync(project.path('node_modules'), { recursive: true });
  fs.symlinkSync(root, project.path('node_modules/cdktf-groundwork'));
  for (const name of ['cdktf', 'constructs', '@types']) {
    fs.symlinkSync(path.join(root, 'node_modules', name), project.path(`node_modules/${name}`));
  }
  const synth = (...options: string[]) =>
    run(path.join(root, 'node_modules/.bin/ts-node'), [...options, 'main.ts'], {
      cwd: project.folder,
      env: project.env,
    });
  expect(await synth()).toMatchObject({ status: 0, output: '' });

  const { resource } = JSON.parse(
    fs.readFileSync(project.path('cdktf.out/stacks/proxmox-vm/cdk.tf.json'), 'utf8'),
  );
  const { disk, network_device } = resource.proxmox_virtual_environment_vm.web;
  expect(disk).toMatchObject([
    { interface: 'virtio0', size: 8, import_from: expect.stringContaining(':import/') },
  ]);
  expect(Object.values(network_device[0]).sort()).toEqual([...Array(10).fill(null), 'vmbr0']);

  project.write({ 'datastores.json': JSON.stringify(INSTALLED) });
  const { status, stderr } = await synth('--transpile-only');
  expect(status).toBe(1);
  expect(stderr).toContain('pvesm set local --content backup,iso,vztmpl,snippets');
});
