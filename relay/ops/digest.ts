import { sha256 } from '../base/hash.ts';

export const digestOf = (text: string): string => sha256(text.trim());
