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
  'readlink',
  'rm',
  'rmdir',
  'sha256sum',
  'stat',
  'tail',
  'tar',
  'tee',
  'touch',
  'xargs',
];

/** Counts the tools that a server's sessions start, and holds them all from a chosen one on, or fails that one. */
export class Tripwire {
  private readonly folder: string;
  private readonly owner: number;

  constructor(server: SshServer) {
    const folder = (this.folder = server.makeFolder('tripwire'));
    // Hooks start shells too, but the session's own is the one that reads its commands.
    server.wrapTool('sh', `case $2 in read* | eval*) echo $$ >${folder}/session ;; esac`);
    for (const tool of TOOLS) {
      const script = `
        echo >>${folder}/count
        if read point action 2>/dev/null <${folder}/point && [ "$(wc -l <${folder}/count)" -ge "$point" ]; then
          echo >${folder}/tripped
          [ "$action" != fail ] || { : >${folder}/point; echo ${tool} has failed >&2; exit 1; }
          while [ -e ${folder}/point ]; do sleep 0.02; done
        fi`;
      server.wrapTool(tool, script);
    }
    this.owner = server.uid;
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

  arm(point: number, action: 'hold' | 'fail' = 'hold'): void {
    for (const name of ['count', 'tripped']) fs.rmSync(`${this.folder}/${name}`, { force: true });
    fs.writeFileSync(`${this.folder}/point`, `${point} ${action}\n`);
    fs.chownSync(`${this.folder}/point`, this.owner, -1);
  }

  release(): void {
    fs.rmSync(`${this.folder}/point`);
  }
}
