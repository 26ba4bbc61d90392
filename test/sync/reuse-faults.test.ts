// Whatever goes wrong while the host builds files from what it has, only right files go live.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { startSshd } from '../support/sshd';
import { Site } from './support/site';
import { noise, readTree } from './support/trees';
import { Tripwire } from './support/tripwire';
import { until } from './support/wait';

const withEdit = (bytes: Buffer) =>
  Buffer.concat([bytes.subarray(0, 1e5), Buffer.from('edit'), bytes.subarray(1e5)]);

let server;
beforeAll(async () => (server = await startSshd()));

/** A synced site whose next sync patches `patched` and `other`, and copies `moved` and `stays`. */
async function siteAboutToReuse(own = server): Promise<Site> {
  const site = new Site(own, {
    patched: noise(3e5, 1),
    other: noise(3e5, 2),
    moved: noise(2e5, 3),
    stays: noise(2e5, 4),
  });
  await site.sync();
  site.remove('moved');
  site.edit({
    patched: withEdit(noise(3e5, 1)),
    other: withEdit(noise(3e5, 2)),
    'new/name': noise(2e5, 3),
    copy: noise(2e5, 4),
  });
  return site;
}

async function withTool(name: string, script: string, use: () => Promise<void>) {
  await use().finally(server.replaceTool(name, script));
}

test('an edit that leaves no trace in the metadata costs those files their bytes, and no others', async () => {
  const timeless = `format=$(printf %s "$2" | sed 's/%Z/1/; s/%z/never/'); shift 2; exec /usr/bin/stat -c "$format" "$@"`;
  await withTool('stat', timeless, async () => {
    const site = await siteAboutToReuse();
    for (const name of ['patched', 'moved']) {
      const { atime, mtime } = fs.statSync(site.live(name));
      fs.writeFileSync(site.live(name), 'rot', { flag: 'r+' });
      fs.utimesSync(site.live(name), atime, mtime);
    }
    const { output } = await site.sync();
    expect(output).toContain('could not build 2 files, so all their bytes are sent: patched, new/name');
    expect(Number(/([\d.]+) KiB sent/.exec(output)[1])).toBeLessThan(500);
    site.expectEqual();
  });
});

test.each([
  ['is edited', 'printf edit 1<>stays'],
  ['is removed', 'rm stays'],
  ['becomes a folder', 'rm stays; mkdir stays; echo >stays/file'],
  ['becomes a pipe', 'rm stays; mkfifo stays'],
])('an original that %s just before it is copied costs a retry', async (_, change) => {
  const site = await siteAboutToReuse();
  await withTool('cp', `${change}\nexec /bin/cp "$@"`, async () => {
    expect((await site.sync()).output).toContain('could not build 1 file, so all their bytes are sent: copy');
  });
  expect(fs.readFileSync(site.live('copy')).equals(noise(2e5, 4))).toBe(true);
});

test('an old file that is edited while it is patched is not lost', async () => {
  const site = await siteAboutToReuse();
  const edit = `case $1 in if=./patched) printf edit 1<>patched ;; esac\nexec /bin/dd "$@"`;
  await withTool('dd', edit, async () => {
    expect((await site.trySync()).output).toContain('patched changed on the host during the sync');
  });
  expect(fs.readFileSync(site.live('patched'), 'latin1')).toMatch(/^edit/);
  expect((await site.sync()).output).toContain('Saved 1 file');
  site.expectEqual();
});

test.each([
  ['cp', 'exit 1'],
  ['ln', 'exit 1'],
  ['dd', 'case $1 in if=*) exit 1 ;; esac; exec /bin/dd "$@"'],
])('a host whose %s cannot do the job gets all bytes', async (tool, script) => {
  const site = await siteAboutToReuse();
  await withTool(tool, script, async () =>
    expect((await site.sync()).output).toContain('could not build 2 files'),
  );
  site.expectEqual();
});

test('nothing goes live that the host could not hash', async () => {
  const site = await siteAboutToReuse();
  const before = readTree(site.destination);
  site.edit({ large: noise(5e6) });
  const refusing = 'case $PWD in */tree) exit 1 ;; esac; exec /usr/bin/sha256sum "$@"';
  await withTool('openssl', 'exit 1', () =>
    withTool('sha256sum', refusing, async () => expect((await site.trySync()).status).toBe(1)),
  );
  expect(readTree(site.destination)).toEqual(before);
});

