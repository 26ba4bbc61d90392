import * as fs from 'node:fs';
import { gzipSync } from 'node:zlib';
import { TerraformVariable } from 'cdktf';
import { SnippetContent, SnippetFile, SnippetRole } from 'cdktf-groundwork';
import { ProjectOptions } from '../../support/project';
import { vm } from './bindings';
import { INSTALLED, PREPARED } from './cluster';
import { OpenSite } from './site';

export function snippet(stack, content: SnippetContent | object, { id = 'data', ...props }: any = {}) {
  return new SnippetFile(stack, id, {
    nodeName: 'pve',
    datastoreId: 'local',
    content: content instanceof SnippetContent ? content : SnippetContent.cloudConfig(content as any),
    ...props,
  });
}

export const AWKWARD_FILES = {
  'shell.sh':
    '#!/bin/sh\necho ${VAR} $${VAR} $$${1:-x} %{ if x } %%{y} \\n \\\\ "\\"" ${TfToken[TOKEN.1]} 1e5 $',
  'crlf.yaml': '#cloud-config\r\nruncmd:\r\n  - echo ${HOME}\r\n',
  'lone-cr.sh': '#!/bin/sh\nprintf "\r${A}\t\x1b[0m é 😀 \u2028"\n\n\n',
  'decomposed.yaml': '#cloud-config\nhostname: cafe\u0301\n',
  'latin1.sh': Buffer.from('#!/bin/sh\necho caf\xe9\n', 'latin1'),
  'digits.sh': `#!/bin/sh\necho ${'0123456789'.repeat(100)}\n`,
  'packed.gz': gzipSync('#cloud-config\n'),
};

/** What must hold with the test provider and with the real one. */
export function snippetScenarios(open: OpenSite, options: ProjectOptions) {
  test('a datastore without snippets stops the plan with the fix, before anything is uploaded', async () => {
    const site = await open(options);
    site.cluster.storage = INSTALLED;
    const { fileName } = site.synth((stack) => snippet(stack, {}));
    expect(await site.failure('plan')).toContain('pvesm set local --content backup,iso,vztmpl,snippets');
    expect(await site.failure('apply')).toContain('"local" on node "pve" does not take snippets');
    expect(site.cluster.list('local:snippets')).toEqual([]);

    site.cluster.storage = PREPARED;
    await site.project.apply();
    expect(site.cluster.list('local:snippets')).toEqual([fileName]);
  });

  test('files arrive byte for byte, a hook script is executable, and the next plan is empty', async () => {
    const site = await open(options);
    site.project.write(AWKWARD_FILES);
    await site.deploy((stack) => {
      for (const id of Object.keys(AWKWARD_FILES))
        snippet(stack, SnippetContent.fromFile(id), { id, fileName: id });
      snippet(stack, SnippetContent.fromFile('shell.sh'), {
        fileName: 'hook',
        role: SnippetRole.HOOK_SCRIPT,
      });
    });
    for (const [name, content] of Object.entries(AWKWARD_FILES)) {
      expect(site.cluster.read(`local:snippets/${name}`)).toEqual(Buffer.from(content));
    }
    expect(fs.statSync(site.cluster.pathOf('local:snippets/hook')).mode & 0o777).toBe(0o755);
    expect((await site.project.plan()).hasChanges).toBe(false);
  });

  test('a failed write prints no secret, and only its owner may read one on the node', async () => {
    const site = await open(options);
    site.project.env.TF_VAR_secret = 'hidden-variable';
    site.synth((stack) => {
      const secret = new TerraformVariable(stack, 'secret', { sensitive: true });
      const plain = new TerraformVariable(stack, 'plain', { default: 'shown-variable' });
      const file = (id: string, content, props = {}) =>
        snippet(stack, content, { id, fileName: id, ...props });
      file('guessed', { runcmd: ['docker login -u me -p hidden-guessed'] });
      file('marked', { hostname: 'hidden-marked' }, { sensitive: true });
      file('variable', { hostname: secret.stringValue });
      file('hook', SnippetContent.fromText('#!/bin/sh\nTOKEN=hidden-hook'), {
        role: SnippetRole.HOOK_SCRIPT,
      });
      file('open', { hostname: plain.stringValue });
    });
    site.cluster.write('local:snippets', 'a file in place of the folder');
    const output = await site.failure('apply');
    expect(output).toMatch(/error transferring file.*shown-variable/);
    expect(output).not.toContain('hidden-');

    fs.rmSync(site.cluster.pathOf('local:snippets'));
    await site.project.apply();
    const modeOf = (name: string) =>
      (fs.statSync(site.cluster.pathOf(`local:snippets/${name}`)).mode & 0o777).toString(8);
    expect(['guessed', 'marked', 'variable', 'hook', 'open'].map(modeOf)).toEqual([
      '600',
      '600',
      '600',
      '700',
      '644',
    ]);
  });

  test('a renamed construct stops the plan with the name that keeps the VM', async () => {
    const site = await open(options);
    const define = (id: string, fileName?: string) => (stack) => {
      const data = snippet(stack, {}, { id, fileName });
      vm(stack, { initialization: { vendor_data_file_id: data.fileId } });
      return data.fileName;
    };
    const deployed = await site.deploy(define('before'));
    site.synth(define('after'));
    expect(await site.failure('apply')).toContain(`keep the guest with fileName: "${deployed}"`);
    expect(site.cluster.events).toEqual(['create vm 100']);

    await site.deploy(define('after', deployed));
    expect(site.cluster.list('local:snippets')).toEqual([deployed]);
    expect(site.cluster.vmEvents).toEqual(['create vm 100']);
  });

  test('an edit uploads again and keeps the VM, until the VM asks to be replaced', async () => {
    const site = await open(options);
    const deploy = (hostname: string, { replace = false, sensitive = false } = {}) =>
      site.deploy((stack) => {
        const data = snippet(stack, { hostname }, { fileName: 'web.yaml', sensitive });
        const guest = vm(stack, { initialization: { user_data_file_id: data.fileId } });
        if (replace) data.replaceOnChange(guest);
      });
    await deploy('one');
    await deploy('two');
    expect(site.cluster.read('local:snippets/web.yaml').toString()).toBe('#cloud-config\nhostname: two\n');
    await deploy('two', { replace: true });
    await deploy('two', { replace: true, sensitive: true });
    expect(site.cluster.vmEvents).toEqual(['create vm 100']);

    await deploy('three', { replace: true });
    expect(site.cluster.vmEvents).toEqual(['create vm 100', 'delete vm 100', 'create vm 100']);
    await site.project.destroy();
    expect(site.cluster.list('local:snippets')).toEqual([]);
  });
}

