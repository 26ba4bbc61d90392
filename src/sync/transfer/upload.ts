import { UserError } from '../../common/errors';
import { formatSize } from '../../common/format-size';
import { Entry } from '../entry';
import { Claim } from '../host/claim';
import { Stage } from '../host/stage';
import { count, log, someNames } from '../log';
import { forPaths, pathsOf, quote } from '../shell';
import { mayGoUnheard } from '../transport/session';
import { Transport } from '../transport/transport';
import { findSpoilt, finishing, foldersOf, linksFor, piecingTogether } from './assembly';
import { BlockSums } from './block-sums';
import { Content, Wanted } from './content';
import { Copy, findCopies, KeptFile, totalSize } from './copies';
import { Batch, Frame, Framer, isLarge } from './frames';
import { findPatches, Patch, readUnmatched } from './patches';
import { Streams } from './streams';

export interface UploadRequest {
  /** The files and links that the stage needs. */
  readonly files: Wanted[];
  /** What the sync is going to remove. New files are often made of it. */
  readonly removed: Entry[];
  /** All that the manifest is going to gain. Files that the host had before us need block sums too. */
  readonly unrecorded: Wanted[];
  /** Further files that the host can copy. */
  readonly kept?: () => Iterable<KeptFile>;
}

/** The three ways in which a file gets into the stage. */
interface Delivery {
  readonly whole: Wanted[];
  readonly patches: Patch[];
  readonly copies: Copy[];
}

/**
 * Brings files and links into the stage, before any later command of the claim's session runs.
 * What the host already has is copied there, and checked. Resolves to the bytes of content that were sent.
 */
export async function upload(
  transport: Transport,
  claim: Claim,
  stage: Stage,
  content: Content,
  request: UploadRequest,
): Promise<number> {
  const blockSums = new BlockSums(claim);
  const uploader = new Uploader(transport, claim, stage, content, blockSums);
  if (request.files.length > 0) await uploader.upload(request);
  await blockSums.addMissing(request.unrecorded, content);
  blockSums.store();
  return uploader.sent;
}

class Uploader {
  sent = 0;

  constructor(
    private readonly transport: Transport,
    private readonly claim: Claim,
    private readonly stage: Stage,
    private readonly content: Content,
    private readonly blockSums: BlockSums,
  ) {}

  async upload({ files, removed, kept }: UploadRequest): Promise<void> {
    const { claim, stage, content } = this;
    log(`Sending ${count(files.length, 'file')}, ${formatSize(totalSize(files))}.`);
    const copies = findCopies(claim, stage, files, kept);
    const distinct = without(files, copies);
    const patches = await findPatches(claim, this.blockSums, content, distinct, removed);
    const spoilt = await this.deliver({ whole: without(distinct, patches), patches, copies });
    if (spoilt.length > 0) await this.sendAgain(spoilt);
  }

  /** Someone has written to an old file since the host was surveyed, or it has rotted. */
  private async sendAgain(files: Wanted[]): Promise<void> {
    log(
      `The host could not build ${count(files.length, 'file')}, so all their bytes are sent: ${someNames(pathsOf(files))}`,
    );
    for (const file of files) this.content.requireIntact(file);
    this.claim.session.run(forPaths('rm -rf', pathsOf(files), this.stage.tree));
    const spoilt = await this.deliver({ whole: files, patches: [], copies: [] });
    if (spoilt.length === 0) return;
    throw new UserError(
      `The host wrote other bytes than it was sent, twice: ${someNames(pathsOf(spoilt))}. Check its disk and its "dd".`,
    );
  }

  /** Resolves to the files that came out wrong. */
  private async deliver(delivery: Delivery): Promise<Wanted[]> {
    const { stage } = this;
    const { session } = this.claim;
    const { whole, patches, copies } = delivery;
    const reusing = [...patches, ...copies].map(({ entry }) => entry);
    const assembled = [...whole.filter(isLarge), ...reusing];
    const size = totalSize(whole) + totalSize(patches);
    const framer = new Framer(stage.fileTime);
    const streams = new Streams(this.transport, session, framer, size);

    // GNU tar fails if another one creates a folder that it has just found missing.
    stage.addFolders(foldersOf(streams.areSeveral ? [...whole, ...reusing] : assembled));
    await streams.send(framer.frames(linksFor(copies), 'receive_links'));
    await streams.sendOverAll(this.framesOf(delivery, framer));
    this.sent += size;

    // A copy's original may be a patched file.
    session.run(piecingTogether(stage, patches));
    if (copies.length > 0) session.run(`copy_through_links ${quote(stage.folder)}`);
    const checking = mayGoUnheard(findSpoilt(session, stage, assembled));
    // The link is idle while the host builds and checks.
    await this.blockSums.addMissing(reusing, this.content);
    this.blockSums.store();
    const spoilt = await checking;
    const failed = new Set(spoilt);
    session.run(
      finishing(
        stage,
        assembled.filter((file) => !failed.has(file)),
      ),
    );
    return spoilt;
  }

  private *framesOf({ whole, patches }: Delivery, framer: Framer): Generator<Frame> {
    const { content, blockSums } = this;
    const stagePath = `${this.claim.host.destination}/${this.stage.name}`;
    const files: Batch<Wanted> = {
      folder: quote(`${stagePath}/tree`),
      entries: whole,
      read(entry, room, offset) {
        if (isLarge(entry)) content.readPart(entry, room, offset);
        else content.readInto(entry, room);
        blockSums.add(entry, room, offset);
      },
    };
    const parts: Batch<Entry & { patch: Patch }> = {
      folder: quote(`${stagePath}/parts`),
      entries: patches
        .map((patch, number) => ({
          path: `${number}`,
          kind: 'file' as const,
          mode: 0o600,
          size: patch.size,
          content: '',
          patch,
        }))
        .filter(({ size }) => size > 0),
      read: ({ patch }, room, offset) => readUnmatched(content, patch, room, offset),
    };
    yield* framer.frames(files);
    yield* framer.frames(parts);
  }
}

function without(files: Wanted[], taken: Array<{ entry: Wanted }>): Wanted[] {
  if (taken.length === 0) return files;
  const entries = new Set(taken.map(({ entry }) => entry));
  return files.filter((file) => !entries.has(file));
}
