import * as fs from 'node:fs';
import {
  App,
  Aspects,
  TerraformDataSource,
  TerraformHclModule,
  TerraformLocal,
  TerraformOutput,
  TerraformResource,
  TerraformStack,
  TerraformVariable,
} from 'cdktf';
import { CheckingAspect, Findings, Severity, Suppressions } from 'cdktf-groundwork';
import { Construct } from 'constructs';
import { reportAtSynth } from '../../lib/findings/synth-checks';
import { cannotKnow, finding } from '../../lib/common/finding';
import { temporaryFolder } from '../support/files';
import { Project } from '../support/project';

const ERROR = { id: 'lock-provider-missing', severity: 'error', summary: '' } as const;
const WARNING = { id: 'lock-h1-missing', severity: 'warning', summary: '' } as const;
const details = (more = {}) => ({ message: 'It is wrong.', remedy: 'Mend it.', ...more });

class Probe extends CheckingAspect {
  constructor(
    scope,
    private readonly check,
    options?,
  ) {
    super(scope, options);
  }

  _check(run) {
    this.check(run);
  }
}

let app: App;
let warn: jest.SpyInstance;
beforeEach(() => {
  app = new App({ outdir: temporaryFolder() });
  warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
});
afterEach(() => jest.restoreAllMocks());

const shown = () => warn.mock.calls.flat();
const inEachStack =
  (...findings) =>
  ({ stacks, report }) =>
    stacks.forEach(({ stack }) => report(stack, findings));

describe('an aspect', () => {
  test('on the App reports every stack in one run, later ones too', () => {
    new TerraformStack(app, 'early');
    new Probe(app, inEachStack(finding(ERROR, details())));
    new TerraformStack(new Construct(app, 'group'), 'late');
    const text = (place) => `${place}: error: It is wrong. [lock-provider-missing]\n  fix: Mend it.`;
    expect(() => app.synth()).toThrow(
      `Synthesis found 2 errors:\n\n${text('early')}\n\n${text('group/late')}`,
    );
  });

  test('sees the stacks of its scope and those it is added to, once', () => {
    const [own, added] = ['own', 'added', 'other'].map((name) => new TerraformStack(app, name));
    const seen = [];
    const probe = new Probe(new Construct(own, 'part'), ({ stacks }) =>
      seen.push(stacks.map(({ name }) => name)),
    );
    for (const scope of [app, own, added]) Aspects.of(scope).add(probe);
    app.synth();
    expect(seen).toEqual([['own', 'added']]);
  });

  test('runs under skipValidation', () => {
    app = new App({ outdir: temporaryFolder(), skipValidation: true });
    new Probe(new TerraformStack(app, 'main'), inEachStack(finding(ERROR, details())));
    expect(() => app.synth()).toThrow('1 error');
  });

  test.each([false, true])('shares one resolution of the stack with the others (HCL: %s)', (hcl) => {
    const project = new Project({ hcl });
    const seen = [];
    const { resolve, variable } = project.synth((stack, scope) => {
      const variable = new TerraformVariable(stack, 'size', {});
      new TerraformLocal(stack, 'copy', variable.value);
      const look = ({ stacks: [main] }) =>
        seen.push([main.config.locals.copy, main.folder, main.constructOf('size', 'var')]);
      for (let count = 0; count < 3; count++) new Probe(scope, look);
      return { resolve: jest.spyOn(stack, 'toTerraform'), variable };
    });
    expect(seen).toEqual(Array(3).fill(['${var.size}', project.stackFolder, variable]));
    expect(resolve).toHaveBeenCalledTimes(1);
  });
});

test('a block is traced to its own construct, whatever else has its name', () => {
  const stack = new TerraformStack(app, 'main');
  const type = { terraformResourceType: 'terraform_data' };
  const elements = {
    var: new TerraformVariable(stack, 'a', {}),
    output: new TerraformOutput(stack, 'b', { value: 1 }),
    local: new TerraformLocal(stack, 'c', 1),
    module: new TerraformHclModule(stack, 'd', { source: 'acme/demo/any' }),
    terraform_data: new TerraformResource(stack, 'e', type),
    'data.terraform_data': new TerraformDataSource(stack, 'f', type),
  };
  for (const element of Object.values(elements)) element.overrideLogicalId('same');
  let found;
  new Probe(app, ({ stacks: [main] }) => {
    found = [...Object.keys(elements), 'other'].map((each) => main.constructOf('same', each).node.id);
  });
  app.synth();
  expect(found).toEqual(['a', 'b', 'c', 'd', 'e', 'f', 'main']);
});

