import { ChildProcessWithoutNullStreams } from 'node:child_process';
import { Socket } from 'node:net';
import { stripVTControlCharacters } from 'node:util';
import { gzipSync } from 'node:zlib';
import { UserError } from '../../common/errors';
import { Bytes } from '../entry';
import { quote } from '../shell';
import { Opening, withMark } from './opening';

/** The shell reads a line byte by byte. Up to here, that is faster than starting `dd` for a payload. */
const LONGEST_LINE = 4000;
/** Of what a host says when it fails, the end is kept. */
const LONGEST_MESSAGE = 4000;

/** The session ended before the host's script had started. */
export class NotStarted extends Error {
  constructor(
    readonly status: number | null,
    readonly stderr: string,
    /** What a login script or a forced command has printed. */
    readonly stdout: string,
  ) {
    super(stderr);
  }
}

/** The connection broke, or the host's shell was killed. */
export class CutOff extends UserError {}

export type Codec = 'raw' | 'gzip' | 'zstd';

/**
 * A shell on the host. Commands are queued without waiting, so that several cost one round trip.
 * The first one to fail ends the session, and the next answer awaited reports it.
 */
export class Session {
  /** Set once the host is known to have gzip. */
  compresses = false;
  readonly started: Promise<unknown>;
  /** To the questions of the opening. */
  readonly firstAnswers: Record<string, Promise<Buffer>>;

  private readonly ending = new AbortController();
  private readonly boundary: Buffer;
  private readonly waiting: Array<{ resolve: (answer: Buffer) => void; reject: (error: Error) => void }> = [];
  private received: Buffer[] = [];
  private overlap: Buffer = Buffer.alloc(0);
  private answers = 0;
  private stderr = '';
  private failure?: Error;
  private held?: Array<() => void>;
  private reasonToEnd?: Error;

  constructor(
    private readonly child: ChildProcessWithoutNullStreams,
    opening: Opening,
  ) {
    this.boundary = Buffer.from(opening.boundary);
    child.stdout.on('data', (data: Buffer) => this.receive(data));
    child.stderr.on('data', (data) => (this.stderr = (this.stderr + data).slice(-LONGEST_MESSAGE)));
    child.stdin.on('error', () => {});
    child.on('error', (error) => this.fail(error));
    child.on('close', (status) => this.fail(this.reasonToEnd ?? this.explain(status)));
    this.started = this.nextAnswer();
    this.firstAnswers = Object.fromEntries(
      Object.keys(opening.questions).map((name) => [name, this.nextAnswer()]),
    );
    child.stdin.write(opening.input);
  }

  /** Aborts when the session is ended. */
  get ended(): AbortSignal {
    return this.ending.signal;
  }

  run(script: Bytes): void {
    if (!fitsLine(script)) this.sendPacked('run_payload', Buffer.from(`{\n${script}\n}`, 'latin1'));
    else if (script) this.write(`run ${quote(script).replaceAll('\n', `'"$newline"'`)}\n`);
  }

  /** Runs a script, and resolves to all that the host has printed since its last answer. */
  askBytes(script: Bytes): Promise<Buffer> {
    this.run(withMark(script));
    return this.nextAnswer();
  }

  ask(script: Bytes = ':'): Promise<Bytes> {
    return mayGoUnheard(this.askBytes(script).then((answer) => answer.toString('latin1')));
  }

  /** Runs a script that ends each of its reports with a mark, and passes them on as they arrive. */
  follow(script: Bytes, onReport: (report: Buffer) => void): Promise<void> {
    this.run(withMark(script));
    return new Promise((resolve, reject) => {
      if (this.failure) return reject(this.failure);
      const listener = {
        reject,
        resolve: (report: Buffer) => {
          if (report.length === 0) return resolve();
          this.waiting.unshift(listener);
          onReport(report);
        },
      };
      this.waiting.push(listener);
    });
  }

