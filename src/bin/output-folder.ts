import * as fs from 'node:fs';
import * as path from 'node:path';
import { errorMessage, UserError } from '../common/errors';

/** Where synth writes, as an absolute path: the folder of `--output`, or else the one that cdktf.json names. */
export function outputFolder(option: string | undefined): string {
  return path.resolve(option ?? configuredFolder() ?? 'cdktf.out');
}

function configuredFolder(): string | undefined {
  if (!fs.existsSync('cdktf.json')) return undefined;
  try {
    return JSON.parse(new TextDecoder().decode(fs.readFileSync('cdktf.json'))).output;
  } catch (error) {
    throw new UserError(`Cannot read cdktf.json: ${errorMessage(error)}`);
  }
}
