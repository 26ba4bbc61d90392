import { ChildProcess } from 'node:child_process';
import { hash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SshSettings } from '../job';
import { socketRoot } from './scratch';
import { options, pathOption } from './ssh-config';

/**
 * Lets the sessions of one apply that have the same settings share one login. The first is the master,
 * and its ssh ends with the last session, so no connection stays open. A session that cannot join
 * logs in by itself.
 */
export class SharedConnection {
  /** Absent where sharing is impossible or unsafe. */
  readonly socket?: string;

  constructor(settings: SshSettings) {
    const uid = process.getuid?.();
    if (uid === undefined) return;
    const folder = path.join(socketRoot(), `groundwork-ssh-${uid}`);
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const stat = fs.lstatSync(folder);
    if (stat.uid !== uid || (stat.mode & 0o077) !== 0) return;
    // The parent is the engine, whose process id keeps applies apart.
    const key = JSON.stringify([process.ppid, process.cwd(), settings]);
    this.socket = path.join(folder, hash('sha256', key).slice(0, 20));
  }

  /** Calls `start` with the options that make its ssh the master, or join the master. */
  async open<T extends ChildProcess>(start: (options: string[]) => T): Promise<T> {
    const { socket } = this;
    if (!socket) return start(options({ ControlPath: 'none' }));
    const sharing = options({ ControlPath: pathOption(socket), ControlMaster: 'auto', ControlPersist: 'no' });
    const turn = `${socket}.connecting`;
    // A master that fails or dies holds up the others for a few seconds at most.
    for (
      const deadline = Date.now() + 5000;
      !fs.existsSync(socket) && Date.now() < deadline;
      await sleep(4)
    ) {
      if (fs.existsSync(turn) || !tryCreate(turn)) continue;
      const master = start(sharing);
      const release = () => {
        master.off('exit', release).stdout?.off('data', release);
        fs.unlink(turn, () => {});
      };
      master.on('exit', release).stdout?.on('data', release);
      return master;
    }
    return start(sharing);
  }
}

function tryCreate(file: string): boolean {
  try {
    fs.writeFileSync(file, '', { flag: 'wx' });
    return true;
  } catch {
    return false;
  }
}
