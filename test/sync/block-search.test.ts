import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { BlockSearch } from '../../src/sync/transfer/block-search';
import { Content, FileWindow } from '../../src/sync/transfer/content';
import { readUnmatched } from '../../src/sync/transfer/patches';
import { noise } from './support/trees';

const BLOCK = 2048;
const content = new Content('');
const entryOf = (bytes: Buffer): any => ({ size: bytes.length, bytes });

function summed(bytes: Buffer, path: string) {
  const sums = Int32Array.from({ length: Math.ceil(bytes.length / BLOCK) }, (_, block) =>
    crc32(bytes.subarray(block * BLOCK, (block + 1) * BLOCK)),
  );
  return { path, size: bytes.length, sums };
}

/** Checks that every match is true and in order, and returns how many bytes none covers. */
function unmatched(oldFiles: Buffer[], fresh: Buffer): number {
  const files = oldFiles.map((bytes, number) => summed(bytes, `${number}`));
  const window = new FileWindow(content, entryOf(fresh));
  let end = 0;
  let left = fresh.length;
  for (const match of new BlockSearch(BLOCK, files).matchesIn(window, fresh.length, files[0])) {
    const old = oldFiles[match.oldPath].subarray(match.oldOffset, match.oldOffset + match.length);
    expect(match.offset).toBeGreaterThanOrEqual(end);
    end = match.offset + match.length;
    expect(old.length).toBe(match.length);
    expect(old.equals(fresh.subarray(match.offset, end))).toBe(true);
    left -= match.length;
  }
  return left;
}

const spliced = (bytes: Buffer, at: number, removed: number, added: Buffer) =>
  Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]);

test('after any edits, every match is true, and each edit costs a few blocks', () => {
  const edit = fc.record({ share: fc.nat(1000), removed: fc.nat(9000), added: fc.nat(9000) });
  const sizes = fc.noBias(fc.integer({ min: 40_000, max: 2_500_000 }));
  const property = fc.property(sizes, fc.array(edit, { maxLength: 6 }), (size, edits) => {
    const old = noise(size);
    let fresh = old;
    let allowed = 0;
    for (const [number, { share, removed, added }] of edits.entries()) {
      fresh = spliced(fresh, Math.floor((fresh.length * share) / 1000), removed, noise(added, number + 1));
      allowed += added + 6 * BLOCK;
    }
    expect(unmatched([old], fresh)).toBeLessThanOrEqual(allowed);
  });
  fc.assert(property, { seed: 19, numRuns: 60 });
});

test('parts of several files are found in any order, even after megabytes of new bytes', () => {
  const [first, second] = [noise(300_001, 1), noise(500_003, 2)];
  const fresh = Buffer.concat([second.subarray(777), noise(3e6, 3), first]);
  expect(unmatched([first, second], fresh)).toBeLessThan(3e6 + BLOCK);
});

test.each([
  ['only padding', Buffer.alloc(2e6)],
  ['padding at the end', Buffer.concat([noise(1e5), Buffer.alloc(19e5)])],
  ['padding at the start', Buffer.concat([Buffer.alloc(19e5), noise(1e5)])],
])('an edit in a file with %s leaves the rest matched', (_, old) => {
  expect(unmatched([old], spliced(old, 1e6, 0, Buffer.from('edit')))).toBeLessThan(2 * BLOCK);
});

test('the bytes of a patch can be read in ranges of any size', () => {
  const bytes = noise(100);
  const pieces = [
    { offset: 0, length: 7 },
    { offset: 7, length: 50, oldPath: 'old', oldOffset: 0 },
    { offset: 57, length: 43 },
  ];
  const expected = Buffer.concat([bytes.subarray(0, 7), bytes.subarray(57)]);
  for (const length of [1, 5, 7, 8, 50]) {
    const result = Buffer.alloc(50);
    for (let skip = 0; skip < 50; skip += length) {
      readUnmatched(
        content,
        { entry: entryOf(bytes), pieces, size: 50 },
        result.subarray(skip, skip + length),
        skip,
      );
    }
    expect(result).toEqual(expected);
  }
});
