import { Command } from 'commander';

export const varsCommand = new Command('vars');
