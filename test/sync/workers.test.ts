import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { inAnyOrder } from '../../src/sync/shell';
import { Project } from '../support/project';

const scripts = ['session', 'watchdog', 'files']
  .map((name) => require(`../../src/sync/scripts/${name}.sh`))
  .join('\n');

/** Makes each command long enough to be worth a worker. */
const inWorkers = (commands: string[]) =>
  inAnyOrder(commands.map((each) => `${each} #${'-'.repeat(20_000)}\n`));

/** Returns the session's status, and what has been added to $log by the time that it ends. */
function runSession(script: string) {
  const project = new Project();
  const [work, log, file] = ['work', 'log', 'script'].map((name) => project.path(name));
  fs.mkdirSync(work);
  fs.writeFileSync(log, '');
  fs.writeFileSync(file, `${scripts}\nwork=$1 log=$2; set_traps\n${script}`);
  const { status } = spawnSync('sh', [file, work, log], { stdio: 'ignore' });
  return { status, log: fs.readFileSync(log, 'utf8') };
}

test.each([1, 2, 3, 4])('a session that is ended just as worker %i has started waits for it', (worker) => {
  let started = 0;
  // The last to start is the slowest.
  const script = inWorkers([1, 2, 3, 4].map((number) => `sleep 0.${number}; printf x >>"$log"`)).replace(
    /3<&- &\n/g,
    (start) => (++started === worker ? `${start}kill $$\n` : start),
  );
  expect(runSession(script)).toEqual({ status: 1, log: 'x'.repeat(worker) });
});

test('a worker stops once the next session has taken over, although its own still has a process id', () => {
  const commands = ['rm -r "$work"', ':', ':', ':', 'printf x >>"$log"'];
  expect(runSession(inWorkers(commands))).toEqual({ status: 1, log: '' });
});
