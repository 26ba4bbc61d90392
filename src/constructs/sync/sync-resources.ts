import { ITerraformDependable } from 'cdktf';
import { Construct } from 'constructs';
import { PlainResource } from '../../cdktf/blocks';
import { literal } from '../../cdktf/escape';
import { knownSecretsIn } from '../../cdktf/known-secrets';
import { stackFolderOf } from '../../cdktf/stack-folder';
import { UserError } from '../../common/errors';
import { reportAtSynth } from '../../findings/synth-checks';
import { octal } from '../../sync/entry';
import { Patterns } from '../../sync/patterns';
import { Hooks, JOB_VERSION, Site, SyncJob } from '../../sync/job';
import { CheckedPermissionRule } from '../../sync/source/permissions';
import { CleanupResources } from './clean-up';
import { declareFleetListing } from './fleet-listing';
import { Generated, planGeneratedFiles } from './generated-files';
import { declareHostSync } from './host-sync';
import { batchesOf, hooksOf, requireTargetNames } from './options';
import { refuseConflicts, stageNeighbours } from './path-conflicts';
import { GeneratedFile, PathHook, TargetOverrides } from './props';
import { StackSnapshot } from './stack-snapshot';
import { SyncOptions, TriggerResource } from './sync-options';
import { settingsOf } from './target-settings';
import { fingerprint, hasTokens, tokensIn } from './tokens';
import { triggerResource, Triggers } from './trigger-resource';

/** What a construct syncs, as opposed to the hosts and hooks of its `SyncOptions`. */
export interface SyncContent {
  /** A folder on the host. */
  readonly destination: string;
  readonly snapshot: StackSnapshot;
  readonly permissions: CheckedPermissionRule[];
  readonly generatedFiles: GeneratedFile[];
  readonly onPathChange: PathHook[];
  readonly perTarget: Record<string, TargetOverrides>;
  readonly placing: Pick<
    SyncJob,
    'inPlace' | 'preserve' | 'purge' | 'releases' | 'allowShrink' | 'isSingleFile'
  >;
}

/** The resources of one construct. Their ids and trigger keys are in users' states: keep them. */
export class SyncResources {
  readonly contentHash: string;
  /** Is there once every host has been synced. */
  readonly finished: ITerraformDependable;
  /** The common generated files under `undefined`, and all of a host's under its name if they differ. */
  readonly generated = new Map<string | undefined, Generated>();
  private readonly syncs: PlainResource[] = [];

  constructor(
    private readonly scope: Construct,
    private readonly props: SyncOptions,
    private readonly content: SyncContent,
  ) {
    const { forEach, triggerResource: kind = TriggerResource.TERRAFORM_DATA } = props;
    const { destination, snapshot, placing } = content;
    const batches = batchesOf(props);
    this.planGenerated();

    // Its random id tells this construct in this state from every other that shares a destination.
    const owner = triggerResource(scope, 'owner', kind, {});
    const ownerId = owner.getStringAttribute('id');
    const cleanups = props.deleteOnDestroy ? new CleanupResources(scope, props) : undefined;
    const listing = { files: snapshot.listingReference, text: literals(snapshot.texts) };
    const isFleet = Boolean(props.targets || forEach);
    const mindsNeighbours = Boolean(placing.purge.length || placing.releases?.shared.length);

    let after: PlainResource[] = [];
    for (const batch of batches) {
      after = batch.map(([name, target]) => {
        const host = name === undefined ? scope : new Construct(scope, `host-${name}`);
        const settings = settingsOf(target, stackFolderOf(scope));
        const site: Site = { version: JOB_VERSION, target: settings, destination, owner: ownerId };
        const { job, triggers } = this.workFor(name);
        const hasReleases = placing.releases !== undefined;
        const delivery = { scope: host, site, forEach, snapshot, generated: job.generated, hasReleases };
        refuseConflicts(delivery);
        const neighbours = mindsNeighbours ? stageNeighbours(delivery) : undefined;
        // A fleet lists its files once, and not for each host.
        const all = isFleet ? triggers : { ...triggers, ...listing };
        return declareHostSync(host, {
          props,
          site,
          job: { ...job, neighbours },
          triggers: all,
          after,
          cleanups,
        });
      });
      this.syncs.push(...after);
    }
    cleanups?.sweepAfter(this.syncs);

    this.finished = isFleet ? declareFleetListing(scope, kind, listing, this.syncs, owner) : this.syncs[0]!;
    this.contentHash = this.hashContent();
    scope.node.defaultChild = this.syncs[0];
  }

  addOverride(path: string, value: unknown): void {
    for (const sync of this.syncs) sync.addOverride(path, value);
  }

