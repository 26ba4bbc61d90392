import { formatSize } from '../common/format-size';

const WIDTH = 24;

/** Redraws one line on a terminal. In a log it adds a line now and then. */
export class ProgressBar {
  private drawnAt = 0;

  constructor(
    private readonly label: string,
    private readonly stream: NodeJS.WriteStream,
  ) {}

  update(received: number, total?: number): void {
    const { isTTY, columns } = this.stream;
    if (Date.now() - this.drawnAt < (isTTY ? 100 : 10_000) && received !== total) return;
    this.drawnAt = Date.now();
    const share = total ? received / total : 0;
    const bar = `[${'#'.repeat(Math.floor(share * WIDTH)).padEnd(WIDTH, '-')}] ${Math.floor(share * 100)}%`;
    const line = `${total ? `${bar} of ${formatSize(total)}` : formatSize(received)}  ${this.label}`;
    this.clear();
    this.stream.write(isTTY ? line.slice(0, (columns || 80) - 1) : `${line}\n`);
  }

  note(text: string): void {
    this.clear();
    this.stream.write(`${this.label}: ${text}\n`);
  }

  clear(): void {
    if (this.stream.isTTY) this.stream.write('\r\x1b[K');
  }
}
