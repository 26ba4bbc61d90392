/** Checks a guest's snippets against the guest. */
import { defineRule, finding, RuleFinding } from '../../common/finding';
import { isObject } from '../../common/is-object';
import { hasHash } from '../file-names';
import { mimeTypeOf } from '../snippets/formats';
import { Role } from '../snippets/part';
import { ClusterFile } from './clusters';
import { at } from './reader';
import { referencesIn } from './references';
import { asList, Body, describe, firstBlock, kindOf, repeats, Resource } from './resource';
import { partsOf, Slot } from './slots';
import { isKnown } from './unknowns';
import { checkVendorData } from './vendor-data';

const WRONG_SLOT = defineRule({
  id: 'guest-wrong-slot',
  severity: 'error',
  summary:
    "A guest has a SnippetFile in another role than the file's own, such as network data as user data.",
});
const HOOK_NOT_EXECUTABLE = defineRule({
  id: 'guest-hook-not-executable',
  severity: 'error',
  summary: 'A hook script is uploaded without an executable mode, so Proxmox would refuse to attach it.',
});
const SETTING_IGNORED = defineRule({
  id: 'guest-setting-ignored',
  severity: 'warning',
  summary:
    'A VM has `user_account` beside custom user data, or `ip_config` beside network data. The file wins whole.',
});
const REPLACED_ON_EDIT = defineRule({
  id: 'guest-replaced-on-edit',
  severity: 'warning',
  summary: "A VM names a snippet by its resource's `id`, so each edit of the snippet replaces the VM.",
});
const TWO_DISKS = defineRule({
  id: 'guest-two-cloud-init-disks',
  severity: 'error',
  summary:
    'A VM has a CloudInitDisk and an `initialization` block, and the guest would read only one of them.',
});

export function checkGuestSnippets(guest: Resource, slots: Slot[], cdrom?: ClusterFile): RuleFinding[] {
  const ofFiles = slots.flatMap((slot) => checkRole(slot) ?? checkMode(slot) ?? []);
  const initialization =
    kindOf(guest.type) === 'vm' ? firstBlock(guest, guest.body, 'initialization') : undefined;
  if (!initialization) return ofFiles;
  return [
    ...ofFiles,
    ...checkIgnoredSettings(guest, initialization, slots),
    ...slots.flatMap((slot) => checkReplacement(guest, initialization, slot) ?? []),
    ...checkVendorData(guest, initialization, slots),
    ...(cdrom?.declared ? [twoDisks(cdrom)] : []),
  ];
}

function checkRole({ role, path, file }: Slot): RuleFinding | undefined {
  const declared = file?.content === 'snippets' ? file.declared?.[0]?.role : undefined;
  if (!declared || declared === role) return undefined;
  // User data is the default role, so there only the content shows what was meant.
  if (declared === 'user-data') {
    const types = partsOf(file!).map(({ bytes }) => mimeTypeOf(bytes.toString()));
    const mayBeHook = role === 'hook-script' && types.length === 1 && types[0] === 'text/x-shellscript';
    if (role === 'vendor-data' || mayBeHook || !types.some(Boolean)) return undefined;
  }
  return finding(WRONG_SLOT, {
    subject: path,
    message: `${path} takes ${inWords(role)}, and ${ownerOf(file!)} is ${inWords(declared)}.`,
    remedy: `Give the file as ${attributeFor(declared)}, or give it the role ${constantFor(role)}.`,
  });
}

function checkMode({ role, path, file }: Slot): RuleFinding | undefined {
  if (role !== 'hook-script' || !file || kindOf(file.resource.type) !== 'file') return undefined;
  const { stack, body } = file.resource;
  const mode = stack.text(body.file_mode);
  // A SnippetFile's mode for content with tokens is an expression, and executable only in this role.
  const isExecutable = isKnown(mode)
    ? (parseInt(mode, 8) & 0o111) !== 0
    : file.declared?.[0]?.role !== 'user-data';
  if (isExecutable) return undefined;
  const lacksRole = file.declared?.[0]?.role === 'user-data';
  return finding(HOOK_NOT_EXECUTABLE, {
    subject: path,
    message: `${path} names ${ownerOf(file)}, which is not executable.`,
    remedy: lacksRole
      ? `Give it the role ${constantFor(role)}.`
      : `Set its ${file.declared ? 'fileMode' : 'file_mode'} to "0755".`,
  });
}

