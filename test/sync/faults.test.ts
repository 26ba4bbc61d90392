import { once } from 'node:events';
import * as fs from 'node:fs';
import { testWithMounts, withSmallDisk } from '../support/small-disk';
import { startSshd } from '../support/sshd';
import { savedCopies, Site } from './support/site';
import { noise, readTree } from './support/trees';
import { until } from './support/wait';

let server;
beforeAll(async () => (server = await startSshd()));

const onSmallDisk = (folder, use) => withSmallDisk(folder, use, server.uid);

testWithMounts.each([2e6, 6e6])('a disk too full for %d bytes changes nothing', async (size) => {
  const site = new Site(server);
  await onSmallDisk(site.destination, async () => {
    await site.sync();
    site.edit({ 'a.txt': 'two', big: noise(size) });
    expect((await site.trySync()).output).toMatch(/No space left|Wrote only/);
    expect(readTree(site.destination)).toEqual({ 'a.txt': '644 one' });
    site.remove('big');
    await site.sync();
    site.expectEqual();
  });
});

testWithMounts('a state folder too full for a saved copy loses nothing', async () => {
  const own = await startSshd();
  const site = new Site(own);
  site.editOnHost({ 'a.txt': noise(2e6) });
  const before = readTree(site.destination);
  await onSmallDisk(own.home, async () =>
    expect((await site.trySync()).output).toMatch(/No space left|Wrote only/),
  );
  expect(readTree(site.destination)).toEqual(before);
  await site.sync();
  site.expectEqual();
});

testWithMounts('a file system mounted inside the destination gets its files by rename too', async () => {
  const site = new Site(server, { 'the volume/dir/f': 'one' });
  site.editOnHost({ 'the volume/hidden': '' });
  await onSmallDisk(site.live('the volume'), async () => {
    await site.sync();
    // A copy across file systems would remove the old file first, and then find the disk full.
    site.edit({ 'the volume/dir/f': noise(2e6) });
    expect((await site.trySync()).output).toContain('No space left');
    expect(readTree(site.live('the volume'))).toEqual({ dir: '755/', 'dir/f': '644 one' });
    site.edit({ 'the volume/dir/f': 'two' });
    await site.sync();
    site.expectEqual();
  });
});

(process.getuid() === 0 ? test : test.skip)(
  'a denied permission is named before anything changes',
  async () => {
    const site = new Site(server, { a: 'one', 'z/f': 'one' });
    await site.sync();
    const before = readTree(site.destination);
    site.edit({ a: 'two', 'z/f': 'two' });
    fs.chownSync(site.live('z'), 0, 0);
    expect((await site.trySync()).output).toContain(`Permission denied: cannot write to ${site.live('z')}`);
    expect(readTree(site.destination)).toEqual(before);
    site.handOver();
    await site.sync();
    site.expectEqual();
  },
);

test.each<[string, (claim: string) => void]>([
  ['removed', (claim) => fs.rmSync(claim, { recursive: true })],
  ['garbled', (claim) => fs.writeFileSync(`${claim}/manifest`, noise(500))],
  [
    'altered',
    (claim) =>
      fs.writeFileSync(
        `${claim}/manifest`,
        fs.readFileSync(`${claim}/manifest`, 'utf8').replace('"gone"', '"foreign"'),
      ),
  ],
])('a manifest that is %s deletes nothing, and is rebuilt', async (_, damage) => {
  const site = new Site(server, { edited: 'one', gone: 'g', later: 'l' });
  await site.sync();
  site.editOnHost({ foreign: 'g' });
  damage(site.claim);
  site.edit({ edited: 'two' });
  site.remove('gone');
  expect(savedCopies((await site.sync()).output)).toEqual({ edited: '644 one' });
  site.remove('later');
  await site.sync();
  site.expectEqual({ foreign: '644 g', gone: '644 g' });
});

test.each([1, 9, 150])('a manifest whose last line lacks %d bytes keeps all earlier steps', async (bytes) => {
  const site = new Site(server, { edited: 'one', gone: 'g', later: 'l' });
  await site.sync();
  fs.truncateSync(`${site.claim}/manifest`, fs.statSync(`${site.claim}/manifest`).size - bytes);
  for (const name of ['gone', 'later']) {
    site.edit({ edited: name });
    site.remove(name);
    expect((await site.sync()).output).not.toMatch(/damaged|Saved/);
    site.expectEqual();
  }
});

test('a manifest of a later version is refused and kept', async () => {
  const site = new Site(server);
  await site.sync();
  fs.writeFileSync(`${site.claim}/manifest`, 'cdktf-groundwork manifest 3\n');
  expect((await site.trySync()).output).toContain('has version 3. Upgrade');
  expect(fs.readFileSync(`${site.claim}/manifest`, 'utf8')).toBe('cdktf-groundwork manifest 3\n');
});

