import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import { deflateRawSync, gzip } from 'node:zlib';
import { Codec, Session } from '../transport/session';

/** Below it, starting the program that unpacks takes longer than the bytes saved. */
const SMALLEST_FRAME = 4 << 10;
/** A smaller upload is over before the host has said whether it has zstd. */
const WORTH_ASKING_FOR_ZSTD = 512 << 10;
/** This many frames are compressed hard before the pace of the upload is known. */
const FRAMES_ON_TRUST = 3;

interface Effort {
  readonly gzipLevel: number;
  readonly zstdLevel: number;
  /** Data whose sample does not shrink below this share is not worth the effort. */
  readonly worstRatio: number;
  /** The share of the time that it may take. Beyond that, the upload waits for us and not for the link. */
  readonly mostTime: number;
}

/** The greatest comes first. */
const EFFORTS: Effort[] = [
  { gzipLevel: 6, zstdLevel: 9, worstRatio: 0.98, mostTime: 0.5 },
  { gzipLevel: 1, zstdLevel: 1, worstRatio: 0.85, mostTime: 0.7 },
];

export interface Packed {
  readonly codec: Codec;
  readonly payload: Buffer;
}

/** Bytes per millisecond, over all that was measured. */
class Rate {
  bytes = 0;
  milliseconds = 0;

  get value(): number | undefined {
    return this.milliseconds > 0 ? this.bytes / this.milliseconds : undefined;
  }
}

/** Compresses the frames of one upload, as hard as the link leaves time for. */
export class Compressor {
  private hasZstd = false;
  private frames = 0;
  private readonly speeds = new Map(EFFORTS.map((effort) => [effort, new Rate()]));
  /** Buffers take megabytes at once, so only the host's receipts tell how fast the upload goes. */
  private readonly pace = new Rate();
  private readonly firstReceipts: Array<Promise<void>> = [];
  private firstReceiptAt?: number;

  constructor(session: Session, uploadSize: number) {
    if (uploadSize < WORTH_ASKING_FOR_ZSTD) return;
    session.ask('zstd -V 2>/dev/null || :').then(
      (version) =>
        (this.hasZstd = /\bv[1-9]/.test(version) && spawnSync('zstd', zstdArguments(1, 0)).status === 0),
      () => {},
    );
  }

  async pack(data: Buffer): Promise<Packed> {
    const ratio = data.length < SMALLEST_FRAME ? 1 : sampleRatio(data);
    if (++this.frames > FRAMES_ON_TRUST && this.effortFor(ratio)) await Promise.all(this.firstReceipts);
    const effort = this.effortFor(ratio);
    if (!effort) return { codec: 'raw', payload: data };

    const startedAt = performance.now();
    const codec = this.hasZstd ? 'zstd' : 'gzip';
    const payload = await (this.hasZstd
      ? zstd(data, effort.zstdLevel)
      : promisify(gzip)(data, { level: effort.gzipLevel, chunkSize: 1 << 20 }));
    const speed = this.speeds.get(effort)!;
    speed.bytes += data.length;
    speed.milliseconds += performance.now() - startedAt;
    return { codec, payload };
  }

  /** Call it as soon as a frame of `bytes`, before compression, is queued on `stream`. */
  watchDelivery(stream: Session, bytes: number): void {
    const receipt = stream.ask().then(
      () => this.noteDelivery(bytes),
      // The upload itself reports a stream's failure.
      () => {},
    );
    if (this.firstReceipts.length < 2) this.firstReceipts.push(receipt);
  }

  private noteDelivery(bytes: number): void {
    if (this.firstReceiptAt === undefined) {
      this.firstReceiptAt = performance.now();
      return;
    }
    this.pace.bytes += bytes;
    this.pace.milliseconds = performance.now() - this.firstReceiptAt;
  }

  private effortFor(ratio: number): Effort | undefined {
    return EFFORTS.find((effort) => {
      const shareOfTime = (this.pace.value ?? 0) / (this.speeds.get(effort)!.value ?? Infinity);
      return ratio < effort.worstRatio && shareOfTime < effort.mostTime;
    });
  }
}

function sampleRatio(data: Buffer): number {
  const step = Math.ceil(data.length / 16);
  const pieces = Array.from({ length: 16 }, (_, index) =>
    data.subarray(index * step).subarray(0, Math.min(step, 2048)),
  );
  const sample = Buffer.concat(pieces);
  return deflateRawSync(sample, { level: 1 }).length / sample.length;
}

/** The system's program, since Node has no zstd before version 22. */
async function zstd(data: Buffer, level: number): Promise<Buffer> {
  const options = { encoding: 'buffer', maxBuffer: Infinity } as const;
  const running = promisify(execFile)('zstd', zstdArguments(level, data.length), options);
  running.child.stdin!.on('error', () => {}).end(data);
  return (await running).stdout;
}

function zstdArguments(level: number, size: number): string[] {
  return [`-${level}`, '--quiet', '--stdout', `--stream-size=${size}`];
}
