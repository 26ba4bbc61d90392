import * as fs from 'node:fs';
import * as path from 'node:path';
import { writeFiles } from '../../support/files';

/** The storage of a fresh installation, whose `local` takes no snippets. */
export const INSTALLED = [
  { storage: 'local', type: 'dir', content: 'backup,iso,vztmpl' },
  { storage: 'local-lvm', type: 'lvmthin', content: 'images,rootdir' },
];

export const PREPARED = [{ ...INSTALLED[0], content: 'backup,import,iso,snippets,vztmpl' }, INSTALLED[1]];

/**
 * A cluster that is a folder, shared by the test provider and the stand-in API. `storage.json` lists its
 * datastores, `nodes/NODE/DATASTORE/CONTENT/` holds its files, and `events` has a line for each change.
 */
export class Cluster {
  constructor(readonly folder: string) {
    this.storage = PREPARED;
    writeFiles(folder, { events: '' });
  }

  get storage(): any[] {
    return JSON.parse(fs.readFileSync(path.join(this.folder, 'storage.json'), 'utf8'));
  }

  set storage(datastores: any[]) {
    writeFiles(this.folder, { 'storage.json': JSON.stringify(datastores) });
  }

  pathOf(volume: string, node = 'pve'): string {
    return path.join(this.folder, 'nodes', node, volume.replace(':', '/'));
  }

  read(volume: string, node?: string): Buffer {
    return fs.readFileSync(this.pathOf(volume, node));
  }

  write(volume: string, content: string | Buffer, node?: string): void {
    writeFiles('/', { [this.pathOf(volume, node)]: content });
  }

  list(datastoreAndContent: string, node?: string): string[] {
    const folder = this.pathOf(datastoreAndContent, node);
    return fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? fs.readdirSync(folder) : [];
  }

  /** Makes deletions take four seconds, or switches a node off. */
  set(condition: 'slow-deletions' | `off-${string}`): void {
    writeFiles(this.folder, { [`conditions/${condition}`]: '' });
  }

  has(condition: string): boolean {
    return fs.existsSync(path.join(this.folder, 'conditions', condition));
  }

  record(event: string): void {
    fs.appendFileSync(path.join(this.folder, 'events'), `${event}\n`);
  }

  get events(): string[] {
    return fs.readFileSync(path.join(this.folder, 'events'), 'utf8').match(/.+/g) ?? [];
  }

  get vmEvents(): string[] {
    return this.events.filter((event) => event.includes(' vm '));
  }
}
