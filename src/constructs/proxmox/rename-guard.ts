import { Aspects, TerraformResource, TerraformStack } from 'cdktf';
import { Construct, IConstruct } from 'constructs';
import { PlainMoves, PlainResource } from '../../cdktf/blocks';
import { literal } from '../../cdktf/escape';
import { resolveTokens } from '../../cdktf/hcl-output';
import { blocksOf, bodyOf } from '../../cdktf/nested-block';
import { stateOf } from '../../cdktf/state';
import { isGuest } from './guests';

/** The attributes in which another file replaces the guest, or makes cloud-init take it for a new one. */
const SLOTS = {
  initialization: ['user_data_file_id', 'vendor_data_file_id', 'network_data_file_id', 'meta_data_file_id'],
  disk: ['file_id'],
  cdrom: ['file_id'],
  operating_system: ['template_file_id'],
};

/** A guest that ignores a change in these keeps the name of a file that is gone, and cannot start. */
const READ_AT_EACH_START = ['initialization', 'cdrom'];

export interface DefaultNamedFile {
  readonly construct: Construct;
  /** With KEY in place of the key of `forEach`. */
  readonly fileName: string;
  /** Tokens and expressions, one of which is in any value that refers to the file. */
  readonly marks: readonly string[];
}

/**
 * Stops a plan in which a guest of `stack` would get this file under another name than before.
 *
 * A default name follows the construct's path, and a renamed construct has nothing in the state. The guest
 * has, so a resource that is named after the guest remembers the first name.
 */
export function guardAgainstRenaming(stack: TerraformStack, file: DefaultNamedFile): void {
  const files = stateOf(stack, 'proxmox-default-names', () => {
    const created = new Set<DefaultNamedFile>();
    Aspects.of(stack).add({ visit: (node) => void (isGuest(node) && guardGuest(node, created)) });
    return created;
  });
  files.add(file);
}

function guardGuest(guest: TerraformResource, files: Set<DefaultNamedFile>): void {
  for (const [slot, value] of slotsOf(guest)) {
    const resolved = String(resolveTokens(guest, value));
    for (const { construct, fileName, marks } of files) {
      // Resolving turns a reference to another stack into one to its outputs, so there only tokens tell.
      const text = TerraformStack.of(construct) === guest.cdktfStack ? resolved : String(value);
      if (marks.some((mark) => text.includes(mark))) rememberName(guest, slot, construct, fileName);
    }
  }
}

function slotsOf(guest: TerraformResource): Array<[slot: string, value: unknown]> {
  const body = bodyOf(guest);
  const ignored = blocksOf(body.lifecycle).flatMap((lifecycle) => lifecycle.ignore_changes);
  const isIgnored = (type: string, index: number, attribute: string) =>
    ['all', type, `${type}[${index}]`, `${type}[${index}].${attribute}`].some((path) =>
      ignored.includes(path),
    );
  return Object.entries(SLOTS).flatMap(([type, attributes]) =>
    blocksOf(body[type]).flatMap((block, index) =>
      attributes
        .filter((attribute) => block[attribute])
        .filter((attribute) => READ_AT_EACH_START.includes(type) || !isIgnored(type, index, attribute))
        .map((attribute): [string, unknown] => [`${type}${index}_${attribute}`, block[attribute]]),
    ),
  );
}

function rememberName(guest: TerraformResource, slot: string, construct: IConstruct, fileName: string): void {
  const idFor = (guestName: string) => `groundwork-file-name_${guestName}_${slot}`;
  const id = idFor(guest.friendlyUniqueId);
  if (guest.node.tryFindChild(id)) return;
  const message = [
    `${literal(guest.node.path)} has the file "\${self.input}", and ${literal(construct.node.path)} now has the ` +
      `default name "${fileName}". Another file would replace the guest, or repeat its first boot.`,
    `If the construct was renamed or moved, keep the guest with fileName: "\${self.input}".`,
    `If the guest is to have another file, confirm that with fileName: "${fileName}".`,
    ...(fileName.includes('-KEY.') ? ["Write the iterator's key in place of KEY."] : []),
  ];
  new PlainResource(guest, id, 'terraform_data', () => ({
    input: fileName,
    lifecycle: {
      ignore_changes: ['input'],
      postcondition: [{ condition: `\${self.input == "${fileName}"}`, error_message: message.join('\n') }],
    },
  })).overrideLogicalId(id);
  new PlainMoves(guest, `${id}_moves`, () =>
    formerNamesOf(guest).map((name) => ({
      from: `terraform_data.${idFor(name)}`,
      to: `terraform_data.${id}`,
    })),
  );
}

/** The names from which `moveTo`, `moveToId` or `moveFromId` bring the whole guest. Ask at synth. */
function formerNamesOf({
  cdktfStack: stack,
  terraformResourceType: type,
  friendlyUniqueId,
}: TerraformResource): string[] {
  const moves = stateOf<Array<{ from: string; to: string }>>(stack, 'proxmox-guest-moves', () =>
    stack.node
      .findAll()
      .filter(isGuest)
      .flatMap((each) => each.toTerraform().moved ?? []),
  );
  return moves
    .filter(({ to }) => to === `${type}.${friendlyUniqueId}`)
    .flatMap(({ from }) => /^\w+\.([\w-]+)$/.exec(from)?.[1] ?? []);
}
