import { ITerraformDependable } from 'cdktf';
import { Construct } from 'constructs';
import { UserError } from '../../common/errors';
import { checkedHostPath } from '../../sync/checks';
import { Hooks, JOB_VERSION, Site } from '../../sync/job';
import { literal } from '../../cdktf/escape';
import { stackFolderOf } from '../../cdktf/stack-folder';
import { CleanupResources } from './clean-up';
import { planGeneratedFiles } from './generated-files';
import { declareHostSync } from './host-sync';
import { batchesOf, hooksOf, patterns, releasesOf, sourceOptionsOf } from './options';
import { claimPaths } from './path-claims';
import { SyncedDirectoryProps, TriggerResource } from './props';
import { stagedSource } from './source';
import { settingsOf } from './target-settings';
import { fingerprint, hasTokens, tokensIn, withStringTokens } from './tokens';
import { triggerResource } from './trigger-resource';

/** Creates a SyncedDirectory's resources. Their ids and trigger keys are in users' states: keep them. */
export function declareSync(scope: Construct, given: SyncedDirectoryProps) {
  const props = { ...withStringTokens({ ...given }), dependsOn: given.dependsOn };
  const { forEach, triggerResource: kind = TriggerResource.TERRAFORM_DATA } = props;
  const destination = hasTokens(props.destination)
    ? props.destination
    : checkedHostPath('destination', props.destination);
  const [batches, hooks, options] = [batchesOf(props), hooksOf(props), sourceOptionsOf(props)];
  const source = stagedSource(scope, props.source, options);
  if (source.fileCount === 0 && !props.allowEmptySource) {
    throw new UserError(
      `source "${props.source}" has no files to sync, so all that was placed before would be deleted. ` +
        'If that is intended, set allowEmptySource.',
    );
  }
  const generated = planGeneratedFiles(props.generatedFiles ?? [], source, options.permissions);
  const commands = Object.values(phasesOf(hooks))
    .flat()
    .map(({ command }) => command);
  const job = {
    label: scope.node.path,
    tree: { folder: source.folder, contentHash: source.contentHash },
    generated: generated.entries,
    inPlace: patterns('inPlace', props.inPlace),
    preserve: patterns('preserve', props.preserve),
    purge: patterns('purge', props.purge),
    releases: releasesOf(props),
    allowShrink: props.allowShrink ?? props.allowEmptySource ?? false,
    hooks,
    hidden: [...generated.hidden, ...commands.flatMap(tokensIn)],
  };

  // Its random id tells this construct in this state from every other that shares a destination.
  const owner = triggerResource(scope, 'owner', kind, {}).getStringAttribute('id');
  const isFleet = Boolean(props.targets || forEach);
  const listing = { files: source.listingReference, text: literals(source.texts) };
  const what = {
    content: source.contentHash,
    generated: generated.triggers,
    hooks: hookTriggers(hooks),
    preserve: listTrigger(job.preserve),
    purge: listTrigger(job.purge),
    releases: job.releases && {
      keep: `${job.releases.keep}`,
      shared: listTrigger(job.releases.shared) ?? '',
    },
  };
  const triggers = isFleet ? what : { ...what, ...listing };

  const cleanups = props.deleteOnDestroy ? new CleanupResources(scope, props) : undefined;
  const syncs: ITerraformDependable[] = [];
  let after: ITerraformDependable[] = [];
  for (const batch of batches) {
    after = batch.map(([name, target]) => {
      const host = name === undefined ? scope : new Construct(scope, `host-${name}`);
      const site: Site = {
        version: JOB_VERSION,
        target: settingsOf(target, stackFolderOf(scope)),
        destination,
        owner,
      };
      claimPaths({ scope: host, site, forEach, source, generated: generated.entries });
      return declareHostSync(host, { props, site, job, triggers, after, cleanups });
    });
    syncs.push(...after);
  }
  cleanups?.sweepAfter(syncs);

  const versions = Object.entries(generated.triggers).sort().flat();
  return {
    contentHash:
      versions.length === 0 ? source.contentHash : fingerprint([source.contentHash, ...versions].join('\0')),
    // A fleet lists its files once, and not for each host.
    finished: isFleet ? triggerResource(scope, 'files', kind, listing, { dependsOn: syncs }) : syncs[0]!,
  };
}

/** A command with a token may hold a secret, so only its hash is shown. */
function hookTriggers(all: Hooks): Record<string, string> {
  return Object.fromEntries(
    Object.entries(phasesOf(all)).flatMap(([phase, hooks]) =>
      hooks.map(({ command, paths }, index) => {
        const text = paths ? `${command} (on ${paths.join(', ')})` : command;
        return [`${phase} ${index + 1}`, hasTokens(text) ? fingerprint(text) : literal(text)];
      }),
    ),
  );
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
