import { formatSize } from '../../common/format-size';
import { log } from '../log';
import { Session } from '../transport/session';
import { Transport } from '../transport/transport';
import { Compressor } from './compression';
import { Frame, Framer } from './frames';

const BYTES_PER_STREAM = 8 << 20;
const PROGRESS_INTERVAL_MS = 5000;

/** Carries the frames of one upload: over the claim's session, and if there are many, over further ones. */
export class Streams {
  private readonly compressor?: Compressor;
  private sent = 0;
  private reportedAt = Date.now();

  constructor(
    private readonly transport: Transport,
    private readonly session: Session,
    private readonly framer: Framer,
    /** The bytes of content in all frames. */
    private readonly total: number,
  ) {
    if (transport.isRemote && session.compresses) this.compressor = new Compressor(session, total);
  }

  /** Whether frames may arrive side by side. */
  get areSeveral(): boolean {
    return this.transport.streams > 1 && this.total > BYTES_PER_STREAM;
  }

  /** No later command of the claim's session runs before all frames have arrived. */
  async sendOverAll(frames: Generator<Frame>): Promise<void> {
    if (!this.areSeveral) return this.send(frames);
    const stageIsReady = this.session.ask();
    const sending: Array<Promise<void>> = [];
    let noteAllTaken = () => {};
    const allTaken = new Promise<void>((resolve) => (noteAllTaken = resolve));

    const help = async () => {
      const stream = await this.transport.start();
      try {
        // A stream that is refused or late is not needed: the others do its share.
        const started = Promise.all([stream.started, stageIsReady]).then(
          () => true,
          () => false,
        );
        if (!(await Promise.race([started, allTaken]))) return;
        // All streams take from the same frames, and one that fails ends them for all.
        const share = this.send(frames, stream);
        sending.push(share);
        await share;
        await stream.ask();
      } finally {
        stream.end();
      }
    };
    const helpers = Promise.all(Array.from({ length: this.transport.streams - 1 }, help));
    // Their failures are reported below.
    helpers.catch(() => {});

    await this.send(frames).finally(noteAllTaken);
    await Promise.all(sending);
    // While the host unpacks the last frames, the caller can prepare its next steps.
    this.session.holdUntil(helpers);
  }

  async send(frames: Iterable<Frame>, stream = this.session): Promise<void> {
    for (const frame of frames) {
      const packed = (await this.compressor?.pack(frame.data)) ?? { codec: 'raw', payload: frame.data };
      // Apart from the command, which has to fit on a line whatever the name holds.
      stream.run(`into=${frame.into}`);
      const taken = stream.feed(frame.command, packed.codec, packed.payload);
      this.compressor?.watchDelivery(stream, frame.data.length);
      await taken;
      this.framer.recycle(frame);
      this.reportProgress(frame.size);
    }
  }

  private reportProgress(size: number): void {
    this.sent += size;
    if (Date.now() - this.reportedAt < PROGRESS_INTERVAL_MS) return;
    this.reportedAt = Date.now();
    log(`${formatSize(this.sent)} of ${formatSize(this.total)} done.`);
  }
}
