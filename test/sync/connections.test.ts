// Proxies, jump hosts, and what is said when a login fails.
import { once } from 'node:events';
import * as fs from 'node:fs';
import * as net from 'node:net';
import { Target } from 'cdktf-groundwork';
import { temporaryFolder, writeFiles } from '../support/files';
import { startSshd } from '../support/sshd';
import { generateKey } from '../support/sshd-server';
import { relay, siteOn, useLogin } from './support/login';
import { Site } from './support/site';
import { until } from './support/wait';

let server;
let jump;
beforeAll(async () => {
  server = await startSshd();
  jump = await startSshd();
});

const outputOf = async (site: Site) => (await site.trySync()).output;
const alias = (name, { host, port, user, privateKeyPath }) =>
  `Host ${name}\nHostName ${host}\nPort ${port}\nUser ${user}\nIdentityFile ${privateKeyPath}\n`;

describe('time', () => {
  test.concurrent(
    "a proxy may be slow to start, unless ssh_config's ConnectTimeout says otherwise",
    async () => {
      const slow = `ProxyCommand sh -c 'sleep 6; exec ${relay} %h %p'`;
      const impatient = outputOf(siteOn(server, { waitSeconds: 0 }, `${slow}\nConnectTimeout 1`));
      await siteOn(server, { waitSeconds: 0 }, slow).sync();
      expect(await impatient).toContain('Connection timed out during banner exchange');
    },
  );

  test.concurrent('a server at its MaxStartups is tried again, even without a wait', async () => {
    const busy = await startSshd({ config: ['MaxStartups 1', 'LogLevel VERBOSE'] });
    const squatter = net.connect(busy.port, busy.host);
    await once(squatter, 'data');
    const syncing = siteOn(busy, { waitSeconds: 0 }).sync();
    await until(() => busy.log.includes('drop connection')).finally(() => squatter.destroy());
    // A drift probe's output is its result.
    expect((await syncing).output).not.toContain('Waiting');
  });
});

describe('the reason', () => {
  test("is in the host's own words: its banner, and a forced command's output", async () => {
    const banner = `${temporaryFolder()}/banner`;
    fs.writeFileSync(banner, 'Logins are audited.\n');
    const forced = `ForceCommand echo 'Please login as the user "ubuntu".'; exit 142`;
    const image = await startSshd({ config: [`Banner ${banner}`, forced] });
    expect(await outputOf(siteOn(image))).toContain(
      'Please login as the user "ubuntu".\nLogins are audited.',
    );
    const refused = await outputOf(siteOn(image, { user: 'stranger', waitSeconds: 0 }));
    expect(refused).toMatch(/was refused.*\nLogins are audited/);
  });

  test('is shown at the start of the wait', async () => {
    const site = siteOn(server, {}, `ProxyCommand sh -c 'echo "The token has expired." >&2'`);
    const runner = site.startSync('pipe');
    const [firstWords] = await once(runner.stdout, 'data');
    runner.kill();
    expect(`${firstWords}`).toBe('Waiting up to 300 s for 127.0.0.1 to answer: The token has expired.\n');
  });

  test('is waited out while systemd turns logins away', async () => {
    const notice = 'echo "System is booting up. Unprivileged users are not permitted to log in yet."';
    const once = `[ -e "$HOME/up" ] || { touch "$HOME/up"; ${notice}; exit 254; }`;
    const booting = await startSshd({ config: [`ForceCommand ${once}; eval "$SSH_ORIGINAL_COMMAND"`] });
    expect((await siteOn(booting).sync()).output).toContain('to answer: System is booting up.');
  });
});

