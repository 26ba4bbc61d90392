import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { TerraformVariable } from 'cdktf';
import { SyncedDirectory, Target } from 'cdktf-groundwork';
import { temporaryFolder } from '../support/files';
import { run, succeeded } from '../support/run';
import { startSshd } from '../support/sshd';
import { generateKey } from '../support/sshd-server';
import { TcpProxy } from '../support/tcp-proxy';
import { engines } from '../support/tools';
import { relay, siteOn, useLogin } from './support/login';
import { Site } from './support/site';
import { until } from './support/wait';

let server;
beforeAll(async () => (server = await startSshd()));

const siteWith = (login: object, on = server, config = '') => siteOn(on, login, config);
const pieceOf = (option) => (option === 'password' ? 'pass word' : server.privateKey.split('\n')[2]);
const noKey = { privateKeyPath: undefined };

describe('logs in', () => {
  test('with the agent', async () => {
    const site = siteWith(noKey);
    const agent = spawn('ssh-agent', ['-D', '-a', (site.env.SSH_AUTH_SOCK = site.path('agent'))]);
    try {
      // It prints its address once it listens.
      await once(agent.stdout, 'data');
      succeeded(await run('ssh-add', [server.privateKeyPath], { env: site.env }));
      await site.sync();
    } finally {
      agent.kill();
    }
    site.expectEqual();
  });

  test('with a key path relative to the project, which stays relative', async () => {
    const site = siteWith({ privateKeyPath: 'my keys/100%' });
    site.write({ 'my keys/100%': server.privateKey });
    fs.chmodSync(site.path('my keys/100%'), 0o600);
    await site.sync();
    site.expectEqual();
    const job = site.runnerInvocation()[1].at(-1);
    expect(fs.readFileSync(`${site.stackFolder}/${job}`, 'utf8')).not.toContain(site.folder);
  });

  test('with a key from the environment, as a CI system mangles it', async () => {
    const site = siteWith({ ...noKey, privateKeyEnv: 'DEPLOY_KEY' });
    expect((await site.trySync()).output).toContain('DEPLOY_KEY, which is not set');
    site.env.DEPLOY_KEY = 'not a key';
    expect((await site.trySync()).output).toContain('The private key cannot be used');
    site.env.DEPLOY_KEY = server.privateKey.trim().replaceAll('\n', '\r\n');
    await site.sync();
    site.expectEqual();
  });

  test.each(engines.flatMap((engine) => [[engine, 'privateKey'] as const, [engine, 'password'] as const]))(
    '%s: with an ephemeral %s, which reaches neither plan, state nor log',
    async (engine, option) => {
      const site = new Site(server, undefined, { engine });
      site.env.TF_VAR_secret = server[option];
      site.props = (stack) => {
        const secret = new TerraformVariable(stack, 'secret', { type: 'string', sensitive: true });
        secret.addOverride('ephemeral', true);
        return { target: Target.ssh({ ...server.login, ...noKey, [option]: secret.stringValue }) };
      };
      const [planned, applied] = [await site.diff('-out=saved'), await site.apply('saved')];
      site.expectEqual();
      succeeded(
        await run('python3', ['-m', 'zipfile', '-e', `${site.stackFolder}/saved`, site.path('plan')]),
      );
      const saved = fs.readFileSync(site.path('plan/tfplan'), 'latin1');
      expect(planned.output + applied.output + site.stateText() + saved).not.toContain(pieceOf(option));
    },
  );

  test('through an ssh_config alias, whatever else that sets', async () => {
    const config = `Host web\nHostName ${server.host}\nPort ${server.port}\nUser ${server.user}
      IdentityFile ${server.privateKeyPath}\nRequestTTY force\nRemoteCommand tmux`;
    const site = siteWith(
      { host: 'web', port: undefined, user: undefined, hostKey: undefined, ...noKey },
      server,
      config,
    );
    await site.sync();
    site.expectEqual();
  });

  test('through a jump host, whose key is checked too', async () => {
    const jump = await startSshd();
    const site = siteWith({ jumpHost: { ...jump.login, hostKey: server.hostKey } });
    expect((await site.trySync()).output).toContain('the jump host 127.0.0.1 is not the one in "hostKey"');
    site.env.JUMP_KEY = jump.privateKey;
    useLogin(site, { jumpHost: { ...jump.login, ...noKey, privateKeyEnv: 'JUMP_KEY' } });
    await site.sync();
    site.expectEqual();
    expect(jump.log).toContain('Accepted publickey');
  });

  test('through a login shell that is not POSIX and prints a banner', async () => {
    const csh = await startSshd({ shell: 'tcsh' });
    fs.writeFileSync(`${csh.home}/.tcshrc`, 'echo -n "Welcome"; echo warning > /dev/stderr\n');
    const site = siteWith({}, csh);
    site.destination += ` it's !x "100%s" \\n $HOME é`;
    await site.sync();
    site.expectEqual();
  });

  // Git's ssh.exe cuts an argument at 8,186 characters, and Dropbear takes no command above 9,000.
  test('with a short command, however long the scripts and the destination are', async () => {
    const own = await startSshd({
      config: ['ForceCommand echo "$SSH_ORIGINAL_COMMAND" >"$HOME/command"; eval "$SSH_ORIGINAL_COMMAND"'],
    });
    const site = siteWith({}, own);
    site.destination += '/long'.repeat(600);
    await site.sync();
    site.expectEqual();
    expect(fs.readFileSync(`${own.home}/command`, 'utf8')).toBe(`sh -c 'read -r line; eval "$line"'\n`);
  });

  test('to a host that has no gzip', async () => {
    const own = await startSshd({ busybox: true });
    fs.rmSync(`${own.bin}/gzip`);
    const site = siteWith({}, own);
    // Some builds of BusyBox's shell find their own tools without the PATH.
    own.replaceTool('sh', 'exec /bin/sh "$@"');
    await site.sync();
    site.expectEqual();
    expect(own.log.match(/Accepted publickey/g).length).toBeLessThanOrEqual(2);
  });

  test("and no process's arguments name the destination, for a hook's pgrep to find", async () => {
    const site = siteWith({});
    site.destination += '-shopapp';
    site.props = { ...site.props, onChange: ['ps -A -ww -o args >../log; env >>../log'] };
    await site.sync();
    const lines = site.takeLog().split('\n');
    expect(lines.some((line) => line.startsWith('ssh '))).toBe(true);
    expect(lines.filter((line) => line.includes('shopapp') && !/^\w+=/.test(line))).toEqual([]);
  });

  test('and runs everything through sudo, without a password prompt', async () => {
    const own = await startSshd();
    const site = siteWith({ sudo: true }, own);
    own.replaceTool('sudo', 'echo "sudo: a password is required" >&2; exit 1');
    expect((await site.trySync()).output).toMatch(/a password is required\n.*work without a password/);
    own.replaceTool('sudo', `echo "$*" >${site.area}/log; shift 2; exec "$@"`);
    await site.sync();
    site.expectEqual();
    expect(site.takeLog()).toBe('-n -H sh -c read -r line; eval "$line"\n');
  });
});

