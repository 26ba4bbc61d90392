import { TerraformResource, TerraformStack } from 'cdktf';
import { Construct } from 'constructs';
import { amendResource } from '../../cdktf/amend-resource';
import { PlainResource } from '../../cdktf/blocks';
import { Instances } from './instances';
import { misuse } from './misuse';

/** A resource that is replaced when a construct's content changes. It exists once something refers to it. */
export class ContentTrigger {
  private resource?: PlainResource;

  constructor(
    private readonly scope: Construct,
    private readonly instances: Instances,
    private readonly contentHash: string,
  ) {}

  /** For `replace_triggered_by`. Unlike the whole resource, its id stays when the content becomes sensitive. */
  get reference(): string {
    const body = () => ({ triggers_replace: { content: this.contentHash } });
    const meta = { forEach: this.instances.iterator };
    this.resource ??= new PlainResource(this.scope, 'trigger', 'terraform_data', body, [], meta);
    return `${this.resource.address}${this.instances.selector}.id`;
  }

  replace(resource: TerraformResource): void {
    const { scope, reference } = this;
    if (!TerraformResource.isTerraformResource(resource)) {
      throw misuse(
        scope,
        'replaceOnChange takes resources, one by one, such as replaceOnChange(web, worker).',
      );
    }
    if (TerraformStack.of(resource) !== TerraformStack.of(scope)) {
      throw misuse(scope, `It cannot replace ${resource.node.path}, which is in another stack.`);
    }
    this.instances.requireSameKeys(resource);
    amendResource(resource, () => ({ lifecycle: { replace_triggered_by: [reference] } }));
  }
}
