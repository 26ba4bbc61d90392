import * as fs from 'node:fs';
import * as path from 'node:path';
import { TerraformMetaArguments, TerraformResource, TerraformStack } from 'cdktf';
import { temporaryFolder } from '../../support/files';
import { BUILD_TIMEOUT, goProviderMirror } from '../../support/go-provider';
import { Project, ProjectOptions } from '../../support/project';

const source = 'groundwork/stackit';
let mirror: string;

beforeAll(async () => void (mirror = await goProviderMirror('imagetest', { source })), BUILD_TIMEOUT);

interface Disk {
  path: string;
  label?: string;
}

export interface ImageConfig extends TerraformMetaArguments {
  name?: string;
  note?: string;
  localFilePath?: string;
  /** A list of blocks. */
  disk?: Disk[];
  /** A set of blocks. */
  part?: Disk[];
  /** The name is the id, as with a file. */
  fixedName?: boolean;
}

/** The test provider's resource, in the form that `cdktf get` generates. */
export class Image extends TerraformResource {
  constructor(
    stack: TerraformStack,
    id: string,
    private readonly config: ImageConfig,
  ) {
    super(stack, id, {
      ...config,
      terraformResourceType: config.fixedName ? 'stackit_named_image' : 'stackit_image',
    });
    stack.addOverride('terraform.required_providers.stackit', { source });
  }

  protected synthesizeAttributes() {
    const { name = this.node.id, note, localFilePath, disk, part } = this.config;
    return { name, note, local_file_path: localFilePath, disk, part };
  }

  protected synthesizeHclAttributes() {
    const { disk, part, ...strings } = this.synthesizeAttributes();
    const described = (members: object) =>
      Object.fromEntries(
        Object.entries(members)
          .filter(([, value]) => value !== undefined)
          .map(([key, value]) => [
            key,
            { value, isBlock: false, type: 'simple', storageClassType: 'string' },
          ]),
      );
    return {
      ...described(strings),
      ...(disk && { disk: { value: disk.map(described), isBlock: true, type: 'list' } }),
      ...(part && { part: { value: part.map(described), isBlock: true, type: 'set' } }),
    };
  }
}

/** A project whose provider uploads into a folder. */
export class CloudProject extends Project {
  readonly cloud = temporaryFolder();

  constructor(options: ProjectOptions) {
    super({ ...options, mirrors: [mirror] });
    this.env.TEST_CLOUD = this.cloud;
  }

  ids(): string[] {
    return fs.readdirSync(this.cloud).sort();
  }

  /** Each uploaded image as `name=content`. */
  uploads(): string[] {
    return this.ids()
      .map((id) => `${id.split('~')[0]}=${fs.readFileSync(path.join(this.cloud, id), 'utf8')}`)
      .sort();
  }

  /** Leaves the state, and no trace of any download. */
  forgetFiles(): void {
    for (const folder of [
      this.env.GROUNDWORK_CACHE_DIR,
      path.join(this.stackFolder, '.terraform/groundwork'),
    ]) {
      fs.rmSync(folder, { recursive: true, force: true });
    }
  }
}
