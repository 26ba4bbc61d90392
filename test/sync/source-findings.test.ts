import { execFileSync, execSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import * as fs from 'node:fs';
import { DataResource, Lazy, TerraformVariable } from 'cdktf';
import { Findings, TfvarsAspect } from 'cdktf-groundwork';
import { Site } from './support/site';

const privateKey = generateKeyPairSync('ed25519').privateKey.export({
  type: 'pkcs8',
  format: 'pem',
}) as string;

function git(folder: string, ...args: string[]) {
  execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
    cwd: folder,
    stdio: 'pipe',
  });
}

function synth(site: Site, props = site.props) {
  site.props = props;
  let result;
  const done = new Error('done');
  try {
    site.synth((stack) => {
      const synced = site.declare(stack);
      result = { synced, findings: Findings.of(stack).collect() };
      throw done;
    });
  } catch (error) {
    if (error !== done) throw error;
  }
  return result;
}

const subjects = (site: Site, ruleId: string, props?) =>
  synth(site, props).findings.flatMap((each) => (each.ruleId === ruleId ? each.subject : []));

describe('secrets that git ignores', () => {
  const RULE = 'sync-ignored-secret';
  const checkout = (files: Record<string, string>, ignored: string) => {
    const site = new Site(undefined, { 'index.html': 'x', ...files });
    site.write({ '.gitignore': ignored });
    git(site.folder, 'init');
    return site;
  };

  test('fail the synth, by their names or as private keys', () => {
    const secrets = {
      '.env': 'A=1',
      '.npmrc': 'x',
      'api/.env.production': 'A=1',
      deploy: privateKey,
      'tls/a.pem': privateKey,
    };
    const site = checkout(
      { ...secrets, 'tls/chain.pem': 'CERTIFICATE'.repeat(20), '.env.example': 'A=' },
      '.env*\n.npmrc\ndeploy\n*.pem',
    );
    expect(subjects(site, RULE)).toEqual(Object.keys(secrets));
    expect(() => site.stage()).toThrow(
      /site\/\.env looks like a secret, and git ignores it[^]*Add "\/\.env" to "exclude"/,
    );
  });

  test('pass once they are excluded or named, and not under a broad pattern', () => {
    const site = checkout({ '.env': 'A=1', 'tls/a.key': privateKey, deploy: privateKey }, 'site');
    const permissions = [{ pattern: '*.key', mode: '0600' }];
    expect(subjects(site, RULE, { exclude: ['/.env', '!/deploy'], permissions })).toEqual([]);
    const broad = { exclude: ['!*', '!tls/'], permissions: [{ pattern: '*', mode: '0600' }] };
    expect(subjects(site, RULE, broad)).toEqual(['.env', 'deploy', 'tls/a.key']);
  });

  test('ignored build output, packages and committed files ship', () => {
    const files = {
      'dist/app.js': 'x',
      'node_modules/a/.npmrc': 'x',
      'node_modules/a/test/k.pem': privateKey,
      '.env': 'A=1',
    };
    const site = checkout(files, 'dist\nnode_modules\n.env');
    git(site.folder, 'add', '-f', 'site/.env');
    expect(synth(site).findings).toEqual([]);
    expect(site.stage().files).toHaveLength(5);
  });

  test('a checkout inside the source answers for itself, and outside any nothing is ignored', () => {
    const site = new Site(undefined, {
      '.env': 'A=1',
      'inner/.env': 'A=1',
      'inner/.gitignore': '\ufeff.env\r\n',
    });
    git(`${site.source}/inner`, 'init');
    expect(subjects(site, RULE)).toEqual(['inner/.env']);
  });

  test('a git that cannot answer lets none through', () => {
    const site = checkout({ '.env': 'A=1' }, '');
    site.write({ '.git/config': '[broken' });
    expect(() => site.stage()).toThrow('git cannot say whether it is ignored (fatal: bad config');
  });
});

describe('a strict umask', () => {
  const clone = (umask: string) => {
    const origin = new Site(undefined, { 'a.txt': 'x', 'bin/run': 'x' });
    fs.chmodSync(`${origin.source}/bin/run`, 0o755);
    git(origin.source, 'init');
    git(origin.source, 'add', '.');
    git(origin.source, 'commit', '-m', 'files');
    const site = new Site(undefined, {});
    execFileSync('sh', ['-c', `umask ${umask}; git clone -q "$0" site`, origin.source], { cwd: site.folder });
    return { site, contentHash: origin.stage().contentHash };
  };

  test.each(['027', '007', '077'])(
    'a clone under %s stops, and its remedy gives the same modes as 022',
    (umask) => {
      const { site, contentHash } = clone(umask);
      const [{ message, remedy, severity }] = synth(site).findings;
      expect([severity, message]).toEqual([
        'error',
        expect.stringContaining(`checked out under umask ${umask}`),
      ]);
      execSync(/Run: (chmod -R \S+ [^\s,]+)/.exec(remedy)[1], { cwd: site.folder });
      expect(site.stage().contentHash).toBe(contentHash);
    },
  );

  test('the remedy leaves a deliberate 0600 alone, and so does a rule for what is meant', () => {
    const { site } = clone('027');
    fs.chmodSync(`${site.source}/a.txt`, 0o600);
    const permissions = [{ pattern: 'bin/', mode: '0750', directoryMode: '0750' }];
    expect(synth(site, { permissions }).findings).toEqual([]);
    execSync(/Run: (.*)/.exec(synth(site, {}).findings[0].remedy)[1], { cwd: site.folder });
    expect(site.stage().files.map(({ mode }) => mode)).toEqual(['0600', '0755']);
  });

  test('0640 is questioned only while a umask explains it', () => {
    const site = new Site(undefined);
    fs.chmodSync(`${site.source}/a.txt`, 0o640);
    expect(synth(site).findings).toEqual([]);
    const before = process.umask(0o027);
    try {
      expect(() => site.stage()).toThrow('a.txt has mode 0640, because this process runs under umask 027');
    } finally {
      process.umask(before);
    }
  });
});

