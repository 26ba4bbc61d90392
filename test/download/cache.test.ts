import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import { gzipSync } from 'node:zlib';
import { CacheEntry } from '../../src/download/cache';
import { handOver } from '../../src/download/hand-over';
import { tryLock } from '../../src/download/lock';
import { obtainImage, pinImage } from '../../src/download/obtain';
import { GoneError } from '../../src/download/retry';
import { temporaryFolder, writeFiles } from '../support/files';
import { DEFAULTS, MIB, pinned, Runner } from './support/runner';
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

test('without a checksum, the cached image serves while the server has the same one, or is out of order', async () => {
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

test.each([403, 404, 410])(
  'status %i is never answered from the cache, nor is an outage after it',
  async (code) => {
    const { origin, routes } = await serve({ '/latest.img': 'old', '/SUMS': sha256('old') });
    const plain = { url: `${origin}/latest.img` };
    const summed = { ...plain, checksum: { kind: 'sums', url: `${origin}/SUMS` } as const };
    await Promise.all([runner.path(plain), runner.path(summed)]);
    for (const answer of [code, 503]) {
      routes['/latest.img'] = routes['/SUMS'] = status(answer);
      const messages = await Promise.all([runner.error(plain), runner.error(summed)]);
      expect(messages).toEqual(Array(2).fill(expect.stringContaining(`status ${answer}`)));
    }
  },
);

test('an image that is known to be outdated is not used during an outage', async () => {
  const { origin, routes } = await serve({ '/latest.img': 'old', '/SUMS': sha256('old') });
  const request = { url: `${origin}/latest.img`, checksum: { kind: 'sums', url: `${origin}/SUMS` } as const };
  await runner.path(request);
  routes['/SUMS'] = inTurn(file(sha256('new')), status(503));
  routes['/latest.img'] = status(503);
  expect(await runner.error(request)).toMatch(/latest.img: .* 503/);
  expect(await runner.error(request)).toMatch(/SUMS: .* 503/);
});

test('a cached image that its server has lost is looked for on the mirrors', async () => {
  const { origin, routes } = await serve({ '/disk.img': 'old', '/mirror.img': 'new' });
  const request = { url: `${origin}/disk.img`, fallbackUrls: [`${origin}/mirror.img`] };
  await runner.path(request);
  delete routes['/disk.img'];
  expect(await runner.text(request)).toBe('new');
});

describe('an entry as 0.1.0 wrote it', () => {
  const date = 'Mon, 01 Jan 2024 00:00:00 GMT';

  function cacheAsBefore(url: string, content: string | Buffer, validator: string) {
    const key = (inputs: unknown) => sha256(JSON.stringify(inputs)).slice(0, 32);
    const digest = { algorithm: 'sha256', hex: sha256(content) };
    const folder = path.join(runner.cache, `image-${key([[sha256(url)], false, [], null])}`);
    const record = {
      version: 1,
      url,
      remote: { source: sha256(url), size: content.length, validator },
      published: digest,
      stored: digest,
      askedAs: key([url, [], { kind: 'none' }]),
    };
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(path.join(folder, 'image'), content);
    fs.writeFileSync(path.join(folder, 'image.json'), JSON.stringify(record));
  }

  test('is used when it is sound', async () => {
    const { origin, ranges } = await serve({ '/disk.img': 'image' });
    cacheAsBefore(`${origin}/disk.img`, 'image', `"${sha256('image')}"`);
    expect(await runner.text({ url: `${origin}/disk.img` })).toBe('image');
    expect(ranges()).toEqual(['bytes=0-0']);
  });

  test('is not used when it may join two versions, even during an outage', async () => {
    const headers = { etag: 'W/"new"', 'last-modified': date };
    const { origin } = await serve({ '/disk.img': inTurn(status(503), file('new-new', { headers })) });
    cacheAsBefore(`${origin}/disk.img`, 'old-new', date);
    expect(await runner.error({ url: `${origin}/disk.img` })).toContain('status 503');
    expect(await runner.text({ url: `${origin}/disk.img` })).toBe('new-new');
  });

  test.each([
    ['download', gzipSync('disk'), /it is compressed \(gz\)/],
    ['disk.qcow2', 'version https://git-lfs.github.com/spec/v1\n', /Git LFS pointer/],
  ])('is not handed over as %s when it is no disk', async (name, content, cause) => {
    const { origin } = await serve({ [`/${name}`]: content });
    cacheAsBefore(`${origin}/${name}`, content, `"${sha256(content)}"`);
    expect(await runner.error({ url: `${origin}/${name}` })).toMatch(cause);
  });
});

test('pinning downloads anew, and leaves the image where a request for its digest finds it', async () => {
  const headers = { etag: '"same"' };
  const { origin, routes, requests } = await serve({ '/latest.img.gz': file(gzipSync('old'), { headers }) });
  const url = `${origin}/latest.img.gz`;
  await runner.path({ url });
  routes['/latest.img.gz'] = file(gzipSync('new'), { headers });
  const request = { ...DEFAULTS, url, cacheDirectory: runner.cache };
  const environment = jest.replaceProperty(process, 'env', {});
  try {
    const { published } = await pinImage(request, { stackFolder: '.' });
    expect(published.hex).toBe(sha256(gzipSync('new')));
    expect(await runner.text({ url, checksum: { kind: 'pinned', ...published } })).toBe('new');
    expect([requests.length, CacheEntry.all(runner.cache).length]).toEqual([2, 1]);

    for (const gone of [{ checksum: pinned('other') }, { url: `${origin}/missing` }]) {
      await expect(obtainImage({ ...request, ...gone }, { stackFolder: '.' })).rejects.toBeInstanceOf(
        GoneError,
      );
    }
  } finally {
    environment.restore();
  }
});

test('only the server can say that a link with other credentials leads to the cached image', async () => {
  const { origin, routes } = await serve({ '/share': 'first' });
  const link = (token: string) => ({ url: `${origin}/share?token=${token}` });
  await runner.path(link('first'));
  await runner.path(link('renewed'));
  routes['/share'] = status(503);
  expect(await runner.error(link('second'))).toContain('status 503');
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
  routes['/SUMS'] = status(503);
  expect(await runner.text(request)).toBe('new');
  expect(requests.filter(({ url }) => url !== '/SUMS')).toHaveLength(2);

  routes['/SUMS'] = `${sha256('new')}  other.img\n${sha256('old')}  third.img\n`;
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

  test('keeps holes in a copy, and the list of the cache counts none', async () => {
    const disk = Buffer.alloc(16 * MIB);
    for (let offset = 5000; offset < disk.length; offset += MIB / 4) disk.write('data', offset);
    const { origin } = await serve({ '/disk.raw.gz': gzipSync(disk) });
    await runner.path({ url: `${origin}/disk.raw.gz` });
    const target = path.join(temporaryFolder(), 'own/now/disk.raw');
    const refusals = (['copyFile', 'link'] as const).map((method) =>
      jest.spyOn(fs.promises, method).mockRejectedValueOnce(new Error('EXDEV')),
    );
    await handOver(runner.cached('image')[0], target);
    for (const refusal of refusals) refusal.mockRestore();

    expect(sha256(fs.readFileSync(target))).toBe(sha256(disk));
    expect(fs.statSync(target)).toMatchObject({ nlink: 1, mode: 0o100444 });
    expect(fs.statSync(target).blocks * 512).toBeLessThan(MIB);
    expect(CacheEntry.all(runner.cache)[0].summary().bytes).toBeLessThan(MIB);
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
