#!/usr/bin/env node
import { Command } from 'commander';
import { datastoresCommand } from './commands/datastores';
import { fetchCommand } from './commands/fetch';
import { lockCommand } from './commands/lock';
import { varsCommand } from './commands/vars';
import { reportFailure } from './report-failure';

new Command('groundwork')
  .description('Tools for apps that use cdktf-groundwork')
  .addCommand(lockCommand)
  .addCommand(varsCommand)
  .addCommand(datastoresCommand)
  .addCommand(fetchCommand)
  .parseAsync()
  .catch(reportFailure);