test('a destroy forgets the files only if the host itself is gone', async () => {
  const [vm, bastion] = [await startSshd(), await startSshd()];
  const site = siteOn(vm);
  useLogin(site, { host: 'vm', waitSeconds: 0 }, { deleteOnDestroy: true });
  const connect = (way: string) =>
    site.write({ ssh_config: `${alias('vm', vm)}${way}\n${alias('bastion', bastion)}` });
  const destroy = async () => {
    const { status, output } = await site.attempt('destroy');
    return `${status} ${output.replace(/\s+/g, ' ')}`;
  };
  connect('ProxyJump bastion');
  await site.deploy();

  connect(`ProxyCommand sh -c 'echo "The token has expired." >&2'`);
  expect(await destroy()).toMatch(/^1 .*The token has expired.*destroy again/);
  connect('ProxyJump bastion');
  await bastion.stop();
  expect(await destroy()).toMatch(/^1 .*Connection refused.*destroy again/);
  await bastion.start();
  await vm.stop();
  expect(await destroy()).toMatch(/^0 .*was not cleaned up.*connect failed: Connection refused/);
});

describe('ProxyJump', () => {
  const behind = (jumps: string, rest = '') =>
    siteOn(
      server,
      { host: 'web', waitSeconds: 0 },
      `${alias('web', server)}ProxyJump ${jumps}\n${alias('first', jump)}${rest}`,
    );

  test('passes several new hosts without a prompt', async () => {
    const second = await startSshd();
    const site = behind(`first,ssh://${second.user}@second:${second.port}`, alias('second', second));
    await site.sync();
    site.expectEqual();
    for (const { log } of [jump, second]) expect(log).toContain('Accepted publickey');
  });

  test('an unknown or changed jump host is named, and the target is not blamed', async () => {
    const strict = behind('first', 'StrictHostKeyChecking yes');
    expect(await outputOf(strict)).toContain('The host key of the jump host first is not known. Add it');
    strict.write({ known_hosts: `[${jump.host}]:${jump.port} ${server.hostKey}\n` });
    expect(await outputOf(strict)).toContain('The host key of the jump host first has changed');
  });

  test('a circle is refused', async () => {
    expect(await outputOf(behind('first', 'ProxyJump web'))).toMatch(/circle|loop/);
  });
});

