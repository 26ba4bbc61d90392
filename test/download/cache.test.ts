import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import { handOver } from '../../src/download/hand-over';
import { tryLock } from '../../src/download/lock';
import { temporaryFolder, writeFiles } from '../support/files';
import { pinned, Runner } from './support/runner';
import { file, inTurn, serve, sha256, status } from './support/server';

let runner: Runner;

beforeEach(() => void (runner = new Runner()));

test('a pinned image is downloaded once, whatever its URL and however many ask at once', async () => {
  const slow = file('image', { send: (response, body) => setTimeout(() => response.end(body), 500) });
  const { origin, requests } = await serve({ '/disk.img': slow });
  const texts = await Promise.all(
    [1, 2, 3, 4].map((mirror) =>
      runner.text({ url: `${origin}/disk.img?${mirror}`, checksum: pinned('image') }),
    ),
  );
  expect(texts).toEqual(Array(4).fill('image'));
  expect(requests).toHaveLength(1);
});

test.each<[string, string, (file: string) => void]>([
  ['a changed byte', 'image', (cached) => fs.writeFileSync(cached, 'imagE')],
  ['a truncated file', 'image', (cached) => fs.truncateSync(cached, 2)],
  ['a missing file', 'image', (cached) => fs.rmSync(cached)],
  ['half a record', 'image.json', (cached) => fs.truncateSync(cached, 20)],
])('%s is noticed and fetched again', async (_, name, harm) => {
  const { origin, requests } = await serve({ '/disk.img': 'image' });
  const request = { url: `${origin}/disk.img`, checksum: pinned('image') };
  await runner.path(request);
  const [cached] = runner.cached(name);
  const { atime, mtime } = fs.statSync(cached);
  fs.chmodSync(cached, 0o644);
  harm(cached);
  if (fs.existsSync(cached)) fs.utimesSync(cached, atime, mtime);
  expect(await runner.text(request)).toBe('image');
  expect(requests).toHaveLength(2);
});

test('a record of an unknown format is refused', async () => {
  const { origin } = await serve({ '/disk.img': 'image' });
  await runner.path({ url: `${origin}/disk.img` });
  fs.writeFileSync(runner.cached('image.json')[0], '{"version":2}');
  expect(await runner.error({ url: `${origin}/disk.img` })).toContain('has format 2');
});

test('without a checksum, the query and the headers are part of the key', async () => {
  const { origin } = await serve({
    '/get': (request, response) =>
      file(`${request.url} ${request.headers.flavour}`, { headers: { etag: '"same"' } })(request, response),
  });
  for (const [id, flavour] of ['1a', '2a', '2b']) {
    expect(await runner.text({ url: `${origin}/get?id=${id}`, headers: { flavour } })).toBe(
      `/get?id=${id} ${flavour}`,
    );
  }
});

test('without a checksum, the cached image serves while the server has the same one, or none', async () => {
  const { origin, routes, ranges } = await serve({ '/latest.img': 'old' });
  const url = `${origin}/latest.img`;
  await runner.path({ url });
  expect(await runner.text({ url })).toBe('old');
  expect(ranges()).toEqual(['bytes=0-', 'bytes=0-0']);
  routes['/latest.img'] = 'new';
  expect(await runner.text({ url })).toBe('new');
  routes['/latest.img'] = status(503);
  expect(await runner.text({ url })).toBe('new');
});

test('a hiccup of the server does not pass for an unchanged image', async () => {
  const { origin, routes } = await serve({ '/latest.img': 'old', '/SUMS': sha256('old') });
  const plain = { url: `${origin}/latest.img`, retries: 5 };
  const summed = { ...plain, checksum: { kind: 'sums', url: `${origin}/SUMS` } as const };
  await Promise.all([runner.path(plain), runner.path(summed)]);
  routes['/latest.img'] = inTurn(status(503), file('new'));
  expect(await runner.text(plain)).toBe('new');
  routes['/SUMS'] = inTurn(status(503), file(sha256('new')));
  expect(await runner.text(summed)).toBe('new');
});

