import { App, TerraformStack } from 'cdktf';
import { Construct, IConstruct } from 'constructs';

const JSII_TYPE = Symbol.for('jsii.rtti');

/** Returns the first argument of a construct's constructor, once it is sure to lie in a stack. */
export function checkedScope<Scope extends IConstruct>(scope: Scope, className: string): Scope {
  if (!Construct.isConstruct(scope) || !scope.node.scopes.some(TerraformStack.isStack)) {
    throw new Error(`${className} belongs in a stack. Write new ${className}(stack, 'id', { ... }).`);
  }
  requireSameFlavour(scope, className);
  return scope;
}

/** Throws unless an aspect was given a scope and options, in that order. */
export function checkAspectArguments(scope: unknown, options: unknown, className: string): void {
  const example = `Write new ${className}(app, { ... }), with the App or a stack.`;
  if (!Construct.isConstruct(scope)) throw new Error(`${className} needs a scope. ${example}`);
  if (options === null) throw new Error(`${className} takes options or nothing, but not null. ${example}`);
  if (options !== undefined && typeof options !== 'object') {
    throw new Error(`${className} takes no id. ${example}`);
  }
  requireSameFlavour(scope, className);
}

/** The two flavours keep separate tables of tokens, so neither can resolve what the other has made. */
function requireSameFlavour(scope: IConstruct, className: string): void {
  const theirs = flavourOf(scope.node.root.constructor);
  const ours = flavourOf(App);
  if (theirs === undefined || theirs === ours) return;
  throw new Error(
    `This ${className} comes from ${ours}-groundwork, and the App from ${theirs}. ` +
      `Install ${theirs}-groundwork, and import from that.`,
  );
}

function flavourOf(appClass: object | null): string | undefined {
  if (!appClass) return undefined;
  const type = (appClass as { [JSII_TYPE]?: { fqn: string } })[JSII_TYPE];
  return /^(cdkt[fn])\.App$/.exec(type?.fqn ?? '')?.[1] ?? flavourOf(Object.getPrototypeOf(appClass));
}
