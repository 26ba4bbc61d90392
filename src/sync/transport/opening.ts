import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { Bytes } from '../entry';
import { SCRIPTS } from './scripts';

/** What a host says on its error output if it needs its scripts uncompressed. */
export const CANNOT_UNPACK = 'The scripts could not be unpacked with gzip.';

/** Scripts by name, in the order in which they run. */
export type Questions = Record<string, Bytes>;

/** How a session begins. */
export interface Opening {
  /** What the shell reads first. */
  readonly input: Buffer;
  /** Ends each answer. */
  readonly boundary: string;
  readonly questions: Questions;
}

/**
 * Starts a shell that takes everything else from its input. So no limit on a command's length can be reached,
 * and neither sudo's log nor a process list shows a path. Any login shell passes it on, csh and fish included.
 */
export function shellCommand(sudo: boolean): string[] {
  return [...(sudo ? ['sudo', '-n', '-H'] : []), 'sh', '-c', 'read -r line; eval "$line"'];
}

export function composeOpening(questions: Questions, isPacked: boolean): Opening {
  const boundary = `\n${randomBytes(12).toString('hex')}\n`;
  const answered = ['set_traps', ...Object.values(questions)].map(withMark);
  // In braces, half of a script is a syntax error.
  const lines = ['{', SCRIPTS, `boundary='${boundary}'`, ...answered, 'take_orders', '}'];
  const script = Buffer.from(lines.join('\n'), 'latin1');

  const payload = isPacked ? gzipSync(script) : script;
  const copy = `dd bs=${payload.length} count=1 iflag=fullblock`;
  const load = isPacked
    ? `script=$(${copy} | gzip -dc) || { echo '${CANNOT_UNPACK}' >&2; exit 1; }`
    : `script=$(${copy}) || exit`;
  return { input: Buffer.concat([Buffer.from(`${load}; eval "$script"\n`), payload]), boundary, questions };
}

export function withMark(question: Bytes): Bytes {
  return `${question}\nmark`;
}
