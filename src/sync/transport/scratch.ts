import { ChildProcess, spawn } from 'node:child_process';
import { hash } from 'node:crypto';
import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import { cacheDirectory } from '../../common/cache-directory';
import { errorCode } from '../../common/errors';
import { updateFile } from '../../common/write-file';

/** A socket's path has room for about 100 bytes, and some temporary folders take half of that. */
export function socketRoot(): string {
  return process.platform === 'win32' || os.tmpdir().length < 30 ? os.tmpdir() : '/tmp';
}

/** The files and agents that ssh needs on this machine. No temporary one outlives this process. */
export class Scratch {
  private folder?: string;
  private readonly keepers: ChildProcess[] = [];

  /** A file with this text, which is no secret. It stays in the cache, unless that cannot be written. */
  publicFile(text: string, mode = 0o600): string {
    const writeTo = (folder: string) => {
      const file = path.join(folder, hash('sha256', text).slice(0, 32));
      updateFile(file, text, mode);
      return file;
    };
    try {
      return writeTo(cacheDirectory('ssh'));
    } catch (error) {
      if (!errorCode(error)) throw error;
      return writeTo(this.temporaryFolder());
    }
  }

  /** Resolves to the socket of a new agent. */
  startAgent(name: string): Promise<string> {
    const socket = path.join(this.temporaryFolder(), name);
    const keeper = this.keep('ssh-agent -D -a "$1" </dev/null & exec >/dev/null', 'kill $!', socket);
    return new Promise((resolve, reject) => {
      keeper.on('error', reject);
      // It prints its address once it listens. If it cannot start, ssh-add says so.
      keeper.stdout!.once('readable', () => resolve(socket));
    });
  }

  remove(): void {
    for (const keeper of this.keepers) {
      keeper.stdin!.destroy();
      keeper.stdout!.destroy();
      keeper.unref();
    }
    if (this.folder) fs.rmSync(this.folder, { recursive: true, force: true });
  }

  private temporaryFolder(): string {
    if (this.folder) return this.folder;
    this.folder = fs.mkdtempSync(path.join(socketRoot(), 'groundwork-'));
    if (process.platform !== 'win32') this.keep(':', 'rm -rf "$1"', this.folder);
    return this.folder;
  }

  /**
   * Has a shell run `start` now and `end` when this process ends, however that happens. It waits on a pipe
   * from us, and is in a process group of its own, where a signal to ours does not reach it.
   */
  private keep(start: string, end: string, argument: string): ChildProcess {
    const keeper = spawn('sh', ['-c', `${start}; read -r _; ${end}`, 'sh', argument], {
      stdio: ['pipe', 'pipe', 'ignore'],
      detached: true,
    });
    this.keepers.push(keeper);
    return keeper;
  }
}
