import { execSync } from 'node:child_process';
import * as fs from 'node:fs';
import { TerraformIterator, TerraformVariable } from 'cdktf';
import { Target } from 'cdktf-groundwork';
import { startSshd } from '../support/sshd';
import { engines } from '../support/tools';
import { AT_ONCE, liveId, readRelease, releaseIds } from './support/releases';
import { savedCopies, Site } from './support/site';
import { noise, readTree } from './support/trees';

function localSite(files: Record<string, string | Buffer>, props = {}): Site {
  const site = new Site(undefined, files);
  site.props = { releases: {}, ...props };
  return site;
}

async function refusal(site: Site): Promise<string> {
  const { status, output } = await site.trySync();
  expect(status).not.toBe(0);
  return output;
}

const testAsRoot = process.getuid() === 0 ? test : test.skip;

const inode = (site: Site, id: string, name: string) => fs.statSync(site.live(`releases/${id}/${name}`)).ino;

test.each([
  ['GNU', {}],
  ['BusyBox', { busybox: true }],
])('on %s tools, a release shares what is unchanged, and the old one stays as it was', async (_, options) => {
  const files = { edited: 'one', mode: 'm', 'same/deep/a': 'a', "odd '\n/same": 's', "odd '\n/gone": 'g' };
  const site = new Site(await startSshd(options), files);
  site.destination += " it's/new";
  fs.symlinkSync('edited', `${site.source}/link`);
  site.props = { releases: {}, permissions: [{ pattern: 'odd*/', directoryMode: '0555' }] };
  await site.sync();
  const first = liveId(site);
  const before = readRelease(site);
  expect(fs.readlinkSync(site.live('current'))).toBe(`releases/${first}`);
  expect(fs.statSync(site.live('current')).mode & 0o777).toBe(0o755);

  site.edit({ edited: 'two', 'new/file': 'n' });
  site.remove("odd '\n/gone");
  fs.chmodSync(`${site.source}/mode`, 0o755);
  expect((await site.sync()).output).toMatch(/1 added, 2 changed, 1 removed, 4 B sent/);
  const second = liveId(site);
  expect(readRelease(site)).toEqual({ ...readTree(site.source), "odd '\n": '555/' });
  expect(readRelease(site, first)).toEqual(before);
  for (const name of ['same/deep/a', "odd '\n/same"]) {
    expect(inode(site, second, name)).toBe(inode(site, first, name));
  }

  await site.sync();
  expect(releaseIds(site).sort()).toEqual([first, second].sort());
  expect(fs.readdirSync(site.destination)).toEqual(['current', 'releases']);
});

test('the next sync hashes nothing, although links have come and gone, yet sees a disguised edit', async () => {
  const server = await startSshd();
  const site = new Site(server, { edited: '0', same: 'same' });
  site.props = { releases: { keep: 1 } };
  server.replaceTool('sha256sum', `echo "$@" >>${site.area}/log\nexec /usr/bin/sha256sum "$@"`);
  for (const edited of ['1', '2', '3']) {
    site.edit({ edited });
    await site.sync();
  }
  expect(site.takeLog()).not.toContain('./same');

  execSync('touch -r same ../../time && printf SAME >same && touch -r ../../time same', {
    cwd: site.live('current'),
  });
  await site.sync();
  expect(readRelease(site).same).toBe('644 same');
});

testAsRoot('a new owner does not reach back into kept releases', async () => {
  const site = localSite({ 'lib/a': 'a', version: 'a' });
  await site.sync();
  const first = liveId(site);
  const owners = (id: string) =>
    ['lib', 'lib/a'].map((name) => fs.statSync(site.live(`releases/${id}/${name}`)).uid);
  Object.assign(site.props, { permissions: [{ pattern: 'lib/', owner: '4242' }] });
  for (const version of ['a', 'b']) {
    site.edit({ version });
    await site.sync();
    expect([owners(first), owners(liveId(site))]).toEqual([
      [0, 0],
      [4242, 4242],
    ]);
  }
  site.props = { releases: {} };
  await site.sync();
  expect(owners(liveId(site))).toEqual([0, 0]);
});

