import * as fs from 'node:fs';
import { TerraformVariable } from 'cdktf';
import { startSshd } from '../support/sshd';
import { engines } from '../support/tools';
import { Site } from './support/site';
import { readTree } from './support/trees';
import { isRunning, until } from './support/wait';

describe.each([
  ['GNU', {}],
  ['BusyBox', { busybox: true }],
])('on %s tools', (_, options) => {
  let server;
  beforeAll(async () => (server = await startSshd(options)));

  test('validate runs in a whole copy of the new tree, and its failure changes nothing', async () => {
    const site = new Site(server, { same: 's', 'dir/edited': 'one', gone: 'g', check: 'test -e good' });
    site.props = { validate: ['exit 1'] };
    expect((await site.trySync()).status).toBe(1);
    expect(readTree(site.area)).toEqual({});

    site.props = {};
    await site.sync();
    const before = readTree(site.destination);
    site.edit({ 'dir/edited': 'two' });
    site.remove('gone');
    fs.chmodSync(`${site.source}/check`, 0o755);
    site.props = {
      validate: [`cp -a . ${site.area}/seen; echo scribble >same`, './check'],
      onChange: ['echo ran >../log'],
    };
    expect((await site.trySync()).output).toContain('validate command failed with status 1: ./check');
    expect(readTree(`${site.area}/seen`)).toEqual(readTree(site.source));
    expect(readTree(site.destination)).toEqual(before);
    expect(site.takeLog()).toBe('');

    site.edit({ good: '' });
    await site.sync();
    site.expectEqual();
  });

  test('a failed health check brings back edits, additions, deletions and modes', async () => {
    const site = new Site(server, {
      version: 'good',
      'gone/deep/f': 'g',
      mode: 'm',
      kind: 'file',
      'mount.conf': 'old',
    });
    fs.symlinkSync('version', `${site.source}/link`);
    site.props = {
      inPlace: ['*.conf'],
      onChange: ['cat version >>../log'],
      healthCheck: ['printf . >>../log; grep -q good version || { echo it is down; exit 7; }'],
      healthCheckAttempts: 2,
      healthCheckIntervalSeconds: 0,
    };
    await site.sync();
    site.editOnHost({ theirs: 'foreign' });
    const [before, { ino }] = [readTree(site.destination), fs.statSync(site.live('mount.conf'))];
    site.takeLog();

    site.remove('gone', 'kind', 'link');
    site.edit({
      version: 'bad',
      'new/f': 'n',
      'kind/f': 'f',
      theirs: 'ours',
      link: 'file',
      'mount.conf': 'new',
    });
    fs.chmodSync(`${site.source}/mode`, 0o700);
    const { status, output } = await site.trySync();
    expect(status).toBe(1);
    expect(output).toMatch(/status 7[^]*it is down\nThe previous files are back/);
    expect(readTree(site.destination)).toEqual(before);
    expect(fs.statSync(site.live('mount.conf')).ino).toBe(ino);
    expect(site.takeLog()).toBe('bad..good.');

    // What came back is ours or foreign as it was before.
    site.remove('theirs');
    site.edit({ version: 'good again' });
    expect((await site.sync()).output).not.toContain('Saved');
    site.expectEqual({ theirs: '644 foreign' });
    expect(fs.existsSync(`${site.claim}/undo`)).toBe(false);
  });

  test('a hook is ended at its time-out with its children, and a daemon that it starts lives on', async () => {
    const site = new Site(server);
    const daemon = '(while [ ! -e ../go ]; do sleep 0.1; done; echo alive >../log) &';
    site.props = {
      hookTimeoutSeconds: 3,
      onChange: [daemon, `trap '' TERM; echo waiting; sleep 100 & echo $! >../pid; wait`],
    };
    expect((await site.trySync()).output).toMatch(/did not finish within 3 s[^]*\nwaiting/);
    await until(() => !isRunning(Number(fs.readFileSync(`${site.area}/pid`, 'utf8'))));
    fs.writeFileSync(`${site.area}/go`, '');
    await until(() => fs.existsSync(`${site.area}/log`));
  });

  test('a hook can be interrupted, and a daemon can write without end and without a file', async () => {
    const site = new Site(server);
    const interrupt = `sh -c 'kill -INT $$; exit 0' || echo interrupted >../log`;
    const writes = 'head -c 20000000 /dev/zero && readlink /proc/$$/fd/2 >../output';
    const daemon = `sh -c 'until [ -e ../go ]; do sleep 0.05; done; ${writes}' &`;
    site.props = { onChange: [interrupt, daemon] };
    await site.sync();
    expect(site.takeLog()).toBe('interrupted\n');
    fs.writeFileSync(`${site.area}/go`, '');
    await until(() => fs.statSync(`${site.area}/output`, { throwIfNoEntry: false })?.size);
    expect(fs.readFileSync(`${site.area}/output`, 'utf8')).toMatch(/^pipe:/);
  });
});

test('without setsid, a hook is ended with its children too', async () => {
  const server = await startSshd({ busybox: true });
  fs.rmSync(`${server.bin}/setsid`);
  const site = new Site(server);
  const child = `sh -c 'trap "" TERM; echo $$ >../pid; sleep 100'`;
  site.props = { hookTimeoutSeconds: 2, onChange: [`! command -v setsid || exit 1\n${child}\necho never`] };
  expect((await site.trySync()).output).toContain('did not finish within 2 s');
  await until(() => !isRunning(Number(fs.readFileSync(`${site.area}/pid`, 'utf8'))));
});

