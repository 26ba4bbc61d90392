import { ancestorsOf, Bytes, Entry, LINK_MODE } from '../entry';
import { setPermissions, Stage } from '../host/stage';
import { slices } from '../lists';
import { commandsFor, forPaths, inAnyOrder, pathsOf, quote } from '../shell';
import { Session } from '../transport/session';
import { Wanted } from './content';
import { Copy, totalSize } from './copies';
import { Batch } from './frames';
import { isMatch, Patch, Piece } from './patches';

// The commands with which the host builds files in the stage, and the check of what came of them.

/** Starting a program takes the host about as long as copying this many bytes. */
const BYTES_PER_PROGRAM = 1 << 20;
/** Several workers can write to a file that has more. */
const PIECES_PER_COMMAND = 40;
const HASHING_PROGRAMS = 4;

/** A tree of links to the originals. One `cp` follows them all, whatever the old and new names are. */
export function linksFor(copies: Copy[]): Batch<Entry> {
  const entries = copies.map(({ entry: { path }, original }): Entry => {
    const toWorkingFolder = `${'../'.repeat(path.split('/').length)}here/`;
    const content = original.startsWith('/') ? original : toWorkingFolder + original;
    return { path, kind: 'link', mode: LINK_MODE, size: 0, content };
  });
  return { folder: '"$work/links/tree"', entries, read() {} };
}

/** The bytes that were sent for each patch wait in the stage's folder `parts`, under the patch's number. */
export function piecingTogether(stage: Stage, patches: Patch[]): string {
  const commands: string[] = [];
  let work = 0;
  for (const [number, { entry, pieces, size }] of patches.entries()) {
    const input = size > 0 ? quote(`${stage.folder}/parts/${number}`) : '/dev/null';
    let taken = 0;
    for (const share of slices(pieces, PIECES_PER_COMMAND)) {
      const { offset } = share[0]!;
      const moves = offset > 0 ? [`move_to seek ${offset}`, `move_to skip ${taken}`] : [];
      const steps = [...moves, ...share.map(commandFor)].join('\n');
      commands.push(`{\n${steps}\n} 2>/dev/null <${input} 1<>${stage.path(entry)} || :\n`);
      for (const piece of share) if (!isMatch(piece)) taken += piece.length;
    }
    work += entry.size + pieces.length * BYTES_PER_PROGRAM;
  }
  return inAnyOrder(commands, work);
}

function commandFor(piece: Piece): string {
  if (!isMatch(piece)) return `take ${piece.length}`;
  const { oldPath, oldOffset, length, blockSize } = piece;
  const file = quote(`./${oldPath}`);
  if (!blockSize) return `print_range ${file} ${oldOffset} ${length}`;
  return `print_blocks ${file} ${blockSize} ${oldOffset / blockSize} ${Math.ceil(length / blockSize)}`;
}

/** Resolves to the files that do not have the right SHA-256 in the stage. */
export async function findSpoilt(session: Session, stage: Stage, files: Wanted[]): Promise<Wanted[]> {
  if (files.length === 0) return [];
  // The hashing programs disagree on how to print these names, so such files go by their numbers.
  const isOdd = ({ path }: Entry) => /[\n\r\\]/.test(path);
  const plain = pathsOf(files.filter((file) => !isOdd(file)));
  const commands = [
    ...[...slices(plain, Math.ceil(plain.length / HASHING_PROGRAMS))].flatMap((share) =>
      commandsFor(`print_hashes ${quote(stage.tree)}`, share),
    ),
    ...files.flatMap((file, number) => (isOdd(file) ? `print_hash_as ${number} ${stage.path(file)}\n` : [])),
  ];
  const lines = (await session.ask(inAnyOrder(commands, totalSize(files)))).split('\n');
  const hashes = new Map(lines.map((line) => [line.slice(66), line.slice(0, 64)]));
  return files.filter((file, number) => {
    const hash = hashes.get(isOdd(file) ? `${number}` : `./${file.path}`);
    return hash !== Buffer.from(file.content, 'base64').toString('hex');
  });
}

/** Gives files the date and mode that an archive would have. Owners and set-id bits follow with the others'. */
export function finishing(stage: Stage, files: Wanted[]): string {
  const plain = files.map(({ path, kind, mode, size, content }) => ({
    path,
    kind,
    mode: mode & 0o777,
    size,
    content,
  }));
  return forPaths(stage.touch, pathsOf(files), stage.tree) + setPermissions(plain, stage.tree);
}

export function foldersOf(files: Entry[]): Bytes[] {
  return [...ancestorsOf(pathsOf(files))];
}
