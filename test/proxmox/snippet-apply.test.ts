import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { Fn, TerraformOutput, TerraformStack, TerraformVariable, Testing, Token } from 'cdktf';
import { SnippetContent } from 'cdktf-groundwork';
import { rememberSecret } from '../../src/cdktf/known-secrets';
import { BUILD_TIMEOUT } from '../support/go-provider';
import { newStack, Resource, vm } from './support/bindings';
import { PREPARED } from './support/cluster';
import { testProviderMirror, withTestProvider } from './support/site';
import { snippet, snippetSafetyScenarios, snippetScenarios } from './support/snippet-scenarios';

beforeAll(testProviderMirror, BUILD_TIMEOUT);

describe('Terraform', () => snippetScenarios(withTestProvider, {}));
describe('OpenTofu, from HCL', () => snippetScenarios(withTestProvider, { engine: 'tofu', hcl: true }));
snippetSafetyScenarios(withTestProvider);

test('one snippet goes to several nodes, before the VMs that use it', async () => {
  const site = await withTestProvider();
  await site.deploy((stack) => {
    const { fileId } = snippet(
      stack,
      { packages: ['git'] },
      { fileName: 'web.yaml', additionalNodeNames: ['pve2', 'pve3'] },
    );
    vm(stack, { node_name: 'pve3', initialization: { vendor_data_file_id: fileId } });
  });
  for (const node of ['pve', 'pve2', 'pve3'])
    expect(site.cluster.list('local:snippets', node)).toEqual(['web.yaml']);
  expect(site.cluster.vmEvents).toEqual(['create vm 100']);
});

test('a plan does not ask a node that has only a copy, and names the option if the first node is off', async () => {
  const site = await withTestProvider();
  await site.deploy((stack) => snippet(stack, {}, { additionalNodeNames: ['pve2'] }));
  site.cluster.set('off-pve2');
  expect((await site.project.plan('-refresh=false')).hasChanges).toBe(false);
  site.cluster.set('off-pve');
  expect(await site.failure('plan', '-refresh=false')).toContain('skip-with-checkDatastore-false');
});

test('with a user of sudo, a deployed secret stays, and its edit stops before the file is deleted', async () => {
  const site = await withTestProvider();
  site.providerSettings = { ssh: { username: 'terraform' } };
  const define =
    (password: string, props = {}) =>
    (stack) =>
      snippet(stack, { password }, { fileName: 'web.yaml', ...props });
  await site.deploy(define('one', { sensitive: false }));
  // As 0.1.0 left it: streamed, and with no record of its mode.
  const [record] = (await site.project.run('state', 'list')).stdout.match(/^terraform_data.*/m);
  await site.project.run('state', 'rm', record);
  await site.deploy(define('one'));
  site.synth(define('two'));
  expect(await site.failure('apply')).toMatch(/SFTP cannot use sudo.*CloudInitDisk/);
  expect(site.cluster.events).toEqual([]);

  expect(() => site.synth(define('two', { uploadMode: 'stream' }))).toThrow('snippet-streamed-secret');
  await site.deploy(define('two', { uploadMode: 'sftp' }));
  expect(site.cluster.read('local:snippets/web.yaml').toString()).toContain('two');
});

test('a snippet that becomes secret, or a hook script, gets its mode without an edit', async () => {
  const site = await withTestProvider();
  const modes = [];
  for (const props of [{}, { sensitive: true }, { sensitive: true, role: 'hook-script' }]) {
    await site.deploy((stack) =>
      snippet(stack, SnippetContent.fromText('#!/bin/sh\n'), { fileName: 'a', ...props }),
    );
    modes.push(fs.statSync(site.cluster.pathOf('local:snippets/a')).mode & 0o777);
  }
  expect(modes).toEqual([0o644, 0o600, 0o700]);
});

