import * as fs from 'node:fs';
import * as path from 'node:path';
import { defineRule, finding, RuleFinding } from '../../common/finding';
import { ancestorsOf, Bytes, displayName, parentOf, toBytes, toLocalPath, toText } from '../entry';
import { linkTarget, Scanned, Source } from './scan';

const DANGLING_LINK = defineRule({
  id: 'sync-dangling-link',
  severity: 'warning',
  summary:
    'A link in a source points at something that is not synced. Links stay links, so it will dangle on the host.',
});

/** Beyond this, they have one cause, such as a package manager's store outside the source. */
const MOST_FINDINGS = 10;

/** `besideSource` has the other paths that the destination gets. One that ends with a slash may hold anything. */
export function checkLinks(
  source: Source,
  scanned: Scanned[],
  besideSource: string[],
  destination: string,
): RuleFinding[] {
  const links = scanned.filter(({ kind }) => kind === 'link');
  if (links.length === 0) return [];
  const others = besideSource.map(toBytes);
  const synced = new Set(['.', ...scanned.map(({ path }) => path), ...others, ...ancestorsOf(others)]);
  // What lies beyond another link is judged with that one.
  const gateways = new Set([
    ...links.map(({ path }) => path),
    ...others.map((other) => other.replace(/\/$/, '')),
  ]);
  const localFolders = [process.cwd(), path.resolve(source.path)];

  const problemOf = (link: Bytes, target: Bytes): string | undefined => {
    if (target.startsWith('/')) {
      const isUnder = (folder: string) => `${toText(target)}/`.startsWith(`${folder}/`);
      return localFolders.some(isUnder) && !isUnder(destination) ? 'a path of this machine' : undefined;
    }
    const resolved = path.posix.join(parentOf(link), target).replace(/\/$/, '');
    if (synced.has(resolved) || [...ancestorsOf([resolved])].some((up) => gateways.has(up))) return undefined;
    const existsHere = fs.existsSync(toLocalPath(source.localPathOf(link)));
    if (resolved.split('/')[0] !== '..') return existsHere ? 'which is excluded' : 'which does not exist';
    // One that leads nowhere on this machine was made for the host.
    return existsHere ? 'which is outside the source' : undefined;
  };

  return links
    .flatMap(({ path: link }) => {
      const target = linkTarget(source, link);
      const problem = problemOf(link, target);
      if (!problem) return [];
      return finding(DANGLING_LINK, {
        subject: displayName(link),
        message:
          `In source "${source.path}", the link ${displayName(link)} points at ${displayName(target)}, ${problem}. ` +
          'It will dangle on the host.',
        remedy: 'Replace it with a copy, or exclude it. If the host has its target, suppress this finding.',
      });
    })
    .slice(0, MOST_FINDINGS);
}
