import { cannotKnow, defineRule, finding } from '../../common/finding';
import { PlacedFile } from './placed-files';
import { Cluster, Provider } from './clusters';
import { isKnown } from './configuration';
import { describe, Report } from './resource';

const DUPLICATE = defineRule({
  id: 'datastore-duplicate-file',
  severity: 'error',
  summary:
    'Two resources place one volume id on one node or on shared storage, in one stack or in two. ' +
    "Each would overwrite or delete the other's file.",
});

type File = PlacedFile & { provider: Provider };

export function checkDuplicates(cluster: Cluster, report: Report): void {
  for (const [volume, files] of cluster.filesByVolume) {
    if (!isKnown(volume)) continue;
    const isShared = cluster.datastores.get(files[0]!.datastore)?.shared;
    const firstByPlace = new Map<string, File>();
    const firstByEndpoint = new Map<string, File>();
    for (const file of files) {
      const place = isShared ? 'shared storage' : `node "${file.node}"`;
      if (!isKnown(place) || (!isKnown(file.node) && isRepeated(file))) continue;
      const endpointAndPlace = `${file.provider.endpoint} ${place}`;
      const isOwnTwin = Number(file.resource.body.count) > 1;
      const twin = isOwnTwin ? file : firstByEndpoint.get(endpointAndPlace);
      const other = twin ?? firstByPlace.get(place);
      if (!twin) firstByEndpoint.set(endpointAndPlace, file);
      if (!other) firstByPlace.set(place, file);
      else
        reportPair(file, other, place, twin !== undefined && !isRepeated(file) && !isRepeated(other), report);
    }
  }
}

/** Whether only Terraform knows how many of it there are, if any. */
function isRepeated({ resource: { body } }: File): boolean {
  return body.for_each !== undefined || typeof body.count === 'string';
}

function reportPair(file: File, other: File, place: string, isCertain: boolean, report: Report): void {
  const who = other === file ? 'Each of its instances places' : `${describe(other.resource)} also places`;
  const doubt = isCertain ? '' : ' Whether both exist, and in one cluster, is not known at synth.';
  report(
    file.resource,
    (isCertain ? finding : cannotKnow)(DUPLICATE, {
      subject: file.volume,
      message: `${who} "${file.volume}" on ${place}, and each would overwrite or delete the other's file.${doubt}`,
      remedy:
        'Give each its own file name, or keep one and refer to its id. Shared storage needs only one upload.',
    }),
  );
}
