// The manual's samples, and the health gate, against a real nginx with visitors.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { transformSync } from 'esbuild';
import { codeBlocks } from '../docs/pages';
import { startNginx, visitDuring } from '../support/nginx';
import { Project } from '../support/project';
import { run, succeeded } from '../support/run';
import { startSshd } from '../support/sshd';
import { root } from '../support/tools';
import { Site } from './support/site';
import { readTree } from './support/trees';

// The full run is BROKEN_DEPLOYS=20. Each waits twice for the default delay.
const BROKEN_DEPLOYS = Number(process.env.BROKEN_DEPLOYS ?? 2);
const GOOD = 'return 200 good;';

/** A site with the hooks of the manual's recipe, and nothing but defaults otherwise. */
async function followRecipe() {
  const site = new Site(await startSshd(), {});
  const nginx = await startNginx(site.server);
  const { code } = codeBlocks('docs/sync-in-production.md', 'ts')[0];
  let recipe;
  const record = function (_stack, _id, props) {
    recipe = props;
  };
  new Function('SyncedDirectory', 'Target', 'stack', code)(record, { ssh: () => site.target });
  site.destination = recipe.destination.replace('/etc/nginx', nginx.configFolder);
  site.props = {
    ...recipe,
    source: 'site',
    destination: site.destination,
    healthCheckDelaySeconds: undefined,
  };
  const deploy = (directives: string) => {
    site.edit({ default: nginx.site(directives) });
    return site.trySync();
  };
  succeeded(await deploy(GOOD));
  return { site, nginx, deploy };
}

test("on Debian's layout, the recipe refuses a broken site unseen by visitors, and takes its correction", async () => {
  const { site, nginx, deploy } = await followRecipe();
  site.props = { ...site.props, healthCheckDelaySeconds: 0 };
  const breaks = async () =>
    expect((await deploy('retrun 200;')).output).toMatch(/unknown directive "retrun"[^]*healthy again/);
  const pages = await visitDuring(breaks, () => nginx.get());
  expect(new Set(pages.map(({ body }) => body))).toEqual(new Set(['good']));
  site.props = { ...site.props, healthCheck: ['curl -fsS localhost | grep better'] };
  succeeded(await deploy('return 200 better;'));
});

test(`${BROKEN_DEPLOYS} of ${BROKEN_DEPLOYS} valid sites that answer 500 are rolled back`, async () => {
  const { site, nginx, deploy } = await followRecipe();
  // One passing attempt is all that a wrong result takes, so more attempts would only add time.
  site.props = { ...site.props, healthCheckAttempts: 1 };
  const before = readTree(site.destination);
  for (let round = 0; round < BROKEN_DEPLOYS; round++) {
    const breaks = async () =>
      expect((await deploy(`return 500 bad${round};`)).output).toMatch(/error: 500[^]*healthy again/);
    // A worker that is shutting down may close a connection that it has just accepted.
    const pages = await visitDuring(breaks, () => nginx.get().catch(() => undefined));
    expect(pages).toContainEqual({ status: 500, body: `bad${round}` });
    expect([await nginx.get(), readTree(site.destination)]).toEqual([{ status: 200, body: 'good' }, before]);
  }
}, 3_600_000);

test('a visitor who gets the new page gets the asset that it names', async () => {
  const site = new Site(await startSshd(), { 'index.html': '/static/0.js', 'static/0.js': '' });
  const nginx = await startNginx(site.server, `root ${site.destination};`);
  await site.sync();
  // Widens the moments between renames.
  site.server.wrapTool('mv', 'sleep 0.1');
  const deploys = async () => {
    for (const asset of ['static/1.js', 'z/new/2.js', 'a/3.js']) {
      site.edit({ 'index.html': `/${asset}`, [asset]: '' });
      await site.sync();
    }
  };
  const visits = await visitDuring(deploys, async () => {
    const { body: asset } = await nginx.get();
    return `${asset} ${(await nginx.get(asset)).status}`;
  });
  expect([...new Set(visits)]).toEqual([
    '/static/0.js 200',
    '/static/1.js 200',
    '/z/new/2.js 200',
    '/a/3.js 200',
  ]);
});

test("the README's example deploys through the cdktf CLI, and rolls a broken site back", async () => {
  const server = await startSshd();
  const destination = `${server.makeFolder('srv')}/site`;
  const nginx = await startNginx(server, `root ${destination};`);
  // The test's nginx runs as the login user, and not under systemd.
  server.replaceTool('sudo', 'exec "$@"');
  server.replaceTool('systemctl', '[ "$*" = "reload nginx" ] && exec nginx -s reload');
  const app = codeBlocks('README.md', 'ts')[0]
    .code.replace(/Target\.ssh\(.*\)/, `Target.ssh(${JSON.stringify(server.login)})`)
    .replace(/destination: '.*'/, `destination: '${destination}'`);
  const project = new Project();
  const config = { language: 'typescript', app: 'node app.js', projectId: 'test', sendCrashReports: 'false' };
  project.write({
    'cdktf.json': JSON.stringify(config),
    'app.js': transformSync(app, { loader: 'ts', format: 'cjs' }).code,
    'site/index.html': 'hello',
  });
  fs.mkdirSync(project.path('node_modules'));
  fs.symlinkSync(root, project.path('node_modules/cdktf-groundwork'));
  const env = { ...project.env, NODE_PATH: path.join(root, 'node_modules'), FORCE_COLOR: '0' };
  const deploy = () => run('cdktf', ['deploy', '--auto-approve', '--no-color'], { cwd: project.folder, env });

  succeeded(await deploy());
  expect(await nginx.get()).toEqual({ status: 200, body: 'hello' });
  fs.renameSync(project.path('site/index.html'), project.path('site/idnex.html'));
  const { status, output } = await deploy();
  expect([status, output.replace(/\s+/g, ' ')]).toEqual([1, expect.stringContaining('Rolling back')]);
  expect(await nginx.get()).toEqual({ status: 200, body: 'hello' });
}, 600_000);