  /** Writes a file whose path starts with a variable. Only a later command may rely on its being whole. */
  put(path: `$${string}`, data: Buffer, redirection: '>' | '>>' = '>'): void {
    const file = `${redirection}"${path}"`;
    if (data.length > LONGEST_LINE || !fitsLine(data.toString('latin1')))
      this.sendPacked(`${file} payload`, data);
    else this.run(`printf %s ${quote(data.toString('latin1'))} ${file}`);
  }

  /** Sends a command with its payload, and resolves when the connection has taken it. */
  async feed(command: Bytes, codec: Codec, payload: Buffer): Promise<void> {
    this.write(`${command} ${codec} ${payload.length}\n`);
    const error = await new Promise((resolve) => this.write(payload, resolve));
    // The host's own words say more than a broken pipe.
    if (error) await this.nextAnswer();
  }

  /** Keeps later commands back until `ready` resolves. If it fails, they never run, and the session ends. */
  holdUntil(ready: Promise<unknown>): void {
    const held: Array<() => void> = (this.held = []);
    ready.then(
      () => {
        this.held = undefined;
        for (const write of held) write();
      },
      (error: Error) => {
        this.reasonToEnd = error;
        this.child.stdin.end();
      },
    );
  }

  /** Lets the host finish by itself: waiting for the goodbye would cost a round trip. */
  end(): void {
    this.ending.abort();
    this.child.stdin.end();
    for (const pipe of [this.child.stdout, this.child.stderr]) (pipe as Socket).unref();
    this.child.unref();
  }

  private write(data: Bytes | Buffer, done?: (error?: Error | null) => void): void {
    const write = () => this.child.stdin.write(data, 'latin1', done);
    if (this.held) this.held.push(write);
    else write();
  }

  private sendPacked(command: Bytes, data: Buffer): void {
    const packed = this.compresses && data.length > LONGEST_LINE;
    this.feed(command, packed ? 'gzip' : 'raw', packed ? gzipSync(data, { level: 1 }) : data).catch(() => {});
  }

  private nextAnswer(): Promise<Buffer> {
    const answer = new Promise<Buffer>((resolve, reject) =>
      this.failure ? reject(this.failure) : this.waiting.push({ resolve, reject }),
    );
    return mayGoUnheard(answer);
  }

  private receive(data: Buffer): void {
    const window = Buffer.concat([this.overlap, data]);
    const at = window.indexOf(this.boundary);
    if (at < 0) {
      const settled = Math.max(0, window.length - this.boundary.length);
      this.received.push(window.subarray(0, settled));
      this.overlap = window.subarray(settled);
      return;
    }
    if (this.answers++ === 0) this.stderr = '';
    this.waiting.shift()?.resolve(Buffer.concat([...this.received, window.subarray(0, at)]));
    this.received = [];
    this.overlap = Buffer.alloc(0);
    this.receive(window.subarray(at + this.boundary.length));
  }

  private explain(status: number | null): Error {
    if (this.answers === 0) {
      const stdout = Buffer.concat([...this.received, this.overlap]).subarray(-LONGEST_MESSAGE);
      return new NotStarted(status, printable(this.stderr), printable(stdout.toString()));
    }
    const said = printable(this.stderr).split('\n').slice(-8).join('\n');
    if (said && status !== null && status < 128) return new UserError(said);
    return new CutOff(
      `The session on the host was cut off. The next apply finishes the job.\n${said}`.trim(),
    );
  }

  private fail(error: Error): void {
    this.failure ??= error;
    for (const { reject } of this.waiting.splice(0)) reject(this.failure);
  }
}

/** Of several queued answers, only the first to fail is awaited. */
export function mayGoUnheard<T>(answer: Promise<T>): Promise<T> {
  answer.catch(() => {});
  return answer;
}

/** Without colours and carriage returns. */
function printable(text: string): string {
  return stripVTControlCharacters(text).replaceAll('\r', '').trim();
}

/** Some shells' `read` mangles control characters and broken UTF-8. */
function fitsLine(text: Bytes): boolean {
  return text.length <= LONGEST_LINE && /^[ -~\n]*$/.test(text);
}
