import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as net from 'node:net';
import * as path from 'node:path';
import { temporaryFolder } from '../support/files';
import { pinned, Runner } from './support/runner';
import { cutAfter, file, Handler, inTurn, serve, sha256, sha512, status } from './support/server';

let tls: { key: string; cert: string };
let runner: Runner;

beforeAll(() => {
  const cwd = temporaryFolder();
  const options = '-x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -keyout key -out cert';
  execFileSync('openssl', ['req', ...options.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1'], {
    cwd,
    stdio: 'ignore',
  });
  const read = (name: string) => fs.readFileSync(path.join(cwd, name), 'utf8');
  tls = { key: read('key'), cert: read('cert') };
});
beforeEach(() => void (runner = new Runner()));

const redirect = (location: string) => status(302, { location });

describe('what is not the image', () => {
  const unsized: Handler = (request) => request.socket.end('HTTP/1.0 200 OK\r\n\r\nimage');
  const chunkedAndCut: Handler = (request, response) => response.write('ima', () => request.socket.end());

  test.each<[string, Handler, RegExp]>([
    ['an error page', status(404), /status 404/],
    ['a login page', status(200, { 'content-type': 'text/html' }), /web page/],
    ['an error in JSON', status(200, { 'content-type': 'application/problem+json' }), /message in JSON/],
    ['an error in XML', status(200, { 'content-type': 'text/xml; charset=utf-8' }), /message in XML/],
    ['a Git LFS pointer', file('version https://git-lfs.github.com/spec/v1\n'), /Git LFS pointer/],
    ['an empty file', file(''), /empty file/],
    ['a body cut short', file('image', { ranges: false, send: cutAfter(3) }), /closed before the end/],
    ['a chunked body cut short', chunkedAndCut, /closed before the end/],
    ['a body of unknown length', unsized, /does not say how long/],
    ['an encoded body', file('image', { headers: { 'content-encoding': 'gzip' } }), /encoding "gzip"/],
    ['a redirect loop', redirect('/disk.img'), /redirects more than 10 times/],
    ['a redirect to another protocol', redirect('file:///disk.img'), /invalid URL/],
  ])('%s is refused, even without a checksum', async (_, handler, cause) => {
    const { origin } = await serve({ '/disk.img': handler });
    expect(await runner.error({ url: `${origin}/disk.img` })).toMatch(cause);
    expect(runner.cached('image')).toEqual([]);
  });

  test('a checksum vouches for a body of unknown length', async () => {
    const { origin } = await serve({ '/disk.img': unsized });
    expect(await runner.text({ url: `${origin}/disk.img`, checksum: pinned('image') })).toBe('image');
  });

  test('a document is accepted under the name of one', async () => {
    const { origin } = await serve({
      '/a.ign': file('{}', { headers: { 'content-type': 'application/json' } }),
    });
    expect(await runner.text({ url: `${origin}/a.ign` })).toBe('{}');
  });

  test('wrong bytes are refused with both digests', async () => {
    const { origin } = await serve({ '/disk.img': 'other' });
    const checksum = { kind: 'pinned', algorithm: 'sha512', hex: sha512('image') } as const;
    expect(await runner.error({ url: `${origin}/disk.img`, checksum })).toMatch(
      new RegExp(`${sha512('image')}.*${sha512('other')}`),
    );
  });

  test('values that were tokens at synth are checked, and not printed', async () => {
    expect(await runner.error({ url: 'htp://me:secret@host/disk?sig=secret' })).toBe(
      'Error: url is not a valid http:// or https:// URL. It starts with htp://\n',
    );
    const { origin } = await serve({});
    const checksum = { kind: 'pinned', algorithm: 'sha256', hex: 'abc' } as const;
    expect(await runner.error({ url: origin, checksum })).toContain('"abc" is not a sha256 checksum');
    expect(await runner.error({ url: origin, headers: { key: 'secret\nmore' } })).toBe(
      'Error: The value of the header "key" must be one line of ASCII text.\n',
    );
    expect(await runner.error({ url: origin, headers: null })).toContain('headers must be a map');
    expect(await runner.error({ url: origin, retries: '3' as never })).toContain('not the text "3"');
    expect(await runner.error({ url: origin, version: 2 })).toContain('has format 2');
  });
});

describe('credentials', () => {
  test('follow a redirect within their origin only', async () => {
    const other = await serve({ '/disk.img': 'image', '/SUMS': `${sha256('image')}  disk.img\n` });
    const own = await serve({
      '/disk.img': redirect('/moved'),
      '/moved': redirect(`${other.origin}/disk.img`),
    });
    const text = await runner.text({
      url: `${own.origin.replace('//', '//me:p%40ss@')}/disk.img`,
      headers: { 'X-Key': 'secret\n' },
      checksum: { kind: 'sums', url: `${other.origin}/SUMS` },
    });
    expect(text).toBe('image');
    const sent = ({ requests }) => requests.map(({ headers }) => [headers.authorization, headers['x-key']]);
    expect(sent(own)).toEqual(Array(2).fill([`Basic ${btoa('me:p@ss')}`, 'secret']));
    expect(sent(other)).toEqual(Array(2).fill([undefined, undefined]));
  });

  test('stay out of errors and of the cache', async () => {
    const { origin, routes } = await serve({});
    const request = { url: `${origin}/p/secret/disk.img?sig=secret`, headers: { authorization: 'secret' } };
    expect(await runner.error(request)).toBe(
      `Error: Cannot download ${origin}/.../disk.img: the server answered with status 404.\n`,
    );
    routes['/p/secret/disk.img'] = 'image';
    await runner.text(request);
    expect(fs.readFileSync(runner.cached('image.json')[0], 'utf8')).not.toContain('secret');
  });
});

