/** Which file a guest has in which role. */
import { Role, SnippetPart } from '../snippets/part';
import { placeholder } from '../snippets/placeholders';
import { Use } from './attributes';
import { Cluster, ClusterFile } from './clusters';
import { PlacedFile } from './placed-files';
import { Resource } from './resource';
import { STAND_IN } from './unknowns';

export interface Slot {
  readonly role: Role;
  /** The guest's attribute. */
  readonly path: string;
  readonly volume: string;
  /** Absent unless the app places it. */
  readonly file?: ClusterFile;
}

const CLOUD_INIT_SLOT = /(?:^|\.)(user|vendor|network|meta)(?:_data_file_id$|=)/;

export function slotsOf(guest: Resource, uses: Use[], nodes: readonly string[], cluster: Cluster): Slot[] {
  return uses
    .filter(({ attribute }) => attribute.content[0] === 'snippets')
    .flatMap(({ attribute, path, value }) => {
      const isList = attribute.holds === 'cicustom';
      return (isList ? value.split(',') : [value]).flatMap((item) => {
        const kind = CLOUD_INIT_SLOT.exec(isList ? item.trim() : path)?.[1];
        if (isList && !kind) return [];
        const volume = isList ? item.slice(item.indexOf('=') + 1).trim() : item;
        const role = kind ? (`${kind}-data` as Role) : 'hook-script';
        return { role, path, volume, file: fileFor(guest, volume, nodes, cluster) };
      });
    });
}

/** Nodes may have different files under one volume id, so it gives none where it cannot tell which is meant. */
export function fileFor(
  guest: Resource,
  volume: string,
  nodes: readonly string[],
  cluster: Cluster,
): ClusterFile | undefined {
  const all = cluster.filesByVolume.get(volume) ?? [];
  const own = all.filter(
    ({ node, resource }) => nodes.includes(node) && resource.stack.name === guest.stack.name,
  );
  const files = own.length > 0 ? own : all;
  const isSame = (other: ClusterFile) =>
    other.declared ? other.declared === files[0]!.declared : other.resource.body === files[0]!.resource.body;
  return files.every(isSame) ? files[0] : undefined;
}

/** The parts of a snippet, as far as synth can see them. */
export function partsOf(file: ClusterFile): readonly SnippetPart[] {
  if (file.declared) return file.declared.flatMap(({ parts }) => parts);
  const part = rawPartOf(file);
  return part ? [part] : [];
}

/** The content of a provider's own file resource. */
export function rawPartOf({ resource: { stack }, data, path }: PlacedFile): SnippetPart | undefined {
  if (data === undefined) {
    const bytes = path ? stack.readFile(path) : undefined;
    return bytes && { bytes, values: [], origin: 'template' };
  }
  const values: string[] = [];
  const text = stack.text(data);
  const masked = text.replace(STAND_IN, (standIn) => placeholder(values.push(stack.show(standIn)) - 1));
  return { bytes: Buffer.from(masked), values, origin: 'template' };
}
