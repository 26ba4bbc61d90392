// What the host already has is not sent again. Each test counts the bytes on the wire.
import * as fs from 'node:fs';
import { Target } from 'cdktf-groundwork';
import { startSshd } from '../support/sshd';
import { TcpProxy } from '../support/tcp-proxy';
import { savedCopies, Site } from './support/site';
import { noise, readTree } from './support/trees';

/** The scripts, the login and the manifest's update. */
const OVERHEAD = 40_000;

const files = (count: number, entry: (number: number) => [string, Buffer]) =>
  Object.fromEntries(Array.from({ length: count }, (_, number) => entry(number)));
const edited = (bytes: Buffer, at = Math.floor(bytes.length / 3)) =>
  Buffer.concat([bytes.subarray(0, at), Buffer.from('edit'), bytes.subarray(at)]);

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

  function siteWith(initial: Record<string, Buffer | string>) {
    const site = new Site(server, initial);
    site.props = { target: Target.ssh({ ...server.login, port: proxy.port }) };
    return site;
  }

  /** Syncs as from a fresh checkout, checks the result, and returns the bytes that went to the host. */
  async function bytesToSync(site: Site): Promise<number> {
    fs.rmSync(site.path('cdktf.out'), { recursive: true, force: true });
    const before = proxy.bytesFromClients;
    expect((await site.sync()).output).not.toContain('could not build');
    site.expectEqual();
    return proxy.bytesFromClients - before;
  }

  test('renamed and copied files are copied on the host, with their own modes', async () => {
    const names = ["it's", 'new\nline', 'back\\slash', '-é', `${'long/'.repeat(30)}name`];
    const site = siteWith(files(40, (n) => [`old/${names[n] ?? n}`, noise(20_000, n)]));
    await site.sync();
    site.remove('old');
    site.edit(files(40, (n) => [`new/${names[39 - n] ?? `renamed-${n}`}`, noise(20_000, n)]));
    site.edit(files(5, (n) => [`copy-${n}`, noise(20_000, n)]));
    fs.chmodSync(`${site.source}/copy-0`, 0o700);
    expect(await bytesToSync(site)).toBeLessThan(OVERHEAD);
    expect(fs.statSync(site.live('copy-1')).nlink).toBe(1);
    expect((await site.sync()).output).toContain('0 added, 0 changed, 0 removed');
  });

  test('content is sent once, however many names it has, and files can swap names', async () => {
    const site = siteWith({ a: noise(2e5, 1), b: noise(2e5, 2), 'again/a': noise(2e5, 1) });
    expect(await bytesToSync(site)).toBeLessThan(4e5 + OVERHEAD);
    site.edit({ a: noise(2e5, 2), b: noise(2e5, 1) });
    expect(await bytesToSync(site)).toBeLessThan(OVERHEAD);
  });

  test('an edit sends a block, sync after sync, whether or not the name changes', async () => {
    let [binary, bundle] = [noise(15e5, 1), noise(4e5, 2)];
    const site = siteWith({ 'bin/app': binary, 'main.0.js': bundle });
    await site.sync();
    for (const version of [1, 2]) {
      [binary, bundle] = [edited(binary, version * 1e5), edited(bundle)];
      site.remove(`main.${version - 1}.js`);
      site.edit({ 'bin/app': binary, 'bin/twin': binary, [`main.${version}.js`]: bundle });
      expect(await bytesToSync(site)).toBeLessThan(OVERHEAD);
    }
  });

  test('scattered edits in one file send a block each', async () => {
    const database = noise(3e6);
    const site = siteWith({ database });
    await site.sync();
    for (let at = 1000; at < 3e6; at += 60_000) database[at] ^= 1;
    site.edit({ database: edited(database) });
    expect(await bytesToSync(site)).toBeLessThan(51 * 2048 + OVERHEAD);
  });

  test('a new file is made of one that stays, and of several that leave', async () => {
    const [jar, first, second] = [noise(4e5, 1), noise(2e5, 2), noise(2e5, 3)];
    const site = siteWith({ 'app-1.2.jar': jar, first, second });
    await site.sync();
    site.remove('first', 'second');
    site.edit({ 'app-1.3.jar': edited(jar), joined: Buffer.concat([second, first]) });
    expect(await bytesToSync(site)).toBeLessThan(OVERHEAD);
  });

  test('files that the host had before us are patched too', async () => {
    const site = siteWith({ app: noise(5e5) });
    site.editOnHost({ app: noise(5e5) });
    await site.sync();
    site.edit({ app: edited(noise(5e5)) });
    expect(await bytesToSync(site)).toBeLessThan(OVERHEAD);
  });

  test('a file that was edited on the host is saved, and not built on', async () => {
    const site = siteWith({ moved: noise(3e5, 1), patched: noise(3e5, 2) });
    await site.sync();
    site.editOnHost({ moved: noise(3e5, 1).fill(0, 9, 99), patched: noise(3e5, 2).fill(0, 9, 99) });
    const before = readTree(site.destination);
    site.remove('moved');
    site.edit({ elsewhere: noise(3e5, 1), patched: edited(noise(3e5, 2)) });
    expect(savedCopies((await site.sync()).output)).toEqual(before);
    site.expectEqual();
  });

  test('block sums that no file needs any more are dropped, and the others stay', async () => {
    const site = siteWith({ stays: noise(4e5) });
    await site.sync();
    fs.appendFileSync(`${site.claim}/blocks`, `${'A'.repeat(43)}= ${'A'.repeat(999)}\n`.repeat(1200));
    site.edit({ added: noise(5e4, 1) });
    await site.sync();
    expect(fs.statSync(`${site.claim}/blocks`).size).toBeLessThan(2000);
    site.edit({ stays: edited(noise(4e5)) });
    expect(await bytesToSync(site)).toBeLessThan(OVERHEAD);
  });
});
