// What was on the host before a sync, and what other people and other syncs do there meanwhile.
import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Target } from 'cdktf-groundwork';
import { startSshd } from '../support/sshd';
import { RemovableSite } from './support/removable-site';
import { savedCopies, Site } from './support/site';
import { readTree } from './support/trees';

const testAsRoot = process.getuid() === 0 ? test : test.skip;
const ownerOf = (file) => `${fs.statSync(file).uid}:${fs.statSync(file).gid}`;

let server;
beforeAll(async () => (server = await startSshd()));

test('a file that was there stays as private as it was, until a rule says otherwise', async () => {
  const site = new Site(server, { 'tls.key': 'new', same: 'same', script: 'new', open: 'new' });
  fs.chmodSync(`${site.source}/script`, 0o755);
  site.editOnHost({ 'tls.key': 'old', same: 'same', script: 'old', open: 'old' });
  const modes = { 'tls.key': 0o600, same: 0o400, script: 0o640, open: 0o666 };
  for (const [name, mode] of Object.entries(modes)) fs.chmodSync(site.live(name), mode);
  expect((await site.sync()).output).toContain('Keeping the owner or the stricter mode of 3 files');
  const expected = { 'tls.key': '600 new', same: '400 same', script: '750 new', open: '644 new' };
  expect(readTree(site.destination)).toEqual(expected);
  expect((await site.sync()).output).toContain('0 added, 0 changed');

  site.edit({ 'tls.key': 'newer' });
  fs.rmSync(site.live('same'));
  await site.sync();
  expect(readTree(site.destination)).toEqual({ ...expected, 'tls.key': '600 newer' });
  site.props = { permissions: [{ pattern: 'tls.key', mode: '0644' }] };
  await site.sync();
  expect(readTree(site.destination)['tls.key']).toBe('644 newer');

  // The construct is renamed, and the rule is gone.
  site.owner += 'renamed';
  site.props = {};
  await site.sync();
  expect(readTree(site.destination)['tls.key']).toBe('600 newer');
});

testAsRoot("root leaves a service's file to the service", async () => {
  const site = new Site(undefined, { 'app.conf': 'new' });
  site.editOnHost({ 'app.conf': 'old' });
  fs.chownSync(site.live('app.conf'), 1234, 5678);
  fs.chmodSync(site.live('app.conf'), 0o640);
  const syncWith = async (text, permissions = []) => {
    site.edit({ 'app.conf': text });
    site.props = { permissions };
    await site.sync();
    return `${ownerOf(site.live('app.conf'))} ${readTree(site.destination)['app.conf']}`;
  };
  expect(await syncWith('new')).toBe('1234:5678 640 new');
  expect(await syncWith('newer')).toBe('1234:5678 640 newer');
  expect(await syncWith('newer', [{ pattern: 'app.conf', owner: '0' }])).toBe('0:5678 640 newer');
  expect(await syncWith('newer')).toBe('1234:5678 640 newer');
});

testAsRoot(
  "another login does not take a service's file without a rule, but may write it in place",
  async () => {
    const site = new Site(server, { 'app.conf': 'new' });
    site.editOnHost({ 'app.conf': 'old' });
    fs.chownSync(site.live('app.conf'), 1234, server.gid);
    fs.chmodSync(site.live('app.conf'), 0o660);
    expect((await site.trySync()).output).toContain('app.conf on the host has the owner 1234');
    site.props = { inPlace: ['app.conf'] };
    await site.sync();
    expect([ownerOf(site.live('app.conf')), readTree(site.destination)]).toEqual([
      `1234:${server.gid}`,
      { 'app.conf': '660 new' },
    ]);
    site.edit({ 'app.conf': 'newer' });
    site.props = {};
    expect((await site.trySync()).output).toContain('has the owner 1234');
    site.props = { permissions: [{ pattern: 'app.conf', owner: `${server.uid}` }] };
    await site.sync();
    expect(ownerOf(site.live('app.conf'))).toBe(`${server.uid}:${server.gid}`);
  },
);

