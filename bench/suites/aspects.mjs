// What the aspects add to a synth. Each app has one stack of Proxmox VMs, so that all three have work.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { root } from '../../scripts/tools.mjs';

export const tools = [];

const ALL = ['tfvars', 'platforms', 'datastores'];
const CONTENDERS = {
  'all three': ALL,
  'TfvarsAspect and PlatformsAspect': ['tfvars', 'platforms'],
  TfvarsAspect: ['tfvars'],
  PlatformsAspect: ['platforms'],
  DatastoreAspect: ['datastores'],
};
const SIZES = [
  { vms: 1000, variables: 200 },
  { vms: 10_000, variables: 200 },
  { vms: 10_000, variables: 2000 },
];

const VALUES = [
  (index) => `"web-${index}"`,
  () => '2 * 1024',
  (index) => `["10.0.${index % 256}.0/24", "10.1.0.0/16"]`,
  () => '{\n  http = { port = 80, public = true }\n  admin = { port = "8443" } # internal\n}',
];

export default async function (bench) {
  for (const { vms, variables } of SIZES) {
    const size = `${vms.toLocaleString('en')} VMs, ${variables.toLocaleString('en')} variables`;
    const [added, whole] = [`Added to a synth: ${size}`, `node app.js: ${size}`];
    if (!bench.wants(added) && !bench.wants(whole)) continue;
    const project = await createProject(bench, vms, variables);
    const rounds = vms > 1000 ? 3 : 7;

    // The app times the library itself, since a difference between two whole runs is mostly noise.
    const selfTimed = Object.entries(CONTENDERS).map(([label, aspects]) => [
      label,
      { ...project.contender(aspects), run: async () => JSON.parse(await project.synth(aspects)) },
    ]);
    await bench.compare(added, Object.fromEntries(selfTimed), { rounds });
    await bench.compare(
      whole,
      { 'all three': project.contender(ALL), 'no aspect': project.contender([]) },
      { rounds },
    );
  }
}

async function createProject(bench, vms, variables) {
  const cwd = path.join(bench.folder, `${vms}-${variables}`);
  const plugin = (platform) =>
    `plugins/registry.terraform.io/bpg/proxmox/0.111.1/${platform}/terraform-provider-proxmox`;
  const files = {
    'app.js': fs.readFileSync(new URL('../support/aspects-app.cjs', import.meta.url)),
    'cdktf.json': '{}',
    'terraform.tfvars': Array.from(
      { length: variables },
      (_, index) => `v${index} = ${VALUES[index % VALUES.length](index)}\n`,
    ).join(''),
    'storage.cfg':
      'dir: local\n\tpath /var/lib/vz\n\tcontent iso,snippets\n\nlvmthin: local-lvm\n\tthinpool data\n\tvgname pve\n\tcontent images\n',
    [plugin('linux_amd64')]: Buffer.alloc(30e6, 1),
    [plugin('darwin_arm64')]: Buffer.alloc(30e6, 2),
  };
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
    fs.writeFileSync(path.join(cwd, name), content);
  }
  const synth = (aspects, allowed = [0]) =>
    bench.run('node', ['app.js', vms, variables, ...aspects].map(String), { cwd, allowed });
  await synth(['platforms'], [0, 1]);
  await bench.run('node', [path.join(root, 'lib/cli.cjs'), 'lock'], { cwd });

  const written = (name) => fs.readFileSync(path.join(cwd, 'cdktf.out', name), 'utf8');
  const contender = (aspects) => ({
    before: () => fs.rmSync(path.join(cwd, 'cdktf.out'), { recursive: true }),
    run: () => synth(aspects),
    after() {
      if (aspects.length > 0) assert.deepEqual(JSON.parse(written('groundwork-findings.json')).findings, []);
      if (aspects.includes('tfvars'))
        assert.equal(written('stacks/main/groundwork.auto.tfvars').match(/^v\d+ =/gm).length, variables);
      if (aspects.includes('platforms'))
        assert.equal(written('stacks/main/.terraform.lock.hcl').match(/h1:/g).length, 2);
    },
  });
  return { synth, contender };
}
