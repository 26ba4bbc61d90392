import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../common/errors';
import { checkedHostPath } from '../checks';
import { Bytes, toBytes } from '../entry';
import { Site } from '../job';
import { log } from '../log';
import { quote } from '../shell';
import { Session } from '../transport/session';
import { Transport, withSession } from '../transport/transport';
import { Manifest, serialize, Update } from './manifest';
import { HostView } from './view';

/** A session gives up its lock after this much silence, well before those who wait for it give up. */
const SILENCE_SECONDS = 300;
const LOCK_WAIT_SECONDS = 900;

/** The destination is not a folder that we can work in. */
export class UnusableDestination extends UserError {}

export interface Host {
  readonly uid: number;
  readonly gid: number;
  readonly groups: number[];

  /** The host's clock, in seconds. */
  readonly time: number;
  /** With links resolved. */
  readonly destination: Bytes;
  readonly stateFolder: Bytes;
  /** How many folders are missing, from the destination upwards. */
  readonly missing: number;
  readonly device: number;
  /** The mount points inside the destination, relative to it. */
  readonly mounts: Set<Bytes>;
}

/** One owner's hold on one destination: an open session, the manifest, and what is really there. */
export class Claim {
  private isStored: boolean;

  constructor(
    readonly session: Session,
    readonly host: Host,
    readonly manifest: Manifest,
    readonly view: HostView,
    /** The host's answer to `list_other_claims`. */
    readonly otherClaims: Bytes,
  ) {
    this.isStored = manifest.length > 0;
  }

  /** Updates the manifest here and on the host, where the update lands whole or not at all. */
  record(update: Update): void {
    const { manifest, session } = this;
    const touchesEntries = update.drop?.length || update.set?.length || update.pending?.length;
    if (touchesEntries)
      update = { ...update, facts: { ...update.facts, revision: randomBytes(8).toString('hex') } };
    manifest.apply(update);
    const live = manifest.entries.size + manifest.pending.size + manifest.owed.size + manifest.undo.size;
    const appends = this.isStored && manifest.length < 1.5 * live + 100;
    session.put('manifest', appends ? serialize(update) : manifest.snapshot());
    session.run(appends ? 'append_manifest' : 'install manifest');
    this.isStored = true;
  }

  /** Has the host note the signatures of our files, which must all equal the manifest's entries by now. */
  noteSignatures(pathsChanged: boolean): void {
    const { manifest, session } = this;
    if (pathsChanged || !this.view.isComplete) {
      const list = Array.from(manifest.entries.keys(), (path) => `./${path}\0`).join('');
      session.put('paths', Buffer.from(list, 'latin1'));
      session.run('install paths');
    }
    session.run(`write_seen ${quote(manifest.facts.revision ?? '')}`);
  }
}

/** Opens the site's claim in one round trip. To `write`, it waits for other sessions on the destination. */
export async function withClaim<T>(
  transport: Transport,
  site: Site,
  access: 'read' | 'write',
  use: (claim: Claim) => Promise<T>,
  /** Local work that can be done while the connection is set up. */
  meanwhile?: () => void,
): Promise<T> {
  const deadline = Date.now() + LOCK_WAIT_SECONDS * 1000;
  for (let tries = 0; ; tries++) {
    const done = await withSession(transport, async (session) => {
      const claim = await open(session, site, access, meanwhile);
      if (!claim) return undefined;
      try {
        const result = await use(claim);
        await session.ask('close_session');
        return { result };
      } catch (error) {
        await session.ask('close_session').catch(() => {});
        throw error;
      }
    });
    if (done) return done.result;
    const busy = `another sync to ${site.destination} on ${transport.name}`;
    if (Date.now() > deadline)
      throw new UserError(`Gave up after ${LOCK_WAIT_SECONDS} s of waiting for ${busy}.`);
    if (tries === 0) log(`Waiting for ${busy}.`);
    await sleep(Math.random() * Math.min(5000, 200 * 2 ** tries));
  }
}

async function open(session: Session, site: Site, access: 'read' | 'write', meanwhile?: () => void) {
  const { stateDirectory } = site.target;
  const args = [site.destination, stateDirectory ?? '', site.owner.replace(/\W/g, '')];
  try {
    args[0] = checkedHostPath('destination', site.destination);
    if (stateDirectory !== undefined) args[1] = checkedHostPath('stateDirectory', stateDirectory);
  } catch (error) {
    unusable(error);
  }
  const answers = {
    host: session.ask(`open_session ${args.map((arg) => quote(toBytes(arg))).join(' ')}`),
    lock: session.ask(access === 'write' ? `lock ${SILENCE_SECONDS}` : 'echo "$missing"'),
    others: session.ask('start_survey\nlist_other_claims'),
    mounts: session.ask('print_mounts'),
    manifest: session.askBytes('print_manifest "$claim"'),
    survey: session.ask('finish_survey'),
  };
  for (const answer of Object.values(answers)) answer.catch(() => {});
  meanwhile?.();

  const greeting = await answers.host.catch(unusable);
  const [uid, ids = '', time, gzip, destination = '', stateFolder = ''] = greeting.split('\n');
  const missing = (await answers.lock).trim();
  if (missing === 'busy') return undefined;
  session.compresses = gzip === 'gzip';
  const groups = ids.split(' ').map(Number);
  const host = {
    uid: Number(uid),
    gid: groups[0]!,
    groups,
    time: Number(time),
    missing: Number(missing),
  };

  const parsed = Manifest.parse(await answers.manifest);
  if (!parsed && access === 'write') {
    log('The manifest on the host is damaged, so it is rebuilt. Files that have left the source stay.');
  }
  const manifest = parsed ?? new Manifest();
  const view = await HostView.fromSurvey(session, manifest, await answers.survey, host.missing === 0);
  return new Claim(
    session,
    { ...host, destination, stateFolder, ...parseMounts(await answers.mounts, destination) },
    manifest,
    view,
    await answers.others,
  );
}

function unusable(error: unknown): never {
  throw error instanceof UserError ? new UnusableDestination(error.message) : error;
}

function parseMounts(answer: Bytes, destination: Bytes): Pick<Host, 'device' | 'mounts'> {
  const [signature = [], ...lines] = answer.split('\n').map((line) => line.split(' '));
  const mounts = lines
    .map(([, point = '']) => point.replace(/\\(\d{3})/g, (_, code) => String.fromCharCode(parseInt(code, 8))))
    .filter((point) => point.startsWith(`${destination}/`))
    .map((point) => point.slice(destination.length + 1));
  return { device: Number(signature[4]), mounts: new Set(mounts) };
}
