import * as fs from 'node:fs';
import { Target } from 'cdktf-groundwork';
import { startSshd } from '../support/sshd';
import { engines } from '../support/tools';
import { savedCopies, Site } from './support/site';
import { readTree } from './support/trees';

let server;
beforeAll(async () => (server = await startSshd()));

test.each(engines)('%s: removes our files on a move and on destroy, and at no other time', async (engine) => {
  const site = new Site(
    server,
    { 'dir/a': 'one', 'ours/b': 'b', edited: 'e' },
    { engine, hcl: engine === 'tofu' },
  );
  site.destination = `${site.area}/made/by/us`;
  site.props = { deleteOnDestroy: true };
  await site.deploy();
  site.edit({ 'dir/a': 'two' });
  site.env.KEY = server.privateKey;
  site.props.target = Target.ssh({ ...server.login, privateKeyPath: undefined, privateKeyEnv: 'KEY' });
  expect((await site.deploy()).output).toContain('0 added, 1 changed');

  site.destination = `${site.area}/moved`;
  await site.deploy();
  expect(fs.readdirSync(site.area)).toEqual(['moved']);
  expect(site.stateText()).not.toContain('PRIVATE KEY');

  site.editOnHost({ 'dir/foreign': 'f', edited: 'by hand' });
  expect(savedCopies((await site.destroy()).output)).toEqual({ edited: '644 by hand' });
  expect(readTree(site.destination)).toEqual({ dir: '755/', 'dir/foreign': '644 f' });
});

test('turning the option off removes nothing', async () => {
  const site = new Site(server);
  site.props = { deleteOnDestroy: true };
  await site.deploy();
  site.props = {};
  expect((await site.deploy()).output).toContain('0 added, 0 changed, 0 removed');
  await site.destroy();
  site.expectEqual();
});

test("a machine with a new address keeps the newer sync's files, and with a hostId never loses them", async () => {
  const site = new Site(server);
  const deployTo = (login) => {
    site.props = { deleteOnDestroy: true, target: Target.ssh({ ...server.login, ...login }) };
    return site.deploy();
  };
  await deployTo({});
  const oldState = site.stateText();
  await deployTo({ host: 'localhost', hostId: 'vm' });
  expect((await deployTo({ hostId: 'vm' })).output).not.toContain('Removed');

  // The old address's clean-up, run late.
  fs.writeFileSync(site.path('terraform.main.tfstate'), oldState);
  expect((await site.destroy()).output).toContain('is ours to remove');
  site.expectEqual();
});

test('a host that is gone does not block the destroy', async () => {
  const vm = await startSshd();
  const site = new Site(vm);
  site.props = { deleteOnDestroy: true, target: Target.ssh({ ...vm.login, waitSeconds: 0 }) };
  await site.deploy();
  await vm.stop();
  expect((await site.destroy()).output).toContain('The host is gone');
});
