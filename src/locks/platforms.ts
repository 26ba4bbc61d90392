import { closestMatch } from '../common/did-you-mean';
import { defineRule, finding, RuleFinding } from '../common/finding';

const MISSPELT = defineRule({
  id: 'lock-platform-misspelt',
  severity: 'error',
  summary: 'A platform is not `OS_ARCH` in the names that Go uses, so no provider is built for it.',
});

/** Where HCP Terraform runs. */
export const REMOTE_PLATFORM = 'linux_amd64';

const SYSTEMS = 'linux darwin windows freebsd openbsd netbsd solaris illumos dragonfly aix android'.split(
  ' ',
);
const PROCESSORS =
  'amd64 arm64 386 arm ppc64 ppc64le s390x riscv64 loong64 mips mipsle mips64 mips64le'.split(' ');
const PLATFORMS = SYSTEMS.flatMap((system) => PROCESSORS.map((processor) => `${system}_${processor}`));

/** What `uname`, Node and people call them. */
const OTHER_NAMES: Array<[RegExp, string]> = [
  [/^(macos|osx|mac)(?=_)/, 'darwin'],
  [/^win(32|64)?(?=_)/, 'windows'],
  [/(x86_64|x64)$/, 'amd64'],
  [/aarch64$/, 'arm64'],
  [/(i[36]86|x86|ia32)$/, '386'],
];

export function isPlatform(name: string): boolean {
  return PLATFORMS.includes(name);
}

/** The platform that `name` is a slip for, or another name of. */
export function intendedPlatform(name: string): string | undefined {
  const joined = name.trim().toLowerCase().replace(/[-/ ]/g, '_');
  const translated = OTHER_NAMES.reduce((text, [other, own]) => text.replace(other, own), joined);
  return closestMatch(translated, PLATFORMS);
}

export function checkPlatformNames(names: readonly string[]): RuleFinding[] {
  return names
    .filter((name) => !isPlatform(name))
    .map((name) => {
      const intended = intendedPlatform(name);
      return finding(MISSPELT, {
        subject: name,
        message: `"${name}" is not a platform.${intended ? ` Did you mean "${intended}"?` : ''}`,
        remedy: `In \`platforms\`, write ${intended ? `"${intended}"` : 'OS_ARCH, such as "linux_amd64"'}. \`terraform version\` prints a machine's platform.`,
      });
    });
}
