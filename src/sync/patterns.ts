import type { Ignore } from 'ignore';
import { Bytes, Entry, Kind, toText } from './entry';

/** Patterns in gitignore syntax. */
export class Patterns {
  private readonly rules?: Ignore;

  constructor(patterns: string[]) {
    if (patterns.length === 0) return;
    const ignore = require('ignore') as typeof import('ignore');
    this.rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns.join('\n'));
  }

  match(path: Bytes, kind: Kind): boolean {
    return this.rules?.ignores(toText(path) + (kind === 'folder' ? '/' : '')) ?? false;
  }

  filter<T extends Pick<Entry, 'path' | 'kind'>>(entries: Iterable<T>): T[] {
    return this.rules ? [...entries].filter(({ path, kind }) => this.match(path, kind)) : [];
  }
}
