// The health gate: what makes a change fail, and what the host then does, with the runner or without it.
import { spawn } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { Target } from 'cdktf-groundwork';
import { startSshd } from '../support/sshd';
import { TcpProxy } from '../support/tcp-proxy';
import { Site } from './support/site';
import { readTree } from './support/trees';
import { until } from './support/wait';

const checked = { healthCheck: ['grep -q good version'], healthCheckAttempts: 1 };
const isIdle = (site: Site) => fs.readdirSync(`${site.state}/work`).length === 0;
/** A hook that kills the host's script outright while the version is `fatal`. */
const dies = (site: Site) => `! grep -q fatal version || kill -KILL "$(ls ${site.state}/work)"`;

describe.each([
  ['GNU', {}],
  ['BusyBox', { busybox: true }],
  ['bash and GNU', {}],
])('on %s tools', (tools, options) => {
  let server;
  beforeAll(async () => {
    server = await startSshd(options);
    // As on Red Hat's systems. Shells differ in where `set -e` and traps hold.
    if (tools.includes('bash')) server.replaceTool('sh', 'exec bash --posix "$@"');
  });

  test.each(['killed', 'cut off in silence'])(
    'the host rolls back by itself when the runner is %s',
    async (fate) => {
      const proxy = await new TcpProxy(server.port).start();
      const site = new Site(server, { version: 'good', gone: 'g' });
      const waits = 'touch ../checking; until [ -e ../go ]; do sleep 0.05; done; false';
      site.props = {
        target: Target.ssh({ ...server.login, port: proxy.port }),
        onChange: ['cat version >>../log'],
        healthCheck: [`grep -q good version || { ${waits}; }`],
        healthCheckAttempts: 2,
        healthCheckIntervalSeconds: 0,
      };
      await site.sync();
      const before = readTree(site.destination);
      site.remove('gone');
      site.edit({ version: 'bad', added: 'a' });
      const runner = site.startSync();
      await until(() => fs.existsSync(`${site.area}/checking`));
      if (fate === 'killed') runner.kill('SIGKILL');
      else proxy.freeze();
      fs.writeFileSync(`${site.area}/go`, '');
      await until(() => fs.readFileSync(`${site.area}/log`, 'utf8').startsWith('goodbadgood'));
      expect(readTree(site.destination)).toEqual(before);
      runner.kill('SIGKILL');
      proxy.cut();
      await until(() => isIdle(site));

      // The next sync knows that the files which came back are ours.
      site.remove('added');
      site.edit({ version: 'good again' });
      expect((await site.sync()).output).not.toContain('Saved');
      site.expectEqual();
      proxy.stop();
    },
  );

  test('a rollback saves what a service has written over our files, or into a folder that must go', async () => {
    const site = new Site(server, { version: 'good', 'new\nline': 'one', kind: 'file', quiet: 'one' });
    const writes =
      'for file in new?line added kind/theirs; do echo theirs >"$file"; done; ln -sf elsewhere link';
    site.props = { ...checked, onChange: [`grep -q good version || { ${writes}; }`] };
    await site.sync();
    const before = readTree(site.destination);
    site.remove('kind');
    site.edit({ version: 'bad', 'new\nline': 'two', added: 'a', 'kind/ours': 'o', quiet: 'two' });
    fs.symlinkSync('version', `${site.source}/link`);
    const [, folder] = /someone else has written, in (\S+)/.exec((await site.trySync()).output);
    expect(readTree(site.destination)).toEqual(before);
    expect(readTree(folder)).toEqual({
      'new\nline': '644 theirs\n',
      added: '644 theirs\n',
      kind: '700/',
      'kind/theirs': '644 theirs\n',
      link: '-> elsewhere',
    });
  });

  test.each(['link', 'file'])(
    'a %s that an interrupted sync made a folder comes back, and nothing leaks',
    async (kind) => {
      const site = new Site(server, { version: 'good' });
      site.editOnHost({ '../outside/b': 'precious' });
      if (kind === 'link') fs.symlinkSync(`${site.area}/outside`, `${site.source}/data`);
      else site.edit({ data: 'file' });
      site.props = { ...checked, onChange: [dies(site)] };
      await site.sync();
      const before = readTree(site.area);
      site.remove('data');
      site.edit({ version: 'fatal', 'data/a': 'a' });
      expect((await site.trySync()).output).toContain('cut off');
      site.editOnHost({ 'data/b': 'by the service' });
      site.edit({ version: 'bad', 'data/b': 'ours' });
      expect((await site.trySync()).output).toContain('The previous files are back');
      expect(readTree(site.area)).toEqual(before);
      site.edit({ version: 'good' });
      await site.sync();
      site.expectEqual();
    },
  );

  test('a rename that fails halfway through the change is rolled back', async () => {
    const site = new Site(server, { version: 'good', 'dir/edited': 'one' });
    site.props = checked;
    await site.sync();
    const before = readTree(site.destination);
    site.edit({ version: 'good too', 'dir/edited': 'two', added: 'a' });
    const failsOnce = `case $* in *edited*) ! mkdir ${site.area}/failed 2>/dev/null || exit 1 ;; esac`;
    const restore = server.wrapTool('mv', failsOnce);
    expect((await site.trySync().finally(restore)).stderr).toContain('the host tries to roll back');
    expect(readTree(site.destination)).toEqual(before);
  });

  test('a rollback that cannot bring the files back says so, and the next one does', async () => {
    const site = new Site(server, { version: 'good' });
    site.props = checked;
    await site.sync();
    site.edit({ version: 'bad' });
    const restore = server.wrapTool(
      'tar',
      'case $* in *-cf*/rollback/*) echo unreadable >&2; exit 2 ;; esac',
    );
    const { stderr } = await site.trySync().finally(restore);
    expect(stderr).toMatch(/The rollback failed too.*\n(.*\n)*unreadable/);
    expect(stderr).not.toContain('are back');
    expect(fs.readdirSync(site.destination)).toEqual(['version']);
    expect((await site.trySync()).stderr).toContain('The previous files are back');
    expect(readTree(site.destination)).toEqual({ version: '644 good' });
  });

  test('a rollback gives files their old times, also in place', async () => {
    const site = new Site(server, { version: 'good', 'app.py': 'x = 1', 'lib.py': 'x = 1' });
    site.props = { ...checked, inPlace: ['app.py'] };
    await site.sync();
    for (const name of ['app.py', 'lib.py']) fs.utimesSync(site.live(name), 1e9, 1e9);
    site.edit({ version: 'bad', 'app.py': 'x = 2', 'lib.py': 'x = 2' });
    expect((await site.trySync()).output).toContain('The previous files are back');
    expect(['app.py', 'lib.py'].map((name) => fs.statSync(site.live(name)).mtimeMs)).toEqual([1e12, 1e12]);
  });

  test('a read-only folder that a killed sync left open is closed by a later rollback', async () => {
    const site = new Site(server, { version: 'good', 'shut/f': 'one' });
    site.props = { ...checked, permissions: [{ pattern: 'shut/', directoryMode: '0555' }] };
    await site.sync();
    const before = readTree(site.destination);
    site.edit({ version: 'bad', 'shut/f': 'two' });
    const kill = `case $* in *shut*) kill -KILL "$(ls ${site.state}/work)"; exit 1 ;; esac`;
    const restore = server.wrapTool('mv', kill);
    expect((await site.trySync()).output).toContain('cut off');
    restore();
    expect(readTree(site.destination).shut).toBe('755/');
    expect((await site.trySync()).output).toContain('The previous files are back');
    expect(readTree(site.destination)).toEqual(before);
  });
});