describe('waiting', () => {
  test('outlasts a boot, and is bounded', async () => {
    const booting = await startSshd();
    await booting.stop();
    const site = siteWith({ waitSeconds: 1 }, booting);
    expect((await site.trySync()).output).toMatch(/could not be reached within 1 s[^]*Connection refused/);
    const proxy = await new TcpProxy(booting.port).start();
    useLogin(site, { port: proxy.port });
    const syncing = site.sync();
    await until(() => proxy.connections >= 2);
    await booting.start();
    expect((await syncing.finally(() => proxy.stop())).output).toContain('Waiting up to 300 s');
    site.expectEqual();
  });

  test('does not hide a refused login', async () => {
    const stranger = `${temporaryFolder()}/key`;
    generateKey(stranger);
    expect((await siteWith({ privateKeyPath: stranger }).trySync()).output).toContain(
      'The login to 127.0.0.1 was refused',
    );
  });
});

describe('host keys', () => {
  test('a new host is remembered, a changed key is refused, and a new hostId starts afresh', async () => {
    const vm = await startSshd();
    const site = siteWith({ hostKey: undefined, hostId: 'vm-1' }, vm);
    const pinned = siteWith({ hostKey: `[${vm.host}]:${vm.port} ${vm.hostKey}\r\n` }, vm);
    await Promise.all([site.sync(), pinned.sync()]);
    await vm.stop();
    vm.changeHostKey();
    await vm.start();
    expect((await site.trySync()).output).toMatch(/has changed.*remove line 1 of .*known_hosts.*"hostId"/);
    expect((await pinned.trySync()).output).toContain('is not the one in "hostKey"');
    useLogin(site, { hostKey: undefined, hostId: 'vm-2' });
    await site.sync();
  });

  test("the user's known_hosts counts, and a password goes only to a known host", async () => {
    const [vm, login] = [await startSshd(), { hostKey: undefined, ...noKey, passwordEnv: 'PASSWORD' }];
    const site = siteWith(login, vm, 'StrictHostKeyChecking no');
    site.env.PASSWORD = vm.password;
    expect((await site.trySync()).output).toContain('A password goes only to a pinned or known host');
    site.write({ known_hosts: `[${vm.host}]:${vm.port} ${server.hostKey}\n` });
    expect((await site.trySync()).output).toContain('has changed');
    expect(vm.log).not.toContain('password for');
    site.write({ known_hosts: `[${vm.host}]:${vm.port} ${vm.hostKey}\n` });
    await site.sync();
    site.expectEqual();
  });

  test("a jump host from ssh_config never gets the target's password", async () => {
    const jump = await startSshd();
    const config = `Host jump\nHostName ${jump.host}\nPort ${jump.port}\nUser ${jump.user}\nStrictHostKeyChecking no
      Host ${server.host}\nProxyJump jump`;
    const site = siteWith({ ...noKey, passwordEnv: 'PASSWORD', waitSeconds: 0 }, server, config);
    // Both servers take the same password.
    site.env.PASSWORD = server.password;
    expect((await site.trySync()).output).toContain('The login to the jump host jump was refused');
    expect(jump.log).not.toContain('Accepted');
  });
});

