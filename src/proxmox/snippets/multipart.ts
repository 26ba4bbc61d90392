const BOUNDARY = 'groundwork-part';

/** Without this, the `runcmd` or `packages` of one part would silently replace those of the parts before. */
const MERGE_TYPE = 'list(append)+dict(no_replace,recurse_list)+str()';

export interface MimePart {
  readonly mimeType: string;
  readonly isBase64: boolean;
  readonly body: string;
}

/** cloud-init's MIME parser alters anything else. */
export function survivesUnencoded(text: string): boolean {
  return !/[^\n\t -~]/.test(text) && !text.includes(BOUNDARY);
}

export function writeMultipart(parts: readonly MimePart[]): string {
  const written = parts.flatMap(({ mimeType, isBase64, body }) => [
    `--${BOUNDARY}`,
    `Content-Type: ${mimeType}; charset="utf-8"`,
    `Content-Transfer-Encoding: ${isBase64 ? 'base64' : '7bit'}`,
    `Merge-Type: ${MERGE_TYPE}`,
    '',
    body,
  ]);
  const head = [`Content-Type: multipart/mixed; boundary="${BOUNDARY}"`, 'MIME-Version: 1.0', ''];
  return [...head, ...written, `--${BOUNDARY}--`, ''].join('\n');
}
