import * as fs from 'node:fs';

/** Every entry below `root`, as `mode content`, `mode/` or `-> target`. Names are bytes, shown as Latin-1. */
export function readTree(root: string, prefix = ''): Record<string, string> {
  const tree: Record<string, string> = Object.create(null);
  const local = (path: string) => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')]);
  for (const name of fs.readdirSync(local(prefix), 'latin1')) {
    const path = prefix + name;
    const stat = fs.lstatSync(local(path));
    const mode = (stat.mode & 0o7777).toString(8);
    if (stat.isSymbolicLink()) tree[path] = `-> ${fs.readlinkSync(local(path), 'latin1')}`;
    else if (stat.isFile()) tree[path] = `${mode} ${summarize(fs.readFileSync(local(path)))}`;
    else Object.assign(tree, { [path]: `${mode}/` }, readTree(root, `${path}/`));
  }
  return tree;
}

function summarize(bytes: Buffer): string {
  return bytes.length < 200 ? bytes.toString('latin1') : require('node:crypto').hash('sha256', bytes);
}

/** Seeded bytes that do not compress. */
export function noise(size: number, seed = 0): Buffer {
  const cipher = require('node:crypto').createCipheriv(
    'aes-128-ctr',
    Buffer.alloc(16, seed),
    Buffer.alloc(16),
  );
  return cipher.update(Buffer.alloc(size));
}
