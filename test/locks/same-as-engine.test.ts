import * as fs from 'node:fs';
import * as path from 'node:path';
import fc from 'fast-check';
import { canonicalConstraints, compareVersions, isConstraint, satisfies } from '../../src/locks/versions';
import { engines } from '../support/tools';
import { HERE, LOCK, LockProject, requireProviders } from './support/lock-project';

const AWKWARD_NAMES = {
  '.DS_Store': 'x',
  'a/b/c': 'deep',
  'a-b': '',
  Z: 'z',
  '\uff5e': 'wide',
  '\u{1f600}': 'astral',
};

describe.each(engines)('%s writes the same file', (engine) => {
  test('for every kind of package, and for addresses in any order and case', async () => {
    const project = new LockProject({ engine });
    const host = engine === 'tofu' ? 'registry.opentofu.org' : 'registry.terraform.io';
    project.publish({ address: 'b.test/acme/folder', files: AWKWARD_NAMES });
    project.publish({ address: 'b.test/acme-x/deflated', files: AWKWARD_NAMES, packed: true });
    project.publish({ address: 'b.test.x/acme/stored', packed: { stored: true } });
    project.publish({ address: 'a.test/acme/wide', files: AWKWARD_NAMES, packed: { zip64: true } });
    project.publish({
      address: `${host}/acme/hostless`,
      packed: true,
      files: { big: Buffer.alloc(3 << 20, 'ab') },
    });
    project.publish({ address: 'a.test/acme/both', packed: true, salt: 'loses' });
    const [withLink] = project.publish({ address: 'a.test/acme/both' });
    project.write({ LICENSE: 'text' });
    fs.symlinkSync(project.path('LICENSE'), path.join(withLink, 'LICENSE'));
    fs.mkdirSync(path.join(withLink, 'empty'));

    const sources = [
      'b.test/acme/folder',
      'b.test/acme-x/deflated',
      'b.test.x/acme/stored',
      'A.test/ACME/wide',
    ];
    await project.locked({ platforms: [HERE] }, (stack) =>
      requireProviders(stack, {
        ...Object.fromEntries(sources.map((source) => [source, ''])),
        'acme/hostless': '= 1.0',
        'a.test/acme/both': '>= 1',
      }),
    );
    expect(project.read(LOCK)).toBe(await project.enginesLock([HERE]));
  });

  test('for generated constraints', async () => {
    const versions = [
      '0.1.0',
      '0.2.3',
      '1.0.0',
      '1.2.0',
      '1.2.5',
      '1.10.0',
      '2.0.0-rc1',
      '2.0.0',
      '2.1.0-rc1',
    ];
    const operator = fc.constantFrom('', '=', '= ', '!= ', '> ', '>=', '>= ', '< ', '<= ', '~> ', '~>');
    const term = fc
      .tuple(operator, fc.constantFrom('0', '0.1', '1', '1.2', '2', ...versions))
      .map((pair) => pair.join(''));
    const solvable = fc
      .array(term, { minLength: 1, maxLength: 4 })
      .map((terms) => terms.join(', '))
      .filter((constraint) => versions.some((version) => satisfies(version, [constraint])));
    const constraints = fc.sample(solvable, { seed: 4, numRuns: 60 });

    const project = new LockProject({ engine });
    const required = Object.fromEntries(
      constraints.map((text, index) => [`example.test/acme/p${index}`, text]),
    );
    for (const address of Object.keys(required)) {
      for (const version of versions) project.publish({ address, version, platforms: [HERE] });
    }
    await project.locked({ platforms: [HERE] }, (stack) => requireProviders(stack, required));
    expect(project.read(LOCK)).toBe(await project.enginesLock([HERE]));
  });
});

test.each([
  ['1.2.5', '1.2', false],
  ['1.2.5', '<= 1.2', false],
  ['2.0.0', '~> 1', false],
  ['1.3.0', '~> 1.2.0', false],
  ['0.2.0', '~> 0.1', true],
  ['2.1.0-rc1', '>= 2.1.0-rc1', false],
  ['2.1.0-rc1', '', false],
  ['2.1.0-rc1', '2.1.0-rc1, > 2', true],
])('%s meets "%s": %s', (version, constraint, expected) => {
  expect(satisfies(version, [constraint])).toBe(expected);
});

test.each(['v1.2.0', '^1.2', '1.x', '>= 1 < 2', '>=  1', '1,', '1.2.3.4'])(
  '"%s" is no constraint',
  (text) => {
    expect(isConstraint(text)).toBe(false);
  },
);

test('versions sort by number, and prereleases before their release', () => {
  const sorted = ['1.9.0', '1.10.0-alpha', '1.10.0-alpha.2', '1.10.0-alpha.10', '1.10.0-alpha.b', '1.10.0'];
  expect([...sorted].reverse().sort(compareVersions)).toEqual(sorted);
  expect(canonicalConstraints(['< 2, ~> 1', '', '>= 1.0, ~> 1.0'])).toBe('>= 1.0.0, ~> 1.0, < 2.0.0');
});
