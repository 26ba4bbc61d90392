import { ITerraformDependable } from 'cdktf';
import { Construct } from 'constructs';
import { PlainResource } from '../../cdktf/blocks';
import { literal } from '../../cdktf/escape';
import { knownSecretsIn } from '../../cdktf/known-secrets';
import { stackFolderOf } from '../../cdktf/stack-folder';
import { UserError } from '../../common/errors';
import { reportAtSynth } from '../../findings/synth-checks';
import { Hooks, JOB_VERSION, Site, SyncJob } from '../../sync/job';
import { CheckedPermissionRule } from '../../sync/source/permissions';
import { Baseline } from './baseline';
import { CleanupResources } from './clean-up';
import { declareFleetListing } from './fleet-listing';
import { Generated, planGeneratedFiles, withChosenModes } from './generated-files';
import { declareHostSync } from './host-sync';
import { batchesOf, hooksOf, requireTargetNames } from './options';
import { refuseConflicts, stageNeighbours } from './path-conflicts';
import { GeneratedFile, PathHook, TargetOverrides } from './props';
import { StackSnapshot } from './stack-snapshot';
import { SyncOptions, TriggerResource } from './sync-options';
import { settingsOf } from './target-settings';
import { fingerprint, hasTokens, tokensIn } from './tokens';
import { Triggers } from './trigger-resource';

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
  private readonly baseline: Baseline;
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

    this.baseline = new Baseline(scope, kind, content.permissions, this.generated.get(undefined)!.entries);
    const { owner } = this.baseline;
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

    this.finished = isFleet
      ? declareFleetListing(scope, kind, listing, this.syncs, this.baseline)
      : this.syncs[0]!;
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
    const generated = withChosenModes(
      this.generated.get(name) ?? this.generated.get(undefined)!,
      this.baseline,
    );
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
        content: snapshot.contentHash + this.baseline.ruleChange,
        generated: generated.triggers,
        hooks: this.hookTriggers(hooks),
        preserve: listTrigger(preserve),
        purge: listTrigger(purge),
        releases: releases && { keep: `${releases.keep}`, shared: listTrigger(releases.shared) ?? '' },
      },
    };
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
