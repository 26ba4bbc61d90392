import { ancestorsOf, Bytes, parentOf } from '../entry';
import { HookScript } from '../hook-script';
import { Claim } from '../host/claim';
import { Placed } from '../host/manifest';
import { isClosed, setPermissions, Stage } from '../host/stage';
import { groupBy } from '../lists';
import { count, log, someNames } from '../log';
import { SyncPlan } from '../plan';
import { commandsFor, forPaths, inAnyOrder, pathsOf, quote } from '../shell';
import { requireDistinctNames } from '../spelling';
import { Wanted } from '../transfer/content';
import { KeptFile } from '../transfer/copies';
import { upload } from '../transfer/upload';
import { Transport } from '../transport/transport';
import { ReleasePlan } from './plan-release';
import { writeReleaseList } from './release-list';
import { placeSeeds } from './shared';

/** How the entries of a new release come about. */
interface Recipe {
  /** Files that the live release lacks, and all links, since not every `cp` can make a hard link to one. */
  readonly uploaded: Wanted[];
  /** Files with the right content that cannot share an inode, as they need another mode or owner. */
  readonly copied: Placed[];
  /** The folders that differ from the live release's, or hold something that does. */
  readonly folders: Wanted[];
  /** The unchanged files and whole folders in those, which become hard links. */
  readonly linked: Wanted[];
}

/**
 * Leaves the planned release validated in `releases`, and its shared paths in `shared`. It writes to no other
 * release. Resolves to the bytes of content that were sent.
 */
export async function buildRelease(
  transport: Transport,
  claim: Claim,
  plan: SyncPlan,
  release: ReleasePlan,
): Promise<number> {
  const { session } = claim;
  const isNew = release.action === 'build';
  if (!isNew && release.seeds.length + plan.due.validate.length === 0) return 0;
  const stage = openStage(claim, release.live);
  if (plan.changes.create.some(({ path }) => !claim.manifest.entries.has(path)))
    requireDistinctNames(claim, plan.entries);
  const recipe = isNew
    ? recipeFor(claim, plan, release)
    : { uploaded: [], copied: [], folders: [], linked: [] };

  // Seeds travel in the same upload, in a folder whose name no source has.
  const seeds = release.seeds.map((seed) => ({ ...seed, path: `${stage.name}/${seed.path}` }));
  const sent = await upload(transport, claim, stage, plan.content, {
    files: [...recipe.uploaded, ...seeds.filter(({ kind }) => kind !== 'folder')],
    removed: [...plan.changes.clear, ...plan.changes.remove],
    unrecorded: plan.unrecorded,
    kept: () => keptFiles(claim, plan, release),
  });
  stage.complete([...recipe.folders, ...recipe.uploaded, ...seeds]);
  if (seeds.length > 0) sow(claim, stage, release.seeds);
  if (isNew) assemble(claim, stage, recipe, plan.entries.length);

  await validateRelease(
    claim,
    plan,
    isNew ? '"$stage/tree"' : `"$destination/releases/"${quote(release.id)}`,
  );
  if (isNew) {
    // Listed first, so that a release is never there without being ours.
    const { id, tree, files, passed, list } = release;
    writeReleaseList(claim, { ...list, releases: [...list.releases, { id, tree, files, passed }] });
    session.run(`install_release ${id}`);
  }
  session.run('close_stage');
  return sent;
}

/** The stage lies in the destination, while the session goes on working in the live release. */
function openStage(claim: Claim, live: Bytes | undefined): Stage {
  const { session, host } = claim;
  const stage = new Stage(claim, live ? '../..' : '.');
  if (host.missing === 0) session.run('cd "$destination"');
  stage.open();
  if (live) session.run(`cd ${quote(`./releases/${live}`)}`);
  return stage;
}

function recipeFor({ view, host }: Claim, { entries, changes }: SyncPlan, { foreign }: ReleasePlan): Recipe {
  const created = new Set(pathsOf(changes.create));
  const adjusted = new Map(changes.adjust.map((entry) => [entry.path, entry]));
  // Linux lets a user make hard links to their own files only.
  const isOthers = ({ path }: Wanted) => host.uid !== 0 && (view.at(path)?.uid ?? host.uid) !== host.uid;
  const uploaded: Wanted[] = [];
  const copied: Placed[] = [];
  for (const entry of entries) {
    const { path, kind } = entry;
    if (kind === 'folder') continue;
    if (kind === 'link' || created.has(path)) uploaded.push(entry);
    else if (adjusted.has(path) || isOthers(entry)) copied.push(adjusted.get(path) ?? entry);
  }

  const differing = new Set([...created, ...adjusted.keys(), ...pathsOf(uploaded), ...pathsOf(copied)]);
  const leaving = [...foreign, ...pathsOf(changes.clear), ...pathsOf(changes.remove)];
  for (const folder of ancestorsOf([...differing, ...leaving])) differing.add(folder);
  return {
    uploaded,
    copied,
    folders: entries.filter(({ path, kind }) => kind === 'folder' && differing.has(path)),
    linked: entries.filter(
      ({ path }) => !differing.has(path) && (!path.includes('/') || differing.has(parentOf(path))),
    ),
  };
}

/** Adds to the staged entries what the live release has already. */
function assemble({ session }: Claim, stage: Stage, recipe: Recipe, entryCount: number): void {
  const { uploaded, copied, folders, linked } = recipe;
  const links = [...groupBy(linked, ({ path }) => parentOf(path))].flatMap(([folder, entries]) =>
    commandsFor('cp -al', pathsOf(entries), '.', quote(`${stage.tree}/${folder}`)),
  );
  const newFiles = copied.length + uploaded.filter(({ kind }) => kind === 'file').length;
  session.run(
    forPaths(`copy_files . ${quote(stage.tree)}`, pathsOf(copied)) +
      setPermissions(copied, stage.tree) +
      inAnyOrder(links) +
      closeFolders(folders, stage.tree) +
      `seal_release ${entryCount} ${newFiles}`,
  );
}

/** Moves the seeds from the staged tree into the shared folder. */
function sow({ session }: Claim, stage: Stage, seeds: Wanted[]): void {
  const folder = `${stage.tree}/${stage.name}`;
  const shared = `${stage.folder}/../shared`;
  session.run(`${placeSeeds(seeds, folder)}${closeFolders(seeds, shared)}remove_tree ${quote(folder)}`);
  log(`Creating ${count(seeds.length, 'path')} in the shared folder: ${someNames(pathsOf(seeds))}`);
}

/** Read-only folders were kept open while they were filled. */
function closeFolders(entries: Placed[], root: Bytes): string {
  return setPermissions(entries.filter(isClosed).reverse(), root);
}

/** Hooks may write, so they get a real copy. It lies as deep as a release, so its shared links work. */
async function validateRelease({ session }: Claim, { due }: SyncPlan, folder: Bytes): Promise<void> {
  if (due.validate.length === 0) return;
  // A hook may change to the service's user. By now, everything in the stage has its final mode or is private.
  session.run(`cp -a ${folder} "$stage/copy"\nchmod go+x "$stage"`);
  await new HookScript(session, '"$stage/copy"').run('validate', due.validate);
}

function* keptFiles(
  { host }: Claim,
  { entries }: SyncPlan,
  { list, damaged }: ReleasePlan,
): Iterable<KeptFile> {
  for (const { id, superseded = [] } of list.releases) {
    const files = id === damaged ? entries.filter(({ kind }) => kind === 'file') : superseded;
    for (const { path, content } of files)
      yield { path: `${host.destination}/releases/${id}/${path}`, content };
  }
}
