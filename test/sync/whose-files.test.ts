import * as fs from 'node:fs';
import { SyncedFile, Target } from 'cdktf-groundwork';
import { startSshd } from '../support/sshd';
import { engines } from '../support/tools';
import { savedCopies, Site } from './support/site';
import { readTree } from './support/trees';

const numbered = (prefix: string, files: number) =>
  Object.fromEntries(Array.from({ length: files }, (_, number) => [`${prefix}${number}`, `${number}`]));

describe('preserve', () => {
  test('a match is created while it is missing, and never overwritten or deleted', async () => {
    const site = new Site(undefined, { 'app.ini': 'one', 'conf/local.ini': 'seed' });
    site.props = { preserve: ['local.ini'], onChange: ['cat "$GROUNDWORK_CHANGED" >>../log'] };
    await site.sync();
    site.expectEqual();
    site.takeLog();

    site.editOnHost({ 'conf/local.ini': 'mine' });
    fs.chmodSync(site.live('conf/local.ini'), 0o600);
    site.edit({ 'app.ini': 'two', 'conf/local.ini': 'new seed' });
    await site.sync();
    site.expectEqual({ 'conf/local.ini': '600 mine' });
    expect(site.takeLog()).toBe('app.ini\n');

    fs.rmSync(site.live('conf/local.ini'));
    await site.sync();
    site.expectEqual();

    site.remove('conf');
    await site.sync();
    site.expectEqual({ conf: '755/', 'conf/local.ini': '644 new seed' });
  });

  test('a new pattern hands over what was placed, and without it the file is saved and replaced', async () => {
    const site = new Site(undefined, { anchor: '', stays: 'one', leaves: 'one' });
    await site.sync();
    site.props = { preserve: ['stays', 'leaves'] };
    site.edit({ stays: 'two' });
    site.remove('leaves');
    await site.sync();
    site.expectEqual({ stays: '644 one', leaves: '644 one' });

    site.props = {};
    expect(savedCopies((await site.sync()).output)).toEqual({ stays: '644 one' });
    site.expectEqual({ leaves: '644 one' });
  });

  test('a link in place of a preserved folder stays, and nothing is written through it', async () => {
    const site = new Site(undefined, { anchor: '', 'uploads/a/.keep': '' });
    site.props = { preserve: ['uploads'], validate: ['test -f anchor'] };
    site.editOnHost({ '../disk/photo': 'photo' });
    fs.mkdirSync(site.destination, { recursive: true });
    fs.symlinkSync('../disk', site.live('uploads'));
    await site.sync();
    expect(readTree(site.destination)).toEqual({ anchor: '644 ', uploads: '-> ../disk' });
    expect(readTree(`${site.area}/disk`)).toEqual({ photo: '644 photo' });
  });

  test('a file cannot take the place of a folder that holds a match', async () => {
    const site = new Site(undefined, { 'conf/local.ini': 'seed' });
    site.props = { preserve: ['*.ini'] };
    await site.sync();
    site.remove('conf');
    site.edit({ conf: 'a file' });
    expect((await site.trySync()).output).toContain('conf/local.ini on the host matches preserve');
    expect(readTree(site.destination)).toEqual({ conf: '755/', 'conf/local.ini': '644 seed' });
  });
});

