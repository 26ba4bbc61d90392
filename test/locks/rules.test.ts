import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { App, CloudBackend, NamedCloudWorkspace, NamedRemoteWorkspace, RemoteBackend, Token } from 'cdktf';
import { PlatformsAspect, TerraformEngine } from 'cdktf-groundwork';
import { temporaryFolder } from '../support/files';
import { succeeded } from '../support/run';
import {
  DEMO,
  demoStack,
  ELSEWHERE,
  HERE,
  LOCK,
  lockEntry,
  LockProject,
  RECORD,
  requireProviders,
} from './support/lock-project';
import { zipOf } from './support/zip';

const zhOf = (zip: string) => `zh:${createHash('sha256').update(fs.readFileSync(zip)).digest('hex')}`;

let project: LockProject;
beforeEach(() => void (project = new LockProject()));

describe('mirrors', () => {
  test('a platform that the mirror lacks, or has under another name', async () => {
    project.publish({ platforms: [HERE, 'windows_x86_64'] });
    project.check({ platforms: [HERE, ELSEWHERE, 'freebsd_arm'] });
    expect((await project.cli('lock')).status).toBe(1);
    expect(project.check({ platforms: [HERE, ELSEWHERE, 'freebsd_arm'] })).toMatchObject({
      outcomes: { [HERE]: 'proven', [ELSEWHERE]: 'broken', freebsd_arm: 'broken' },
      findings: [
        {
          ruleId: 'lock-package-missing',
          remedy: expect.stringContaining(`Rename plugins/${DEMO}/1.0.0/windows_x86_64`),
        },
        { ruleId: 'lock-package-missing', remedy: expect.stringContaining(`Add ${DEMO}/1.0.0/freebsd_arm`) },
      ],
    });
  });

  test('a provider that has left the mirror', async () => {
    project.publish();
    await project.locked();
    fs.rmSync(project.path('plugins/example.test'), { recursive: true });
    expect(project.check().rules).toEqual(['lock-package-missing', 'lock-package-missing']);
  });

  test('an unpacked package with only zh: hashes, which the engine installs unchecked', async () => {
    project.publish();
    project.write({ [LOCK]: lockEntry(DEMO, '1.0.0', [`zh:${'0'.repeat(64)}`]) });
    expect(project.check().rules).toEqual(['lock-package-unverified', 'lock-package-unverified']);
    succeeded(await project.init());
    succeeded(await project.cli('lock'));
    expect(project.check().rules).toEqual([]);
    expect(project.hashes()).toHaveLength(3);
  });

  test('a zip that is locked by zh: alone is proven, with a warning', () => {
    project.write({ [LOCK]: lockEntry(DEMO, '1.0.0', project.publish({ packed: true }).map(zhOf)) });
    expect(project.check({ platforms: [HERE] })).toMatchObject({
      error: undefined,
      rules: ['lock-h1-missing'],
      outcomes: { [HERE]: 'proven' },
    });
  });

  test('a rebuilt binary is told from a missing platform without a record too', async () => {
    project.publish();
    await project.locked();
    fs.rmSync(project.path(RECORD));
    project.publish({ platforms: [HERE], salt: 'again' });
    expect(project.check().findings).toMatchObject([
      { ruleId: 'lock-package-changed', message: expect.stringContaining('probably') },
    ]);
    expect((await project.cli('lock')).status).toBe(1);
    succeeded(await project.cli('lock', '--replace'));
    expect(project.read(LOCK)).toBe(await project.enginesLock([HERE, ELSEWHERE]));
  });

  test("changed by a file manager's litter has that named, and is not offered for replacing", async () => {
    const [folder] = project.publish();
    await project.locked();
    fs.writeFileSync(path.join(folder, '.DS_Store'), 'icons');
    expect(project.check().findings).toMatchObject([
      { ruleId: 'lock-package-changed', remedy: expect.stringMatching(/^Delete \.DS_Store/) },
    ]);
  });

  const sound = zipOf({ 'terraform-provider-demo': 'program' }, { stored: true });
  test.each([
    ['a Git LFS pointer', 'version 1\noid sha256:0\nsize 9\n', 'Git LFS pointer'],
    ['empty', '', 'not a whole zip'],
    ['cut short', sound.subarray(0, 60), 'cut short'],
    ['damaged', Buffer.from(sound.toString('latin1').replace('program', 'pogrom!'), 'latin1'), 'damaged'],
    [
      'wrapped in a folder',
      zipOf({ 'dist/terraform-provider-demo': 'x' }),
      'no file named terraform-provider-demo',
    ],
  ])('a zip that is %s', (_, content, cause) => {
    const [zip] = project.publish({ packed: true });
    fs.writeFileSync(zip, content);
    project.write({ [LOCK]: lockEntry(DEMO, '1.0.0', ['h1:a']) });
    expect(project.check({ platforms: [HERE] }).findings).toMatchObject([
      {
        ruleId: 'lock-package-invalid',
        file: path.relative(project.folder, zip),
        message: expect.stringContaining(cause),
      },
    ]);
  });

  test('a mirror that is missing, or named a level too high', () => {
    project.publish({ mirror: 'terraform.d/plugins' });
    expect(project.check({ mirrors: ['plugin'] }).rules).toContain('lock-mirror-missing');
    expect(project.check({ mirrors: ['terraform.d'] }).rules).toContain('lock-mirror-layout');
  });

  test('~ is the home folder, and terraform.d/plugins is the default', async () => {
    project.publish({ mirror: path.join(project.home, 'mirror') });
    const homedir = jest.spyOn(require('node:os'), 'homedir').mockReturnValue(project.home);
    await project.locked({ mirrors: ['~/mirror'] }).finally(() => homedir.mockRestore());
    project.publish({ mirror: 'terraform.d/plugins', salt: 'other' });
    expect(project.check({ mirrors: undefined }).rules).toEqual([
      'lock-package-changed',
      'lock-package-changed',
    ]);
  });

  test('hashes are cached until a package changes, even if it keeps its size and date', async () => {
    const program = path.join(project.publish()[0], 'terraform-provider-demo_v1.0.0');
    fs.utimesSync(program, 1000, 1000);
    await project.locked();
    const hashing = jest.spyOn(require('node:child_process'), 'execFileSync');
    expect(project.check().rules).toEqual([]);
    expect(hashing).not.toHaveBeenCalled();
    hashing.mockRestore();

    fs.writeFileSync(program, fs.readFileSync(program, 'utf8').toUpperCase());
    fs.utimesSync(program, 1000, 1000);
    expect(project.check().rules).toEqual(['lock-package-changed']);
  });

  test('a cache that cannot be written costs nothing but time', async () => {
    project.publish();
    project.env.GROUNDWORK_CACHE_DIR = project.path('cdktf.json');
    await project.locked();
    expect(project.check().rules).toEqual([]);
  });
});

