import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from './errors';

/** The folders of the named stacks of a synthesized app, or of all its stacks. */
export function stackFolders(outdir: string, stackNames: string[]): string[] {
  const manifestFile = path.join(outdir, 'manifest.json');
  if (!fs.existsSync(manifestFile)) {
    throw new UserError(
      `${outdir} holds no synthesized app. Run synth first, or give its folder with --output.`,
    );
  }
  const stacks: Record<string, { workingDirectory: string }> = JSON.parse(
    fs.readFileSync(manifestFile, 'utf8'),
  ).stacks;
  return (stackNames.length > 0 ? stackNames : Object.keys(stacks)).map((name) => {
    const stack = stacks[name];
    if (!stack)
      throw new UserError(`There is no stack "${name}". The app has: ${Object.keys(stacks).join(', ')}.`);
    return path.resolve(outdir, stack.workingDirectory);
  });
}

/** The files that synth has staged in a stack's folder under names that start with `prefix`. */
export function stagedFiles(stackFolder: string, prefix: string): string[] {
  const folder = path.join(stackFolder, 'groundwork');
  const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  return names.filter((name) => name.startsWith(prefix)).map((name) => path.join(folder, name));
}
