import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';

/** Go's imports and the manual spell the repository's address out. When it changes, this rewrites them. */
export function moveAddresses(repository: string): void {
  const { url } = JSON.parse(fs.readFileSync('package.json', 'utf8')).repository;
  const previous = url.replace(/^https:\/\/|\.git$/g, '');
  if (previous === repository) return;
  const cdktnModule = (address: string) => `${path.posix.dirname(address)}/cdktn-groundwork-go`;
  const listed = execFileSync('git', ['ls-files', '*.md', '*.go', '*/go.mod'], { encoding: 'utf8' });
  for (const file of listed.trim().split('\n')) {
    const text = fs.readFileSync(file, 'utf8');
    const moved = text
      .split(previous)
      .join(repository)
      .split(cdktnModule(previous))
      .join(cdktnModule(repository));
    if (moved !== text) fs.writeFileSync(file, moved);
  }
}
