/** A failure that the user can mend. Its message says how, so it is shown without a stack trace. */
export class UserError extends Error {}

/** The `code` of a system error, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function errorMessage(error: unknown): string {
  return (error as Error | undefined)?.message ?? String(error);
}
