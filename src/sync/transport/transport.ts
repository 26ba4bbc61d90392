import { UserError } from '../../common/errors';
import { Questions } from './opening';
import { NotStarted, Session } from './session';

/** A way to get a shell on the target. */
export interface Transport {
  /** The target as messages name it. */
  readonly name: string;
  /** Whether data crosses a network, and so may be worth compressing. */
  readonly isRemote: boolean;
  /** How many sessions may upload at once. */
  readonly streams: number;
  /** The questions are asked with the least delay. */
  start(questions?: Questions): Promise<Session>;
  /** Waits if another try may succeed, and otherwise throws the reason. */
  recover(failure: NotStarted): Promise<void>;
  close(): void;
}

/** The machine that we knew is not there: nothing answers at its address, or another machine does. */
export class HostGone extends UserError {}

export function shellFailure(name: string, { stdout, stderr, status }: NotStarted): UserError {
  const remedy = stderr.includes('sudo')
    ? '\n"sudo" must be installed, allow any command, and work without a password or a terminal.'
    : '';
  const said = `${stdout}\n${stderr}`.trim();
  return new UserError(`No shell could be started on ${name} (status ${status}).\n${said}${remedy}`);
}

/** Calls `use` with a new session, and again with another for as long as the host is not up yet. */
export async function withSession<T>(
  transport: Transport,
  questions: Questions,
  use: (session: Session) => Promise<T>,
): Promise<T> {
  for (;;) {
    const session = await transport.start(questions);
    try {
      return await use(session);
    } catch (error) {
      if (!(error instanceof NotStarted)) throw error;
      await transport.recover(error);
    } finally {
      session.end();
    }
  }
}
