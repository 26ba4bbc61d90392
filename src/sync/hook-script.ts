import { randomBytes } from 'node:crypto';
import { UserError } from '../common/errors';
import { Bytes } from './entry';
import { Hook } from './job';
import { log, redact } from './log';
import { Session } from './transport/session';

const OUTPUT_LIMIT = 32 << 10;

/** A user's command failed, while the session is sound. */
export class HookFailure extends UserError {}

/** Turns hooks into shell code for the host, and logs what the host reports as it runs them. */
export class HookScript {
  /** Describes the hook that failed last. */
  failure?: string;

  private readonly known: Array<{ phase: string; hook: Hook }> = [];
  private readonly endOfOutput = randomBytes(12).toString('hex');

  /** `folder` is a shell word. It is entered anew for each hook. */
  constructor(
    private readonly session: Session,
    private readonly folder: Bytes = '"$destination"',
  ) {
    session.run(`end_of_output=${this.endOfOutput} changed_list=changed`);
  }

  /** Sends the hooks, and returns a condition that runs them in order and stops at the first failure. */
  condition(phase: string, hooks: Hook[]): Bytes {
    const calls = hooks.map(
      (hook) =>
        `run_hook ${this.numberOf(phase, hook)} ${this.folder} ${hook.timeoutSeconds} ${OUTPUT_LIMIT}`,
    );
    return calls.join(' && ') || ':';
  }

  /** Runs a command that holds such conditions. Events other than a hook's start and end go to `onEvent`. */
  follow(command: Bytes, onEvent?: (name: string, detail: string) => void): Promise<void> {
    return this.session.follow(`patiently ${command}`, (report) => {
      const [heading = '', name = '', number] =
        /^(\w+) ?(?:(\d+)(?: |$))?/.exec(report.toString('latin1')) ?? [];
      const detail = report.subarray(heading.length);
      if (name === 'started') this.logStart(Number(number));
      else if (name === 'ended') this.logEnd(Number(number), detail);
      else onEvent?.(name, report.toString('utf8', name.length + 1));
    });
  }

  /** Runs hooks, and throws at the first failure. */
  async run(phase: string, hooks: Hook[]): Promise<void> {
    if (hooks.length === 0) return;
    this.failure = undefined;
    this.session.run(`run_hooks() { ${this.condition(phase, hooks)} || :; }`);
    await this.follow('run_hooks');
    if (this.failure) throw new HookFailure(this.failure);
  }

  private numberOf(phase: string, hook: Hook): number {
    const number = this.known.findIndex((each) => each.hook === hook);
    if (number >= 0) return number;
    this.session.put(`$work/hook${this.known.length}`, Buffer.from(`${hook.command}\n`));
    return this.known.push({ phase, hook }) - 1;
  }

  private logStart(number: number): void {
    const { phase, hook } = this.known[number]!;
    log(`${phase}: ${redact(hook.command)}`);
  }

  /** The outcome is the status, a newline, the end of the output, and a dot. */
  private logEnd(number: number, outcome: Buffer): void {
    const { phase, hook } = this.known[number]!;
    const [status = ''] = outcome.toString('latin1', 0, 8).split('\n');
    const tail = outcome.subarray(status.length + 1, -1);
    const [text = ''] = tail.toString().split(this.endOfOutput);
    const output = redact(text, tail.length >= OUTPUT_LIMIT).trimEnd();
    if (status === '0') {
      if (output) log(output);
      return;
    }
    const ending =
      status === 'late' ? `did not finish within ${hook.timeoutSeconds} s` : `failed with status ${status}`;
    this.failure = `${phase} command ${ending}: ${redact(hook.command)}\n${output}`.trimEnd();
  }
}
