// One source serves cdktf and its successor, CDK Terrain. This file holds all that differs.
import fs from 'node:fs';
import path from 'node:path';
import { root } from './tools.mjs';

export const FLAVOURS = ['cdktf', 'cdktn'];

/** The oldest versions that the cdktn flavour accepts. It is compiled against these. */
export const CDKTN_PEERS = { cdktn: '0.24.0', constructs: '10.6.0' };

/** The flavour's package.json, without what only the checkout needs. */
export function manifestOf(flavour) {
  if (!FLAVOURS.includes(flavour)) throw new Error(`No flavour "${flavour}". There are: ${FLAVOURS}.`);
  const manifest = JSON.parse(fs.readFileSync(path.join(root, 'package.json'), 'utf8'));
  const { cdktf, constructs } = manifest.devDependencies;
  for (const key of ['scripts', 'allowScripts', 'devEngines', '//']) delete manifest[key];
  if (flavour === 'cdktf') return { ...manifest, devDependencies: { cdktf, constructs } };

  const name = 'cdktn-groundwork';
  const { go } = manifest.jsii.targets;
  const targets = {
    python: { distName: name, module: 'cdktn_groundwork' },
    go: { ...go, moduleName: `${path.posix.dirname(go.moduleName)}/${name}-go` },
  };
  return {
    ...manifest,
    name,
    description: manifest.description.replace('CDKTF', 'CDK Terrain'),
    keywords: ['cdktn', ...manifest.keywords],
    devDependencies: CDKTN_PEERS,
    peerDependencies: Object.fromEntries(Object.entries(CDKTN_PEERS).map(([peer, at]) => [peer, `^${at}`])),
    jsii: { ...manifest.jsii, targets },
  };
}

/**
 * Renames the imports, and the commands that messages advise. Every other `cdktf` stays, as it does in
 * CDK Terrain itself: both flavours share cdktf.json, cdktf.out, the caches and the manifests on hosts.
 */
export function renameSource(source, flavour) {
  return source
    .replace(/(?<=(?:from |require\(|import\()')cdktf(?=(?:-groundwork)?')/g, flavour)
    .replace(/\bcdktf(?= (?:CLI|synth|diff|deploy|destroy|get)\b)/g, flavour);
}
