/** What a synth leaves in its output folder for `groundwork lock`. */
import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from '../common/errors';
import { displayPath, RuleFinding } from '../common/finding';
import { writeFileAtomically } from '../common/write-file';
import { Engine } from './address';
import { Requirements } from './requirements';

const REQUEST_FILE = 'groundwork-platforms.json';
const VERSION = 1;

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
  const stacks = requests.map((request) => withPaths(request, (file) => path.relative(outdir, file)));
  writeFileAtomically(path.join(outdir, REQUEST_FILE), JSON.stringify({ version: VERSION, stacks }, null, 2));
}

export function readRequests(outdir: string): StackRequest[] {
  const file = path.join(outdir, REQUEST_FILE);
  if (!fs.existsSync(file)) {
    throw new UserError(
      `No synth has left its providers in ${displayPath(outdir)}. Add a PlatformsAspect to the app and synthesize it once; the synth may fail.`,
    );
  }
  try {
    const { version, stacks } = JSON.parse(fs.readFileSync(file, 'utf8'));
    if (version === VERSION) {
      return stacks.map((request: StackRequest) => withPaths(request, (name) => path.resolve(outdir, name)));
    }
  } catch {
    // The remedy is the same.
  }
  throw new UserError(
    `${displayPath(file)} is damaged or comes from another release of cdktf-groundwork. Synthesize again.`,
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
