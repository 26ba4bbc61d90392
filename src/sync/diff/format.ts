import { styleText } from 'node:util';
import { count } from '../log';
import { FileChange, FileState, HostDiff, NoDiff } from './host-diff';

type Style = Parameters<typeof styleText>[0];
type Paint = (style: Style, text: string) => string;

const ACTIONS: Record<FileChange['action'], { sign: string; style: Style; summary: string }> = {
  add: { sign: '+', style: 'green', summary: 'to add' },
  change: { sign: '~', style: 'yellow', summary: 'to change' },
  permissions: { sign: '~', style: 'yellow', summary: 'to change' },
  overwrite: { sign: '!', style: 'magenta', summary: 'to overwrite' },
  remove: { sign: '-', style: 'red', summary: 'to remove' },
};

const NO_DIFF: Record<NoDiff, string> = {
  sensitive: 'sensitive',
  private: 'private; --private shows it',
  binary: 'binary',
  large: 'too large to compare',
  unreadable: 'cannot be read on the host',
  unknown: 'content known after apply',
  limit: '',
};

const LINE_STYLES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan' };

export function formatHostDiff(diff: HostDiff, inColour: boolean): string {
  const paint: Paint = (style, text) => (inColour ? styleText(style, text, { validateStream: false }) : text);
  const { construct, key, host, destination, files, hooks, release, notes, reason } = diff;
  const name = key === undefined ? construct : `${construct}[${JSON.stringify(key)}]`;
  const uncompared = files.filter(({ noDiff }) => noDiff === 'limit').length;
  const hasDiffs = files.some((file) => file.diff !== undefined);
  const body = [
    ...files.flatMap((file) => formatFile(file, paint)),
    ...(hasDiffs && uncompared > 0 ? [`${count(uncompared, 'file')} not compared. Raise --max-files.`] : []),
    ...(release?.action === 'build' ? ['A new release would be built, and made current.'] : []),
    ...(release?.action === 'reuse' ? [`The kept release ${release.id} would be made current.`] : []),
    ...hooks.flatMap(({ phase, command }) =>
      linesOf(`${phase}: ${command}`).map((line) => paint('cyan', line)),
    ),
    ...notes,
    ...linesOf(reason ?? '').map((line) => paint(diff.status === 'failed' ? 'red' : 'yellow', line)),
    ...(reason === undefined ? [summarize(diff)] : []),
  ];
  const heading = host === undefined ? name : `${name}: ${destination} on ${host}`;
  return [paint('bold', printable(heading)), ...body.map((line) => `  ${line}`), ''].join('\n');
}

function formatFile(file: FileChange, paint: Paint): string[] {
  const { sign, style } = ACTIONS[file.action];
  const slash = (file.after ?? file.before)?.kind === 'folder' ? '/' : '';
  const remarks = remarksOn(file).join(', ');
  const paintLine = (line: string) => (LINE_STYLES[line[0]!] ? paint(LINE_STYLES[line[0]!]!, line) : line);
  return [
    paint(style, `${sign} ${file.path}${slash}`) + (remarks && ` (${remarks})`),
    ...linesOf(file.diff ?? '').map((line) => `    ${paintLine(line)}`),
  ];
}

function remarksOn({ before, after, onHost, noDiff }: FileChange): string[] {
  const differs = (label: string, part: keyof FileState) =>
    before?.[part] !== undefined && after?.[part] !== undefined && before[part] !== after[part]
      ? `${label}${before[part]} -> ${after[part]}`
      : '';
  const remarks = [
    onHost === 'edited' ? 'edited on the host' : '',
    onHost === 'foreign' ? 'not placed by this sync' : '',
    differs('', 'kind'),
    before?.kind === after?.kind ? differs('mode ', 'mode') : '',
    differs('owner ', 'uid'),
    differs('group ', 'gid'),
    differs('link to ', 'target') || (after?.target === undefined ? '' : `link to ${after.target}`),
    noDiff ? NO_DIFF[noDiff] : '',
  ];
  return remarks.filter(Boolean);
}

function summarize({ status, files }: HostDiff): string {
  if (status === 'unchanged') return 'No changes.';
  const labels = new Set(Object.values(ACTIONS).map(({ summary }) => summary));
  const numberOf = (label: string) => files.filter(({ action }) => ACTIONS[action].summary === label).length;
  return `${[...labels].map((label) => `${numberOf(label)} ${label}`).join(', ')}.`;
}

function linesOf(text: string): string[] {
  return text ? text.replace(/\n$/, '').split('\n').map(printable) : [];
}

/** A carriage return or a byte order mark becomes visible, and a file's escape sequences do not act on the terminal. */
function printable(line: string): string {
  return line.replace(/(?!\t)[\p{Cc}\ufeff]/gu, (character) =>
    character === '\r' ? '\\r' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
