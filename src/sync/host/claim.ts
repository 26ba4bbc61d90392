import { randomBytes } from 'node:crypto';
import { Bytes, quickHash } from '../entry';
import { joinBytes } from '../lists';
import { quote } from '../shell';
import { Session } from '../transport/session';
import { Manifest, Update } from './manifest';
import { toLines } from './manifest-lines';
import { HostView } from './view';

const PATHS_FOR_ONE_PROCESS = 2000;

export interface Host {
  readonly uid: number;
  readonly gid: number;
  readonly groups: number[];

  /** The host's clock, in seconds. */
  readonly time: number;
  /** With links resolved. */
  readonly destination: Bytes;
  readonly stateFolder: Bytes;
  /** How many folders are missing, from the destination upwards. */
  readonly missing: number;
  /** Only a first sync finds out. */
  readonly isEmpty: boolean;
  readonly device: number;
  /** The mount points inside the destination, relative to it. */
  readonly mounts: Set<Bytes>;
  /** The answer to `open_releases`, if the claim has used releases. Then the session is in the live one. */
  readonly releases: Bytes;
}

/** What the host is still working on when a claim opens. */
export interface LateAnswers {
  survey(): Promise<Bytes>;
  /** Whether the lines that the host left out say what they should. */
  isManifestIntact(): Promise<boolean>;
}

/** One owner's hold on one destination: an open session, the manifest, and what is really there. */
export class Claim {
  readonly view: HostView;
  private surveyed?: Promise<void>;

  constructor(
    readonly session: Session,
    readonly host: Host,
    readonly manifest: Manifest,
    /** The host's answer to `list_other_claims`. */
    readonly otherClaims: Bytes,
    private readonly late?: LateAnswers,
  ) {
    this.view = new HostView(session, host.missing === 0 && !host.isEmpty);
  }

  /** The view is empty until then, so that the host's survey can run beside our own work. */
  async finishSurvey(): Promise<void> {
    await (this.surveyed ??= this.late
      ?.survey()
      .then((answer) => this.view.learnSurvey(this.manifest, answer)));
  }

  /** We know what a line that was left out should say. If it is damaged, the next record writes all anew. */
  async checkOmittedLines(): Promise<void> {
    if (this.late && !(await this.late.isManifestIntact())) this.manifest.isWhole = false;
  }

  /** Updates the manifest here and on the host, where the update lands whole or not at all. */
  record(update: Update): void {
    const { manifest, session } = this;
    const touchesEntries = update.drop?.length || update.set?.length || update.pending?.length;
    if (touchesEntries)
      update = { ...update, facts: { ...update.facts, revision: randomBytes(8).toString('hex') } };
    manifest.apply(update);
    if (manifest.needsSnapshot) {
      session.put('$work/manifest', manifest.snapshot());
      session.run('install manifest');
    } else {
      this.append(toLines(update));
    }
  }

  /** Names a folder for copies of other people's files. It is created with the first copy. */
  newFolderForSavedCopies(): Bytes {
    const time = new Date(this.host.time * 1000).toISOString().replace(/[-:]|\.000/g, '');
    return `${this.host.stateFolder}/saved/${time}-${randomBytes(3).toString('hex')}`;
  }

  /** A torn last line is ignored, so a single one needs no copy of the manifest. */
  private append(lines: Iterable<Buffer>): void {
    // The first newline ends a line that was torn just before its own.
    const data = joinBytes(Buffer.from('\n'), lines);
    const isOneLine = data.indexOf('\n', 1) === data.length - 1;
    if (isOneLine) return this.session.put('$claim/manifest', data, '>>');
    this.session.put('$work/manifest', data);
    this.session.run('append_manifest');
  }

  /** Has the host note the signatures of our files, which must all equal the manifest's entries by now. */
  noteSignatures(pathsChanged: boolean): void {
    const { manifest, session } = this;
    if (pathsChanged || !this.view.isComplete) {
      sharesOf([...manifest.entries.keys()]).forEach((share, index) => {
        const list = share.length > 0 ? `./${share.join('\0./')}\0` : '';
        session.put(`$work/paths${index + 1}`, Buffer.from(list, 'latin1'));
      });
      session.run('install_paths');
    }
    session.run(`install_signatures ${quote(manifest.facts.revision ?? '')}`);
  }
}

/** Divides a long list between the survey's two processes. A path stays in its share as others come and go. */
function sharesOf(paths: Bytes[]): [Bytes[], Bytes[]] {
  if (paths.length <= PATHS_FOR_ONE_PROCESS) return [paths, []];
  const shares: [Bytes[], Bytes[]] = [[], []];
  for (const path of paths) shares[quickHash(path) % 2]!.push(path);
  return shares;
}
