// A dry run over a 40 ms link, beside rsync's. Both start from a deployed tree in which one file was edited.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { root } from '../../scripts/tools.mjs';
import { Syncer, withDistantHost } from '../support/sync-contenders.mjs';
import { layouts, writeTree } from '../support/trees.mjs';

export const tools = ['terraform', 'ssh', 'sshd', 'nss-wrapper', 'rsync'];

const TREES = { '20,000 files': [20_000, 10_000], '50 files': [50, 4000] };
const EDITED = layouts.balanced(0);

export default (bench) =>
  withDistantHost(bench, async (host) => {
    for (const [treeName, [files, size]] of Object.entries(TREES)) {
      const name = `Dry run: ${treeName}`;
      if (!bench.wants(name)) continue;
      const source = path.join(bench.folder, `tree-${files}`);
      writeTree(source, files, size);
      // A file that was written just now is read again at each synth.
      await sleep(2200);
      const syncer = await new Syncer(bench, host, [source], 'SyncedDirectory').init();
      await host.unhindered(() => syncer.deploy());
      fs.appendFileSync(path.join(source, EDITED), 'edit\n');
      await syncer.synth();

      let output;
      const diff = async () => {
        const options = { cwd: syncer.folder, allowed: [2] };
        output = await bench.run('node', [path.join(root, 'lib/cli.cjs'), 'diff'], options);
      };
      const rsync = async () => {
        const remote = `${host.login.user}@${host.login.host}:${syncer.folders[0].destination}/`;
        output = await bench.run('rsync', ['-nrlpci', '--delete', '-e', host.ssh, `${source}/`, remote]);
      };
      const after = () => {
        if (!output.includes(EDITED)) throw new Error(`The edit was not found:\n${output}`);
      };
      await bench.compare(name, {
        '`groundwork diff`': { run: diff, after },
        '`rsync -nc`': { run: rsync, after },
        'Synth and `groundwork diff`': { run: () => syncer.synth().then(diff), after },
      });
    }
  });
