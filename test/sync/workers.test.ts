import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { inAnyOrder } from '../../src/sync/shell';
import { Project } from '../support/project';

const scripts = ['session', 'files'].map((name) => require(`../../src/sync/scripts/${name}.sh`)).join('\n');

test.each([1, 2, 3, 4])('a session that is ended just as worker %i has started waits for it', (worker) => {
  const project = new Project();
  const [work, log] = [project.path('work'), project.path('log')];
  fs.mkdirSync(work);
  // Long enough for a worker each, and slowest in the last one to start.
  const commands = [1, 2, 3, 4].map(
    (number) => `sleep 0.${number}; echo ${number} >>${log} #${'-'.repeat(20_000)}\n`,
  );
  let started = 0;
  const script = inAnyOrder(commands).replace(/3<&- &\n/g, (start) =>
    ++started === worker ? `${start}kill $$\n` : start,
  );
  const { status } = spawnSync('sh', ['-c', `${scripts}\nwork=$1; set_traps\n${script}`, 'sh', work], {
    stdio: 'ignore',
  });
  expect(status).toBe(1);
  expect(fs.existsSync(work)).toBe(false);
  expect(fs.readFileSync(log, 'utf8').trim().split('\n')).toHaveLength(worker);
});
