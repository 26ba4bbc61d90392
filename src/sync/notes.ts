import * as fs from 'node:fs';
import * as path from 'node:path';
import { writeFileAtomically } from '../common/write-file';
import { parseJob, Site } from './job';

/** What the resources of one construct tell each other during an apply, in the stack folder. */
export class Notes {
  private readonly folder: string;

  constructor(cleanupId: string) {
    this.folder = path.join('.terraform/groundwork-places', cleanupId);
  }

  /** The places to empty, each with its note. */
  get left(): Array<{ site: Site; placeId: string; file: string }> {
    return this.files('.left').map((file) => ({
      site: parseJob(fs.readFileSync(file, 'utf8')),
      placeId: path.basename(file, '.left'),
      file,
    }));
  }

  /** The identities of the files that new places hold. */
  get inUse(): Set<string> {
    return new Set(this.files('.arrived').flatMap((file) => JSON.parse(fs.readFileSync(file, 'utf8'))));
  }

  leave(site: Site, placeId: string): void {
    writeFileAtomically(path.join(this.folder, `${placeId}.left`), JSON.stringify(site), 0o600);
    fs.rmSync(path.join(this.folder, `${placeId}.arrived`), { force: true });
  }

  arrive(placeId: string, identities: Iterable<string>): void {
    writeFileAtomically(path.join(this.folder, `${placeId}.arrived`), JSON.stringify([...identities]), 0o600);
  }

  clear(): void {
    fs.rmSync(this.folder, { recursive: true, force: true });
  }

  private files(extension: string): string[] {
    const names = fs.existsSync(this.folder) ? fs.readdirSync(this.folder) : [];
    return names.filter((name) => name.endsWith(extension)).map((name) => path.join(this.folder, name));
  }
}
