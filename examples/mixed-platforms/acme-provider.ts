// Bindings for Acme's own build of the local provider, which no registry has. Put your provider here.
import { TerraformProvider, TerraformResource } from 'cdktf';
import { Construct } from 'constructs';

export class AcmeProvider extends TerraformProvider {
  constructor(scope: Construct, id: string) {
    super(scope, id, {
      terraformResourceType: 'local',
      terraformProviderSource: 'providers.example.com/acme/local',
      terraformGeneratorMetadata: { providerName: 'local', providerVersionConstraint: '~> 2.0' },
    });
  }
}

export class AcmeFile extends TerraformResource {
  constructor(scope: Construct, id: string, props: { filename: string; content: string }) {
    super(scope, id, { terraformResourceType: 'local_file' });
    for (const [name, value] of Object.entries(props)) this.addOverride(name, value);
  }
}
