import { isGzip, isJinja, jinjaBody, mimeTypeOf } from '../snippets/formats';
import { maskJinja } from '../snippets/jinja';
import { MAX_SNIPPET_BYTES } from '../snippets/limits';
import { parseYaml, withLineFeeds } from '../snippets/parse-yaml';
import { needsHeader, Role, SnippetPart } from '../snippets/part';
import { mayBringLines } from '../snippets/placeholders';
import { treeOf, YamlNode } from './yaml-tree';

export interface ReadDocument {
  readonly root: YamlNode;
  /** What the offsets refer to. It has the part's lines. */
  readonly text: string;
}

/** The cloud-config, network data or meta data in a part, if it holds one that can be read at synth. */
export function readDocument({ bytes, origin }: SnippetPart, role: Role): ReadDocument | undefined {
  if (role === 'hook-script' || isGzip(bytes) || bytes.length > MAX_SNIPPET_BYTES) return undefined;
  const written = withLineFeeds(bytes.toString());
  const isTemplate = needsHeader(role) && isJinja(written);
  const type = mimeTypeOf(isTemplate ? jinjaBody(written) : written);
  if (needsHeader(role) && type !== 'text/cloud-config') return undefined;
  const { text, documents, error } = parseYaml(isTemplate ? maskJinja(written).yaml : written);
  if (error || documents.length !== 1) return undefined;
  const hasHiddenLines = isTemplate || (origin === 'template' && mayBringLines(text));
  return { root: treeOf(documents[0]!, hasHiddenLines), text };
}
