import { isUtf8 } from 'node:buffer';
import { structuredPatch } from 'diff';
import { ancestorsOf, Bytes } from '../entry';
import { Claim } from '../host/claim';
import { hidePreviousSecrets } from '../host/previous-secrets';
import { SyncJob } from '../job';
import { redact } from '../log';
import { SyncPlan } from '../plan';
import { quote } from '../shell';
import { isNamedLikeSecret } from '../source/secret-files';
import { Content } from '../transfer/content';
import { Comparison } from './file-changes';
import { hideCredentials } from './credentials';
import { NoDiff } from './host-diff';
import { isUnknown } from './jobs';

const LARGEST_FILE = 256 << 10;
/** The time of a comparison grows with the square of this. */
const MOST_CHANGED_LINES = 2000;

export interface ContentOptions {
  /** For each host. */
  readonly maxFiles: number;
  /** Also compares files that not every user of the host may read, or that are named like secrets, and shows credentials. */
  readonly private: boolean;
}

type Censor = (line: string) => string;

/** Gives each change of a file's content its `diff`, or the reason why it has none. */
export async function addTextDiffs(
  job: SyncJob,
  claim: Claim,
  { content, sensitive }: SyncPlan,
  comparisons: Comparison[],
  options: ContentOptions,
): Promise<void> {
  if (comparisons.length === 0) return;
  // A backup that someone has made by hand may hold the secret that this sync is going to replace.
  hidePreviousSecrets(claim, sensitive);
  const isAllClosed = await isDestinationClosed(claim);
  const unknown = new Set(job.generated.filter(({ text }) => isUnknown(text)).map(({ path }) => path));
  const whyNot = ({ path, found, wanted }: Comparison): NoDiff | undefined => {
    const files = [found, wanted].flatMap((entry) => (entry?.kind === 'file' ? [entry] : []));
    if (unknown.has(path)) return 'unknown';
    if (sensitive.has(path)) return 'sensitive';
    const isPrivate =
      files.some(({ mode }) => !(mode & 0o004)) || isInClosedFolder(path) || isNamedLikeSecret(path);
    if (isPrivate && !options.private) return 'private';
    return files.some(({ size }) => size > LARGEST_FILE) ? 'large' : undefined;
  };
  const folders = new Map(comparisons.map(({ path, wanted }) => [path, wanted]));
  const isInClosedFolder = (path: Bytes) =>
    isAllClosed ||
    [...ancestorsOf([path])].some((folder) =>
      [claim.view.at(folder), folders.get(folder)].some(
        (each) => each?.kind === 'folder' && !(each.mode & 0o001),
      ),
    );

  // What is about to be lost says more than a new file does.
  const inOrder = [
    ...comparisons.filter(({ found }) => found?.kind === 'file'),
    ...comparisons.filter(({ found, wanted }) => found?.kind !== 'file' && wanted?.kind === 'file'),
  ];
  const chosen: Comparison[] = [];
  for (const comparison of inOrder) {
    comparison.change.noDiff = whyNot(comparison) ?? (chosen.length < options.maxFiles ? undefined : 'limit');
    if (!comparison.change.noDiff) chosen.push(comparison);
  }
  const censor: Censor = options.private ? redact : (line) => hideCredentials(redact(line));
  await Promise.all(chosen.map((comparison) => compare(claim, content, comparison, censor)));
}

async function isDestinationClosed({ session, host }: Claim): Promise<boolean> {
  return host.missing === 0 && (await session.ask('find "$destination" -maxdepth 0 ! -perm -001')) !== '';
}

async function compare(
  claim: Claim,
  content: Content,
  { change, found, wanted }: Comparison,
  censor: Censor,
): Promise<void> {
  const before = found?.kind === 'file' ? await readOnHost(claim, found.path) : Buffer.alloc(0);
  const after = Buffer.alloc(wanted?.kind === 'file' ? wanted.size : 0);
  if (wanted?.kind === 'file') content.readInto(wanted, after);
  Object.assign(change, before ? unifiedDiff(before, after, censor) : { noDiff: 'unreadable' });
}

async function readOnHost({ session }: Claim, path: Bytes): Promise<Buffer | undefined> {
  const file = quote(`./${path}`);
  const answer = await session.askBytes(`[ ! -r ${file} ] || { echo; head -c ${LARGEST_FILE + 1} ${file}; }`);
  return answer.length > 0 ? answer.subarray(1) : undefined;
}

function unifiedDiff(before: Buffer, after: Buffer, censor: Censor): { diff: string } | { noDiff: NoDiff } {
  const versions = [before, after];
  if (versions.some((bytes) => bytes.length > LARGEST_FILE)) return { noDiff: 'large' };
  if (versions.some((bytes) => bytes.includes(0) || !isUtf8(bytes))) return { noDiff: 'binary' };
  if (versions.some((bytes) => bytes.includes('PRIVATE KEY-----'))) return { noDiff: 'sensitive' };
  const patch = structuredPatch('', '', before.toString(), after.toString(), undefined, undefined, {
    context: 3,
    maxEditLength: MOST_CHANGED_LINES,
  });
  if (!patch) return { noDiff: 'large' };
  // An empty range is named by the line before it.
  const range = (start: number, lines: number) => `${lines === 0 ? start - 1 : start},${lines}`;
  const lines = patch.hunks.flatMap((hunk) => [
    `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
    ...hunk.lines.map((line) => line[0] + censor(line.slice(1))),
  ]);
  return { diff: lines.map((line) => `${line}\n`).join('') };
}