describe('without packages', () => {
  test.each([
    [['h1:a'], ['lock-platform-missing'], 'unknown'],
    [['h1:a', 'h1:b'], ['lock-platform-unproven'], 'unknown'],
    [['zh:a'], ['lock-platform-unproven'], 'unknown'],
    [[], ['lock-platform-missing', 'lock-platform-missing'], 'broken'],
  ])('the hashes %j for two platforms give %j', (hashes, rules, outcome) => {
    project.write({ [LOCK]: lockEntry(DEMO, '1.0.0', hashes) });
    expect(project.check()).toMatchObject({ rules, outcomes: { [HERE]: outcome } });
  });

  test('the record proves a platform, until its hash or its version leaves the lock file', async () => {
    project.publish();
    await project.locked();
    const locked = project.read(LOCK);
    expect(project.check({ mirrors: [] })).toMatchObject({ rules: [], outcomes: { [HERE]: 'proven' } });

    const [hash] = JSON.parse(project.read(RECORD)).providers[DEMO].platforms[HERE];
    project.write({ [LOCK]: locked.replace(`"${hash}",`, '') });
    expect(project.check({ mirrors: [] }).outcomes).toEqual({ [HERE]: 'broken', [ELSEWHERE]: 'proven' });
    project.write({ [LOCK]: locked.replace('1.0.0', '1.0.1') });
    expect(project.check({ mirrors: [] }).outcomes).toEqual({ [HERE]: 'unknown', [ELSEWHERE]: 'unknown' });
  });
});