test('whichever tool fails on the host, a whole release is live, and nothing foreign is lost', async () => {
  const server = await startSshd();
  const site = new Site(server, { version: 'first', 'lib/same': 's' });
  site.props = { releases: { keep: 1 } };
  await site.sync();
  for (const tool of ['awk', 'cp', 'find', 'ln', 'mv', 'rm', 'stat', 'tar']) {
    site.editOnHost({ 'current/lib/foreign': tool });
    const before = readRelease(site);
    site.edit({ version: tool });
    const restore = server.replaceTool(tool, 'exit 1');
    const { status } = await site.trySync().finally(restore);
    expect([readTree(site.source), ...(status === 0 ? [] : [before])]).toContainEqual(readRelease(site));
    await site.sync();
    expect(readRelease(site)).toEqual(readTree(site.source));
    expect(releaseIds(site)).toHaveLength(1);
    expect(Object.values(readTree(`${site.state}/saved`))).toContain(`644 ${tool}`);
  }
});

describe('kept releases', () => {
  test('an earlier version returns without an upload, and the least recently live are pruned', async () => {
    const site = localSite({}, { releases: { keep: 3 } });
    const ids: Record<string, string> = {};
    for (const version of ['a', 'b', 'c']) {
      site.edit({ version });
      await site.sync();
      ids[version] = liveId(site);
    }
    site.edit({ version: 'a' });
    expect((await site.sync()).output).toMatch(/kept release[^]* 0 B sent/);
    expect(liveId(site)).toBe(ids.a);
    site.edit({ version: 'd' });
    await site.sync();
    expect(releaseIds(site).sort()).toEqual([ids.a, ids.c, liveId(site)].sort());
  });

  test('one that was edited on the host is not switched to, but its good files are copied', async () => {
    const site = localSite({ version: 'a', large: noise(300_000) });
    await site.sync();
    const first = liveId(site);
    site.edit({ version: 'b', large: noise(300_000, 1) });
    await site.sync();
    site.editOnHost({ [`releases/${first}/version`]: 'x' });
    site.edit({ version: 'a', large: noise(300_000) });
    expect((await site.sync()).output).toContain(' 1 B sent');
    expect(liveId(site)).not.toBe(first);
    expect(readRelease(site)).toEqual(readTree(site.source));
  });

  test('a large file that comes back in another version is not sent again', async () => {
    const site = localSite({ version: 'a', large: noise(300_000) });
    await site.sync();
    site.remove('large');
    await site.sync();
    site.edit({ version: 'b', renamed: noise(300_000) });
    expect((await site.sync()).output).toContain(' 1 B sent');
    expect(readRelease(site)).toEqual(readTree(site.source));
  });

  test('what others wrote into one is not carried on, and is saved when it is pruned', async () => {
    const site = localSite({ version: 'a', 'lib/same': 's', edited: 'e' }, { releases: { keep: 2 } });
    await site.sync();
    site.editOnHost({ 'current/lib/cache/x': 'foreign', 'current/lib/__pycache__/same.pyc': '' });
    await site.sync();
    expect(releaseIds(site)).toHaveLength(1);

    site.editOnHost({ 'current/edited': 'E' });
    expect((await site.sync()).output).toContain('lib/cache/x. To keep a path');
    expect(readRelease(site)).toEqual(readTree(site.source));
    site.edit({ version: 'b' });
    expect(savedCopies((await site.sync()).output)).toEqual({
      'lib/cache/x': '644 foreign',
      edited: '644 E',
    });
    expect(releaseIds(site)).toHaveLength(2);
  });

  test('one with a foreign file that cannot be saved stays', async () => {
    const site = new Site(await startSshd(), { version: 'a' });
    site.props = { releases: { keep: 1 } };
    await site.sync();
    const first = liveId(site);
    site.editOnHost({ 'current/closed': 'secret' });
    fs.chmodSync(site.live('current/closed'), 0);
    site.edit({ version: 'b' });
    expect((await site.sync()).output).toContain(`${first} stays, because it holds files`);
    expect(releaseIds(site)).toContain(first);
  });

  test('after a switch by hand, the next sync switches back', async () => {
    const site = localSite({ version: 'a', old: '' });
    await site.sync();
    const first = liveId(site);
    site.edit({ version: 'b' });
    site.remove('old');
    await site.sync();
    const second = liveId(site);
    execSync(`ln -sfn releases/${first} current`, { cwd: site.destination });
    await site.sync();
    expect(liveId(site)).toBe(second);
  });

  test('a renamed construct takes them over', async () => {
    const site = localSite({ version: 'a', old: '' }, { releases: { keep: 1 } });
    await site.sync();
    site.owner = 'renamed';
    site.remove('old');
    expect((await site.sync()).output).toContain(' 0 B sent');
    expect(readRelease(site)).toEqual({ version: '644 a' });
    expect(releaseIds(site)).toHaveLength(1);
  });
});

