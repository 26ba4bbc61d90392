import { spawn } from 'node:child_process';
import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';

/** A socket's path has room for about 100 bytes, and some temporary folders take half of that. */
export function socketRoot(): string {
  return process.platform === 'win32' || os.tmpdir().length < 30 ? os.tmpdir() : '/tmp';
}

/** A private folder for what ssh reads from files, which is never a secret, and for an agent's socket. */
export class Scratch {
  private folder?: string;
  private readonly agents: Array<() => void> = [];

  path(name: string): string {
    return path.join((this.folder ??= fs.mkdtempSync(path.join(socketRoot(), 'groundwork-'))), name);
  }

  /** Starts an agent that ends with this process, however that ends: its keeper waits on a pipe from us. */
  startAgent(name: string): Promise<string> {
    const socket = this.path(name);
    const keep = 'ssh-agent -D -a "$1" </dev/null & exec >/dev/null 2>&1; read -r _; kill $!; rm -rf "$2"';
    const keeper = spawn('sh', ['-c', keep, 'sh', socket, this.folder!], {
      stdio: ['pipe', 'pipe', 'ignore'],
    });
    this.agents.push(() => {
      keeper.stdin.destroy();
      keeper.stdout.destroy();
      keeper.unref();
    });
    return new Promise((resolve, reject) => {
      keeper.on('error', reject);
      // It prints its address once it listens. If it cannot start, ssh-add says so.
      keeper.stdout.once('readable', () => resolve(socket));
    });
  }

  remove(): void {
    for (const stop of this.agents) stop();
    if (this.folder) fs.rmSync(this.folder, { recursive: true, force: true });
  }
}
