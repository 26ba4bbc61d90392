/** The candidate that `word` is most likely a slip for, if any is close. Case, `-` and `_` cost nothing. */
export function closestMatch(word: string, candidates: Iterable<string>): string | undefined {
  const typed = fold(word);
  let allowed = Math.min(3, Math.floor(typed.length / 3));
  let best: string | undefined;
  for (const candidate of candidates) {
    const distance = editDistance(typed, fold(candidate), allowed);
    if (distance <= allowed) [best, allowed] = [candidate, distance - 1];
  }
  return best;
}

/** ` Did you mean "x"?`, with its leading space, or nothing. For the end of a message. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const match = closestMatch(word, candidates);
  return match === undefined ? '' : ` Did you mean "${match}"?`;
}

function fold(word: string): string {
  return word.toLowerCase().replaceAll('-', '_');
}

/** Insertions, deletions, replacements and swaps of neighbours. Any result above `limit` means "too far". */
function editDistance(a: string, b: string, limit: number): number {
  if (Math.abs(a.length - b.length) > limit) return Infinity;
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  const left = a.slice(same);
  const right = b.slice(same);
  if (!left || !right) return left.length + right.length;
  const after = (inLeft: number, inRight: number) =>
    1 + editDistance(left.slice(inLeft), right.slice(inRight), limit - 1);
  const swapped = left[0] === right[1] && left[1] === right[0];
  return Math.min(after(1, 1), after(1, 0), after(0, 1), swapped ? after(2, 2) : Infinity);
}
