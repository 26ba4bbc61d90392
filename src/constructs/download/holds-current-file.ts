/** Postconditions that fail a plan which would say "No changes" over an object with another file in it. */
import { literal } from '../../cdktf/escape';
import { Condition, FILES_FOLDER } from './file-commands';
import { WiredFile } from './file-uses';
import { IDENTITY_LENGTH } from './image-names';
import { ResourceType } from './resource-types';

/** One argument of a resource, with expressions for the instance that is being checked. */
export interface CheckedArgument {
  readonly key: string;
  readonly files: WiredFile[];
  /** Whether the provider gets the paths whole, so that the state has them. */
  readonly passesPathsOn: boolean;
  /** The argument's value, with identities in place of paths. */
  readonly wanted: string;
  /** The same as it was when the resource first used a file. */
  readonly first: string;
}

export function holdsCurrentFile(
  address: string,
  type: ResourceType,
  argument: CheckedArgument,
): Condition[] {
  const { key, files, passesPathsOn, wanted, first } = argument;
  const identityInPath = `${FILES_FOLDER}/[^/]+/([0-9a-f]{${IDENTITY_LENGTH}})/`;
  const held = `flatten(regexall("${identityInPath}", jsonencode(self.${key})))`;
  const wants = (identity: string) => `strcontains(jsonencode(${wanted}), ${identity})`;
  const wantsAnyFile = `anytrue([${files.map(({ identity }) => wants(identity.address)).join(', ')}])`;
  // An object that was deployed by other means has a path of its own, which names no identity.
  const isAdopted = `(length(${held}) == 0 && ${wantsAnyFile})`;

  // Under `create_before_destroy`, a failed create leaves the old object beside the new pin.
  const isCurrent = [
    `alltrue([for identity in ${held} : ${wants('identity')}])`,
    ...(passesPathsOn ? [`(!${isAdopted} || jsonencode(${first}) == jsonencode(${wanted}))`] : []),
  ];
  const conditions = [
    condition(
      isCurrent.join(' && '),
      `${address} still holds an earlier image. Either its replacement failed, or it was moved in the state ` +
        `without a moved block while the image changed. ${howToReplace(address)}`,
    ),
  ];

  for (const { construct, identity, digest } of passesPathsOn && type.upload?.argument === key ? files : []) {
    if (!digest) continue;
    const uploaded = `lower(try(coalesce(${type.upload!.digest(digest.algorithm)}), ${digest.hex}))`;
    conditions.push(
      condition(
        `!${isAdopted} || !${wants(identity.address)} || ${uploaded} == ${digest.hex}`,
        `${address} was deployed before it used ${construct.node.path}, and its ${digest.algorithm} checksum ` +
          `shows that it holds another image. Run "groundwork fetch" first. ${howToReplace(address)}`,
      ),
    );
  }
  return conditions;
}

function howToReplace(address: string): string {
  return (
    `To replace it, apply once with TF_CLI_ARGS_apply=-replace=${address} in the environment. ` +
    'Add the key of the instance if it has count or for_each.'
  );
}

function condition(expression: string, message: string): Condition {
  return { condition: `\${${expression}}`, error_message: literal(message) };
}
