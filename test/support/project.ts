import * as fs from 'node:fs';
import * as path from 'node:path';
import { App, TerraformStack } from 'cdktf';
import { temporaryFolder, writeFiles } from './files';
import { run, succeeded } from './run';
import { Engine, providerMirror, root } from './tools';

export interface ProjectOptions {
  engine?: Engine;
  /** Mirrors with test providers, beside the shared one. */
  mirrors?: string[];
  hcl?: boolean;
}

/** A CDKTF project in a temporary folder, with a home and a cache of its own, and a real engine. */
export class Project {
  readonly folder = temporaryFolder();
  readonly home = temporaryFolder();
  readonly engine: Engine;
  /** The environment of the app, the engine and the CLI. */
  readonly env: Record<string, string> = {
    HOME: this.home,
    GROUNDWORK_CACHE_DIR: path.join(this.home, 'cache'),
    TF_CLI_CONFIG_FILE: path.join(this.home, 'terraformrc'),
    TF_IN_AUTOMATION: '1',
    SSH_AUTH_SOCK: '',
  };
  private initialized = false;

  constructor({ engine = 'terraform', mirrors = [], hcl = false }: ProjectOptions = {}) {
    this.engine = engine;
    if (hcl) this.env.SYNTH_HCL_OUTPUT = 'true';
    const methods = [providerMirror, ...mirrors].map((at) => `filesystem_mirror { path = "${at}" }`);
    writeFiles(this.home, { terraformrc: `provider_installation {\n${methods.join('\n')}\n}\n` });
    this.write({ 'cdktf.json': JSON.stringify({ language: 'typescript', app: 'node app.js' }) });
  }

  get stackFolder(): string {
    return this.path('cdktf.out/stacks/main');
  }

  path(name: string): string {
    return path.join(this.folder, name);
  }

  write(files: Record<string, string | Buffer>): void {
    writeFiles(this.folder, files);
  }

  /** Synthesizes an app that has the stack `main`, with the project as the working directory. */
  synth<T>(define: (stack: TerraformStack, app: App) => T): T {
    const [cwd, env] = [process.cwd(), { ...process.env }];
    process.chdir(this.folder);
    Object.assign(process.env, this.env);
    try {
      const app = new App({ stackTraces: false });
      const defined = define(new TerraformStack(app, 'main'), app);
      app.synth();
      this.initialized = false;
      return defined;
    } finally {
      process.chdir(cwd);
      for (const name of Object.keys(this.env)) delete process.env[name];
      Object.assign(process.env, env);
    }
  }

  /** Runs the engine in the stack folder, whatever its exit status. */
  run(...args: string[]) {
    return run(this.engine, args, { cwd: this.stackFolder, env: this.env });
  }

  /** Runs a command that needs `init`, whatever its exit status. */
  async attempt(command: string, ...args: string[]) {
    if (!this.initialized) succeeded(await this.run('init', '-input=false', '-no-color'));
    this.initialized = true;
    const approval = command === 'plan' ? [] : ['-auto-approve'];
    return this.run(command, '-input=false', '-no-color', ...approval, ...args);
  }

  async plan(...args: string[]) {
    const result = succeeded(await this.attempt('plan', '-detailed-exitcode', ...args), [0, 2]);
    return { ...result, hasChanges: result.status === 2 };
  }

  async apply(...args: string[]) {
    return succeeded(await this.attempt('apply', ...args));
  }

  async destroy(...args: string[]) {
    return succeeded(await this.attempt('destroy', ...args));
  }

  /** Runs the `groundwork` command in the project, whatever its exit status. */
  cli(...args: string[]) {
    return run(process.execPath, [path.join(root, 'lib/cli.cjs'), ...args], {
      cwd: this.folder,
      env: this.env,
    });
  }

  stateText(): string {
    return fs.readFileSync(this.path('terraform.main.tfstate'), 'utf8');
  }
}
