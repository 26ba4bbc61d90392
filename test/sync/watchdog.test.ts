// Time runs fifty times as fast here: a session that hears nothing of its runner ends after 6 s, not 300.
import * as fs from 'node:fs';
import { Target } from 'cdktf-groundwork';
import { startSshd } from '../support/sshd';
import { TcpProxy } from '../support/tcp-proxy';
import { Site } from './support/site';
import { noise } from './support/trees';
import { until } from './support/wait';

const FAST_PULSE = `
  const timers = require('node:timers/promises');
  const { setTimeout: sleep } = timers;
  timers.setTimeout = (ms, ...rest) => sleep(ms === 45_000 ? ms / 50 : ms, ...rest);`;

async function hurriedSite(files = undefined, options = {}) {
  const server = await startSshd(options);
  server.replaceTool('sleep', '[ "$1" != 5 ] || set 0.1\nexec /bin/sleep "$@"');
  const site = new Site(server, files);
  site.write({ 'fast-pulse.cjs': FAST_PULSE });
  site.env.NODE_OPTIONS = `--require ${site.path('fast-pulse.cjs')}`;
  return site;
}

const holdsLock = (site: Site) => fs.readdirSync(`${site.state}/work`).length > 0;

test.concurrent('an upload goes on while one frame takes longer than the limit of silence', async () => {
  const site = await hurriedSite({ large: noise(4e5) });
  site.server.replaceTool('tar', '/bin/sleep 10\nexec /bin/tar "$@"');
  await site.sync();
  site.expectEqual();
});

test.concurrent('a health check may wait longer than that between attempts', async () => {
  const site = await hurriedSite();
  site.props = {
    healthCheck: ['[ -e ../tried ] || { touch ../tried; false; }'],
    healthCheckAttempts: 2,
    healthCheckIntervalSeconds: 10,
    healthCheckSuccesses: 1,
  };
  await site.sync();
});

test.concurrent.each([
  { doing: 'waits for a payload', tool: 'tar', then: 'exec /bin/tar "$@"' },
  { doing: 'sends an answer', tool: 'id', then: 'exec yes' },
  { doing: 'sends an answer on BusyBox', tool: 'id', then: 'exec yes', busybox: true },
])(
  'a session whose link dies without a word while it $doing gives up its lock',
  async ({ tool, then, busybox }) => {
    const site = await hurriedSite({ large: noise(3.9e6) }, { busybox });
    const proxy = await new TcpProxy(site.server.port).start();
    site.props = { target: Target.ssh({ ...site.server.login, port: proxy.port }) };
    const restore = site.server.replaceTool(
      tool,
      `[ "$1" != -u ] || exec /usr/bin/id -u
    : >${site.area}/reached
    until [ -e ${site.area}/frozen ]; do /bin/sleep 0.05; done
    ${then}`,
    );
    const runner = site.startSync();
    try {
      await until(() => fs.existsSync(`${site.area}/reached`));
      proxy.freeze();
      fs.writeFileSync(`${site.area}/frozen`, '');
      expect(holdsLock(site)).toBe(true);
      await until(() => !holdsLock(site));
    } finally {
      runner.kill();
      proxy.stop();
    }
    restore();
    site.props = {};
    expect((await site.sync()).output).not.toContain('Waiting');
    site.expectEqual();
  },
);
