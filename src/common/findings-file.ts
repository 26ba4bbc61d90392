/** The findings of the last synth, as it leaves them in the output folder. */
import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from './errors';
import { displayPath, Level } from './finding';
import { recordedPath } from './synth-record';
import { updateFile } from './write-file';

const FILE = 'groundwork-findings.json';
const VERSION = 1;

export interface RecordedFinding {
  readonly ruleId: string;
  readonly severity: Level;
  readonly location: string;
  readonly constructPath: string;
  readonly message: string;
  readonly remedy: string;
  /** Absolute, or relative to the project's folder. */
  readonly file?: string;
  readonly line?: number;
  readonly subject?: string;
  readonly suppressionReason?: string;
}

export function writeFindingsFile(outdir: string, findings: RecordedFinding[]): void {
  const content = { version: VERSION, projectFolder: recordedPath(outdir, process.cwd()), findings };
  updateFile(path.join(outdir, FILE), `${JSON.stringify(content, null, 2)}\n`);
}

export function removeFindingsFile(outdir: string): void {
  fs.rmSync(path.join(outdir, FILE), { force: true });
}

export function readFindingsFile(outdir: string): { projectFolder: string; findings: RecordedFinding[] } {
  const file = path.join(outdir, FILE);
  if (!fs.existsSync(file)) {
    throw new UserError(
      `There is no ${displayPath(file)}. Run cdktf synth first. It may fail on findings, but must get as far as them.`,
    );
  }
  try {
    const { version, projectFolder, findings } = JSON.parse(fs.readFileSync(file, 'utf8'));
    if (version === VERSION)
      return { projectFolder: path.resolve(outdir, projectFolder), findings: [...findings] };
  } catch {
    // The remedy is the same.
  }
  throw new UserError(
    `${displayPath(file)} is damaged or comes from another release of cdktf-groundwork. Synthesize again.`,
  );
}