describe('purge', () => {
  test.each([
    ['GNU', {}],
    ['BusyBox', { busybox: true }],
  ])(
    'on %s tools, foreign matches are saved and removed, and a rollback returns them',
    async (_, options) => {
      const site = new Site(await startSshd(options), { 'on/ours': 'ours' });
      const staying = { 'off/default': 'off', 'on/kept': 'kept', 'on/deep/local.ini': 'mine' };
      site.editOnHost({ ...staying, 'on/old/a\nb': 'old', 'on/deep/other': 'other', 'off/x.bak': 'bak' });
      fs.symlinkSync('../off', site.live('on/link'));
      site.handOver();
      const before = readTree(site.destination);
      const props = { purge: ['on/*', '!on/kept', '*.bak'], preserve: ['local.ini'] };

      site.props = {
        ...props,
        healthCheck: ['test -e on/link'],
        healthCheckAttempts: 1,
        healthCheckDelaySeconds: 0,
      };
      expect((await site.trySync()).status).not.toBe(0);
      expect(readTree(site.destination)).toEqual(before);

      site.props = props;
      expect(savedCopies((await site.sync()).output)).toEqual({
        'on/old/a\nb': '644 old',
        'on/deep/other': '644 other',
        'on/link': '-> ../off',
        'off/x.bak': '644 bak',
      });
      const files = Object.entries(staying).map(([name, text]) => [name, `644 ${text}`]);
      site.expectEqual({ ...Object.fromEntries(files), off: '755/', 'on/deep': '755/' });
      expect((await site.sync()).output).toContain('0 added, 0 changed, 0 removed');
    },
  );

  test('a closed folder matters only where a pattern reaches into it', async () => {
    const site = new Site(await startSshd(), { ours: '' });
    site.editOnHost({ 'closed/x.conf': '', 'y.conf': '' });
    fs.chmodSync(site.live('closed'), 0);
    site.props = { purge: ['*.conf'] };
    expect((await site.trySync()).output).toContain('purge cannot list all of');
    site.props = { purge: ['/*.conf'] };
    expect(savedCopies((await site.sync()).output)).toEqual({ 'y.conf': '644 ' });
    fs.chmodSync(site.live('closed'), 0o755);
  });

  test("other constructs' files are not foreign", async () => {
    const site = new Site(undefined, { theirs: '', 'local.ini': '' });
    const root = site.destination;
    site.destination = `${root}/inner`;
    site.props = { preserve: ['local.ini'] };
    await site.sync();

    site.owner = 'second';
    site.destination = root;
    site.props = { purge: ['*'] };
    site.remove('theirs', 'local.ini');
    site.edit({ ours: '' });
    site.editOnHost({ 'inner/foreign': '' });
    await site.sync();
    site.expectEqual({ inner: '755/', 'inner/theirs': '644 ', 'inner/local.ini': '644 ' });
  });

  test('nor are those of a construct that syncs later, or keeps its records elsewhere', async () => {
    const site = new Site(undefined, { 'on/ours': '' });
    site.props = { purge: ['*'], detectDrift: true };
    site.editOnHost({ 'on/default': '', 'on/local': 'mine' });
    site.synth((stack) => {
      const folder = site.declare(stack);
      const target = Target.local({ stateDirectory: site.path('state') });
      const file = { content: 'seed', target, dependsOn: [folder] };
      new SyncedFile(stack, 'local', { ...file, destination: site.live('on/local'), preserve: true });
      new SyncedFile(stack, 'extra', { ...file, destination: site.live('more/extra') });
    });
    await site.apply();
    site.expectEqual({ 'on/local': '644 mine', more: '755/', 'more/extra': '644 seed' });
    expect((await site.plan()).hasChanges).toBe(false);
  });
});

test.each(engines)('%s: a purge match is drift, and a preserved file outlives a destroy', async (engine) => {
  const site = new Site(
    await startSshd(),
    { 'on/ours': 'ours', 'local.ini': 'seed', 'gone.ini': 'seed' },
    { engine },
  );
  site.props = { purge: ['*'], preserve: ['*.ini'], detectDrift: true, deleteOnDestroy: true };
  await site.deploy();
  site.editOnHost({ 'local.ini': 'mine', 'on/default': 'foreign' });
  fs.rmSync(site.live('gone.ini'));
  const { output } = await site.apply();
  expect(output).toContain('deleted on the host: gone.ini');
  expect(output).toContain('to be purged from the host: on/default');
  expect(output).not.toContain('on the host: local.ini');
  site.expectEqual({ 'local.ini': '644 mine' });
  expect((await site.plan()).hasChanges).toBe(false);
  await site.destroy();
  expect(readTree(site.destination)).toEqual({ 'local.ini': '644 mine', 'gone.ini': '644 seed' });
});

describe('a tree that shrinks', () => {
  test('to under a tenth stops the sync until it is confirmed', async () => {
    const site = new Site(undefined, { ...numbered('src/', 9), ...numbered('dist/', 91) });
    await site.sync();
    const before = readTree(site.destination);
    site.remove('dist');
    const { status, output } = await site.trySync();
    expect(status).not.toBe(0);
    expect(output).toMatch(/from 100 files to 9 files.*allowShrink/);
    expect(readTree(site.destination)).toEqual(before);
    site.props = { allowShrink: true };
    await site.sync();
    site.expectEqual();
  });

  test("through a first sync's purge of another tool's files stops it too", async () => {
    const site = new Site(undefined, numbered('src/', 9));
    site.editOnHost({ ...numbered('src/', 9), ...numbered('dist/', 91) });
    site.props = { purge: ['*'] };
    expect((await site.trySync()).output).toContain('from 100 files to 9 files');
    expect(fs.readdirSync(site.live('dist'))).toHaveLength(91);
  });

  test.each([
    ['to a tenth', numbered('dist/old', 100), numbered('dist/old', 10)],
    ['from under a hundred files', numbered('dist/old', 99), numbered('dist/old', 1)],
    ['by no file, as a build renames them all', numbered('dist/old', 100), numbered('dist/new', 100)],
  ])('%s passes', async (_, before, after) => {
    const site = new Site(undefined, before);
    await site.sync();
    site.remove('dist');
    site.edit(after);
    await site.sync();
    site.expectEqual();
  });
});
