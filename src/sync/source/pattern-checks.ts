import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from '../../common/errors';
import { defineRule, finding, RuleFinding } from '../../common/finding';
import { toBytes, toLocalPath } from '../entry';
import { Patterns } from '../patterns';
import { NO_SOURCE, Scanned, Source } from './scan';

const UNMATCHED = defineRule({
  id: 'sync-pattern-unmatched',
  severity: 'warning',
  summary:
    'A pattern in `permissions`, `onPathChange`, `inPlace` or `showDiff` matches nothing that is synced.',
});

/** By the names of their options. */
type PatternLists = Record<string, string[]>;

/** Refuses patterns such as `site/.env` for the source `site`, or `/srv/site/.env` for that destination. */
export function refuseMisplacedPatterns(
  lists: PatternLists,
  source: Source,
  destination: string,
  generatedPaths: string[],
): void {
  const ofSource = source === NO_SOURCE ? [] : endingsOf(path.resolve(source.path));
  // The longest first, so that the corrected pattern loses all of it.
  const prefixes = [`${destination.slice(1)}/`, ...ofSource].sort((a, b) => b.length - a.length);
  const exists = (prefix: string) =>
    generatedPaths.some((generated) => generated.startsWith(prefix)) ||
    (source !== NO_SOURCE && fs.existsSync(toLocalPath(source.localPathOf(toBytes(prefix)))));

  for (const [option, list] of Object.entries(lists)) {
    for (const pattern of list.flatMap((text) => text.split(/\r?\n/))) {
      const body = pattern.replace(/^!?\/?/, '');
      const prefix = prefixes.find((each) => body.startsWith(each) && body !== each);
      if (prefix === undefined || exists(prefix)) continue;
      const negation = pattern.startsWith('!') ? '!' : '';
      throw new UserError(
        `The pattern "${pattern}" in ${option} matches nothing, because patterns start inside the synced ` +
          `folder. Write "${negation}/${body.slice(prefix.length)}", or "${negation}**/${body}" if it is meant.`,
      );
    }
  }
}

/** `otherPaths` are those that the sync affects beside the source's. A folder's ends with a slash. */
export function checkPatternsMatch(
  lists: PatternLists,
  scanned: Scanned[],
  otherPaths: string[],
): RuleFinding[] {
  return Object.entries(lists).flatMap(([option, list]) =>
    list.flatMap((pattern) => {
      // In a list it takes something back. A permission rule has nothing to take back from.
      if (pattern.startsWith('!') && option !== 'permissions') return [];
      const patterns = new Patterns([pattern]);
      if (scanned.some(({ path, kind }) => patterns.match(path, kind))) return [];
      if (otherPaths.some((other) => patterns.match(toBytes(other.replace(/^\//, '')), 'file'))) return [];
      return finding(UNMATCHED, {
        subject: pattern,
        message: `The pattern "${pattern}" in ${option} matches nothing that is synced.`,
        remedy:
          'Correct or remove it. Patterns start inside the source, use "/" between names, and mind case.',
      });
    }),
  );
}

/** For `/srv/site`, they are `srv/site/` and `site/`. */
function endingsOf(folder: string): string[] {
  const names = folder.split(/[\\/]/).filter(Boolean);
  return names.map((_, start) => `${names.slice(start).join('/')}/`);
}