test.each(['privateKey', 'password'])(
  'a %s is in no argument and no file, and a kill leaves no agent',
  async (option) => {
    const site = new Site(server);
    const scratch = (site.env.TMPDIR = temporaryFolder());
    site.env.SECRET = server[option];
    site.props = {
      target: Target.ssh({ ...server.login, ...noKey, [`${option}Env`]: 'SECRET' }),
      onChange: ['touch ../running; while [ -e ../running ]; do sleep 0.1; done'],
    };
    const runner = site.startSync();
    await until(() => fs.existsSync(`${site.area}/running`));
    const ours = async () =>
      (await run('ps', ['axww', '-o', 'args'])).stdout.split('\n').filter((line) => line.includes(scratch));
    const piece = pieceOf(option);
    expect((await ours()).length).toBeGreaterThan(0);
    expect((await ours()).join()).not.toContain(piece);
    runner.kill('SIGKILL');
    expect(
      (
        await run('grep', ['-rlF', '-D', 'skip', '-f', '-', scratch, site.home, site.folder], {
          input: piece,
        })
      ).stdout,
    ).toBe('');
    fs.rmSync(`${site.area}/running`);
    while ((await ours()).length > 0);
    expect(fs.readdirSync(scratch)).toEqual([`groundwork-ssh-${process.getuid()}`]);
  },
);

test('the syncs of one apply share a login, however long it takes, and leave no connection open', async () => {
  const site = new Site(server);
  const proxy = await new TcpProxy(server.port).start();
  site.write({ ssh_config: `ProxyCommand sh -c 'sleep 6; exec ${relay} %h %p'` });
  const target = Target.ssh({ ...server.login, port: proxy.port, configFile: 'ssh_config' });
  const allRunning = 'touch here; while [ "$(ls ../*/here | wc -l)" -lt 4 ]; do sleep 0.1; done';
  site.synth((stack) => {
    for (const name of 'abcd') {
      new SyncedDirectory(stack, name, {
        source: 'site',
        destination: `${site.area}/${name}`,
        target,
        onChange: [allRunning],
      });
    }
  });
  await site.apply();
  await until(() => proxy.isIdle);
  proxy.stop();
  expect(proxy.connections).toBe(1);
});
