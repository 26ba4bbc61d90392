import * as fs from 'node:fs';
import { TerraformVariable } from 'cdktf';
import { SyncedDirectory, Target, TriggerResource } from 'cdktf-groundwork';
import { PlainResource } from '../../src/cdktf/blocks';
import { startSshd } from '../support/sshd';
import { engines } from '../support/tools';
import { Site } from './support/site';
import { readTree } from './support/trees';

let server;
beforeAll(async () => (server = await startSshd()));

const variants = [
  ...engines.map((engine) => ({ engine, hcl: false, triggerResource: TriggerResource.TERRAFORM_DATA })),
  { engine: 'tofu' as const, hcl: true, triggerResource: TriggerResource.TERRAFORM_DATA },
  { engine: 'terraform' as const, hcl: true, triggerResource: TriggerResource.NULL_RESOURCE },
];

test.each(variants)('plans and applies changes by name: %j', async ({ triggerResource, ...options }) => {
  const files = { 'keep.txt': 'k', 'edit.txt': 'one', 'gone.txt': 'g', 'odd ${x} %{y}\n"q".txt': 'o' };
  const site = new Site(server, { ...files, '$${a} %%{b} \\ -8.109562212591379e+298 é$': '' }, options);
  site.props = { triggerResource, onChange: ['echo "ran ${PWD##*/} %{" >>../log'] };
  const first = (await site.deploy()).output;
  expect(first).toMatch(/Synced .* 5 added, 0 changed, 0 removed/);
  expect(first).toContain('"$${a} %%{b} \\\\x5c -8.109562212591379e+298 é$"');
  site.expectEqual();
  expect(site.takeLog()).toBe('ran live %{\n');
  expect((await site.diff()).hasChanges).toBe(false);

  site.edit({ 'edit.txt': 'two', 'new.txt': 'n' });
  site.remove('gone.txt');
  const { output } = await site.diff();
  expect(output).toMatch(/~ ".*edit\.txt"/);
  expect(output).toMatch(/\+ ".*new\.txt"/);
  expect(output).toMatch(/- ".*gone\.txt"/);
  expect(output).not.toContain('keep.txt');
  expect((await site.apply()).output).toMatch(/1 added, 1 changed, 1 removed, 4 B sent/);
  site.expectEqual();

  await site.destroy();
  site.expectEqual();
});

test('a new destination, hook, host or hostId syncs again, and a new key or limit does not', async () => {
  const site = new Site(server);
  await site.deploy();
  const changes = async (props) => {
    site.props = props;
    return (await site.diff()).hasChanges;
  };
  const login = (extra) => ({ target: Target.ssh({ ...server.login, ...extra }) });
  expect(await changes({ destination: `${site.destination}2` })).toBe(true);
  expect(await changes({ onChange: ['true'] })).toBe(true);
  expect(await changes(login({ host: 'localhost' }))).toBe(true);
  expect(await changes(login({ hostId: 'vm-2' }))).toBe(true);
  expect(await changes({ destination: `${site.destination}/` })).toBe(false);
  expect(await changes({ hookTimeoutSeconds: 1, inPlace: ['x'] })).toBe(false);
  expect(await changes(login({ privateKeyPath: undefined, privateKeyEnv: 'KEY', waitSeconds: 1 }))).toBe(
    false,
  );
});

