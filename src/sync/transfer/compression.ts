import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import { deflateRawSync, gzip } from 'node:zlib';
import { Codec, Session } from '../transport/session';

/** Below it, starting the program that unpacks takes longer than the bytes saved. */
const SMALLEST_FRAME = 4 << 10;
/** A smaller upload is over before the host has said whether it has zstd. */
const WORTH_ASKING_FOR_ZSTD = 512 << 10;
/** This many frames are compressed hard before the link's speed is known. */
const FRAMES_ON_TRUST = 3;

interface Effort {
  /** In bytes of compressed data per millisecond. On a faster link, this effort would hold up the upload. */
  readonly upToSpeed: number;
  /** Data whose sample does not shrink below this share is sent as it is. */
  readonly worstRatio: number;
  readonly gzipLevel: number;
  readonly zstdLevel: number;
}

const EFFORTS: Effort[] = [
  { upToSpeed: 5_000, worstRatio: 0.98, gzipLevel: 6, zstdLevel: 9 },
  { upToSpeed: 30_000, worstRatio: 0.85, gzipLevel: 1, zstdLevel: 1 },
];

export interface Packed {
  readonly codec: Codec;
  readonly payload: Buffer;
}

/** Compresses the frames of one upload, as hard as the speed of the link leaves time for. */
export class Compressor {
  private hasZstd = false;
  private frames = 0;
  /** Buffers take megabytes at once, so only the host's receipts tell how fast the link is. */
  private readonly receipts: Array<Promise<unknown>> = [];
  private firstReceiptAt?: number;
  private bytesSinceFirstReceipt = 0;
  private speed = 0;

  constructor(session: Session, uploadSize: number) {
    if (uploadSize < WORTH_ASKING_FOR_ZSTD) return;
    session.ask('command -v zstd || :').then(
      (found) => (this.hasZstd = found !== '' && spawnSync('zstd', ['--version']).status === 0),
      () => {},
    );
  }

  async pack(data: Buffer): Promise<Packed> {
    const ratio = data.length < SMALLEST_FRAME ? 1 : sampleRatio(data);
    const fittingEffort = () =>
      EFFORTS.find((each) => this.speed < each.upToSpeed && ratio < each.worstRatio);
    if (++this.frames > FRAMES_ON_TRUST && fittingEffort()) await Promise.all(this.receipts);
    const effort = fittingEffort();
    if (!effort) return { codec: 'raw', payload: data };
    if (this.hasZstd) return { codec: 'zstd', payload: await zstd(data, effort.zstdLevel) };
    const options = { level: effort.gzipLevel, chunkSize: 1 << 20 };
    return { codec: 'gzip', payload: await promisify(gzip)(data, options) };
  }

  /** Call it as soon as the payload is queued on `stream`. */
  watchDelivery(stream: Session, { payload }: Packed): void {
    const bytes = payload.length;
    const receipt = stream.ask().then(
      () => this.noteDelivery(bytes),
      // The upload itself reports a stream's failure.
      () => {},
    );
    if (this.receipts.length < 2) this.receipts.push(receipt);
  }

  private noteDelivery(bytes: number): void {
    if (this.firstReceiptAt === undefined) {
      this.firstReceiptAt = performance.now();
      return;
    }
    this.bytesSinceFirstReceipt += bytes;
    this.speed = this.bytesSinceFirstReceipt / (performance.now() - this.firstReceiptAt);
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
  const args = [`-${level}`, '--quiet', '--stdout', `--stream-size=${data.length}`];
  const running = promisify(execFile)('zstd', args, { encoding: 'buffer', maxBuffer: Infinity });
  running.child.stdin!.on('error', () => {}).end(data);
  return (await running).stdout;
}