describe('on this machine', () => {
  test('Ctrl-C during a failing check brings the previous files back', async () => {
    const site = new Site(undefined, { version: 'good' });
    site.props = { healthCheck: ['touch ../checked; grep -q good version'], healthCheckAttempts: 1000 };
    await site.sync();
    fs.rmSync(`${site.area}/checked`);
    site.edit({ version: 'bad' });
    site.stage();
    const [program, args, options] = site.runnerInvocation();
    const env = { ...process.env, ...options.env };
    const runner = spawn(program, args, { ...options, env, detached: true });
    await until(() => fs.existsSync(`${site.area}/checked`));
    process.kill(-runner.pid, 'SIGINT');
    await once(runner, 'exit');
    await until(() => isIdle(site));
    expect(readTree(site.destination)).toEqual({ version: '644 good' });
  });

  test('by default, a reload that takes effect 2 s late is caught', async () => {
    const site = new Site(undefined, { version: 'good' });
    const check = { healthCheck: ['grep -q good ../served'], healthCheckAttempts: 1 };
    site.props = { ...check, onChange: ['cp version ../served'] };
    await site.sync();
    site.edit({ version: 'bad' });
    const onChange = ['(sleep 2; cp version ../served) &'];
    site.props = { ...check, onChange, healthCheckDelaySeconds: undefined };
    expect((await site.trySync()).output).toContain(
      'The previous files are back, and the host is healthy again.',
    );
  });

  test('successes count only in a row', async () => {
    const site = new Site(undefined);
    const failsThird = 'printf . >>../log; [ "$(cat ../log)" != ... ]';
    site.props = { healthCheck: [failsThird], healthCheckSuccesses: 3, healthCheckIntervalSeconds: 0 };
    expect((await site.sync()).output).toContain('Attempt 1 of 5 failed');
    expect(site.takeLog()).toBe('......');
  });

  test('a host that stays unhealthy after the rollback is said to be', async () => {
    const site = new Site(undefined, { version: 'good' });
    site.props = {
      healthCheck: ['echo "database down, $(cat version)"; test ! -e ../down'],
      healthCheckAttempts: 1,
    };
    await site.sync();
    fs.writeFileSync(`${site.area}/down`, '');
    site.edit({ version: 'next' });
    expect((await site.trySync()).stderr).toMatch(
      /down, next\nThe previous files are back, but the host is NOT healthy[^]*down, good/,
    );
  });

  test('a failing line fails its hook', async () => {
    const site = new Site(undefined, { 'app.conf': 'bad' });
    site.props = { validate: ['grep -q good app.conf\necho checked'] };
    const { status, output } = await site.trySync();
    expect([status, /^checked$/m.test(output)]).toEqual([1, false]);
  });

  test('verify sees the files in place, and its failure rolls back without a health check', async () => {
    const site = new Site(undefined, { version: 'good' });
    site.props = { verify: [`grep -q good ${site.live('version')}`], onChange: ['cat version >>../log'] };
    await site.sync();
    site.edit({ version: 'bad' });
    expect((await site.trySync()).output).toMatch(/verify command failed[^]*The previous files are back/);
    expect([readTree(site.destination), site.takeLog()]).toEqual([{ version: '644 good' }, 'goodgood']);
  });

  test('a drained host returns to service whenever it is healthy, and at no other time', async () => {
    const site = new Site(undefined, { version: 'good' });
    const step = (name) => [
      `echo ${name} $(cat version) >>${site.area}/log; test ! -e ${site.area}/no-${name}`,
    ];
    site.props = {
      validate: step('validate'),
      beforeChange: step('drain'),
      onChange: step('reload'),
      healthCheck: [...step('check'), 'grep -qv bad version'],
      healthCheckAttempts: 1,
      afterChange: step('resume'),
    };
    await site.sync();
    site.takeLog();
    const deploy = async (version: string, failing?: string) => {
      site.edit({ version });
      if (failing) fs.writeFileSync(`${site.area}/no-${failing}`, '');
      const { status, stderr } = await site.trySync();
      if (failing) fs.rmSync(`${site.area}/no-${failing}`);
      return `${status}: ${site.takeLog().trim().split('\n').join(', ')}${stderr.includes('has not run') ? ' (said)' : ''}`;
    };
    expect(await deploy('good')).toBe('0: ');
    expect(await deploy('v2')).toBe('0: validate v2, drain good, reload v2, check v2, resume v2');
    expect(await deploy('v3', 'validate')).toBe('1: validate v3');
    expect(await deploy('v3', 'drain')).toBe('1: validate v3, drain v2, check v2, resume v2');
    expect(await deploy('bad')).toBe(
      '1: validate bad, drain v2, reload bad, check bad, reload v2, check v2, resume v2',
    );
    expect(await deploy('v3', 'check')).toBe(
      '1: validate v3, drain v2, reload v3, check v3, reload v2, check v2 (said)',
    );
    expect(await deploy('v2')).toMatch(/^0: .*check v2, resume v2$/);

    // The last look stops this one, after the host has been drained.
    site.props.beforeChange = ['echo edited >version'];
    expect(await deploy('v4')).toBe('1: validate v4, reload edited, check edited, resume edited');
  });

  test('the log shows no earlier value of a sensitive file, even of one that has gone', async () => {
    const site = new Site(undefined, { version: 'good' });
    const secret = (name, content) => ({ path: name, content, sensitive: true });
    const hooks = { ...checked, beforeChange: ['cat .env old || :'], onChange: ['cat .env old || :'] };
    site.props = {
      ...hooks,
      generatedFiles: [secret('.env', 'KEY=s3cr3t-one\n'), secret('old', 's3cr3t-old')],
    };
    await site.sync();
    site.edit({ version: 'bad' });
    site.props = { ...hooks, generatedFiles: [secret('.env', 'KEY=s3cr3t-two\n')] };
    const { output } = await site.trySync();
    expect(output).toMatch(/Rolling back[^]*\(hidden\)/);
    expect(output).not.toContain('s3cr3t');
  });

  test('a rollback never returns to before a change that passed while the runner was gone', async () => {
    const site = new Site(undefined, { version: 'good 1' });
    site.props = {
      ...checked,
      afterChange: [`! grep -q 2 version || kill -KILL "$(ls ${site.state}/work)"`],
    };
    await site.sync();
    site.edit({ version: 'good 2' });
    expect((await site.trySync()).output).toContain('cut off');
    site.edit({ version: 'bad' });
    site.props = checked;
    await site.trySync();
    expect(readTree(site.destination)).toEqual({ version: '644 good 2' });
  });

  // Recorded as root with release 0.1.0: a sync that edited, added and removed a file, killed before its check.
  (process.getuid() === 0 ? test : test.skip)(
    'a sync that was interrupted under 0.1.0 is rolled back',
    async () => {
      const fixture = path.join(__dirname, 'fixtures/interrupted-0.1.0');
      const site = new Site(undefined, { version: 'bad', added: 'a' });
      const claim = `${site.state}/claims/${site.owner}-${hash('sha256', site.destination).slice(0, 16)}`;
      fs.cpSync(fixture, claim, { recursive: true });
      site.editOnHost({ version: 'fatal', added: 'a' });
      site.props = checked;
      expect((await site.trySync()).output).toContain('The previous files are back');
      expect(readTree(site.destination)).toEqual({ version: '644 good', dir: '755/', 'dir/gone': '644 g' });
      site.edit({ version: 'good again' });
      expect((await site.sync()).output).not.toContain('Saved');
      site.expectEqual();
    },
  );
});

test('the host finishes a passing check without a word from the runner', async () => {
  const server = await startSshd();
  const site = new Site(server, { version: 'good' });
  const proxy = await new TcpProxy(server.port).start();
  site.props = {
    target: Target.ssh({ ...server.login, port: proxy.port }),
    verify: ['touch ../verifying; until [ -e ../go ]; do sleep 0.05; done'],
    onChange: ['printf r >>../log'],
    healthCheck: ['printf c >>../log'],
    healthCheckSuccesses: 2,
    healthCheckIntervalSeconds: 0,
  };
  const runner = site.startSync();
  await until(() => fs.existsSync(`${site.area}/verifying`));
  proxy.freeze();
  fs.writeFileSync(`${site.area}/go`, '');
  await until(() => !fs.existsSync(`${site.claim}/rollback`));
  expect(site.takeLog()).toBe('rcc');
  runner.kill('SIGKILL');
  proxy.stop();
  await until(() => isIdle(site));
  site.expectEqual();
});
