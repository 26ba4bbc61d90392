import * as fs from 'node:fs';
import * as path from 'node:path';

/** The file in a stack's folder that holds its values. Both engines load it unasked, because of its ending. */
export const DELIVERED_VARIABLES_FILE = 'groundwork.auto.tfvars';

/**
 * A synth that runs none of our code cannot remove the values. So this file overrides a local that only a
 * delivering synth puts in the configuration, and the engines refuse the folder once that local is gone.
 */
export const GUARD_FILE = 'groundwork_override.tf';
export const GUARD_LOCAL = 'groundwork_variables_delivered';

export function removeDelivered(folder: string): void {
  for (const name of [DELIVERED_VARIABLES_FILE, GUARD_FILE])
    fs.rmSync(path.join(folder, name), { force: true });
}
