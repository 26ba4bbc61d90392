/** The bytes do not follow their format. The message is a clause, for the caller to put in context. */
export class FormatError extends Error {}

/** Reads a stream of chunks by exact lengths. */
export class ByteReader {
  /** How many bytes have been read. */
  position = 0;

  private readonly source: AsyncIterator<Buffer>;
  private buffered: Buffer = Buffer.alloc(0);

  constructor(chunks: AsyncIterable<Buffer>) {
    this.source = chunks[Symbol.asyncIterator]();
  }

  /** The next `length` bytes, or fewer at the end, which stay unread. */
  async peek(length: number): Promise<Buffer> {
    while (this.buffered.length < length) {
      const { done, value } = await this.source.next();
      if (done) break;
      this.buffered = this.buffered.length > 0 ? Buffer.concat([this.buffered, value]) : value;
    }
    return this.buffered.subarray(0, length);
  }

  /** The next `length` bytes, or without a length all the rest. */
  async *stream(length = Infinity): AsyncGenerator<Buffer> {
    for (let left = length; left > 0;) {
      if ((await this.peek(1)).length === 0) {
        if (length === Infinity) return;
        throw new FormatError('it is cut short');
      }
      const chunk = this.buffered.subarray(0, left);
      this.buffered = this.buffered.subarray(chunk.length);
      this.position += chunk.length;
      left -= chunk.length;
      yield chunk;
    }
  }

  async read(length: number): Promise<Buffer> {
    const chunks = [];
    for await (const chunk of this.stream(length)) chunks.push(chunk);
    return Buffer.concat(chunks);
  }

  async skip(length = Infinity): Promise<void> {
    for await (const chunk of this.stream(length)) void chunk;
  }

  async close(): Promise<void> {
    await this.source.return?.();
  }
}
