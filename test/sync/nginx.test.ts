import { startNginx } from '../support/nginx';
import { startSshd } from '../support/sshd';
import { Site } from './support/site';

test('nginx serves a synced site, and hooks can reach it', async () => {
  const site = new Site(await startSshd(), { 'index.html': 'one' });
  const nginx = await startNginx(site.server, `root ${site.destination};`);
  site.props = { onChange: ['nginx -t', 'nginx -s reload', 'curl -fsS localhost'] };
  await site.sync();
  expect(await nginx.get()).toEqual({ status: 200, body: 'one' });
});
