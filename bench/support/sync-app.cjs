// A CDKTF app that syncs folders in one of several ways, as settings.json in its folder says.
const path = require('node:path');
const { App, TerraformAsset, TerraformIterator, TerraformStack } = require('cdktf');

const { way, folders, login, hosts, props, list, overrides } = require(path.resolve('settings.json'));
const app = new App();
const stack = new TerraformStack(app, 'main');

for (const [index, { source, destination }] of folders.entries()) {
  if (way === 'TerraformAsset') new TerraformAsset(stack, `folder${index}`, { path: source });
  if (way.startsWith('floor')) {
    const { sumOfContents, sumOfTimes } = require('./look-at-files.cjs');
    const sum = way === 'floor with hashes' ? sumOfContents(source) : sumOfTimes(source, list);
    stack.addOverride(`resource.terraform_data.folder${index}.triggers_replace`, sum);
  }
  if (way !== 'SyncedDirectory') continue;
  const { SyncedDirectory, Target } = require('cdktf-groundwork');
  // In a fleet, one sshd stands for every host. Each has its own login and destination.
  const forEach = hosts && TerraformIterator.fromList(Array.from({ length: hosts }, (_, host) => `${host}`));
  new SyncedDirectory(stack, `folder${index}`, {
    source,
    destination: destination + (forEach ? `/${forEach.key}` : ''),
    target: Target.ssh({ ...login, hostId: forEach?.key }),
    forEach,
    ...props,
  });
}
for (const [name, value] of Object.entries(overrides)) stack.addOverride(name, value);
app.synth();