test('links that will dangle are named, and those that are made for the host are not', () => {
  const site = new Site(undefined, { 'dir/a': '', 'x.log': '' });
  site.write({ 'shared/lib': '' });
  const dangling = {
    absolute: site.path('shared/lib'),
    excluded: 'x.log',
    missing: 'dir/b',
    outside: '../shared/lib',
  };
  const sound = {
    s1: 'dir/',
    s2: 's1/a',
    s3: '/var/log',
    s4: '../disk',
    s5: 'made',
    s6: '.',
    'dir/s7': '../s1',
    s8: site.live('dir'),
  };
  for (const [name, target] of Object.entries({ ...dangling, ...sound }))
    fs.symlinkSync(target, `${site.source}/${name}`);
  const props = { exclude: ['*.log'], generatedFiles: [{ path: 'made', content: '' }] };
  expect(subjects(site, 'sync-dangling-link', props)).toEqual(Object.keys(dangling));
});

test('permission rules and path hooks that match nothing are named', () => {
  const site = new Site(undefined, { 'nginx/a.conf': '', 'site/x': '' });
  const props = {
    generatedFiles: [{ path: 'conf/made', content: '' }],
    purge: ['enabled/*'],
    permissions: ['*.key', 'conf/', 'site/x', 'nginx/'].map((pattern) => ({ pattern, mode: '0644' })),
    onPathChange: [{ paths: ['Nginx/**', 'nginx/**', '!*.bak', 'enabled/'], command: ':' }],
  };
  expect(subjects(site, 'sync-pattern-unmatched', props)).toEqual(['*.key', 'Nginx/**']);
});

describe("a generated file's mode", () => {
  const variable = (stack, name, options = {}) => new TerraformVariable(stack, name, options).stringValue;
  const outcome = (content, more = {}, file = {}) => {
    const { synced, findings } = synth(new Site(undefined, {}), (stack) => ({
      source: undefined,
      generatedFiles: [{ path: 'app.ini', content: content(stack), ...file }],
      ...more,
    }));
    return [synced.files[0].mode, ...findings.map(({ ruleId }) => ruleId)];
  };
  const PRIVATE = 'sync-generated-private';

  test.each<[string, (stack) => string, string[]]>([
    ['a plain variable', (stack) => `region = ${variable(stack, 'region')}`, ['0644']],
    ['a sensitive variable', (stack) => variable(stack, 'region', { sensitive: true }), ['0600']],
    ['an unmarked password', (stack) => variable(stack, 'db_password'), ['0600']],
    ['a token beside a literal secret', (stack) => `secret=abc\n${variable(stack, 'region')}`, ['0600']],
    ['a variable that may be a secret', (stack) => variable(stack, 'database_url'), ['0600', PRIVATE]],
    ["a resource's attribute", (stack) => new DataResource(stack, 'vm', {}).id, ['0600', PRIVATE]],
    ['a lazy value', () => Lazy.stringValue({ produce: () => 'x' }), ['0600', PRIVATE]],
  ])('with %s', (_, content, expected) => expect(outcome(content)).toEqual(expected));

  test('follows a broad rule unless it is a secret, and then says so', () => {
    const permissions = [{ pattern: '*', mode: '0640' }];
    const secret = (stack) => variable(stack, 'x', { sensitive: true });
    expect(outcome((stack) => variable(stack, 'region'), { permissions })).toEqual(['0640']);
    expect(outcome(secret, { permissions })).toEqual(['0600', PRIVATE]);
    expect(outcome(secret, { permissions: [{ pattern: 'app.ini', mode: '0640' }] })).toEqual(['0640']);
    expect(outcome((stack) => variable(stack, 'url'), {}, { sensitive: true })).toEqual(['0600']);
  });

  test('is 0600 with a sensitive value that was read at synth, which neither the log nor the plan shows', async () => {
    const site = new Site(undefined, {});
    site.write({ 'terraform.tfvars': 'db = { login = "hun/ter2" }\nregion = "north"\n' });
    site.props = (stack) => {
      const tfvars = new TfvarsAspect(stack);
      const { login } = tfvars.read(new TerraformVariable(stack, 'db', { sensitive: true }));
      const generatedFiles = [
        { path: 'db', content: `db://app:${encodeURIComponent(login)}@db` },
        { path: 'region', content: tfvars.read(new TerraformVariable(stack, 'region', {})) },
      ];
      return { source: undefined, generatedFiles, onChange: [`echo ran ${login}; cut -d: -f3 db`] };
    };
    const { output } = await site.sync();
    expect(output).toContain('ran');
    expect(output + fs.readFileSync(`${site.stackFolder}/cdk.tf.json`, 'utf8')).not.toContain('ter2');
    expect(['db', 'region'].map((name) => fs.statSync(site.live(name)).mode & 0o777)).toEqual([0o600, 0o644]);
  });
});
