import fc from 'fast-check';
import { Manifest } from '../../src/sync/host/manifest';
import { predictLines, toLines } from '../../src/sync/host/manifest-lines';

const extras = fc.constantFrom(
  {},
  { uid: 0 },
  { uid: 33, gid: 33 },
  { adopted: 0 },
  { chunks: [['hash', 5]] },
);
const runs = fc.array(fc.tuple(fc.constantFrom(1, 2, 100, 300), extras), { maxLength: 4 });
const entriesOf = (someRuns) =>
  someRuns
    .flatMap(([count, values]) => Array(count).fill(values))
    .map((values, n) => ({ path: `f${n}`, kind: 'file', mode: 0o644, size: n, content: `${n}`, ...values }));

test('a manifest reads back as it was written, whichever of its lines were predicted', () => {
  const property = fc.property(fc.array(fc.tuple(runs, runs, fc.boolean()), { maxLength: 3 }), (history) => {
    const written = new Manifest();
    const parts = [written.snapshot()];
    for (const [set, pending, confirm] of history) {
      const update = { set: entriesOf(set), pending: entriesOf(pending), confirm };
      written.apply(update);
      parts.push(...toLines(update));
    }
    const known = predictLines([...written.entries.values()].map((entry) => ({ ...entry, uid: undefined })));
    for (const text of [`${Buffer.concat(parts)}`, `${written.snapshot()}`]) {
      const sent = text.replace(/^(\S{44}) .*/gm, (line, checksum) =>
        known.has(checksum) ? checksum : line,
      );
      const read = Manifest.parse(Buffer.from(sent), known);
      for (const list of ['entries', 'pending']) {
        expect(Object.fromEntries(read[list])).toEqual(Object.fromEntries(written[list]));
      }
    }
  });
  fc.assert(property, { seed: 2027, numRuns: 60 });
});
