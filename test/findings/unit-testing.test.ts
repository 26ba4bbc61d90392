// What users rely on to test their own stacks, and to add rules of their own.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { App, TerraformStack, TerraformVariable, Testing } from 'cdktf';
import {
  CheckingAspect,
  DatastoreAspect,
  Findings,
  PlatformsAspect,
  Severity,
  SnippetContent,
  SnippetFile,
  Suppressions,
  SyncedDirectory,
  Target,
  TfvarsAspect,
} from 'cdktf-groundwork';
import { temporaryFolder, writeFiles } from '../support/files';
import { Project } from '../support/project';
import { succeeded } from '../support/run';

let app: App;
let stack: TerraformStack;
beforeEach(() => {
  app = Testing.app({ outdir: temporaryFolder() });
  stack = new TerraformStack(app, 'main');
});
afterEach(() => jest.restoreAllMocks());

function brokenSnippet(id: string) {
  const content = SnippetContent.fromText('#cloud-config\npackages: [nginx\n');
  return new SnippetFile(stack, id, { nodeName: 'pve', datastoreId: 'local', content });
}

function tfvars(text: string): string[] {
  const folder = temporaryFolder();
  writeFiles(folder, { 'test.tfvars': text });
  return [path.join(folder, 'test.tfvars')];
}

describe("a construct's error", () => {
  test('fails Testing.synth with validations, unless it is suppressed', () => {
    const snippet = brokenSnippet('snippet');
    expect(Testing.synth(stack)).toContain('proxmox_virtual_environment_file');
    expect(() => Testing.synth(stack, true)).toThrow('snippet-yaml-syntax');
    Suppressions.of(snippet).add('snippet-yaml-syntax', 'A test.');
    expect(() => Testing.synth(stack, true)).not.toThrow();
  });

  test('does not end app.synth() before the other stacks are checked', () => {
    brokenSnippet('first');
    stack = new TerraformStack(app, 'other');
    brokenSnippet('second');
    expect(() => app.synth()).toThrow(/found 2 errors/);
    expect(() => Testing.synth(stack, true)).toThrow('snippet-yaml-syntax');
  });
});

test('the folder of Testing.fullSynth can be applied', async () => {
  const project = new Project();
  project.write({ 'site/index.html': 'hello' });
  const destination = path.join(project.home, 'site');
  stack.addOverride('terraform.backend.local.path', project.path('state'));
  new SyncedDirectory(stack, 'site', { source: project.path('site'), destination, target: Target.local() });
  const outdir = Testing.fullSynth(stack);
  fs.cpSync(outdir, project.path('cdktf.out'), { recursive: true });
  fs.rmSync(outdir, { recursive: true });
  succeeded(await project.attempt('apply'));
  expect(fs.readFileSync(path.join(destination, 'index.html'), 'utf8')).toBe('hello');
});

test("collect gives an aspect's findings, and neither prints nor throws", () => {
  const warn = jest.spyOn(console, 'warn');
  new TfvarsAspect(app, { files: tfvars('size = "big"\nsiez = 1\n') });
  new TerraformVariable(stack, 'size', { type: 'number' });
  const ruleIds = Findings.of(app)
    .collect()
    .map(({ ruleId }) => ruleId);
  expect(ruleIds.sort()).toEqual(['tfvars-type', 'tfvars-undeclared']);
  expect(warn).not.toHaveBeenCalled();
  jest.spyOn(console, 'warn').mockImplementation(() => {});
  expect(() => app.synth()).toThrow('tfvars-type');
});

describe("a rule of the user's", () => {
  class DescribedVariables extends CheckingAspect {
    checkConstruct(construct) {
      if (!(construct instanceof TerraformVariable) || construct.description) return;
      Findings.of(construct).report('acme/described', { message: 'No description.', remedy: 'Add one.' });
    }
  }

  test('is suppressed and overridden like ours, once in each synth', () => {
    new DescribedVariables(app, { severities: { 'acme/described': Severity.WARNING } });
    new TerraformVariable(stack, 'good', { description: 'Good.' });
    new TerraformVariable(stack, 'bad', {});
    Suppressions.of(new TerraformVariable(stack, 'excused', {})).add('acme/described', 'Obvious.');
    Findings.of(app).collect();
    expect(Findings.of(app).collect()).toMatchObject([
      { constructPath: 'main/bad', severity: 'warning', suppressionReason: undefined },
      { constructPath: 'main/excused', suppressionReason: 'Obvious.' },
    ]);
  });

  test('can be reported by a construct, with no aspect', () => {
    Findings.of(stack).report('acme/size', {
      message: 'Too big.',
      remedy: 'Shrink it.',
      file: 'a.yml',
      line: 3,
    });
    const text = 'a.yml:3: error: Too big. [acme/size]';
    expect(() => Testing.synth(stack, true)).toThrow(text);
    expect(() => app.synth()).toThrow(`Synthesis found 1 error:\n\n${text}`);
  });

  test('needs a prefix, a remedy and a check', () => {
    const details = { message: 'Wrong.', remedy: 'Mend it.' };
    expect(() => Findings.of(stack).report('tfvars-type', details)).toThrow('needs a prefix');
    expect(() => Findings.of(stack).report('acme/a', { ...details, remedy: '' })).toThrow('and a remedy');
    new (class extends CheckingAspect {})(stack);
    expect(() => app.synth()).toThrow('Override its checkConstruct');
  });
});

describe('a suppression that matches nothing', () => {
  const unused = () =>
    Findings.of(app)
      .collect()
      .filter(({ ruleId }) => ruleId === 'suppression-unused');

  test('says where the finding belongs', () => {
    new TfvarsAspect(app, { files: tfvars('spare = 1\n') });
    Suppressions.of(stack).add('tfvars-undeclared', 'For another app.');
    expect(unused()).toMatchObject([
      { constructPath: 'main', remedy: 'The finding belongs to the App. Add the suppression there.' },
    ]);
  });

  test('names the subject that it misses', () => {
    new TfvarsAspect(app, { files: tfvars('spare = 1\n') });
    Suppressions.of(app).add('tfvars-undeclared', 'For another app.', { subject: 'sapre' });
    expect(unused()).toMatchObject([{ remedy: expect.stringContaining('has found "spare"') }]);
  });

  test('is reported in an app without aspects', () => {
    Suppressions.of(stack).add('acme/gone', 'It was needed once.');
    expect(unused()).toMatchObject([{ severity: 'warning', subject: 'acme/gone', remedy: 'Remove it.' }]);
  });
});

describe.each([TfvarsAspect, PlatformsAspect, DatastoreAspect].map((each) => [each.name, each]))(
  '%s',
  (name, Aspect: any) => {
    test('says how it is created', () => {
      expect(() => new Aspect()).toThrow(`${name} needs a scope. Write new ${name}(app, { ... })`);
      expect(() => new Aspect({ files: [] })).toThrow(`${name} needs a scope.`);
      expect(() => new Aspect(app, 'id', {})).toThrow(`${name} takes no id.`);
      expect(() => new Aspect(app, null)).toThrow(`${name} takes options or nothing`);
    });
  },
);
