import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { DataResource, TerraformIterator, TerraformVariable } from 'cdktf';
import { SyncedFile, Target } from 'cdktf-groundwork';
import { succeeded } from '../support/run';
import { startSshd } from '../support/sshd';
import { engines } from '../support/tools';
import { Site } from './support/site';
import { readTree } from './support/trees';

let server;
beforeAll(async () => (server = await startSshd()));

/** Synthesizes, and runs the command. */
async function dryRun(site: Site, ...args: string[]) {
  site.stage();
  if (!fs.existsSync(`${site.stackFolder}/.terraform`)) succeeded(await site.run('init'));
  return site.cli('diff', '--engine', site.engine, ...args);
}

async function hostsOf(site: Site, ...args: string[]) {
  return JSON.parse((await dryRun(site, '--json', ...args)).stdout).hosts;
}

const actionsOf = ({ files }) =>
  files.map(({ action, path, onHost }) => [action, path, onHost].join(' ').trim());

/** Every name below the folders, with its inode, mode, size and time of change. */
function fingerprint(...folders: string[]): string {
  const work = ['-path', '*/cdktf-groundwork/work', '-empty', '-o'];
  return execFileSync('find', [...folders, ...work, '-printf', '%p %i %m %s %C@\n'], { encoding: 'utf8' });
}

describe.each(engines)('%s', (engine) => {
  test('shows what the apply then does, and changes nothing', async () => {
    const own = await startSshd();
    const files = {
      'app.conf': 'a\nb\nc\n',
      edited: 'ours\n',
      'old/gone': 'g',
      run: 'r',
      same: 's',
      'local.ini': '1',
    };
    const site = new Site(own, files, { engine });
    site.props = {
      validate: ['true'],
      onChange: ['echo ran >>../log'],
      preserve: ['local.ini'],
      purge: ['*.default'],
    };
    const untouched = fingerprint(own.home, site.area);
    const first = await dryRun(site);
    expect(first.stdout).toContain('The destination does not exist yet.\n  7 to add, 0 to change');
    expect([first.status, fingerprint(own.home, site.area)]).toEqual([2, untouched]);

    await site.deploy();
    site.takeLog();
    expect(await dryRun(site)).toMatchObject({
      status: 0,
      output: `main/site: ${site.destination} on 127.0.0.1\n  No changes.\n\n`,
    });

    site.editOnHost({
      edited: 'theirs\n',
      taken: 'x\r\n',
      stays: 's',
      'site.default': 'd\n',
      'local.ini': '2',
    });
    site.edit({ 'app.conf': 'a\nB\nc\n', taken: 'x\n', 'new/logo': Buffer.from([0, 1]), 'local.ini': '3' });
    site.remove('old');
    fs.chmodSync(`${site.source}/run`, 0o755);
    fs.symlinkSync('run', `${site.source}/start`);
    const before = fingerprint(own.home, site.area);
    const { stdout, status } = await dryRun(site);
    expect(stdout.split('\n')).toEqual([
      `main/site: ${site.destination} on 127.0.0.1`,
      ...['  ~ app.conf', '      @@ -1,3 +1,3 @@', '       a', '      -b', '      +B', '       c'],
      ...['  ! edited (edited on the host)', '      @@ -1,1 +1,1 @@', '      -theirs', '      +ours'],
      '  + new/',
      '  + new/logo (binary)',
      '  - old/gone',
      '  ~ run (mode 0644 -> 0755)',
      ...['  - site.default (not placed by this sync)', '      @@ -1,1 +0,0 @@', '      -d'],
      '  + start (link to run)',
      ...['  ! taken (not placed by this sync)', '      @@ -1,1 +1,1 @@', '      -x\\r', '      +x'],
      '  validate: true',
      '  onChange: echo ran >>../log',
      '  3 files would be saved on the host first.',
      '  3 to add, 2 to change, 2 to overwrite, 2 to remove.',
      ...['', ''],
    ]);
    expect([status, fingerprint(own.home, site.area)]).toEqual([2, before]);

    const [predicted] = await hostsOf(site);
    const treeBefore = readTree(site.destination);
    await site.deploy();
    const treeAfter = readTree(site.destination);
    const changed = Object.keys({ ...treeBefore, ...treeAfter }).filter(
      (name) => treeBefore[name] !== treeAfter[name],
    );
    expect(changed.sort()).toEqual([...predicted.files.map(({ path }) => path), 'old'].sort());
    expect(site.takeLog()).toBe('ran\n');
    expect((await dryRun(site)).status).toBe(0);
  });

  test('evaluates tokens for each element of forEach, and keeps secrets hidden', async () => {
    const site = new Site(server, { notes: 'none\n' }, { engine, hcl: engine === 'tofu' });
    site.env.TF_VAR_key = server.privateKey;
    site.env.TF_VAR_password = 'first-secret';
    let generates = true;
    site.props = (stack) => {
      const variable = (name: string) =>
        new TerraformVariable(stack, name, { type: 'string', sensitive: true });
      const [key, password] = [variable('key'), variable('password').stringValue];
      key.addOverride('ephemeral', true);
      const forEach = TerraformIterator.fromMap({ one: 'eu', two: 'us' });
      return {
        forEach,
        destination: `${site.area}/${forEach.key}`,
        target: Target.ssh({ ...server.login, privateKeyPath: undefined, privateKey: key.stringValue }),
        generatedFiles: [
          { path: 'region', content: `${forEach.value}\n`, sensitive: false },
          { path: 'db', content: generates ? `password=${password}\n` : 'none\n' },
        ],
        permissions: [{ pattern: 'db', mode: '0644' }],
        onChange: generates ? [`: ${password}`] : [],
      };
    };
    await site.deploy();
    fs.writeFileSync(`${site.area}/two/region`, 'asia\n');
    fs.writeFileSync(`${site.area}/two/notes`, 'it is second-secret\n');

    const { stdout } = await dryRun(site, '--var', 'password=second-secret', '--json');
    const [one, two] = JSON.parse(stdout).hosts;
    expect(one).toMatchObject({ key: 'one', files: [{ path: 'db', action: 'change', noDiff: 'sensitive' }] });
    expect(one.hooks).toEqual([{ phase: 'onChange', command: ': (hidden)' }]);
    expect(two.files.slice(1).map(({ diff }) => diff)).toEqual([
      '@@ -1,1 +1,1 @@\n-it is (hidden)\n+none\n',
      '@@ -1,1 +1,1 @@\n-asia\n+us\n',
    ]);
    expect(stdout).not.toContain('-secret');

    // The file on the host still holds the secret when the new one has none.
    generates = false;
    expect((await dryRun(site)).output).not.toContain('first-secret');

    generates = true;
    delete site.env.TF_VAR_password;
    expect((await hostsOf(site))[0].files).toMatchObject([{ path: 'db', noDiff: 'unknown' }]);
    delete site.env.TF_VAR_key;
    const unknown = await dryRun(site);
    expect([unknown.status, unknown.stdout]).toEqual([
      2,
      expect.stringContaining('"privateKey" is known only'),
    ]);
  });
});

