import { errorMessage, UserError } from '../common/errors';

/** Ends a command with a non-zero status. Only our own faults get a stack trace. */
export function reportFailure(error: unknown): void {
  console.error(error instanceof UserError ? `Error: ${error.message}` : error);
  process.exitCode = 1;
}

/** The same for a command that was given `--json`: whoever reads its output gets JSON in any case. */
export function reportFailureAsJson(error: unknown): void {
  console.log(JSON.stringify({ version: 1, error: errorMessage(error) }, null, 2));
  reportFailure(error);
}
