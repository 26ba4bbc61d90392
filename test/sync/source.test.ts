import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Fn, TerraformIterator } from 'cdktf';
import { Checksum, DownloadedImage, Target } from 'cdktf-groundwork';
import { Site } from './support/site';
import { noise, readTree } from './support/trees';

const files = { 'a.txt': 'one', 'dir/b.txt': 'two' };
const hashOf = (site: Site) => site.stage().contentHash;
const triggersOf = (site: Site) => {
  site.stage();
  const config = JSON.parse(fs.readFileSync(`${site.stackFolder}/cdk.tf.json`, 'utf8'));
  return (Object.values(config.resource.terraform_data).find((body: any) => body.provisioner) as any)
    .triggers_replace;
};
const listingOf = (site: Site) => {
  site.stage();
  const locals = fs.readFileSync(`${site.stackFolder}/groundwork-texts.tf`, 'utf8');
  return JSON.parse(JSON.parse(/ = (.*)/.exec(locals)[1]));
};
const packsOf = (site: Site) => stagedFiles(site, '.pack');
const stagedFiles = (site: Site, ending: string) =>
  (fs.readdirSync(site.stackFolder, { recursive: true }) as string[])
    .filter((name) => name.endsWith(ending))
    .map((name) => `${site.stackFolder}/${name}`);

test.each<[string, (at: (name: string) => string) => void]>([
  ['a rename', (at) => fs.renameSync(at('a.txt'), at('c.txt'))],
  ['a mode', (at) => fs.chmodSync(at('a.txt'), 0o600)],
  ["a folder's mode", (at) => fs.chmodSync(at('dir'), 0o700)],
  ['an empty folder', (at) => fs.mkdirSync(at('empty'))],
  ['an empty file', (at) => fs.writeFileSync(at('empty'), '')],
  ["a link's target", (at) => (fs.rmSync(at('link')), fs.symlinkSync('dir', at('link')))],
])('the hash sees %s', (_, change) => {
  const site = new Site(undefined, files);
  fs.symlinkSync('a.txt', `${site.source}/link`);
  const before = hashOf(site);
  change((name) => `${site.source}/${name}`);
  expect(hashOf(site)).not.toBe(before);
});

test('a touch, a copy elsewhere and another umask change nothing', () => {
  const [site, copy] = [new Site(undefined, files), new Site(undefined, files)];
  const before = triggersOf(site);
  fs.utimesSync(`${site.source}/a.txt`, 1, 1);
  expect(triggersOf(site)).toEqual(before);
  execFileSync('chmod', ['-R', 'g+w', copy.source]);
  expect(triggersOf(copy)).toEqual({ ...before, destination: copy.destination });
  expect(listingOf(copy)).toEqual(listingOf(site));
});

test('an edit that keeps size and time is seen, however soon it follows a synth', async () => {
  const site = new Site(undefined, files);
  const hashes = new Set();
  for (let round = 0; round < 30; round++) {
    site.edit({ 'a.txt': `${round}`.padStart(3) });
    fs.utimesSync(`${site.source}/a.txt`, 1, 1);
    if (round % 10 === 0) await sleep(100);
    hashes.add(hashOf(site));
  }
  expect(hashes.size).toBe(30);
});

test('only changed files are read, and what has left the source leaves the stack folder', async () => {
  const site = new Site(undefined, { ...files, secret: 'hunter2', large: noise(5e6) });
  // Longer than the coarsest clock tick that the cache allows for.
  await sleep(2200);
  site.stage();
  const opened = jest.spyOn(require('node:fs'), 'openSync');
  const read = () =>
    opened.mock.calls
      .map(([file]) => `${file}`)
      .map((file) => path.resolve(site.folder, file))
      .filter((file) => file.startsWith(site.source));
  site.stage();
  expect(read()).toEqual([]);
  site.edit({ 'a.txt': 'new' });
  site.remove('secret');
  await site.sync();
  expect(read()).toEqual([`${site.source}/a.txt`]);
  opened.mockRestore();
  site.expectEqual();
  expect(packsOf(site).some((pack) => fs.readFileSync(pack).includes('hunter2'))).toBe(false);
});

