#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { UserError } from '../common/errors';
import { PACKAGE } from './package';
import { reportFailure, reportFailureAsJson } from './report-failure';

/** Each is loaded when it is asked for: starting the HTTP client takes longer than most of them run. */
const COMMANDS: Record<string, () => Command> = {
  diff: () => (require('./commands/diff') as typeof import('./commands/diff')).diffCommand,
  findings: () => (require('./commands/findings') as typeof import('./commands/findings')).findingsCommand,
  lock: () => (require('./commands/lock') as typeof import('./commands/lock')).lockCommand,
  vars: () => (require('./commands/vars') as typeof import('./commands/vars')).varsCommand,
  datastores: () =>
    (require('./commands/datastores') as typeof import('./commands/datastores')).datastoresCommand,
  fetch: () => (require('./commands/fetch') as typeof import('./commands/fetch')).fetchCommand,
};

const [, , asked = ''] = process.argv;
const printsJson = process.argv.some(
  (word, index) =>
    ['--json', '--format=json'].includes(word) || (word === 'json' && process.argv[index - 1] === '--format'),
);

async function main(): Promise<void> {
  const program = new Command('groundwork')
    .description(`Tools for apps that use ${PACKAGE.name}`)
    .version(PACKAGE.version);
  // Help, and the suggestion for a misspelt command, need them all.
  const names = Object.hasOwn(COMMANDS, asked) ? [asked] : Object.keys(COMMANDS);
  for (const name of names) program.addCommand(COMMANDS[name]!());
  if (printsJson) {
    for (const command of [program, ...program.commands])
      command.exitOverride().configureOutput({ outputError() {} });
  }
  await program.parseAsync();
}

main().catch((error) => {
  if (!printsJson) reportFailure(error);
  else if (!(error instanceof CommanderError)) reportFailureAsJson(error);
  // Help and the version end with an exception too.
  else if (error.exitCode !== 0) reportFailureAsJson(new UserError(error.message.replace(/^error: /, '')));
});
