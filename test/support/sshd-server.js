// A real OpenSSH server on loopback, for the tests, the demo and the benchmarks.
const { execFileSync, spawn, spawnSync } = require('node:child_process');
const { randomInt } = require('node:crypto');
const dgram = require('node:dgram');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const os = require('node:os');
const path = require('node:path');

const tools = path.resolve(__dirname, '../../.tools');
const searchPath = [path.join(tools, 'bin'), process.env.PATH, '/usr/sbin'].join(path.delimiter);
const NOBODY = 65534;
const PASSWORD = `pass word'"$1`;
const PASSWORD_HASH =
  '$6$testonly$N9bC6c5nM.FogmO1vv80ieWF6hzUIHWtRgtuzpVHhwvi.gLfnpWB5Pq/wYxSpRoistci7Ewn80bC7K7XYG7O3/';

const reservations = new Map();

class SshServer {
  host = '127.0.0.1';
  password = PASSWORD;
  folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'gw-sshd-')));
  home = path.join(this.folder, 'home');
  /** First on the PATH of a session. */
  bin = path.join(this.folder, 'bin');
  privateKeyPath = path.join(this.folder, 'user-key');

  /**
   * The login is never root unless `root` asks for it. `busybox` leaves only BusyBox on the PATH,
   * `shell` names the login shell, `groups` are its further group ids, and `config` adds lines to sshd_config.
   */
  constructor({ root = false, busybox = false, shell = 'sh', groups = [], config = [] } = {}) {
    this.groups = groups;
    const ownAccounts = fs.existsSync(path.join(tools, 'libnss_wrapper.so'));
    this.user = ownAccounts ? 'deploy' : os.userInfo().username;
    this.uid = ownAccounts && process.getuid() === 0 && !root ? NOBODY : process.getuid();
    this.gid = this.uid === NOBODY ? NOBODY : process.getgid();
    fs.chmodSync(this.folder, 0o755);
    fs.mkdirSync(this.bin);
    this.makeFolder('home');
    if (busybox) this.#installBusyBox();
    this.env = ownAccounts ? this.#accounts(shell === 'sh' ? '/bin/sh' : this.#copyProgram(shell)) : {};
    generateKey(this.privateKeyPath);
    this.authorize(fs.readFileSync(`${this.privateKeyPath}.pub`, 'utf8'));
    this.changeHostKey();
    this.config = [
      ...config,
      `HostKey ${this.folder}/host-key`,
      `AuthorizedKeysFile ${this.folder}/authorized_keys`,
      `SetEnv HOME=${this.home} PATH=${busybox ? this.bin : `${this.bin}:/usr/bin:/bin`}`,
      ...['ListenAddress 127.0.0.1', 'PidFile none', 'StrictModes no', 'PermitRootLogin yes'],
      ...['MaxStartups 200', 'Subsystem sftp internal-sftp'],
    ];
  }

  get privateKey() {
    return fs.readFileSync(this.privateKeyPath, 'utf8');
  }

  /** The options of `Target.ssh` that reach this server. */
  get login() {
    const { host, port, user, privateKeyPath, hostKey } = this;
    return { host, port, user, privateKeyPath, hostKey };
  }

  /** A folder that belongs to the login user. */
  makeFolder(name) {
    const folder = path.join(this.folder, name);
    fs.mkdirSync(folder, { recursive: true });
    fs.chownSync(folder, this.uid, this.gid);
    return folder;
  }

  /** Has sessions run a shell script in place of a tool. Returns a function that brings the tool back. */
  replaceTool(name, script) {
    const [tool, aside] = [path.join(this.bin, name), path.join(this.folder, `${name}-aside`)];
    // With BusyBox, it is a link to the one program.
    const wasThere = fs.existsSync(tool);
    if (wasThere) fs.renameSync(tool, aside);
    fs.writeFileSync(tool, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return () => (wasThere ? fs.renameSync(aside, tool) : fs.rmSync(tool));
  }

  /** The same, where the script goes on to the real tool unless it exits. */
  wrapTool(name, script) {
    const busybox = path.join(this.bin, 'busybox');
    const usual = ['/usr/bin', '/bin'].map((bin) => `${bin}/${name}`).find((file) => fs.existsSync(file));
    return this.replaceTool(
      name,
      `${script}\nexec ${fs.existsSync(busybox) ? `${busybox} ${name}` : usual} "$@"`,
    );
  }

  authorize(publicKey) {
    fs.appendFileSync(path.join(this.folder, 'authorized_keys'), publicKey);
  }

  /** Takes effect at the next start. */
  changeHostKey() {
    generateKey(path.join(this.folder, 'host-key'));
    this.hostKey = fs.readFileSync(path.join(this.folder, 'host-key.pub'), 'utf8').trim();
  }

  /** After `stop`, it listens on the same port again. */
  async start() {
    this.port ??= await reservePort();
    const file = path.join(this.folder, 'sshd_config');
    const args = ['-D', '-e', '-f', file, '-p', String(this.port)];
    const sshd = which('sshd');
    fs.writeFileSync(file, this.config.join('\n'));
    // Newer servers lock out an address after a few refused logins, and every test has the same one.
    if (spawnSync(sshd, ['-G', ...args], { encoding: 'utf8' }).stdout.includes('persourcepenalties')) {
      args.push('-o', 'PerSourcePenalties=no');
    }
    const { stderr } = spawnSync(sshd, ['-t', ...args], { env: this.env, encoding: 'utf8' });
    const missing = /Missing privilege separation directory: (\S+)/.exec(stderr);
    if (missing) fs.mkdirSync(missing[1], { recursive: true, mode: 0o755 });

    this.process = spawn(sshd, args, { env: this.env, stdio: ['ignore', 'ignore', 'pipe'] });
    this.log = '';
    await new Promise((resolve, reject) => {
      this.process.on('exit', () => reject(new Error(`sshd ended:\n${this.log}`)));
      this.process.stderr.on('data', (text) => {
        this.log += text;
        if (String(text).includes('Server listening')) resolve();
      });
    });
    return this;
  }

  async stop() {
    if (this.process?.kill()) await new Promise((resolve) => this.process.on('exit', resolve));
    this.process?.stderr.destroy();
  }

  async remove() {
    await this.stop();
    reservations.get(this.port)?.close();
    reservations.delete(this.port);
    spawnSync('chmod', ['-R', 'u+rwX', this.folder]);
    fs.rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Gives sshd its own user database, so that the system's accounts play no part. */
  #accounts(shell) {
    const files = {
      passwd: `deploy:${PASSWORD_HASH}:${this.uid}:${this.gid}::${this.home}:${shell}\nsshd:*:999:999::/:/bin/false\n`,
      group: [this.gid, ...this.groups].map((gid) => `group${gid}:x:${gid}:deploy\n`).join(''),
    };
    for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(this.folder, name), text);
    return {
      LD_PRELOAD: fs.realpathSync(path.join(tools, 'libnss_wrapper.so')),
      NSS_WRAPPER_PASSWD: path.join(this.folder, 'passwd'),
      NSS_WRAPPER_GROUP: path.join(this.folder, 'group'),
    };
  }

  #installBusyBox() {
    execFileSync(this.#copyProgram('busybox'), ['--install', '-s', this.bin]);
  }

  /** A copy, because the login user may be unable to read the checkout. */
  #copyProgram(name) {
    fs.copyFileSync(which(name), path.join(this.bin, name));
    return path.join(this.bin, name);
  }
}

