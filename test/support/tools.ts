import * as path from 'node:path';

export const root = path.resolve(__dirname, '../..');
export const toolsFolder = path.join(root, '.tools');

/** Holds hashicorp/local and hashicorp/null, for both engines' registry hosts. */
export const providerMirror = path.join(toolsFolder, 'mirror');

export const toolPath = [path.join(toolsFolder, 'bin'), process.env.PATH, '/usr/sbin'].join(path.delimiter);

export type Engine = 'terraform' | 'tofu';
export const engines: Engine[] = ['terraform', 'tofu'];
