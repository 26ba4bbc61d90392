// Compiles the examples in the doc comments, and writes the API reference of each language from .jsii.
import fs from 'node:fs';
import path from 'node:path';
import { Documentation, Language } from 'jsii-docgen';
import { root, run } from './tools.mjs';

const REFERENCES = {
  'API.md': Language.TYPESCRIPT,
  'API.python.md': Language.PYTHON,
  'API.go.md': Language.GO,
};
const GO_EXAMPLE = /(?<=\*Example\*\s+```go\n)[^`]+/g;

// A copy without the README, whose snippets are not the reference's.
const folder = path.join(root, 'dist/.reference');
const assembly = JSON.parse(fs.readFileSync(path.join(root, '.jsii'), 'utf8'));
delete assembly.readme;
fs.rmSync(folder, { recursive: true, force: true });
for (const name of ['package.json', 'lib', 'rosetta']) {
  fs.cpSync(path.join(root, name), path.join(folder, name), { recursive: true });
}
fs.symlinkSync(path.join(root, 'node_modules'), path.join(folder, 'node_modules'), 'junction');
fs.writeFileSync(path.join(folder, '.jsii'), JSON.stringify(assembly));

run('npx', ['jsii-rosetta', 'extract', '--strict', folder]);

const documentation = await Documentation.forProject(folder);
for (const [file, language] of Object.entries(REFERENCES)) {
  const markdown = await documentation.toMarkdown({ language, readme: false });
  fs.writeFileSync(path.join(root, file), markdown.render().replace(GO_EXAMPLE, mendGo));
}
fs.rmSync(folder, { recursive: true });

/** jsii-rosetta's Go leaves out packages' names, the pointers to collections and the calls of getters. */
function mendGo(example) {
  const typeOf = (name) => assembly.types[`${assembly.name}.${name}`];
  const qualified = (name) => `${typeOf(name) ? assembly.targets.go.packageName : 'cdktf'}.${name}`;
  return example
    .replace(/&(\w+)\{/g, (_, name) => `&${qualified(name)}{`)
    .replace(/\[\](\w+)\{(?!\})/g, (_, name) => `&[]${typeOf(name)?.datatype ? '*' : ''}${qualified(name)}{`)
    .replace(/\[\]\*string\{|(?<=\()map\[/g, '&$&')
    .replace(/\.(\w)(\w*)$/gm, (_, first, rest) => `.${first.toUpperCase()}${rest}()`);
}
