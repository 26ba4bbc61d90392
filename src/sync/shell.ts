import { Bytes, quickHash } from './entry';

/** Far below any system's limit for one command line. */
const LONGEST_COMMAND = 60_000;
const PATHS_FOR_ONE_PROCESS = 2000;

export function quote(word: string): string {
  return `'${word.includes("'") ? word.replaceAll("'", `'\\''`) : word}'`;
}

/** Runs `command` on all of `paths`, which lie under `folder`, in as few processes as will do. */
export function forPaths(command: string, paths: Iterable<Bytes>, folder: Bytes = '.', last = ''): string {
  let [script, line] = ['', ''];
  const endLine = () => {
    if (line) script += `${command}${line} ${last}\n`;
    line = '';
  };
  for (const path of paths) {
    line += ` ${quote(path ? `${folder}/${path}` : folder)}`;
    if (line.length > LONGEST_COMMAND) endLine();
  }
  endLine();
  return script;
}

export function pathsOf(entries: ReadonlyArray<{ path: Bytes }>): Bytes[] {
  return entries.map(({ path }) => path);
}

/** Divides a long list between two processes. A path stays in its share as others come and go. */
export function sharesOf(paths: Bytes[]): [Bytes[], Bytes[]] {
  if (paths.length <= PATHS_FOR_ONE_PROCESS) return [paths, []];
  const shares: [Bytes[], Bytes[]] = [[], []];
  for (const path of paths) shares[(quickHash(path) >>> 8) % 2]!.push(path);
  return shares;
}
