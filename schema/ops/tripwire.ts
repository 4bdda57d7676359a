import { sinceLevel } from '../match.ts';
import { opSettings } from './common.ts';

export const Tripwire = sinceLevel(
  2,
  opSettings('Raises the alarm when a program that cannot be read changes a path that a deny rule protects.', {}),
);
