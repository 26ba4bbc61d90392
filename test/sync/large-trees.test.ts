// Above 2,000 files, the host sends only part of its manifest, and surveys in two halves.
import { once } from 'node:events';
import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Target } from 'cdktf-groundwork';
import { Manifest } from '../../src/sync/host/manifest';
import { startSshd } from '../support/sshd';
import { TcpProxy } from '../support/tcp-proxy';
import { savedCopies, Site } from './support/site';
import { readTree } from './support/trees';
import { until } from './support/wait';

const nameOf = (number: number) => `d${number % 10}/file-${number}`;
const tree = (count: number, content = 'one') =>
  Object.fromEntries(Array.from({ length: count }, (_, number) => [nameOf(number), `${content} ${number}`]));

const spread = (text) => Object.fromEntries([...Array(60).keys()].map((n) => [`d${n}/it's ${n}`, text]));

/** For the length of `use`, the server's mv first runs this clause of a `case` on its arguments. */
async function withMv(server, clause: string, use: () => Promise<void>) {
  const restore = server.replaceTool('mv', `case $* in ${clause} ;; esac\nexec /bin/mv "$@"`);
  await use().finally(restore);
}

describe.each([
  ['GNU', {}],
  ['BusyBox', { busybox: true }],
])('on %s tools', (_, options) => {
  let server, proxy;
  beforeAll(async () => {
    server = await startSshd(options);
    proxy = await new TcpProxy(server.port).start();
  });
  afterAll(() => proxy.stop());

  async function syncedSite() {
    const site = new Site(server, tree(4000));
    site.props = { target: Target.ssh({ ...server.login, port: proxy.port }) };
    await site.sync();
    return site;
  }

  test('an edit downloads a small part of the manifest, however many edits came before', async () => {
    const site = await syncedSite();
    const whole = fs.statSync(`${site.claim}/manifest`).size;
    const downloadFor = async (files) => {
      site.edit(files);
      const before = proxy.bytesFromTarget;
      await site.sync();
      return proxy.bytesFromTarget - before;
    };
    expect(await downloadFor({ 'd3/added': 'new' })).toBeLessThan(whole / 3);
    await downloadFor(tree(500, 'two'));
    expect(await downloadFor({ 'd3/added': 'edited' })).toBeLessThan(whole / 3);
    site.expectEqual();
  });

  test.each<[string, (site: Site) => void]>([
    ['an owner rule', (site) => (site.props['permissions'] = [{ pattern: '*', owner: `${server.uid}` }])],
    ['files that were there before us', (site) => site.editOnHost(tree(4000))],
  ])('so does an edit in a tree with %s, whose manifest stays complete', async (_, arrange) => {
    const site = new Site(server, tree(4000));
    site.props = { target: Target.ssh({ ...server.login, port: proxy.port }) };
    arrange(site);
    await site.sync();
    const recordOf = (name) => Manifest.parse(fs.readFileSync(`${site.claim}/manifest`)).entries.get(name);
    const record = recordOf(nameOf(3999));
    expect([record.uid, record.adopted]).toContain(site.props['permissions'] ? server.uid : 0o644);

    // Enough edits for the manifest to be written anew, from lines that were never downloaded.
    site.edit(Object.fromEntries([...Array(200).keys()].map((n) => [nameOf(10 * n), 'two'])));
    const [before, { ino, size }] = [proxy.bytesFromTarget, fs.statSync(`${site.claim}/manifest`)];
    expect((await site.sync()).output).toContain('0 added, 200 changed, 0 removed');
    expect(proxy.bytesFromTarget - before).toBeLessThan(size / 2);
    expect(fs.statSync(`${site.claim}/manifest`).ino).not.toBe(ino);
    expect(recordOf(nameOf(3999))).toEqual(record);
    site.expectEqual();
  });

  test('changes on the host are found in both halves, and what left the source is removed', async () => {
    const site = await syncedSite();
    const [early, late] = [nameOf(0), nameOf(3999)];
    site.editOnHost({ [early]: 'ONE 0', [late]: 'ONE 3999', 'd4/foreign': 'foreign' });
    fs.chmodSync(site.live(nameOf(8)), 0o600);
    site.remove(nameOf(5));
    const { output } = await site.sync();
    expect(output).toContain('0 added, 3 changed, 1 removed');
    expect(savedCopies(output)).toEqual({ [early]: '644 ONE 0', [late]: '644 ONE 3999' });

    fs.rmSync(site.live(late));
    expect((await site.sync()).output).toContain('1 added, 0 changed, 0 removed');
    expect((await site.sync()).output).toContain('0 added, 0 changed, 0 removed');
    site.expectEqual({ 'd4/foreign': '644 foreign' });
  });

  test('a damaged line that the host did not have to send is written anew', async () => {
    const site = await syncedSite();
    const file = `${site.claim}/manifest`;
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(nameOf(77), 'd7/file-xx'));
    await site.sync();
    expect(Manifest.parse(fs.readFileSync(file)).entries.size).toBe(4010);
    const { ino } = fs.statSync(file);
    await site.sync();
    expect(fs.statSync(file).ino).toBe(ino);
  });

  test('edits in many folders go live side by side, and one failure among them fails the sync', async () => {
    const site = new Site(server, spread('one'));
    site.props = { onChange: ['echo ran >>../log'] };
    await site.sync();
    site.takeLog();

    site.edit(spread('two'));
    await withMv(server, '*../d7) echo d7 is refused >&2; exit 1', async () => {
      expect((await site.trySync()).output).toContain('d7 is refused');
    });
    expect(site.takeLog()).toBe('');

    await site.sync();
    site.expectEqual();
    expect(site.takeLog()).toBe('ran\n');
    site.edit(spread('three'));
    expect((await site.sync()).output).toContain('0 added, 60 changed, 0 removed');
    site.expectEqual();
  });

  test('a damaged line is written anew before any file is replaced', async () => {
    const site = await syncedSite();
    const file = `${site.claim}/manifest`;
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(nameOf(77), 'd7/file-xx'));
    site.edit({ [nameOf(9)]: 'two' });
    await withMv(server, '*../d9) exit 1', async () => expect((await site.trySync()).status).toBe(1));
    site.remove(nameOf(77));
    expect((await site.sync()).output).not.toContain('damaged');
    site.expectEqual();
  });

  test.each([
    ['SIGKILL', 'ends its workers', /^(one|two)$/, 4],
    ['SIGTERM', 'keeps its lock until they have finished', /^two$/, 60],
  ])('a session that gets %s %s', async (signal, _, content, mostRenames) => {
    const site = new Site(server, spread('one'));
    await site.sync();
    site.edit(spread('two'));
    const [workers, sessions] = [`${site.area}/workers`, `${site.state}/work`];
    fs.mkdirSync(workers);
    site.handOver();
    const waiting = `*../d*) : >${workers}/$PPID; until [ -e ${site.area}/go ]; do sleep 0.05; done`;
    await withMv(server, waiting, async () => {
      const ended = once(site.startSync(), 'exit');
      // A session that is signalled sooner rightly starts no more workers.
      await until(() => fs.readdirSync(workers).length === 4);
      const [session] = fs.readdirSync(sessions);
      process.kill(Number(session), signal);
      await (signal === 'SIGKILL' ? until(() => !fs.existsSync(`/proc/${session}`)) : sleep(200));
      expect(fs.readdirSync(sessions)).toHaveLength(1);
      fs.writeFileSync(`${site.area}/go`, '');
      await ended;
    });
    const texts = Object.keys(spread('')).map((name) => fs.readFileSync(site.live(name), 'utf8'));
    expect(texts.filter((text) => text === 'two').length).toBeLessThanOrEqual(mostRenames);
    for (const text of texts) expect(text).toMatch(content);
    await site.sync();
    site.expectEqual();
  });

  test('a folder that was moved away and linked is built anew', async () => {
    const site = await syncedSite();
    fs.renameSync(site.live('d9'), `${site.area}/moved`);
    fs.symlinkSync('../moved', site.live('d9'));
    await site.sync();
    site.expectEqual();
    expect(readTree(`${site.area}/moved`)).toEqual(readTree(`${site.source}/d9`));
  });
});
