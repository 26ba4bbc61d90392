import { needsHeader, Role } from './part';

/** cloud-init's first lines and the MIME types that they stand for. A longer one precedes its own prefix. */
export const HEADERS = [
  ['#cloud-config-archive', 'text/cloud-config-archive'],
  ['#cloud-config-jsonp', 'text/cloud-config-jsonp'],
  ['#cloud-config', 'text/cloud-config'],
  ['#cloud-boothook', 'text/cloud-boothook'],
  ['#include-once', 'text/x-include-once-url'],
  ['#include', 'text/x-include-url'],
  ['#part-handler', 'text/part-handler'],
  ['#!', 'text/x-shellscript'],
  ['## template: jinja', 'text/jinja2'],
] as const;

export type MimeType = (typeof HEADERS)[number][1];

/** As cloud-init tells it: in any case, and after any white space. A byte order mark is not white space. */
export function mimeTypeOf(text: string): MimeType | undefined {
  const start = text.slice(Math.max(text.search(/[\S\ufeff]/), 0)).slice(0, 32);
  return HEADERS.find(([header]) => start.toLowerCase().startsWith(header))?.[1];
}

export function isCloudInitYaml(type: MimeType | undefined): boolean {
  return type?.startsWith('text/cloud-config') ?? false;
}

export function isJinja(text: string): boolean {
  return mimeTypeOf(text) === 'text/jinja2';
}

/** What a jinja template renders, which has a header of its own. */
export function jinjaBody(text: string): string {
  return text.replace(/^\s*.*\r?\n?/, '');
}

export function isMimeMessage(text: string): boolean {
  return /^(content-type|mime-version|from)\b/i.test(text) && /mime-version:/i.test(text.slice(0, 4096));
}

export function isGzip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

/** Ignition and Talos read YAML or JSON from the user-data slot, without a header. */
export function isOtherSystemsYaml(text: string): boolean {
  const isIgnition = /^\s*\{/.test(text) && /"ignition(Version)?"\s*:/.test(text);
  return (
    isIgnition || /^"?(version|apiVersion)"?: +["']?v1alpha1\b/m.test(text) || /^"?machine"?:/m.test(text)
  );
}

/** The scripts that cloudbase-init runs on Windows. */
export function isWindowsScript(text: string): boolean {
  return /^\s*(#ps1|rem cmd|<powershell>|<script>)/i.test(text);
}

const SECRET_SETTING =
  /(?<!lock_|no)(?:passw(?:or)?d|passphrase|(?<![a-z])(?:pass|pwd)|secret|token|psk|credential|(?:api|auth|access|private|activation|license)[_-]?key)s?(?:[_-]\w{1,20})?\\?["']?[ \t]*[:=]/i;
const OTHER_SECRETS = [
  /PRIVATE KEY|LS0tLS1CRUdJT|AGE-SECRET-KEY|\bchpasswd\b|passwordHash|PVEAPIToken/,
  /\b(?:tskey-|gh[opsu]_\w{20}|github_pat_|gl(?:pat|rt)-|hvs\.\w{20}|xox[abp]-)/,
  // On a command line, in SQL, and in files such as .netrc and redis.conf.
  /--[\w-]{0,20}(?:pass|password|token|secret|(?:auth|api|setup|join|access|license|enrollment)-?key)\b/i,
  /\b(?:bearer|password|requirepass|sshpass|identified by)["',]*\s/i,
  // Short options, whether the command is a line or a YAML list.
  /\b(?:docker|podman|nerdctl|buildah|skopeo|helm|oras|az|oc)\b.{0,40}?\blogin\b.{0,200}?[\s"',]-p/s,
  /\b(?:k3s|rke2)\b.{0,200}?[\s"',]-t\b|\bnetbird\b.{0,200}?[\s"',]-k\b|\bpro[\s"',-]+attach\b/s,
  // Whoever knows a webhook's URL can post to it.
  /:\/\/[^\s"']{0,200}?(?:hooks?\b|hc-ping\.com|api\.telegram\.org\/bot|[?&](?:key|sig|signature|code)=)/i,
  /\s(?:-u|--user)[ =]["']?[^\s:]{1,64}:\S|\bmysql\w*\b.{0,200} -p\S/,
  // A password hash, and a URL with a password.
  /\$(?:[156y]|2[aby])\$[\w./=]+\$|:\/\/[^\s/:@]+:[^\s/@]+@/,
];

/** Errs towards hiding, which costs only a readable plan. */
export function appearsSecret(text: string): boolean {
  return SECRET_SETTING.test(text) || OTHER_SECRETS.some((pattern) => pattern.test(text));
}

export function isReadAsYaml(text: string, role: Role): boolean {
  if (!needsHeader(role)) return role !== 'hook-script';
  if (isJinja(text)) return /^#cloud-config/im.test(text) && !jinjaBody(text).startsWith('#!');
  const type = mimeTypeOf(text);
  return type ? isCloudInitYaml(type) : isOtherSystemsYaml(text);
}
