import { Command } from 'commander';

export const datastoresCommand = new Command('datastores');
