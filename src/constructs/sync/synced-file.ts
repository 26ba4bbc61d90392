import { ITerraformDependable } from 'cdktf';
import { Construct } from 'constructs';
import { checkedScope } from '../../cdktf/scope';
import { UserError } from '../../common/errors';
import { reportAtSynth } from '../../findings/synth-checks';
import { checkedHostPath } from '../../sync/checks';
import { fileSource, NO_SOURCE } from '../../sync/source/scan';
import { checkUmask } from '../../sync/source/umask';
import {
  checkedOptions,
  flag,
  HOOK_OPTIONS,
  mapOf,
  mode,
  OptionTypes,
  required,
  struct,
  SYNC_OPTIONS,
  text,
} from './option-types';
import { destinationOf, permissionsOf, requireKnown } from './options';
import { SyncedEntry } from './props';
import { checkedSourcePath, snapshotInStack } from './stack-snapshot';
import { HookOptions, SyncOptions } from './sync-options';
import { named, SyncContent, SyncResources } from './sync-resources';
import { syncedEntries } from './synced-entries';
import { hasTokens } from './tokens';

/** What differs for one host of a `SyncedFile`'s `targets`. Each list of hooks replaces the common one. */
export interface FileTargetOverrides extends HookOptions {
  /**
   * This host's text.
   *
   * @default - the common `content`
   */
  readonly content?: string;
}

/** Options of `SyncedFile`. */
export interface SyncedFileProps extends SyncOptions {
  /** The file's absolute path on the host, such as `/etc/motd`. Its folder may hold tokens. */
  readonly destination: string;

  /**
   * The local file, relative to the working directory. It is read when the construct is created.
   *
   * @default - `content` is given
   */
  readonly source?: string;

  /**
   * The text. Its tokens get their values at apply, and the rest arrives exactly.
   *
   * @default - `source` is given
   */
  readonly content?: string;

  /**
   * Makes 0600 the default mode of `content`, and keeps it out of the log. It never reaches the state.
   *
   * @default - true if the content holds a token that may be a secret, or a sensitive value from `TfvarsAspect.read`
   */
  readonly sensitive?: boolean;

  /**
   * Stands in the plan and the state for the hash of the tokens' values: a new value syncs again.
   * Needed for an ephemeral value, which Terraform cannot compare.
   *
   * @default - the SHA-256 of the content
   */
  readonly contentVersion?: string;

  /**
   * In octal, such as `0640`.
   *
   * @default - the source's without group and other write; for `content` 0644, or 0600 if it is sensitive
   */
  readonly mode?: string;

  /**
   * A user's name or number on the host. Giving a file away takes root.
   *
   * @default - an existing file's owner, and otherwise the login user
   */
  readonly owner?: string;

  /**
   * A group's name or number on the host.
   *
   * @default - an existing file's group, and otherwise what a new file in the folder gets
   */
  readonly group?: string;

  /**
   * Overwrites the file and keeps its inode, as a single-file bind mount needs. That is not atomic.
   *
   * @default false
   */
  readonly inPlace?: boolean;

  /**
   * Creates the file if it is missing, and otherwise never overwrites or deletes it.
   *
   * @default false
   */
  readonly preserve?: boolean;

  /**
   * Makes the plan show the changes of a small `source` line by line. Its content lands in the state.
   *
   * @default false
   */
  readonly showDiff?: boolean;

  /**
   * The content and hooks of single hosts, by their names in `targets`.
   *
   * @default - all hosts get the same
   */
  readonly perTarget?: Record<string, FileTargetOverrides>;
}

const OPTIONS: OptionTypes<SyncedFileProps> = {
  source: text,
  destination: required(text),
  ...SYNC_OPTIONS,
  content: text,
  sensitive: flag,
  contentVersion: text,
  mode,
  owner: text,
  group: text,
  inPlace: flag,
  preserve: flag,
  showDiff: flag,
  perTarget: mapOf(struct({ content: text, ...HOOK_OPTIONS })),
};

/**
 * Keeps one file on a host as the code says, and leaves the rest of its folder alone.
 *
 * @example
 * new SyncedFile(stack, 'unit', {
 *   source: 'app.service',
 *   destination: '/etc/systemd/system/app.service',
 *   target: Target.ssh({ host: 'web.example.com', user: 'deploy', sudo: true }),
 *   onChange: ['systemctl daemon-reload', 'systemctl restart app'],
 * });
 */
