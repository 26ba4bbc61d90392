import * as fs from 'node:fs';
import { SshServer } from '../../support/sshd-server';
import { isRunning } from './wait';

const TOOLS = [
  'awk',
  'cat',
  'chmod',
  'dd',
  'find',
  'mkdir',
  'mv',
  'rm',
  'rmdir',
  'stat',
  'tail',
  'tar',
  'touch',
];

/** Counts the tools that a server's sessions start, and holds them all from a chosen one on. */
export class Tripwire {
  private readonly folder: string;

  constructor(server: SshServer) {
    const folder = (this.folder = server.makeFolder('tripwire'));
    // Hooks start shells too, but the session's own is the one that reads its commands.
    server.replaceTool(
      'sh',
      `case $2 in read* | eval*) echo $$ >${folder}/session ;; esac\nexec /bin/sh "$@"`,
    );
    for (const tool of TOOLS) {
      const real = ['/usr/bin', '/bin'].map((bin) => `${bin}/${tool}`).find((file) => fs.existsSync(file));
      const script = `
        echo >>${folder}/count
        if read point 2>/dev/null <${folder}/point && [ "$(wc -l <${folder}/count)" -ge "$point" ]; then
          echo >${folder}/tripped
          while [ -e ${folder}/point ]; do sleep 0.02; done
        fi
        exec ${real} "$@"`;
      server.replaceTool(tool, script);
    }
  }

  get count(): number {
    return fs.statSync(`${this.folder}/count`).size;
  }

  /** The process id of the latest session's script. */
  get session(): number {
    return Number(fs.readFileSync(`${this.folder}/session`, 'utf8'));
  }

  get isSessionAlive(): boolean {
    return isRunning(this.session);
  }

  get isTripped(): boolean {
    return fs.existsSync(`${this.folder}/tripped`);
  }

  arm(point: number): void {
    for (const name of ['count', 'tripped']) fs.rmSync(`${this.folder}/${name}`, { force: true });
    fs.writeFileSync(`${this.folder}/point`, `${point}\n`);
  }

  release(): void {
    fs.rmSync(`${this.folder}/point`);
  }
}
