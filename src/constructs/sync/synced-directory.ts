import { App, ITerraformDependable } from 'cdktf';
import { Construct } from 'constructs';
import { checkedScope } from '../../cdktf/scope';
import { UserError } from '../../common/errors';
import { reportAtSynth } from '../../findings/synth-checks';
import { checkLinks } from '../../sync/source/dangling-links';
import { checkPatternsMatch, refuseMisplacedPatterns } from '../../sync/source/pattern-checks';
import { folderSource, NO_SOURCE, Source } from '../../sync/source/scan';
import { checkIgnoredSecrets } from '../../sync/source/secret-files';
import { checkUmask } from '../../sync/source/umask';
import {
  checkedOptions,
  flag,
  HOOK_OPTIONS,
  listOf,
  mapOf,
  mode,
  number,
  OptionTypes,
  required,
  struct,
  SYNC_OPTIONS,
  text,
  texts,
} from './option-types';
import { destinationOf, patterns, permissionRuleOf, releasesOf } from './options';
import { SyncedDirectoryProps, SyncedEntry } from './props';
import { checkedSourcePath, snapshotInStack } from './stack-snapshot';
import { named, SyncContent, SyncResources } from './sync-resources';
import { syncedEntries } from './synced-entries';

const GENERATED_FILES = listOf(
  struct({ path: required(text), content: required(text), sensitive: flag, contentVersion: text }),
);

const OPTIONS: OptionTypes<SyncedDirectoryProps> = {
  source: text,
  destination: required(text),
  ...SYNC_OPTIONS,
  exclude: texts,
  allowEmptySource: flag,
  allowShrink: flag,
  permissions: listOf(
    struct({ pattern: required(text), mode, directoryMode: mode, owner: text, group: text }),
  ),
  generatedFiles: GENERATED_FILES,
  inPlace: texts,
  preserve: texts,
  purge: texts,
  releases: struct({ keep: number, shared: texts }),
  showDiff: texts,
  onPathChange: listOf(struct({ paths: required(texts), command: required(text), timeoutSeconds: number })),
  perTarget: mapOf(struct({ generatedFiles: GENERATED_FILES, ...HOOK_OPTIONS })),
};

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

  private readonly content: SyncContent;
  private readonly resources: SyncResources;

  constructor(scope: Construct, id: string, props: SyncedDirectoryProps) {
    super(checkedScope(scope, 'SyncedDirectory'), id);
    try {
      const options = checkedOptions(props, OPTIONS);
      const source = this.sourceOf(options);
      this.content = this.contentOf(source, options);
      this.resources = new SyncResources(this, options, this.content);
      this.check(source, options);
    } catch (error) {
      throw named(this, error);
    }
    this.contentHash = this.resources.contentHash;
  }

  /** The files and links that are synced, generated ones included, sorted by path. For unit tests. */
  get files(): SyncedEntry[] {
    return syncedEntries(this.content.snapshot, this.resources.generated, ['file', 'link']);
  }

  /** The folders that are synced, sorted by path. */
  get folders(): SyncedEntry[] {
    return syncedEntries(this.content.snapshot, this.resources.generated, ['folder']);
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

  private sourceOf(options: SyncedDirectoryProps): Source {
    const { source, exclude } = options;
    if (source !== undefined) {
      return folderSource(
        checkedSourcePath(source, 'folder'),
        patterns('exclude', exclude),
        App.of(this).outdir,
      );
    }
    if (generatedPaths(options).length > 0 || options.allowEmptySource) return NO_SOURCE;
    throw new UserError('There is nothing to sync. Give a local folder as "source", or "generatedFiles".');
  }

  private contentOf(source: Source, options: SyncedDirectoryProps): SyncContent {
    const { allowEmptySource = false, generatedFiles = [], onPathChange = [], perTarget = {} } = options;
    const destination = destinationOf(options.destination);
    const permissions = (options.permissions ?? []).map(permissionRuleOf);
    const placing = {
      inPlace: patterns('inPlace', options.inPlace),
      preserve: patterns('preserve', options.preserve),
      purge: patterns('purge', options.purge),
      releases: releasesOf(options),
      allowShrink: options.allowShrink ?? allowEmptySource,
    };
    const { exclude = [], preserve = [], purge = [] } = options;
    const lists = { exclude, preserve, purge, ...patternsThatMustMatch(options) };
    refuseMisplacedPatterns(lists, source, destination, generatedPaths(options));
    refuseSharedGeneratedFiles(options);

    const showDiff = patterns('showDiff', options.showDiff);
    const snapshot = snapshotInStack(this, source, { permissions, showDiff });
    if (source !== NO_SOURCE && snapshot.fileCount === 0 && !allowEmptySource) {
      throw new UserError(
        `source "${options.source}" has no files to sync, so all that was placed before would be deleted. ` +
          'If that is intended, set allowEmptySource.',
      );
    }
    return { destination, snapshot, permissions, generatedFiles, onPathChange, perTarget, placing };
  }

  /** What depends on the files, and not on the options alone, becomes findings. */
  private check(source: Source, options: SyncedDirectoryProps): void {
    const { snapshot, permissions, destination, placing } = this.content;
    const { scanned } = snapshot;
    const shared = placing.releases?.shared ?? [];
    const besideSource = [...generatedPaths(options), ...shared];
    const findings = [
      ...checkIgnoredSecrets(source, scanned, options.exclude ?? [], permissions),
      ...checkUmask(source, scanned, permissions),
      ...checkLinks(source, scanned, besideSource, destination),
      ...checkPatternsMatch(patternsThatMustMatch(options), scanned, [...besideSource, ...placing.purge]),
    ];
    reportAtSynth(this, () => findings);
  }
}

function generatedPaths({ generatedFiles = [], perTarget = {} }: SyncedDirectoryProps): string[] {
  const own = Object.values(perTarget).flatMap((overrides) => overrides.generatedFiles ?? []);
  return [...generatedFiles, ...own].map(({ path }) => path);
}

function patternsThatMustMatch(options: SyncedDirectoryProps): Record<string, string[]> {
  const { permissions = [], onPathChange = [], inPlace = [], showDiff = [] } = options;
  return {
    permissions: permissions.map(({ pattern }) => pattern),
    onPathChange: onPathChange.flatMap(({ paths }) => paths),
    inPlace,
    showDiff,
  };
}

function refuseSharedGeneratedFiles(options: SyncedDirectoryProps): void {
  for (const shared of options.releases?.shared ?? []) {
    const path = generatedPaths(options).find((each) => `${each}/`.startsWith(shared.replace(/\/?$/, '/')));
    if (path === undefined) continue;
    throw new UserError(
      `The generated file "${path}" falls under "${shared}" in releases.shared, so its changes would never ` +
        'arrive. Take it out of releases.shared, or sync it with a SyncedFile.',
    );
  }
}
