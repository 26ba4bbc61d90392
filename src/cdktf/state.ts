import { IConstruct } from 'constructs';

/** Raise it when a release changes the shape of any state, or what the runner reads. */
const STATE_VERSION = 1;
const STATE = Symbol.for('cdktf-groundwork/state');
const VERSION = Symbol.for('cdktf-groundwork/state-version');

type Holder = IConstruct & { [STATE]?: Map<string, unknown>; [VERSION]?: number };

/**
 * What the library remembers about an App, a stack or another construct under `name`, created on first use.
 *
 * It lies on the construct, and not in a module, because a package of shared constructs may bring a second
 * copy of the library. Both copies must see the same aspects, files and findings.
 */
export function stateOf<State>(construct: IConstruct, name: string, create: () => State): State {
  const root: Holder = construct.node.root;
  if (root[VERSION] === undefined) Object.defineProperty(root, VERSION, { value: STATE_VERSION });
  if (root[VERSION] !== STATE_VERSION) {
    throw new Error(
      'This app loads two releases of cdktf-groundwork that cannot work together. ' +
        'Make all of its packages use the same one; "npm ls cdktf-groundwork" lists them.',
    );
  }
  const holder: Holder = construct;
  if (!holder[STATE]) Object.defineProperty(holder, STATE, { value: new Map() });
  const states = holder[STATE]!;
  if (!states.has(name)) states.set(name, create());
  return states.get(name) as State;
}

/** The same without creating it. */
export function existingStateOf<State>(construct: IConstruct, name: string): State | undefined {
  return (construct as Holder)[STATE]?.get(name) as State | undefined;
}
