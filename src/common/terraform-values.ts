import { spawnSync } from 'node:child_process';
import { UserError } from './errors';

export interface EngineOptions {
  readonly engine: string;
  /** Such as `-var=name=value`. */
  readonly engineArguments: string[];
}

/** Has the engine evaluate an expression in a stack. Returns nothing if its value is unknown or ephemeral. */
export function evaluateInStack<T>(
  stackFolder: string,
  expression: string,
  { engine, engineArguments }: EngineOptions,
): T | undefined {
  const { error, status, stdout, stderr } = spawnSync(engine, ['console', '-no-color', ...engineArguments], {
    cwd: stackFolder,
    input: `nonsensitive(sensitive(base64encode(jsonencode(${expression}))))\n`,
    encoding: 'utf8',
  });
  if (error || status !== 0) {
    throw new UserError(
      `Its options hold Terraform values, and "${engine} console" could not evaluate them in ${stackFolder}. ` +
        `Run init there first, or name the program with --engine.\n${error?.message ?? stderr.trim()}`,
    );
  }
  const encoded = /^"([\w+/=]+)"\r?$/m.exec(stdout)?.[1];
  return encoded ? JSON.parse(Buffer.from(encoded, 'base64').toString()) : undefined;
}
