import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { UserError } from '../../common/errors';
import { checkedHostPath } from '../checks';
import { Bytes, toBytes } from '../entry';
import { Site } from '../job';
import { log } from '../log';
import { quote } from '../shell';
import { Questions } from '../transport/opening';
import { pulseDuring, SILENCE_SECONDS } from '../transport/pulse';
import { mayGoUnheard, Session } from '../transport/session';
import { Transport, withSession } from '../transport/transport';
import { Claim, Host } from './claim';
import { Manifest } from './manifest';
import { KnownLines, sumOfAllLines } from './manifest-lines';

/** Long enough for a session whose runner has gone to give up its lock. */
const LOCK_WAIT_SECONDS = 3 * SILENCE_SECONDS;

/** The destination is not a folder that we can work in. */
export class UnusableDestination extends UserError {}

/** What open.sh says of such a destination. Any other failure leaves open whether our files are there. */
const NEVER_USABLE = /is a link to nothing|is not a folder|leads to the root folder|must lie outside/;

/** They follow the first ones at once, unless the manifest's lines are predicted. */
const LAST_QUESTIONS = { manifest: 'print_packed "$claim/manifest"', survey: 'finish_survey' };

type Access = 'read' | 'write';

interface Preparation {
  /** Is called while the connection is set up, and may queue questions. The claim waits for its result. */
  readonly meanwhile?: (session: Session) => Promise<void>;
  /** Spares the download of a large manifest. */
  readonly predict?: () => KnownLines;
}

/** Opens the site's claim in one round trip. To `write`, it waits for other sessions on the destination. */
export async function withClaim<T>(
  transport: Transport,
  site: Site,
  access: Access,
  use: (claim: Claim) => Promise<T>,
  { meanwhile, predict }: Preparation = {},
): Promise<T> {
  const questions = { ...firstQuestions(site, access), ...(!predict && LAST_QUESTIONS) };
  const deadline = Date.now() + LOCK_WAIT_SECONDS * 1000;
  for (let tries = 0; ; tries++) {
    const done = await withSession(transport, questions, async (session) => {
      if (access === 'write') pulseDuring(session, transport, workFolderOf(session));
      const prepared = meanwhile && mayGoUnheard(meanwhile(session));
      const claim = await open(session, access, predict?.());
      if (!claim) return undefined;
      try {
        await prepared;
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

function firstQuestions({ destination, target, owner }: Site, access: Access): Questions {
  const args = [destination, target.stateDirectory ?? '', owner.replace(/\W/g, '')];
  try {
    args[0] = checkedHostPath('destination', destination);
    if (target.stateDirectory !== undefined) args[1] = checkedHostPath('stateDirectory', args[1]!);
  } catch (error) {
    unusable(error);
  }
  return {
    host: `open_session ${args.map((arg) => quote(toBytes(arg))).join(' ')} ${access}`,
    lock: access === 'write' ? `lock ${SILENCE_SECONDS}` : 'echo "$missing"',
    releases: 'resume_releases',
    others: 'start_survey\nlist_other_claims',
    groups: 'id -G',
    emptiness: 'note_emptiness',
    mounts: 'print_mounts',
  };
}

async function workFolderOf(session: Session): Promise<Bytes> {
  const greeting = await session.firstAnswers.host!;
  return greeting.toString('latin1').trimEnd().split('\n').at(-1)!;
}

function askForUnknownLines(session: Session, known: KnownLines) {
  session.put('$work/known', Buffer.from([...known.keys(), '\n'].join('\n')));
  return {
    manifest: session.askBytes('print_unknown_lines'),
    survey: session.askBytes(LAST_QUESTIONS.survey),
    // Last, so that it does not slow the survey, and arrives while the changes are planned.
    sum: session.askBytes('print_manifest_sum'),
  };
}

async function open(session: Session, access: Access, known?: KnownLines): Promise<Claim | undefined> {
  const answers: Session['firstAnswers'] = {
    ...session.firstAnswers,
    ...(known && askForUnknownLines(session, known)),
  };
  const text = async (name: string) => (await answers[name]!).toString('latin1');

  const greeting = await text('host').catch((error) => {
    if (NEVER_USABLE.test(error.message)) unusable(error);
    throw error;
  });
  const [uid, time, gzip, destination = '', stateFolder = ''] = greeting.split('\n');
  const missing = (await text('lock')).trim();
  if (missing === 'busy') return undefined;
  session.compresses = gzip === 'gzip';
  const groups = (await text('groups')).split(' ').map(Number);
  const host: Host = {
    uid: Number(uid),
    gid: groups[0]!,
    groups,
    time: Number(time),
    destination,
    stateFolder,
    missing: Number(missing),
    isEmpty: (await text('emptiness')) === 'empty\n',
    releases: await text('releases'),
    ...parseMounts(await text('mounts'), destination),
  };

  // The answers that are still to come would be empty.
  if (host.isEmpty) return new Claim(session, host, new Manifest(), await text('others'));

  const packed = await answers.manifest!;
  const lines = session.compresses && packed.length > 0 ? gunzipSync(packed) : packed;
  const parsed = Manifest.parse(lines, known);
  if (!parsed && access === 'write') {
    log('The manifest on the host is damaged, so it is rebuilt. Files that have left the source stay.');
  }
  const manifest = parsed ?? new Manifest();
  manifest.isDamaged = !parsed;
  const sum = known && sumOfAllLines(lines, known);
  return new Claim(session, host, manifest, await text('others'), {
    survey: () => text('survey'),
    isManifestIntact: async () => !sum || (await text('sum')).startsWith(sum),
  });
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
