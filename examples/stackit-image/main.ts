import { App, TerraformOutput, TerraformStack, TerraformVariable } from 'cdktf';
import { Checksum, DownloadedImage } from 'cdktf-groundwork';
import { StackitImage, StackitProvider } from './stackit';

const app = new App();
const stack = new TerraformStack(app, 'stackit-image');
new StackitProvider(stack, 'stackit', { defaultRegion: 'eu01' });
const projectId = new TerraformVariable(stack, 'project_id', { type: 'string' });

const url =
  'https://dl-cdn.alpinelinux.org/alpine/v3.22/releases/cloud/generic_alpine-3.22.0-x86_64-uefi-cloudinit-r0.qcow2';
const alpine = new DownloadedImage(stack, 'alpine', { url, checksum: Checksum.fromUrl(`${url}.sha512`) });

const image = new StackitImage(stack, 'image', {
  projectId: projectId.stringValue,
  name: 'alpine-3.22',
  diskFormat: 'qcow2',
  localFilePath: alpine.localPath,
});
new TerraformOutput(stack, 'image_id', { value: image.imageId });

app.synth();
