import * as fs from 'node:fs';
import * as path from 'node:path';
import { writeFileAtomically } from '../common/write-file';
import { Algorithm } from './digest';
import { readRecord, requireSpace, writeAt } from './disk';
import { FileHash } from './file-hash';
import { Remote } from './remote';
import { checkVersion } from './request';

const VERSION = 1;
const SAVE_INTERVAL_MS = 250;

/** Bytes that are still missing. `start` moves as they arrive; `end` is exclusive. */
export interface Gap {
  start: number;
  end: number;
}

interface Progress {
  readonly version: number;
  readonly remote: Remote;
  readonly gaps: Gap[];
  /** Of the file on disk. */
  readonly length: number;
}

/** A file that arrives in any order, is hashed in order as it does, and outlives a killed process. */
export class PartialFile {
  readonly path: string;
  /** Set while what has arrived can be continued. */
  remote?: Remote;
  /** In order. */
  gaps: Gap[] = [];
  received = 0;

  private readonly progressFile: string;
  private descriptor: number;
  private hash: FileHash;
  private savedAt = 0;

  /** `verified` says that a checksum will notice what a power cut has lost. */
  constructor(
    private readonly folder: string,
    private readonly algorithm: Algorithm,
    private readonly verified: boolean,
  ) {
    this.path = path.join(folder, 'download');
    this.progressFile = path.join(folder, 'progress.json');
    this.descriptor = fs.openSync(this.path, fs.constants.O_RDWR | fs.constants.O_CREAT, 0o644);
    this.resume();
    this.hash = new FileHash(this.path, algorithm);
  }

  /** Forgets what has arrived. */
  clear(): void {
    fs.rmSync(this.progressFile, { force: true });
    this.hash.cancel();
    this.hash = new FileHash(this.path, this.algorithm);
    fs.closeSync(this.descriptor);
    fs.rmSync(this.path);
    this.descriptor = fs.openSync(this.path, 'wx+', 0o644);
    this.remote = undefined;
    this.gaps = [];
    this.received = 0;
  }

  begin(remote: Remote, resumable: boolean): void {
    this.clear();
    requireSpace(this.folder, remote.size ?? 0);
    this.remote = resumable ? remote : undefined;
    this.gaps = [{ start: 0, end: remote.size ?? Infinity }];
  }

  /** Shortens `gap` to its first half, and returns the second as a gap of its own. */
  halve(gap: Gap): Gap {
    const second = { start: Math.floor((gap.start + gap.end) / 2), end: gap.end };
    this.gaps.splice(this.gaps.indexOf(gap) + 1, 0, second);
    gap.end = second.start;
    return second;
  }

  /** Writes the next bytes of `gap`. */
  fill(gap: Gap, bytes: Buffer): void {
    writeAt(this.descriptor, bytes, gap.start);
    gap.start += bytes.length;
    this.received += bytes.length;
    if (gap.start === gap.end) this.gaps.splice(this.gaps.indexOf(gap), 1);
    this.hash.advance(this.gaps[0]?.start ?? this.received);
    if (Date.now() - this.savedAt > SAVE_INTERVAL_MS) this.save();
  }

  /** A finished file keeps its last gaps on record, so that the next run still asks the server about it. */
  save(): void {
    if (!this.remote || this.gaps.length === 0) return;
    if (!this.verified) fs.fdatasyncSync(this.descriptor);
    const length = fs.fstatSync(this.descriptor).size;
    const progress: Progress = { version: VERSION, remote: this.remote, gaps: this.gaps, length };
    writeFileAtomically(this.progressFile, JSON.stringify(progress));
    this.savedAt = Date.now();
  }

  /** The digest of the finished file. */
  digest(): Promise<string> {
    return this.hash.digest(this.received);
  }

  close(): void {
    this.hash.cancel();
    fs.closeSync(this.descriptor);
  }

  private resume(): void {
    const saved = readRecord<Progress>(this.progressFile);
    if (!saved) return;
    checkVersion(saved, VERSION, this.progressFile, 'Upgrade, or run `groundwork fetch --prune`.');
    if (!isWhole(saved) || fs.fstatSync(this.descriptor).size < saved.length) return;
    this.remote = saved.remote;
    this.gaps = saved.gaps;
    this.received = saved.gaps.reduce((sum, { start, end }) => sum - (end - start), saved.remote.size ?? 0);
  }
}

function isWhole({ remote, gaps, length }: Progress): boolean {
  const isInFile = (gap?: Gap) => gap && gap.start >= 0 && gap.start < gap.end && gap.end <= remote.size!;
  return (
    length >= 0 &&
    remote?.size !== undefined &&
    Array.isArray(gaps) &&
    gaps.length > 0 &&
    gaps.every(isInFile)
  );
}
