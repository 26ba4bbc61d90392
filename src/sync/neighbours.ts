import * as fs from 'node:fs';
import { Bytes } from './entry';
import { stalePlan } from './job';

/**
 * What the app's other constructs put inside a destination, by its relative paths. The host may not know of
 * them: they may be synced later in the same apply, or by another user.
 */
export interface Neighbours {
  /** Also the folders that a construct has wholly to itself. */
  readonly files: Bytes[];
  readonly folders: Bytes[];
}

export function readNeighbours(file: string | undefined): Neighbours {
  if (file === undefined) return { files: [], folders: [] };
  if (!fs.existsSync(file)) throw stalePlan();
  return JSON.parse(fs.readFileSync(file, 'utf8')) as Neighbours;
}
