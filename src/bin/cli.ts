#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { UserError } from '../common/errors';
import { datastoresCommand } from './commands/datastores';
import { diffCommand } from './commands/diff';
import { fetchCommand } from './commands/fetch';
import { findingsCommand } from './commands/findings';
import { lockCommand } from './commands/lock';
import { varsCommand } from './commands/vars';
import { PACKAGE } from './package';
import { reportFailure, reportFailureAsJson } from './report-failure';

const COMMANDS = [diffCommand, findingsCommand, lockCommand, varsCommand, datastoresCommand, fetchCommand];

const program = new Command('groundwork')
  .description(`Tools for apps that use ${PACKAGE.name}`)
  .version(PACKAGE.version);
for (const command of COMMANDS) program.addCommand(command);

if (process.argv.includes('--json')) {
  for (const command of [program, ...COMMANDS]) command.exitOverride().configureOutput({ outputError() {} });
  program.parseAsync().catch((error) => {
    if (!(error instanceof CommanderError)) reportFailureAsJson(error);
    // Help and the version end with an exception too.
    else if (error.exitCode !== 0) reportFailureAsJson(new UserError(error.message.replace(/^error: /, '')));
  });
} else {
  program.parseAsync().catch(reportFailure);
}
