import { isAllowList, listed, type NamesOrOthers } from '../../schema/match.ts';
import { splitGlobs } from '../base/glob.ts';
import { lazy } from '../base/lazy.ts';
import { isKnown } from '../base/unknown.ts';
import { packagesOf } from '../effects/packages/commands.ts';
import { ECOSYSTEMS, type Ecosystem, namesOfPackage, normalName, type Package } from '../effects/packages/names.ts';
import { isCommittedStep } from './committed-steps.ts';
import type { KeyTest } from './key-tests.ts';
import { createNameMatcher, splitNameGlobs } from './name-matcher.ts';

/** A glob such as `pypi:requests` is for one ecosystem, and one without a prefix is for all. */
function globsFor(ecosystem: Ecosystem, globs: readonly string[]): string[] {
  return globs.flatMap((glob) => {
    const prefix = ECOSYSTEMS.find((one) => glob.toLowerCase().startsWith(`${one}:`));
    return prefix && prefix !== ecosystem ? [] : normalName(ecosystem, glob.slice(prefix ? prefix.length + 1 : 0));
  });
}

function anyOf(globs: readonly string[]): (one: Package) => boolean {
  const matchers = new Map(ECOSYSTEMS.map((one) => [one, lazy(() => createNameMatcher(globsFor(one, globs)))]));
  return (one) => namesOfPackage(one).some((name) => matchers.get(one.ecosystem)?.()(name));
}

export function packageTest(names: NamesOrOthers): KeyTest {
  const { included, excluded } = isAllowList(names) ? splitGlobs(listed(names.except)) : splitNameGlobs(listed(names));
  const [isIncluded, isExcluded] = [anyOf(included), anyOf(excluded)];
  const holds = (one: Package): boolean => (isIncluded(one) && !isExcluded(one)) !== isAllowList(names);
  return ({ step, subject: { world } }) => {
    const matching = packagesOf(step, world).filter(holds);
    // Only the definite effects of a committed script count.
    const isDefinite = matching.every(({ name }) => isKnown(name)) || !isCommittedStep(step, world);
    const counted = isDefinite ? matching : matching.filter(({ name }) => isKnown(name));
    return counted.length > 0 && `adds ${counted.map(({ ecosystem, name }) => `${ecosystem}:${name}`).join(', ')}`;
  };
}

/** Says how to mend a glob that no package's name can match. */
export function packageAdvice(glob: string): string | undefined {
  const [, prefix, name = ''] = /^(?:(\w+):)?(.*)$/s.exec(glob) ?? [];
  if (prefix && !ECOSYSTEMS.some((one) => one === prefix.toLowerCase()))
    return `The ecosystems are ${ECOSYSTEMS.join(', ')}. For a repository, give its host and path.`;
  return /.@|[<>=~]=|[<>\s]/.test(name) ? 'Give only the name, since versions are not compared.' : undefined;
}
