import type * as YamlFeatures from './yaml-features';

/** Loaded late, so that an app without Proxmox pays neither for the YAML parser nor for the tables and checks. */
export function yamlFeatures(): typeof YamlFeatures {
  return require('./yaml-features') as typeof YamlFeatures;
}
