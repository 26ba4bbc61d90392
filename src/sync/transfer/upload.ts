import { promisify } from 'node:util';
import { gzip, gzipSync } from 'node:zlib';
import { formatSize } from '../../common/format-size';
import { ancestorsOf } from '../entry';
import { Claim } from '../host/claim';
import { sameContent } from '../host/changes';
import { Stage } from '../host/stage';
import { count, log } from '../log';
import { pathsOf } from '../shell';
import { Session } from '../transport/session';
import { Transport } from '../transport/transport';
import { Content, Wanted } from './content';
import { Framer } from './frames';

const BYTES_PER_STREAM = 8 << 20;
const PROGRESS_INTERVAL_MS = 5000;
/** In bytes per millisecond on one stream. Above it, compressing takes longer than it saves. */
const FAST_LINK = 10_000;
/** A smaller frame may vanish into buffers, and says nothing of the link. */
const SSH_WINDOW = 2 << 20;

/**
 * Brings files and links into the stage, before any later command of the claim's session runs.
 * Resolves to the bytes of content that were sent.
 */
export async function upload(
  transport: Transport,
  claim: Claim,
  stage: Stage,
  content: Content,
  entries: Wanted[],
): Promise<number> {
  if (entries.length === 0) return 0;
  const { session, manifest, view, host } = claim;
  const total = entries.reduce((sum, { size }) => sum + size, 0);
  log(`Sending ${count(entries.length, 'file')}, ${formatSize(total)}.`);

  const framer = new Framer(content, stage, `${host.destination}/${stage.name}`, (path) => {
    const [record, found] = [manifest.entries.get(path), view.at(path)];
    return (record && found && sameContent(record, found) && record.chunks) || [];
  });
  const frames = framer.frames(entries);
  const mayCompress = transport.isRemote && session.compresses;
  let [sent, reportedAt, streams, isSlow] = [0, Date.now(), 1, true];
  const [helpers, pumps]: [Promise<void>[], Promise<void>[]] = [[], []];
  let finish = () => {};
  const allTaken = new Promise<void>((resolve) => (finish = resolve));
  let stageIsOpen: Promise<unknown> | undefined;

  // All streams take from the same frames, and one that fails ends them for all.
  const pump = async (stream: Session) => {
    for (const frame of frames) {
      sent += frame.size;
      if (streams < transport.streams && total - sent - framer.reused > streams * BYTES_PER_STREAM)
        addStreams();
      const packed: boolean = mayCompress && isSlow && compressesWell(frame.data);
      const payload: Buffer = packed
        ? await promisify(gzip)(frame.data, { level: 1, chunkSize: 1 << 20 })
        : frame.data;
      const startedAt = Date.now();
      await stream.feed(frame.command, packed ? 'gzip' : 'raw', payload);
      framer.recycle(frame);
      if (frame.data.length > SSH_WINDOW) isSlow = payload.length / (Date.now() - startedAt) < FAST_LINK;
      if (Date.now() - reportedAt < PROGRESS_INTERVAL_MS) continue;
      reportedAt = Date.now();
      log(`${formatSize(sent + framer.reused)} of ${formatSize(total)} done.`);
    }
  };

  const help = async () => {
    const stream = await transport.start();
    try {
      // A stream that is refused or late is not needed: the others do its share.
      const started = Promise.all([stream.started, stageIsOpen]).then(
        () => true,
        () => false,
      );
      if (!(await Promise.race([started, allTaken]))) return;
      const pumping = pump(stream);
      pumps.push(pumping);
      await pumping;
      await stream.ask();
    } finally {
      stream.end();
    }
  };

  const addStreams = () => {
    // GNU tar fails if another one creates a folder that it has just found missing.
    stage.addFolders([...ancestorsOf(pathsOf(entries))]);
    stageIsOpen = session.ask();
    for (; streams < transport.streams; streams++) helpers.push(help());
    // Their failures are reported below.
    for (const helper of helpers) helper.catch(() => {});
  };

  try {
    await pump(session);
  } finally {
    finish();
  }
  await Promise.all(pumps);
  // While the host unpacks the last frames, the caller can prepare its next steps.
  if (helpers.length > 0) session.holdUntil(Promise.all(helpers));
  framer.assemble(session);
  return sent;
}

function compressesWell(data: Buffer): boolean {
  if (data.length < 16384) return false;
  const step = Math.floor(data.length / 8);
  const sample = Buffer.concat(
    Array.from({ length: 8 }, (_, index) => data.subarray(index * step).subarray(0, 2048)),
  );
  return gzipSync(sample, { level: 1 }).length < 0.85 * sample.length;
}