test("the host's link to a data disk is not replaced by a folder", async () => {
  const site = new Site(server, { 'index.html': '', 'uploads/.keep': '' });
  site.editOnHost({ '../disk/photo': 'p', 'index.html': 'old' });
  fs.symlinkSync('../disk', site.live('uploads'));
  const before = readTree(site.area);
  const { output } = await site.trySync();
  expect(output).toContain('on the host it is a link to ../disk');
  expect(readTree(site.area)).toEqual(before);
  site.props = { exclude: [/exclude "(.*?)"/.exec(output)[1]] };
  await site.sync();
  site.remove('uploads');
  site.expectEqual({ uploads: '-> ../disk' });
});

test('nor is a folder of ours that has been moved to a disk with its data', async () => {
  const site = new Site(server, { 'uploads/tmp/.keep': '' });
  await site.sync();
  site.editOnHost({ 'uploads/tmp/photo': 'p' });
  fs.renameSync(site.live('uploads'), `${site.area}/disk`);
  fs.symlinkSync('../disk', site.live('uploads'));
  expect((await site.trySync()).output).toContain('on the host it is a link to ../disk');
  expect(fs.readFileSync(site.live('uploads/tmp/photo'), 'utf8')).toBe('p');
});

test('what was seen through a link does not vouch for a folder that is moved back', async () => {
  const site = new Site(server, { 'conf/app.conf': 'ours' });
  await site.sync();
  fs.renameSync(site.live('conf'), `${site.area}/away`);
  fs.symlinkSync('../away', site.live('conf'));
  fs.writeFileSync(site.live('conf/app.conf'), 'edit');
  await site.sync();
  fs.rmSync(site.live('conf'), { recursive: true });
  fs.renameSync(`${site.area}/away`, site.live('conf'));
  expect(savedCopies((await site.sync()).output)).toEqual({ 'conf/app.conf': '644 edit' });
  site.expectEqual();
});

test.each(['saved', 'rollback'])('an edit made while the %s copies are taken is not lost', async (copies) => {
  const site = new Site(server);
  site.props = { healthCheck: ['true'] };
  await site.sync();
  site.editOnHost({ 'a.txt': 'early' });
  site.edit({ 'a.txt': 'two' });
  const late = `case $* in *-x*/${copies}/*) /bin/tar "$@" && printf late >a.txt; exit ;; esac`;
  const restore = server.wrapTool('tar', late);
  const { output } = await site.trySync().finally(restore);
  expect(output).toContain('a.txt changed on the host during the sync');
  expect(savedCopies((await site.sync()).output)).toEqual({ 'a.txt': '644 late' });
});

test('a renamed construct names the files that it leaves', async () => {
  const site = new Site(server, { kept: '', 'old/deleted': '' });
  await site.sync();
  site.owner += 'renamed';
  site.remove('old');
  expect((await site.sync()).output).toMatch(/Leaving 1 file of main\/site on the host.*: old\/deleted\n/);
});

testAsRoot.each([
  ['GNU', {}],
  ['BusyBox', { busybox: true }],
])("on %s tools, a destroy leaves what another user's sync has taken over", async (_, options) => {
  const old = new RemovableSite(await startSshd(options), { same: 's', 'dir/changed': 'one', dropped: 'd' });
  await old.sync();
  const next = new Site(undefined, { same: 's', 'dir/changed': 'two' });
  next.destination = old.destination;
  next.props = { target: Target.local() };
  // Times on the host count whole seconds.
  await sleep(1100);
  await next.sync();
  const { status, output } = await old.tryCleanUp();
  expect([status, output]).toEqual([
    0,
    expect.stringContaining('Leaving 2 files that a later sync has taken over'),
  ]);
  next.expectEqual();
});

test('on a disk that tells them apart, two spellings are two files', async () => {
  const site = new Site(server, { 'logo.png': 'l', README: '1', readme: '2' });
  await site.sync();
  fs.linkSync(site.live('logo.png'), site.live('Logo.png'));
  fs.renameSync(`${site.source}/logo.png`, `${site.source}/Logo.png`);
  await site.sync();
  site.expectEqual();
});

test('a small change reaches the disk before it replaces a file', async () => {
  const own = await startSshd();
  const site = new Site(own, { 'app.conf': 'old' });
  await site.sync();
  site.edit({ 'app.conf': 'new' });
  own.replaceTool('sync', `cat "$@" ${site.live('app.conf')} >${site.area}/log`);
  await site.sync();
  expect(site.takeLog()).toBe('newold');
});
