import type { Ignore } from 'ignore';
import { Bytes, Kind, toText } from './entry';

/** Patterns in gitignore syntax. */
export class Patterns {
  private readonly rules?: Ignore;

  constructor(patterns: string[]) {
    if (patterns.length === 0) return;
    const ignore = require('ignore') as typeof import('ignore');
    this.rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns.join('\n'));
  }

  /** `otherwise` is the answer for a path that no pattern, plain or negated, speaks of. */
  match(path: Bytes, kind: Kind, otherwise = false): boolean {
    const result = this.rules?.test(toText(path) + (kind === 'folder' ? '/' : ''));
    return result?.ignored || (otherwise && !result?.unignored);
  }
}
