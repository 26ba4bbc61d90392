import { pinned, Runner } from './support/runner';
import { file, serve } from './support/server';

let runner: Runner;

beforeEach(() => void (runner = new Runner()));

test('plain HTTP goes through HTTP_PROXY without a tunnel, with the password as it was typed', async () => {
  const { origin } = await serve({ '/disk.img': 'direct' });
  const proxy = await serve({ '/disk.img': 'proxied' });
  runner.env.http_proxy = proxy.origin.replace('//', '//me:100%sure%21@');
  expect(await runner.text({ url: `${origin}/disk.img` })).toBe('proxied');
  expect(proxy.requests[0].url).toBe(`${origin}/disk.img`);
  expect(proxy.requests[0].headers['proxy-authorization']).toBe(`Basic ${btoa('me:100%sure!')}`);
});

test('a silent proxy times out, before its tunnel, before its headers or within a body', async () => {
  const { origin } = await serve({});
  const proxy = await serve({
    '/mute': () => {},
    '/stuck': file('image', { send: (response) => response.write('im') }),
  });
  proxy.server.on('connect', (_, socket) =>
    socket
      .on('error', () => {})
      .on('end', () => socket.end())
      .resume(),
  );
  runner.env.HTTP_PROXY = runner.env.HTTPS_PROXY = proxy.origin;
  const urls = [origin.replace('http', 'https'), `${origin}/mute`, `${origin}/stuck`];
  const messages = await Promise.all(urls.map((url) => runner.error({ url, stallTimeoutSeconds: 1 })));
  expect(messages).toEqual(Array(3).fill(expect.stringContaining('nothing arrived for 1 s')));
});

test('a proxy of another kind is named, but does not keep a pinned image in the cache from use', async () => {
  const { origin } = await serve({ '/disk.img': 'image' });
  const request = { url: `${origin}/disk.img`, checksum: pinned('image') };
  await runner.path(request);
  runner.env.HTTP_PROXY = origin.replace('http', 'socks5');
  expect(await runner.text(request)).toBe('image');
  expect(await runner.error({ url: request.url })).toMatch(/HTTP_PROXY is not .* starts with socks5:/);
});
