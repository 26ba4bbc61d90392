import * as fs from 'node:fs';
import { MIB, pinned, Runner } from './support/runner';
import { cutAfter, file, Handler, inTurn, noise, serve, sha256, status } from './support/server';

const image = noise(21 * MIB + 7);
const changed = noise(image.length, 'changed');
let runner: Runner;

beforeEach(() => void (runner = new Runner()));

async function publish(handler: Handler) {
  const server = await serve({ '/disk.img': handler });
  return { ...server, url: `${server.origin}/disk.img` };
}

describe('parallel ranges', () => {
  test.each([8, 3])('use %i connections and no more', async (maxConnections) => {
    // No body is sent until that many requests are open at once.
    const waiting = [];
    let [open, most] = [0, 0];
    const send = (response, body) => {
      most = Math.max(most, ++open);
      response.flushHeaders();
      waiting.push(() => {
        open--;
        response.end(body);
      });
      if (most >= maxConnections) setTimeout(() => waiting.splice(0).forEach((finish) => finish()), 30);
    };
    const { url } = await publish(file(image, { send }));
    expect(await runner.digest({ url, checksum: pinned(image), maxConnections })).toBe(sha256(image));
    expect(most).toBe(maxConnections);
  });

  test.each<[string, Buffer, Parameters<typeof file>[1]]>([
    ['a small file', image.subarray(0, MIB), {}],
    ['a server without ranges', image, { ranges: false }],
    ['a file that nothing identifies', image, { headers: {} }],
    [
      'a weak ETag beside a date',
      image,
      { headers: { etag: 'W/"weak"', 'last-modified': 'Mon, 01 Jan 2024' } },
    ],
  ])('are not used for %s', async (_, content, options) => {
    const { url, requests } = await publish(file(content, options));
    expect(await runner.digest({ url })).toBe(sha256(content));
    expect(requests).toHaveLength(1);
  });

  test('give way to a server that allows one connection', async () => {
    let open = 0;
    const serveImage = file(image);
    const { url } = await publish((request, response) => {
      if (open > 0) return status(503)(request, response);
      open++;
      response.on('close', () => open--);
      serveImage(request, response);
    });
    expect(await runner.digest({ url, retries: 1 })).toBe(sha256(image));
  });

  test('never mix two versions of a file', async () => {
    const { url } = await publish(inTurn(file(image), file(image), file(changed)));
    expect(await runner.digest({ url })).toBe(sha256(changed));
  });

  test('are given up when the server answers with other ranges', async () => {
    const serveImage = file(image);
    const { url, ranges } = await publish((request, response) => {
      request.headers.range &&= 'bytes=0-';
      serveImage(request, response);
    });
    expect(await runner.digest({ url })).toBe(sha256(image));
    expect(ranges().at(-1)).toBeUndefined();
  });

  test.each([1, 2, 5, 8])('finish when the URL expires after %i requests', async (served) => {
    const handlers = Array(served).fill(file(image));
    const { url } = await publish(inTurn(...handlers, status(403)));
    expect(await runner.digest({ url, checksum: pinned(image) })).toBe(sha256(image));
  });

  test.each([
    ['the first', 0, image],
    ['a later', 3, image],
    ['the only', 0, image.subarray(0, MIB)],
  ])('take over from %s one when it drips', async (_, position, content) => {
    const drip = (response, body: Buffer) => {
      let sent = 0;
      const timer = setInterval(() => response.write(body.subarray(sent, ++sent)), 50);
      response.on('close', () => clearInterval(timer));
    };
    const sound = file(content);
    const { url } = await publish(
      inTurn(...Array(position).fill(sound), file(content, { send: drip }), sound),
    );
    expect(await runner.digest({ url })).toBe(sha256(content));
  });

  test('do not wait for a request that is never answered', async () => {
    const { url } = await publish(inTurn(file(image), () => {}, file(image)));
    expect(await runner.digest({ url, stallTimeoutSeconds: 3600 })).toBe(sha256(image));
  });

  test('follow a redirect once, and again when its signature has run out', async () => {
    const { origin, requests } = await serve({
      '/disk.img': inTurn(status(302, { location: '/first' }), status(302, { location: '/second' })),
      '/first': inTurn(file(image, { send: cutAfter(MIB) }), status(403)),
      '/second': file(image),
    });
    expect(await runner.digest({ url: `${origin}/disk.img`, retries: 1 })).toBe(sha256(image));
    expect(requests.filter(({ url }) => url === '/disk.img')).toHaveLength(2);
  });
});