export class SyncedFile extends Construct implements ITerraformDependable {
  /** A hash of the file's name, bytes, mode and owner. It is a token if the content holds one. */
  readonly contentHash: string;

  private readonly content: SyncContent;
  private readonly resources: SyncResources;

  constructor(scope: Construct, id: string, props: SyncedFileProps) {
    super(checkedScope(scope, 'SyncedFile'), id);
    try {
      const options = checkedOptions(props, OPTIONS);
      requireOneOrigin(options);
      this.content = this.contentOf(options);
      this.resources = new SyncResources(this, options, this.content);
    } catch (error) {
      throw named(this, error);
    }
    this.contentHash = this.resources.contentHash;
  }

  /** The file by its name, and once more for each host that has its own content. For unit tests. */
  get files(): SyncedEntry[] {
    return syncedEntries(this.content.snapshot, this.resources.generated, ['file']);
  }

  /** Lets other resources wait for the sync to every host, through their `dependsOn`. */
  get fqn(): string {
    return this.resources.finished.fqn;
  }

  /** Sets a value in the resource that syncs each host, as `TerraformResource.addOverride` does. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- jsii's type for any data
  addOverride(path: string, value: any): void {
    this.resources.addOverride(path, value);
  }

  /** A file is a sync of its folder that has one entry. */
  private contentOf(options: SyncedFileProps): SyncContent {
    const { folder, name } = splitDestination(options.destination);
    const source =
      options.source === undefined ? NO_SOURCE : fileSource(checkedSourcePath(options.source, 'file'), name);
    const permissions = [permissionsOf(options)];
    const itIf = (wanted?: boolean) => (wanted ? ['*'] : []);
    const snapshot = snapshotInStack(this, source, { permissions, showDiff: itIf(options.showDiff) });
    const findings = checkUmask(source, snapshot.scanned, permissions);
    reportAtSynth(this, () => findings);

    const { sensitive, contentVersion } = options;
    const filesOf = (content?: string) =>
      content === undefined ? undefined : [{ path: name, content, sensitive, contentVersion }];
    const perTarget = Object.entries(options.perTarget ?? {}).map(([target, { content, ...hooks }]) => [
      target,
      { ...hooks, generatedFiles: filesOf(content) },
    ]);
    return {
      destination: folder,
      snapshot,
      permissions,
      generatedFiles: filesOf(options.content) ?? [],
      onPathChange: [],
      perTarget: Object.fromEntries(perTarget),
      placing: {
        inPlace: itIf(options.inPlace),
        preserve: itIf(options.preserve),
        purge: [],
        allowShrink: false,
        isSingleFile: true,
      },
    };
  }
}

function requireOneOrigin(options: SyncedFileProps): void {
  const { source, content, targets = {}, perTarget = {} } = options;
  const hasOwnContent = Object.keys(targets).map((name) => perTarget[name]?.content !== undefined);
  if (source === undefined) {
    const allHaveTheirOwn = hasOwnContent.length > 0 && !hasOwnContent.includes(false);
    if (content === undefined && !allHaveTheirOwn) {
      throw new UserError('Give a local file as "source", or the text as "content".');
    }
    if (options.showDiff)
      throw new UserError('"showDiff" goes with "source". "groundwork diff" shows content.');
  } else if (content !== undefined || hasOwnContent.includes(true)) {
    throw new UserError('Give either "source" or "content", not both.');
  } else if ((options.sensitive ?? options.contentVersion) !== undefined) {
    throw new UserError(
      '"sensitive" and "contentVersion" go with "content". Give a secret source the mode "0600".',
    );
  }
}

function splitDestination(destination: string): { folder: string; name: string } {
  if (!hasTokens(destination)) checkedHostPath('destination', destination);
  const slash = destination.lastIndexOf('/');
  const name = destination.slice(slash + 1);
  requireKnown("The file's name, after the last slash of destination,", [name]);
  if (['', '.', '..'].includes(name) || slash < 0) {
    throw new UserError(`destination "${destination}" must end with the file's name, as "/etc/motd" does.`);
  }
  if (slash === 0) {
    throw new UserError(
      `destination "${destination}" lies in the root folder. Name a file in a folder below it.`,
    );
  }
  return { folder: destinationOf(destination.slice(0, slash)), name };
}
