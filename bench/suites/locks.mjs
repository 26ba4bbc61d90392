// Checking 3 providers on 4 packed platforms, against `terraform providers lock` on the same mirror.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { root } from '../../scripts/tools.mjs';

const PROVIDERS = ['local', 'null', 'archive'];
const PLATFORMS = ['linux_amd64', 'linux_arm64', 'darwin_arm64', 'windows_amd64'];
const LOCK = '.terraform.lock.hcl';

export const tools = ['terraform', 'python3', ...PROVIDERS];

const required = Object.fromEntries(PROVIDERS.map((name) => [name, { source: `example.test/acme/${name}` }]));

const APP = `
  const { App, TerraformStack } = require('cdktf');
  const app = new App();
  new TerraformStack(app, 'main').addOverride('terraform.required_providers', ${JSON.stringify(required)});
  const start = performance.now();
  const { PlatformsAspect } = require('cdktf-groundwork');
  const aspect = new PlatformsAspect(app, { platforms: ${JSON.stringify(PLATFORMS)}, mirrors: ['plugins'] });
  app.synth();
  const proven = aspect.coverage.filter(({ outcome }) => outcome === 'proven').length;
  console.log(JSON.stringify({ seconds: (performance.now() - start) / 1000, proven }));`;

export default async function (bench) {
  const at = (...names) => path.join(bench.folder, ...names);
  await buildMirror(bench);
  fs.writeFileSync(at('app.js'), APP);
  fs.mkdirSync(at('plain'));
  fs.writeFileSync(at('plain/main.tf.json'), JSON.stringify({ terraform: { required_providers: required } }));

  const groundwork = (...args) =>
    bench.run(process.execPath, [path.join(root, 'lib/cli.cjs'), 'lock', ...args]);
  const terraform = () =>
    bench.run('terraform', [
      ...['-chdir=plain', 'providers', 'lock', `-fs-mirror=${at('plugins')}`],
      ...PLATFORMS.map((platform) => `-platform=${platform}`),
    ]);
  const remove = (...names) => names.forEach((name) => fs.rmSync(at(name), { recursive: true, force: true }));
  const sameFile = () =>
    assert.equal(fs.readFileSync(at(LOCK), 'utf8'), fs.readFileSync(at('plain', LOCK), 'utf8'));
  await bench.run(process.execPath, ['app.js'], { allowed: [1] });
  await groundwork();

  await bench.compare('repeated check, 3 providers on 4 packed platforms', {
    'groundwork lock --check': { run: () => groundwork('--check') },
    'PlatformsAspect within a synth': {
      async run() {
        const { seconds, proven } = JSON.parse(await bench.run(process.execPath, ['app.js']));
        assert.equal(proven, PROVIDERS.length * PLATFORMS.length);
        return { seconds };
      },
    },
    'terraform providers lock': { run: terraform, after: sameFile },
  });

  await bench.compare('first lock, with an empty cache', {
    'groundwork lock': {
      before: () => remove(LOCK, 'groundwork.lock.json', 'cache'),
      run: () => groundwork(),
    },
    'terraform providers lock': { before: () => remove(`plain/${LOCK}`), run: terraform, after: sameFile },
  });
}

/** Each package is a real provider's program, made distinct by a few bytes at its end. */
async function buildMirror(bench) {
  for (const name of PROVIDERS) {
    const folder = path.join(bench.folder, 'plugins/example.test/acme', name);
    const program = path.join(bench.folder, `terraform-provider-${name}_v1.0.0`);
    fs.mkdirSync(folder, { recursive: true });
    fs.copyFileSync(await realProgram(bench, name), program);
    for (const platform of PLATFORMS) {
      fs.appendFileSync(program, platform);
      const zip = path.join(folder, `terraform-provider-${name}_1.0.0_${platform}.zip`);
      await bench.run('python3', ['-m', 'zipfile', '-c', zip, program]);
    }
  }
}

/** The tools' mirror may be packed or unpacked. */
async function realProgram(bench, name) {
  const find = (folder) =>
    path.join(
      folder,
      fs.readdirSync(folder, { recursive: true }).find((file) => file.includes('terraform-provider-')),
    );
  const found = find(path.join(root, '.tools/mirror/registry.terraform.io/hashicorp', name));
  if (!found.endsWith('.zip')) return found;
  await bench.run('python3', ['-m', 'zipfile', '-e', found, name]);
  return find(path.join(bench.folder, name));
}
