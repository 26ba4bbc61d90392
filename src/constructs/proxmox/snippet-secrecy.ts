import { Construct } from 'constructs';
import { PlainLocal } from '../../cdktf/blocks';
import { unmarked } from '../../cdktf/escape';
import { cannotKnow, defineRule, finding } from '../../common/finding';
import { reportAtSynth } from '../../findings/synth-checks';
import { WITHOUT_SNIPPETS } from '../../proxmox/snippet-alternative';
import { DatastoreFileProps } from './datastore-file-props';
import { Condition } from './datastore-preconditions';
import { ProxmoxWiring } from './proxmox-wiring';

const STREAMED_SECRET = defineRule({
  id: 'snippet-streamed-secret',
  severity: 'error',
  summary:
    'A snippet that holds a secret has `uploadMode: STREAM`. If the write fails on the node, the provider ' +
    'prints the whole snippet.',
});

const FOR_SUDO_USERS =
  "Give that user the datastore's snippets folder on each node, as with `chown USER /var/lib/vz/snippets`, and " +
  `set uploadMode to SFTP. ${WITHOUT_SNIPPETS}`;

export interface UploadChoices extends DatastoreFileProps {
  readonly uploadMode?: string;
  readonly fileMode?: string;
  readonly isExecutable: boolean;
  /** Whether synth knows the content to be secret. */
  readonly isSecret: boolean;
  /** The expression for content with tokens, of which only Terraform knows whether it is sensitive. */
  readonly contentWithTokens?: string;
}

export interface UploadSettings {
  readonly uploadMode?: string;
  readonly fileMode?: string;
  lifecycle(): Record<string, unknown>;
}

/**
 * How a snippet is written so that a secret stays one. The provider's default mode pipes it through `tee`,
 * whose output it quotes on failure, and leaves the file readable by everyone on the node.
 */
export function uploadSettings(scope: Construct, choices: UploadChoices): UploadSettings {
  const { uploadMode, fileMode, isExecutable, isSecret, contentWithTokens } = choices;
  const openMode = isExecutable ? '0755' : undefined;
  const mayBeSecret = isSecret || contentWithTokens !== undefined;
  if (uploadMode || mayBeSecret) ProxmoxWiring.of(scope).requireUploadMode();
  if (uploadMode === 'stream' && mayBeSecret) reportAtSynth(scope, () => [streamedSecret(isSecret)]);
  // Stream mode is for users of sudo, with whom the provider cannot change a mode.
  if (uploadMode === 'stream' || !mayBeSecret) {
    return { uploadMode, fileMode: fileMode ?? openMode, lifecycle: () => ({}) };
  }

  const ifSecret = (secret: string, open?: string) =>
    isSecret
      ? secret
      : unmarked(`\${${isSensitive(contentWithTokens!)} ? "${secret}" : ${JSON.stringify(open ?? null)}}`);
  const needsWriteAccess = uploadMode ? undefined : writeAccessCondition(scope, choices);
  return {
    uploadMode: uploadMode ?? ifSecret('sftp', 'stream'),
    fileMode: fileMode ?? ifSecret(isExecutable ? '0700' : '0600', openMode),
    // A deployed file that lacks these defaults gets them with its next upload, and is not replaced for them.
    lifecycle: () => ({
      ignore_changes: [...(uploadMode ? [] : ['upload_mode']), ...(fileMode ? [] : ['file_mode'])],
      postcondition: needsWriteAccess?.(),
    }),
  };
}

/**
 * Terraform has `issensitive` since 1.8. Before that, any token counts as a secret.
 *
 * For a password that the apply generates, OpenTofu would answer only then, too late for the condition below.
 * So it first asks about a known value, to which the conditional passes the content's sensitivity.
 */
function isSensitive(content: string): string {
  return `try(issensitive(true ? "" : ${content}) ? true : issensitive(${content}), true)`;
}

/** Stops an upload that would fail for want of sudo, at the plan and so before the old snippet is deleted. */
function writeAccessCondition(
  scope: Construct,
  { provider, isSecret }: UploadChoices,
): () => Condition[] | undefined {
  const sshUser = () => ProxmoxWiring.of(scope).sshUserOf(provider) ?? 'root';
  const { address } = new PlainLocal(scope, 'ssh-user', sshUser);
  const condition = {
    condition: `\${self.upload_mode != "sftp" || coalesce(${address}, "root") == "root"}`,
    error_message:
      'This snippet counts as secret, so it is uploaded by SFTP, which never prints it. SFTP cannot use sudo, ' +
      `and the provider's SSH user is not root.\n${FOR_SUDO_USERS}\n` +
      `If it holds no secret, set ${isSecret ? 'sensitive to false' : 'uploadMode to STREAM'}.`,
  };
  return () => (sshUser() === 'root' ? undefined : [condition]);
}

function streamedSecret(isCertain: boolean) {
  const holds = isCertain ? 'appears to hold a secret' : 'holds tokens, which may be secrets';
  return (isCertain ? finding : cannotKnow)(STREAMED_SECRET, {
    message: `The snippet ${holds}, and with uploadMode STREAM a failed write on the node prints all of it.`,
    remedy: `Remove uploadMode. If the provider's SSH user is not root: ${FOR_SUDO_USERS}`,
  });
}
