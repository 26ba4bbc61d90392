import { Bytes, Entry } from '../entry';

/** The hash and length of a piece of a large file. */
export type Chunk = [hash: string, length: number];

/** The mode and owner that a file had before any sync touched it. */
export type Original = [mode: number, uid: number, gid: number];

/** An entry that a construct has on a host. */
export interface Placed extends Entry {
  /** Only where a rule sets them, or a file keeps its original ones. */
  uid?: number;
  gid?: number;
  /** It was there before us with the same content, and this mode. */
  adopted?: number;
  /** Only where the file that was there had a stricter mode or another owner than we would give it. */
  original?: Original;
  chunks?: Chunk[];
  /** A rule gave its mode. Stored for folders, which claims may share. */
  readonly explicit?: boolean;
}

/** What a rollback returns a path to: what was there, and what the manifest said of it. */
export interface Undo {
  readonly path: Bytes;
  readonly was?: Placed;
  readonly record?: Placed;
  /** The folder in the claim's `rollback` that has the copy. Release 0.1.0 wrote none. */
  readonly copies?: string;
}

export interface Facts {
  label?: string;
  /** Of two overlapping claims, the higher one is the newer. */
  sequence: number;
  /** Changes with the entries, and ties them to the signatures that the host has noted. */
  revision?: string;
  /** How many folders we created, from the destination upwards. */
  createdParents: number;
  /** Fingerprints of the hooks that are not owed a run. */
  settledHooks: string[];
  driftToken?: string;
  /** The generated files that hold a secret. */
  sensitive?: Bytes[];
  /** The place resource of the latest sync, and of the latest that succeeded. */
  placeId?: string;
  arrivedAt?: string;
  /** The patterns of the latest sync that succeeded, for the drift probe. */
  purge?: string[];
  preserve?: string[];
  /** The source's files that `preserve` matches. They are not among the entries. */
  preserved?: Bytes[];
  /** The id of the release that the entries describe, or empty before the first one. Null once releases are off. */
  release?: string | null;
}

/** One step, applied in the order of these fields. */
export interface Update {
  /** Lists to empty. */
  readonly clear?: Array<'pending' | 'owed' | 'undo'>;
  readonly drop?: Bytes[];
  readonly set?: Placed[];
  /** The pending entries are all in place. */
  readonly confirm?: boolean;
  readonly pending?: Placed[];
  readonly owed?: Bytes[];
  readonly undo?: Undo[];
  readonly facts?: Partial<Facts>;
}
