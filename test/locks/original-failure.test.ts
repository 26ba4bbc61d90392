import * as fs from 'node:fs';
import { succeeded } from '../support/run';
import { engines } from '../support/tools';
import { DEMO, demoStack, ELSEWHERE, HERE, LOCK, LockProject } from './support/lock-project';

describe.each(engines)('%s', (engine) => {
  test.each([
    ['unpacked', false],
    ['packed', true],
  ])('a lock made on one platform from a mirror that is %s is caught and mended', async (_, packed) => {
    const project = new LockProject({ engine });
    project.publish({ packed });
    project.synth(demoStack);
    const colleagues = await project.enginesLock([ELSEWHERE]);
    project.write({ [`cdktf.out/stacks/main/${LOCK}`]: colleagues, [LOCK]: colleagues });
    const failed = await project.init('main', []);
    expect(failed.output.replace(/\s+/g, ' ')).toContain("doesn't match any of the checksums");

    const before = project.check();
    expect(before.outcomes).toEqual({ [HERE]: 'broken', [ELSEWHERE]: 'proven' });
    expect(before.error.message).toContain(
      `${LOCK}:4: error: ${DEMO} 1.0.0 for ${HERE} has no hash in the lock file, so \`init\` fails on that platform. [lock-platform-missing]\n  fix: Run \`groundwork lock\``,
    );
    expect((await project.cli('lock', '--check')).status).toBe(1);
    expect(project.read(LOCK)).toBe(colleagues);

    succeeded(await project.cli('lock'));
    expect(project.read(LOCK)).toBe(await project.enginesLock([HERE, ELSEWHERE]));
    succeeded(await project.init());

    fs.rmSync(project.path('cdktf.out'), { recursive: true });
    expect(project.check()).toMatchObject({
      rules: [],
      outcomes: { [HERE]: 'proven', [ELSEWHERE]: 'proven' },
    });
    succeeded(await project.cli('lock', '--check'));
    succeeded(await project.init());
  });

  test('a zip with directory entries, which the engine locks and then rejects, is caught and mended', async () => {
    const project = new LockProject({ engine });
    project.publish({ packed: true, files: { 'docs/': '', 'docs/index.md': 'Demo' } });
    project.synth(demoStack);
    project.write({ [LOCK]: await project.enginesLock([HERE, ELSEWHERE]) });

    expect(project.check().rules).toEqual(['lock-zip-directory-entries', 'lock-zip-directory-entries']);
    expect((await project.init()).status).toBe(1);

    succeeded(await project.cli('lock'));
    expect(project.check().rules).toEqual([]);
    succeeded(await project.init());
  });

  test('a rebuilt binary is reported, and its hash is replaced only when told to', async () => {
    const project = new LockProject({ engine });
    project.publish();
    await project.locked();
    const locked = project.read(LOCK);

    project.publish({ platforms: [HERE], salt: 'rebuilt' });
    expect(project.check()).toMatchObject({
      findings: [{ ruleId: 'lock-package-changed', subject: `${DEMO} ${HERE}` }],
      outcomes: { [HERE]: 'broken', [ELSEWHERE]: 'proven' },
    });
    expect((await project.init()).status).toBe(1);
    expect(await project.cli('lock')).toMatchObject({
      status: 1,
      stdout: expect.stringContaining(`--replace ${DEMO}`),
    });
    expect(project.read(LOCK)).toBe(locked);

    succeeded(await project.cli('lock', '--replace', DEMO));
    expect(project.read(LOCK)).toBe(await project.enginesLock([HERE, ELSEWHERE]));
    succeeded(await project.init());
  });

  test('bundled providers install with no CLI configuration, from a folder that has moved', async () => {
    const project = new LockProject({ engine });
    const stale = `cdktf.out/stacks/main/terraform.d/plugins/${DEMO}/1.0.0`;
    project.publish();
    await project.locked({ bundleProviders: true });
    expect(fs.readdirSync(project.path(stale)).sort()).toEqual([HERE, ELSEWHERE]);

    project.publish({ version: '1.1.0', packed: true });
    succeeded(await project.cli('lock', '--upgrade'));
    expect(fs.existsSync(project.path(stale))).toBe(false);
    project.installFrom();
    fs.rmSync(project.path('plugins'), { recursive: true });
    fs.renameSync(project.stackFolder, project.path('cdktf.out/stacks/moved'));
    expect(succeeded(await project.init('moved')).stdout).toContain('v1.1.0');
  });
});
