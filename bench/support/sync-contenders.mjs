import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { install } from '../../scripts/install.mjs';
import { root } from '../../scripts/tools.mjs';
import { SshServer } from '../../test/support/sshd-server.js';
import { recipeOverrides } from './sync-recipes.mjs';

const APP = path.join(root, 'bench/support/sync-app.cjs');

export const LINKS = {
  loopback: {},
  distant: { roundTripMs: 40 },
  uplink: { roundTripMs: 40, bitsPerSecond: 20e6 },
  poor: { roundTripMs: 200, bitsPerSecond: 2e6 },
};

/**
 * Calls `use` with an sshd that has rsync, and lies 40 ms away until `setLink` says otherwise.
 * `unhindered` runs a step of the set-up without the link's limits.
 */
export async function withDistantHost(bench, use) {
  const server = await new SshServer({ root: true }).start();
  const link = fork(path.join(root, 'bench/support/slow-link.cjs'), [server.port]);
  const tellLink = async (message) => {
    link.send(message);
    return (await once(link, 'message'))[0];
  };
  let shape;
  const setLink = (newShape) => tellLink({ shape: (shape = newShape) });
  const unhindered = async (step) => {
    await tellLink({ shape: LINKS.loopback });
    await step();
    await tellLink({ shape });
  };
  const { port } = await setLink(LINKS.distant);
  bench.countSent = async () => (await tellLink({})).sent;
  const rsync = execFileSync('sh', ['-c', 'command -v rsync'], { env: bench.env, encoding: 'utf8' }).trim();
  fs.symlinkSync(rsync, path.join(server.bin, 'rsync'));
  const knownHosts = path.join(server.folder, 'known_hosts');
  fs.writeFileSync(knownHosts, `[${server.host}]:${port} ${server.hostKey}\n`);
  const ssh = `ssh -p ${port} -i ${server.privateKeyPath} -c aes256-gcm@openssh.com -o UserKnownHostsFile=${knownHosts}`;
  try {
    await use({ server, login: { ...server.login, port }, ssh, setLink, unhindered });
  } finally {
    link.kill();
    await server.remove();
  }
}

/** Installs the built package for a language, and returns the command that runs the app in it. */
export async function appIn(bench, language) {
  if (!language) return undefined;
  const folder = path.join(bench.folder, language);
  const source = path.join(root, `bench/support/sync-app.${language === 'go' ? 'go' : 'py'}`);
  fs.cpSync(source, path.join(folder, path.basename(source)));
  await install(language, folder);
  if (language === 'python') return [path.join(folder, '.venv/bin/python'), source];
  await bench.run('go', ['build', '-o', 'app', '.'], { cwd: folder });
  return [path.join(folder, 'app')];
}

/** One way of syncing `sources`, with a project, a state and destinations of its own. */
export class Syncer {
  /** `way` is SyncedDirectory, TerraformAsset or a trigger. A trigger without `flags` uses the file provisioner. */
  constructor(
    bench,
    host,
    sources,
    way,
    { flags, props, engine = 'terraform', hosts, app = ['node', APP], library = root } = {},
  ) {
    Object.assign(this, {
      bench,
      engine,
      app,
      hosts,
      folder: fs.mkdtempSync(path.join(bench.folder, 'project-')),
    });
    this.area = host.server.makeFolder(path.basename(this.folder));
    this.folders = sources.map((source, index) => ({ source, destination: `${this.area}/${index}` }));
    this.state = `${this.area}/state`;
    const files = {
      'settings.json': {
        way,
        library,
        folders: this.folders,
        login: { ...host.login, stateDirectory: this.state },
        hosts,
        props,
        overrides: recipeOverrides(way, this.folders, host, flags),
      },
      'cdktf.json': {
        language: 'typescript',
        app: app.join(' '),
        projectId: 'bench',
        sendCrashReports: 'false',
      },
    };
    for (const [name, json] of Object.entries(files))
      fs.writeFileSync(path.join(this.folder, name), JSON.stringify(json));
    this.env = { NODE_PATH: `${bench.folder}/node_modules:${bench.env.NODE_PATH}` };
    this.forgetHost();
  }

  synth() {
    return this.bench.run(this.app[0], this.app.slice(1), { cwd: this.folder, env: this.env });
  }

  cdktf(...args) {
    return this.bench.run('cdktf', args, { cwd: this.folder, env: this.env });
  }

  run(...args) {
    return this.bench.run(this.engine, args, { cwd: path.join(this.folder, 'cdktf.out/stacks/main') });
  }

  async init() {
    await this.synth();
    await this.run('init');
    return this;
  }

  async deploy() {
    await this.synth();
    this.output = await this.run('apply', '-auto-approve');
  }

  /** Fails unless the plan is empty. */
  async diff() {
    await this.synth();
    await this.run('plan', '-detailed-exitcode');
  }

  /** As a user finds the host who has used a recipe so far. */
  fillHost() {
    for (const { source, destination } of this.folders)
      execFileSync('cp', ['-a', `${source}/.`, destination]);
  }

  forgetStaging() {
    fs.rmSync(path.join(this.folder, 'cdktf.out/stacks/main/groundwork'), { recursive: true, force: true });
  }

  forgetHost() {
    fs.rmSync(path.join(this.folder, 'terraform.main.tfstate'), { force: true });
    execFileSync('rm', ['-rf', this.state, ...this.folders.map(({ destination }) => destination)]);
    for (const { destination } of this.folders) fs.mkdirSync(destination);
  }

  /** A contender that did not do the job must not get a time. */
  check(name = '') {
    for (const { source, destination } of this.folders) {
      for (let host = 0; host < (this.hosts ?? 1); host++) {
        const copy = path.join(destination, this.hosts ? `${host}` : '', name);
        execFileSync('diff', ['-rq', '--no-dereference', path.join(source, name), copy]);
      }
    }
  }
}
