import * as os from 'node:os';

/** Replaces a leading `~` with the user's home folder, as a shell would. */
export function expandHome(file: string): string {
  return file.replace(/^~(?=$|[\\/])/, () => os.homedir());
}
