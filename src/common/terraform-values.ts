import { spawnSync } from 'node:child_process';
import { UserError } from './errors';

/** The console reads no longer line. */
const LONGEST_LINE = 60_000;

/** A line of what the console prints for nested tuples of readable values. It may print warnings too. */
const RESULT_LINE = /^ *(\[|\[?\],?|"[\w+/=]+",?|\([a-z ]+\),?)\r?$/gm;

export interface EngineOptions {
  readonly engine: string;
  /** Such as `-var=name=value`. */
  readonly engineArguments: string[];
}

/** Has the engine evaluate an expression in a stack. Returns nothing if its value is unknown or ephemeral. */
export function evaluateInStack<T>(stackFolder: string, expression: string, options: EngineOptions) {
  return evaluateAll(stackFolder, [readable(expression)], options)[0] as T | undefined;
}

/** Makes the console print the value of an expression in full, even if it is sensitive. */
export function readable(expression: string): string {
  return `nonsensitive(sensitive(base64encode(jsonencode(${expression}))))`;
}

/**
 * Evaluates expressions that are `readable`, or tuples of such at any depth. Each part that is unknown or
 * ephemeral comes back as `undefined`, without taking the others with it.
 */
export function evaluateAll(stackFolder: string, expressions: string[], options: EngineOptions): unknown[] {
  const batches: string[][] = [];
  let length = Infinity;
  for (const expression of expressions) {
    length += expression.length + 1;
    if (length > LONGEST_LINE) {
      batches.push([]);
      length = expression.length;
    }
    batches.at(-1)!.push(expression);
  }
  return batches.flatMap((batch) => askConsole(stackFolder, batch, options));
}

function askConsole(stackFolder: string, expressions: string[], options: EngineOptions): unknown[] {
  const { engine, engineArguments } = options;
  // Without `-state=`, the console reads terraform.tfstate in place of the local backend's own file.
  const args = ['console', '-no-color', '-state=', ...engineArguments];
  const { error, status, stdout, stderr } = spawnSync(engine, args, {
    cwd: stackFolder,
    input: `[${expressions.join(',').replace(/\r?\n/g, ' ')}]\n`,
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  const lines = error || status !== 0 ? null : stdout.match(RESULT_LINE);
  if (!lines) {
    throw new UserError(
      `Its options hold Terraform values, and "${engine} console" could not evaluate them in ${stackFolder}. ` +
        `Run init there first, or name the program with --engine.\n${error?.message ?? stderr.trim()}`,
    );
  }
  const json = lines
    .join('')
    .replace(/\([a-z ]+\)/g, 'null')
    .replace(/,\s*\]/g, ']');
  const values = decode(JSON.parse(json)) as unknown[] | undefined;
  return expressions.map((_, index) => values?.[index]);
}

function decode(printed: unknown): unknown {
  if (Array.isArray(printed)) return printed.map(decode);
  return typeof printed === 'string' ? JSON.parse(Buffer.from(printed, 'base64').toString()) : undefined;
}
