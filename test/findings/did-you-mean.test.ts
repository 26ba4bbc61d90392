import { closestMatch, didYouMean } from '../../src/common/did-you-mean';

test.each([
  ['regoin', ['zone', 'region'], 'region'],
  ['Instance-Type', ['instance_types', 'instance_type'], 'instance_type'],
  ['pasword', ['passwords', 'password'], 'password'],
  ['local-lvn', ['local', 'local-lvm'], 'local-lvm'],
  ['id', ['ip'], undefined],
  ['region', ['reason_code', 'zone'], undefined],
])('%s among %j is %s', (word, candidates, expected) => {
  expect(closestMatch(word, candidates)).toBe(expected);
});

test('the hint ends a message, or is empty', () => {
  expect([didYouMean('regoin', ['region']), didYouMean('x', [])]).toEqual([' Did you mean "region"?', '']);
});