describe('requirements', () => {
  test('a locked version outside the constraint is selected anew', async () => {
    project.publish();
    project.publish({ version: '2.0.0' });
    await project.locked();
    const newer = (stack) => requireProviders(stack, { [DEMO]: '>= 2' });
    expect(project.check({}, newer).rules).toEqual(['lock-version-outside-constraint']);
    succeeded(await project.cli('lock'));
    expect(project.read(LOCK)).toBe(await project.enginesLock([HERE, ELSEWHERE]));
  });

  test("the other engine's entry is reported, and lends its version", async () => {
    const hostless = (stack) => requireProviders(stack, { 'acme/demo': '' });
    project.publish({ address: 'registry.opentofu.org/acme/demo' });
    await project.locked({ engine: TerraformEngine.OPENTOFU }, hostless);
    expect(project.check({}, hostless).rules).toEqual(['lock-mirror-layout', 'lock-other-engine']);

    for (const version of ['1.0.0', '2.0.0'])
      project.publish({ address: 'registry.terraform.io/acme/demo', version });
    succeeded(await project.cli('lock'));
    expect(project.read(LOCK).match(/version = .*/g)).toEqual(['version = "1.0.0"', 'version = "1.0.0"']);
    expect(project.delivered()).toEqual(['registry.terraform.io/acme/demo']);
  });

  test.each([[{ [DEMO]: '^1.2' }], [{ '../../demo': '' }]])('%j is refused', (required) => {
    expect(project.check({}, (stack) => requireProviders(stack, required)).rules).toEqual([
      'lock-requirement-invalid',
    ]);
  });
});

describe('platforms', () => {
  test.each([
    ['linux_amd46', 'linux_amd64'],
    ['linux-x86_64', 'linux_amd64'],
    ['macos_aarch64', 'darwin_arm64'],
    ['Darwin/arm64', 'darwin_arm64'],
    ['win32_x64', 'windows_amd64'],
  ])('%s is meant to be %s', (typed, meant) => {
    expect(project.check({ platforms: [typed] }, () => {}).findings).toMatchObject([
      { ruleId: 'lock-platform-misspelt', message: expect.stringContaining(`Did you mean "${meant}"?`) },
    ]);
  });

  test.each([
    [
      'cloud',
      (stack) => new CloudBackend(stack, { organization: 'o', workspaces: new NamedCloudWorkspace('w') }),
    ],
    [
      'remote',
      (stack) => new RemoteBackend(stack, { organization: 'o', workspaces: new NamedRemoteWorkspace('w') }),
    ],
  ])('a %s backend adds linux_amd64', (_, addBackend) => {
    const { outcomes } = project.check({ platforms: ['darwin_arm64'] }, (stack) => [
      demoStack(stack),
      addBackend(stack),
    ]);
    expect(Object.keys(outcomes)).toEqual(['darwin_arm64', 'linux_amd64']);
  });

  test.each([
    [{ platforms: [] }, 'needs a list of `platforms`'],
    [{ platforms: [HERE], mirrors: [Token.asString({})] }, '`mirrors` at synth'],
    [{ platforms: [HERE], networkMirror: 'plugins' }, 'https://'],
  ])('the options %j throw', (options, message) => {
    expect(() => new PlatformsAspect(new App({ outdir: temporaryFolder() }), options)).toThrow(message);
  });
});