test('a tree that several threads stage arrives whole', async () => {
  const many = Array.from({ length: 400 }, (_, n) => [`d${n % 7}/${n}`, noise(n % 100 ? n * 1000 : 9e6, n)]);
  const site = new Site(undefined, Object.fromEntries(many));
  execFileSync('mkfifo', [`${site.source}/last`]);
  expect(() => site.stage()).toThrow('last is a socket, pipe or device');
  site.remove('last');
  await site.sync();
  site.expectEqual();
});

test.each(['.rows', '.numbers'])(
  'a damaged %s never ships, and the next synth stages again',
  async (ending) => {
    const site = new Site(undefined, files);
    await sleep(2200);
    site.stage();
    fs.writeFileSync(stagedFiles(site, ending)[0], 'b', { flag: 'r+' });
    expect((await site.runStaged()).output).toContain('copy of the source is damaged');
    await site.sync();
    site.expectEqual();
  },
);

test('a stack that only syncs carries no HTTP client, and one that no longer syncs no list of files', () => {
  const site = new Site(undefined, files);
  site.stage();
  expect(stagedFiles(site, 'texts.tf')).toHaveLength(1);
  const request = { url: 'https://a.example/disk.qcow2', checksum: Checksum.none() };
  site.synth((stack) => new DownloadedImage(stack, 'image', request));
  expect(stagedFiles(site, 'texts.tf')).toHaveLength(0);
});

test('a job file that was opened to others is private again after a synth', () => {
  const site = new Site(undefined, files);
  site.stage();
  const [job] = stagedFiles(site, '.json').filter((file) => /\/sync-\w+\.json$/.test(file));
  fs.chmodSync(job, 0o644);
  site.stage();
  expect(fs.statSync(job).mode & 0o777).toBe(0o600);
});

test('a damaged staged copy never ships, and a truncated one is staged again', async () => {
  const site = new Site(undefined, files);
  await sleep(2200);
  site.stage();
  fs.writeFileSync(packsOf(site)[0], 'eno', { flag: 'r+' });
  expect((await site.trySync()).output).toContain('copy of a.txt is damaged');
  expect(readTree(site.area)).toEqual({});
  fs.truncateSync(packsOf(site)[0]);
  await site.sync();
  site.expectEqual();
});

test("excludes follow gitignore, and leave out Terraform's and git's own files", () => {
  const unwanted = [
    '.git/HEAD',
    'x/.terraform/p',
    'cdktf.out/s',
    't.tfstate',
    't.tfstate.backup',
    'p.tfvars',
    'p.tfvars.json',
  ];
  const site = new Site(
    undefined,
    Object.fromEntries(
      [...unwanted, 'a.log', 'keep.log', 'A.LOG', 'tmp/t', 'x/tmp', 'demo.tfvars'].map((name) => [name, '']),
    ),
  );
  site.props = { exclude: ['*.log\r\n!keep.log', 'tmp/', '!demo.tfvars'] };
  expect(Object.keys(listingOf(site))).toEqual(['A.LOG', 'demo.tfvars', 'keep.log', 'x/tmp']);
});

test("file managers' and editors' litter stays behind, unless it is named", () => {
  const litter = [
    '.DS_Store',
    'dir/._b.txt',
    'dir/Thumbs.db',
    'desktop.ini',
    '..env.swp',
    '.#a.txt',
    '__MACOSX/x',
  ];
  const site = new Site(undefined, { ...files, ...Object.fromEntries(litter.map((name) => [name, ''])) });
  expect(hashOf(site)).toBe(hashOf(new Site(undefined, files)));
  site.props = { exclude: ['!.DS_Store', '!._*'] };
  expect(Object.keys(listingOf(site))).toEqual(['.DS_Store', 'a.txt', 'dir/._b.txt', 'dir/b.txt']);
});

