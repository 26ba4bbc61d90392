import { cannotKnow, defineRule, finding, RuleFinding } from '../../common/finding';
import { Cluster, ClusterFile } from './clusters';
import { describe, Report } from './resource';
import { isKnown } from './unknowns';

const DUPLICATE = defineRule({
  id: 'datastore-duplicate-file',
  severity: 'error',
  summary:
    'Two resources place one volume id on one node or on shared storage, in one stack or in two. ' +
    "Each would overwrite or delete the other's file.",
});
const ONE_NAME_FOR_ALL = defineRule({
  id: 'datastore-fixed-name-for-each',
  severity: 'warning',
  summary: 'A file has one fixed name and place under a `for_each` whose keys only Terraform knows.',
});

export function checkDuplicates(cluster: Cluster, report: Report): void {
  for (const [volume, files] of cluster.filesByVolume) {
    if (!isKnown(volume)) continue;
    const isShared = cluster.datastores.get(files[0]!.datastore)?.shared;
    const firstByPlace = new Map<string, ClusterFile>();
    const firstByEndpoint = new Map<string, ClusterFile>();
    for (const file of files) {
      const { resource } = file;
      const place = isShared ? 'shared storage' : `node "${file.node}"`;
      if (!isKnown(place)) continue;
      if (resource.isRepeated && resource.body.for_each) report(resource, oneNameForAll(file, place));
      const endpointAndPlace = `${file.provider.endpoint} ${place}`;
      const twin = firstByEndpoint.get(endpointAndPlace);
      const other = twin ?? firstByPlace.get(place);
      if (!twin) firstByEndpoint.set(endpointAndPlace, file);
      const isCertain = twin !== undefined && !resource.isRepeated && !twin.resource.isRepeated;
      if (other) report(resource, duplicate(file, other, place, isCertain));
      else firstByPlace.set(place, file);
    }
  }
}

function oneNameForAll({ volume }: ClusterFile, place: string): RuleFinding {
  return finding(ONE_NAME_FOR_ALL, {
    subject: volume,
    message: `Every instance of for_each places "${volume}" on ${place}, so with two keys each would overwrite the other's file.`,
    remedy: "Put the iterator's key in the file's name.",
  });
}

function duplicate(file: ClusterFile, other: ClusterFile, place: string, isCertain: boolean): RuleFinding {
  const isOwn = other.resource.body === file.resource.body;
  const who = isOwn ? 'More than one of its instances places' : `${describe(other.resource)} also places`;
  const doubt = isCertain ? '' : ' Whether both exist, and in one cluster, is not known at synth.';
  return (isCertain ? finding : cannotKnow)(DUPLICATE, {
    subject: file.volume,
    message: `${who} "${file.volume}" on ${place}, and each would overwrite or delete the other's file.${doubt}`,
    remedy:
      'Give each its own file name, or keep one and refer to its id. Shared storage needs only one upload.',
  });
}
