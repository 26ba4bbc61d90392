import { Bytes } from './entry';

/** Far below any system's limit for one command line. */
const LONGEST_COMMAND = 60_000;
const MOST_WORKERS = 4;
/** Starting a program takes about as long as handling this many bytes of paths. */
const COST_OF_A_PROGRAM = 2000;
const COST_OF_A_WORKER = 20_000;
const COST_OF_READING_A_BYTE = 0.002;

export function quote(word: string): string {
  return `'${word.includes("'") ? word.replaceAll("'", `'\\''`) : word}'`;
}

/** Runs `command` on all of `paths`, which lie under `folder`, in as few processes as will do. */
export function forPaths(...args: Parameters<typeof commandsFor>): string {
  return commandsFor(...args).join('');
}

export function commandsFor(
  command: string,
  paths: Iterable<Bytes>,
  folder: Bytes = '.',
  last = '',
): string[] {
  const commands: string[] = [];
  // Joined at once: a string that grows by += keeps every piece apart, at several times its size.
  let words: string[] = [];
  let length = 0;
  const endLine = () => {
    if (words.length > 0) commands.push(`${command} ${words.join(' ')} ${last}\n`);
    words = [];
    length = 0;
  };
  for (const path of paths) {
    const word = quote(path ? `${folder}/${path}` : folder);
    words.push(word);
    length += word.length + 1;
    if (length > LONGEST_COMMAND) endLine();
  }
  endLine();
  return commands;
}

/** Runs commands whose order does not matter, several at once if there are many. Their outputs do not mix. */
export function inAnyOrder(commands: string[], bytesToRead = 0): string {
  const cost = commands.reduce(
    (sum, { length }) => sum + COST_OF_A_PROGRAM + length,
    bytesToRead * COST_OF_READING_A_BYTE,
  );
  const workers = Math.min(MOST_WORKERS, commands.length, Math.floor(cost / COST_OF_A_WORKER));
  if (workers <= 1) return commands.join('');
  const starts = Array.from({ length: workers }, (_, worker) => {
    const share = commands.filter((_, index) => index % workers === worker);
    const script = share.map((command) => `require_session\n${command}`).join('');
    return `{\n${script}} >"$work/worker${worker}" 3<&- &\nworkers="$workers $!"\n`;
  });
  return `prepare_workers\n${starts.join('')}finish_workers\n`;
}

export function pathsOf(entries: ReadonlyArray<{ path: Bytes }>): Bytes[] {
  return entries.map(({ path }) => path);
}
