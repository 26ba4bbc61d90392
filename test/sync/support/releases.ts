import * as fs from 'node:fs';
import * as path from 'node:path';
import { Site } from './site';
import { readTree } from './trees';

/** Health checks in which a test has nothing to wait for. */
export const AT_ONCE = { healthCheckAttempts: 1, healthCheckDelaySeconds: 0 };

export function releaseIds(site: Site): string[] {
  return fs.readdirSync(site.live('releases')).filter((name) => !name.startsWith('.'));
}

export function liveId(site: Site): string {
  return path.basename(fs.readlinkSync(site.live('current')));
}

export function readRelease(site: Site, id = liveId(site)): Record<string, string> {
  return readTree(site.live(`releases/${id}`));
}
