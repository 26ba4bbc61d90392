import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { startSshd } from '../support/sshd';
import { savedCopies, Site } from './support/site';
import { noise, readTree } from './support/trees';

const inode = (file) => fs.statSync(file).ino;

describe.each([
  ['GNU', {}],
  ['BusyBox', { busybox: true }],
])('on %s tools, as a non-root user', (_, options) => {
  let server;
  beforeAll(async () => (server = await startSshd(options)));

  test('any name arrives, is recognised on the host, and is removed', async () => {
    const long = `${'d'.repeat(200)}/`.repeat(8) + 'f'.repeat(255);
    const names = [
      ' a b ',
      `it's "q"`,
      'new\nline',
      'dir\n/file',
      '-rf',
      '${x} $(id) `id`',
      'é/日本語',
      'e\u0301',
    ];
    names.push(
      'back\\slash\\n',
      '*',
      'cr\r',
      'a|b',
      '__proto__',
      '\x01\x7f',
      '...',
      'x'.repeat(99),
      'x'.repeat(100),
      long,
    );
    const site = new Site(server, {
      keep: '',
      ...Object.fromEntries(names.map((name) => [name, name.slice(0, 50)])),
    });
    const notUtf8 = Buffer.from(`${site.source}/\xff\x81`, 'latin1');
    fs.writeFileSync(notUtf8, 'bytes');
    site.props = { validate: ['true'] };
    await site.deploy();
    site.expectEqual();

    // Without its manifest, the host has to hash every file.
    expect((await site.sync()).output).toContain('0 added, 0 changed, 0 removed');
    site.remove(...names.map((name) => name.split('/')[0]));
    fs.rmSync(notUtf8);
    await site.sync();
    site.expectEqual();
  });

  test('modes lose group and other write, and rules set them', async () => {
    const site = new Site(server, {
      loose: '',
      run: '',
      secret: '',
      setuid: '',
      'keys/a': '',
      'shut/file': 'one',
    });
    const modes = { loose: 0o666, run: 0o775, secret: 0o600, setuid: 0o4755, 'shut/file': 0o444 };
    for (const [name, mode] of Object.entries(modes)) fs.chmodSync(`${site.source}/${name}`, mode);
    const shut = { pattern: 'shut/', directoryMode: '0555' };
    site.props = { permissions: [{ pattern: 'keys/', mode: '0660', directoryMode: '0700' }, shut] };
    await site.sync();
    const expected = {
      loose: '644 ',
      run: '755 ',
      secret: '600 ',
      setuid: '755 ',
      keys: '700/',
      'keys/a': '660 ',
    };
    expect(readTree(site.destination)).toEqual({ ...expected, shut: '555/', 'shut/file': '444 one' });

    site.remove('shut/file');
    site.edit({ 'shut/other': 'two' });
    fs.chmodSync(`${site.source}/run`, 0o700);
    const before = inode(site.live('run'));
    expect((await site.sync()).output).toContain('1 added, 1 changed, 1 removed, 3 B sent');
    expect(readTree(site.destination)).toEqual({
      ...expected,
      run: '700 ',
      shut: '555/',
      'shut/other': '644 two',
    });
    expect(inode(site.live('run'))).toBe(before);
    site.remove('shut');
    await site.sync();
    expect(fs.existsSync(site.live('shut'))).toBe(false);
  });

  test('links stay links, empty folders arrive, and any kind can become any other', async () => {
    const site = new Site(server, { keep: '' });
    const makers = [
      (at) => fs.writeFileSync(at, 'file'),
      (at) => fs.mkdirSync(at),
      (at) => (fs.mkdirSync(`${at}/sub`, { recursive: true }), fs.writeFileSync(`${at}/sub/f`, 'f')),
      (at) => fs.symlinkSync('.', at),
      (at) => fs.symlinkSync(`/nowhere/${'t'.repeat(150)}\n`, at),
    ];
    for (const side of [0, 1]) {
      for (const pair of makers.flatMap((_, from) => makers.map((_, to) => [from, to]))) {
        fs.rmSync(`${site.source}/${pair}`, { recursive: true, force: true });
        makers[pair[side]](`${site.source}/${pair}`);
      }
      expect((await site.sync()).output).not.toContain('Saved');
      site.expectEqual();
    }
  });

  test('creates missing parents, and leaves the destination and existing folders as they are', async () => {
    const fresh = new Site(server);
    fresh.destination = `${fresh.area}/deep/er/live`;
    await fresh.sync();
    expect(readTree(fresh.area)).toMatchObject({ deep: '755/', 'deep/er/live/a.txt': '644 one' });

    const site = new Site(server, { 'conf/new': 'n', '.ssh/config': 'c' });
    site.editOnHost({ 'conf/theirs': 't', '.ssh/id': 'key' });
    fs.chmodSync(site.destination, 0o770);
    fs.chmodSync(site.live('.ssh'), 0o700);
    const before = [site.destination, site.live('conf')].map(inode);
    expect((await site.sync()).output).toContain('.ssh was here before us with mode 0700, and has 0700 now');
    site.expectEqual({ 'conf/theirs': '644 t', '.ssh': '700/', '.ssh/id': '644 key' });
    expect([site.destination, site.live('conf')].map(inode)).toEqual(before);
    expect(fs.statSync(site.destination).mode & 0o777).toBe(0o770);
  });

  test('repairs edits on the host, even with the same size and time, and saves them first', async () => {
    const site = new Site(server, { edited: 'aaa', deleted: 'd', 'dir/f': 'f', mode: 'm', other: 'o' });
    await site.sync();
    const { atime, mtime } = fs.statSync(site.live('edited'));
    fs.writeFileSync(site.live('edited'), 'bbb');
    fs.utimesSync(site.live('edited'), atime, mtime);
    fs.chmodSync(site.live('mode'), 0o666);
    const { output } = await site.sync();
    site.expectEqual();
    expect(savedCopies(output)).toEqual({ edited: '644 bbb' });
    expect(fs.statSync(site.state).mode & 0o777).toBe(0o700);

    fs.rmSync(site.live('deleted'));
    fs.rmSync(site.live('dir'), { recursive: true });
    expect((await site.sync()).output).toContain('2 added, 0 changed, 0 removed, 2 B sent');
    site.expectEqual();
  });

  test('deletes only what it placed, and saves whatever else it must overwrite', async () => {
    const site = new Site(server, { taken: 'ours', 'old/f': 'f', same: 'same', file: 'file', touched: 't' });
    site.editOnHost({ taken: 'theirs', foreign: 'f', same: 'same', 'file/deep/x': 'x' });
    expect(savedCopies((await site.sync()).output)).toEqual({ taken: '644 theirs', 'file/deep/x': '644 x' });
    site.editOnHost({ 'old/foreign': 'f', touched: 'by hand' });
    site.remove('old', 'same', 'touched');
    expect(savedCopies((await site.sync()).output)).toEqual({ same: '644 same', touched: '644 by hand' });
    site.expectEqual({ foreign: '644 f', old: '755/', 'old/foreign': '644 f' });
  });

  test('never writes or deletes through a link in place of one of its entries', async () => {
    const site = new Site(server, {
      'dir/kept': 'one',
      'dir/f': 'one',
      'gone/f': 'one',
      file: 'one',
      'to-dir': 'one',
    });
    site.props = { inPlace: ['*'] };
    await site.sync();
    site.editOnHost({ '../outside/kept': 'one', '../outside/f': 'one' });
    const links = { dir: '../outside', gone: '../outside', file: '../outside/f', 'to-dir': '../outside' };
    for (const [name, target] of Object.entries(links)) {
      fs.rmSync(site.live(name), { recursive: true });
      fs.symlinkSync(target, site.live(name));
    }
    site.edit({ 'dir/kept': 'two', file: 'two' });
    site.remove('gone');
    await site.sync();
    site.expectEqual({ gone: '-> ../outside' });
    expect(readTree(`${site.area}/outside`)).toEqual({ kept: '644 one', f: '644 one' });
  });

  test('replaces files by rename, and writes in place where asked', async () => {
    const site = new Site(server, { atomic: 'one', 'mounted.conf': 'one' });
    site.props = { inPlace: ['*.conf'], permissions: [{ pattern: '*.conf', mode: '0444' }] };
    await site.sync();
    const opened = ['atomic', 'mounted.conf'].map((name) => fs.openSync(site.live(name), 'r'));
    site.edit({ atomic: 'two', 'mounted.conf': '2' });
    await site.sync();
    expect(opened.map((descriptor) => fs.readFileSync(descriptor, 'utf8'))).toEqual(['one', '2']);
    expect(readTree(site.destination)).toEqual({ atomic: '644 two', 'mounted.conf': '444 2' });
  });

  test('sends large files over several streams, and then only their changed parts', async () => {
    const [random, text] = [noise(30e6), Buffer.from(noise(6e6).toString('hex'))];
    const site = new Site(server, { 'big/random\n': random, text, zeros: Buffer.alloc(5e6) });
    expect((await site.sync()).output).toContain('Sending 3 files, 44.8 MiB');
    site.expectEqual();
    const inserted = Buffer.concat([random.subarray(0, 9e6), Buffer.from('inserted'), random.subarray(9e6)]);
    site.edit({ 'big/random\n': inserted, text: text.subarray(1000, 11e6), zeros: Buffer.alloc(6e6) });
    const [, kilobytes] = /([\d.]+) KiB sent/.exec((await site.sync()).output);
    expect(Number(kilobytes)).toBeLessThan(1000);
    site.expectEqual();
  });

  test('sends a generated file that is larger than a frame', async () => {
    const site = new Site(server);
    site.props = { generatedFiles: [{ path: 'generated', content: 'x'.repeat(6e6) }] };
    await site.sync();
    expect(fs.statSync(site.live('generated')).size).toBe(6e6);
  });

  test('refuses to replace a pipe', async () => {
    const site = new Site(server, { 'a.txt': 'one', pipe: '' });
    site.editOnHost({ 'a.txt': 'old' });
    execFileSync('mkfifo', [site.live('pipe')]);
    expect((await site.trySync()).output).toContain('pipe on the host is a socket, pipe or device');
    expect(fs.readFileSync(site.live('a.txt'), 'utf8')).toBe('old');
  });

  test('keeps its manifest outside a destination that is the home folder', async () => {
    const own = await startSshd(options);
    const site = new Site(own);
    site.destination = own.home;
    await site.sync();
    const claims = `/var/tmp/cdktf-groundwork-${own.uid}/claims`;
    const [claim] = fs
      .readdirSync(claims)
      .filter((name) => fs.readFileSync(`${claims}/${name}/head`, 'utf8').includes(own.home));
    const { mode } = fs.statSync(`${claims}/${claim}/manifest`);
    fs.rmSync(`${claims}/${claim}`, { recursive: true });
    // The sticky bit keeps systemd from clearing it.
    expect(mode).toBe(0o101600);
    site.expectEqual();
  });

  (process.getuid() === 0 ? test : test.skip)(
    'as root, rules set owners, and removing one returns them',
    async () => {
      const site = new Site(await startSshd({ ...options, root: true }), { 'www/a': '', tool: '' });
      const owners = () =>
        ['www', 'www/a', 'tool']
          .map((name) => fs.statSync(site.live(name)))
          .map(({ uid, gid }) => `${uid}:${gid}`);
      const tool = { pattern: 'tool', owner: '1234', mode: '4750' };
      site.props = { permissions: [{ pattern: 'www', owner: 'daemon', group: 'daemon' }, tool] };
      await site.sync();
      expect(owners()).toEqual(['1:1', '1:1', '1234:0']);
      expect(readTree(site.destination).tool).toBe('4750 ');
      site.props = { permissions: [tool] };
      await site.sync();
      expect(owners()).toEqual(['0:0', '0:0', '1234:0']);
      site.props = { permissions: [{ pattern: 'www', group: 'no-such-group' }] };
      expect((await site.trySync()).output).toContain('The host has no group named no-such-group');
    },
  );
});