test('applies to one destination at once take turns', async () => {
  const sites = ['a', 'b', 'c'].map((name) => new Site(server, { [name]: name, shared: name }));
  const untilGo = 'until [ -e ../go ]; do sleep 0.05; done';
  for (const site of sites) {
    site.destination = sites[0].destination;
    site.props = { onChange: [`cat shared >>../log; ${untilGo}; sleep 0.3; cat shared >>../log`] };
  }
  const runners = sites.map((site) => site.startSync('pipe'));
  const ended = Promise.all(runners.map((runner) => once(runner, 'exit')));
  let output = '';
  for (const { stdout } of runners) stdout.on('data', (text) => (output += text));
  await until(() => output.includes('Waiting for another sync'));
  fs.writeFileSync(`${sites[0].area}/go`, '');
  expect((await ended).map(([status]) => status)).toEqual([0, 0, 0]);
  const log = sites[0].takeLog();
  expect(log).toMatch(/^(aa|bb|cc){3}$/);
  expect(readTree(sites[0].destination)).toEqual({
    a: '644 a',
    b: '644 b',
    c: '644 c',
    shared: `644 ${log.at(-1)}`,
  });
});

test('a file that someone writes during the upload is not lost', async () => {
  const site = new Site(server);
  await site.sync();
  site.edit({ 'a.txt': 'two' });
  site.props = { validate: ['echo late >"$GROUNDWORK_DESTINATION/a.txt"'] };
  expect((await site.trySync()).output).toContain('a.txt changed on the host during the sync');
  site.props = {};
  expect(savedCopies((await site.sync()).output)).toEqual({ 'a.txt': '644 late\n' });
});

test.each(['a.txt', '.hidden'])(
  'nor is %s, written to an empty destination during a first sync',
  async (name) => {
    const site = new Site(server, { [name]: 'ours' });
    site.props = { validate: [`echo late >"$GROUNDWORK_DESTINATION/${name}"`] };
    expect((await site.trySync()).output).toContain(`${name} changed on the host during the sync`);
    expect(readTree(site.destination)[name]).toMatch(/ late\n$/);
  },
);

test('where the clock counts whole seconds, an edit that leaves the signature alone is found', async () => {
  const own = await startSshd();
  const second = Math.floor(Date.now() / 1000) + 600;
  const stat = `format=$(printf %s "$2" | sed 's/%Y %Z/${second} ${second}/; s/%z/today.000000000 +0000/'); shift 2`;
  own.replaceTool('stat', `[ "$1" = -c ] || exit\n${stat}\nexec /usr/bin/stat -c "$format" "$@"`);
  const site = new Site(own);
  await site.sync();
  await site.sync();
  site.editOnHost({ 'a.txt': 'ONE' });
  expect(savedCopies((await site.sync()).output)).toEqual({ 'a.txt': '644 ONE' });
});

test('the streams of an upload never race to create a folder', async () => {
  const own = await startSshd();
  const site = new Site(
    own,
    Object.fromEntries([...Array(12).keys()].map((n) => [`a/b${n % 3}/${n}`, noise(2e6, n)])),
  );
  const countFolders = `for stage; do :; done; find "$stage" -mindepth 1 -type d | wc -l >>${site.area}/log`;
  own.replaceTool('tar', `${countFolders}\nexec /bin/tar "$@"`);
  await site.sync();
  site.expectEqual();
  expect(site.takeLog()).toMatch(/^(4\n){6,}$/);
});

test('nothing goes live if a stream fails after its last frame was sent', async () => {
  const own = await startSshd();
  const site = new Site(own);
  await site.sync();
  const manifest = fs.readFileSync(`${site.claim}/manifest`);
  site.edit(Object.fromEntries([...Array(12).keys()].map((n) => [`${n}`, noise(2e6, n)])));
  site.edit({ 'a.txt': 'two', last: '' });
  // Only the first stream works in the destination. It leaves the last frame to another.
  const tar = `
    for stage; do :; done
    while [ "$PWD" = ${site.destination} ] && [ ! -e "$stage/last" ]; do sleep 0.05; done
    /bin/tar "$@" || exit
    [ "$PWD" != ${site.destination} ] && [ -e "$stage/last" ] && mkdir ${site.area}/once || exit 0
    sleep 1; echo the last frame is refused >&2; exit 1`;
  const restore = own.replaceTool('tar', tar);
  expect((await site.trySync()).output).toContain('the last frame is refused');
  expect(readTree(site.destination)).toEqual({ 'a.txt': '644 one' });
  expect(fs.readFileSync(`${site.claim}/manifest`)).toEqual(manifest);
  restore();
  await site.sync();
  site.expectEqual();
});
