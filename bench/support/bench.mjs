import { spawn } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { root } from '../../scripts/tools.mjs';

/** What a suite gets: a scratch folder, an environment with the tools, and a way to compare contenders. */
export class Bench {
  folder = fs.mkdtempSync(path.join(os.tmpdir(), 'gw-bench-'));
  #filter;
  #peakKilobytes = 0;
  #commands = 0;

  constructor(env, filter = '') {
    this.env = { ...env, GROUNDWORK_CACHE_DIR: path.join(this.folder, 'cache') };
    // Loading extra certificates adds tens of milliseconds to each start of Node.
    delete this.env.NODE_EXTRA_CA_CERTS;
    this.#filter = filter;
    // Apps in the folder find the library and cdktf as installed packages.
    fs.mkdirSync(path.join(this.folder, 'node_modules'));
    fs.symlinkSync(root, path.join(this.folder, 'node_modules/cdktf-groundwork'));
    this.env.NODE_PATH = path.join(root, 'node_modules');
  }

  /** Whether the command line asks for this case. There, `$` stands for the end of its name. */
  wants(name) {
    return `${name}$`.includes(this.#filter);
  }

  /** Runs a program and returns its output. Its largest process counts towards the peak memory. */
  async run(command, args, { cwd = this.folder, env = {}, allowed = [0] } = {}) {
    const report = path.join(this.folder, `memory-${this.#commands++}`);
    const options = { cwd, env: { ...this.env, ...env }, stdio: ['ignore', 'pipe', 'pipe'] };
    const child = spawn('time', ['-q', '-f', '%M', '-o', report, command, ...args], options);
    let output = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (output += data));
    const status = await new Promise((resolve, reject) => child.on('close', resolve).on('error', reject));
    if (!allowed.includes(status)) throw new Error(`${command} ended with ${status}:\n${output}`);
    this.#peakKilobytes = Math.max(this.#peakKilobytes, Number(fs.readFileSync(report, 'utf8')));
    return output;
  }

  /**
   * Times the contenders in turn, `rounds` times, and prints a row for each. A contender is
   * `{ before?, run, after? }`: only `run` is timed, and `after` checks that it did the job.
   * A `run` that returns `{ seconds }` has timed itself. Ours goes first.
   */
  async compare(name, contenders, { rounds = 5 } = {}) {
    if (!this.wants(name)) return;
    const rows = Object.entries(contenders).map(([label, steps]) => ({ label, steps, times: [], peak: 0 }));
    for (let round = 0; round < rounds; round++) {
      for (const row of rows) {
        await row.steps.before?.(round);
        this.#peakKilobytes = 0;
        const start = performance.now();
        const result = await row.steps.run(round);
        row.times.push(result?.seconds ?? (performance.now() - start) / 1000);
        row.peak = Math.max(row.peak, this.#peakKilobytes);
        await row.steps.after?.(round);
      }
    }
    for (const [index, { label, times, peak }] of rows.entries()) {
      const ratio = index === 0 ? '' : `${(median(times) / median(rows[0].times)).toFixed(2)}x`;
      const memory = peak ? `${Math.round(peak / 1024)} MB` : '';
      console.log(
        `| ${index === 0 ? name : ''} | ${label} | ${median(times).toFixed(3)} s | ${memory} | ${ratio} |`,
      );
    }
  }

  removeFolder() {
    fs.rmSync(this.folder, { recursive: true, force: true });
  }
}

function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}
