import * as fs from 'node:fs';
import * as path from 'node:path';
import { LocalBackend } from 'cdktf';
import { temporaryFolder } from '../support/files';
import { Project } from '../support/project';
import { run, succeeded } from '../support/run';
import { engines } from '../support/tools';
import { workload } from './support/workload';

/** Moves a stack's folder as a pipeline moves an artifact: to a new place, with a home and a cache of its own. */
function nextJob(project: Project, from: string, leftOut = '.terraform') {
  const [cwd, home] = [path.join(temporaryFolder(), 'a job', 'stack'), temporaryFolder()];
  fs.cpSync(from, cwd, { recursive: true, filter: (file) => !file.endsWith(leftOut) });
  fs.rmSync(from, { recursive: true });
  const env = { ...project.env, HOME: home, GROUNDWORK_CACHE_DIR: path.join(home, 'cache') };
  const engine = async (...args: string[]) => succeeded(await run(project.engine, args, { cwd, env }));
  return { cwd, engine };
}

test.each(engines)('%s: synth, plan and apply run in three folders, without the source', async (engine) => {
  const project = new Project({ engine });
  const { define, hostFile, hasImage, requests } = await workload(project);
  const state = path.join(temporaryFolder(), 'shared.tfstate');

  async function planFromNewSynth() {
    project.synth((stack) => {
      new LocalBackend(stack, { path: state });
      define(stack);
    });
    const planning = nextJob(project, project.stackFolder);
    for (const folder of [project.path('site'), project.env.GROUNDWORK_CACHE_DIR]) {
      fs.rmSync(folder, { recursive: true, force: true });
    }
    await planning.engine('init');
    await planning.engine('plan', '-out=saved.tfplan');
    return planning.cwd;
  }
  async function applySavedPlan(planned: string, leftOut?: string) {
    const applying = nextJob(project, planned, leftOut);
    await applying.engine('init');
    await applying.engine('apply', 'saved.tfplan');
    return applying;
  }

  const first = await planFromNewSynth();
  expect(requests).toEqual([]);
  await applySavedPlan(first);
  expect([hostFile('index.html'), hostFile('css/main.css'), hasImage()]).toEqual(['first', 'body {}', true]);
  expect(fs.readFileSync(state, 'utf8')).not.toContain(project.folder);

  // With the plan's notes in .terraform/groundwork, an apply knows that nothing needs the image.
  const downloads = requests.length;
  project.write({ 'site/index.html': 'second' });
  const last = await applySavedPlan(await planFromNewSynth(), '.terraform/providers');
  expect(hostFile('index.html')).toBe('second');
  expect(() => hostFile('css/main.css')).toThrow('ENOENT');
  await last.engine('plan', '-detailed-exitcode');
  expect(requests.length).toBe(downloads);
});
