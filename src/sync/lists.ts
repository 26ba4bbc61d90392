export function* slices<T>(items: readonly T[], length: number): Generator<T[]> {
  for (let start = 0; start < items.length; start += length) yield items.slice(start, start + length);
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The lines of a large text, without a second copy of it. */
export function* linesOf(data: Buffer): Generator<Buffer> {
  for (let start = 0; start < data.length;) {
    const newline = data.indexOf(10, start);
    const end = newline < 0 ? data.length : newline;
    yield data.subarray(start, end);
    start = end + 1;
  }
}

/** Keeps work that follows a path upwards from growing with the depth of a tree. */
export function memoized<T>(compute: (key: string) => T): (key: string) => T {
  const results = new Map<string, T>();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key)!;
  };
}

/** As `Buffer.concat`, but each piece can be freed before the next is made. Memory that is never written costs nothing. */
export function joinBytes(first: Buffer, rest: Iterable<Buffer>): Buffer {
  let joined = first;
  let length = first.length;
  for (const piece of rest) {
    if (length + piece.length > joined.length) {
      const larger = Buffer.allocUnsafe(8 * (length + piece.length));
      joined.copy(larger, 0, 0, length);
      joined = larger;
    }
    length += piece.copy(joined, length);
  }
  return joined.subarray(0, length);
}
