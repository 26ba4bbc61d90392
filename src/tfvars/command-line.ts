import * as path from 'node:path';
import { UserError } from '../common/errors';
import { Assignment, TextAssignment, VariableFiles } from './variable-file';

type Variables = Record<string, string | undefined>;

/** A `-var` or a `-var-file`. */
export type Argument = TextAssignment | { file: string };

export function environmentAssignments(env: Variables): TextAssignment[] {
  return Object.entries(env)
    .filter(([origin]) => origin.startsWith('TF_VAR_'))
    .map(([origin, text = '']) => ({ name: origin.slice('TF_VAR_'.length), origin, text }));
}

export function flagAssignment(pair: string, origin: string): TextAssignment {
  const equals = pair.indexOf('=');
  if (equals < 1) throw new UserError(`${origin} takes NAME=VALUE.`);
  return { name: pair.slice(0, equals), origin, text: pair.slice(equals + 1) };
}

/** What `TF_CLI_ARGS` adds to a Terraform command that runs in `folder`, weakest first. */
export function implicitArguments(env: Variables, command: string, folder: string): Argument[] {
  return [`TF_CLI_ARGS_${command}`, 'TF_CLI_ARGS'].flatMap((variable) => {
    const words = shellWords(env[variable] ?? '');
    const found: Argument[] = [];
    while (words.length > 0) {
      const [, flag, attached] = /^--?(var|var-file)(?:=(.*))?$/s.exec(words.shift()!) ?? [];
      if (!flag) continue;
      const operand = attached ?? words.shift() ?? '';
      found.push(
        flag === 'var'
          ? flagAssignment(operand, `-var in ${variable}`)
          : { file: path.resolve(folder, operand) },
      );
    }
    return found;
  });
}

export function argumentAssignments(args: Argument[], files: VariableFiles): Assignment[] {
  return args.flatMap((argument): Assignment[] =>
    'file' in argument ? files.read(argument.file).assignments : [argument],
  );
}

/** Honours quotes and backslashes, and expands nothing. */
function shellWords(line: string): string[] {
  const unescaped = (text: string) => text.replace(/\\(.)/gs, '$1');
  return (line.match(/(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\])+/gs) ?? []).map((word) =>
    word.replace(
      /'([^']*)'|"((?:\\.|[^"\\])*)"|\\./gs,
      (piece, single?: string, double?: string) => single ?? unescaped(double ?? piece),
    ),
  );
}
