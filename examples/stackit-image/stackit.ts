// Just enough of the STACKIT provider to synthesize offline. `cdktf get` generates the full bindings.
import { TerraformMetaArguments, TerraformProvider, TerraformResource } from 'cdktf';
import { Construct } from 'constructs';

const terraformGeneratorMetadata = { providerName: 'stackit', providerVersionConstraint: '~> 0.113' };

export class StackitProvider extends TerraformProvider {
  constructor(scope: Construct, id: string, config: { defaultRegion: string }) {
    super(scope, id, {
      terraformResourceType: 'stackit',
      terraformProviderSource: 'stackitcloud/stackit',
      terraformGeneratorMetadata,
    });
    this.addOverride('default_region', config.defaultRegion);
  }
}

export interface StackitImageConfig extends TerraformMetaArguments {
  readonly projectId: string;
  readonly name: string;
  readonly diskFormat: string;
  readonly localFilePath: string;
}

export class StackitImage extends TerraformResource {
  constructor(scope: Construct, id: string, config: StackitImageConfig) {
    super(scope, id, { ...config, terraformResourceType: 'stackit_image', terraformGeneratorMetadata });
    this.addOverride('project_id', config.projectId);
    this.addOverride('name', config.name);
    this.addOverride('disk_format', config.diskFormat);
    this.addOverride('local_file_path', config.localFilePath);
  }

  get imageId(): string {
    return this.getStringAttribute('image_id');
  }
}
