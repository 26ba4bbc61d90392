import ignore, { Ignore } from 'ignore';
import { Bytes, Entry, Kind, toText } from './entry';

/** Patterns in gitignore syntax. An accented letter matches whether it is composed or, as macOS may store it, not. */
export class Patterns {
  private readonly rules?: Ignore;

  constructor(patterns: string[]) {
    if (patterns.length === 0) return;
    this.rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns.join('\n').normalize());
  }

  match(path: Bytes, kind: Kind): boolean {
    return this.rules?.ignores(toText(path).normalize() + (kind === 'folder' ? '/' : '')) ?? false;
  }

  filter<T extends Pick<Entry, 'path' | 'kind'>>(entries: Iterable<T>): T[] {
    return this.rules ? [...entries].filter(({ path, kind }) => this.match(path, kind)) : [];
  }
}
