import { ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import * as http from 'node:http';
import * as path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort, SshServer } from './sshd-server';
import { toolPath, toolsFolder } from './tools';

const running: Nginx[] = [];

afterAll(() => Promise.all(running.map((nginx) => nginx.stop())));

export interface Page {
  status: number;
  body: string;
}

/**
 * Starts Debian's nginx on loopback, as the login user of a test sshd, until the end of the test file.
 * `directives` go into its one server block: `root /some/folder;`. Without them it has no site yet.
 */
export async function startNginx(server: SshServer, directives?: string): Promise<Nginx> {
  const nginx = new Nginx(server, await freePort());
  running.push(nginx);
  await nginx.start(directives);
  return nginx;
}

/**
 * It has Debian's own configuration, with the absolute paths moved below a temporary folder. In the
 * server's sessions, `nginx` means this one, and `curl localhost` reaches its port.
 */
export class Nginx {
  /** Stands for /etc/nginx. */
  readonly configFolder: string;
  private readonly root: string;
  private master: ChildProcess;

  constructor(
    private readonly server: SshServer,
    readonly port: number,
  ) {
    this.root = server.makeFolder('nginx');
    this.configFolder = server.makeFolder('nginx/etc/nginx');
  }

  /** A server block that listens on this nginx's port. */
  site(directives: string): string {
    return `server {\n  listen 127.0.0.1:${this.port};\n  ${directives}\n}\n`;
  }

  async start(directives?: string): Promise<void> {
    this.install();
    if (directives) fs.writeFileSync(`${this.configFolder}/sites-enabled/default`, this.site(directives));
    const { uid, gid, bin } = this.server;
    this.master = spawn(`${bin}/nginx`, ['-g', 'daemon off;'], { uid, gid, cwd: this.root });
    let output = '';
    this.master.stderr.on('data', (text) => (output += text));
    while (!fs.statSync(`${this.root}/run/nginx.pid`, { throwIfNoEntry: false })?.size) {
      if (this.master.exitCode !== null) throw new Error(`nginx ended:\n${output}`);
      await sleep(10);
    }
  }

  async stop(): Promise<void> {
    if (this.master?.kill()) await once(this.master, 'exit');
  }

  /** One request on a connection of its own, so that it reaches the newest workers. */
  get(url = '/'): Promise<Page> {
    return new Promise((resolve, reject) => {
      const request = http.get(
        { host: '127.0.0.1', port: this.port, path: url, agent: false },
        (response) => {
          let body = '';
          response.on('data', (text) => (body += text));
          response.on('end', () => resolve({ status: response.statusCode, body }));
        },
      );
      request.on('error', reject);
    });
  }

  private install(): void {
    const { server, root, configFolder } = this;
    for (const folder of ['run', 'var/log/nginx', 'etc/nginx/sites-enabled', 'etc/nginx/conf.d']) {
      server.makeFolder(`nginx/${folder}`);
    }
    const original = path.join(toolsFolder, 'debian/nginx-common/etc/nginx');
    fs.copyFileSync(`${original}/mime.types`, `${configFolder}/mime.types`);
    const temporaryPaths = ['client_body', 'fastcgi', 'proxy', 'scgi', 'uwsgi']
      .map((name) => `${name}_temp_path ${root}/run/${name};`)
      .join('\n');
    const config = fs
      .readFileSync(`${original}/nginx.conf`, 'utf8')
      .replace(/ (?=\/(etc|run|var)\/)/g, ` ${root}`)
      .replace('user www-data;', server.uid === 0 ? 'user root;' : '')
      .replace('worker_processes auto', 'worker_processes 1')
      .replace(/^http \{/m, `$&\n${temporaryPaths}`);
    fs.writeFileSync(`${configFolder}/nginx.conf`, config);

    // A copy, because the login user may be unable to read the checkout.
    fs.copyFileSync(path.join(toolsFolder, 'debian/nginx/usr/sbin/nginx'), `${root}/program`);
    server.replaceTool('nginx', `exec ${root}/program -c ${configFolder}/nginx.conf "$@"`);
    const curl = toolPath
      .split(path.delimiter)
      .map((folder) => path.join(folder, 'curl'))
      .find((file) => fs.existsSync(file));
    server.replaceTool('curl', `exec ${curl} --noproxy '*' --connect-to ::127.0.0.1:${this.port} "$@"`);
  }
}

/** Calls `visit` over and over while `work` runs, and resolves to what the visits returned. */
export async function visitDuring<T>(work: () => Promise<unknown>, visit: () => Promise<T>): Promise<T[]> {
  let isOver = false;
  const visitAll = async () => {
    const visits: T[] = [];
    for (; !isOver; await sleep(2)) visits.push(await visit());
    return visits;
  };
  const [visits] = await Promise.all([visitAll(), work().finally(() => (isOver = true))]);
  return visits;
}
