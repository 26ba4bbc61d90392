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

/** How a session begins. */
export interface Opening {
  /** The program and its arguments, plain enough for any login shell to pass on, csh and fish included. */
  readonly command: string[];
  /** What it reads first. */
  readonly input: Bytes;
  /** Ends each answer. */
  readonly boundary: string;
  readonly questions: number;
}

/**
 * sshd accepts input only a round trip after it has started the command, so the first questions travel
 * inside the command. Not so under sudo, which would log all of that.
 */
export function planOpening(questions: Bytes[], sudo: boolean): Opening {
  const boundary = `\n${randomBytes(12).toString('hex')}\n`;
  const steps = [FIRST_SCRIPTS, `boundary='${boundary}'`, ...['set_traps', ...questions].map(withMark)];
  const script = `{\n${steps.join('\n')}\nserve\n}`;
  const common = { boundary, questions: questions.length };

  const command = ['sh', '-c', 'eval "$(printf "$1")"', 'groundwork', asPrintfFormat(script)];
  if (!sudo && commandLine(command).length < LONGEST_COMMAND) return { ...common, command, input: '' };
  return {
    ...common,
    command: [...(sudo ? ['sudo', '-n', '-H'] : []), 'sh', '-c', 'read -r line; eval "$line"'],
    input: `script=$(dd bs=${script.length} count=1 iflag=fullblock) && eval "$script"\n${script}`,
  };
}

export function commandLine(command: string[]): string {
  return command.map((word) => (/^[\w-]+$/.test(word) ? word : quote(word))).join(' ');
}

export function withMark(question: Bytes): Bytes {
  return `${question}\nmark`;
}

/** Without what csh or fish would act on inside single quotes. */
function asPrintfFormat(script: Bytes): string {
  return script.replace(/[^ -~]|['!%\\]/g, (byte) =>
    byte === '\n' ? '\\n' : `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`,
  );
}

function withoutPadding(scripts: string[]): Bytes {
  return scripts.join('\n').replace(/^\s*(#.*\n\s*)*/gm, '');
}
