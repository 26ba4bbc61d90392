// Build steps around jsii. Usage: node scripts/build.mjs [grammar] [transpile] [bundles]
import fs from 'node:fs';
import path from 'node:path';
import * as esbuild from 'esbuild';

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

  // `.cjs`, because the runner is staged inside users' projects, which may be ES modules.
  bundles: () =>
    esbuild.build({
      entryPoints: { runner: 'src/bin/runner.ts', cli: 'src/bin/cli.ts' },
      outdir: 'lib',
      outExtension: { '.js': '.cjs' },
      bundle: true,
      platform: 'node',
      target: 'node20',
      loader: { '.sh': 'text' },
    }),
};

function sourceFiles(extension) {
  return fs
    .readdirSync('src', { recursive: true })
    .filter((name) => name.endsWith(extension))
    .map((name) => path.join('src', name));
}

for (const name of process.argv.slice(2)) await steps[name]();
