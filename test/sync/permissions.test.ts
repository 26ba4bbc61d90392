// Hosts on which other people, and other constructs, have set modes and owners of their own.
import * as fs from 'node:fs';
import { startSshd } from '../support/sshd';
import { Site } from './support/site';
import { readTree } from './support/trees';

const GROUP = 4242;
const failing = { healthCheck: ['false'], healthCheckAttempts: 1 };

test('only a rule that names a sensitive file widens it', async () => {
  const site = new Site(undefined);
  site.props = {
    generatedFiles: ['.env', 'conf/shared', 'a.key'].map((path) => ({ path, content: 'x', sensitive: true })),
    permissions: [
      { pattern: '*', mode: '0644' },
      { pattern: '*.key', mode: '0440' },
      { pattern: '/conf/shared', mode: '0640' },
    ],
  };
  await site.sync();
  expect(readTree(site.destination)).toMatchObject({
    '.env': '600 x',
    'a.key': '400 x',
    'conf/shared': '640 x',
  });
});

test("a second construct does not open the first one's folder", async () => {
  const [first, second] = [new Site(undefined, { 'conf/a': '' }), new Site(undefined, { 'conf/b': '' })];
  Object.assign(second, { destination: first.destination }).env.HOME = first.home;
  first.props = { permissions: [{ pattern: 'conf/', directoryMode: '0700' }] };
  await first.sync();
  await second.sync();
  expect(readTree(first.destination).conf).toBe('700/');

  // Nor does it close a folder that the first one's rule opens.
  first.props = { permissions: [{ pattern: 'conf/', directoryMode: '0755' }] };
  fs.chmodSync(`${second.source}/conf`, 0o750);
  await first.sync();
  await second.sync();
  expect(readTree(first.destination).conf).toBe('755/');
});

test("an adopted folder is private again once another construct's rule has gone", async () => {
  const [first, second] = [
    new Site(undefined, { 'keys/a': '' }),
    new Site(undefined, { 'keys/b': '', b: '' }),
  ];
  Object.assign(second, { destination: first.destination }).env.HOME = first.home;
  fs.mkdirSync(first.live('keys'), { recursive: true });
  fs.chmodSync(first.live('keys'), 0o700);
  await first.sync();
  second.props = { permissions: [{ pattern: 'keys/', directoryMode: '0755' }] };
  await second.sync();
  await first.sync();
  expect(readTree(first.destination).keys).toBe('755/');
  second.remove('keys');
  await second.sync();
  await first.sync();
  expect(readTree(first.destination).keys).toBe('700/');
});

(process.getuid() === 0 ? describe : describe.skip).each([
  ['GNU', {}],
  ['BusyBox', { busybox: true }],
])('on %s tools, as a non-root user', (_, options) => {
  let server;
  beforeAll(async () => (server = await startSshd({ ...options, groups: [GROUP] })));
  const groupOf = (site, name) => fs.statSync(site.live(name)).gid;

  test("shared folders keep their write access, and pass their group on; another's file stays as it is", async () => {
    const site = new Site(server, {
      'tmp/.keep': '',
      'html/same': 'same',
      'html/sub/new': '',
      'private/key': '',
    });
    fs.chmodSync(`${site.source}/private`, 0o700);
    site.editOnHost({ 'tmp/x': '', 'html/same': 'same', 'private/x': '' });
    for (const name of ['html', 'html/same']) fs.chownSync(site.live(name), 0, GROUP);
    const modes = { tmp: 0o1777, html: 0o2775, 'html/same': 0o664, private: 0o775 };
    for (const [name, mode] of Object.entries(modes)) fs.chmodSync(site.live(name), mode);
    await site.sync();
    const expected = {
      tmp: '1777/',
      html: '2775/',
      'html/sub': '2755/',
      'html/same': '664 same',
      private: '700/',
    };
    expect(readTree(site.destination)).toMatchObject(expected);
    expect(['html/same', 'html/sub/new'].map((name) => groupOf(site, name))).toEqual([GROUP, GROUP]);
    expect((await site.sync()).output).toContain('0 added, 0 changed');
  });

  test("an unwritable in-place file, or another's folder under a rule, stops the sync before it starts", async () => {
    const site = new Site(server, { a: 'one', 'dir/f': '', mounted: 'one' });
    await site.sync();
    for (const name of ['dir', 'mounted']) fs.chownSync(site.live(name), 0, 0);
    const before = readTree(site.destination);
    site.edit({ a: 'two' });
    site.props = { permissions: [{ pattern: 'dir/', directoryMode: '0750' }] };
    expect((await site.trySync()).output).toContain(
      "dir needs another mode or owner, but is not the login's",
    );
    site.edit({ mounted: 'two' });
    site.props = { inPlace: ['mounted'] };
    expect((await site.trySync()).output).toContain(`cannot write to ${site.live('mounted')}`);
    expect(readTree(site.destination)).toEqual(before);
  });

  test("a rollback restores groups and folders' modes, and a rule can take a set-group-id bit away", async () => {
    const site = new Site(server, { conf: 'one', 'shut/f': 'one', 'dir/f': '' });
    const rules = (shut, dir) => [
      { pattern: 'conf', mode: '0640', group: `${GROUP}` },
      { pattern: 'shut/', directoryMode: shut },
      { pattern: 'dir/', directoryMode: dir },
    ];
    site.props = { permissions: rules('0555', '0755') };
    await site.sync();
    const before = readTree(site.destination);
    site.edit({ conf: 'two', 'shut/f': 'two' });
    site.props = { permissions: rules('0755', '2755'), ...failing };
    expect((await site.trySync()).output).toContain('The previous files are back');
    expect([readTree(site.destination), groupOf(site, 'conf')]).toEqual([before, GROUP]);

    for (const mode of ['2770', '770']) {
      site.props = { permissions: rules('0755', mode) };
      await site.sync();
      expect(readTree(site.destination).dir).toBe(`${mode}/`);
    }
  });

  test('a ruled group that was changed on the host is set again, on files and folders', async () => {
    const site = new Site(server, { 'dir/file': '' });
    site.props = { permissions: [{ pattern: '*', group: `${GROUP}` }] };
    await site.sync();
    for (const name of ['dir', 'dir/file']) {
      fs.chownSync(site.live(name), server.uid, server.gid);
      expect((await site.sync()).output).toContain('0 added, 1 changed');
      expect(groupOf(site, name)).toBe(GROUP);
    }
  });

  test('a rule that confirms the present owner runs no hook', async () => {
    const site = new Site(server);
    site.props = { onChange: ['echo ran >../log'] };
    await site.sync();
    site.takeLog();
    site.props.permissions = [{ pattern: '*', owner: `${server.uid}` }];
    await site.sync();
    expect(site.takeLog()).toBe('');
  });
});
