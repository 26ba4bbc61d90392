import { IConstruct } from 'constructs';
import { blocksOf, Body, bodyOf } from '../../cdktf/nested-block';
import { StackConfig } from '../../cdktf/synthesized-stack';
import { defineRule, finding, RuleFinding } from '../../common/finding';
import { DISK_ORIGINS, isGuest, VM } from './guests';

const BLANK_DISK = defineRule({
  id: 'image-blank-disk',
  severity: 'error',
  summary:
    "The app reads an image's id for a disk, the id does not arrive, and a VM has a disk without an image. " +
    'That VM would start with a blank disk.',
});

/** How often the app has asked an image for its id, in each way. */
export interface IdRequests {
  fileId: number;
  diskImportFrom: number;
  diskFileId: number;
  attachTo: number;
}

/**
 * Finds an id that got lost on its way into a disk. Bindings drop a key that they do not know, and one of the
 * two disk properties is always unset, so neither mistake leaves a trace but the id's absence.
 */
export function checkBlankDisks(
  image: IConstruct,
  requests: IdRequests,
  nameExpression: string,
  config: StackConfig,
): RuleFinding[] {
  const forDisks = Math.max(requests.diskImportFrom, requests.diskFileId);
  if (forDisks + requests.fileId === 0) return [];
  const arrivals = JSON.stringify(config).split(nameExpression).length - 1;
  if (arrivals >= Math.max(forDisks + requests.attachTo, 1)) return [];

  // Once the id has arrived somewhere, a blank disk beside a filled one is more likely meant for data.
  const isSuspect = (vm: Body) => blocksOf(vm.disk).some(isBlank) && (arrivals === 0 || hasNothingToBoot(vm));
  return image.node.root.node
    .findAll()
    .filter(isGuest)
    .filter((guest) => guest.terraformResourceType === VM && isSuspect(bodyOf(guest)))
    .map(({ node }) =>
      finding(BLANK_DISK, {
        subject: node.path,
        message:
          `The app reads this image's id, but it does not reach a disk of ${node.path}, which would be blank. ` +
          'Generated bindings drop the key importFrom, which they call importFromAttribute, and only one of ' +
          'diskImportFrom and diskFileId is set for any image.',
        remedy: "Call image.attachTo(vm, 'scsi0'), with the disk's interface.",
      }),
    );
}

function isBlank(disk: Body): boolean {
  return ![...DISK_ORIGINS, 'path_in_datastore'].some((attribute) => disk[attribute]);
}

function hasNothingToBoot({ disk, clone }: Body): boolean {
  return blocksOf(disk).every(isBlank) && blocksOf(clone).length === 0;
}