test.each([
  ['NFC', 'NFD'],
  ['NFD', 'NFC'],
])('a pattern in %s matches a name in %s', (ofPattern, ofName) => {
  const site = new Site(undefined, { a: '', ['résumé.pdf'.normalize(ofName)]: '' });
  site.props = { exclude: ['résumé.pdf'.normalize(ofPattern)] };
  expect(Object.keys(listingOf(site))).toEqual(['a']);
});

test('an excluded folder stays out when it takes the place of a file that was synced', () => {
  const site = new Site(undefined, { a: '', tmp: '' });
  site.props = { exclude: ['tmp/'] };
  site.stage();
  site.remove('tmp');
  site.edit({ 'tmp/x': '' });
  expect(Object.keys(listingOf(site))).toEqual(['a']);
});

test('files and folders list what is synced', () => {
  const site = new Site(undefined, { ...files, 'tls.key': 'k', 'x.log': '' });
  fs.symlinkSync('a.txt', `${site.source}/link`);
  site.props = {
    exclude: ['*.log'],
    permissions: [
      { pattern: '*.key', mode: '0600', owner: 'www-data' },
      { pattern: 'dir/', directoryMode: '0750', group: 'staff' },
    ],
    generatedFiles: [{ path: 'conf/é', content: 'x', sensitive: true }],
  };
  const synced = site.stage();
  expect(synced.files).toStrictEqual([
    { path: 'a.txt', mode: '0644' },
    { path: 'conf/é', mode: '0600' },
    { path: 'dir/b.txt', mode: '0644', group: 'staff' },
    { path: 'link', mode: '0777', linkTarget: 'a.txt' },
    { path: 'tls.key', mode: '0600', owner: 'www-data' },
  ]);
  expect(synced.folders).toStrictEqual([
    { path: 'conf', mode: '0755' },
    { path: 'dir', mode: '0750', group: 'staff' },
  ]);
});

test('generated files need no source', async () => {
  const site = new Site(undefined, {});
  site.props = { source: undefined, generatedFiles: [{ path: 'conf/app.ini', content: 'x' }] };
  await site.sync();
  expect(readTree(site.destination)).toEqual({ conf: '755/', 'conf/app.ini': '644 x' });
});

test('a broad negation does not bring state or variables back', () => {
  const site = new Site(undefined, {
    'app/x.json': '',
    'app/p.tfvars.json': '',
    'app/t.tfstate': '',
    'app/.git/config': '',
  });
  for (const exclude of [
    ['/*', '!/app', '!/app/**'],
    ['*', '!*/', '!*.json', '!config'],
  ]) {
    site.props = { exclude };
    expect(Object.keys(listingOf(site))).toEqual(['app/x.json']);
  }
});

test("a rule that only confirms a mode, and a generated file's text beside a version, plan a sync", () => {
  const site = new Site(undefined, files);
  const planned = (props) => ((site.props = props), JSON.stringify(triggersOf(site)));
  const generated = (content) => ({ generatedFiles: [{ path: 'env', content, contentVersion: '1' }] });
  expect(planned({ permissions: [{ pattern: 'dir/', directoryMode: '0755' }] })).not.toBe(planned({}));
  expect(planned({ permissions: [{ pattern: 'a.txt', mode: '0644' }] })).not.toBe(planned({}));
  expect(planned(generated(`A=1 ${Fn.upper('x')}`))).not.toBe(planned(generated(`A=2 ${Fn.upper('x')}`)));
});

test('bringing one default back leaves the others inside it excluded', () => {
  const site = new Site(undefined, { '.terraform/plugin': '', '.terraform/terraform.tfstate': '' });
  site.props = { exclude: ['!.terraform'] };
  expect(Object.keys(listingOf(site))).toEqual(['.terraform/plugin']);
});

test('a folder has a line in the plan only if it is empty or has a mode of its own', () => {
  const site = new Site(undefined, { 'plain/f': '', 'private/f': '' });
  fs.mkdirSync(`${site.source}/empty`);
  fs.chmodSync(`${site.source}/private`, 0o700);
  expect(Object.keys(listingOf(site))).toEqual(['empty/', 'plain/f', 'private/', 'private/f']);
});

