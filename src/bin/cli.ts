#!/usr/bin/env node
import { Command } from 'commander';
import { reportFailure } from './report-failure';

const COMMANDS: Record<string, () => Command> = {
  lock: () => (require('./commands/lock') as typeof import('./commands/lock')).lockCommand,
  vars: () => (require('./commands/vars') as typeof import('./commands/vars')).varsCommand,
  datastores: () =>
    (require('./commands/datastores') as typeof import('./commands/datastores')).datastoresCommand,
  fetch: () => (require('./commands/fetch') as typeof import('./commands/fetch')).fetchCommand,
};

const program = new Command('groundwork').description('Tools for apps that use cdktf-groundwork');
// Only help, and the suggestion for a misspelt command, need them all loaded.
const asked = Object.keys(COMMANDS).filter((name) => name === process.argv[2]);
for (const name of asked.length > 0 ? asked : Object.keys(COMMANDS)) program.addCommand(COMMANDS[name]!());
program.parseAsync().catch(reportFailure);
