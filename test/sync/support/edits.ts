import * as fs from 'node:fs';
import * as path from 'node:path';
import fc from 'fast-check';

const somePath = fc
  .array(fc.constantFrom('a', 'b', '-c d', "e'\n"), { minLength: 1, maxLength: 3 })
  .map((names) => names.join('/'));
export const edit = fc.record({
  action: fc.constantFrom('write', 'write', 'write', 'folder', 'link', 'remove', 'chmod'),
  side: fc.constantFrom('source', 'source', 'source', 'host', 'foreign'),
  at: somePath,
  text: fc.constantFrom('', 'one', 'two', 'longer'),
});

/** Makes the parents real folders first, so that no edit follows a link. */
export function perform(root: string, { action, at, text }) {
  const names = at.split('/');
  for (let depth = 1; depth < names.length; depth++) {
    const folder = path.join(root, ...names.slice(0, depth));
    if (fs.lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
    fs.rmSync(folder, { force: true });
    fs.mkdirSync(folder);
  }
  const file = path.join(root, at);
  const isFile = fs.lstatSync(file, { throwIfNoEntry: false })?.isFile();
  if (action === 'chmod') return isFile && fs.chmodSync(file, text === 'one' ? 0o700 : 0o640);
  if (action !== 'write' || !isFile) fs.rmSync(file, { recursive: true, force: true });
  if (action === 'write') fs.writeFileSync(file, text);
  if (action === 'folder') fs.mkdirSync(file);
  if (action === 'link') fs.symlinkSync(text === 'one' ? 'a' : '..', file);
}