describe('hooks', () => {
  test('validate sees a copy of the whole release with its shared paths, and the others run in it', async () => {
    const log = (phase: string) => [`echo ${phase} $(cat a b .env) >>"$GROUNDWORK_DESTINATION/../log"`];
    const site = localSite({ a: 'a1 ', b: 'b1 ', '.env': 'env' }, { releases: { shared: ['.env'] } });
    await site.sync();
    site.edit({ a: 'a2 ' });
    Object.assign(site.props, {
      validate: [...log('validate'), 'echo spoilt >b'],
      beforeChange: log('before'),
      onChange: log('after'),
    });
    await site.sync();
    expect(site.takeLog()).toBe('validate a2 b1 env\nbefore a1 b1 env\nafter a2 b1 env\n');
  });

  test.each(['validate', 'verify', 'healthCheck'])(
    'a failed %s leaves the old release live',
    async (phase) => {
      const site = localSite(
        { version: 'good' },
        { ...AT_ONCE, releases: { keep: 2 }, [phase]: ['grep good version'] },
      );
      await site.sync();
      const first = liveId(site);
      for (const version of ['bad', 'worse']) {
        site.edit({ version, [version]: '' });
        await refusal(site);
        expect(liveId(site)).toBe(first);
      }
      site.edit({ version: 'good again' });
      await site.sync();
      expect(readRelease(site)).toEqual(readTree(site.source));
      expect(releaseIds(site).sort()).toEqual([first, liveId(site)].sort());
    },
  );

  test('a first release that fails leaves no link', async () => {
    const site = localSite({ version: 'bad' }, { verify: ['false'] });
    await refusal(site);
    expect(fs.readdirSync(site.destination)).toEqual(['releases']);
  });

  test('after a kill between switch and check, a rollback returns to the last release that passed', async () => {
    const server = await startSshd();
    const site = new Site(server, { version: 'good' });
    // The work folder is named after the session's shell.
    const killSession = 'work=${GROUNDWORK_CHANGED%/*}; ! grep kill version || kill -KILL "${work##*/}"';
    site.props = { releases: {}, verify: [killSession, 'grep good version'] };
    await site.sync();
    const first = liveId(site);
    site.edit({ version: 'kill' });
    await refusal(site);
    expect(readRelease(site).version).toBe('644 kill');
    site.edit({ version: 'bad' });
    await refusal(site);
    expect(liveId(site)).toBe(first);
  });

  test('an edit of the live release during the upload does not get into the new one', async () => {
    const server = await startSshd();
    const site = new Site(server, { version: 'a', same: 'same' });
    site.props = { releases: {} };
    await site.sync();
    const first = liveId(site);
    server.replaceTool('cp', `echo edited >>${site.live('current/same')}\nexec /bin/cp "$@"`);
    site.edit({ version: 'b' });
    expect(await refusal(site)).toContain('The live release changed on the host during the sync');
    expect(releaseIds(site)).toEqual([first]);
  });
});

