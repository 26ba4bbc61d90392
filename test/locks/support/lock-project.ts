import * as fs from 'node:fs';
import * as path from 'node:path';
import { App, TerraformStack } from 'cdktf';
import { Findings, PlatformsAspect } from 'cdktf-groundwork';
import { temporaryFolder, writeFiles } from '../../support/files';
import { Project, ProjectOptions } from '../../support/project';
import { run, succeeded } from '../../support/run';
import { Files, zipOf } from './zip';

export const HERE = `${process.platform}_${process.arch.replace('x64', 'amd64')}`;
export const ELSEWHERE = 'windows_amd64';
export const DEMO = 'example.test/acme/demo';
export const LOCK = '.terraform.lock.hcl';
export const RECORD = 'groundwork.lock.json';

export interface Build {
  address?: string;
  version?: string;
  platforms?: string[];
  packed?: boolean | Parameters<typeof zipOf>[1];
  /** Makes the program differ from an earlier build's. */
  salt?: string;
  files?: Files;
  mirror?: string;
}

export function programOf(address: string, version: string, platform: string, salt = ''): Files {
  const type = path.basename(address);
  return { [`terraform-provider-${type}_v${version}`]: `${type} ${version} for ${platform}${salt}` };
}

export function requireProviders(stack: TerraformStack, constraints: Record<string, string>): void {
  for (const [source, version] of Object.entries(constraints)) {
    stack.addOverride(`terraform.required_providers.${path.basename(source)}`, {
      source,
      ...(version && { version }),
    });
  }
}

/** A project whose engine installs from the mirror `plugins`. Its providers can be installed, not run. */
export class LockProject extends Project {
  constructor(options: ProjectOptions = {}) {
    super(options);
    this.env.TERRAFORM_BINARY_NAME = this.engine;
    fs.mkdirSync(this.path('plugins'));
    this.installFrom(`filesystem_mirror { path = "${this.path('plugins')}" }`);
  }

  installFrom(...methods: string[]): void {
    const config = methods.length > 0 ? `provider_installation {\n${methods.join('\n')}\n}\n` : '';
    writeFiles(this.home, { terraformrc: config });
  }

  /** Puts a provider in a mirror, and returns the paths of its packages. */
  publish(build: Build = {}): string[] {
    const {
      address = DEMO,
      version = '1.0.0',
      platforms = [HERE, ELSEWHERE],
      packed,
      mirror = 'plugins',
    } = build;
    const folder = path.resolve(this.folder, mirror, address);
    return platforms.map((platform) => {
      const files = { ...programOf(address, version, platform, build.salt), ...build.files };
      const name = packed
        ? `terraform-provider-${path.basename(address)}_${version}_${platform}.zip`
        : `${version}/${platform}`;
      if (packed) writeFiles(folder, { [name]: zipOf(files, Object(packed)) });
      else writeFiles(path.join(folder, name), files);
      return path.join(folder, name);
    });
  }

  /** Synthesizes with a PlatformsAspect on the App, whether or not that fails. */
  check(options: object = {}, define: (stack: TerraformStack, app: App) => void = demoStack) {
    const warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
    let [built, aspect, error] = [] as unknown as [App, PlatformsAspect, Error | undefined];
    try {
      this.synth((stack, app) => {
        aspect = new PlatformsAspect(app, { platforms: [HERE, ELSEWHERE], mirrors: ['plugins'], ...options });
        define(stack, (built = app));
      });
    } catch (thrown) {
      if (!thrown.message.startsWith('Synthesis found')) throw thrown;
      error = thrown;
    } finally {
      warn.mockRestore();
    }
    const findings = Findings.of(built).all;
    const outcomes = Object.fromEntries(aspect.coverage.map(({ platform, outcome }) => [platform, outcome]));
    return {
      error,
      findings,
      rules: findings.map(({ ruleId }) => ruleId),
      coverage: aspect.coverage,
      outcomes,
    };
  }

  /** Synthesizes, and runs `groundwork lock`, which must succeed. */
  async locked(...args: Parameters<LockProject['check']>) {
    this.check(...args);
    return succeeded(await this.cli('lock'));
  }

  read(name: string): string {
    return fs.readFileSync(this.path(name), 'utf8');
  }

  hashes(): string[] {
    return this.read(LOCK).match(/(h1|zh):[^"]+/g) ?? [];
  }

  /** The addresses in a stack's lock file. */
  delivered(stack = 'main'): string[] {
    return this.read(`cdktf.out/stacks/${stack}/${LOCK}`).match(/(?<=^provider ")[^"]+/gm) ?? [];
  }

  /** A fresh read-only `init`. */
  init(stack = 'main', lockfile = ['-lockfile=readonly']) {
    const cwd = this.path(`cdktf.out/stacks/${stack}`);
    fs.rmSync(path.join(cwd, '.terraform'), { recursive: true, force: true });
    return run(this.engine, ['init', '-no-color', '-input=false', ...lockfile], { cwd, env: this.env });
  }

  /** What the engine's own `providers lock` writes for the stack `main`, starting from no lock file. */
  async enginesLock(platforms: string[], source = [`-fs-mirror=${this.path('plugins')}`]): Promise<string> {
    const cwd = temporaryFolder();
    fs.cpSync(this.stackFolder, cwd, { recursive: true, filter: (file) => !file.includes('/.terraform') });
    const engine = async (...args: string[]) =>
      succeeded(await run(this.engine, args, { cwd, env: this.env }));
    await engine('get');
    await engine('providers', 'lock', ...source, ...platforms.map((platform) => `-platform=${platform}`));
    return fs.readFileSync(path.join(cwd, LOCK), 'utf8');
  }
}

export function demoStack(stack: TerraformStack): void {
  requireProviders(stack, { [DEMO]: '~> 1.0' });
}

export function lockEntry(address: string, version: string, hashes: string[]): string {
  return `provider "${address}" {\n  version = "${version}"\n  hashes = ${JSON.stringify(hashes)}\n}\n`;
}