test('only the server can say that a link with other credentials leads to the cached image', async () => {
  const { origin, routes } = await serve({ '/share': 'first' });
  const link = (token: string) => ({ url: `${origin}/share?token=${token}` });
  await runner.path(link('first'));
  await runner.path(link('renewed'));
  routes['/share'] = status(403);
  expect(await runner.error(link('second'))).toContain('status 403');
  expect(await runner.text(link('renewed'))).toBe('first');
});

test('an empty cacheDirectory, as an unset variable gives, means the default', async () => {
  const { origin } = await serve({ '/disk.img': 'image' });
  await runner.path({ url: `${origin}/disk.img`, cacheDirectory: '' });
  expect(runner.cached('image')).toHaveLength(1);
});

test('with a sums file, the cached image serves while that lists it, or is out of reach', async () => {
  const { origin, routes, requests } = await serve({});
  const publish = (content: string) =>
    Object.assign(routes, { '/my%20disk.img': content, '/SUMS': `${sha256(content)} *my disk.img\n` });
  const request = {
    url: `${origin}/my disk.img`,
    checksum: { kind: 'sums', url: `${origin}/SUMS` } as const,
  };
  for (const content of ['old', 'old', 'new']) {
    publish(content);
    expect(await runner.text(request)).toBe(content);
  }
  delete routes['/SUMS'];
  expect(await runner.text(request)).toBe('new');
  expect(requests.filter(({ url }) => url !== '/SUMS')).toHaveLength(2);

  routes['/SUMS'] = `${sha256('new')}  other.img\n`;
  expect(await runner.error(request)).toContain(
    'no SHA-256 or SHA-512 sum for "my disk.img". It lists other.img',
  );
  expect(await runner.text({ ...request, checksum: { ...request.checksum, fileName: 'other.img' } })).toBe(
    'new',
  );
  routes['/SUMS'] = Buffer.alloc(17 * 1024 * 1024);
  expect(await runner.error(request)).toContain('is no checksum file');
});

describe('handing over', () => {
  test('makes no copy, and gives a file that cannot be written', async () => {
    const { origin } = await serve({ '/disk.img': 'image' });
    const handed = fs.statSync(await runner.path({ url: `${origin}/disk.img` }));
    const [cached] = runner.cached('image');
    const cloned = await fs.promises
      .copyFile(cached, `${cached}.clone`, fs.constants.COPYFILE_FICLONE_FORCE)
      .then(
        () => true,
        () => false,
      );
    expect(handed.ino === fs.statSync(cached).ino).toBe(!cloned);
    expect(handed.mode & 0o222).toBe(0);
  });

  test('copies where it cannot link, may be repeated, and removes the previous image', async () => {
    const folder = temporaryFolder();
    writeFiles(folder, { cached: 'new', 'own/before/disk.img': 'old' });
    const [cached, target] = [path.join(folder, 'cached'), path.join(folder, 'own/now/disk.img')];
    const link = jest.spyOn(fs.promises, 'link').mockRejectedValueOnce(new Error('EXDEV'));
    for (let round = 0; round < 3; round++) {
      await handOver(cached, target);
      expect(fs.readFileSync(target, 'utf8')).toBe('new');
      expect(fs.readdirSync(path.join(folder, 'own'), { recursive: true })).toEqual(['now', 'now/disk.img']);
    }
    link.mockRestore();
  });
});

test("another machine's lock holds until its heartbeat stops", () => {
  const lock = path.join(temporaryFolder(), 'entry.lock');
  const owner = `999999999@not-${os.hostname()}@x`;
  writeFiles(lock, { [owner]: '' });
  expect(tryLock(lock)).toBeUndefined();
  fs.utimesSync(path.join(lock, owner), 0, 0);
  const release = tryLock(lock);
  expect(tryLock(lock)).toBeUndefined();
  release();
  expect(fs.readdirSync(path.dirname(lock))).toEqual([]);
});