describe('shared paths', () => {
  test('start from the source, and are then left to the host', async () => {
    const shared = ['uploads/', 'var/log/', '.env'];
    const site = localSite(
      { version: 'a', '.env': 'seed', 'uploads/a/logo': 'logo' },
      { releases: { shared } },
    );
    await site.sync();
    expect(readRelease(site)).toEqual({
      version: '644 a',
      '.env': '-> ../../shared/.env',
      uploads: '-> ../../shared/uploads',
      var: '755/',
      'var/log': '-> ../../../shared/var/log',
    });

    site.editOnHost({ 'current/.env': 'mine', 'current/uploads/photo': 'photo', 'current/var/log/x': 'log' });
    const before = readTree(site.live('shared'));
    expect(before['uploads/a/logo']).toBe('644 logo');
    site.edit({ '.env': 'new seed', 'uploads/a/icon': 'icon' });
    site.remove('uploads/a/logo');
    await site.sync();
    site.props = { releases: { keep: 1 } };
    await site.sync();
    expect(readTree(site.live('shared'))).toEqual({ ...before, 'uploads/a/icon': '644 icon' });
  });

  testAsRoot(
    "get their rules without being in the source, and validate may run as the service's user",
    async () => {
      const site = new Site(await startSshd(), { version: 'a' });
      const asService = 'setpriv --reuid 4242 --regid 4242 --clear-groups';
      site.props = {
        target: Target.local(),
        releases: { shared: ['var/uploads/'] },
        permissions: [{ pattern: 'uploads/', owner: '4242', directoryMode: '0750' }],
        validate: [`${asService} cp "$PWD/version" "$PWD/var/uploads/"`],
      };
      await site.sync();
      expect(readTree(site.live('shared/var'))).toEqual({ uploads: '750/', 'uploads/version': '644 a' });
    },
  );

  test('may be links to another disk', async () => {
    const site = localSite({ version: 'a', 'uploads/.keep': '' }, { releases: { shared: ['uploads/'] } });
    site.editOnHost({ '../disk/photo': 'photo', 'shared/other': '' });
    fs.symlinkSync('../../disk', site.live('shared/uploads'));
    await site.sync();
    expect(readTree(site.live('current/uploads'))).toEqual({ '.keep': '644 ', photo: '644 photo' });
  });

  test("another construct's secret in one stays out of the hooks' output", async () => {
    const site = new Site(undefined);
    const { destination } = site;
    site.destination = site.live('shared');
    site.props = { generatedFiles: [{ path: '.env', content: 'A=hunter2\n', sensitive: true }] };
    await site.sync();
    Object.assign(site, { destination, owner: 'second' });
    site.props = { releases: { shared: ['.env'] }, onChange: ['cat .env'] };
    expect((await site.sync()).output).toContain('cat .env\n(hidden)');
  });

  test('a file that is nowhere is refused', async () => {
    const site = localSite({ version: 'a' }, { releases: { shared: ['.env'] } });
    expect(await refusal(site)).toMatch(/shared\/\.env is not on the host/);
    expect(fs.existsSync(site.destination)).toBe(false);
  });

  test('a path is not shared while its data is only in the live release', async () => {
    const site = localSite({ 'uploads/.keep': '' });
    await site.sync();
    site.editOnHost({ 'current/uploads/photo': 'photo' });
    site.props = { releases: { shared: ['uploads/'] } };
    expect(await refusal(site)).toContain('the live release has content of its own there');
    fs.cpSync(site.live('current/uploads'), site.live('shared/uploads'), { recursive: true });
    await site.sync();
    expect(readRelease(site)).toEqual({ uploads: '-> ../../shared/uploads' });
    expect(fs.existsSync(site.live('current/uploads/photo'))).toBe(true);
  });
});

