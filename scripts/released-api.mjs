// Compares the compiled API with that of the last release, or records it as released.
// Usage: node scripts/released-api.mjs check|record
import fs from 'node:fs';
import path from 'node:path';
import { root, run } from './tools.mjs';

const RELEASED = path.join(root, 'api/released.json');

const commands = {
  /** Keeps what a comparison needs, with one type to a line. */
  record() {
    const { types, ...assembly } = JSON.parse(fs.readFileSync(path.join(root, '.jsii'), 'utf8'));
    for (const key of ['readme', 'dependencyClosure', 'metadata']) delete assembly[key];
    const withoutProse = (key, value) => {
      if (key === 'docs') return { stability: value.stability, subclassable: value.subclassable };
      return key === 'locationInModule' ? undefined : value;
    };
    const lines = Object.entries(types).map(
      ([name, type]) => `"${name}":${JSON.stringify(type, withoutProse)}`,
    );
    fs.mkdirSync(path.dirname(RELEASED), { recursive: true });
    fs.writeFileSync(
      RELEASED,
      `${JSON.stringify(assembly).slice(0, -1)},"types":{\n${lines.join(',\n')}\n}}\n`,
    );
  },

  check() {
    // jsii-diff wants a package, in a place from which it finds cdktf's types.
    const folder = path.join(root, 'dist/.released');
    const { name, version, dependencies } = JSON.parse(fs.readFileSync(RELEASED, 'utf8'));
    fs.mkdirSync(folder, { recursive: true });
    fs.copyFileSync(RELEASED, path.join(folder, '.jsii'));
    fs.writeFileSync(
      path.join(folder, 'package.json'),
      JSON.stringify({ name, version, dependencies, jsii: {} }),
    );
    run('npx', [
      'jsii-diff',
      folder,
      '.',
      '--keys',
      '--error-on=all',
      '--ignore-file=api/accepted-breaks.txt',
    ]);
  },
};

const command = commands[process.argv[2]];
if (!command) throw new Error('Usage: node scripts/released-api.mjs check|record');
command();
