/** Ties the Proxmox checks, which see only synthesized blocks, to the constructs behind those blocks. */
import { IConstruct } from 'constructs';
import { existingStateOf, stateOf } from '../cdktf/state';
import type { ContentOf } from '../proxmox/checks/check-stacks';
import type { Resource } from '../proxmox/checks/resource';
import { yamlFeatures } from '../proxmox/on-first-use';
import { DeclaredContent } from '../proxmox/snippets/part';
import { addSynthCheck, CheckRun } from './synth-checks';

const CONTENT = 'declared-content';

/** Has synth check a construct's content against the guests that use it. Its file resources are its children. */
export function declareContent(owner: IConstruct, content: DeclaredContent): void {
  stateOf<DeclaredContent[]>(owner, CONTENT, () => []).push(content);
  stateOf(owner.node.root, 'checks-declared-content', () =>
    addSynthCheck(owner, ({ stacks, report }) => {
      const { constructOf, contentOf } = constructsIn(stacks);
      yamlFeatures().checkOwnContent(stacks, contentOf, (resource, found) =>
        report(constructOf(resource), [found]),
      );
    }),
  );
}

export function constructsIn(stacks: CheckRun['stacks']): {
  constructOf: (resource: Resource) => IConstruct;
  contentOf: ContentOf;
} {
  const stacksByName = new Map(stacks.map((stack) => [stack.name, stack]));
  const constructOf = ({ stack, type, name }: Resource) =>
    stacksByName.get(stack.name)!.constructOf(name, type);
  return {
    constructOf,
    contentOf: (resource) => existingStateOf(constructOf(resource).node.scope!, CONTENT),
  };
}
