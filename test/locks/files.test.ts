import * as fs from 'node:fs';
import { TerraformStack } from 'cdktf';
import { PlatformsAspect } from 'cdktf-groundwork';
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

let project: LockProject;
beforeEach(() => {
  project = new LockProject();
  project.publish();
});

describe('the committed files', () => {
  test('may have a BOM, CRLF and comments, and stay untouched while they are right', async () => {
    await project.locked();
    const saved = (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
    const files = {
      [LOCK]: saved(project.read(LOCK).replace('hashes', '/* ours */ hashes')),
      [RECORD]: saved(project.read(RECORD)),
    };
    project.write(files);
    expect(project.check().rules).toEqual([]);
    succeeded(await project.init());
    expect(JSON.parse(succeeded(await project.cli('lock', '--json')).stdout)).toMatchObject({
      written: [],
      coverage: [{ stack: 'main', provider: DEMO, version: '1.0.0', platform: HERE, outcome: 'proven' }, {}],
    });
    expect([project.read(LOCK), project.read(RECORD)]).toEqual(Object.values(files));
  });

  const entry = lockEntry(DEMO, '1.0.0', ['h1:a']);
  test.each([
    [LOCK, Buffer.from(`\ufeff${entry}`, 'utf16le'), 1, 'UTF-16'],
    [LOCK, `\n<<<<<<< HEAD\n${entry}`, 2, 'merge conflict'],
    [LOCK, entry.replace('"1.0.0"', '“1.0.0”'), 2, 'Smart quotes'],
    [LOCK, entry + entry, 5, 'locked twice'],
    [LOCK, entry.replace('1.0.0', '1.0'), 2, 'needs a version'],
    [LOCK, entry.replace('h1:a', 'a'), 3, 'list of strings'],
    [LOCK, entry.replace('hashes', 'hash'), 3, 'may hold only'],
    [LOCK, lockEntry('acme/demo', '1.0.0', []), 1, 'HOST/NAMESPACE/TYPE'],
    [RECORD, '{ "version": 3 }', 1, 'format 3'],
    [RECORD, '{ "version": 1, "providers": { "a": null } }', 1, 'not as `groundwork lock` writes it'],
    [RECORD, '{ "version": 1, "providers": { "a": { "platforms": {} } } }', 1, 'not as'],
    [RECORD, '{\n<<<<<<< HEAD\n}', 2, 'merge conflict'],
  ])('a faulty %s is reported and never overwritten (%#)', async (file, content, line, cause) => {
    project.write({ [file]: content });
    expect(project.check().findings).toMatchObject([
      { ruleId: 'lock-file-invalid', file, line, message: expect.stringContaining(cause) },
    ]);
    expect((await project.cli('lock')).status).toBe(1);
    expect(fs.readFileSync(project.path(file))).toEqual(Buffer.from(content));
  });

  test('keep unrelated entries, and the hashes of other platforms', async () => {
    project.publish({ platforms: ['freebsd_arm'] });
    project.write({ [LOCK]: lockEntry('other.test/acme/kept', '3.0.0', ['h1:kept']) });
    await project.locked({ platforms: ['freebsd_arm'] });
    fs.rmSync(project.path(`plugins/${DEMO}/1.0.0/freebsd_arm`), { recursive: true });
    await project.locked();
    expect(project.hashes()).toHaveLength(4);
    expect(project.hashes()).toContain('h1:kept');
    expect(project.delivered()).toEqual([DEMO]);
  });
});

describe('the first lock', () => {
  test('keeps the version that init chose for the stack', async () => {
    project.synth(demoStack);
    succeeded(await project.init('main', []));
    project.publish({ version: '1.1.0' });
    expect(project.check().findings).toMatchObject([
      { ruleId: 'lock-provider-missing', message: expect.stringContaining('no lock file yet') },
    ]);
    expect(succeeded(await project.cli('lock')).stdout).toContain(`${DEMO} 1.0.0`);
  });

  test('of a provider keeps it too where the lock file has only others, and takes the newest in use', async () => {
    const define = (stack, app) => [demoStack(stack), demoStack(new TerraformStack(app, 'second'))];
    project.synth(define);
    succeeded(await project.init('main', []));
    project.publish({ version: '1.1.0' });
    succeeded(await project.init('second', []));
    project.publish({ version: '1.2.0' });
    project.write({ [LOCK]: lockEntry('example.test/acme/other', '1.0.0', ['h1:AAAA']) });
    for (let count = 0; count < 2; count++) expect(project.check({}, define).error).toBeDefined();
    expect(succeeded(await project.cli('lock')).stdout).toContain(`${DEMO} 1.1.0`);
    expect(succeeded(await project.init()).stdout).toContain('v1.1.0');
  });

  test('starts afresh once the lock file is deleted', async () => {
    await project.locked();
    project.publish({ version: '1.1.0' });
    project.publish({ version: '1.2.0', platforms: [HERE] });
    fs.rmSync(project.path(LOCK));
    expect((await project.locked()).stdout).toContain(`${DEMO} 1.1.0`);
  });
});

describe('the command', () => {
  test('says what to do before any synth, and for a record of another release', async () => {
    expect(await project.cli('lock')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('Add a PlatformsAspect'),
    });
    project.write({ 'cdktf.out/groundwork-platforms.json': '{ "version": 2, "stacks": [] }' });
    expect(await project.cli('lock')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('another release'),
    });
  });

  test('refuses a provider that no stack needs', async () => {
    project.check();
    const { status, stderr } = await project.cli('lock', '--upgrade', 'example.test/acme/dmeo');
    expect([status, stderr]).toEqual([1, expect.stringContaining(`Did you mean "${DEMO}"?`)]);
    expect(fs.existsSync(project.path(LOCK))).toBe(false);
  });

  test('explains constraints that no version meets, and serves stacks with lock files of their own', async () => {
    project.publish({ version: '2.0.0' });
    const addNewer = (app) => {
      const stack = new TerraformStack(app, 'newer');
      requireProviders(stack, { [DEMO]: '2.0.0' });
      return stack;
    };
    project.check({}, (stack, app) => [demoStack(stack), addNewer(app)]);
    expect((await project.cli('lock')).stdout).toContain('meets "~> 1.0, 2.0.0"');

    const options = { platforms: [HERE, ELSEWHERE], mirrors: ['plugins'] };
    const define = (stack, app) => {
      demoStack(stack);
      new PlatformsAspect(stack, options);
      new PlatformsAspect(addNewer(app), { ...options, lockDirectory: 'locks/newer' });
    };
    expect(() => project.synth(define)).toThrow('2 errors');
    succeeded(await project.cli('lock'));
    project.synth(define);
    expect(succeeded(await project.init()).stdout).toContain('v1.0.0');
    expect(succeeded(await project.init('newer')).stdout).toContain('v2.0.0');
  });
});
