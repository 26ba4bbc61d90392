import * as path from 'node:path';
import { Project } from '../support/project';
import { run } from '../support/run';
import { root } from '../support/tools';

const appWith = (severities: string[]) => `
  const { App, TerraformStack } = require('cdktf');
  const { CheckingAspect } = require(${JSON.stringify(root)});
  class Probe extends CheckingAspect {
    _check({ stacks, report }) {
      const about = (place) => ${JSON.stringify(severities)}.map((severity) => (
        { ruleId: 'probe-rule', severity, message: severity + ' about ' + place, remedy: 'Mend it.' }
      ));
      for (const { stack, name } of stacks) report(stack, about(name));
      report(app, about('all'));
    }
  }
  const app = new App();
  new Probe(app);
  for (const name of ['one', 'two']) new TerraformStack(app, name);
  app.synth();`;

describe.each([
  ['node', 'app.js'],
  ['cdktf', 'synth'],
])('under %s %s', (program, argument) => {
  test.each([
    [['warning', 'unknown'], 0],
    [['warning', 'error'], 1],
  ])('%j are each shown once, with status %d', async (severities, status) => {
    const project = new Project();
    const config = {
      language: 'typescript',
      app: 'node app.js',
      projectId: 'test',
      sendCrashReports: 'false',
    };
    project.write({ 'cdktf.json': JSON.stringify(config), 'app.js': appWith(severities) });
    const env = { ...project.env, NODE_PATH: path.join(root, 'node_modules') };
    const result = await run(program, [argument], { cwd: project.folder, env });

    const expected = severities.flatMap((severity) =>
      ['one', 'two', 'all'].map((place) => `${severity} about ${place}`),
    );
    expect(result.output.match(/\w+ about \w+(?= \[)/g).sort()).toEqual(expected.sort());
    expect(result.output).not.toContain('[ERROR]');
    expect(result.status).toBe(status);
  });
});
