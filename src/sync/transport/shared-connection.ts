import { ChildProcess } from 'node:child_process';
import { hash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode } from '../../common/errors';
import { SshSettings } from '../job';
import { socketRoot } from './scratch';
import { options, pathOption } from './ssh-config';

/**
 * Lets sessions share one login. The first is the master, and its ssh ends with the last session, so no
 * connection stays open. A session that cannot join logs in by itself.
 */
export class SharedConnection {
  /** Each session logs in by itself. */
  static readonly NONE = new SharedConnection();

  /** With the sessions of the same apply that have the same settings, where that is possible and safe. */
  static withOthersOfThisApply(settings: SshSettings): SharedConnection {
    const uid = process.getuid?.();
    if (uid === undefined) return SharedConnection.NONE;
    const folder = path.join(socketRoot(), `groundwork-ssh-${uid}`);
    if (!isPrivateFolder(folder, uid)) return SharedConnection.NONE;
    // The parent is the engine, whose process id keeps applies apart.
    const key = JSON.stringify([process.ppid, process.cwd(), settings]);
    return new SharedConnection(path.join(folder, hash('sha256', key).slice(0, 20)));
  }

  private constructor(readonly socket?: string) {}

  /** Calls `start` with the options that make its ssh the master, or join the master. */
  async open<T extends ChildProcess>(start: (options: string[]) => T): Promise<T> {
    const { socket } = this;
    if (!socket) return start(options({ ControlPath: 'none' }));
    const sharing = options({ ControlPath: pathOption(socket), ControlMaster: 'auto', ControlPersist: 'no' });
    const turn = `${socket}.connecting`;
    if (fs.existsSync(socket)) return start(sharing);
    if (!takeTurn(turn)) {
      // However long that login takes. If it fails, all who waited try at once, and not one after another.
      const holder = holderOf(turn);
      while (holder && holderOf(turn) === holder && !fs.existsSync(socket)) await sleep(4);
      return start(sharing);
    }
    const master = start(sharing);
    const release = () => {
      master.off('close', release).stdout?.off('data', release);
      fs.rmSync(turn, { force: true });
    };
    master.on('close', release).stdout?.on('data', release);
    return master;
  }
}

function isPrivateFolder(folder: string, uid: number): boolean {
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const stat = fs.lstatSync(folder);
    return stat.uid === uid && (stat.mode & 0o077) === 0;
  } catch {
    return false;
  }
}

/** A link is created with its text in one step. The text is the holder's process id. */
function takeTurn(turn: string): boolean {
  try {
    fs.symlinkSync(`${process.pid}`, turn);
    return true;
  } catch {
    return false;
  }
}

/** The live process that is logging in. The turn of a killed one is removed. */
function holderOf(turn: string): number | undefined {
  try {
    const holder = Number(fs.readlinkSync(turn));
    process.kill(holder, 0);
    return holder;
  } catch (error) {
    if (errorCode(error) === 'ESRCH') fs.rmSync(turn, { force: true });
    return undefined;
  }
}