test.each<[string, (lines: string[]) => string[]]>([
  ['torn', (lines) => lines.map((line) => line.slice(0, -9))],
  ['garbled', () => [noise(5000).toString('latin1')]],
  ['swapped', (lines) => lines.map((line, at) => line.slice(0, 44) + lines[lines.length - 1 - at].slice(44))],
])('block sums that are %s cost bytes once', async (_, damage) => {
  const site = new Site(server, { a: noise(3e5, 1), b: noise(3e5, 2) });
  await site.sync();
  const file = `${site.claim}/blocks`;
  fs.writeFileSync(file, damage(fs.readFileSync(file, 'latin1').trim().split('\n')).join('\n'), 'latin1');
  site.edit({ a: withEdit(noise(3e5, 1)), b: withEdit(noise(3e5, 2)) });
  await site.sync();
  site.expectEqual();
  site.edit({ a: withEdit(withEdit(noise(3e5, 1))) });
  expect((await site.sync()).output).toMatch(/ 2\.\d KiB sent/);
  site.expectEqual();
});

test('a damaged snapshot is named, and leaves nothing wrong on the host', async () => {
  const site = await siteAboutToReuse();
  const before = readTree(site.destination);
  site.stage();
  const packs = execFileSync('find', [site.stackFolder, '-name', '*.pack'], { encoding: 'utf8' });
  for (const pack of packs.trim().split('\n')) {
    const bytes = fs.readFileSync(pack);
    const at = bytes.indexOf('edit');
    if (at >= 0) fs.writeFileSync(pack, bytes.fill(0, at, at + 4));
  }
  expect((await site.runStaged()).output).toContain('is damaged');
  expect(readTree(site.destination)).toEqual(before);
});

test('a session that is killed at any step leaves each file old or new, and the next sync finishes', async () => {
  const own = await startSshd();
  const tripwire = new Tripwire(own);
  const counted = await siteAboutToReuse(own);
  const start = tripwire.count;
  await counted.sync();
  const steps = tripwire.count - start;
  const points = Number(process.env.FAULT_POINTS ?? 5);

  for (let point = 0; point < points; point++) {
    const site = await siteAboutToReuse(own);
    const before = readTree(site.destination);
    const after = readTree(site.source);
    tripwire.arm(Math.floor((steps * (point + 1.5)) / (points + 2)));
    const ended = once(site.startSync(), 'exit');
    await until(() => tripwire.isTripped);
    process.kill(tripwire.session, 'SIGKILL');
    tripwire.release();
    await ended;
    for (const [name, now] of Object.entries(readTree(site.destination))) {
      if (!name.startsWith('.groundwork-')) expect([before[name], after[name]]).toContain(now);
    }
    await site.sync();
    site.expectEqual();
  }
});

describe('edits in very many folders', () => {
  const spread = (text: string) =>
    Object.fromEntries([...Array(70).keys()].map((n) => [`d${n}/it's ${n}`, text]));

  async function siteAboutToSpread(own = server) {
    const site = new Site(own, spread('one'));
    await site.sync();
    site.edit(spread('two'));
    return site;
  }

  test('need no mv for each, replace no file in place, and leave signatures that the next sync trusts', async () => {
    const site = await siteAboutToSpread();
    const opened = fs.openSync(site.live("d7/it's 7"), 'r');
    await withTool(
      'mv',
      'case $* in *../d*) exit 1 ;; esac; exec /bin/mv "$@"',
      async () => void (await site.sync()),
    );
    site.expectEqual();
    expect(fs.readFileSync(opened, 'utf8')).toBe('one');
    await withTool('sha256sum', `echo "$*" >>${site.area}/log; exec /usr/bin/sha256sum "$@"`, async () => {
      await site.sync();
    });
    expect(site.takeLog()).not.toContain("it's");
  });

  test.each([
    ['an old cp', 'cp', `[ "$1" = --version ] && echo 'cp (GNU coreutils) 8.22'`],
    ['no hard links', 'ln', 'exit 1'],
  ])('are renamed on a host with %s', async (_, tool, script) => {
    const site = await siteAboutToSpread();
    await withTool(tool, script, async () => void (await site.sync()));
    site.expectEqual();
  });

  test('are renamed with BusyBox', async () => {
    const site = await siteAboutToSpread(await startSshd({ busybox: true }));
    await site.sync();
    site.expectEqual();
  });

  test('leave no stray link when cp is killed, and spare a foreign file with such a name', async () => {
    const site = await siteAboutToSpread();
    site.editOnHost({ 'd1/Customer': 'foreign' });
    fs.linkSync(site.live('d1/Customer'), `${site.area}/twin`);
    const killed = `[ "$1" = -lf ] || exec /bin/cp "$@"\nln "$3" "../../\${3%/*}/Cu123456"; kill -KILL $$`;
    await withTool('cp', killed, async () => expect((await site.trySync()).status).toBe(1));
    await site.sync();
    site.expectEqual({ 'd1/Customer': '644 foreign' });
  });
});
