import { hash } from 'node:crypto';
import { Fn, ITerraformIterator } from 'cdktf';
import { Construct } from 'constructs';
import { resolveTokens } from '../../cdktf/hcl-output';
import { forEachExpression } from '../../cdktf/private-fields';
import { StackFiles } from '../../cdktf/stack-files';
import { SYNC_RECORD_PREFIX, SyncRecord } from '../../sync/diff/sync-record';
import { JobFile } from './job-file';

/** Lets `groundwork diff` find the job of the sync resource in `scope`, and evaluate its tokens. */
export function recordForDiff(scope: Construct, job: JobFile, forEach?: ITerraformIterator): void {
  // As a function's argument, any value resolves to one `${…}`.
  const expressionOf = (value: unknown): string =>
    resolveTokens(scope, Fn.nonsensitive(Fn.sensitive(value))).slice(2, -1);
  const name = `${SYNC_RECORD_PREFIX}${hash('sha256', scope.node.path).slice(0, 16)}.json`;
  StackFiles.of(scope).addJson(name, (): SyncRecord => ({
    constructPath: scope.node.path,
    jobFile: job.path,
    values: job.values.map(expressionOf),
    forEach: forEach && expressionOf(forEachExpression(forEach)),
  }));
}
