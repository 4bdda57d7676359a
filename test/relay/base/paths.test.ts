import { expect, test } from 'vitest';
import { isWithin } from '../../../relay/base/paths.ts';
import { UNKNOWN } from '../../../relay/base/unknown.ts';

test.for([
  ['/a/b', '/a', true],
  ['/a', '/a', true],
  ['/ab', '/a', false],
  ['/a', '/a/b', false],
  ['/a', '/', true],
  ['/', '/', true],
  [`${UNKNOWN}/a`, '/', false],
])('%j within %j is %s', ([path, folder, expected]) => expect(isWithin(path, folder)).toBe(expected));