test('a rename is noticed across stacks, and does not stop a destroy', async () => {
  const site = await withTestProvider();
  const define = (id: string) => (stack) => {
    const { fileId } = snippet(stack, {}, { id });
    vm(stack, { initialization: { user_data_file_id: fileId } });
    return vm(new TerraformStack(stack.node.root, 'other'), {
      initialization: { user_data_file_id: fileId },
    });
  };
  await site.deploy(define('before'));
  const elsewhere = site.synth(define('after'));
  expect(Object.values(elsewhere.cdktfStack.toTerraform().resource.terraform_data)).toMatchObject([
    { input: expect.stringMatching(/^main-after-/) },
  ]);
  await site.project.destroy();
  expect(site.cluster.list('local:snippets')).toEqual([]);
});

test('a rename is noticed although the VM is moved with it', async () => {
  const site = await withTestProvider();
  const define = (id: string, fileName?: string) => (stack) => {
    const data = snippet(stack, {}, { id: `${id}-data`, fileName });
    const guest = vm(stack, { initialization: { user_data_file_id: data.fileId } }, { id });
    if (id === 'after') guest.moveFromId('proxmox_virtual_environment_vm.before');
    return data.fileName;
  };
  const deployed = await site.deploy(define('before'));
  site.synth(define('after'));
  expect(await site.failure('plan')).toContain(`keep the guest with fileName: "${deployed}"`);
  await site.deploy(define('after', deployed));
  expect(site.cluster.vmEvents).toEqual(['create vm 100']);
});

test.each(['terraform', 'tofu'] as const)(
  'with %s and a user of sudo, a secret that only the apply knows stops the plan',
  async (engine) => {
    const site = await withTestProvider({ engine });
    site.providerSettings = { ssh: { username: 'terraform' } };
    site.synth((stack) => {
      snippet(stack, { final_message: Fn.sensitive(Fn.uuid()) }, { id: 'generated' });
      snippet(stack, { final_message: Fn.uuid() }, { id: 'open' });
    });
    const [, ...errors] = (await site.failure('plan')).split('Error:');
    expect(errors).toEqual([expect.stringMatching(/generated.*SFTP cannot use sudo/)]);
  },
);

test('a user of sudo is also seen in the name that logs in to the API', async () => {
  const site = await withTestProvider();
  site.project.env.PROXMOX_VE_USERNAME = 'terraform@pam';
  site.synth((stack) => snippet(stack, { password: 'one' }));
  expect(await site.failure('plan')).toMatch(/chown USER.*set sensitive to false/);

  site.synth((stack) => {
    const users = new TerraformVariable(stack, 'users', { type: 'list(string)', default: [] });
    stack.allProviders()[0].addOverride('username', Token.asString(Fn.one(users.value)));
    snippet(stack, { password: 'one' });
  });
  await site.project.plan();
  expect(await site.failure('plan', '-var=users=["terraform@pam"]')).toContain('SFTP cannot use sudo');
});

test('a sensitive value from a variables file makes a snippet secret', () => {
  const stack = newStack();
  rememberSecret(stack, 'kx81-mq');
  snippet(stack, { runcmd: ['enrol kx81-mq'] });
  const files = JSON.parse(Testing.synth(stack)).resource.proxmox_virtual_environment_file;
  expect(Object.values(files)).toMatchObject([
    { upload_mode: 'sftp', source_raw: { data: expect.stringContaining('sensitive(') } },
  ]);
});

test('addOverride reaches the file on every node', () => {
  const stack = newStack();
  snippet(stack, {}, { additionalNodeNames: ['pve2'] }).addOverride('timeout_upload', 7);
  const files = JSON.parse(Testing.synth(stack)).resource.proxmox_virtual_environment_file;
  expect(Object.values(files)).toMatchObject([{ timeout_upload: 7 }, { timeout_upload: 7 }]);
});

test('the plan explains each datastore that will not do', async () => {
  const site = await withTestProvider();
  site.cluster.storage = [
    ...PREPARED,
    { storage: 'off', type: 'dir', content: 'snippets', disable: 1 },
    { storage: 'nas', type: 'nfs', content: 'snippets', shared: 1 },
  ];
  site.synth((stack) => {
    const typo = new TerraformVariable(stack, 'typo', { default: 'locl' });
    snippet(stack, {}, { id: 'missing', datastoreId: typo.stringValue });
    for (const datastoreId of ['off', 'local-lvm']) snippet(stack, {}, { id: datastoreId, datastoreId });
    snippet(stack, {}, { id: 'copies', datastoreId: 'nas', additionalNodeNames: ['pve2'] });
  });
  const output = await site.failure('plan');
  expect(output).toContain('"locl" on node "pve" is missing, disabled');
  expect(output).toContain('"off" on node "pve" is missing, disabled');
  expect(output).toContain(
    'Storage of type lvmthin is not known to hold snippets. Datastores there that take snippets: local, nas.',
  );
  expect(output).toContain('"nas" on node "pve" is shared');
  expect(output).not.toContain('pvesm set');
});

