// A CDKTF app that syncs folders in one of several ways, as settings.json in its folder says.
const path = require('node:path');
const { App, TerraformAsset, TerraformIterator, TerraformStack } = require('cdktf');

const { way, folders, login, hosts, rsync } = require(path.resolve('settings.json'));
const app = new App();
const stack = new TerraformStack(app, 'main');

/** Each returns an expression that changes with the folder. */
const triggers = {
  'tar | md5sum'(name, source) {
    stack.addOverride('terraform.required_providers.external', { source: 'hashicorp/external' });
    const script = `printf '{"sum":"%s"}' "$(tar -cf - -C ${source} . | md5sum)"`;
    stack.addOverride(`data.external.${name}`, { program: ['sh', '-c', script] });
    return `\${data.external.${name}.result.sum}`;
  },
  fileset: (_, source) =>
    `\${sha256(join("", [for f in fileset("${source}", "**") : filesha256("${source}/\${f}")]))}`,
  archive_file(name, source) {
    stack.addOverride('terraform.required_providers.archive', { source: 'hashicorp/archive' });
    stack.addOverride(`data.archive_file.${name}`, {
      type: 'zip',
      source_dir: source,
      output_path: `${name}.zip`,
    });
    return `\${data.archive_file.${name}.output_sha}`;
  },
};

for (const [index, { source, destination }] of folders.entries()) {
  const name = `folder${index}`;
  if (way === 'SyncedDirectory') {
    const { SyncedDirectory, Target } = require('cdktf-groundwork');
    // In a fleet, one sshd stands for every host. Each has its own login and destination.
    const forEach =
      hosts && TerraformIterator.fromList(Array.from({ length: hosts }, (_, host) => `${host}`));
    const target = Target.ssh({ ...login, hostId: forEach?.key });
    new SyncedDirectory(stack, name, {
      source,
      destination: destination + (forEach ? `/${forEach.key}` : ''),
      target,
      forEach,
    });
  } else if (way === 'TerraformAsset') {
    new TerraformAsset(stack, name, { path: source });
  } else {
    const { host, port, user, privateKeyPath } = login;
    const connection = { host, port, user, private_key: `\${file("${privateKeyPath}")}` };
    const provisioner = rsync
      ? { 'local-exec': { command: `${rsync} ${source}/ ${user}@${host}:${destination}/` } }
      : { file: { source: `${source}/`, destination, connection } };
    stack.addOverride(`resource.terraform_data.${name}`, {
      triggers_replace: triggers[way](name, source),
      provisioner: [provisioner],
    });
  }
}
app.synth();
