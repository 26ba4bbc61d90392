import { execFileSync, spawn } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { TerraformStack } from 'cdktf';
import { SyncedDirectory, SyncedDirectoryProps, Target } from 'cdktf-groundwork';
import { writeFiles } from '../../support/files';
import { Project, ProjectOptions } from '../../support/project';
import { run, succeeded } from '../../support/run';
import { SshServer } from '../../support/sshd-server';
import { readTree } from './trees';

type Props = Partial<SyncedDirectoryProps>;
let sites = 0;

/** A project that syncs its folder `site` to a new destination on a server, or on this machine. */
export class Site extends Project {
  readonly source = this.path('site');
  /** Holds the destination, and is the login user's to write. */
  readonly area: string;
  destination: string;
  props: Props | ((stack: TerraformStack) => Props) = {};
  /** Stands for the owner resource's id when the runner is started without an engine. */
  owner = `owner${++sites}`;

  constructor(
    readonly server: SshServer | undefined,
    files: Record<string, string | Buffer> = { 'a.txt': 'one' },
    options: ProjectOptions = {},
  ) {
    super(options);
    this.area = server ? server.makeFolder(`area-${sites}`) : this.path('area');
    fs.mkdirSync(this.area, { recursive: true });
    this.destination = path.join(this.area, 'live');
    this.edit(files);
  }

  get target(): Target {
    return this.server ? Target.ssh(this.server.login) : Target.local();
  }

  get state(): string {
    return path.join(this.server?.home ?? this.home, '.local/state/cdktf-groundwork');
  }

  /** The folder of this site's claim on the host. */
  get claim(): string {
    const claims = path.join(this.state, 'claims');
    return path.join(
      claims,
      fs.readdirSync(claims).find((name) => name.startsWith(`${this.owner}-`)),
    );
  }

  edit(files: Record<string, string | Buffer>): void {
    writeFiles(this.source, files);
  }

  remove(...names: string[]): void {
    for (const name of names) fs.rmSync(path.join(this.source, name), { recursive: true });
  }

  live(name: string): string {
    return path.join(this.destination, name);
  }

  /** Writes to the destination as someone else would who has the same login. */
  editOnHost(files: Record<string, string | Buffer>): void {
    writeFiles(this.destination, files);
    this.handOver();
  }

  handOver(): void {
    if (!this.server || this.server.uid === process.getuid()) return;
    const owner = `${this.server.uid}:${this.server.gid}`;
    execFileSync('find', [
      this.area,
      '!',
      '-user',
      `${this.server.uid}`,
      '-exec',
      'chown',
      '-h',
      owner,
      '{}',
      '+',
    ]);
  }

  /** What hooks have appended to `../log`. Reading empties it. */
  takeLog(): string {
    const file = path.join(this.area, 'log');
    const text = fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '';
    fs.rmSync(file, { force: true });
    return text;
  }

  declare(stack: TerraformStack, id = 'site'): SyncedDirectory {
    const props = typeof this.props === 'function' ? this.props(stack) : this.props;
    const target = props.targets ? undefined : this.target;
    return new SyncedDirectory(stack, id, {
      source: 'site',
      destination: this.destination,
      target,
      // Tests of the default delay ask for it with `undefined`.
      ...(props.healthCheck && { healthCheckDelaySeconds: 0 }),
      ...props,
    });
  }

  stage(): SyncedDirectory {
    return this.synth((stack) => this.declare(stack));
  }

  /** Synthesizes, and applies with the real engine. */
  deploy(...args: string[]) {
    this.stage();
    return this.apply(...args);
  }

  /** Synthesizes, and plans with the real engine. */
  diff(...args: string[]) {
    this.stage();
    return this.plan(...args);
  }

  /** The staged provisioner as Terraform would start it, for tests that need no plan. */
  runnerInvocation() {
    const config = JSON.parse(fs.readFileSync(path.join(this.stackFolder, 'cdk.tf.json'), 'utf8'));
    const resource: any = Object.values(config.resource.terraform_data).find((body: any) => body.provisioner);
    const { interpreter, command, environment } = resource.provisioner[0]['local-exec'];
    expect(Object.keys(environment)).toEqual(['GROUNDWORK_VALUE_0']);
    const env = { ...this.env, GROUNDWORK_VALUE_0: this.owner };
    return [interpreter[0], [...interpreter.slice(1), command], { cwd: this.stackFolder, env }] as const;
  }

  /** Synthesizes and runs the runner, whatever its exit status. */
  trySync() {
    this.stage();
    return this.runStaged();
  }

  runStaged() {
    const [program, args, options] = this.runnerInvocation();
    return run(program, [...args], options);
  }

  /** Synthesizes and starts the runner, for a test to kill. */
  startSync(stdio: 'ignore' | 'pipe' = 'ignore') {
    this.stage();
    const [program, args, options] = this.runnerInvocation();
    return spawn(program, args, { ...options, env: { ...process.env, ...options.env }, stdio });
  }

  async sync() {
    return succeeded(await this.trySync());
  }

  expectEqual(foreign: Record<string, string> = {}): void {
    expect(readTree(this.destination)).toEqual({ ...readTree(this.source), ...foreign });
  }
}

/** The files in the folder of saved copies that an output names. */
export function savedCopies(output: string): Record<string, string> {
  const tree = readTree(/did not place in (\S+):/.exec(output)[1]);
  return Object.fromEntries(Object.entries(tree).filter(([, text]) => !text.endsWith('/')));
}
