import * as fs from 'node:fs';
import * as path from 'node:path';
import { root } from '../support/tools';

/** Relative to the repository's root. */
export const PAGES = [
  'README.md',
  'CHANGELOG.md',
  ...fs.readdirSync(path.join(root, 'docs')).map((name) => `docs/${name}`),
  ...fs.readdirSync(path.join(root, 'examples')).map((name) => `examples/${name}/README.md`),
];

export function readPage(page: string): string {
  return fs.readFileSync(path.join(root, page), 'utf8');
}

/** The fenced blocks of one language, each with the line of its opening fence. */
export function codeBlocks(page: string, language: string): Array<{ code: string; line: number }> {
  const text = readPage(page);
  return [...text.matchAll(/^ *```(\w*)\n(.*?)^ *```$/gms)]
    .filter(([, given]) => given === language)
    .map(({ 2: code, index }) => ({ code, line: text.slice(0, index).split('\n').length }));
}
