import { ITerraformDependable } from 'cdktf';
import { Construct } from 'constructs';
import { UserError } from '../../common/errors';
import { SyncedDirectoryProps } from './props';

/**
 * Keeps a folder on a host equal to a local one. The plan names the files that changed, and the apply
 * sends only those.
 *
 * @example
 * new SyncedDirectory(stack, 'site', {
 *   source: 'site',
 *   destination: '/srv/site',
 *   target: Target.ssh({ host: 'web.example.com', user: 'deploy' }),
 *   exclude: ['*.log'],
 *   onChange: ['sudo systemctl reload nginx'],
 *   healthCheck: ['curl -fsS localhost'],
 * });
 */
export class SyncedDirectory extends Construct implements ITerraformDependable {
  /**
   * A hash of all paths, bytes, modes and link targets, generated files included.
   * It is a token if one of those holds a token.
   */
  readonly contentHash: string;

  private readonly finished: ITerraformDependable;

  constructor(scope: Construct, id: string, props: SyncedDirectoryProps) {
    super(scope, id);
    const { declareSync } = require('./declare-sync') as typeof import('./declare-sync');
    try {
      ({ contentHash: this.contentHash, finished: this.finished } = declareSync(this, props));
    } catch (error) {
      throw error instanceof UserError ? new Error(`${this.node.path}: ${error.message}`) : error;
    }
  }

  /** Lets other resources wait for the sync to every host, through their `dependsOn`. */
  get fqn(): string {
    return this.finished.fqn;
  }
}
