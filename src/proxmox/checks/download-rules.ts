import { defineRule, finding, RuleFinding } from '../../common/finding';
import { PlacedFile } from './placed-files';
import { kindOf } from './resource';
import { isKnown } from './unknowns';

const CANNOT_DECOMPRESS = defineRule({
  id: 'datastore-download-decompression',
  severity: 'error',
  summary: 'A download is decompressed into other content than `iso`, which Proxmox refuses.',
});
const OVERWRITE = defineRule({
  id: 'datastore-download-overwrite',
  severity: 'warning',
  summary:
    'A download that is decompressed, or whose URL moves, has the default `overwrite`. The provider replaces it ' +
    "whenever its size differs from the URL's, and with it each VM that has it as `file_id`.",
});

const MOVING_URL = /[/_.-](current|latest|daily|release)[/_.-]/;

export function checkDownload({ resource, content }: PlacedFile): RuleFinding[] {
  const { stack, type, body } = resource;
  if (kindOf(type) !== 'download_file') return [];
  const algorithm = stack.text(body.decompression_algorithm);
  const isDecompressed = algorithm !== '' && isKnown(algorithm);
  if (isDecompressed && content !== 'iso' && isKnown(content)) {
    return [
      finding(CANNOT_DECOMPRESS, {
        message: `decompression_algorithm is set for ${content} content, and Proxmox decompresses only iso content.`,
        remedy:
          "Store it as iso content with a name that ends in .img, and give it as the disk's file_id. ProxmoxImage picks these from a URL.",
      }),
    ];
  }
  if (stack.text(body.overwrite) !== '' || !(isDecompressed || MOVING_URL.test(stack.text(body.url))))
    return [];
  const when = isDecompressed
    ? 'on every plan, since it is larger than its download'
    : 'whenever its publisher puts a new build at the URL';
  return [
    finding(OVERWRITE, {
      message: `overwrite is true by default, so the file is replaced ${when}.`,
      remedy: 'Set overwrite to false, or use a ProxmoxImage.',
    }),
  ];
}
