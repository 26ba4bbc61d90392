import { Fn, TerraformStack, Token, ref } from 'cdktf';
import { Construct } from 'constructs';
import { reportAtSynth } from '../../findings/synth-checks';
import { writeFileAtomically } from '../../common/write-file';
import { sha256 } from '../../proxmox/file-names';
import { checkContent, checkSize } from '../../proxmox/snippets/content-rules';
import { appearsSecret } from '../../proxmox/snippets/formats';
import { Role } from '../../proxmox/snippets/source';
import { PlainLocal } from '../../cdktf/blocks';
import { literalAroundTokens } from '../../cdktf/escape';
import { resolveTokens } from '../../cdktf/hcl-output';
import { StackFiles } from '../../cdktf/stack-files';
import { chooseFileName, misuse, placeOnNodes } from './place-on-nodes';
import { renderSnippet } from './snippet-body';
import type { SnippetFileProps } from './snippet-file';

/** Builds what is inside a `SnippetFile`. */
export function uploadSnippet(scope: Construct, props: SnippetFileProps) {
  const role: Role = props.role ?? 'user-data';
  const { _sources: sources, _isMultipart: isMultipart } = props.content ?? {};
  if (!sources)
    throw misuse(scope, 'content must be a SnippetContent, such as SnippetContent.fromText(text).');
  const { fileMode = role === 'hook-script' ? '0755' : undefined } = props;
  if (fileMode !== undefined && !Token.isUnresolved(fileMode) && !/^0?[0-7]{3}$/.test(fileMode)) {
    throw misuse(scope, `fileMode must be octal, such as "0755", not "${fileMode}".`);
  }

  const { bytes, template, minimumSize } = renderSnippet(scope, sources, isMultipart, role);
  reportAtSynth(scope, () => [
    ...checkSize(minimumSize, role),
    ...sources.flatMap((source) => checkContent(source, role, (value) => resolveTokens(scope, value))),
  ]);

  const isSensitive = props.sensitive ?? sources.some((source) => appearsSecret(source.bytes.toString()));
  const guarded = (expression: string) => `\${${isSensitive ? `sensitive(${expression})` : expression}}`;
  const local = template === undefined ? undefined : new PlainLocal(scope, 'content', () => template).address;
  const contentHash = bytes
    ? sha256(bytes)
    : Fn.sha256(Token.asString(ref(local!, TerraformStack.of(scope))));
  // The hash of a known template around a weak password would give the password away.
  const guardedHash = guarded(bytes ? `"${contentHash}"` : `sha256(${local})`);

  const ending = role === 'hook-script' ? '.sh' : '.yaml';
  const fileName = chooseFileName(scope, props, { content: 'snippets', ending, contentHash });
  const sourceBlock = local ? 'source_raw' : 'source_file';
  const source = local ? { data: guarded(local) } : { path: stage(scope, bytes!), checksum: guardedHash };

  const placed = placeOnNodes(scope, props, {
    resourceType: 'proxmox_virtual_environment_file',
    content: 'snippets',
    sourceBlock,
    body: () => ({
      [sourceBlock]: { ...source, file_name: literalAroundTokens(fileName) },
      overwrite: props.overwrite ?? false,
      file_mode: fileMode,
      upload_mode: props.uploadMode,
    }),
  });
  return { ...placed, fileName, contentHash, guardedHash };
}

/** Bytes that a Terraform string would alter travel as a file in the stack folder. */
function stage(scope: Construct, bytes: Buffer): string {
  const name = `snippet-${sha256(scope.node.path).slice(0, 16)}`;
  return StackFiles.of(scope).add(name, (file) => writeFileAtomically(file, bytes));
}