describe('HTTPS', () => {
  test('a private authority is trusted only when it is named', async () => {
    const { origin } = await serve({ '/disk.img': 'image' }, tls);
    const url = `${origin}/disk.img`;
    expect(await runner.error({ url })).toMatch(/certificate is not trusted.*caCertificate/);
    expect(await runner.text({ url, caCertificate: tls.cert })).toBe('image');
  });

  test('a redirect to plain HTTP needs a checksum', async () => {
    const plain = await serve({ '/disk.img': 'image' });
    const { origin } = await serve({ '/disk.img': redirect(`${plain.origin}/disk.img`) }, tls);
    const request = { url: `${origin}/disk.img`, caCertificate: tls.cert };
    expect(await runner.error(request)).toContain('redirects from HTTPS');
    expect(await runner.text({ ...request, checksum: pinned('image') })).toBe('image');
  });

  test('goes through HTTPS_PROXY, unless NO_PROXY names the host', async () => {
    const { origin } = await serve({ '/one': 'one', '/two': 'two' }, tls);
    const proxy = await serve({});
    const tunnels = [];
    proxy.server.on('connect', (request, client) => {
      tunnels.push([request.url, request.headers['proxy-authorization']]);
      const upstream = net.connect(Number(new URL(origin).port), '127.0.0.1');
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      for (const socket of [client, upstream]) socket.on('error', () => {});
      client.pipe(upstream).pipe(client);
    });
    runner.env.HTTPS_PROXY = proxy.origin.replace('http://', 'me:pass@');
    expect(await runner.text({ url: `${origin}/one`, caCertificate: tls.cert })).toBe('one');
    runner.env.NO_PROXY = 'example.com,127.0.0.1';
    expect(await runner.text({ url: `${origin}/two`, caCertificate: tls.cert })).toBe('two');
    expect(tunnels).toEqual([[new URL(origin).host, `Basic ${btoa('me:pass')}`]]);
  });
});

describe('failures', () => {
  test('fallback URLs are tried in order, past a missing and a wrong file', async () => {
    const { origin, requests } = await serve({ '/wrong': 'other', '/right': 'image', '/spare': 'image' });
    const fallbackUrls = ['wrong', 'right', 'spare'].map((name) => `${origin}/${name}`);
    const request = { url: `${origin}/missing`, fallbackUrls, checksum: pinned('image'), retries: 3 };
    expect(await runner.text(request)).toBe('image');
    expect(requests.map(({ url }) => url)).toEqual(['/missing', '/wrong', '/right']);
  });

  test('only those that may pass are retried, and no more often than asked', async () => {
    const { origin, requests } = await serve({ '/busy': status(503) });
    const message = await runner.error({
      url: `${origin}/missing`,
      fallbackUrls: [`${origin}/busy`],
      retries: 2,
    });
    expect(message).toMatch(/missing: .* 404\.\n.*busy: .* 503\./);
    expect(requests.map(({ url }) => url)).toEqual(['/missing', '/busy', '/busy', '/busy']);
  });

  test('Retry-After is obeyed', async () => {
    let opensAt: number;
    const closed: Handler = (request, response) => {
      opensAt = Date.now() + 950;
      status(429, { 'retry-after': '1' })(request, response);
    };
    const open: Handler = (request, response) =>
      (Date.now() < opensAt ? status(403) : file('image'))(request, response);
    const { origin } = await serve({ '/disk.img': inTurn(closed, open) });
    expect(await runner.text({ url: `${origin}/disk.img`, retries: 1 })).toBe('image');
  });

  test('a Retry-After of hours is reported, not waited for', async () => {
    const tomorrow = new Date(Date.now() + 86_400_000).toUTCString();
    const { origin } = await serve({ '/disk.img': status(503, { 'retry-after': tomorrow }) });
    expect(await runner.error({ url: `${origin}/disk.img`, retries: 3 })).toMatch(
      /asks us to wait 86\d{3} s/,
    );
  });

  test('a silent server times out, before its headers or within its body', async () => {
    const { origin } = await serve({
      '/mute': () => {},
      '/stuck': file('image', { send: (response) => response.write('im') }),
    });
    const messages = await Promise.all(
      ['mute', 'stuck'].map((name) => runner.error({ url: `${origin}/${name}`, stallTimeoutSeconds: 1 })),
    );
    expect(messages).toEqual(Array(2).fill(expect.stringContaining('nothing arrived for 1 s')));
  });
});
