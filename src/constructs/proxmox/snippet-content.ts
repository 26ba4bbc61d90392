import type { Source } from '../../proxmox/snippets/source';

const sources = () => require('./snippet-sources') as typeof import('./snippet-sources');

/**
 * What a `SnippetFile` holds.
 *
 * @example
 * const content = SnippetContent.multipart([
 *   SnippetContent.fromFile('base.yaml'),
 *   SnippetContent.fromFile('install.sh'),
 * ]);
 */
export class SnippetContent {
  /** A file, byte for byte. The path is relative to the working directory. */
  static fromFile(path: string): SnippetContent {
    return new SnippetContent([sources().readSource(path)]);
  }

  /**
   * Text as it stands, which may hold tokens. In YAML, a token's value is quoted so that it cannot break
   * the document.
   */
  static fromText(text: string): SnippetContent {
    return new SnippetContent([sources().textSource(text)]);
  }

  /** An object, which may hold tokens, as YAML under the `#cloud-config` header. Its keys are not renamed. */
  static cloudConfig(config: Record<string, unknown>): SnippetContent {
    return new SnippetContent([sources().objectSource(config, '#cloud-config\n')]);
  }

  /** Like `cloudConfig` without the header, for network data and meta data. */
  static yaml(document: Record<string, unknown>): SnippetContent {
    return new SnippetContent([sources().objectSource(document, '')]);
  }

  /**
   * Several cloud-configs and scripts as one MIME message, for user or vendor data. cloud-init joins the
   * cloud-configs' lists. Where two set the same single value, the first wins.
   */
  static multipart(parts: SnippetContent[]): SnippetContent {
    if (parts.length === 0) throw new Error('SnippetContent.multipart needs at least one part.');
    return new SnippetContent(
      parts.flatMap((part) => part._sources),
      true,
    );
  }

  /** @internal */
  readonly _sources: readonly Source[];
  /** @internal */
  readonly _isMultipart: boolean;

  private constructor(parts: readonly Source[], isMultipart = false) {
    this._sources = parts;
    this._isMultipart = isMultipart;
  }
}
