import * as fs from 'node:fs';
import * as path from 'node:path';
import { DownloadRequest } from '../../../src/download/request';
import { temporaryFolder } from '../../support/files';
import { run, succeeded } from '../../support/run';
import { root } from '../../support/tools';
import { sha256 } from './server';

export const MIB = 1024 * 1024;

export const pinned = (content: string | Buffer) =>
  ({ kind: 'pinned', algorithm: 'sha256', hex: sha256(content) }) as const;

export const DEFAULTS: Omit<DownloadRequest, 'url'> = {
  version: 1,
  fallbackUrls: [],
  checksum: { kind: 'none' },
  keepCompressed: false,
  headers: {},
  maxConnections: 8,
  retries: 0,
  stallTimeoutSeconds: 60,
};

type Request = Partial<DownloadRequest> & { url: string };

/** Starts the bundled runner as Terraform does, with a cache of its own. */
export class Runner {
  readonly folder = temporaryFolder();
  readonly cache = path.join(this.folder, 'cache/images');
  readonly env: Record<string, string> = {
    GROUNDWORK_CACHE_DIR: path.dirname(this.cache),
    ...Object.fromEntries(
      ['http_proxy', 'https_proxy', 'no_proxy']
        .flatMap((name) => [name, name.toUpperCase()])
        .map((name) => [name, undefined]),
    ),
  };
  private runs = 0;

  async attempt(request: Request, { signal }: { signal?: AbortSignal } = {}) {
    const target = path.join(this.folder, `stack-${this.runs++}/identity/image`);
    const input = JSON.stringify({ ...DEFAULTS, ...request });
    const args = [path.join(root, 'lib/runner.cjs'), 'image-fetch', target];
    const options = { cwd: this.folder, env: this.env, input, signal, killSignal: 'SIGKILL' as const };
    return { ...(await run(process.execPath, args, options)), target };
  }

  async path(request: Request): Promise<string> {
    const result = await this.attempt(request);
    succeeded(result);
    return result.target;
  }

  async text(request: Request): Promise<string> {
    return fs.readFileSync(await this.path(request), 'utf8');
  }

  async digest(request: Request): Promise<string> {
    return sha256(fs.readFileSync(await this.path(request)));
  }

  /** The message of a download that must fail, without a stack trace and without a file. */
  async error(request: Request): Promise<string> {
    const { status, output, target } = await this.attempt(request);
    expect({ status, output }).toEqual({ status: 1, output: expect.not.stringMatching(/^\s+at /m) });
    expect(fs.existsSync(target)).toBe(false);
    return output;
  }

  /** The cache's files of that name. */
  cached(name: string): string[] {
    const all = fs.existsSync(this.cache)
      ? fs.readdirSync(this.cache, { recursive: true, encoding: 'utf8' })
      : [];
    return all.filter((file) => path.basename(file) === name).map((file) => path.join(this.cache, file));
  }
}
