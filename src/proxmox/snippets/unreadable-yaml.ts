import { Document, isCollection, Scalar, visit } from 'yaml';
import { lineAt } from '../line-at';
import { ParsedYaml } from './parse-yaml';
import { hasPlaceholder } from './placeholders';

/** Finds what is well-formed YAML and is still refused by cloud-init's parser, PyYAML. */
export function findUnreadable({ text, documents }: ParsedYaml): ParsedYaml['error'] {
  let error: ParsedYaml['error'];
  const refuse = (offset: number, message: string) =>
    (error ??= { line: lineAt(text, offset), message, isCertain: true });
  const control = text.search(/[^\P{Cc}\t\n\r\x85]/u);
  if (control >= 0) refuse(control, 'YAML allows no control characters');
  const tab = strayTab(text, documents);
  if (tab >= 0) refuse(tab, 'cloud-init takes a tab only in quotes, in a comment or in a "|" block');
  for (const document of documents) {
    const anchors = new Set<string | undefined>();
    visit(document, {
      Alias(_, { source, range }) {
        if (!anchors.has(source))
          refuse(range![0], 'Text that starts with "*" needs quotes, unless it names an anchor');
      },
      Pair(_, { key }) {
        if (isCollection(key))
          refuse(
            key.range![0],
            'A key cannot be a list or a mapping. "{{" needs "## template: jinja" as the first line',
          );
      },
      Value(position, node, ancestors) {
        const { anchor, tag, range } = node;
        if (anchor && anchors.has(anchor)) refuse(range![0], 'Each anchor needs a name of its own');
        anchors.add(anchor);
        if (/^!./.test(tag ?? '')) refuse(range![0], 'Text that starts with "!" needs quotes');
        if (!isLeftPlain(node)) return;
        const { source = '' } = node;
        if (position !== 'key' && !tag && /^(=|<<)$/.test(source))
          refuse(range![0], `"${source}" needs quotes`);
        if (source.includes('?') && ancestors.some((each) => isCollection(each) && each.flow))
          refuse(range![0], 'Within brackets, text with a "?" needs quotes');
      },
    });
  }
  return error;
}

/** A scalar with a placeholder is put in quotes before cloud-init sees it. */
function isLeftPlain(node: unknown): node is Scalar {
  return node instanceof Scalar && node.type === 'PLAIN' && !hasPlaceholder(node.source ?? '');
}

function strayTab(text: string, documents: Document.Parsed[]): number {
  if (!text.includes('\t')) return -1;
  const characters = text.split('');
  for (const document of documents) {
    visit(document, {
      Scalar(_, scalar) {
        const [start = 0, end = 0] = scalar.range ?? [];
        if (!isLeftPlain(scalar)) characters.fill('"', start, end);
      },
    });
  }
  return characters
    .join('')
    .replace(/(?<=^|[\s"\]}])#.*/g, (comment) => '#'.repeat(comment.length))
    .indexOf('\t');
}
