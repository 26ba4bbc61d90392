import * as fs from 'node:fs';
import { TerraformIterator } from 'cdktf';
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

test('a machine with a new address, a new hostId or another state folder never loses a file', async () => {
  const site = new Site(server);
  const deployTo = async (login) => {
    site.props = { deleteOnDestroy: true, target: Target.ssh({ ...server.login, ...login }) };
    expect((await site.deploy()).output).not.toMatch(/Removed [1-9]/);
    return fs.statSync(site.live('a.txt')).ino;
  };
  const inode = await deployTo({});
  expect(await deployTo({ host: 'localhost' })).toBe(inode);
  expect(await deployTo({ hostId: 'vm' })).toBe(inode);
  expect(await deployTo({ host: 'localhost', stateDirectory: `${site.area}/state` })).toBe(inode);
});

test("a late destroy of a renamed construct leaves the newer sync's files", async () => {
  const site = new Site(server);
  site.props = { deleteOnDestroy: true };
  await site.deploy();
  const oldState = site.stateText();
  fs.rmSync(site.path('terraform.main.tfstate'));
  await site.deploy();
  fs.writeFileSync(site.path('terraform.main.tfstate'), oldState);
  await site.destroy();
  site.expectEqual();
});

test('a move to another host empties the old place only once the new one is healthy', async () => {
  const [site, next] = [new Site(server), await startSshd()];
  site.props = { deleteOnDestroy: true };
  await site.deploy();
  const moved = {
    deleteOnDestroy: true,
    target: Target.ssh(next.login),
    destination: next.makeFolder('live'),
  };
  site.props = { ...moved, healthCheck: ['false'], healthCheckAttempts: 1 };
  site.stage();
  expect((await site.attempt('apply')).status).toBe(1);
  site.expectEqual();
  site.props = moved;
  await site.deploy();
  expect([readTree(site.area), readTree(moved.destination)]).toEqual([{}, { 'a.txt': '644 one' }]);
});

test('a destination that never worked blocks neither its correction nor a destroy', async () => {
  const site = new Site(server);
  fs.writeFileSync(`${site.area}/file`, '');
  const failTo = async (destination) => {
    site.props = { deleteOnDestroy: true, destination };
    site.stage();
    expect((await site.attempt('apply')).output).toContain('is not a folder');
  };
  await failTo(`${site.area}/file/x`);
  site.props = { deleteOnDestroy: true };
  await site.deploy();
  site.expectEqual();
  await failTo(`${site.area}/file/y`);
  await site.destroy();
  expect(fs.readdirSync(site.area)).toEqual(['file']);
});

test('a move between hosts that share their storage removes nothing', async () => {
  const [site, next] = [new Site(server, { 'dir/a': 'a' }), await startSshd()];
  for (const login of [server.login, next.login]) {
    site.props = { deleteOnDestroy: true, target: Target.ssh(login) };
    await site.deploy();
    site.expectEqual();
  }
});

test.each(engines)('%s: a fleet keeps its old places until every sync has succeeded', async (engine) => {
  const site = new Site(server, undefined, { engine });
  const deployTo = (hosts, validate) => {
    site.props = () => {
      const forEach = TerraformIterator.fromMap(hosts);
      const target = Target.ssh({ ...server.login, host: forEach.key });
      return {
        forEach,
        target,
        destination: `${site.area}/${forEach.value}`,
        deleteOnDestroy: true,
        validate,
      };
    };
    site.stage();
    return site.attempt('apply');
  };
  await deployTo({ '127.0.0.1': 'one' }, []);
  const before = readTree(site.area);
  expect(before).toEqual({ one: '755/', 'one/a.txt': '644 one' });
  expect((await deployTo({ localhost: 'one' }, ['false'])).status).toBe(1);
  expect(readTree(site.area)).toEqual(before);
  const notInOne = ['! test "${GROUNDWORK_DESTINATION##*/}" = one'];
  expect((await deployTo({ '127.0.0.1': 'zero', localhost: 'one' }, notInOne)).status).toBe(1);
  expect(readTree(site.area)).toMatchObject(before);
  await deployTo({ localhost: 'one' }, []);
  expect(readTree(site.area)).toEqual(before);
  await site.destroy();
  expect(readTree(site.area)).toEqual({});
});

test('a refused login fails a destroy, with a way out', async () => {
  const site = new Site(server);
  site.props = {
    deleteOnDestroy: true,
    target: Target.ssh({ ...server.login, user: 'typo', waitSeconds: 0 }),
  };
  site.stage();
  await site.attempt('apply');
  const { output } = await site.attempt('destroy');
  fs.rmSync(/To leave its files there, delete (\S+)/.exec(output)[1]);
  await site.destroy();
});

test('a host that is gone does not block the destroy', async () => {
  const vm = await startSshd();
  const site = new Site(vm);
  site.props = { deleteOnDestroy: true, target: Target.ssh({ ...vm.login, waitSeconds: 0 }) };
  await site.deploy();
  await vm.stop();
  expect((await site.destroy()).output).toContain('was not cleaned up. 127.0.0.1 could not be reached');
});