describe('on this machine', () => {
  test('hooks by path run for their paths alone, and can read what changed', async () => {
    const site = new Site(undefined, { 'nginx/a': '1', 'app/b': '1' });
    const hook = (name) => ({ paths: [`${name}/**`], command: `echo ${name} >>../log` });
    site.props = { onPathChange: [hook('nginx'), hook('app'), hook('absent')] };
    await site.sync();
    expect(site.takeLog()).toBe('nginx\napp\n');
    site.edit({ 'app/b': '2' });
    await site.sync();
    expect(site.takeLog()).toBe('app\n');

    site.props.onChange = ['cat "$GROUNDWORK_CHANGED" "$GROUNDWORK_CHANGED0" >>../log'];
    site.remove('nginx/a');
    site.edit({ 'x y': '' });
    await site.sync();
    expect(site.takeLog()).toBe('nginx/a\nx y\nnginx/a\0x y\0nginx\n');
  });

  test('a changed hook runs, and a run that failed is owed even after the change is undone', async () => {
    const site = new Site(undefined);
    const syncWith = async (command) => {
      site.props = { onChange: [command] };
      await site.trySync();
      return site.takeLog();
    };
    expect(await syncWith('echo a >../log')).toBe('a\n');
    expect(await syncWith('echo a >../log')).toBe('');
    expect(await syncWith('echo b >../log; false')).toBe('b\n');
    expect(await syncWith('echo a >../log')).toBe('a\n');
  });

  test('a health check may pass late, and a failed hook under one rolls back too', async () => {
    const site = new Site(undefined, { version: 'good' });
    const passesSecondTime = 'test -e ../tried || { touch ../tried; false; }';
    site.props = {
      onChange: ['grep good version'],
      healthCheck: [passesSecondTime],
      healthCheckIntervalSeconds: 0,
    };
    expect((await site.sync()).output).toContain('Attempt 1 of 5 failed');
    site.edit({ version: 'bad' });
    expect((await site.trySync()).output).toContain('The previous files are back');
    expect(readTree(site.destination)).toEqual({ version: '644 good' });
  });

  test('a rollback leaves owed what was owed before, and hooks that it never ran', async () => {
    const site = new Site(undefined, { version: 'good', 'cron/job': '1', 'new/x': '' });
    const hook = (name) => ({ paths: [`${name}/`], command: `echo ${name} >>../log` });
    site.props = { onPathChange: [hook('cron')] };
    await site.sync();
    site.edit({ 'cron/job': '2' });
    site.props.onChange = ['false'];
    await site.trySync();
    site.edit({ version: 'bad' });
    site.props = {
      onChange: ['grep good version'],
      onPathChange: [hook('cron'), hook('new')],
      healthCheck: ['true'],
    };
    expect((await site.trySync()).output).toContain('The previous files are back');
    site.takeLog();
    site.edit({ version: 'good' });
    await site.sync();
    expect(site.takeLog()).toBe('cron\nnew\n');
  });

  test('the end of a long line of output is shown', async () => {
    const site = new Site(undefined);
    site.props = { onChange: ['printf %040000d 42; false'] };
    expect((await site.trySync()).output).toContain('0000042');
  });

  test('a rollback after an interrupted sync returns to the last healthy files', async () => {
    const site = new Site(undefined, { version: 'good', other: '1' });
    const dies = `! grep -q fatal version || kill -KILL "$(ls ${site.state}/work)"`;
    site.props = { onChange: [dies], healthCheck: ['grep good version'], healthCheckAttempts: 1 };
    await site.sync();
    site.edit({ version: 'fatal', other: '2' });
    expect((await site.trySync()).output).toContain('cut off');
    site.edit({ version: 'bad' });
    expect((await site.trySync()).output).toContain('The previous files are back');
    expect(readTree(site.destination)).toEqual({ version: '644 good', other: '644 1' });
  });

  test.each(engines)(
    '%s: generated files get their values at apply, and secrets show nowhere',
    async (engine) => {
      const site = new Site(undefined, undefined, { engine });
      const secret = 's3cr3t "${x}" \\ $(id)';
      site.props = (stack) => {
        const password = new TerraformVariable(stack, 'password', { type: 'string', sensitive: true })
          .stringValue;
        const once = new TerraformVariable(stack, 'once', { type: 'string' });
        once.addOverride('ephemeral', true);
        const port = new TerraformVariable(stack, 'port', { type: 'number', default: 5432 }).numberValue;
        return {
          generatedFiles: [
            { path: 'conf/.env', content: `KEPT=\${HOME}\r\nPASSWORD=${password}\n` },
            { path: 'port', content: `${port}`, sensitive: false },
            { path: 'literal', content: 'KEY=s3cr3t-literal', sensitive: true },
            { path: 'once', content: once.stringValue, contentVersion: '1' },
          ],
          onChange: [`cat conf/.env literal once; test -e ../pass # ${password}`],
        };
      };
      Object.assign(site.env, { TF_VAR_password: secret, TF_VAR_once: 's3cr3t-once' });
      site.stage();
      const failed = await site.attempt('apply');
      expect(failed.output).toContain('(hidden)');
      fs.writeFileSync(`${site.area}/pass`, '');
      const { output } = await site.apply();
      site.expectEqual({
        conf: '755/',
        'conf/.env': `600 KEPT=\${HOME}\r\nPASSWORD=${secret}\n`,
        port: '644 5432',
        literal: '600 KEY=s3cr3t-literal',
        once: '600 s3cr3t-once',
      });
      const config = fs.readFileSync(`${site.stackFolder}/cdk.tf.json`, 'utf8');
      expect(failed.output + output + site.stateText() + config).not.toContain('s3cr3t');

      expect((await site.plan()).hasChanges).toBe(false);
      site.env.TF_VAR_password = 'another';
      expect((await site.plan()).output).toMatch(/~ "conf\/\.env"/);
    },
  );
});
