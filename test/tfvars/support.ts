import * as fs from 'node:fs';
import * as path from 'node:path';
import { App, TerraformStack, TerraformVariable, TerraformVariableConfig } from 'cdktf';
import { Finding, Findings, TfvarsAspect, TfvarsAspectOptions } from 'cdktf-groundwork';
import { Project } from '../support/project';

export type Files = Record<string, string | Buffer>;
export type Variables = Record<string, TerraformVariableConfig>;

export function declareAll(stack: TerraformStack, variables: Variables): TerraformVariable[] {
  return Object.entries(variables).map(([id, config]) => new TerraformVariable(stack, id, config));
}

export interface Synthesis {
  findings: Finding[];
  ruleIds: string[];
  /** What `app.synth()` threw. */
  error?: Error;
  /** Everything that the user is shown. */
  shown: string;
}

/** Synthesizes, whether or not the findings fail it. */
export function synthesize(
  project: Project,
  define: (stack: TerraformStack, app: App) => unknown,
): Synthesis {
  const warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
  let [app, error]: [App?, Error?] = [];
  try {
    project.synth((stack, created) => define(stack, (app = created)));
  } catch (thrown) {
    if (!thrown.message.startsWith('Synthesis found')) throw thrown;
    error = thrown;
  }
  const shown = [...warn.mock.calls.flat(), error?.message ?? ''].join('\n');
  warn.mockRestore();
  const findings = Findings.of(app).all;
  return { findings, ruleIds: findings.map(({ ruleId }) => ruleId), error, shown };
}

/** Synthesizes one stack with these variables in a new project with these files. */
export function check(
  variables: Variables,
  files: Files,
  options?: TfvarsAspectOptions,
  project = new Project(),
) {
  project.write(files);
  const synthesis = synthesize(project, (stack, app) => {
    new TfvarsAspect(app, options);
    declareAll(stack, variables);
  });
  return { ...synthesis, project };
}

export function deliveredPath(project: Project, stack = 'main'): string {
  return path.join(project.path('cdktf.out/stacks'), stack, 'groundwork.auto.tfvars');
}

/** The delivered file without its heading, if there is one. */
export function delivered(project: Project, stack = 'main'): string | undefined {
  const file = deliveredPath(project, stack);
  return fs.existsSync(file) ? fs.readFileSync(file, 'utf8').replace(/^#.*\n/, '') : undefined;
}
