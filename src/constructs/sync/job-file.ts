import { hash } from 'node:crypto';
import { Construct } from 'constructs';
import { UserError } from '../../common/errors';
import { updateFile } from '../../common/write-file';
import { Site, Template } from '../../sync/job';
import { splitAtTokens } from '../../cdktf/escape';
import { StackFiles } from '../../cdktf/stack-files';
import { hasCollectionToken } from './tokens';

export interface JobFile {
  /** Relative to the stack folder. Named after its content, so a saved plan never runs another job. */
  readonly path: string;
  /** The tokens whose values the runner needs, by their numbers in the file. */
  readonly values: string[];
}

/** Stages a job. Only its tokens go through Terraform, so the rest arrives byte for byte. */
export function stageJob(scope: Construct, job: Site): JobFile {
  const values: string[] = [];
  const numberOf = (token: string) =>
    values.includes(token) ? values.indexOf(token) : values.push(token) - 1;
  const json = JSON.stringify(job, (_, value: unknown): unknown => {
    if (typeof value === 'string' && hasCollectionToken(value)) {
      throw new UserError(
        'A string holds a list or a map from Terraform. Use Fn.element, Fn.lookup or Fn.join.',
      );
    }
    const pieces = typeof value === 'string' ? splitAtTokens(value) : [];
    if (pieces.length <= 1) return value;
    return {
      $parts: pieces.map((piece, index) => (index % 2 === 1 ? numberOf(piece) : piece)),
    } satisfies Template;
  });
  const name = `sync-${hash('sha256', json).slice(0, 16)}.json`;
  return { path: StackFiles.of(scope).add(name, (file) => updateFile(file, json, 0o600)), values };
}
