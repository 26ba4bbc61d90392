/** cloud-init lays user data over vendor data. It merges mappings, and takes any other value whole from the user data. */
import { defineRule, finding, RuleFinding } from '../../common/finding';
import { readDocument } from '../cloud-init/read-document';
import { memberOf, textOf, truthOf, YamlNode } from '../cloud-init/yaml-tree';
import { SnippetPart } from '../snippets/part';
import { ClusterFile } from './clusters';
import { Body, firstBlock, Resource } from './resource';
import { partsOf, Slot } from './slots';
import { isKnown } from './unknowns';

const LOGIN_LOST = defineRule({
  id: 'guest-vendor-login-lost',
  severity: 'error',
  summary:
    'Vendor data sets `users` or `ssh_authorized_keys`, and loses them to the user data that Proxmox generates. ' +
    'Those users and keys would not exist.',
});
const SETTING_LOST = defineRule({
  id: 'guest-vendor-setting-lost',
  severity: 'warning',
  summary:
    'Vendor data has a setting, such as `hostname`, or a list, such as `runcmd`, that the user data replaces.',
});

type Settings = Map<string, YamlNode>;

export function checkVendorData(vm: Resource, initialization: Body, slots: Slot[]): RuleFinding[] {
  const vendorFile = slots.find(({ role }) => role === 'vendor-data')?.file;
  if (!vendorFile) return [];
  const vendor = settingsOf(partsOf(vendorFile));
  const userSlot = slots.find(({ role }) => role === 'user-data');
  if (!userSlot) return lostToProxmox(vendor, vm, initialization);
  return userSlot.file ? lostLists(vendor, settingsOf(partsOf(userSlot.file))) : [];
}

/** For a CloudInitDisk, which has both kinds of data itself. */
export function checkDiskVendorData({ declared = [] }: ClusterFile): RuleFinding[] {
  const partsIn = (wanted: string) => declared.find(({ role }) => role === wanted)?.parts ?? [];
  if (partsIn('vendor-data').length === 0 || partsIn('user-data').length === 0) return [];
  return lostLists(settingsOf(partsIn('vendor-data')), settingsOf(partsIn('user-data')));
}

function settingsOf(parts: readonly SnippetPart[]): Settings {
  const settings: Settings = new Map();
  for (const part of parts) {
    const root = readDocument(part, 'user-data')?.root;
    for (const [key, { value }] of root?.kind === 'mapping' ? root.entries : []) {
      const first = settings.get(key);
      const isJoined = first?.kind === 'list' && value.kind === 'list';
      settings.set(key, isJoined ? { ...first, items: [...first.items, ...value.items] } : (first ?? value));
    }
  }
  return settings;
}

/** To override a single value is what user data is for. People expect lists to be joined, though. */
function lostLists(vendor: Settings, user: Settings): RuleFinding[] {
  const loses = (lost: YamlNode, winner?: YamlNode) => {
    if (lost.kind !== 'list' || winner?.kind !== 'list' || winner.items.length === 0) return false;
    const kept = new Set(winner.items.map(textOf).filter((text) => text !== undefined));
    return lost.items.some((item) => !kept.has(textOf(item)!));
  };
  return [...vendor]
    .filter(([key, value]) => !key.startsWith('merge_') && loses(value, user.get(key)))
    .map(([key]) =>
      finding(SETTING_LOST, {
        subject: key,
        message: `The vendor data's "${key}" has no effect, because the user data has that list too, and replaces it.`,
        remedy: 'Give both as user data, in a SnippetContent.multipart, which joins lists.',
      }),
    );
}

function lostToProxmox(vendor: Settings, vm: Resource, initialization: Body): RuleFinding[] {
  const { stack, body } = vm;
  const account = firstBlock(vm, initialization, 'user_account') ?? {};
  const username = stack.text(account.username);
  const name = stack.text(body.name);
  const domain = stack.text(firstBlock(vm, initialization, 'dns')?.domain);
  const fqdn = name.includes('.') || !domain ? name : `${name}.${domain}`;
  const differs = (key: string, generated: string) =>
    isKnown(generated) && (textOf(vendor.get(key)) ?? generated) !== generated;
  const hasMoreThan = (key: string, kept: string[]) => {
    const value = vendor.get(key);
    const items = value?.kind === 'list' ? value.items : [value];
    return items.some((item) => item && item.kind !== 'null' && !kept.includes(textOf(item)!));
  };
  const keys = stack.list(account.keys);
  const upgrade = stack.text(initialization.upgrade) || 'true';

  const findings: RuleFinding[] = [];
  const lose = (key: string, isLost: boolean, remedy: string, rule = SETTING_LOST) => {
    const message = `The vendor data's "${key}" has no effect, because the user data that Proxmox generates sets it too.`;
    if (isLost) findings.push(finding(rule, { subject: key, message, remedy }));
  };
  // Proxmox writes no `users` for root, which a variable or a clone's template may name.
  const mayBeRoot = !isKnown(username) || (!username && firstBlock(vm, body, 'clone') !== undefined);
  lose(
    'users',
    username !== 'root' && hasMoreThan('users', ['default']),
    'Give the file as user data, or set the one user in initialization.user_account.',
    mayBeRoot ? SETTING_LOST : LOGIN_LOST,
  );
  lose(
    'ssh_authorized_keys',
    keys.length > 0 && hasMoreThan('ssh_authorized_keys', keys),
    'List all keys in initialization.user_account.keys.',
    // Two values that only Terraform knows may be the same keys.
    keys.every(isKnown) ? LOGIN_LOST : SETTING_LOST,
  );
  const inAccount = 'Set it only in initialization.user_account.';
  lose(
    'user',
    username !== '' && (vendor.get('user')?.kind === 'mapping' || differs('user', username)),
    inAccount,
  );
  lose('password', Boolean(account.password) && differs('password', stack.text(account.password)), inAccount);
  lose('hostname', differs('hostname', name.split('.')[0]!), 'Give the VM that name.');
  lose('fqdn', differs('fqdn', fqdn), 'Give the VM that name, or set initialization.dns.domain.');
  const asUserData = 'Give the file as user data.';
  const hosts = vendor.get('manage_etc_hosts');
  lose('manage_etc_hosts', textOf(hosts) !== undefined && truthOf(hosts) !== true, asUserData);
  lose('chpasswd.expire', truthOf(memberOf(vendor.get('chpasswd'), 'expire')) === true, asUserData);
  lose('disable_root', username === 'root' && truthOf(vendor.get('disable_root')) === true, asUserData);
  lose(
    'package_upgrade',
    upgrade === 'true' && truthOf(vendor.get('package_upgrade')) === false,
    'Set initialization.upgrade to false.',
  );
  return findings;
}
