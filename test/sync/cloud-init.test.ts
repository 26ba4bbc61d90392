// The real "cloud-init status" reads a boot's files here, in a /run that only the host's sessions see.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { writeFiles } from '../support/files';
import { testWithMounts } from '../support/small-disk';
import { startSshd } from '../support/sshd';
import { TcpProxy } from '../support/tcp-proxy';
import { root } from '../support/tools';
import { siteOn, useLogin } from './support/login';
import { Site } from './support/site';
import { until } from './support/wait';

const CLOUD_INIT = `${root}/.tools/cloud-init/bin/python -c 'import sys; from cloudinit.cmd.main import main; sys.exit(main())'`;
const PERMISSION_DENIED = `echo "PermissionError: [Errno 13] Permission denied: '/etc/cloud/cloud.cfg.d/99.cfg'" >&2; exit 1`;

/** `program` is what the host runs for `cloud-init`. */
async function bootingSite(program = `${CLOUD_INIT} "$@"`, login = {}) {
  const ownRun = `unshare -m sh -c 'mount --bind "$HOME/run" /run && eval "$SSH_ORIGINAL_COMMAND"'`;
  // BusyBox's PATH has no cloud-init, even if this machine has one.
  const server = await startSshd({ root: true, busybox: !program, config: [`ForceCommand ${ownRun}`] });
  fs.mkdirSync(`${server.home}/run`);
  if (program) server.replaceTool('cloud-init', `echo >>"$HOME/looks"\n${program}`);
  return siteOn(server, { waitForCloudInit: true, ...login });
}

function setBoot(site: Site, state: 'running' | 'finished', errors: string[] = []): void {
  const finished = state === 'finished' ? 2 : null;
  const status = {
    stage: finished ? null : 'modules-final',
    'modules-final': { start: 1, finished, errors },
  };
  const folder = path.join(site.server.home, 'run/cloud-init');
  if (finished) writeFiles(folder, { 'result.json': JSON.stringify({ v1: { errors } }) });
  writeFiles(folder, { 'next.json': JSON.stringify({ v1: status }) });
  fs.renameSync(`${folder}/next.json`, `${folder}/status.json`);
}

const looks = (site: Site) => fs.statSync(`${site.server.home}/looks`, { throwIfNoEntry: false })?.size ?? 0;

testWithMounts('a sync waits for the end of the boot, across a restart', async () => {
  const site = await bootingSite();
  const proxy = await new TcpProxy(site.server.port).start();
  useLogin(site, { waitForCloudInit: true, port: proxy.port });
  setBoot(site, 'running');
  const syncing = site.sync().finally(() => proxy.stop());
  await until(() => looks(site) >= 2);
  expect(fs.existsSync(site.destination)).toBe(false);
  proxy.cut();
  setBoot(site, 'finished');
  expect((await syncing).output).toContain('Waiting for cloud-init to finish on 127.0.0.1.');
  site.expectEqual();
});

describe.each([
  ['cloud-init', undefined],
  ['a cloud-init that this user cannot run', PERMISSION_DENIED],
])('with %s', (_, program) => {
  testWithMounts('nothing is synced before the boot has ended well', async () => {
    const site = await bootingSite(program, { waitSeconds: 0 });
    setBoot(site, 'running');
    expect((await site.trySync()).output).toContain('cloud-init has not finished on 127.0.0.1 within 0 s');
    setBoot(site, 'finished', ['Runparts: 1 failures (runcmd)']);
    const { status, output } = await site.trySync();
    expect(output).toMatch(/cloud-init has failed on 127.0.0.1[^]*Runparts: 1 failures \(runcmd\)/);
    expect([status, fs.existsSync(site.destination)]).toEqual([1, false]);
    setBoot(site, 'finished');
    await site.sync();
    site.expectEqual();
  });
});

testWithMounts('recoverable errors are shown, and do not stop the sync', async () => {
  // As cloud-init 23.4 and later answer.
  const report = 'status: done\nerrors: []\nrecoverable_errors:\nDEPRECATED:\n\t- The key lock-passwd is old';
  const site = await bootingSite(`echo '${report}'; exit 2`);
  expect((await site.sync()).output).toMatch(/with warnings:[^]*lock-passwd/);
});

testWithMounts(
  'a host without cloud-init is not waited for, and one whose state is unknown is refused',
  async () => {
    const without = await bootingSite('');
    expect((await without.sync()).output).toContain('cloud-init is not installed on 127.0.0.1');
    const broken = await bootingSite(PERMISSION_DENIED);
    expect((await broken.trySync()).output).toMatch(/cannot be told.*\nPermissionError/);
  },
);