function checkIgnoredSettings(guest: Resource, initialization: Body, slots: Slot[]): RuleFinding[] {
  const isSet = (block: string) =>
    guest.stack.blocks(initialization, block).some((each) => isObject(each) && Object.keys(each).length > 0);
  const ignored = (block: string, role: Role, remedy: string) =>
    slots.some((slot) => slot.role === role) && isSet(block)
      ? finding(SETTING_IGNORED, {
          subject: `initialization.${block}`,
          message: `initialization.${block} has no effect, because ${attributeFor(role)} replaces the ${inWords(role)} that Proxmox would generate.`,
          remedy,
        })
      : [];
  return [
    ignored(
      'user_account',
      'user-data',
      'Put the user and the keys into the user data, or give that file as vendor data.',
    ),
    ignored(
      'ip_config',
      'network-data',
      'Put the addresses into the network data, or remove one of the two.',
    ),
  ].flat();
}

function checkReplacement(
  guest: Resource,
  initialization: Body,
  { role, path, file }: Slot,
): RuleFinding | undefined {
  // A hash in the name asks for the replacement.
  if (!file || role === 'hook-script' || hasHash(file.fileName)) return undefined;
  const attribute = attributeFor(role);
  const ignored = guest.stack
    .blocks(guest.body, 'lifecycle')
    .flatMap((each) => asList((each as Body).ignore_changes));
  const covers = ['all', 'initialization', 'initialization0', `initialization0${attribute}`];
  if (ignored.some((entry) => covers.includes(String(entry).replace(/\W/g, '')))) return undefined;
  if (!usesComputedName(initialization[attribute], file.resource, guest.stack.config)) return undefined;
  return finding(REPLACED_ON_EDIT, {
    subject: path,
    message: `${path} is the id of ${describe(file.resource)}. An edit makes that id unknown in the plan, which replaces the VM.`,
    remedy:
      "Use a SnippetFile and its fileId. Or give the id as text, DATASTORE:snippets/NAME, and put the file in the VM's dependsOn.",
  });
}

/** Whether `json` reads what the provider computes for the file, directly or through locals. */
function usesComputedName(json: unknown, file: Resource, config: Body, seen = new Set<string>()): boolean {
  return referencesIn(json).some(([root, name = '', ...steps]) => {
    if (root === 'local') {
      const local = at(config, ['locals', name, ...steps]) ?? at(config, ['locals', name]);
      return !seen.has(name) && usesComputedName(local, file, config, seen.add(name));
    }
    const [attribute] = repeats(file.body) ? steps.slice(1) : steps;
    return root === file.type && name === file.name && (attribute === 'id' || attribute === 'file_name');
  });
}

function twoDisks(disk: ClusterFile): RuleFinding {
  return finding(TWO_DISKS, {
    message: `The VM has ${ownerOf(disk)} in its drive, and for its initialization block Proxmox adds a second cloud-init disk.`,
    remedy: 'Remove the block, and move its settings into userData and networkData.',
  });
}

/** The construct that the user wrote. */
function ownerOf({ resource, declared }: ClusterFile): string {
  return declared ? describe(resource).replace(/\/[^/]*$/, '') : describe(resource);
}

function inWords(role: Role): string {
  return role === 'hook-script' ? 'a hook script' : role.replace('-', ' ');
}

function attributeFor(role: Role): string {
  return `${role.replace('-', '_')}_file_id`;
}

function constantFor(role: Role): string {
  return `SnippetRole.${role.replace('-', '_').toUpperCase()}`;
}
