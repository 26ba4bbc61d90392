// What `require('cdktf-groundwork')` adds once cdktf is loaded, with every export in use. Each process times itself.
import assert from 'node:assert/strict';

export const tools = [];

const CONTENDERS = {
  'cdktf-groundwork': ['cdktf', 'cdktf-groundwork', 'SyncedDirectory'],
  '@cdktf/provider-local, for scale': ['cdktf', '@cdktf/provider-local', 'file'],
  'cdktf itself, for scale': ['constructs', 'cdktf', 'App'],
};

export default async function (bench) {
  const contender = ([first, timed, exported]) => ({
    async run() {
      const script = `
        require('${first}');
        const start = performance.now();
        const loaded = { ...require('${timed}') };
        const seconds = (performance.now() - start) / 1000;
        console.log(JSON.stringify({ seconds, works: Boolean(loaded.${exported}) }));`;
      const result = JSON.parse(await bench.run('node', ['--eval', script]));
      assert(result.works);
      return result;
    },
  });
  const contenders = Object.entries(CONTENDERS).map(([label, modules]) => [label, contender(modules)]);
  await bench.compare('Loading the library', Object.fromEntries(contenders), { rounds: 15 });
}