describe('a destination in use', () => {
  test('turning releases on is refused, and the steps given work', async () => {
    const site = new Site(undefined, { 'a/b': 'b', version: 'a' });
    await site.sync();
    site.props = { releases: {} };
    const output = await refusal(site);
    site.expectEqual();
    execSync(/^ {2}(mkdir .*)$/m.exec(output)[1]);
    expect((await site.sync()).output).toContain(' 0 B sent');
    expect(readRelease(site)).toEqual(readTree(site.source));
    expect(readRelease(site, 'first')).toEqual(readTree(site.source));
  });

  test('turning releases off is refused, and the steps given work', async () => {
    const site = localSite({ 'a/b': 'b', version: 'a' });
    await site.sync();
    const before = readTree(site.destination);
    site.props = {};
    expect(await refusal(site)).toContain('To turn releases off');
    expect(readTree(site.destination)).toEqual(before);
    fs.unlinkSync(site.live('current'));
    await site.sync();
    fs.rmSync(site.live('releases'), { recursive: true });
    site.expectEqual();
    expect((await site.sync()).output).toContain('0 added, 0 changed, 0 removed');
  });

  test('so is a change of the layout that another tool has left, whose service would go on with the old files', async () => {
    const site = localSite({ app: 'new', 'lib/a': 'a', added: '' });
    site.editOnHost({ app: 'old', 'lib/a': 'a' });
    execSync(/^ {2}(mkdir .*)$/m.exec(await refusal(site))[1]);
    site.props = {};
    expect(await refusal(site)).toContain('To go on with them, set "releases"');
    site.props = { releases: {} };
    await site.sync();
    expect(readRelease(site)).toEqual(readTree(site.source));
  });

  test("Capistrano's layout is taken over, and its releases stay", async () => {
    const site = localSite({ app: 'app', version: 'new' }, { releases: { keep: 1 } });
    const old = 'releases/20260101120000';
    site.editOnHost({ [`${old}/app`]: 'app', [`${old}/REVISION`]: 'abc', 'shared/log/x': 'log' });
    fs.symlinkSync(site.live('shared/log'), site.live(`${old}/log`));
    fs.symlinkSync(site.live(old), site.live('current'));
    const before = readTree(site.live(old));
    expect(await refusal(site)).toContain('log is a link that the next release would lack');

    site.props = { releases: { keep: 1, shared: ['log/'] } };
    expect((await site.sync()).output).toContain(' 3 B sent');
    expect(readRelease(site)).toEqual({ ...readTree(site.source), log: '-> ../../shared/log' });
    expect(readTree(site.live(old))).toEqual(before);
  });

  test("another tool's private file is not opened without a rule, nor its link replaced by a folder", async () => {
    const site = localSite({ 'tls.key': 'key', 'data/.keep': '' });
    site.editOnHost({ 'releases/old/tls.key': 'key', '../disk/photo': 'photo' });
    fs.chmodSync(site.live('releases/old/tls.key'), 0o600);
    fs.symlinkSync(`${site.area}/disk`, site.live('releases/old/data'));
    fs.symlinkSync('releases/old', site.live('current'));
    expect(await refusal(site)).toContain(
      'tls.key has mode 0600, and the next release would open it to 0644',
    );
    const permissions = [{ pattern: 'tls.key', mode: '0600' }];
    site.props = { releases: {}, permissions };
    expect(await refusal(site)).toContain('data is a link that the next release would lack');

    site.props = { releases: { shared: ['data/'] }, permissions };
    expect(await refusal(site)).toContain('the live release has content of its own there');
    fs.mkdirSync(site.live('shared'));
    fs.symlinkSync(`${site.area}/disk`, site.live('shared/data'));
    await site.sync();
    expect(readRelease(site)['tls.key']).toBe('600 key');
    expect(fs.existsSync(site.live('current/data/photo'))).toBe(true);
  });

  testAsRoot("nor is its owner's file given to root without one", async () => {
    const site = localSite({ version: 'new' });
    site.editOnHost({ 'releases/old/version': 'old' });
    fs.chownSync(site.live('releases/old/version'), 4242, 4242);
    fs.symlinkSync('releases/old', site.live('current'));
    expect(await refusal(site)).toContain('version belongs to the user 4242');
    site.props = { releases: {}, permissions: [{ pattern: '*', owner: '4242' }] };
    await site.sync();
  });

  test('a folder named current is refused', async () => {
    const site = localSite({ version: 'a' });
    site.editOnHost({ 'current/data': 'data' });
    expect(await refusal(site)).toContain('"current" a link to a folder in it');
    expect(readTree(site.destination)).toEqual({ current: '755/', 'current/data': '644 data' });
  });

  test('a release that shrinks to under a tenth is refused', async () => {
    const assets = Object.fromEntries(Array.from({ length: 100 }, (_, number) => [`dist/${number}`, '']));
    const site = localSite({ ...assets, version: 'a' });
    await site.sync();
    site.remove('dist');
    expect(await refusal(site)).toContain('from 101 files to 1 file');

    // Without the records, the live release is another tool's.
    fs.rmSync(site.live('releases/.groundwork'), { recursive: true });
    site.owner = 'second';
    expect(await refusal(site)).toContain('from 101 files to 1 file');
  });

  test('a list from a later version is refused, and a damaged one costs no release', async () => {
    const site = localSite({ version: 'a' }, { releases: { keep: 1 } });
    await site.sync();
    site.editOnHost({ 'releases/.groundwork/list': '{ "version": 2 }' });
    expect(await refusal(site)).toContain('has version 2. Upgrade');
    site.editOnHost({ 'releases/.groundwork/list': '{ "vers' });
    expect((await site.sync()).output).toContain('is damaged');
    expect(releaseIds(site)).toHaveLength(2);
  });
});