test('compares each host of a fleet, and one that fails does not hide the others', async () => {
  const [up, down] = [await startSshd(), await startSshd()];
  const site = new Site(up);
  await down.stop();
  site.props = { targets: { web1: Target.ssh(down.login), web2: Target.ssh(up.login) }, batchSize: 1 };
  const { status, stdout } = await dryRun(site, '--json');
  expect(status).toBe(1);
  expect(JSON.parse(stdout).hosts).toMatchObject([
    {
      construct: 'main/site/host-web1',
      status: 'failed',
      reason: expect.stringContaining('Connection refused'),
    },
    { construct: 'main/site/host-web2', status: 'changes', files: [{ path: 'a.txt', action: 'add' }] },
  ]);
});

test('compares a SyncedFile, and shares one login between constructs', async () => {
  const own = await startSshd();
  const site = new Site(own);
  site.editOnHost({ motd: 'Welcome\n' });
  site.synth((stack) => {
    site.declare(stack);
    new SyncedFile(stack, 'motd', {
      content: 'Hello\n',
      destination: site.live('motd'),
      target: site.target,
    });
  });
  succeeded(await site.run('init'));
  const [motd, folder] = JSON.parse((await site.cli('diff', 'main', '--json')).stdout).hosts;
  expect(motd.files).toMatchObject([
    { path: 'motd', onHost: 'foreign', diff: '@@ -1,1 +1,1 @@\n-Welcome\n+Hello\n' },
  ]);
  expect(actionsOf(folder)).toEqual(['add a.txt']);
  expect(own.log.match(/Accepted publickey/g)).toHaveLength(1);
});

test("takes a resource's attribute from the state, or with --plan from a new plan", async () => {
  const site = new Site(undefined);
  const withInput = (input: string) => (stack) => {
    const resource = new DataResource(stack, 'upstream', { input: { text: input } });
    return {
      generatedFiles: [
        { path: 'value', content: resource.getStringAttribute('input.text'), sensitive: false },
      ],
    };
  };
  site.props = withInput('old');
  await site.deploy();
  site.props = withInput('new');
  expect((await hostsOf(site))[0].status).toBe('unchanged');
  expect((await hostsOf(site, '--plan'))[0].files).toMatchObject([
    { action: 'change', diff: expect.stringContaining('+new') },
  ]);
});

