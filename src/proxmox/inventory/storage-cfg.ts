import { CONTENT_TYPES } from '../storage-types';
import { Datastore, datastoreFrom, datastoreIdProblem, malformed, parseFlag, splitList } from './datastore';

interface Section {
  readonly type: string;
  readonly id: string;
  readonly properties: Map<string, { value?: string; line: number }>;
}

const LOCAL_PATH = '/var/lib/vz';

/** What Proxmox uses in place of a `local` that is missing or is not that directory. */
const BUILT_IN_LOCAL = datastoreFrom({
  id: 'local',
  type: 'dir',
  content: CONTENT_TYPES.filter((content) => content !== 'import'),
});

/** Reads /etc/pve/storage.cfg. Lines that Proxmox would skip with a warning are refused. */
export function parseStorageCfg(text: string, file: string): Datastore[] {
  const sections = new Map(readSections(text, file).map((section) => [section.id, section]));
  if (sections.size === 0) return [];
  const datastores = [...sections.values()].map((section) => toDatastore(section, file));
  const local = sections.get('local');
  // A copy may have been cut down to the lines that matter here.
  const path = local?.properties.get('path')?.value ?? LOCAL_PATH;
  if (local?.type === 'dir' && path === LOCAL_PATH) return datastores;
  return [BUILT_IN_LOCAL, ...datastores.filter(({ id }) => id !== 'local')];
}

function readSections(text: string, file: string): Section[] {
  const sections: Section[] = [];
  let open: Section | undefined;
  let followsBlank = true;
  for (const [index, rawLine] of text.split(/\r\n?|\n/).entries()) {
    const line = index + 1;
    const content = rawLine.trim();
    if (content.startsWith('#')) continue;
    if (rawLine === '') open = undefined;
    const [, type, id] = /^([\w-]+):\s*(\S+)$/.exec(content) ?? [];
    if (type && id) {
      const problem = followsBlank ? datastoreIdProblem(id) : `"${content}" needs an empty line before it`;
      if (problem) throw malformed(file, line, problem);
      sections.push((open = { type: type.toLowerCase(), id, properties: new Map() }));
    } else if (content) {
      const [, key, value] = /^\s+([\w-]+)(?:\s+(.*))?$/.exec(rawLine.trimEnd()) ?? [];
      if (!open) throw malformed(file, line, 'expected the start of a section, such as "dir: local"');
      if (!key) throw malformed(file, line, 'expected an indented property, such as "content iso,backup"');
      if (!open.properties.has(key)) open.properties.set(key, { value, line });
    }
    followsBlank = !content;
  }
  return sections;
}

function toDatastore({ type, id, properties }: Section, file: string): Datastore {
  const list = (key: string) => {
    const { value = '', line } = properties.get(key) ?? {};
    if (!line) return undefined;
    if (/^[\w\s,;.-]+$/.test(value)) return splitList(value);
    throw malformed(file, line, `"${key}" takes a list of names, with no quotes and no comment after it`);
  };
  const flag = (key: string) => {
    const { value = '1', line } = properties.get(key) ?? {};
    if (!line) return undefined;
    const parsed = parseFlag(value);
    if (parsed === undefined) throw malformed(file, line, `"${key}" takes 0 or 1, not "${value}"`);
    return parsed;
  };
  return datastoreFrom({
    id,
    type,
    content: list('content'),
    nodes: list('nodes'),
    disabled: flag('disable'),
    shared: flag('shared'),
  });
}
