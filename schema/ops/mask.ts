import { sinceLevel } from '../match.ts';
import { opSettings } from './common.ts';

export const Mask = sinceLevel(
  2,
  opSettings("Replaces keys and tokens in a tool's output before the model sees them, or logs that it could not.", {}),
);