  private planGenerated(): void {
    const { generatedFiles: common, perTarget, snapshot, permissions, placing } = this.content;
    const plan = (files: GeneratedFile[]) =>
      planGeneratedFiles(this.scope, files, snapshot.scanned, permissions, placing.releases?.shared ?? []);
    requireTargetNames('perTarget', Object.keys(perTarget), this.props);
    this.generated.set(undefined, plan(common));
    for (const [name, { generatedFiles: own }] of Object.entries(perTarget)) {
      if (!own) continue;
      const others = common.filter(({ path }) => !own.some((file) => file.path === path));
      this.generated.set(name, plan([...others, ...own]));
    }
    reportAtSynth(this.scope, () => [...this.generated.values()].flatMap(({ findings }) => findings));
  }

  /** What the runner does on the host of this name, and what makes it run. */
  private workFor(name: string | undefined): { job: Omit<SyncJob, keyof Site>; triggers: Triggers } {
    const { snapshot, placing, perTarget, onPathChange } = this.content;
    const generated = this.generated.get(name) ?? this.generated.get(undefined)!;
    const hooks = hooksOf({ ...this.props, ...(name !== undefined && perTarget[name]) }, onPathChange);
    const commands = Object.values(phasesOf(hooks))
      .flat()
      .map(({ command }) => command);
    const secrets = commands.flatMap((command) => [
      ...tokensIn(command),
      ...knownSecretsIn(this.scope, command),
    ]);
    const { preserve, purge, releases } = placing;
    return {
      job: {
        label: this.scope.node.path,
        tree: { folder: snapshot.relativeFolder, contentHash: snapshot.contentHash },
        generated: generated.entries,
        ...placing,
        hooks,
        hidden: [...generated.hidden, ...secrets],
      },
      triggers: {
        content: snapshot.contentHash,
        generated: generated.triggers,
        hooks: this.hookTriggers(hooks),
        modes: listTrigger(this.confirmingRules(generated)),
        preserve: listTrigger(preserve),
        purge: listTrigger(purge),
        releases: releases && { keep: `${releases.keep}`, shared: listTrigger(releases.shared) ?? '' },
      },
    };
  }

  /**
   * A rule that gives a file the mode it has anyway changes no hash, but it opens a file that the host had
   * with a stricter one. Only 0644 counts in a folder: rules for 0755 are common, and an upgrade must not sync.
   */
  private confirmingRules({ entries, hidden }: Generated): string[] {
    const { permissions, snapshot } = this.content;
    return permissions.flatMap(({ pattern, mode }) => {
      if (pattern === undefined) return mode === undefined ? [] : octal(mode);
      if (mode !== 0o644) return [];
      const patterns = new Patterns([pattern]);
      const isConfirmed =
        snapshot.scanned.some(({ path, kind }) => kind === 'file' && patterns.match(path, kind)) ||
        entries.some(
          ({ path, text }) => text !== undefined && !hidden.includes(text) && patterns.match(path, 'file'),
        );
      return isConfirmed ? `${pattern} 0644` : [];
    });
  }

  /** Of a command that may hold a secret, only the hash is shown. */
  private hookTriggers(all: Hooks): Record<string, string> {
    const isSecret = (text: string) => hasTokens(text) || knownSecretsIn(this.scope, text).length > 0;
    return Object.fromEntries(
      Object.entries(phasesOf(all)).flatMap(([phase, hooks]) =>
        hooks.map(({ command, paths }, index) => {
          const text = paths ? `${command} (on ${paths.join(', ')})` : command;
          return [`${phase} ${index + 1}`, isSecret(text) ? fingerprint(text) : literal(text)];
        }),
      ),
    );
  }

  private hashContent(): string {
    const { contentHash } = this.content.snapshot;
    const versions = [...this.generated].flatMap(([name, { triggers }]) => [
      ...(name === undefined ? [] : [name]),
      ...Object.entries(triggers).sort().flat(),
    ]);
    return versions.length === 0 ? contentHash : fingerprint([contentHash, ...versions].join('\0'));
  }
}

/** Puts the construct's path before the message of a mistake in its options. */
export function named(construct: Construct, error: unknown): unknown {
  return error instanceof UserError ? new Error(`${construct.node.path}: ${error.message}`) : error;
}

function phasesOf({ validate, beforeChange, verify, onChange, healthCheck, afterChange }: Hooks) {
  return { validate, beforeChange, verify, onChange, healthCheck, afterChange };
}

function listTrigger(list: string[]): string | undefined {
  return list.length === 0 ? undefined : literal(list.join(', '));
}

function literals(map: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [literal(key), literal(value)]));
}
