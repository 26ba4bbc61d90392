import { createHash } from 'node:crypto';

const MAX_LENGTH = 255;

/** Proxmox lists a file only if its name ends as its content type demands. */
const ENDINGS: Record<string, { pattern: RegExp; described: string }> = {
  iso: { pattern: /\.(iso|img)$/i, described: '.iso or .img' },
  vztmpl: {
    pattern: /\.tar(\.(gz|xz|zst|bz2))?$/i,
    described: '.tar, .tar.gz, .tar.xz, .tar.zst or .tar.bz2',
  },
  // A disk inside an appliance is named like `app.ova/disk.vmdk`.
  import: { pattern: /\.(qcow2|raw|vmdk|ova|ovf)$/, described: '.qcow2, .raw, .vmdk or .ova' },
};

/** The endings that `content` demands, in words, if `fileName` has none of them. */
export function missingEnding(content: string, fileName: string): string | undefined {
  const endings = ENDINGS[content];
  return endings && !endings.pattern.test(fileName) ? endings.described : undefined;
}

/** Proxmox renames other characters and hides dotfiles, and the provider gives the name to a shell unquoted. */
export function fileNameProblem(fileName: string): string | undefined {
  if (fileName.length > MAX_LENGTH) return `is longer than ${MAX_LENGTH} characters`;
  if (/^\w[\w.-]*$/.test(fileName)) return undefined;
  return 'must consist of letters, digits, "_", "." and "-", and cannot start with "." or "-"';
}

/**
 * A readable name that differs for each `owner`, and for each `version` if there is one. The owner's
 * digits are too few for `hasHash`.
 */
export function generatedFileName(owner: string, ending: string, version?: string): string {
  const readable = owner.replace(/[^\w.]+/g, '-').replace(/^\W+|-$/g, '');
  const parts = [readable.slice(0, 120), sha256(owner).slice(0, 6), version];
  return `${parts.filter(Boolean).join('-')}${ending}`;
}

/** How many digits of a content hash go into a name. */
export const NAME_HASH_LENGTH = 16;

/** Whether a name appears to change with the file's content. A date does not count. */
export function hasHash(fileName: string): boolean {
  const digitRuns = fileName.split(/[\W_]/).filter((word) => /^[\da-f]{8,}$/.test(word));
  return digitRuns.some((run) => run.length >= NAME_HASH_LENGTH || /[a-f]/.test(run));
}

export function sha256(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex');
}
