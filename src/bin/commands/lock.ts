import { Command } from 'commander';

export const lockCommand = new Command('lock');
