// Build steps around jsii. Usage: node scripts/build.mjs [clean] [grammar] [transpile] [bundles]
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import * as esbuild from 'esbuild';

const steps = {
  /** A module that has moved would otherwise stay, and could hide its successor. */
  clean: () => fs.rmSync('lib', { recursive: true, force: true }),

  async grammar() {
    const { default: peggy } = await import('peggy');
    for (const file of sourceFiles('.peggy')) {
      const parser = peggy.generate(fs.readFileSync(file, 'utf8'), { output: 'source', format: 'commonjs' });
      writeGenerated(file.replace(/\.peggy$/, '.generated.js'), parser);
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

  /** The library holds what it starts as text, so that it comes along when an app is bundled. */
  async bundles() {
    const hasher = await bundle('src/bin/hash-packages.ts', { format: 'iife', globalName: 'program' });
    // The command's bundle holds this one.
    writeGenerated('src/locks/hash-packages.generated.js', asModule(hasher.text));
    const runner = await bundle('src/bin/runner.ts', apart('undici'));
    const cli = await bundle('src/bin/cli.ts', apart('undici', 'openpgp'));
    // It is larger than the runner, and Node would parse it at each of the many starts that download nothing.
    const undici = await bundle('undici');
    writeGenerated('src/constructs/runner/runner.generated.js', asModule(runner.text));
    writeGenerated('src/constructs/runner/undici.generated.js', asModule(undici.text));

    fs.writeFileSync('lib/cli.cjs', cli.text, { mode: 0o755 });
    fs.writeFileSync('lib/undici.cjs', undici.text);
    // OpenPGP.js is under the LGPL, so it stays a file of its own, unchanged, that users can replace.
    const openPgp = createRequire(import.meta.url).resolve('openpgp');
    fs.copyFileSync(openPgp, 'lib/openpgp.cjs');
    // Only for tests, which start it without a stack.
    fs.writeFileSync('lib/runner.cjs', runner.text);
    writeLicences([...[hasher, runner, cli, undici].flatMap(({ inputs }) => inputs), openPgp]);
  },
};

/** Options that have a bundle load these packages from files beside it. */
function apart(...packages) {
  const files = packages.map((name) => [name, `./${name}.cjs`]);
  return { alias: Object.fromEntries(files), external: files.map(([, file]) => file) };
}

async function bundle(entryPoint, options = {}) {
  const { outputFiles, metafile } = await esbuild.build({
    entryPoints: [entryPoint],
    bundle: true,
    metafile: true,
    write: false,
    platform: 'node',
    target: 'node20',
    loader: { '.sh': 'text' },
    ...options,
  });
  return { text: outputFiles[0].text, inputs: Object.keys(metafile.inputs) };
}

function asModule(text) {
  return `module.exports = ${JSON.stringify(text)};\n`;
}

/** Into src/, for bundles and tests, and into the same place in lib/. */
function writeGenerated(file, content) {
  for (const target of [file, path.join('lib', path.relative('src', file))]) {
    fs.mkdirSync(path.dirname(target), { recursive: true });
    fs.writeFileSync(target, content);
  }
}

function writeLicences(bundledFiles) {
  const packages = bundledFiles.map((file) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0]);
  const notices = [...new Set(packages.filter(Boolean))].map((folder) => {
    const licence = fs.readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    return `${folder.split('node_modules/').at(-1)}\n\n${fs.readFileSync(path.join(folder, licence), 'utf8')}`;
  });
  fs.writeFileSync('lib/THIRD-PARTY-LICENSES', notices.sort().join('\n\n'));
}

function sourceFiles(extension) {
  return fs
    .readdirSync('src', { recursive: true })
    .filter((name) => name.endsWith(extension))
    .map((name) => path.join('src', name));
}

for (const name of process.argv.slice(2)) await steps[name]();
