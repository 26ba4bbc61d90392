import { Bytes, displayName } from './entry';

let hidden: string[] = [];
let write = console.log;

/** Keeps these texts out of the log, whole and by line, and the values of their `NAME=value` lines. */
export function hide(secrets: string[]): void {
  const pieces = secrets
    .flatMap((secret) => [secret, ...secret.split('\n')])
    .flatMap((line) => [line, /^[^=:]*[=:]\s*["']?(.*?)["']?\s*$/.exec(line)?.[1] ?? ''])
    .map((piece) => piece.trim());
  // Shorter pieces would blank out ordinary words and numbers.
  const wanted = [...secrets.filter((secret) => secret.length >= 3), ...pieces.filter((p) => p.length >= 6)];
  hidden = [...new Set([...hidden, ...wanted])].sort((a, b) => b.length - a.length);
}

/** A text whose beginning `isCut` may start in the middle of a secret. */
export function redact(text: string, isCut = false): string {
  const blanked = hidden.reduce((rest, secret) => rest.replaceAll(secret, '(hidden)'), text);
  return isCut ? blanked.slice(hidden[0]?.length) : blanked;
}

export function log(message: string): void {
  write(message);
}

/** For a command whose standard output is a report. */
export function logToErrorOutput(): void {
  write = console.error;
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}

export function someNames(paths: Bytes[], most = 5): string {
  const more = paths.length > most ? ` and ${paths.length - most} more` : '';
  return paths.slice(0, most).map(displayName).join(', ') + more;
}
