import { setImmediate as nextTurn } from 'node:timers/promises';
import { ParallelRanges } from '../../src/download/parallel-ranges';
import { PartialFile } from '../../src/download/partial-file';
import { TransferError, TransientError } from '../../src/download/retry';
import { temporaryFolder } from '../support/files';
import { MIB } from './support/runner';
import { noise, sha256 } from './support/server';

const image = noise(12 * MIB + 5);
const digest = sha256(image);

/** Downloads from a server whose timing, chunks and faults follow from the seed. Returns the rounds it took. */
async function download(
  seed: number,
  { refusals, drops }: { refusals: number; drops: number },
): Promise<number> {
  const dice = noise(65_536, `${seed}`);
  let thrown = 0;
  const random = () => dice[thrown++ % dice.length] / 256;
  const delay = async (most: number) => {
    for (let turns = random() * most; turns > 0; turns--) await nextTurn();
  };
  const respond = (start: number, end: number): any => {
    let isDiscarded = false;
    const slowness = 1 + random() * 8;
    return {
      discard: () => (isDiscarded = true),
      async read(consume: (chunk: Buffer) => boolean) {
        for (let position = start; position < end;) {
          await delay(slowness);
          if (isDiscarded || random() < drops) throw new TransientError('closed');
          const chunk = image.subarray(position, Math.min(end, position + 1 + Math.floor(random() * MIB)));
          position += chunk.length;
          if (!consume(chunk)) return;
        }
      },
    };
  };
  const request = async (start: number, end: number) => {
    await delay(30);
    if (random() < refusals) throw new TransferError('refused');
    return respond(start, end);
  };

  const file = new PartialFile(temporaryFolder(), 'sha256', true);
  file.begin({ source: 'test', size: image.length }, true);
  let rounds = 0;
  for (; file.gaps.length > 0; rounds++) {
    const ranges = new ParallelRanges(file, { maxConnections: 1 + (seed % 8), request, onProgress() {} });
    await ranges.fill(respond(file.gaps[0].start, image.length)).catch((error) => {
      expect(error).toBeInstanceOf(TransientError);
    });
  }
  expect({ seed, digest: await file.digest().finally(() => file.close()) }).toEqual({ seed, digest });
  return rounds;
}

test('whichever requests are refused, the open responses finish the file', async () => {
  for (let seed = 0; seed < 32; seed++) {
    expect({ seed, rounds: await download(seed, { refusals: 0.5, drops: 0 }) }).toEqual({ seed, rounds: 1 });
  }
});

test('whichever connections drop, every byte ends up in its place', async () => {
  for (let seed = 0; seed < 16; seed++) await download(seed, { refusals: 0.2, drops: 0.2 });
});
