import * as fs from 'node:fs';
import { TerraformStack } from 'cdktf';
import { PlatformsAspect, TfvarsAspect } from 'cdktf-groundwork';
import { Construct } from 'constructs';
import { succeeded } from '../support/run';
import {
  DEMO,
  demoStack,
  HERE,
  LOCK,
  lockEntry,
  LockProject,
  requireProviders,
} from './support/lock-project';

const options = { platforms: [HERE], mirrors: ['plugins'] };

let project: LockProject;
beforeEach(() => {
  project = new LockProject();
  project.publish();
});

test.each([true, false])(
  "a stack's own aspect counts, and the App's does not (App first: %s)",
  async (appFirst) => {
    project.publish({ version: '2.0.0' });
    const define = (stack, app) => {
      const newer = new TerraformStack(app, 'newer');
      demoStack(stack);
      requireProviders(newer, { [DEMO]: '2.0.0' });
      if (appFirst) new PlatformsAspect(app, options);
      new PlatformsAspect(newer, { ...options, lockDirectory: 'locks/newer' });
      if (!appFirst) new PlatformsAspect(app, options);
    };
    expect(() => project.synth(define)).toThrow('2 errors');
    succeeded(await project.cli('lock'));
    project.synth(define);
    expect(succeeded(await project.init()).stdout).toContain('v1.0.0');
    expect(succeeded(await project.init('newer')).stdout).toContain('v2.0.0');
  },
);

test('a scope inside a stack and a second aspect on one scope are refused', () => {
  project.synth((stack) => {
    expect(() => new PlatformsAspect(new Construct(stack, 'part'), options)).toThrow('not main/part');
    new PlatformsAspect(stack, options);
    expect(() => new PlatformsAspect(stack, options)).toThrow('already a PlatformsAspect on main');
  });
});

test('without the aspect, the bundle and the record go, and the versions stay pinned', async () => {
  await project.locked({ bundleProviders: true });
  const bundled = `${project.stackFolder}/terraform.d/plugins/example.test`;
  expect(fs.existsSync(bundled)).toBe(true);
  project.publish({ version: '1.1.0' });

  project.synth((stack) => [demoStack(stack), new TfvarsAspect(stack)]);
  expect(fs.existsSync(bundled)).toBe(false);
  expect(await project.cli('lock', '--check')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Add a PlatformsAspect'),
  });
  expect(succeeded(await project.init()).stdout).toContain('v1.0.0');
});

test("a lock file that is committed in the stack's own folder keeps its other entries", async () => {
  const lockDirectory = 'cdktf.out/stacks/main';
  project.write({ [`${lockDirectory}/${LOCK}`]: lockEntry('example.test/acme/other', '1.0.0', ['h1:AAAA']) });
  await project.locked({ lockDirectory });
  expect(project.delivered()).toEqual([DEMO, 'example.test/acme/other']);
});
