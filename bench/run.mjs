// Times each feature beside its peer.
import fs from 'node:fs';
import os from 'node:os';
import { parseArgs } from 'node:util';
import { ensureDependencies, ensureTools, run } from '../scripts/tools.mjs';
import { Bench } from './support/bench.mjs';

const known = fs.readdirSync(new URL('suites', import.meta.url)).map((file) => file.replace(/\.mjs$/, ''));
const USAGE = `Usage: npm run bench -- [OPTION...] [SUITE[:TEXT]...]

  SUITE           One of ${known.join(', ')}. Without any, all run.
  SUITE:TEXT      Only the cases whose names hold the text, in which $ stands for the end. Can be repeated.
  --rounds N      Time each case N times.
  --max-rounds N  Time no case more than N times.
  --baseline DIR  Also time the syncs of the library that is built in DIR.
  --no-build      Use lib/ as it is.`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: 'string' },
    'max-rounds': { type: 'string' },
    baseline: { type: 'string' },
    'no-build': { type: 'boolean' },
    help: { type: 'boolean' },
  },
});
if (values.help) stop(USAGE, 0);
const options = { rounds: countFor('rounds'), maxRounds: countFor('max-rounds'), baseline: values.baseline };

const filtersBySuite = new Map();
for (const argument of positionals.length > 0 ? positionals : known) {
  const [name, filter = ''] = argument.split(/:(.*)/s);
  if (!known.includes(name)) stop(`There is no suite "${name}".\n\n${USAGE}`);
  filtersBySuite.set(name, [...(filtersBySuite.get(name) ?? []), filter]);
}

ensureDependencies();
if (!values['no-build']) run('npx', ['projen', 'compile-all'], { stdio: 'ignore' });
console.log(`${os.availableParallelism()} cores of ${os.cpus()[0].model}, Node ${process.version}\n`);
console.log('| Case | Contender | Median | Sent | Peak memory | Against the first |');
console.log('| --- | --- | --- | --- | --- | --- |');

for (const [name, filters] of filtersBySuite) {
  const suite = await import(`./suites/${name}.mjs`);
  const bench = new Bench(ensureTools(['time', ...suite.tools]), { ...options, filters });
  try {
    await suite.default(bench);
  } finally {
    bench.removeFolder();
  }
  for (const filter of bench.unusedFilters) {
    console.error(`No case of ${name} has "${filter}" in its name.`);
    process.exitCode = 1;
  }
}

function countFor(option) {
  const text = values[option];
  if (text !== undefined && !/^[1-9]\d*$/.test(text)) stop(`--${option} takes a number above zero.`);
  return text && Number(text);
}

function stop(message, status = 1) {
  console.error(message);
  process.exit(status);
}
