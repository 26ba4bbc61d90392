import * as fs from 'node:fs';
import * as path from 'node:path';
import { TerraformStack } from 'cdktf';
import { Findings, Severity, Suppressions, TfvarsAspect } from 'cdktf-groundwork';
import { temporaryFolder } from '../support/files';
import { Project } from '../support/project';
import { run } from '../support/run';
import { root } from '../support/tools';

const project = new Project();
const repository = temporaryFolder();
const folder = path.join(repository, 'infra, eu');
const cli = (...args: string[]) =>
  run(process.execPath, [path.join(root, 'lib/cli.cjs'), 'findings', ...args], { cwd: folder });

beforeAll(() => {
  jest.spyOn(console, 'warn').mockImplementation(() => {});
  project.write({ 'terraform.tfvars': '\nregoin = 1\nspare = 2\n' });
  project.synth((stack, app) => {
    new TfvarsAspect(app);
    new TerraformStack(app, 'other');
    Suppressions.of(app).add('tfvars-undeclared', 'For another app.', { subject: 'spare' });
    const note = { message: '100% odd,\n::error::too', remedy: 'Look.', severity: Severity.INFO };
    Findings.of(stack).report('acme/odd', note);
  });
  // A job that reports may have the checkout in another place than the one that synthesized.
  fs.mkdirSync(path.join(repository, '.git'));
  fs.cpSync(project.folder, folder, { recursive: true });
});

test("text has paths from the repository's root, and nothing that is suppressed", async () => {
  const { stdout, status } = await cli();
  expect(stdout).toMatch(
    /^infra, eu\/terraform\.tfvars:2: warning: .*"regoin".* \[tfvars-undeclared\]\n {2}fix: /,
  );
  expect(stdout).toContain('\nmain: info: 100% odd');
  expect(stdout).not.toContain('spare');
  expect(status).toBe(0);
});

test('JSON keeps the suppressed', async () => {
  const { findings } = JSON.parse((await cli('--json')).stdout);
  expect(findings.map(({ file, line, suppressionReason }) => [file, line, suppressionReason])).toEqual([
    ['infra, eu/terraform.tfvars', 2, undefined],
    ['infra, eu/terraform.tfvars', 3, 'For another app.'],
    [undefined, undefined, undefined],
  ]);
});

test('a GitHub annotation is one line, whatever its text', async () => {
  const lines = (await cli('--format', 'github')).stdout.trimEnd().split('\n');
  expect(lines).toEqual([
    expect.stringMatching(
      /^::warning file=infra%2C eu\/terraform.tfvars,line=2,title=tfvars-undeclared::No stack/,
    ),
    '::notice file=infra%2C eu/cdktf.json,line=1,title=acme/odd::main: 100%25 odd,%0A::error::too%0Afix: Look.',
  ]);
});

test('SARIF gives every result a file and a rule', async () => {
  const { version, runs } = JSON.parse((await cli('--format', 'sarif')).stdout);
  const [{ tool, results }] = runs;
  const brief = ({ ruleIndex, level, locations: [{ physicalLocation }] }) => [
    tool.driver.rules[ruleIndex].id,
    level,
    physicalLocation.artifactLocation.uri,
    physicalLocation.region.startLine,
  ];
  expect(version).toBe('2.1.0');
  expect(results.map(brief)).toEqual([
    ['tfvars-undeclared', 'warning', 'infra%2C%20eu/terraform.tfvars', 2],
    ['acme/odd', 'note', 'infra%2C%20eu/cdktf.json', 1],
  ]);
});

test.each([
  ['error', 0],
  ['warning', 1],
  ['info', 1],
])('--fail-on %s exits with %d', async (severity, status) => {
  expect((await cli('--fail-on', severity)).status).toBe(status);
});

test("a synth that ends early does not pass off the last one's findings", async () => {
  const failing = (_, app) => {
    new TfvarsAspect(app);
    throw new Error('A mistake in the app');
  };
  expect(() => project.synth(failing)).toThrow('A mistake');
  expect(await project.cli('findings')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Run cdktf synth first'),
  });
});

describe('with --json', () => {
  test.each(['diff', 'findings', 'lock', 'vars', 'datastores', 'fetch', 'vars --no-such-option'])(
    '%s prints JSON when it fails',
    async (command) => {
      const { stdout, status } = await new Project().cli(...command.split(' '), '--json');
      expect(JSON.parse(stdout)).toEqual({ version: 1, error: expect.stringMatching(/\w/) });
      expect(status).toBe(1);
    },
  );

  test('findings --format json is the same', async () => {
    const { stdout } = await new Project().cli('findings', '--format', 'json');
    expect(JSON.parse(stdout).error).toContain('Run cdktf synth first');
  });
});

test('--version prints the version', async () => {
  expect((await project.cli('--version')).stdout).toBe(`${require('../../package.json').version}\n`);
});