describe('this machine', () => {
  const noPin = { hostKey: undefined };

  test('configFile may lie under ~', async () => {
    const site = siteOn(server, { host: 'web', configFile: '~/my config' });
    writeFiles(site.home, { 'my config': alias('web', server) });
    await site.sync();
  });

  test('a home that cannot be written takes a pinned host, and says why it takes no new one', async () => {
    const site = siteOn(server, { privateKeyPath: undefined, passwordEnv: 'PASSWORD' });
    const temporary = temporaryFolder();
    const run = () => {
      site.stage();
      const { HOME, GROUNDWORK_CACHE_DIR } = site.env;
      // Not even root can write below a file.
      Object.assign(site.env, { HOME: '/dev/null', GROUNDWORK_CACHE_DIR: '/dev/null/cache' });
      return site.runStaged().finally(() => Object.assign(site.env, { HOME, GROUNDWORK_CACHE_DIR }));
    };
    Object.assign(site.env, { PASSWORD: server.password, TMPDIR: temporary, XDG_STATE_HOME: '' });
    expect((await run()).output).toContain('Synced');
    expect(fs.readdirSync(temporary)).toEqual([`groundwork-ssh-${process.getuid()}`]);
    useLogin(site, noPin);
    expect((await run()).output).toMatch(/is not known. It cannot be remembered.*XDG_STATE_HOME/);
  });

  test('XDG_STATE_HOME holds new hosts, and those remembered before still count', async () => {
    const vm = await startSshd();
    const [before, after] = [siteOn(vm, noPin), siteOn(vm, noPin)];
    after.env.XDG_STATE_HOME = after.path('state');
    await Promise.all([before.sync(), after.sync()]);
    expect(fs.readdirSync(after.path('state/cdktf-groundwork/known_hosts'))).toEqual(['default']);
    expect(fs.existsSync(`${after.home}/.local`)).toBe(false);
    await vm.stop();
    vm.changeHostKey();
    await vm.start();
    before.env.XDG_STATE_HOME = before.path('state');
    expect(await outputOf(before)).toContain('has changed');
  });

  test.each(['ecdsa', 'rsa'])(
    'a pinned %s key counts where ssh_config prefers another type',
    async (type) => {
      const file = `${temporaryFolder()}/key`;
      generateKey(file, type);
      const vm = await startSshd({ config: [`HostKey ${file}`] });
      const hostKey = fs.readFileSync(`${file}.pub`, 'utf8');
      await siteOn(vm, { hostKey }, 'HostKeyAlgorithms ssh-ed25519,ecdsa-sha2-nistp256,rsa-sha2-512').sync();
    },
  );

  // Stands in for the way in which Windows' own OpenSSH starts a ProxyCommand: the C runtime splits it.
  const WITHOUT_A_SHELL = String.raw`#!${process.execPath}
    const words = process.argv[3].match(/(?:"(?:\\.|[^"\\])*"|[^\s"])+/g).slice(1);
    const unquote = (word) => word.replace(/(\\*)"/g, (_, slashes) =>
      '\\'.repeat(slashes.length / 2) + (slashes.length % 2 ? '"' : ''));
    const [program, ...args] = words.map(unquote);
    process.exitCode = require('child_process').spawnSync(program, args, { stdio: 'inherit' }).status;`;

  test.each(["Windows' own ssh", "Git's ssh"])('a jumpHost is spelt as %s needs it', async (client) => {
    const site = siteOn(server, {
      jumpHost: { ...jump.login, privateKeyPath: 'my keys/100%' },
      waitSeconds: 0,
    });
    site.write({
      'my keys/100%': jump.privateKey,
      'windows.cjs': `Object.defineProperty(process, 'platform', { value: 'win32' }); delete process.getuid;`,
      'no-shell': WITHOUT_A_SHELL,
    });
    fs.chmodSync(site.path('my keys/100%'), 0o600);
    fs.chmodSync(site.path('no-shell'), 0o755);
    site.env.SHELL = client === "Git's ssh" ? '/bin/sh' : site.path('no-shell');
    site.env.NODE_OPTIONS = `--require ${site.path('windows.cjs')}`;
    await site.sync();
    site.expectEqual();
  });
});

describe('wrong input', () => {
  test.each([
    ['web.example.com', 'Target.ssh: Give an object with a "host"'],
    [{ host: 'name:22' }, '"port" and "user" are options of their own'],
    [{ host: '10.0.0.1:22' }, '"port" and "user" are options of their own'],
    [{ host: 'deploy@web' }, '"port" and "user" are options of their own'],
    [{ host: 'web', hostkey: 'ssh-ed25519 AAAA' }, 'There is no option "hostkey". Did you mean "hostKey"?'],
    [{ host: 'web', private_key_env: 'KEY' }, 'Did you mean "privateKeyEnv"?'],
    [{ host: 'web', sudo: 'false' }, 'sudo must be true or false'],
    [{ host: 'web', waitSeconds: Infinity }, 'waitSeconds must be a number'],
    [{ host: 'web', jumpHost: 'bastion' }, 'jumpHost: Give an object with a "host"'],
    [{ host: 'web', jumpHost: { host: 'bastion', passwordEnv: 'P' } }, 'A jump host takes no password'],
  ])('%j', (options, message) => expect(() => Target.ssh(options as any)).toThrow(message));

  test.each(['::1', '2001:db8::1', 'fe80::1%eth0', '::ffff:192.0.2.1'])('%s is an address', (host) => {
    expect(() => Target.ssh({ host })).not.toThrow();
  });

  test('plain options in place of a target', () => {
    const site = new Site(undefined);
    site.props = { target: { host: 'web' } as any };
    expect(() => site.stage()).toThrow('main/site: target must be made by Target.ssh(');
  });
});
