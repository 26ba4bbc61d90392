import { isObject } from '../../common/is-object';
import { Body, kindOf, Resource } from './resource';

/** A file that a resource puts on a datastore. Its texts may have unknown parts. */
export interface PlacedFile {
  readonly resource: Resource;
  readonly node: string;
  readonly datastore: string;
  readonly datastoreAttribute: string;
  readonly content: string;
  readonly fileName: string;
  readonly volume: string;
  /** The content, where it is in the configuration. */
  readonly data?: unknown;
  /** The local file that is uploaded, or its URL. */
  readonly path?: string;
}

/** How bpg guesses a content type that is left out. */
const CONTENT_BY_ENDING: Array<[RegExp, string]> = [
  [/\.tar\.[gx]z$/, 'vztmpl'],
  [/\.(qcow2|raw|vmdk)$/, 'import'],
  [/\.(img|iso)$/i, 'iso'],
  [/\.ya?ml$/i, 'snippets'],
];

/** A URL that ends otherwise may be a script that names the file in its reply. */
const IMAGE_ENDING = /\.(iso|img|qcow2|raw|vmdk|ova|tar|gz|xz|zst|bz2|lzo)$/i;

export function placedFileOf(resource: Resource): PlacedFile | undefined {
  const { stack, type, name, body } = resource;
  const text = (attribute: string, block: Body = body) => stack.text(block[attribute]);
  const placed = (
    content = '',
    fileName = '',
    origin: Pick<PlacedFile, 'data' | 'path'> = {},
  ): PlacedFile => {
    const isTelmate = 'pve_node' in body;
    const datastoreAttribute = isTelmate ? 'storage' : 'datastore_id';
    const datastore = text(datastoreAttribute);
    content ||= stack.unknown(`${type}.${name}.content_type`);
    fileName ||= stack.unknown(`${type}.${name}.file_name`);
    const volume = `${datastore}:${content}/${fileName}`;
    return {
      resource,
      node: text(isTelmate ? 'pve_node' : 'node_name'),
      datastore,
      datastoreAttribute,
      content,
      fileName,
      volume,
      ...origin,
    };
  };

  switch (kindOf(type)) {
    case 'file': {
      const [sourceBlock = {}] = [
        ...stack.blocks(body, 'source_raw'),
        ...stack.blocks(body, 'source_file'),
      ].filter(isObject);
      const path = text('path', sourceBlock);
      const origin = path || text('file_name', sourceBlock);
      const content = text('content_type') || CONTENT_BY_ENDING.find(([ending]) => ending.test(origin))?.[1];
      return placed(content, text('file_name', sourceBlock) || lastSegment(origin), {
        data: sourceBlock.data,
        path,
      });
    }
    case 'download_file': {
      const published = lastSegment(text('url'));
      return placed(
        text('content_type'),
        text('file_name') || (IMAGE_ENDING.test(published) ? published : ''),
      );
    }
    case 'oci_image':
      return placed('vztmpl', text('file_name'));
    case 'storage_iso':
      return placed('iso', text('filename'));
    case 'cloud_init_disk':
      return placed('iso', `tf-ci-${text('name')}.iso`);
    default:
      return undefined;
  }
}

function lastSegment(pathOrUrl: string): string {
  const path = /^https?:/.test(pathOrUrl) ? pathOrUrl.replace(/[?#].*/, '') : pathOrUrl;
  return path.split(/[/\\]/).at(-1)!;
}