test('tells a new release from a kept one', async () => {
  const site = new Site(server, { page: 'one\n' });
  site.props = { releases: { shared: ['uploads/'] } };
  expect(actionsOf((await hostsOf(site))[0])).toEqual([
    'add page',
    'add uploads',
    'add ../../shared/uploads',
  ]);
  await site.deploy();
  const first = fs.readlinkSync(site.live('current')).split('/').at(-1);
  expect((await hostsOf(site))[0]).toMatchObject({
    status: 'unchanged',
    release: { action: 'stay', id: first },
  });
  site.edit({ page: 'two\n' });
  const before = fingerprint(site.area, site.state);
  expect((await dryRun(site)).stdout).toMatch(/-one\n +\+two\n +A new release would be built/);
  expect(fingerprint(site.area, site.state)).toEqual(before);
  await site.deploy();
  site.edit({ page: 'one\n' });
  expect((await dryRun(site)).stdout).toContain(`+one\n  The kept release ${first} would be made current.`);
});

test('says when only the host has changed, and when the apply would be refused', async () => {
  const site = new Site(server, { 'conf/a': 'one' });
  await site.deploy();
  site.editOnHost({ 'conf/a': 'two' });
  expect((await dryRun(site)).stdout).toContain(
    'Without detectDrift, that alone makes Terraform plan no sync',
  );
  if (server.uid === process.getuid()) return;
  fs.chownSync(site.live('conf'), 0, 0);
  const [host] = await hostsOf(site);
  expect(host).toMatchObject({ status: 'failed', reason: expect.stringContaining('Permission denied') });
  expect(actionsOf(host)).toEqual(['overwrite conf/a edited']);
});

test('shows no private, large or escaping content, and uses colour on request', async () => {
  const site = new Site(undefined, {
    '.env': 'secret words\n',
    'closed/inner': 'inner words\n',
    key: '-----BEGIN PRIVATE KEY-----\n',
    large: 'line\n'.repeat(60_000),
    own: 'own words\n',
    title: '\x1b]0;title\x07\n',
    zzz: 'last words\n',
  });
  fs.chmodSync(`${site.source}/own`, 0o600);
  fs.chmodSync(`${site.source}/closed`, 0o700);
  const { stdout } = await dryRun(site, '--max-files', '2');
  expect(stdout).toMatch(/inner \(private.*\n.*key \(sensitive\)\n.*large \(too large.*\n.*own \(private/);
  expect(stdout).toContain('+\\u001b]0;title\\u0007\n  + zzz\n  1 file not compared.');
  expect(stdout).not.toMatch(/words|\x1b/); // eslint-disable-line no-control-regex
  site.env.FORCE_COLOR = '1';
  const all = (await dryRun(site, '--private')).stdout;
  expect(all).toContain('\x1b[32m+own words\x1b[39m');
  expect(all).not.toContain('BEGIN');
});

test("hides earlier secrets, other people's credentials, and the files of a closed destination", async () => {
  const site = new Site(undefined);
  const permissions = [{ pattern: 'db', mode: '0644' }];
  const generatedFiles = [{ path: 'db', content: 'first-hunter2\n', sensitive: true }];
  site.props = { generatedFiles, permissions, onChange: ['false'] };
  await site.trySync();
  const settings = [
    'DB_PASS=hunter2',
    '  "secretKey": "hunter2",',
    "define('DB_PASSWORD', 'hunter2');",
    'url: postgres://app:hunter2@db/app',
    'requirepass hunter2',
    'PasswordAuthentication no',
    'proxy_pass http://app:3000;',
  ];
  site.editOnHost({ 'db.bak': 'was first-hunter2\n', 'settings.bak': `${settings.join('\n')}\n` });
  // The dry run has no state, so it is another owner than the sync above.
  site.props = { generatedFiles: [{ path: 'db', content: 'none\n' }], purge: ['*.bak'] };
  const { stdout } = await dryRun(site);
  expect(stdout).not.toContain('hunter2');
  expect(stdout).toContain('-was (hidden)\n');
  expect(stdout).toMatch(/@db\/app\n.*\n +-PasswordAuthentication no\n +-proxy_pass http:\/\/app:3000;/);
  fs.chmodSync(site.destination, 0o700);
  expect((await dryRun(site)).stdout).not.toContain('@@');
});

test('a shared file that another construct is going to place is no failure', async () => {
  const site = new Site(undefined);
  site.synth((stack) => {
    const destination = site.live('shared/.env');
    const settings = new SyncedFile(stack, 'settings', {
      content: 'A=1\n',
      destination,
      target: site.target,
    });
    site.props = { releases: { shared: ['.env'] }, dependsOn: [settings] };
    site.declare(stack);
  });
  succeeded(await site.run('init'));
  const { status, stdout } = await site.cli('diff');
  expect([status, stdout]).toEqual([2, expect.stringContaining('in the shared folder first: .env')]);
});

test('prints JSON when it fails', async () => {
  const site = new Site(undefined);
  for (const [args, message] of [
    [['nowhere'], 'There is no stack "nowhere"'],
    [['--engine', 'no-such-engine'], 'could not evaluate'],
    [['--max-files', 'many'], 'Give a number'],
  ] as const) {
    const { status, stdout } = await dryRun(site, '--json', ...args);
    expect([status, JSON.parse(stdout).error]).toEqual([1, expect.stringContaining(message)]);
  }
});
