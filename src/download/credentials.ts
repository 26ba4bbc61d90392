const SIGNATURE_PARAMETERS = [
  ...['x-amz-[\\w-]+', 'x-goog-[\\w-]+', 'x-oss-[\\w-]+', 'temp_url_\\w+', '(?:aws|oss)accesskeyid'],
  ...['googleaccessid', 'signature', 'sig', 'expires', 'policy', 'key-pair-id', 'keyname', 'security-token'],
  ...['(?:access_|private_|auth_|job_)?token', 'api_?key', 'jwt', 'authorization', 'hdnts', '__token__'],
].join('|');
/** Too short to mean a credential anywhere but beside Azure's `sig`. */
const AZURE_PARAMETERS = 's[eiprstv]|spr|sip|srt|sdd|ses|sk[estv]|s(?:k[ot]|[au]o|c)id';

/**
 * Each pattern matches the parts of a URL that say who may download it, not what it is. They are read
 * without regard to case by JavaScript and by Terraform. A change to them replaces users' images.
 */
export const CREDENTIALS = {
  userAndPassword: '^(\\w+://)[^/?#]*@',
  azureSignature: '[?&]sig=',
  parameters: `#.*|[?&](?:${SIGNATURE_PARAMETERS})=[^&#]*`,
  azureParameters: `#.*|[?&](?:${SIGNATURE_PARAMETERS}|${AZURE_PARAMETERS})=[^&#]*`,
};

/** Text that is the same for two URLs when only their credentials differ. It is no longer a URL. */
export function withoutCredentials(url: string): string {
  const pattern = (source: string) => new RegExp(source, 'gi');
  const isAzure = pattern(CREDENTIALS.azureSignature).test(url);
  return url
    .trim()
    .replace(pattern(CREDENTIALS.userAndPassword), '$1')
    .replace(pattern(isAzure ? CREDENTIALS.azureParameters : CREDENTIALS.parameters), '')
    .replaceAll('?', '&');
}
