import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../common/errors';
import { checkedHostPath } from '../checks';
import { Bytes, toBytes } from '../entry';
import { Site } from '../job';
import { log } from '../log';
import { quote } from '../shell';
import { Session } from '../transport/session';
import { Transport, withSession } from '../transport/transport';
import { Claim, Host } from './claim';
import { Manifest } from './manifest';
import { KnownLines } from './manifest-lines';

/** A session gives up its lock after this much silence, well before those who wait for it give up. */
const SILENCE_SECONDS = 300;
const LOCK_WAIT_SECONDS = 900;

/** The destination is not a folder that we can work in. */
export class UnusableDestination extends UserError {}

type Access = 'read' | 'write';

/** Opens the site's claim in one round trip. To `write`, it waits for other sessions on the destination. */
export async function withClaim<T>(
  transport: Transport,
  site: Site,
  access: Access,
  use: (claim: Claim) => Promise<T>,
  /** Spares the download of a large manifest. It is called while the connection is set up. */
  predict?: () => KnownLines,
): Promise<T> {
  const questions = firstQuestions(site, access, !predict);
  const deadline = Date.now() + LOCK_WAIT_SECONDS * 1000;
  for (let tries = 0; ; tries++) {
    const done = await withSession(transport, questions, async (session) => {
      const claim = await open(session, access, predict?.());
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

function firstQuestions({ destination, target, owner }: Site, access: Access, wantsAll: boolean): Bytes[] {
  const args = [destination, target.stateDirectory ?? '', owner.replace(/\W/g, '')];
  try {
    args[0] = checkedHostPath('destination', destination);
    if (target.stateDirectory !== undefined) args[1] = checkedHostPath('stateDirectory', args[1]!);
  } catch (error) {
    unusable(error);
  }
  return [
    `open_session ${args.map((arg) => quote(toBytes(arg))).join(' ')}`,
    access === 'write' ? `lock ${SILENCE_SECONDS}` : 'echo "$missing"',
    'start_survey\nlist_other_claims',
    'id -G\nnote_emptiness',
    'print_mounts',
    ...(wantsAll ? ['print_manifest "$claim"', 'finish_survey'] : []),
  ];
}

async function open(session: Session, access: Access, known?: KnownLines): Promise<Claim | undefined> {
  const answers = [...session.firstAnswers];
  if (known) {
    session.put('$work/known', Buffer.from([...known.keys(), '\n'].join('\n')));
    answers.push(session.askBytes('print_unknown_lines'), session.askBytes('finish_survey'));
  }
  const nextText = async () => (await answers.shift()!).toString('latin1');

  const [uid, time, gzip, destination = '', stateFolder = ''] = (await nextText().catch(unusable)).split(
    '\n',
  );
  const missing = (await nextText()).trim();
  if (missing === 'busy') return undefined;
  session.compresses = gzip === 'gzip';
  const otherClaims = await nextText();
  const [ids = '', emptiness] = (await nextText()).split('\n');
  const groups = ids.split(' ').map(Number);
  const host: Host = {
    uid: Number(uid),
    gid: groups[0]!,
    groups,
    time: Number(time),
    destination,
    stateFolder,
    missing: Number(missing),
    isEmpty: emptiness === 'empty',
    ...parseMounts(await nextText(), destination),
  };

  const manifest = Manifest.parse(await answers.shift()!, known);
  if (!manifest && access === 'write') {
    log('The manifest on the host is damaged, so it is rebuilt. Files that have left the source stay.');
  }
  return new Claim(session, host, manifest ?? new Manifest(), otherClaims, nextText);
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
