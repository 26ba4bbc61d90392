// Times each feature beside its peer. Usage: node bench/run.mjs [SUITE[:PART OF A CASE'S NAME]...]
import fs from 'node:fs';
import os from 'node:os';
import { ensureDependencies, ensureTools, run } from '../scripts/tools.mjs';
import { Bench } from './support/bench.mjs';

const known = fs.readdirSync(new URL('suites', import.meta.url)).map((file) => file.replace(/\.mjs$/, ''));
const wanted = process.argv.length > 2 ? process.argv.slice(2) : known;

ensureDependencies();
run('npx', ['projen', 'compile-all'], { stdio: 'ignore' });
console.log(`${os.availableParallelism()} cores of ${os.cpus()[0].model}, Node ${process.version}\n`);
console.log(
  '| Case | Contender | Median | Peak memory | Against the first |\n| --- | --- | --- | --- | --- |',
);

for (const [name, filter] of wanted.map((argument) => argument.split(/:(.*)/s))) {
  if (!known.includes(name)) throw new Error(`No suite "${name}". There are: ${known.join(', ')}.`);
  const suite = await import(`./suites/${name}.mjs`);
  const bench = new Bench(ensureTools(['time', ...suite.tools]), filter);
  try {
    await suite.default(bench);
  } finally {
    bench.removeFolder();
  }
}
