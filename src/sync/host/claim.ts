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
import { Manifest, Update } from './manifest';
import { KnownLines, toLines } from './manifest-lines';
import { HostView } from './view';

/** A session gives up its lock after this much silence, well before those who wait for it give up. */
const SILENCE_SECONDS = 300;
const LOCK_WAIT_SECONDS = 900;
const PATHS_FOR_ONE_PROCESS = 2000;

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
  /** Only a first sync finds out. */
  readonly isEmpty: boolean;
  readonly device: number;
  /** The mount points inside the destination, relative to it. */
  readonly mounts: Set<Bytes>;
}

/** One owner's hold on one destination: an open session, the manifest, and what is really there. */
export class Claim {
  readonly view: HostView;
  private surveyed?: Promise<void>;

  constructor(
    readonly session: Session,
    readonly host: Host,
    readonly manifest: Manifest,
    /** The host's answer to `list_other_claims`. */
    readonly otherClaims: Bytes,
    private readonly survey: Promise<Bytes>,
  ) {
    this.view = new HostView(session, host.missing === 0 && !host.isEmpty);
  }

  /** The view is empty until then, so that the host's survey can run beside our own work. */
  finishSurvey(): Promise<void> {
    return (this.surveyed ??= this.survey.then((answer) => this.view.learnSurvey(this.manifest, answer)));
  }

  /** Updates the manifest here and on the host, where the update lands whole or not at all. */
  record(update: Update): void {
    const { manifest, session } = this;
    const touchesEntries = update.drop?.length || update.set?.length || update.pending?.length;
    if (touchesEntries)
      update = { ...update, facts: { ...update.facts, revision: randomBytes(8).toString('hex') } };
    manifest.apply(update);
    const lines = manifest.needsSnapshot ? undefined : toLines(update);
    // The first newline ends a line that was torn just before its own.
    if (lines?.length === 1) return session.put('$claim/manifest', Buffer.from(`\n${lines[0]}`), '>>');
    session.put('$work/manifest', lines ? Buffer.concat([Buffer.from('\n'), ...lines]) : manifest.snapshot());
    session.run(lines ? 'append_manifest' : 'install manifest');
  }

  /** Has the host note the signatures of our files, which must all equal the manifest's entries by now. */
  noteSignatures(pathsChanged: boolean): void {
    const { manifest, session } = this;
    if (pathsChanged || !this.view.isComplete) {
      const paths = Array.from(manifest.entries.keys(), (path) => `./${path}\0`);
      const half = paths.length > PATHS_FOR_ONE_PROCESS ? paths.length >> 1 : paths.length;
      session.put('$work/paths', Buffer.from(paths.slice(0, half).join(''), 'latin1'));
      session.put('$work/more-paths', Buffer.from(paths.slice(half).join(''), 'latin1'));
      session.run('install_paths');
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
  /** Called while the connection is set up. */
  predict?: () => KnownLines,
): Promise<T> {
  const deadline = Date.now() + LOCK_WAIT_SECONDS * 1000;
  for (let tries = 0; ; tries++) {
    const done = await withSession(transport, async (session) => {
      const claim = await open(session, site, access, predict);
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

async function open(session: Session, site: Site, access: 'read' | 'write', predict?: () => KnownLines) {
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
    groups: session.ask('id -G'),
    emptiness: session.ask('note_emptiness'),
    mounts: session.ask('print_mounts'),
  };
  const known = predict?.() ?? new Map();
  session.put('$work/known', Buffer.from([...known.keys(), '\n'].join('\n')));
  const [lines, survey] = [session.askBytes('print_unknown_lines'), session.ask('finish_survey')];

  const greeting = await answers.host.catch(unusable);
  const [uid, time, gzip, destination = '', stateFolder = ''] = greeting.split('\n');
  const missing = (await answers.lock).trim();
  if (missing === 'busy') return undefined;
  session.compresses = gzip === 'gzip';
  const groups = (await answers.groups).split(' ').map(Number);
  const host = {
    uid: Number(uid),
    gid: groups[0]!,
    groups,
    time: Number(time),
    missing: Number(missing),
    isEmpty: (await answers.emptiness) === 'empty\n',
  };

  const parsed = Manifest.parse(await lines, known);
  if (!parsed && access === 'write') {
    log('The manifest on the host is damaged, so it is rebuilt. Files that have left the source stay.');
  }
  const manifest = parsed ?? new Manifest();
  return new Claim(
    session,
    { ...host, destination, stateFolder, ...parseMounts(await answers.mounts, destination) },
    manifest,
    await answers.others,
    survey,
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
