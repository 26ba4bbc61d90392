/** What cdktf knows and has no public way to tell. test/cdktf/contract.test.ts holds each against both flavours. */
import { ITerraformIterator, TerraformElement, TerraformOutput, TerraformStack } from 'cdktf';
import { isObject } from '../common/is-object';

/** For when something that we rely on is gone. Going on would deliver nothing, or check nothing. */
export function brokenContract(what: string): Error {
  return new Error(
    `cdktf-groundwork cannot work with this version of cdktf: ${what}. ` +
      'Use a version that its package lists as a peer dependency.',
  );
}

/** What `addOverride` has been given so far. */
export function overridesOf(owner: TerraformElement | TerraformStack): Record<string, unknown> {
  const { rawOverrides } = owner as unknown as { rawOverrides?: unknown };
  if (!isObject(rawOverrides)) throw brokenContract('its overrides cannot be read');
  return rawOverrides;
}

/** The value of `for_each` for a block that uses `iterator`. */
export function forEachExpression(iterator: ITerraformIterator): unknown {
  const fields = iterator as unknown as { _getForEachExpression?: () => unknown };
  if (!fields._getForEachExpression) {
    throw new Error('forEach takes an iterator, such as TerraformIterator.fromMap(map) or fromList(list).');
  }
  return fields._getForEachExpression();
}

/** What stands before the name in an address: `var`, `local`, `output`, `module`, `TYPE` or `data.TYPE`. */
export function addressTypeOf(element: TerraformElement): string | undefined {
  if (TerraformOutput.isTerraformOutput(element)) return 'output';
  if (!('_elementType' in element)) throw brokenContract('the type of a block cannot be read');
  return (element as unknown as { _elementType?: string })._elementType;
}

/** The element's name so far. Reading `friendlyUniqueId` would fix it, and the app may yet override it. */
export function provisionalNameOf(element: TerraformElement): string {
  const { _logicalIdOverride } = element as unknown as { _logicalIdOverride?: string };
  return _logicalIdOverride ?? element.cdktfStack.getLogicalId(element);
}
