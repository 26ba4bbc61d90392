import * as fs from 'node:fs';
import { UserError } from '../common/errors';
import { readAt } from './disk';
import { Compression, compressionOf, COMPRESSIONS, suffixOf } from './file-name';

/** Enough for every signature here but those of an ISO image. */
export const HEAD_LENGTH = 512;

// Signatures are matched against the start of a file, read as Latin-1.
/* eslint-disable no-control-regex */
const PACKINGS = {
  // First, because a tar starts with a name, which may look like anything.
  tar: /^.{257}ustar[ \0]/s,
  zip: /^PK(?:\x03\x04|\x05\x06|\x07\x08)/,
  '7z': /^7z\xbc\xaf\x27\x1c/,
  rar: /^Rar!\x1a\x07/,
  gz: /^\x1f\x8b\x08/,
  xz: /^\xfd7zXZ\0/,
  zst: /^(?:\x28\xb5\x2f\xfd|[P-_]\x2a\x4d\x18)/,
  bz2: /^BZh[1-9]1AY&SY/,
  lz4: /^(?:\x04\x22\x4d\x18|\x02\x21\x4c\x18)/,
  lzo: /^\x89LZO\0/,
  lz: /^LZIP\x01/,
  lzma: /^\x5d\0\0.\0.{8}\0/s,
};
const DISK_FORMATS = {
  qcow2: /^QFI\xfb/,
  vmdk: /^(?:KDMV|COWD|# Disk DescriptorFile)/,
  vhdx: /^vhdxfile/,
  vdi: /^.{64}\x7f\x10\xda\xbe/s,
};
const DOCUMENT = /^(?:\xef\xbb\xbf)?\s*(?:<!doctype|<html|<\?xml|\{\s*")[^\0]*$/i;
/* eslint-enable no-control-regex */
const LFS_POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\//;

type Packing = keyof typeof PACKINGS;

const ARCHIVES: Packing[] = ['tar', 'zip', '7z', 'rar'];
/** Names that promise a disk, or that promise nothing, as that of `/download` or of a script. */
const DISK_SUFFIX = /^(?:raw|img|qcow2?|vmdk|vhdx?|vdi|iso|php|aspx?|cgi|\d*)$/;
/** Formats that are compressed by definition, and that their users want whole. */
const PACKAGE_SUFFIX = /^(?:t[gx]z|tbz2?|tzst|box|ova|apk|crate)$/;
/** Nor are these disks. A boot loader or a kernel unpacks them. */
const BOOT_FILE = /initrd|initramfs|vmlinuz/i;

export function packingOf(head: Buffer): Packing | undefined {
  return firstMatch(PACKINGS, head.toString('latin1'));
}

export function isPacked(file: string): boolean {
  return packingIn(file) !== undefined;
}

function packingIn(file: string): Packing | undefined {
  return packingOf(readAt(file, 0, HEAD_LENGTH));
}

/** The compression that a file's content shows, if it is one that can be undone. */
export function compressionIn(file: string): Compression | undefined {
  const packing = packingIn(file);
  return COMPRESSIONS.find((compression) => compression === packing);
}

/**
 * Refuses a file that is still packed although its name promises otherwise. It is not simply unpacked,
 * since the plan knew nothing of that, and some such files are meant to stay packed.
 */
export function refusePacked(file: string, name: string, isMember: boolean): void {
  const packing = packingIn(file);
  if (!packing) return;
  const suffix = suffixOf(name);
  const isArchive = ARCHIVES.includes(packing);
  if (isArchive ? !DISK_SUFFIX.test(suffix) : PACKAGE_SUFFIX.test(suffix) || BOOT_FILE.test(name)) return;

  let cure = `It cannot be unpacked here, so look for it as .${COMPRESSIONS.join(', .')}, .zip or .tar.`;
  if (compressionOf(`.${packing}`)) {
    cure = isMember
      ? `To unpack it, end extract with .${packing}.`
      : `To unpack it, set remoteFileName to a name such as "disk.raw.${packing}".`;
  } else if (!isMember && (packing === 'zip' || packing === 'tar')) {
    cure = "To take the disk from it, set extract to a pattern such as '*.raw'.";
  }
  throw new UserError(
    `"${name}" would be handed over as a disk, but it is ${isArchive ? 'an archive' : 'compressed'} ` +
      `(${packing}). ${cure} To hand it over as it is, set keepCompressed.`,
  );
}

/** Says how a file differs from what its name announces, as a sentence, or nothing if it does not. */
export function contradiction(file: string, name: string): string | undefined {
  const head = readAt(file, 0, HEAD_LENGTH).toString('latin1');
  const suffix = suffixOf(name);
  const advice = 'If it is the right file, give a checksum.';
  if (LFS_POINTER.test(head)) {
    return `"${name}" is a Git LFS pointer, not the file. Use the URL that the site's download button has.`;
  }
  if (DISK_SUFFIX.test(suffix) && DOCUMENT.test(head)) {
    return `"${name}" is a web page or a message, not a disk. ${advice}`;
  }
  const found = firstMatch(PACKINGS, head) ?? firstMatch(DISK_FORMATS, head);
  const announced = compressionOf(name) ?? suffix;
  if (hasFormat(file, announced, found)) return undefined;
  return `"${name}" is not a valid .${announced} file${found ? `: its content is ${found}` : ''}. ${advice}`;
}

/** True also for a suffix that says nothing exact, such as `img`. */
function hasFormat(file: string, suffix: string, found: string | undefined): boolean {
  const textAt = (position: number, length: number) => readAt(file, position, length).toString('latin1');
  switch (suffix) {
    case 'raw':
      return found === undefined;
    case 'iso':
      return ['CD001', 'BEA01'].includes(textAt(0x8001, 5));
    case 'vhd':
      return textAt(Math.max(fs.statSync(file).size - 512, 0), 9).includes('conectix');
    case 'vmdk':
      // The flat extent of a VMDK is a raw disk of whole sectors.
      return found ? found === 'vmdk' : fs.statSync(file).size % 512 === 0;
    case 'ova':
    case 'box':
      return found !== undefined && Object.hasOwn(PACKINGS, found);
    default:
      return found === suffix || !Object.hasOwn({ ...PACKINGS, ...DISK_FORMATS }, suffix);
  }
}

function firstMatch<Name extends string>(signatures: Record<Name, RegExp>, head: string): Name | undefined {
  return (Object.keys(signatures) as Name[]).find((name) => signatures[name].test(head));
}
