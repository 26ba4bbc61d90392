import { spawn, SpawnOptions } from 'node:child_process';
import { toolPath } from './tools';

export interface Result {
  status: number | null;
  stdout: string;
  stderr: string;
  /** Both streams, in the order of arrival. */
  output: string;
}

/** Tests start Node and providers thousands of times. Together these save about a third of their time. */
const QUICK_STARTS = { NODE_EXTRA_CA_CERTS: '', TF_DISABLE_PLUGIN_TLS: '1', GOGC: '400' };

/** For a program that installs packages, which may come through a proxy with an authority of its own. */
export const TRUSTED_AUTHORITIES = { NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS ?? '' };

/** Runs a program without blocking, so that servers in the test's own process keep answering. */
export function run(command: string, args: string[], options: SpawnOptions & { input?: string } = {}) {
  const env = { ...process.env, PATH: toolPath, CHECKPOINT_DISABLE: '1', ...QUICK_STARTS, ...options.env };
  const child = spawn(command, args, { ...options, env, stdio: 'pipe' });
  child.stdin.on('error', () => {}).end(options.input);
  const result: Result = { status: null, stdout: '', stderr: '', output: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      result[stream] += text;
      result.output += text;
    });
  }
  return new Promise<Result>((resolve, reject) => {
    child.on('error', reject).on('close', (status) => resolve({ ...result, status }));
  });
}

export function succeeded(result: Result, allowed = [0]): Result {
  if (!allowed.includes(result.status)) throw new Error(`Exit status ${result.status}:\n${result.output}`);
  return result;
}