export function snippetSafetyScenarios(open: OpenSite) {
  test('an edit and a renamed construct wait for the node to delete the old file', async () => {
    const site = await open();
    const define = (hostname: string, id: string) => (stack) => {
      snippet(stack, { hostname }, { fileName: 'edited.yaml' });
      snippet(stack, {}, { id, fileName: 'renamed.yaml' });
    };
    await site.deploy(define('one', 'before'));
    site.deleteSlowly();
    await site.deploy(define('two', 'after'));
    expect(site.cluster.events).toHaveLength(2);
    expect(site.cluster.read('local:snippets/edited.yaml').toString()).toContain('two');
    expect((await site.project.plan()).hasChanges).toBe(false);
  });

  test("the provider's own id replaces the VM on an edit, which is what fileId avoids", async () => {
    const site = await open();
    for (const hostname of ['one', 'two']) {
      await site.deploy((stack) => {
        const file: any = snippet(stack, { hostname }).node.defaultChild;
        vm(stack, { initialization: { user_data_file_id: file.getStringAttribute('id') } });
      });
    }
    expect(site.cluster.vmEvents).toContain('delete vm 100');
  });

  test('without the check, the apply fails halfway with the original error', async () => {
    const site = await open();
    site.cluster.storage = INSTALLED;
    site.synth((stack) => snippet(stack, {}, { fileName: 'web.yaml', checkDatastore: false }));
    expect(await site.failure('apply')).toContain('failed to read file from "local:snippets/web.yaml"');
  });

  test("someone else's file is kept unless overwrite is set", async () => {
    const site = await open();
    site.cluster.write('local:snippets/web.yaml', 'theirs');
    site.synth((stack) => snippet(stack, {}, { fileName: 'web.yaml' }));
    expect(await site.failure('apply')).toContain('already exists');
    await site.project.destroy();
    expect(site.cluster.read('local:snippets/web.yaml').toString()).toBe('theirs');

    await site.deploy((stack) => snippet(stack, {}, { fileName: 'web.yaml', overwrite: true }));
    expect(site.cluster.read('local:snippets/web.yaml').toString()).toBe('#cloud-config\n{}\n');
  });

  test('secrets stay out of the plan when they are added, edited and removed, and are in the state', async () => {
    const site = await open();
    const define = (round: number) => (stack) => {
      const secret = new TerraformVariable(stack, 'secret', { sensitive: true });
      site.project.env.TF_VAR_secret = `hidden-variable-${round}`;
      const content = {
        password: { password: `hidden-password-${round}` },
        key: { ssh_keys: { rsa_private: `-----BEGIN OPENSSH PRIVATE KEY-----\nhidden-key-${round}\n` } },
        variable: { runcmd: [`join ${secret.stringValue}`] },
        part: SnippetContent.multipart([SnippetContent.fromText(`#!/bin/sh\njoin ${secret.stringValue}`)]),
        open: { hostname: `shown-${round}`, users: [{ name: 'ops', lock_passwd: true }] },
      };
      const files = Object.entries(content).map(([id, each]) => snippet(stack, each, { id }));
      snippet(stack, { hostname: `hidden-marked-${round}` }, { sensitive: true });
      files[0].replaceOnChange(vm(stack, { initialization: { user_data_file_id: files[0].fileId } }));
      return files[0].contentHash;
    };
    for (const round of [1, 2]) {
      const contentHash = site.synth(define(round));
      const { output } = await site.project.apply();
      expect(output).toContain(`shown-${round}`);
      expect(output).toContain('local:snippets/main-password');
      for (const secret of ['hidden-', contentHash, 'groundwork-part']) expect(output).not.toContain(secret);
    }
    expect(site.project.stateText()).toContain('hidden-password-2');
    site.synth(() => {});
    expect((await site.project.plan()).output).not.toContain('hidden-');
  });
}
