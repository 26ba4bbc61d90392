import { spawn } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { root } from '../../scripts/tools.mjs';

/** What a suite gets: a scratch folder, an environment with the tools, and a way to compare contenders. */
export class Bench {
  folder = fs.mkdtempSync(path.join(os.tmpdir(), 'gw-bench-'));
  /** A suite may set it to a function that resolves to the bytes sent so far. */
  countSent;
  #options;
  #usedFilters = new Set(['']);
  #peakKilobytes = 0;
  #commands = 0;

  constructor(env, options) {
    this.env = { ...env, GROUNDWORK_CACHE_DIR: path.join(this.folder, 'cache') };
    // Loading extra certificates adds tens of milliseconds to each start of Node.
    delete this.env.NODE_EXTRA_CA_CERTS;
    this.#options = options;
    // Apps in the folder find the library and cdktf as installed packages.
    fs.mkdirSync(path.join(this.folder, 'node_modules'));
    fs.symlinkSync(root, path.join(this.folder, 'node_modules/cdktf-groundwork'));
    this.env.NODE_PATH = path.join(root, 'node_modules');
  }

  /** Whether the command line asks for this case. There, `$` stands for the end of its name. */
  wants(name) {
    const matching = this.#options.filters.filter((filter) => `${name}$`.includes(filter));
    for (const filter of matching) this.#usedFilters.add(filter);
    return matching.length > 0;
  }

  get unusedFilters() {
    return this.#options.filters.filter((filter) => !this.#usedFilters.has(filter));
  }

  /** Another build of the library to time beside this one, as a contender for a `Syncer`, or none. */
  get baseline() {
    const library = this.#options.baseline && path.resolve(this.#options.baseline);
    return library ? { 'the baseline': ['SyncedDirectory', { library }] } : {};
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
   * Resolves to the median seconds by label.
   */
  async compare(name, contenders, { rounds = 5 } = {}) {
    if (!this.wants(name)) return;
    const { rounds: asked = rounds, maxRounds = Infinity } = this.#options;
    const rows = Object.entries(contenders).map(([label, steps]) => ({ label, steps, results: [] }));
    for (let round = 0; round < Math.min(asked, maxRounds); round++) {
      for (const { steps, results } of rows) results.push(await this.#measure(steps, round));
    }
    const medianOf = ({ results }, figure) => median(results.map((result) => result[figure]));
    for (const [index, row] of rows.entries()) {
      const seconds = medianOf(row, 'seconds');
      const peak = Math.max(...row.results.map(({ kilobytes }) => kilobytes));
      const cells = [
        index === 0 ? name : '',
        row.label,
        `${seconds.toFixed(3)} s`,
        this.countSent ? `${(medianOf(row, 'sent') / 1e6).toFixed(2)} MB` : '',
        peak ? `${Math.round(peak / 1024)} MB` : '',
        index === 0 ? '' : `${(seconds / medianOf(rows[0], 'seconds')).toFixed(2)}x`,
      ];
      console.log(`| ${cells.join(' | ')} |`);
    }
    return Object.fromEntries(rows.map((row) => [row.label, medianOf(row, 'seconds')]));
  }

  async #measure(steps, round) {
    await steps.before?.(round);
    this.#peakKilobytes = 0;
    const sentBefore = await this.countSent?.();
    const start = performance.now();
    const result = await steps.run(round);
    const seconds = result?.seconds ?? (performance.now() - start) / 1000;
    const figures = {
      seconds,
      sent: (await this.countSent?.()) - sentBefore,
      kilobytes: this.#peakKilobytes,
    };
    await steps.after?.(round);
    return figures;
  }

  removeFolder() {
    fs.rmSync(this.folder, { recursive: true, force: true });
  }
}

function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}
