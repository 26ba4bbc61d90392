// A CDKTF app that syncs folders in one of several ways, as settings.json in its folder says.
const { createRequire } = require('node:module');
const path = require('node:path');

const { way, library, folders, login, hosts, props, overrides } = require(path.resolve('settings.json'));
// Each build of the library comes with a cdktf of its own.
const { App, TerraformAsset, TerraformIterator, TerraformStack } = createRequire(`${library}/`)('cdktf');

const app = new App();
const stack = new TerraformStack(app, 'main');

for (const [index, { source, destination }] of folders.entries()) {
  if (way === 'TerraformAsset') new TerraformAsset(stack, `folder${index}`, { path: source });
  if (way !== 'SyncedDirectory') continue;
  const { SyncedDirectory, Target } = require(library);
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
