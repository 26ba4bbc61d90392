/** What a synth leaves in its output folder for `groundwork lock`. */
import * as path from 'node:path';
import { RuleFinding } from '../common/finding';
import { readSynthRecord, recordedPath, writeSynthRecord } from '../common/synth-record';
import { Engine } from './address';
import { Requirements } from './requirements';

/** What one stack needs. Paths are absolute here, and relative in the file so that it can move. */
export interface StackRequest extends Requirements {
  readonly stack: string;
  readonly stackFolder: string;
  readonly lockFolder: string;
  readonly engine: Engine;
  readonly platforms: string[];
  readonly mirrors: string[];
  readonly networkMirror?: string;
  readonly bundleProviders: boolean;
  /** The findings that the app suppresses or has made less than an error. */
  readonly accepted: Array<{ ruleId: string; subject?: string }>;
}

export function isAccepted({ accepted }: StackRequest, found: RuleFinding): boolean {
  return accepted.some(
    ({ ruleId, subject }) => ruleId === found.ruleId && [undefined, found.subject].includes(subject),
  );
}

export function writeRequests(outdir: string, requests: StackRequest[]): void {
  const stacks = requests.map((request) => withPaths(request, (file) => recordedPath(outdir, file)));
  writeSynthRecord(outdir, 'platforms', stacks);
}

export function readRequests(outdir: string): StackRequest[] {
  return readSynthRecord<StackRequest>(outdir, 'platforms', (request) =>
    withPaths(request, (name) => path.resolve(outdir, name)),
  );
}

function withPaths(request: StackRequest, convert: (file: string) => string): StackRequest {
  return {
    ...request,
    stackFolder: convert(request.stackFolder),
    lockFolder: convert(request.lockFolder),
    mirrors: request.mirrors.map(convert),
  };
}
