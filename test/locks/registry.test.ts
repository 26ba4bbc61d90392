import * as fs from 'node:fs';
import { Suppressions } from 'cdktf-groundwork';
import { succeeded } from '../support/run';
import { Engine, engines } from '../support/tools';
import { ELSEWHERE, HERE, LOCK, LockProject, RECORD, requireProviders } from './support/lock-project';
import { Registry } from './support/registry';

const PUBLISHED = [HERE, ELSEWHERE, 'freebsd_arm'];
const registry = new Registry();

beforeAll(() => registry.start());
afterAll(() => registry.stop());
beforeEach(() => {
  registry.releases.clear();
  registry.release('1.0.0', PUBLISHED);
  registry.release('2.0.0', PUBLISHED);
});

const cloudStack = (stack) => requireProviders(stack, { [registry.address]: '~> 1.0' });

function projectFor(engine: Engine): LockProject {
  const project = new LockProject({ engine });
  project.installFrom();
  project.env.SSL_CERT_FILE = registry.certificateFile;
  return project;
}

describe.each(engines)('%s', (engine) => {
  test("a registry's lock raises no alarm, and once recorded it is proven offline", async () => {
    const project = projectFor(engine);
    project.synth(cloudStack);
    project.write({ [LOCK]: await project.enginesLock([HERE], []) });
    expect(project.check({}, cloudStack)).toMatchObject({
      error: undefined,
      findings: [{ ruleId: 'lock-platform-unproven', severity: 'unknown' }],
      outcomes: { [HERE]: 'unknown', [ELSEWHERE]: 'unknown' },
    });
    expect((await project.cli('lock', '--check')).status).toBe(1);

    registry.release('1.1.0', PUBLISHED);
    succeeded(await project.cli('lock'));
    registry.releases.delete('1.1.0');
    expect(project.read(LOCK)).toBe(await project.enginesLock([HERE, ELSEWHERE], []));
    succeeded(await project.init());

    registry.requests.length = 0;
    expect(project.check({}, cloudStack)).toMatchObject({
      rules: [],
      outcomes: { [HERE]: 'proven', [ELSEWHERE]: 'proven' },
    });
    succeeded(await project.cli('lock', '--check'));
    succeeded(await project.cli('lock'));
    expect(registry.requests).toEqual([]);
  });

  test('a platform that is not published is recorded as broken, and can be accepted', async () => {
    const project = projectFor(engine);
    const options = { platforms: ['openbsd_386', HERE] };
    project.check(options, cloudStack);
    const { status, stdout } = await project.cli('lock');
    expect([status, stdout]).toEqual([1, expect.stringContaining('1.0.0 is not published for openbsd_386')]);
    expect(project.check(options, cloudStack).outcomes).toEqual({ openbsd_386: 'broken', [HERE]: 'proven' });

    const accepted = project.check(options, (stack) => {
      cloudStack(stack);
      Suppressions.of(stack).add('lock-package-missing', 'Never deployed from there', {
        subject: `${registry.address} openbsd_386`,
      });
    });
    expect(accepted.error).toBeUndefined();
    succeeded(await project.cli('lock', '--check'));
  });

  test('a network mirror gives what the engine gives', async () => {
    const project = projectFor(engine);
    const networkMirror = `https://${registry.host}/mirror/`;
    await project.locked({ networkMirror }, (stack) => requireProviders(stack, { 'acme/cloud': '' }));
    expect(project.read(LOCK)).toBe(
      await project.enginesLock([HERE, ELSEWHERE], [`-net-mirror=${networkMirror}`]),
    );
    project.installFrom(`network_mirror { url = "${networkMirror}" }`);
    succeeded(await project.init());
  });
});

test('a release that has changed is not trusted unless told to', async () => {
  const project = projectFor('terraform');
  await project.locked({ platforms: [HERE] }, cloudStack);
  const locked = project.read(LOCK);
  registry.release('1.0.0', PUBLISHED, 'again');

  project.check({}, cloudStack);
  expect(await project.cli('lock')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('hashes have changed'),
  });
  expect(project.read(LOCK)).toBe(locked);

  succeeded(await project.cli('lock', '--replace'));
  expect(project.read(LOCK)).toBe(await project.enginesLock([HERE, ELSEWHERE], []));
});

test('replacing a changed release leaves none of its old hashes, recorded or not', async () => {
  const project = projectFor('terraform');
  await project.locked({}, cloudStack);
  fs.rmSync(project.path(RECORD));
  registry.release('1.0.0', PUBLISHED, 'again');
  succeeded(await project.cli('lock', '--replace'));
  expect(project.read(LOCK)).toBe(await project.enginesLock([HERE, ELSEWHERE], []));
});

test('--upgrade takes the newest allowed version', async () => {
  const project = projectFor('terraform');
  await project.locked({}, cloudStack);
  registry.release('1.1.0', PUBLISHED);
  const { changes } = JSON.parse(succeeded(await project.cli('lock', '--upgrade', '--json')).stdout);
  expect(changes).toMatchObject([{ previousVersion: '1.0.0', version: '1.1.0' }]);
  expect(project.read(LOCK)).toBe(await project.enginesLock([HERE, ELSEWHERE], []));
});

test('a provider that cannot be fetched does not hold up the others', async () => {
  const project = projectFor('terraform');
  project.publish({ address: 'example.test/acme/own' });
  project.check({}, (stack) =>
    requireProviders(stack, { [`${registry.host}/acme/absent`]: '', 'example.test/acme/own': '' }),
  );
  const { status, stdout } = await project.cli('lock');
  expect([status, stdout]).toEqual([
    1,
    expect.stringContaining(`could not lock ${registry.host}/acme/absent`),
  ]);
  expect(project.delivered()).toEqual(['example.test/acme/own']);

  project.env.TERRAFORM_BINARY_NAME = project.path('no-terraform');
  expect((await project.cli('lock')).stdout).toContain('no-terraform is needed for registry providers');
});

test('a provider whose mirror is out of order is not looked for in its registry', async () => {
  const project = projectFor('terraform');
  project.publish({ address: registry.address, mirror: 'terraform.d/plugins', salt: 'own' });
  registry.requests.length = 0;
  for (const mirror of ['typo', 'terraform.d']) {
    project.check({ mirrors: [mirror] }, cloudStack);
    expect((await project.cli('lock')).status).toBe(1);
  }
  await project.locked({ mirrors: ['terraform.d/plugins'] }, cloudStack);
  project.check({ platforms: PUBLISHED }, cloudStack);
  expect((await project.cli('lock')).status).toBe(1);
  expect(registry.requests).toEqual([]);
});
