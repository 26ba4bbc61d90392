/** What a `.terraformignore` keeps out of the upload to a remote run. Its syntax is not gitignore's. */
import * as fs from 'node:fs';
import * as path from 'node:path';
import { defineRule, displayPath, finding, RuleFinding } from '../common/finding';
import { filesUnder } from './package-files';

const DROPS = defineRule({
  id: 'lock-terraformignore-drops',
  severity: 'error',
  summary: 'A `.terraformignore` keeps the lock file, the variables or staged files out of a remote run.',
});
const NO_EFFECT = defineRule({
  id: 'lock-terraformignore-misplaced',
  severity: 'warning',
  summary:
    'A `.terraformignore` has no effect: it is not at the root of what a remote run uploads, or Terraform cannot read its lines.',
});

const IGNORE_FILE = '.terraformignore';

export interface Upload {
  readonly stackFolder: string;
  readonly projectFolder: string;
  /** The folder that is uploaded: the stack's, or one above it. */
  readonly root: string;
  /** Files and folders in the stack's folder that the run needs, if they exist. */
  readonly needed: readonly string[];
}

interface Pattern {
  readonly text: string;
  readonly line: number;
  readonly negated: boolean;
  readonly matcher: RegExp;
}

export function checkTerraformignore(upload: Upload): RuleFinding[] {
  const { stackFolder, projectFolder, root } = upload;
  const folders = new Set([root, projectFolder, stackFolder]);
  for (let folder = stackFolder; folder.startsWith(projectFolder + path.sep); folder = path.dirname(folder)) {
    folders.add(folder);
  }
  return [...folders]
    .map((folder) => path.join(folder, IGNORE_FILE))
    .filter((file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile())
    .flatMap((file) => (path.dirname(file) === root ? dropped(file, upload) : misplaced(file, upload)));
}

function misplaced(file: string, { root, stackFolder }: Upload): RuleFinding {
  const uploaded = root === stackFolder ? "its stack's folder" : displayPath(root);
  return finding(NO_EFFECT, {
    location: { file },
    message: `This file has no effect: a remote run uploads ${uploaded}, and reads only the ${IGNORE_FILE} there.`,
    remedy:
      "Delete it or have it put there. If the workspace's working directory makes this folder the uploaded one, name it in `uploadRoot`.",
  });
}

function dropped(file: string, { stackFolder, root, needed }: Upload): RuleFinding[] {
  const content = fs.readFileSync(file, 'utf8');
  if (/\0|\r[^\r\n]/.test(content)) {
    const message = 'This file has no effect as it is saved: as UTF-16, or with lone carriage returns.';
    return [
      finding(NO_EFFECT, {
        location: { file },
        message,
        remedy: 'Save it as UTF-8, with LF or CRLF line endings.',
      }),
    ];
  }
  const patterns = parsePatterns(content);
  return needed.flatMap((name) => {
    const absolute = path.join(stackFolder, name);
    if (!fs.existsSync(absolute)) return [];
    const top = path.relative(root, absolute).replaceAll(path.sep, '/');
    const files = fs.statSync(absolute).isDirectory()
      ? filesUnder(absolute).map((below) => `${top}/${below}`)
      : [top];
    const lost = files.find((each) => excludedBy(patterns, each));
    if (!lost) return [];
    const { text, line } = excludedBy(patterns, lost)!;
    return finding(DROPS, {
      location: { file, line },
      subject: name,
      message: `"${text}" keeps ${lost} out of the upload, and the remote run needs it.`,
      remedy: `Remove the pattern, or add the last line: !/${top}${lost === top ? '' : '/'}`,
    });
  });
}

/** The last match decides. A folder's pattern cuts off all below it, unless a negation follows. */
function excludedBy(patterns: Pattern[], file: string): Pattern | undefined {
  const excluding = (name: string) => {
    const last = patterns.filter(({ matcher }) => matcher.test(name.normalize())).at(-1);
    return last?.negated ? undefined : last;
  };
  for (let end = file.indexOf('/'); end >= 0; end = file.indexOf('/', end + 1)) {
    const pattern = !excluding(file.slice(0, end)) && excluding(file.slice(0, end + 1));
    if (pattern && !patterns.some(({ negated, line }) => negated && line > pattern.line)) return pattern;
  }
  return excluding(file);
}

function parsePatterns(content: string): Pattern[] {
  return content.split('\n').flatMap((raw, index) => {
    // Not `trim`: to Terraform, a byte order mark is part of the first pattern.
    const text = raw.replace(/^[^\S\ufeff]+/, '').trimEnd();
    if (text === '' || text.startsWith('#')) return [];
    const negated = text.startsWith('!');
    const matcher = matcherOf(text.slice(Number(negated)).normalize());
    return matcher ? { text, line: index + 1, negated, matcher } : [];
  });
}

/** Terraform hands other signs, such as `[a-z]`, to its regular expressions, and skips what is invalid. */
function matcherOf(pattern: string): RegExp | undefined {
  const anchored = pattern.startsWith('/') ? pattern.slice(1) : `**/${pattern}`;
  const glob = pattern.endsWith('/') ? `${anchored}**` : anchored;
  const source = glob.replace(/\\.|\*\*\/?|[*?.$]/g, (sign, offset: number) => {
    if (sign.startsWith('**')) return offset + sign.length === glob.length ? '.*' : '(?:.*/)?';
    return { '*': '[^/]*', '?': '[^/]', '.': '\\.', $: '\\$' }[sign] ?? sign;
  });
  try {
    return new RegExp(`^${source}$`);
  } catch {
    return undefined;
  }
}
