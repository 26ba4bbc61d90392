import { formatSize } from '../common/format-size';
import { activate } from './activate';
import { Bytes, Entry, isRuledFolder } from './entry';
import { dueHooks, shareChangedPaths } from './hooks';
import { changedPaths, Changes, planChanges, sameContent } from './host/changes';
import { Claim } from './host/claim';
import { Placed } from './host/manifest';
import { readOtherClaims } from './host/other-claims';
import { Placement } from './host/place';
import { examine, learnRuledOwners, settleInterruptedSync } from './host/reconcile';
import { FORGET_UNDO, prepareUndo } from './host/rollback';
import { Stage } from './host/stage';
import { validate } from './host/validate';
import { SyncJob } from './job';
import { Notes } from './notes';
import { retireEmptyClaims, sortLeftovers, takeOver } from './ownership';
import { Patterns } from './patterns';
import { pathsOf } from './shell';
import { Content, Wanted } from './transfer/content';
import { upload } from './transfer/upload';
import { Transport } from './transport/transport';
import { recognize } from './wanted';

/** Brings the claim's destination in line with `wanted`, whose owners are resolved. Resolves to a summary for the log. */
export async function converge(job: SyncJob, transport: Transport, claim: Claim, wanted: Map<Bytes, Wanted>) {
  const { session, manifest, view, host } = claim;
  const [entries, content] = [[...wanted.values()], new Content(job.tree.folder)];

  const { open, leftovers } = await narrowDown(claim, wanted, entries);
  const [others] = await Promise.all([readOtherClaims(claim), examine(claim, open)]);
  settleInterruptedSync(claim);
  await learnRuledOwners(claim, open);
  recognize(claim, open, others, content);
  const { unwanted, lost } = sortLeftovers(claim, leftovers, others);
  const changes = await planChanges(view, { wanted: open, unwanted, records: manifest.entries, login: host });
  const summary = summarize(claim, changes);

  const hasHooks = job.hooks.validate.length + job.hooks.onChange.length + job.hooks.healthCheck.length > 0;
  const changed = hasHooks ? changedPaths(changes) : [];
  const owed = [...new Set([...manifest.owed, ...changed])];
  const due = dueHooks(job.hooks, manifest.facts.settledHooks, owed, entries);
  if (hasHooks) shareChangedPaths(session, owed);

  // Nothing live changes until everything has arrived and passed its validation.
  const stage = new Stage(claim);
  if (host.missing > 0)
    claim.record({ facts: { createdParents: Math.max(host.missing, manifest.facts.createdParents) } });
  if (changes.create.length > 0 || host.missing > 0) stage.open();
  const sent = await upload(
    transport,
    claim,
    stage,
    content,
    changes.create.filter(({ kind }) => kind !== 'folder'),
  );
  stage.complete(changes.create);
  await validate(claim, due.validate, entries, changes, stage);

  const placement = new Placement(claim, view, changes, new Patterns(job.inPlace));
  placement.check();
  await placement.saveForeignContent();
  const undo = job.hooks.healthCheck.length > 0 ? await prepareUndo(claim, changes) : [];

  // Recorded before it is done, so that the next sync can finish it from any point.
  const pending = open.filter((entry) => !sameRecord(entry, manifest.entries.get(entry.path)));
  const pathsChanged =
    unwanted.length + lost.length > 0 || pending.some(({ path }) => !manifest.entries.has(path));
  const [sequence, placeId] = [takeOver(claim, wanted, others), job.cleanup?.placeId ?? ''];
  const facts = {
    label: job.label,
    sequence,
    settledHooks: due.settled,
    placeId,
  };
  await claim.checkOmittedLines();
  claim.record({ drop: lost, pending, owed: changed, undo, facts });
  session.run(`write_head ${sequence}`);
  placement.goLive(stage);
  claim.record({ drop: pathsOf(unwanted), confirm: true });
  claim.noteSignatures(pathsChanged);

  await activate(job, claim, due, entries);
  retireEmptyClaims(claim, others);
  if (job.cleanup && manifest.facts.arrivedAt !== placeId) {
    new Notes(job.cleanup.cleanupId).arrive(placeId, (await view.identify(pathsOf(entries))).values());
  }
  const hadUndo = manifest.undo.size > 0;
  claim.record({
    clear: ['owed', 'undo'],
    facts: { settledHooks: due.all, driftToken: job.driftToken ?? '', arrivedAt: placeId },
  });
  if (hadUndo) session.run(FORGET_UNDO);
  return `${summary}, ${formatSize(sent)} sent`;
}

/** Most entries of most syncs are as recorded, here and on the host, and need no further thought. */
async function narrowDown(claim: Claim, wanted: Map<Bytes, Wanted>, all: Wanted[]) {
  const { entries, pending } = claim.manifest;
  const news = new Set<Wanted>();
  let recorded = 0;
  for (const entry of all) {
    const record = entries.get(entry.path);
    if (record) recorded++;
    // An adopted folder's mode also depends on who else shares it.
    const isAdoptedFolder = entry.kind === 'folder' && record?.adopted !== undefined;
    if (!record || isAdoptedFolder || !asksTheSame(entry, record)) news.add(entry);
  }
  const candidates = [...(recorded < entries.size ? entries.keys() : []), ...pending.keys()];
  const leftovers = new Set(candidates.filter((path) => !wanted.has(path)));
  await claim.finishSurvey();
  const { suspects } = claim.view;
  // The usual case, which needs no second pass.
  if (suspects?.size === 0) return { open: [...news], leftovers };
  return { open: all.filter((entry) => !suspects || news.has(entry) || suspects.has(entry.path)), leftovers };
}

function asksTheSame(entry: Placed, record: Placed): boolean {
  return (
    sameContent(entry, record) &&
    entry.mode === record.mode &&
    entry.uid === record.uid &&
    entry.gid === record.gid &&
    isRuledFolder(entry) === isRuledFolder(record)
  );
}

function sameRecord(entry: Placed, record: Placed | undefined): boolean {
  if (!record) return false;
  return asksTheSame(entry, record) && entry.adopted === record.adopted && entry.chunks === record.chunks;
}

function summarize({ view }: Claim, { create, adjust, clear, remove }: Changes): string {
  const files = (entries: Entry[]) => entries.filter(({ kind }) => kind !== 'folder');
  const added = files(create).filter(({ path }) => (view.at(path)?.kind ?? 'folder') === 'folder').length;
  const changed = files(create).length - added + adjust.length;
  return `${added} added, ${changed} changed, ${files([...clear, ...remove]).length} removed`;
}
