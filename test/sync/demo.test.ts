import * as fs from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { Project } from '../support/project';
import { run, succeeded } from '../support/run';
import { startSshd } from '../support/sshd';
import { freePort } from '../support/sshd-server';
import { root } from '../support/tools';

test('the demo deploys with the cdktf CLI, and its plan names the edited file', async () => {
  const { output } = succeeded(await run(process.execPath, [`${root}/scripts/demo.mjs`, '--no-build']));
  expect(stripVTControlCharacters(output)).toMatch(
    /\$ cdktf diff[^]*~ "index\.html"[^]*Reloading for: index\.html\s[^]*Hello again/,
  );
});

test('the site example serves its releases, refuses a bad port and rolls back a missing page', async () => {
  const [server, project, port] = [await startSshd(), new Project(), await freePort()];
  fs.cpSync(`${root}/examples/synced-site`, project.folder, { recursive: true });
  fs.mkdirSync(project.path('node_modules'));
  fs.symlinkSync(root, project.path('node_modules/cdktf-groundwork'));
  project.write({
    ssh_config: `Host web\nHostName ${server.host}\nPort ${server.port}\nUser ${server.user}
      IdentityFile ${server.privateKeyPath}\nUserKnownHostsFile none\n`,
    'main.js': require('esbuild').transformSync(fs.readFileSync(project.path('main.ts'), 'utf8'), {
      loader: 'ts',
      format: 'cjs',
    }).code,
  });
  const env = {
    ...project.env,
    NODE_PATH: `${root}/node_modules`,
    SITE_DESTINATION: server.makeFolder('site'),
  };
  const deploy = async (files) => {
    project.write(files);
    succeeded(await run(process.execPath, ['main.js'], { cwd: project.folder, env }));
    const options = { cwd: project.path('cdktf.out/stacks/site'), env };
    succeeded(await run('terraform', ['init'], options));
    return run('terraform', ['apply', '-auto-approve', '-no-color'], options);
  };
  const page = async (name = 'index.html') => (await fetch(`http://127.0.0.1:${port}/${name}`)).text();

  succeeded(await deploy({ 'site/conf/server.conf': `port=${port}\n` }));
  try {
    expect(await page()).toContain('Hello');
    expect(await page('robots.txt')).toContain('Disallow');
    succeeded(await deploy({ 'site/html/index.html': 'Hello again' }));
    expect(await page()).toBe('Hello again');
    expect((await deploy({ 'site/conf/server.conf': 'port=80\n' })).output).toContain('must be above 1024');
    fs.rmSync(project.path('site/html/index.html'));
    expect((await deploy({ 'site/conf/server.conf': `port=${port}\n` })).output).toContain(
      'previous files are back',
    );
    expect(await page()).toContain('Hello');
  } finally {
    process.kill(Number(fs.readFileSync(`${server.home}/.synced-site.pid`, 'utf8')));
  }
});
