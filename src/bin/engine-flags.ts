import * as path from 'node:path';
import { Command } from 'commander';
import { EngineOptions } from '../common/terraform-values';

/** What a command takes that has the engine evaluate tokens. */
export interface EngineFlags {
  readonly engine: string;
  readonly var?: string[];
  readonly varFile?: string[];
}

export function withEngineFlags(command: Command): Command {
  const collect = (value: string, earlier: string[] = []) => [...earlier, value];
  const usualEngine = process.env.TERRAFORM_BINARY_NAME || 'terraform';
  return command
    .option('--engine <program>', 'evaluates options that are tokens', usualEngine)
    .option('--var <name=value>', 'a variable for the engine; may be repeated', collect)
    .option('--var-file <file>', 'a file of variables for the engine; may be repeated', collect);
}

/** The engine runs in a stack's folder, so paths are made absolute. */
export function engineOptionsOf(flags: EngineFlags): EngineOptions {
  return {
    engine: path.basename(flags.engine) === flags.engine ? flags.engine : path.resolve(flags.engine),
    engineArguments: [
      ...(flags.var ?? []).map((assignment) => `-var=${assignment}`),
      ...(flags.varFile ?? []).map((file) => `-var-file=${path.resolve(file)}`),
    ],
  };
}