test.each(engines)(
  '%s: waits for dependsOn, is waited for, and takes a host known only at apply',
  async (engine) => {
    const site = new Site(server, undefined, { engine });
    site.synth((stack) => {
      const exec = (command) => () => ({ provisioner: [{ 'local-exec': { command } }] });
      const first = new PlainResource(
        stack,
        'first',
        'terraform_data',
        exec(`sleep 0.5; touch ${site.area}/first`),
      );
      const vm = new PlainResource(stack, 'vm', 'terraform_data', () => ({ input: server.host }));
      const port = new TerraformVariable(stack, 'port', { type: 'number', default: server.port }).numberValue;
      const synced = new SyncedDirectory(stack, 'site', {
        source: 'site',
        destination: site.destination,
        target: Target.ssh({ ...server.login, host: vm.getStringAttribute('output'), port }),
        onChange: ['test -e ../first', `echo ${port} >../log`],
        dependsOn: [first],
      });
      new PlainResource(stack, 'last', 'terraform_data', exec(`cp ${site.live('a.txt')} last`), [], {
        dependsOn: [synced],
      });
    });
    await site.apply();
    expect(fs.readFileSync(`${site.stackFolder}/last`, 'utf8')).toBe('one');
    expect(site.takeLog()).toBe(`${server.port}\n`);
  },
);

test('a failed hook shows its output, stops the rest, and is owed at the next apply', async () => {
  const site = new Site(server);
  site.props = {
    onChange: ['echo 1 >>../log', 'test -e ../mended || { echo not yet; exit 3; }', 'echo 3 >>../log'],
  };
  site.stage();
  const failed = await site.attempt('apply');
  expect(failed.status).toBe(1);
  expect(failed.output).toMatch(/failed with status 3[^]*not yet/);
  expect(site.takeLog()).toBe('1\n');

  fs.writeFileSync(`${site.area}/mended`, '');
  await site.apply();
  expect(site.takeLog()).toBe('1\n3\n');

  const [address] = /terraform_data\.site_sync\w+/.exec((await site.run('state', 'list')).stdout);
  expect((await site.apply(`-replace=${address}`)).output).toContain('0 added, 0 changed, 0 removed');
  expect(site.takeLog()).toBe('');
});

test('a saved plan ships what was planned, or nothing', async () => {
  const site = new Site(server, { 'a.txt': 'planned' });
  await site.diff('-out=saved');
  site.edit({ 'a.txt': 'edited!' });
  await site.apply('saved');
  expect(readTree(site.destination)).toEqual({ 'a.txt': '644 planned' });

  await site.diff('-out=saved');
  site.edit({ 'a.txt': 'a third' });
  site.stage();
  expect((await site.attempt('apply', 'saved')).output).toContain(
    'no longer holds the files that were planned',
  );
  expect(readTree(site.destination)).toEqual({ 'a.txt': '644 planned' });
});

test('Target.local() syncs on this machine, and puts no local path in the configuration', async () => {
  const site = new Site(undefined, { 'a/b.txt': 'b' });
  await site.deploy();
  site.expectEqual();
  const config = JSON.parse(fs.readFileSync(`${site.stackFolder}/cdk.tf.json`, 'utf8'));
  expect(JSON.stringify(config.resource).replaceAll(site.destination, '')).not.toContain(site.folder);
});

test('a lost state takes its files over, and prunes them afterwards', async () => {
  const site = new Site(server, { 'a.txt': 'a', 'b.txt': 'b' });
  await site.deploy();
  fs.rmSync(site.path('terraform.main.tfstate'));
  expect((await site.deploy()).output).toContain('Taking over 2 files from main/site');
  site.remove('b.txt');
  expect((await site.deploy()).output).not.toContain('Saved');
  site.expectEqual();
});

test('showDiff shows the changed lines of small text files that match, and of no others', async () => {
  const text = (word) => `first\r\n\${not} %{a template}\n${word}\nlast\n`;
  const files = (word) => ({
    'app.conf': text(word),
    'other.txt': `private ${word}`,
    'binary.conf': `\0private ${word}`,
  });
  const site = new Site(server, files('before'));
  site.props = { showDiff: ['*.conf'] };
  await site.deploy();
  site.edit(files('after'));
  const { output } = await site.diff();
  expect(output).toMatch(/\$\{not\} %\{a template\}\n\s+- before\n\s+\+ after\n\s+last/);
  expect(output + site.stateText()).not.toContain('private');
});
