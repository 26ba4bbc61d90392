// Hosts whose tools differ from GNU's. All but the broken dd copy a habit of uutils 0.8.
import * as fs from 'node:fs';
import { startSshd } from '../support/sshd';
import { savedCopies, Site } from './support/site';
import { noise, readTree } from './support/trees';

async function siteWith(tool: string, script: string, files: Record<string, string | Buffer>) {
  const server = await startSshd();
  server.replaceTool(tool, script);
  return new Site(server, files);
}

test('a large file is pieced together by a dd that cuts off its output where it stops', async () => {
  const dd = `/bin/dd "$@" || exit
    case $* in *notrunc*) exit ;; esac
    [ ! -f /proc/$$/fd/1 ] || { read -r _ end </proc/$$/fdinfo/1; truncate -s "$end" /proc/$$/fd/1; }`;
  const site = await siteWith('dd', dd, { large: noise(9e6) });
  await site.sync();
  site.edit({ large: Buffer.from(noise(9e6)).fill(0, 5e6, 5e6 + 10) });
  await site.sync();
  site.expectEqual();
});

test.each([1, 4])(
  'of %i new large files, one that a broken dd has spoilt keeps all from going live',
  async (count) => {
    const files = Object.fromEntries([...Array(count).keys()].map((n) => [`large${n}`, noise(9e6, n)]));
    const dd =
      'case $* in *seek=0*) case $(readlink /proc/$$/fd/1) in */tree/large0) printf x; exit ;; esac ;; esac';
    const site = await siteWith('dd', `${dd}\nexec /bin/dd "$@"`, files);
    fs.mkdirSync(site.destination);
    site.handOver();
    expect((await site.trySync()).output).toContain(
      'The host wrote other bytes than it was sent, twice: large0.',
    );
    expect(readTree(site.destination)).toEqual({});
  },
);

test('all foreign files are seen through a tee that stops at a pause in its input', async () => {
  const tee = '[ -p /dev/stdin ] || exec /usr/bin/tee "$@"\nhead -n 1 | /usr/bin/tee "$@"';
  const site = await siteWith('tee', tee, { a: 'ours', b: 'ours', 'c/d': 'ours' });
  site.editOnHost({ a: 'first', b: 'second', 'c/d': 'third' });
  const { output } = await site.sync();
  expect(savedCopies(output)).toMatchObject({ a: '644 first', b: '644 second', 'c/d': '644 third' });
  site.expectEqual();
});

test('a name that is not UTF-8 is refused where stat garbles it, and others are not', async () => {
  const stat = `/usr/bin/stat "$@" | sed 's/\\xff/\\xef\\xbf\\xbd/g'`;
  const site = await siteWith('stat', stat, { é: 'one' });
  await site.sync();
  const before = readTree(site.destination);
  fs.writeFileSync(Buffer.from(`${site.source}/odd\xff`, 'latin1'), '');
  expect((await site.trySync()).output).toContain('The name odd\\xff is not UTF-8');
  expect(readTree(site.destination)).toEqual(before);
});
