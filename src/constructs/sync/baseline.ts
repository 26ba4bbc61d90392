import { hash } from 'node:crypto';
import { ref, Token } from 'cdktf';
import { Construct } from 'constructs';
import { PlainResource } from '../../cdktf/blocks';
import { Bytes, octal } from '../../sync/entry';
import { GeneratedEntry } from '../../sync/job';
import { CheckedPermissionRule } from '../../sync/source/permissions';
import { TriggerResource } from './sync-options';
import { triggerResource, Triggers } from './trigger-resource';

/**
 * Two resources that keep the values with which they were created. They tell what a user has changed from what
 * an upgrade of this library has, since only the first may plan a sync.
 */
export class Baseline {
  /** Its random id tells this construct in this state from every other that shares a destination. */
  readonly owner: PlainResource;
  readonly resource: PlainResource;
  private readonly attribute: string;
  private readonly ruledModes: string;

  constructor(
    scope: Construct,
    kind: TriggerResource,
    permissions: CheckedPermissionRule[],
    generated: GeneratedEntry[],
  ) {
    this.attribute = kind === TriggerResource.NULL_RESOURCE ? 'triggers' : 'triggers_replace';
    const keep = (id: string, values: Triggers) =>
      triggerResource(scope, id, kind, values, { lifecycle: { ignoreChanges: [this.attribute] } });

    // An owner that version 0.1 created has no values.
    this.owner = keep('owner', { since: '0.2' });
    const isUpgraded = `${this.owner.address}.${this.attribute} == null`;
    const files = generated.filter(({ formerMode }) => formerMode !== undefined);
    const fileIds = files.map(({ path }) => shortHash(path)).join(' ');
    const modes = permissions.flatMap(({ pattern, mode }) => (mode === undefined ? [] : [pattern, mode]));
    this.ruledModes = shortHash(JSON.stringify(modes));
    this.resource = keep('baseline', {
      ruled_modes: this.ruledModes,
      former_files: fileIds && `\${${isUpgraded} ? "${fileIds}" : ""}`,
    });
  }

  /**
   * Text for a trigger, which is empty until the permission rules give other modes. A rule that repeats the
   * source's mode changes no hash, but it opens a file that the host had with a stricter one.
   */
  get ruleChange(): string {
    const now = this.ruledModes;
    return `\${${this.valueOf('ruled_modes')} == "${now}" ? "" : " rules ${now}"}`;
  }

  /** A token for a generated file's mode in octal: the former one, if version 0.1 has placed the file. */
  modeOf(path: Bytes, formerMode: number, mode: number): string {
    const isFormer = `contains(split(" ", ${this.valueOf('former_files')}), "${shortHash(path)}")`;
    return Token.asString(ref(`(${isFormer} ? "${octal(formerMode)}" : "${octal(mode)}")`));
  }

  private valueOf(key: string): string {
    return `${this.resource.address}.${this.attribute}.${key}`;
  }
}

function shortHash(text: string): string {
  return hash('sha256', text).slice(0, 12);
}