test('a finding about a file is shown once, and is data for each stack', () => {
  const [, second] = ['first', 'second'].map((name) => new TerraformStack(app, name));
  new Probe(
    app,
    inEachStack(finding(WARNING, details({ location: { file: 'a.tfvars', line: 3 }, subject: 'key' }))),
  );
  expect(() => Findings.of(app).all).toThrow('after app.synth()');
  app.synth();
  expect(shown()).toEqual(['a.tfvars:3: warning: It is wrong. [lock-h1-missing]\n  fix: Mend it.']);

  app.synth();
  const data = { ...details(), ruleId: WARNING.id, severity: Severity.WARNING, subject: 'key' };
  const place = { location: 'a.tfvars:3', file: 'a.tfvars', line: 3 };
  expect(Findings.of(second).all).toEqual([{ ...data, ...place, constructPath: 'second' }]);
  const written = JSON.parse(fs.readFileSync(`${app.outdir}/groundwork-findings.json`, 'utf8'));
  expect(written).toEqual({
    version: 1,
    projectFolder: expect.any(String),
    findings: Findings.of(app).all,
  });
  expect(written.findings).toHaveLength(2);
});

test('a plain construct reports without an aspect', () => {
  const stack = new TerraformStack(app, 'main');
  stack.addOverride('terraform.cloud', { organization: 'acme' });
  reportAtSynth(new Construct(stack, 'file'), ({ runsRemotely }) =>
    runsRemotely ? [finding(ERROR, details())] : [],
  );
  expect(() => app.synth()).toThrow('main/file: error');
  expect(Findings.of(stack).all).toHaveLength(1);
});

describe('policy', () => {
  let [stack, inner, outer]: Construct[] = [];
  beforeEach(() => {
    stack = new TerraformStack(app, 'main');
    [inner, outer] = [new Construct(new Construct(stack, 'group'), 'inner'), new Construct(stack, 'outer')];
  });

  test('a suppression holds below its construct, for its subject, and keeps the finding as data', () => {
    for (const construct of [inner, outer]) {
      reportAtSynth(construct, () =>
        ['a', 'b'].map((subject) => finding(ERROR, details({ subject, message: subject }))),
      );
    }
    Suppressions.of(inner.node.scope).add(ERROR.id, 'Known');
    Suppressions.of(app).add(ERROR.id, 'Only a', { subject: 'a' });
    Suppressions.of(app).add(WARNING.id, 'Another rule');
    expect(() => app.synth()).toThrow('1 error:\n\nmain/outer: error: b');
    expect(Findings.of(app).all.map(({ suppressionReason }) => suppressionReason)).toEqual([
      'Known',
      'Known',
      'Only a',
      undefined,
    ]);
  });

  test('the nearest override wins', () => {
    for (const construct of [inner, outer]) reportAtSynth(construct, () => [finding(WARNING, details())]);
    new Probe(app, () => {}, { severities: { [WARNING.id]: Severity.ERROR } });
    Findings.of(inner).overrideSeverity(WARNING.id, Severity.INFO);
    expect(() => app.synth()).toThrow('1 error:\n\nmain/outer');
    expect(shown()).toEqual([expect.stringContaining('main/group/inner: info')]);
  });

  test('what cannot be known is shown, and never becomes an error', () => {
    reportAtSynth(inner, () => [cannotKnow(WARNING, details())]);
    Findings.of(app).overrideSeverity(WARNING.id, Severity.ERROR);
    app.synth();
    expect(shown()).toEqual([expect.stringContaining('inner: unknown: It is wrong.')]);
    expect(Findings.of(app).all).toMatchObject([{ severity: Severity.UNKNOWN }]);
  });

  test('misuse throws at once', () => {
    expect(() => Suppressions.of(stack).add('lock-provder-missing', 'Why')).toThrow(
      'Did you mean "lock-provider-missing"?',
    );
    expect(() => Suppressions.of(stack).add('constructor', 'Why')).toThrow('There is no rule');
    expect(() => Suppressions.of(stack).add(ERROR.id, ' ')).toThrow('needs a reason');
    expect(() => Findings.of(stack).overrideSeverity(ERROR.id, Severity.UNKNOWN)).toThrow(
      'ERROR, WARNING or INFO',
    );
    expect(() => Findings.of(stack).overrideSeverity('lock-module-unknown', Severity.ERROR)).toThrow(
      'cannot be known',
    );
  });
});