test.each(engines)(
  '%s: a fleet with releases shows drift, and a destroy leaves what is shared',
  async (engine) => {
    const site = new Site(await startSshd(), { version: 'a', same: 's' }, { engine });
    site.props = (stack) => {
      const hosts = TerraformIterator.fromList(
        new TerraformVariable(stack, 'hosts', { default: ['live', 'other'] }).listValue,
      );
      return {
        forEach: hosts,
        destination: `${site.area}/${hosts.key}`,
        releases: { shared: ['uploads/'] },
        detectDrift: true,
        deleteOnDestroy: true,
      };
    };
    await site.deploy();
    const first = liveId(site);
    site.edit({ version: 'b' });
    await site.deploy();
    site.editOnHost({ 'current/uploads/photo': 'photo' });

    execSync(`ln -sfn releases/${first} current`, { cwd: site.destination });
    fs.rmSync(`${site.area}/other/current/same`);
    const { output } = await site.apply();
    expect(output).toContain(`current leads to ${first} on the host`);
    expect(output).toContain('deleted on the host: same');
    for (const host of ['live', 'other']) {
      expect(readTree(`${site.area}/${host}/current`)).toMatchObject(readTree(site.source));
    }
    expect((await site.plan()).hasChanges).toBe(false);

    await site.destroy();
    expect(readTree(site.destination)).toEqual({
      shared: '755/',
      'shared/uploads': '755/',
      'shared/uploads/photo': '644 photo',
    });
  },
);

test('a destroy leaves releases that a sync with another state folder has taken over', async () => {
  const server = await startSshd();
  const [old, moved] = [new Site(server), new Site(server)];
  old.props = { releases: {}, deleteOnDestroy: true };
  moved.destination = old.destination;
  moved.props = {
    releases: {},
    target: Target.ssh({ ...server.login, stateDirectory: `${moved.area}/state` }),
  };
  await old.deploy();
  await moved.sync();
  expect((await old.destroy()).output).toContain('a later sync has taken them over');
  expect(readRelease(moved)).toEqual(readTree(moved.source));
});
