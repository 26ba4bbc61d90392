import { UserError } from '../common/errors';

/** Ends a command with a non-zero status. Only our own faults get a stack trace. */
export function reportFailure(error: unknown): void {
  console.error(error instanceof UserError ? `Error: ${error.message}` : error);
  process.exitCode = 1;
}
