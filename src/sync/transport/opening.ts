import { randomBytes } from 'node:crypto';
import { Bytes } from '../entry';
import { quote } from '../shell';

/** What a session needs to answer its first questions. The other scripts follow on its input. */
const FIRST_SCRIPTS = withoutPadding([
  require('../scripts/session.sh'),
  require('../scripts/open.sh'),
  require('../scripts/survey.sh'),
]);

export const LATER_SCRIPTS = withoutPadding([
  require('../scripts/claim.sh'),
  require('../scripts/inspect.sh'),
  require('../scripts/files.sh'),
  require('../scripts/hooks.sh'),
]);

/** Dropbear accepts no more. */
const LONGEST_COMMAND = 9000;

/** Scripts by name, in the order in which they run. */
export type Questions = Record<string, Bytes>;

/** How a session begins. */
export interface Opening {
  /** The program and its arguments, plain enough for any login shell to pass on, csh and fish included. */
  readonly command: string[];
  /** What it reads first. */
  readonly input: Bytes;
  /** Ends each answer. */
  readonly boundary: string;
  readonly questions: Questions;
}

export function openingOnInput(questions: Questions, sudo: boolean): Opening {
  const { head, tail, boundary } = compose(questions);
  const script = head + tail;
  return {
    command: [...(sudo ? ['sudo', '-n', '-H'] : []), 'sh', '-c', 'read -r line; eval "$line"'],
    input: `script=$(dd bs=${script.length} count=1 iflag=fullblock) && eval "$script"\n${script}`,
    boundary,
    questions,
  };
}

/**
 * sshd takes input only a round trip after it has started the command, so the first questions travel inside
 * the command. Not so under sudo, which would log all of that.
 *
 * A hook's `pgrep -f app` must not find a process that names /srv/app. So the host's shells replace
 * themselves at once, and for the sake of the local ssh, the questions are spelt with escapes.
 */
export function openingOverSsh(questions: Questions, sudo: boolean): Opening {
  if (sudo) return openingOnInput(questions, sudo);
  const { head, tail, boundary } = compose(questions);
  const format =
    asPrintfFormat(head) +
    tail.replace(/(.{1,2})(.?)/gs, (_, two, third) => asPrintfFormat(two) + escaped(third));
  const relaunch = 'OPENING=$(printf "$1"); export OPENING; exec sh -c "$2"';
  const command = ['exec', 'sh', '-c', relaunch, 'sh', format, 'eval "$OPENING"'];
  if (commandLine(command).length >= LONGEST_COMMAND) return openingOnInput(questions, sudo);
  return { command, input: '', boundary, questions };
}

export function commandLine(command: string[]): string {
  return command.map((word) => (/^[\w-]+$/.test(word) ? word : quote(word))).join(' ');
}

export function withMark(question: Bytes): Bytes {
  return `${question}\nmark`;
}

function compose(questions: Questions): { head: Bytes; tail: Bytes; boundary: string } {
  const boundary = `\n${randomBytes(12).toString('hex')}\n`;
  const head = `{\n${FIRST_SCRIPTS}\nboundary='${boundary}'\n${withMark('set_traps')}\n`;
  return { head, tail: [...Object.values(questions).map(withMark), 'take_orders\n}'].join('\n'), boundary };
}

/** Without what csh or fish would act on inside single quotes. */
function asPrintfFormat(script: Bytes): string {
  return script.replace(/[^ -~]|['!%\\]/g, (byte) => (byte === '\n' ? '\\n' : escaped(byte)));
}

function escaped(byte: Bytes): string {
  return byte && `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`;
}

function withoutPadding(scripts: string[]): Bytes {
  return scripts.join('\n').replace(/^\s*(#.*\n\s*)*/gm, '');
}