describe('resuming', () => {
  test('outlasts the retries while each attempt gains ground', async () => {
    const content = image.subarray(0, 300_000);
    const { url, ranges } = await publish(file(content, { send: cutAfter(100_000) }));
    expect(await runner.digest({ url, retries: 1 })).toBe(sha256(content));
    expect(ranges().length).toBeGreaterThan(2);
  });

  test('needs no retry for connections that drop after a good stretch', async () => {
    const { url } = await publish(file(image, { send: cutAfter(4 * MIB) }));
    expect(await runner.digest({ url, maxConnections: 2, retries: 0 })).toBe(sha256(image));
  });

  /** Kills a download once it has some progress on record. */
  async function killed(request: object) {
    const kill = new AbortController();
    const trickle = (response, body: Buffer) => {
      let sent = 0;
      const timer = setInterval(() => response.write(body.subarray(sent, (sent += 10_000))), 50);
      response.on('close', () => clearInterval(timer));
    };
    const server = await publish(file(image, { send: trickle }));
    const watch = setInterval(() => {
      // Before its first request, the runner still renames folders in the cache.
      if (server.requests.length === 0) return;
      const [progress] = runner.cached('progress.json');
      if (progress && JSON.parse(fs.readFileSync(progress, 'utf8')).length > 4 * MIB) kill.abort();
    }, 20);
    const attempt = runner.attempt({ url: `${server.url}?sig=old`, ...request }, kill);
    await expect(attempt.finally(() => clearInterval(watch))).rejects.toThrow('aborted');
    expect(runner.cached('image')).toEqual([]);
    server.requests.length = 0;
    return server;
  }

  test('after a kill asks only for what is missing, under a new signature too', async () => {
    const { url, routes, ranges } = await killed({});
    routes['/disk.img'] = file(image);
    expect(await runner.digest({ url: `${url}?sig=new` })).toBe(sha256(image));
    expect(ranges().filter((range) => !/^bytes=[1-9]/.test(range))).toEqual([]);
    expect(runner.cached('download')).toEqual([]);
  });

  test.each([
    ['has changed', changed],
    ['has shrunk', Buffer.from('short')],
  ])('after a kill starts again if the file %s', async (_, content) => {
    const { url, routes } = await killed({});
    routes['/disk.img'] = file(content);
    expect(await runner.digest({ url })).toBe(sha256(content));
  });

  test.each<[string, object, (part: string) => void]>([
    ['damaged', { checksum: pinned(image) }, (part) => fs.writeFileSync(part, 'damage', { flag: 'r+' })],
    ['truncated', {}, (part) => fs.truncateSync(part, 10)],
  ])('starts again if the kept part was %s', async (_, request, harm) => {
    const { url, routes } = await killed(request);
    harm(runner.cached('download')[0]);
    routes['/disk.img'] = file(image);
    expect(await runner.digest({ url, ...request })).toBe(sha256(image));
  });

  test.each([{ gaps: null }, { gaps: [] }, { gaps: [{ start: 5 }] }, { remote: null }])(
    'starts again if the record of its progress has %j',
    async (harm) => {
      const { url, routes } = await killed({});
      const [record] = runner.cached('progress.json');
      fs.writeFileSync(record, JSON.stringify({ ...JSON.parse(fs.readFileSync(record, 'utf8')), ...harm }));
      routes['/disk.img'] = file(image);
      expect(await runner.digest({ url })).toBe(sha256(image));
    },
  );
});