test('a large tree is listed by folder, and an edit changes one line', () => {
  const site = new Site(
    undefined,
    Object.fromEntries(Array.from({ length: 1200 }, (_, n) => [`d${n % 20}/e${n % 600}/f${n}`, ''])),
  );
  const before = listingOf(site);
  site.edit({ 'd7/e7/f7': 'edited' });
  const after = listingOf(site);
  expect(Object.keys(after)).toHaveLength(21);
  expect(Object.keys(after).filter((key) => after[key] !== before[key])).toEqual(['d7/']);
});

describe('bad input is refused at synth', () => {
  const ssh = (options) => () => ({ target: Target.ssh({ host: 'a.example', ...options }) });
  test.each<[any, string]>([
    [{ source: 'missing' }, 'main/site: source "missing" is not a folder'],
    [{ source: '' }, 'is not a folder'],
    [() => ({ source: Fn.lower('X') }), 'source must be known at synth'],
    [{ destination: '' }, 'must be an absolute path'],
    [{ destination: '~/site' }, 'must be an absolute path'],
    [{ destination: '//.' }, 'is the root folder'],
    [{ destination: '/srv/..' }, 'holds ".."'],
    [{ exclude: ['*'] }, 'set allowEmptySource'],
    [{ exclude: ['*'], generatedFiles: [{ path: 'env', content: '' }] }, 'set allowEmptySource'],
    [() => ({ onChange: [`echo ${Fn.split(',', 'a')[0]}`] }), 'Use Fn.element'],
    [{ source: undefined }, 'main/site: There is nothing to sync'],
    [{ source: 'site/a.txt' }, 'Sync one file with SyncedFile'],
    [{ source: ['site'] }, 'source must be a string, not a list'],
    [{ destination: undefined }, 'destination is missing'],
    [{ onChange: 'reload' }, 'onChange must be a list in [brackets]'],
    [{ onChange: [['a', 'b']] }, 'onChange[0] must be a string, not a list'],
    [{ exclude: '*.log' }, 'main/site: exclude must be a list in [brackets]'],
    [{ exclude: [/log/] }, 'exclude[0] must be a string'],
    [{ excludes: ['.env'] }, 'There is no option excludes. Write "exclude"'],
    [{ deleteOnDestroy: 'false' }, 'deleteOnDestroy must be true or false, not a string'],
    [{ target: { host: 'a.example' } }, 'target must be made by Target.ssh('],
    [{ targets: [Target.local()] }, 'targets must be an object whose keys are names'],
    [{ targets: { a: 'a.example' } }, 'targets.a must be made by Target.ssh('],
    [{ forEach: ['a'] }, 'forEach must be an iterator'],
    [{ dependsOn: ['vm'] }, 'dependsOn[0] must be a resource'],
    [{ permissions: [{ pattern: '*', mode: 0o600 }] }, 'not a number. Write "0600"'],
    [{ permissions: [{ pattern: '*', directoryMode: 755 }] }, 'not a number. Write "0755"'],
    [{ permissions: [{ pattern: 'dir/' }] }, 'The permission rule for "dir/" sets nothing'],
    [{ permissions: [{ pattern: '*', directory_mode: '0750' }] }, 'Write "directoryMode"'],
    [{ permissions: { pattern: '*', mode: '0600' } }, 'permissions must be a list'],
    [{ generatedFiles: [{ path: 'x' }] }, 'generatedFiles[0].content is missing'],
    [{ generatedFiles: [{ path: 'x', content: Buffer.from('') }] }, 'must be a string, not a Buffer'],
    [{ onPathChange: [{ paths: 'dir/', command: ':' }] }, 'onPathChange[0].paths must be a list'],
    [{ exclude: ['site/.env'] }, 'Write "/.env"'],
    [{ permissions: [{ pattern: '/site/tls/*.key', mode: '0600' }] }, 'Write "/tls/*.key"'],
    [{ onPathChange: [{ paths: ['site/dir/**'], command: ':' }] }, 'in onPathChange matches nothing'],
    [{ destination: '/srv/www', preserve: ['/srv/www/local.ini'] }, 'Write "/local.ini"'],
    [{ healthCheckSuccesses: 0 }, 'healthCheckSuccesses must be a whole number, 1 or more'],
    [{ releases: true }, 'releases must be an object such as { keep: … }'],
    [{ releases: { keep: 0 } }, 'releases.keep must be a whole number'],
    [{ releases: {}, purge: ['x'] }, '"purge" cannot go with "releases"'],
    [{ releases: { shared: ['../x'] } }, 'takes plain paths inside a release'],
    [{ releases: { shared: ['up/', 'up/x'] } }, '"up/" covers "up/x"'],
    [
      { releases: { shared: ['.env'] }, generatedFiles: [{ path: '.env', content: '' }] },
      'would never arrive',
    ],
    [{ targets: { web1: Target.local() }, canaries: ['web2'] }, 'Did you mean "web1"?'],
    [{ perTarget: { web1: {} } }, 'perTarget names "web1", which is not a name in "targets"'],
    [{ exclude: ['./dir'] }, 'Write "/dir"'],
    [{ permissions: [{ pattern: '*', mode: 'rw' }] }, 'octal digits'],
    [{ permissions: [{ pattern: '*', owner: 'a b' }] }, 'name or number of a user'],
    [{ generatedFiles: [{ path: '../x', content: '' }] }, 'relative to the destination'],
    [{ generatedFiles: [{ path: 'a.txt/x', content: '' }] }, '"a.txt", which is taken'],
    [{ hookTimeoutSeconds: 0 }, 'hookTimeoutSeconds must be a whole number'],
    [{ target: undefined }, 'either "target" or "targets"'],
    [() => ({ forEach: TerraformIterator.fromList(['a']), batchSize: 1 }), 'host count known at synth'],
    [ssh({ host: '-oProxyCommand=x' }), 'host must be a host name'],
    [ssh({ privateKey: '-----BEGIN' }), 'name that in privateKeyEnv'],
    [ssh({ password: 'hunter2' }), 'name that in passwordEnv'],
    [ssh({ jumpHost: { host: 'b.example', privateKey: 'k' } }), 'A literal privateKey'],
    [ssh({ privateKeyPath: 'a', passwordEnv: 'B' }), 'Give one credential'],
    [ssh({ hostKey: 'SHA256:abc' }), 'not a fingerprint'],
  ])('%#: %j, %s', (props, message) => {
    const site = new Site(undefined, files);
    site.props = props;
    expect(() => site.stage()).toThrow(message);
  });

  test('a pipe in the source', () => {
    const site = new Site(undefined, files);
    execFileSync('mkfifo', [`${site.source}/dir/pipe`]);
    expect(() => site.stage()).toThrow('In source "site", dir/pipe is a socket, pipe or device');
  });

  test('an unreadable file', () => {
    const site = new Site(undefined, files);
    fs.chmodSync(`${site.source}/a.txt`, 0);
    // Root can read anything.
    const { seteuid } = require('node:process');
    const isRoot = process.getuid() === 0;
    site.props = () => (isRoot && seteuid(65534), {});
    execFileSync('chmod', ['777', site.folder, site.home]);
    fs.mkdirSync(site.stackFolder, { recursive: true });
    fs.chmodSync(site.stackFolder, 0o777);
    try {
      expect(() => site.stage()).toThrow('a.txt cannot be read (EACCES)');
    } finally {
      if (isRoot) seteuid(0);
    }
  });
});

test('an empty source deletes everything when that is allowed', async () => {
  const site = new Site(undefined, files);
  await site.sync();
  site.remove('a.txt', 'dir');
  site.props = { allowEmptySource: true };
  await site.sync();
  expect(readTree(site.destination)).toEqual({});
});
