import * as fs from 'node:fs';
import * as path from 'node:path';
import { CloudBackend, Lazy, NamedCloudWorkspace, NamedRemoteWorkspace, RemoteBackend } from 'cdktf';
import { Findings, Runner, SyncedDirectory, Target } from 'cdktf-groundwork';
import { temporaryFolder } from '../support/files';
import { Project } from '../support/project';
import { engines, toolPath } from '../support/tools';
import { nodeToCarry } from './support/languages';
import { workload } from './support/workload';

/** A PATH with only the named programs. */
function pathWith(...programs: string[]): string {
  const folder = temporaryFolder();
  for (const name of programs) {
    const candidates = toolPath.split(path.delimiter).map((each) => path.join(each, name));
    fs.symlinkSync(candidates.find(fs.existsSync), path.join(folder, name));
  }
  return folder;
}

test.each(engines)(
  '%s: a carried Node plans no change, and applies where there is no Node',
  async (engine) => {
    const project = new Project({ engine });
    const { define, hostFile, hasImage, destination } = await workload(project);
    const node = nodeToCarry(project);
    const synthCarrying = () =>
      project.synth((stack, app) => {
        define(stack);
        Runner.of(app).carryNode(node);
      });
    project.env.PATH = pathWith(engine, 'ssh');

    project.synth(define);
    expect((await project.attempt('apply')).output).toMatch(/not\s+found/);

    synthCarrying();
    await project.apply();
    expect([hostFile('index.html'), hasImage()]).toEqual(['first', true]);

    const withoutNode = project.env.PATH;
    project.env.PATH = toolPath;
    project.write({ 'site/index.html': 'second' });
    project.synth(define);
    expect(fs.readdirSync(path.join(project.stackFolder, 'groundwork'))).not.toContain('node');
    await project.apply();

    project.env.PATH = withoutNode;
    synthCarrying();
    expect((await project.plan()).hasChanges).toBe(false);
    await project.destroy();
    expect(fs.existsSync(path.join(destination, 'index.html'))).toBe(false);
  },
);

describe('at synth', () => {
  const BINARIES = {
    linux: Buffer.from('\x7fELF one', 'latin1'),
    mac: Buffer.from('cffaedfe0c000001', 'hex'),
    windows: Buffer.from('MZ\x90\x00', 'latin1'),
    'node.tar.xz': Buffer.from('fd377a585a00', 'hex'),
    shim: '#!/bin/sh\n',
    empty: '',
  };
  const BACKENDS = {
    cloud: (stack) =>
      new CloudBackend(stack, { organization: 'o', workspaces: new NamedCloudWorkspace('w') }),
    remote: (stack) =>
      new RemoteBackend(stack, { organization: 'o', workspaces: new NamedRemoteWorkspace('w') }),
    local: () => {},
  };
  const sync = (stack, id = 'site') =>
    new SyncedDirectory(stack, id, { source: 'site', destination: `/srv/${id}`, target: Target.local() });
  let project: Project;
  const staged = (name: string) => path.join(project.stackFolder, 'groundwork', name);

  beforeEach(() => {
    project = new Project();
    project.write({ ...BINARIES, 'site/index.html': '' });
    jest.spyOn(console, 'warn').mockImplementation(() => {});
  });

  test.each([
    ['cloud', undefined, ['runner-needs-node']],
    ['remote', undefined, ['runner-needs-node']],
    ['cloud', 'mac', ['runner-node-platform']],
    ['cloud', 'linux', []],
    ['local', undefined, []],
    ['local', 'mac', []],
  ])('the %s backend with the binary %s gives %j', (backend, binary, ruleIds) => {
    const app = project.synth((stack, app) => {
      sync(stack, 'one');
      sync(stack, 'two');
      BACKENDS[backend](stack);
      if (binary) Runner.of(stack).carryNode(binary);
      return app;
    });
    const remedy = expect.stringContaining('Runner.of(app).carryNode(');
    expect(Findings.of(app).all).toMatchObject(
      ruleIds.map((ruleId) => ({ ruleId, severity: 'warning', remedy })),
    );
  });

  test('a stack that does not use the runner gets neither a warning nor a binary', () => {
    expect(Findings.of(project.synth(BACKENDS.cloud)).all).toEqual([]);
    project.synth((_, app) => Runner.of(app).carryNode('linux'));
    expect(fs.existsSync(staged('node'))).toBe(false);
  });

  test("a stack's binary wins over the App's, and one for Windows gets its extension", () => {
    project.synth((stack, app) => {
      Runner.of(sync(stack)).carryNode('windows');
      Runner.of(app).carryNode('linux');
    });
    expect(fs.readFileSync(staged('node.exe'))).toEqual(BINARIES.windows);
    expect(fs.existsSync(staged('node'))).toBe(false);
  });

  test('the copy is executable, and follows its source', () => {
    const synth = () => project.synth((stack) => Runner.of(sync(stack)).carryNode('linux'));
    synth();
    project.write({ linux: '\x7fELF two' });
    synth();
    expect(fs.readFileSync(staged('node'), 'utf8')).toBe('\x7fELF two');
    expect(fs.statSync(staged('node')).mode & 0o777).toBe(0o755);
  });

  test.each([
    ['node.tar.xz', 'not the archive'],
    ['shim', 'is none'],
    ['empty', 'is none'],
    ['site', 'cannot read "site"'],
    ['missing', 'cannot read "missing"'],
    [Lazy.stringValue({ produce: () => 'linux' }), 'cannot be a token'],
  ])('%s is refused', (binary, message) => {
    expect(() => project.synth((stack) => Runner.of(stack).carryNode(binary))).toThrow(message);
  });
});