test('a datastore that the stack creates is checked once it exists', async () => {
  const site = await withTestProvider();
  await site.deploy((stack) => {
    snippet(stack, {}, { id: 'by-name', datastoreId: 'extra' });
    const store = new Resource(stack, 'store', 'storage_directory', {
      id: 'extra',
      path: '/x',
      content: ['snippets'],
    });
    snippet(stack, {}, { id: 'by-reference', datastoreId: store.id });
  });
  expect(site.cluster.list('extra:snippets')).toHaveLength(2);
});

test('a token that is unknown until apply keeps the VM, and contentHash is that of the upload', async () => {
  const site = await withTestProvider();
  const define = (stack) => {
    const data = snippet(stack, { final_message: Fn.uuid() }, { fileName: 'web.yaml' });
    vm(stack, { initialization: { user_data_file_id: data.fileId } });
    new TerraformOutput(stack, 'hash', { value: data.contentHash });
  };
  await site.deploy(define);
  const first = site.cluster.read('local:snippets/web.yaml');
  const { output } = await site.project.apply();
  const second = site.cluster.read('local:snippets/web.yaml');
  expect(second).not.toEqual(first);
  expect(output).toContain(`hash = "${createHash('sha256').update(second).digest('hex')}"`);
  expect(site.cluster.vmEvents).toEqual(['create vm 100']);
});

test('a file that travels in the stack folder is uploaded again after an edit', async () => {
  const site = await withTestProvider();
  for (const text of ['#!/bin/sh\necho e\u0301', '#!/bin/sh\necho a\u0301', '#!/bin/sh\necho plain']) {
    await site.deploy((stack) => {
      const { fileId } = snippet(stack, SnippetContent.fromText(text), { fileName: 'run.sh' });
      vm(stack, { initialization: { user_data_file_id: fileId } });
    });
    expect(site.cluster.read('local:snippets/run.sh').toString()).toBe(text);
  }
  expect(site.cluster.vmEvents).toEqual(['create vm 100']);
});

test('hashInName makes create_before_destroy work', async () => {
  const site = await withTestProvider();
  for (const hostname of ['one', 'two']) {
    const { fileName } = await site.deploy((stack) => {
      const data = snippet(stack, { hostname }, { hashInName: true });
      vm(
        stack,
        { initialization: { user_data_file_id: data.fileId } },
        { lifecycle: { createBeforeDestroy: true } },
      );
      return data;
    });
    expect(site.cluster.list('local:snippets')).toEqual([fileName]);
  }
  expect(site.cluster.vmEvents).toEqual(['create vm 100', 'create vm 100', 'delete vm 100']);
});

test('a snippet can wait for a resource, and a resource for a snippet', async () => {
  const site = await withTestProvider();
  await site.deploy((stack) => {
    const data = snippet(stack, {}, { fileName: 'web.yaml', dependsOn: [vm(stack)] });
    vm(
      stack,
      { vm_id: 101, initialization: { user_data_file_id: 'local:snippets/web.yaml' } },
      { id: 'last', dependsOn: [data] },
    );
  });
  await site.project.destroy();
  expect(site.cluster.events).toEqual([
    'create vm 100',
    'create vm 101',
    'delete vm 101',
    'delete local:snippets/web.yaml',
    'delete vm 100',
  ]);
});

test('a stack with no provider block still finds bpg/proxmox', async () => {
  const { project, cluster } = await withTestProvider();
  project.synth((stack) => snippet(stack, {}));
  await project.apply();
  expect(cluster.list('local:snippets')).toHaveLength(1);
});