function generateKey(file, type = 'ed25519') {
  fs.rmSync(file, { force: true });
  execFileSync('ssh-keygen', ['-q', '-t', type, '-N', '', '-C', 'test', '-f', file]);
}

function which(name) {
  return searchPath
    .split(path.delimiter)
    .map((folder) => path.join(folder, name))
    .find((file) => fs.existsSync(file));
}

/**
 * A port that stays ours while its server is stopped. It lies below those that the system hands out by itself,
 * and other test processes keep off it for as long as we hold the UDP port of the same number.
 */
async function reservePort() {
  for (;;) {
    const port = randomInt(15_000, 30_000);
    const token = dgram.createSocket('udp4').unref();
    const trial = net.createServer();
    try {
      await once(token.bind(port, '127.0.0.1'), 'listening');
      await once(trial.listen(port, '127.0.0.1'), 'listening');
      await once(trial.close(), 'close');
      reservations.set(port, token);
      return port;
    } catch (error) {
      token.close();
      if (error.code !== 'EADDRINUSE') throw error;
    }
  }
}

function freePort() {
  return new Promise((resolve) => {
    const server = net.createServer().listen(0, '127.0.0.1', () => {
      const { port } = server.address();
      server.close(() => resolve(port));
    });
  });
}

module.exports = { SshServer, generateKey, freePort };
