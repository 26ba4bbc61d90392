// Build steps around jsii. Usage: node scripts/build.mjs [grammar] [transpile] [bundles]
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import * as esbuild from 'esbuild';

/** The working folder may be a copy of the project that has no scripts. */
const launcher = (name) => fileURLToPath(new URL(`launchers/${name}`, import.meta.url));

const steps = {
  async grammar() {
    const { default: peggy } = await import('peggy');
    for (const file of sourceFiles('.peggy')) {
      const parser = peggy.generate(fs.readFileSync(file, 'utf8'), { output: 'source', format: 'commonjs' });
      const generated = file.replace(/\.peggy$/, '.generated.js');
      for (const target of [generated, path.join('lib', path.relative('src', generated))]) {
        fs.mkdirSync(path.dirname(target), { recursive: true });
        fs.writeFileSync(target, parser);
      }
    }
  },

  transpile: () =>
    esbuild.build({
      entryPoints: sourceFiles('.ts').filter((file) => !file.endsWith('.d.ts')),
      outbase: 'src',
      outdir: 'lib',
      platform: 'node',
      format: 'cjs',
      target: 'node20',
    }),

  bundles: () => Promise.all([bundlePrograms(), packLibrary()]),
};

/** It is most of the code, and Node would parse it at every start of a program that rarely needs it. */
const undiciApart = {
  name: 'undici-apart',
  setup: (build) => build.onResolve({ filter: /^undici$/ }, () => ({ path: './undici.cjs', external: true })),
};

/** `.cjs`, because the runner is staged inside users' projects, which may be ES modules. */
async function bundlePrograms() {
  const { metafile } = await esbuild.build({
    entryPoints: {
      runner: 'src/bin/runner.ts',
      cli: 'src/bin/cli.ts',
      undici: launcher('undici.js'),
    },
    plugins: [undiciApart],
    outdir: 'lib',
    outExtension: { '.js': '.cjs' },
    bundle: true,
    metafile: true,
    platform: 'node',
    target: 'node20',
    loader: { '.sh': 'text' },
  });
  const packages = Object.keys(metafile.inputs).map(
    (file) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0],
  );
  const notices = [...new Set(packages.filter(Boolean))].map((folder) => {
    const licence = fs.readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    return `${folder.split('node_modules/').at(-1)}\n\n${fs.readFileSync(path.join(folder, licence), 'utf8')}`;
  });
  fs.writeFileSync('lib/THIRD-PARTY-LICENSES', notices.sort().join('\n\n'));
}

/** Writes lib/main.js, the pack of all modules' sources, and the JSON that locates each module and export. */
async function packLibrary() {
  const { peerDependencies } = JSON.parse(fs.readFileSync('package.json', 'utf8'));
  const { metafile } = await esbuild.build({
    entryPoints: ['lib/index.js'],
    external: Object.keys(peerDependencies),
    bundle: true,
    metafile: true,
    platform: 'node',
    preserveSymlinks: true,
    write: false,
  });
  const [table, sources] = [{}, []];
  let end = 0;
  for (const [name, input] of Object.entries(metafile.inputs)) {
    if (!/\.c?js$/.test(name) || input.format === 'esm') throw new Error(`${name} is not CommonJS.`);
    const imports = input.imports.filter((each) => !each.external).map((each) => [each.original, each.path]);
    const source = fs.readFileSync(name);
    sources.push(source);
    table[name] = { start: end, end: (end += source.length), imports: Object.fromEntries(imports) };
  }
  const require = createRequire(import.meta.url);
  const features = Object.fromEntries(
    Object.values(table['lib/index.js'].imports).flatMap((feature) =>
      Object.keys(require(path.resolve(feature))).map((name) => [name, feature]),
    ),
  );
  fs.writeFileSync('lib/main.json', JSON.stringify({ table, features }));
  fs.writeFileSync('lib/main.pack', Buffer.concat(sources));

  // Node finds the names that an ES module may import by reading the source.
  const names = Object.keys(features).join(', ');
  const loader = fs.readFileSync(launcher('main.js'), 'utf8');
  fs.writeFileSync('lib/main.js', `${loader}\n0 && (module.exports = { ${names} });\n`);
}

function sourceFiles(extension) {
  return fs
    .readdirSync('src', { recursive: true })
    .filter((name) => name.endsWith(extension))
    .map((name) => path.join('src', name));
}

for (const name of process.argv.slice(2)) await steps[name]();
