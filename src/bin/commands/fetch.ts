import { Command } from 'commander';

export const fetchCommand = new Command('fetch');
