// What no tool can avoid when it looks at 20,000 files at both ends of a 40 ms link, as separate steps.
import path from 'node:path';
import { Syncer, withDistantHost } from '../support/sync-contenders.mjs';
import { writeTree } from '../support/trees.mjs';

export const tools = ['terraform', 'ssh', 'sshd', 'nss-wrapper', 'rsync'];

const WALK = `(function walk(folder) {
  for (const name of fs.readdirSync(folder)) {
    const file = folder + '/' + name;
    if (fs.lstatSync(file).isDirectory()) walk(file);
    else if (process.argv[2]) crypto.hash('sha256', fs.readFileSync(file));
  }
})(process.argv[1])`;

export default (bench) =>
  withDistantHost(bench, async (host) => {
    const tree = path.join(bench.folder, 'tree');
    writeTree(tree, 20_000, 10_000);
    const empty = await new Syncer(bench, host, [], 'nothing').init();
    const ssh = (command) =>
      bench.run('sh', ['-c', `${host.ssh} ${host.login.user}@${host.login.host} '${command}'`]);
    const walk = (...args) =>
      bench.run('node', ['-e', `const crypto = require('crypto'); ${WALK}`, tree, ...args]);
    await bench.compare('Floors', {
      'synth and apply of an empty app': { run: () => empty.deploy() },
      'Node, with lstat of each file': { run: () => walk() },
      'Node, with SHA-256 of each file': { run: () => walk('hash') },
      '`ssh true`': { run: () => ssh('true') },
      '`ssh`, with stat of each file': {
        run: () => ssh(`find ${tree} -print0 | xargs -0 stat -c %Z >/dev/null`),
      },
    });
  });
