// Deploys with the package of an earlier release, and upgrades. The fixtures stand in for it in an ordinary run.
// GROUNDWORK_PREVIOUS=FOLDER npm test -- from-package, where FOLDER is a checkout of that release after `npm ci`.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { serve, sha256 } from '../download/support/server';
import { testProviderMirror, withTestProvider } from '../proxmox/support/site';
import { BUILD_TIMEOUT } from '../support/go-provider';
import { run, succeeded } from '../support/run';
import { startSshd } from '../support/sshd';
import { engines, providerMirror, root } from '../support/tools';

const previous = process.env.GROUNDWORK_PREVIOUS;
const IMAGE = Buffer.concat([Buffer.from('QFI\xfb', 'latin1'), Buffer.from(' a disk image')]);

const APP = `
  const library = process.argv[2];
  const settings = require("./settings.json");
  const { App, TerraformResource, TerraformStack, TerraformVariable } = require('module').createRequire(library + '/')('cdktf');
  const g = require(library);
  const app = new App();
  const stack = new TerraformStack(app, 'main');
  new g.TfvarsAspect(app);
  new g.PlatformsAspect(app, { platforms: ['linux_amd64'], mirrors: settings.mirrors });
  new g.DatastoreAspect(app, { inventory: g.Inventory.of([{ datastoreId: 'local', content: ['import', 'iso', 'snippets'] }]) });
  const region = new TerraformVariable(stack, 'region', { type: 'string' });
  const where = { nodeName: 'pve', datastoreId: 'local' };
  const checksum = g.Checksum.sha256(settings.sha256);
  const image = new g.DownloadedImage(stack, 'download', { url: settings.url, checksum });
  new g.ProxmoxImage(stack, 'uploaded', { ...where, image });
  new g.ProxmoxImage(stack, 'fetched', { ...where, url: settings.url, checksum });
  const vm = new TerraformResource(stack, 'vm', { terraformResourceType: 'terraform_data' });
  const content = g.SnippetContent.cloudConfig({ hostname: region.stringValue, password: 'hunter2' });
  new g.SnippetFile(stack, 'snippet', { ...where, content }).replaceOnChange(vm);
  const target = g.Target.ssh(settings.login);
  const sync = {
    source: 'site',
    permissions: [{ pattern: '*.html', mode: '0644' }, { pattern: '*.key', mode: '0600' }],
    generatedFiles: [{ path: 'region.conf', content: region.stringValue }],
    onChange: ['echo ran >> ../hooks'],
    healthCheck: ['test -f index.html'],
  };
  new g.SyncedDirectory(stack, 'site', { ...sync, destination: settings.folder + '/site', target, detectDrift: true, deleteOnDestroy: true });
  new g.SyncedDirectory(stack, 'fleet', { ...sync, destination: settings.folder + '/fleet', targets: { one: target }, dependsOn: [vm] });
  app.synth();`;

(previous ? test : test.skip).each(engines)(
  '%s: an upgrade replaces nothing, syncs nothing and runs no hook',
  async (engine) => {
    const { project } = await withTestProvider({ engine });
    const [sshd, server] = await Promise.all([startSshd(), serve({ '/disk.qcow2': IMAGE })]);
    const folder = sshd.makeFolder('srv');
    const mirrors = [providerMirror, await testProviderMirror()];
    const settings = {
      mirrors,
      folder,
      login: sshd.login,
      url: `${server.origin}/disk.qcow2`,
      sha256: sha256(IMAGE),
    };
    project.env.TERRAFORM_BINARY_NAME = engine;
    project.write({
      'app.js': APP,
      'settings.json': JSON.stringify(settings),
      'terraform.tfvars': 'region = "eu"\n',
      'site/index.html': 'hello',
      'site/tls.key': 'a key',
    });
    const node = (...args: string[]) =>
      run(process.execPath, args, { cwd: project.folder, env: project.env });
    await node('app.js', previous);
    succeeded(await node(path.join(previous, 'lib/cli.cjs'), 'lock'));
    succeeded(await node('app.js', previous));
    await project.apply();
    const hooks = () => fs.readFileSync(path.join(folder, 'hooks'), 'utf8');
    expect(hooks()).toBe('ran\nran\n');
    const requests = server.requests.length;

    succeeded(await node('app.js', root));
    const { output } = await project.apply();
    expect(output).toMatch(/Resources: \d+ added, 0 changed, 0 destroyed/);
    expect(
      output.match(/^\S+(?=: Creating)/gm).filter((address) => !address.startsWith('terraform_data.')),
    ).toEqual([]);
    expect(output).not.toContain('Synced');
    expect(hooks()).toBe('ran\nran\n');
    expect(server.requests).toHaveLength(requests);
    expect((await project.plan()).hasChanges).toBe(false);
  },
  BUILD_TIMEOUT,
);
